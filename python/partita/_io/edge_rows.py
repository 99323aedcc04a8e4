"""Encodes a graph in the formats that have one row for each edge. Importing this module imports pyarrow."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from partita._common.arrays import Array
from partita._graph.graph import Graph
from partita._io.formats import EDGE_TABLE_FORMATS, UNWEIGHTED_FORMATS
from partita._io.table_files import encode_csv, encode_parquet


def encode_edge_rows(graph: Graph, format: str) -> bytes:
    """Return the content of a file in any ``format`` other than "metis" and "npz"."""
    table = _build_edge_table(graph, format)
    if format == "parquet":
        return encode_parquet(table)
    if format in ("csv", "tsv"):
        return encode_csv(table, "," if format == "csv" else "\t")
    header = _format_header(graph, format, table)
    if format == "dimacs":
        table = table.add_column(0, "line_type", pa.repeat("e", graph.m))
    return header.encode() + encode_csv(table, " ", include_header=False, quoting_style="none")


def _build_edge_table(graph: Graph, format: str) -> Any:
    """Return a table with the columns ``source``, ``target`` and, if there are weights, ``weight``."""
    indptr, targets, weights = graph._get_csr_arrays()
    sources = np.repeat(np.arange(graph.n), np.diff(indptr))
    # Each edge is written in one direction. A symmetric Matrix Market file stores the lower triangle.
    is_written = sources >= targets if format == "mtx" else sources <= targets
    names = _get_written_names(graph, format)
    columns = {"source": names.take(sources[is_written]), "target": names.take(targets[is_written])}
    if weights is not None and format not in UNWEIGHTED_FORMATS:
        # Text is parsed as float64, in which the shortest decimal form of a float32 has another value.
        dtype = np.float64 if weights.dtype == np.float32 else weights.dtype
        columns["weight"] = pa.array(weights[is_written].astype(dtype, copy=False))
    return pa.table(columns)


def _get_written_names(graph: Graph, format: str) -> Any:
    if format not in EDGE_TABLE_FORMATS:
        return pa.array(np.arange(1, graph.n + 1))
    if graph.names is None:
        return pa.array(np.arange(graph.n))
    if graph.names.dtype == np.int64:
        return pa.array(graph.names)
    return pa.array(_convert_names_to_text(graph.names, format), pa.large_string())


def _convert_names_to_text(names: Array, format: str) -> list[str]:
    """Return ``names`` as strings. A name that ``read`` would not restore from ``format`` is an error."""
    texts = list(map(str, names))
    if len(set(texts)) < len(texts):
        repeated_text, _ = Counter(texts).most_common(1)[0]
        raise ValueError(f"several vertex names have the same text {repeated_text!r}")
    if format == "parquet":
        return texts
    for text in texts:
        if format == "edgelist" and (text.split() != [text] or text[0] in "#%\ufeff" or '"' in text):
            raise ValueError(f"an edge list cannot hold the name {text!r}; write CSV or Parquet")
        if text != text.strip() or len(text.splitlines()) != 1:
            raise ValueError(f"{format} cannot hold the name {text!r}; write Parquet")
    return texts


def _format_header(graph: Graph, format: str, table: Any) -> str:
    if format == "pace":
        return f"p cep {graph.n} {graph.m}\n"
    if format == "dimacs":
        return f"p edge {graph.n} {graph.m}\n"
    if format == "mtx":
        field = "pattern"
        if "weight" in table.column_names:
            field = "integer" if pa.types.is_integer(table["weight"].type) else "real"
        return f"%%MatrixMarket matrix coordinate {field} symmetric\n{graph.n} {graph.n} {graph.m}\n"
    # An edge list needs a header if its first edge could be mistaken for one, or if it would be empty.
    needs_header = pa.types.is_large_string(table["source"].type) or not graph.m
    return " ".join(table.column_names) + "\n" if needs_header else ""
