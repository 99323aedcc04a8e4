"""Writes a graph to a file of any format. SciPy and pyarrow are imported only for formats that need them."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from partita import _native
from partita._common.options import make_execution_options
from partita._graph.graph import Graph, as_graph
from partita._io.files import prefix_errors_with_path, write_atomically
from partita._io.formats import EDGE_TABLE_FORMATS, UNWEIGHTED_FORMATS, detect_file_type


def write(
    graph: Any, path: str | os.PathLike[str], *, format: str | None = None, lossy: bool = False
) -> None:
    """Write a graph to a file from which ``read`` restores it. The file is replaced atomically.

    Edge lists and tables preserve the vertex names. The other formats number the vertices in their order.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    path : str or path-like
        The file, or "-" for standard output. A file whose name ends in .gz, .bz2 or .xz is compressed.
    format : str, optional
        Any format that ``read`` accepts. By default it is inferred from the file name, or else is "edgelist".
    lossy : bool, default False
        Whether to omit the weights and the isolated vertices that the format cannot store, instead of
        raising an error.

    Raises
    ------
    OSError
        If the file cannot be written.
    ValueError
        If the format cannot store a vertex name, or if it would lose data and ``lossy`` is False.
    """
    graph = as_graph(graph, None)
    path = Path(path)
    with prefix_errors_with_path(path):
        format, compression = detect_file_type(path, format)
        format = format or "edgelist"
        if (lost_data := _list_lost_data(graph, format)) and not lossy:
            raise ValueError(
                f"{format} cannot hold the {' or the '.join(lost_data)}; "
                "write METIS, or pass lossy=True (--lossy)"
            )
        data = _encode_graph(graph, format)
    write_atomically(path, data, compression)


def _list_lost_data(graph: Graph, format: str) -> list[str]:
    """Describe the data of ``graph`` that ``format`` cannot store."""
    lost_data = []
    if format != "metis" and any(graph._native_graph.vertex_values()):
        lost_data.append("vertex weights or sizes")
    if format in UNWEIGHTED_FORMATS and graph._native_graph.weighted:
        lost_data.append("edge weights")
    if format in EDGE_TABLE_FORMATS:
        indptr, _, _ = graph._get_csr_arrays()
        if not np.diff(indptr).all():
            lost_data.append("isolated vertices")
    return lost_data


def _encode_graph(graph: Graph, format: str) -> bytes | memoryview:
    if format == "metis":
        return _native.write_metis(graph._native_graph, make_execution_options(None)).data
    if format == "npz":
        from scipy.sparse import save_npz

        save_npz(buffer := io.BytesIO(), graph.to_scipy())
        return buffer.getvalue()
    from partita._io.edge_rows import encode_edge_rows

    return encode_edge_rows(graph, format)
