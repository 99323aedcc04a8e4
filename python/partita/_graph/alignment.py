"""Matches per-vertex input to the vertices of a graph: by name if it carries names, otherwise by position.

In every function, ``parameter`` is the name of the argument that holds the input.
"""

from collections.abc import Iterable, Mapping, Set
from itertools import count, repeat
from typing import Any, Protocol

import numpy as np

from partita._common.arrays import Array, as_1d_array_without_coercion
from partita._common.libraries import detect_library
from partita._graph.converters import VertexAttributeReader

# The columns that `Result.to_frame` writes, and that are recognized in input tables.
NAME_COLUMN = "vertex"
LABEL_COLUMN = "label"
# The parameters that take one label per vertex. The others take weights, sizes or coordinates.
_LABEL_PARAMETERS = frozenset({"labels", "initial", "fixed"})


class GraphLike(Protocol):
    """The members of ``Graph`` that this module uses. The module of ``Graph`` imports this one."""

    _read_vertex_attribute: VertexAttributeReader | None

    @property
    def n(self) -> int: ...

    @property
    def names(self) -> Array | None: ...

    def _get_csr_arrays(self) -> tuple[Array, Array, Array | None]: ...


def get_vertex_names(graph: GraphLike) -> Array:
    """Return the names of the vertices, or their indices if the graph has no names."""
    return np.arange(graph.n) if graph.names is None else graph.names


def align_to_vertices(parameter: str, values: Any, graph: GraphLike, default: int | None = None) -> Any:
    """Return the per-vertex ``values`` as a sequence or an array in the vertex order of ``graph``.

    Names are carried by a mapping, a list of sets (set ``i`` holds the vertices with label ``i``), a
    ``Result``, an igraph ``VertexClustering``, a pandas index, and a ``vertex`` column. A string is the name
    of a vertex attribute. If the graph has no names, its vertex indices serve as names. A vertex that named
    input omits gets ``default``, or is an error if ``default`` is None.

    The length of input without names is not checked, so the caller must check it.
    """
    if isinstance(values, np.ndarray) and NAME_COLUMN not in (values.dtype.names or ()):
        return values
    is_pandas = detect_library(values) == "pandas"
    names, values = _split_names_and_values(parameter, values, graph)
    if names is None:
        return values
    input_indices = _find_input_indices(parameter, names, graph)
    if mismatches := _describe_mismatches(parameter, names, input_indices, graph, default is not None):
        hint = "; pandas objects are matched by name" if is_pandas else ""
        raise ValueError(", and ".join(mismatches) + hint)
    # `default` is appended to the values, so that the index -1 of an omitted vertex selects it.
    if isinstance(values, list):
        return list(map([*values, default].__getitem__, input_indices.tolist()))
    return (np.append(values, [default]) if (input_indices < 0).any() else np.asarray(values))[input_indices]


def _find_input_indices(parameter: str, names: Array, graph: GraphLike) -> Array:
    """Return the index in ``names`` of each vertex, or -1 for a vertex that is not in ``names``."""
    vertex_names = get_vertex_names(graph)
    if names.dtype.kind == vertex_names.dtype.kind == "i" and len(names):
        order = np.argsort(names, kind="stable")
        candidates = order[np.searchsorted(names, vertex_names, sorter=order).clip(max=len(names) - 1)]
        return np.where(names[candidates] == vertex_names, candidates, -1)
    try:
        index_by_name = dict(zip(names.tolist(), count()))
    except TypeError as error:
        raise TypeError(f"the vertex names in {parameter} must be hashable: {error}") from None
    return np.fromiter(map(index_by_name.get, vertex_names.tolist(), repeat(-1)), np.intp, graph.n)


def _describe_mismatches(
    parameter: str, names: Array, input_indices: Array, graph: GraphLike, may_omit_vertices: bool
) -> list[str]:
    """Describe the first vertex without a value, and the first of ``names`` that no vertex has used."""
    is_omitted = input_indices < 0
    mismatches = []
    if not may_omit_vertices and is_omitted.any():
        noun = "label" if parameter in _LABEL_PARAMETERS else "value"
        (name,) = get_vertex_names(graph)[is_omitted][:1].tolist()
        mismatches.append(f"vertex {name!r} has no {noun} in {parameter}")
    unused_names = np.delete(names, input_indices[~is_omitted])
    if len(unused_names):
        (name,) = unused_names[:1].tolist()
        if name in set(get_vertex_names(graph).tolist()):
            mismatches.append(f"vertex {name!r} is in {parameter} more than once")
        else:
            mismatches.append(f"the graph has no vertex {name!r}, which is in {parameter}")
    return mismatches


