"""Reads a graph from a file of any format. SciPy and pyarrow are imported only for formats that need them."""

import io
import os
from dataclasses import asdict
from pathlib import Path

from partita import _native
from partita._common.options import ExecutionOptions, make_execution_options
from partita._graph.construct import Symmetrize
from partita._graph.edge_columns import ColumnOptions, ColumnSelector, WeightSelector
from partita._graph.graph import Graph
from partita._io.files import STANDARD_STREAM, prefix_errors_with_path, read_file_bytes
from partita._io.formats import EDGE_TABLE_FORMATS, detect_file_type, detect_format_from_prefix
from partita._io.rows import read_prefix
from partita._io.sniffer import check_vertex_names, detect_table_format

# The native parser reads an uncompressed regular file of at least this many bytes itself, in parallel.
_MIN_NATIVE_READ_SIZE = 1 << 18


def read(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    symmetrize: Symmetrize = None,
    header: bool | None = None,
    source: ColumnSelector = None,
    target: ColumnSelector = None,
    weight: WeightSelector = None,
    delimiter: str | None = None,
    threads: int | None = None,
) -> Graph:
    """Read a graph from a file. ``docs/formats.md`` describes the formats.

    Parameters
    ----------
    path : str or path-like
        The file, or "-" for standard input. A file whose name ends in .gz, .bz2 or .xz is decompressed.
    format : str, optional
        One of "metis", "pace", "dimacs", "mtx", "edgelist", "csv", "tsv", "parquet" and "npz", optionally
        with a compression suffix, as in "csv.gz". By default it is inferred from the file name or from the
        first lines.
    symmetrize : {"max", "sum", "mean"}, optional
        How to combine the two directions of an edge if their weights differ.
    header : bool, optional
        Whether the first row of a table of edges names its columns. By default a row is a header if it has
        conventional column names, such as "source" and "target".
    source, target : str or int, optional
        The columns of the endpoints in a table of edges, by name or by number from 1. Give both or neither.
        By default they are inferred from the column names, or else are the first two columns.
    weight : str, int or bool, optional
        The column of the edge weights in a table of edges, by name or by number from 1. By default it is
        inferred. False ignores the weights, in any format.
    delimiter : str, optional
        The character between the fields of a text table. By default it is detected from the header or the
        first rows.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    Graph

    Raises
    ------
    OSError
        If the file cannot be read.
    ValueError
        If the file is corrupt, is ambiguous or violates its format, in which case the message names the
        line; or if an option does not apply to the format.
    """
    path = Path(path)
    execution = make_execution_options(threads)
    options = ColumnOptions(header=header, source=source, target=target, weight=weight)
    ignore_weights = weight is False
    with prefix_errors_with_path(path):
        format, compression = detect_file_type(path, format)
        file = _InputFile(path, compression)
        format = format or detect_format_from_prefix(file.prefix)
        if format == "parquet":
            return _read_parquet(file, options, delimiter, symmetrize, execution)
        if format is None or format in EDGE_TABLE_FORMATS:
            return _read_text_table(file, format, options, delimiter, symmetrize, execution)
        _reject_table_options(format, options, delimiter)
        if format in ("mtx", "npz"):
            from partita._io.matrices import parse_matrix_market, parse_npz

            parse_matrix = parse_npz if format == "npz" else parse_matrix_market
            graph = parse_matrix(file.read_bytes(), symmetrize, ignore_weights, threads)
        else:
            graph = Graph._from_native(
                _native.parse_graph(file.native_source, format, symmetrize, ignore_weights, None, execution)
            )
        return graph.unweighted() if ignore_weights else graph


class _InputFile:
    """A graph file. Its content is held in memory unless the native parser can read it directly.

    Attributes
    ----------
    prefix : bytes
        The start of the content, from which the format is detected.
    native_source : bytes or tuple of (str, int)
        The ``source`` argument of ``_native.parse_graph``: the content, or the path and the size of the file.
    """

    native_source: bytes | tuple[str, int]

    def __init__(self, path: Path, compression: str) -> None:
        self._path = path
        size = path.stat().st_size if path != STANDARD_STREAM and path.is_file() else 0
        if size >= _MIN_NATIVE_READ_SIZE and not compression:
            self.native_source = os.fspath(path), size
            with path.open("rb") as file:
                self.prefix = read_prefix(file)
        else:
            self.native_source = read_file_bytes(path, compression)
            self.prefix = read_prefix(io.BytesIO(self.native_source))

    def read_bytes(self) -> bytes:
        return self.native_source if isinstance(self.native_source, bytes) else self._path.read_bytes()


def _reject_table_options(format: str, options: ColumnOptions, delimiter: str | None) -> None:
    # `weight=False` is valid in every format.
    arguments = asdict(options) | {"weight": options.weight or None, "delimiter": delimiter or None}
    for parameter, value in arguments.items():
        if value is not None:
            raise ValueError(f"{parameter}={value!r} is only valid for tables of edges, not for {format}")


def _read_parquet(
    file: _InputFile,
    options: ColumnOptions,
    delimiter: str | None,
    symmetrize: Symmetrize,
    execution: ExecutionOptions,
) -> Graph:
    if delimiter or options.header is False:
        argument = f"delimiter={delimiter!r}" if delimiter else "header=False"
        raise ValueError(f"{argument} is only valid for text files, not for parquet")
    from partita._graph.edge_table import build_from_table
    from partita._io.table_files import parse_parquet

    return Graph._from_native(
        build_from_table(parse_parquet(file.read_bytes()), options, symmetrize, execution)
    )


def _read_text_table(
    file: _InputFile,
    format: str | None,
    options: ColumnOptions,
    delimiter: str | None,
    symmetrize: Symmetrize,
    execution: ExecutionOptions,
) -> Graph:
    table_format = detect_table_format(file.prefix, options, delimiter, format)
    ignore_weights = options.weight is False
    native_graph = _native.parse_graph(
        file.native_source, "edgelist", symmetrize, ignore_weights, table_format.to_native(), execution
    )
    if native_graph.names is not None and native_graph.names.dtype == object:
        check_vertex_names(native_graph.names, table_format)
    return Graph._from_native(native_graph)
