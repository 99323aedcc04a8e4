"""Reads and writes files of labels and of vertex pairs. Each ``graph`` here is a result of ``read``."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from partita import _native
from partita._common.arrays import Array
from partita._common.options import make_execution_options
from partita._graph.graph import Graph
from partita._graph.indexing import index_pairs
from partita._io.files import prefix_errors_with_path, read_file_bytes, write_atomically
from partita._io.reader import read


def read_labels(path: Path, graph: Graph, threads: int | None) -> NDArray[np.int32]:
    """Read a label file whose labels are arbitrary words, and number them in order of first occurrence."""
    with prefix_errors_with_path(path):
        execution = make_execution_options(threads)
        return _native.parse_labels(read_file_bytes(path), graph.n, _get_native_names(graph), execution)


def read_integer_labels(path: Path, graph: Graph, threads: int | None) -> NDArray[np.int32]:
    """Read a label file and preserve its integer values. A vertex that named lines omit gets -1."""
    with prefix_errors_with_path(path):
        execution = make_execution_options(threads)
        return _native.parse_fixed_labels(read_file_bytes(path), graph.n, _get_native_names(graph), execution)


def write_labels(path: Path, graph: Graph, labels: NDArray[np.int32], threads: int | None) -> None:
    execution = make_execution_options(threads)
    write_atomically(path, _native.write_labels(labels, _get_native_names(graph), execution))


def read_vertex_pairs(path: Path, graph: Graph) -> Array:
    """Read an edge list as an array of shape (m, 2), in the form that ``must_link`` takes for ``graph``."""
    pair_graph = read(path)
    entries = pair_graph.to_scipy().tocoo()
    pair_names, graph_names = get_names_in_files(pair_graph), get_names_in_files(graph)
    if object in (pair_names.dtype, graph_names.dtype):
        # The same name is parsed as an integer in one file and as text in another that has text names too.
        pair_names, graph_names = _convert_to_text(pair_names), _convert_to_text(graph_names)
    named_pairs = pair_names[np.column_stack([entries.row, entries.col])]
    with prefix_errors_with_path(path):
        index_array = index_pairs("the file", named_pairs, graph.n, graph_names).reshape(-1, 2)
    return index_array if graph.names is None else graph.names[index_array]


def get_names_in_files(graph: Graph) -> Array:
    """Return the vertex names. Files number the vertices of a graph without names from 1, as METIS does."""
    return np.arange(1, graph.n + 1) if graph.names is None else graph.names


def _convert_to_text(names: Array) -> Array:
    return np.fromiter(map(str, names.tolist()), object, len(names))


def _get_native_names(graph: Graph) -> NDArray[np.int64] | list[str] | None:
    names = graph.names
    return names.tolist() if names is not None and names.dtype == object else names