def _split_names_and_values(parameter: str, values: Any, graph: GraphLike) -> tuple[Array | None, Any]:
    """Return the names that ``values`` carries, or None if it is matched by position, and the bare values."""
    if isinstance(values, str):
        values = _read_attribute(parameter, values, graph)
    elif isinstance(values, list | tuple | Set) and isinstance(next(iter(values), None), Set):
        values = _convert_groups_to_labels(values)
    if isinstance(values, Mapping):
        return np.fromiter(values, object, len(values)), list(values.values())
    if hasattr(type(values), "labels"):  # `values` is the result of a solver.
        return _get_result_names(values.graph, graph), values.labels
    library = detect_library(values)
    if library == "igraph" and hasattr(values, "membership"):  # `values` is a `VertexClustering`.
        graph_class: Any = type(graph)  # Importing `Graph` would be circular.
        clustered_graph = graph_class(values.graph, weight=None, symmetrize="max")
        return _get_result_names(clustered_graph, graph), values.membership
    if isinstance(values, np.ndarray) or (library and hasattr(type(values), "columns")):
        return _split_table(parameter, values, graph)
    if library == "pandas" and hasattr(values, "index"):
        return _get_index_names(values.index, graph), values
    return None, values


def _read_attribute(parameter: str, attribute: str, graph: GraphLike) -> dict[Any, Any]:
    """Return the value of a vertex attribute by vertex name, for the vertices that have it."""
    values = graph._read_vertex_attribute(attribute) if graph._read_vertex_attribute else []
    value_by_name = {
        name: value
        for name, value in zip(get_vertex_names(graph).tolist(), values, strict=False)
        if value is not None
    }
    if graph.n and not value_by_name:
        raise ValueError(f"{parameter} is {attribute!r}, but no vertex has an attribute of that name")
    return value_by_name


def _convert_groups_to_labels(groups: Iterable[Set[Any]]) -> dict[Any, int]:
    label_by_name: dict[Any, int] = {}
    for label, group in enumerate(groups):
        if repeated_names := label_by_name.keys() & group:
            raise ValueError(f"vertex {repeated_names.pop()!r} is in more than one group")
        label_by_name.update(dict.fromkeys(group, label))
    return label_by_name


def _get_result_names(result_graph: GraphLike, graph: GraphLike) -> Array | None:
    """Return the names by which a result on ``result_graph`` is matched to ``graph``, or None for positions.

    If only one of the graphs has names, they are matched by position when they have the same adjacency
    structure, as a graph and its matrix do, or when the names of ``graph`` cannot be vertex indices.
    """
    if result_graph.names is graph.names:
        return None
    if result_graph.names is None or graph.names is None:
        result_indptr, result_indices, _ = result_graph._get_csr_arrays()
        indptr, indices, _ = graph._get_csr_arrays()
        if np.array_equal(result_indptr, indptr) and np.array_equal(result_indices, indices):
            return None
        if graph.names is not None and not _is_permutation(graph.names):
            return None
    return get_vertex_names(result_graph)


def _is_permutation(names: Array) -> bool:
    """Return whether the distinct ``names`` are the integers from 0 to ``len(names) - 1``, in any order."""
    return names.dtype.kind == "i" and names.min(initial=0) == 0 and names.max(initial=-1) == len(names) - 1


def _get_index_names(index: Any, graph: GraphLike) -> Array | None:
    """Return the names in a pandas ``index``, or None if the values are matched by position.

    A default index of length ``graph.n`` carries names only if the graph has those integers as its names.
    An index that is not numeric carries none for a graph without names.
    """
    is_default_index = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    if (
        is_default_index
        and len(index) == graph.n
        and (graph.names is None or not _is_permutation(graph.names))
    ):
        return None
    names: Array = (
        index.to_numpy() if index.dtype.kind == "i" else as_1d_array_without_coercion("index", index.tolist())
    )
    return None if graph.names is None and names.dtype.kind not in "iuf" else names


def _split_table(parameter: str, table: Any, graph: GraphLike) -> tuple[Array | None, Any]:
    """Return the names and the values of a data frame, an Arrow table or a record array."""
    table = table.collect() if type(table).__name__ == "LazyFrame" else table
    library = detect_library(table)
    if isinstance(table, np.ndarray):
        columns = list(table.dtype.names or ())
    else:
        columns = list(table.column_names if library == "pyarrow" else table.columns)
    names = _get_index_names(table.index, graph) if library == "pandas" else None
    takes_labels = parameter in _LABEL_PARAMETERS
    value_columns = [column for column in columns if column != NAME_COLUMN]
    if NAME_COLUMN in columns:
        name_list = table[NAME_COLUMN].to_pylist() if library == "pyarrow" else list(table[NAME_COLUMN])
        names = as_1d_array_without_coercion(NAME_COLUMN, name_list)
        if takes_labels and LABEL_COLUMN in columns:
            value_columns = [LABEL_COLUMN]
    if len(value_columns) != 1 and (takes_labels or not value_columns or LABEL_COLUMN in value_columns):
        raise ValueError(
            f"{parameter} has the columns {columns}; keep only the values, "
            f"and the names in a column called {NAME_COLUMN!r}"
        )
    arrays = [np.asarray(table[column]) for column in value_columns]
    return names, arrays[0] if len(arrays) == 1 else np.column_stack(arrays)
