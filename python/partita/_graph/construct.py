"""Builds native graphs from matrices, CSR arrays and the edge lists of other libraries."""

from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from partita import _native
from partita._common.arrays import Array, as_integer_array, as_numeric_array
from partita._common.libraries import detect_library
from partita._common.options import ExecutionOptions
from partita._graph.converters import EdgeList

Symmetrize = Literal["max", "sum", "mean"] | None

_CONSTRUCTOR_HINT = "; for lists of neighbors use Graph.from_neighbors, and for edges Graph.from_edges"


def check_symmetrize(symmetrize: Symmetrize) -> None:
    """Validate ``symmetrize``, which the native module does not receive if the input is undirected."""
    if symmetrize not in (None, "max", "sum", "mean"):
        raise ValueError(f'symmetrize must be "max", "sum" or "mean", not {symmetrize!r}')


def build_from_csr(
    indptr: ArrayLike,
    indices: ArrayLike,
    weights: ArrayLike | None,
    symmetrize: Symmetrize,
    execution: ExecutionOptions,
) -> _native.Graph:
    weights = None if weights is None else as_numeric_array("weights", weights)
    indptr, indices = as_integer_array("indptr", indptr), as_integer_array("indices", indices)
    return _native.Graph.from_csr(indptr, indices, weights, symmetrize, None, execution)


def build_from_edge_list(
    edges: EdgeList, symmetrize: Symmetrize, execution: ExecutionOptions
) -> _native.Graph:
    """Build a graph in which parallel edges add up. A directed graph is treated as its adjacency matrix."""
    weights = _convert_weights(edges.weights) if edges.weights else np.ones(len(edges.endpoints), np.int32)
    names = None if edges.names is None else _make_name_array(edges.names)
    if not edges.is_directed:
        # `from_edges` adds up only the edges that have the same direction, so the lower endpoint comes first.
        endpoints = edges.endpoints.min(axis=1), edges.endpoints.max(axis=1)
        return _native.Graph.from_edges(edges.vertex_count, endpoints, weights, None, names, execution)
    # `from_edges` would accept an edge that has only one direction. `from_csr` requires `symmetrize` for it.
    sources, targets = edges.endpoints.T
    order = np.argsort(sources)
    indptr = np.searchsorted(sources[order], np.arange(edges.vertex_count + 1))
    return _native.Graph.from_csr(indptr, targets[order], weights[order], symmetrize, names, execution)


def _convert_weights(weights: list[Any]) -> Array:
    """Return a list of edge weights as an array. Decimals and fractions become floats."""
    from decimal import Decimal

    weight_types = set(map(type, weights))
    invalid_types = {cls for cls in weight_types if not issubclass(cls, Real | Decimal | np.bool_)}
    if invalid_types:
        invalid_weight = next(weight for weight in weights if type(weight) in invalid_types)
        raise TypeError(f"an edge weight must be a real number, not {invalid_weight!r}")
    if all(issubclass(cls, Integral | np.bool_) for cls in weight_types):
        # NumPy would promote a mixture of uint64 and signed integers to float64.
        array = np.asarray(list(map(int, weights)) if np.uint64 in weight_types else weights)
        if array.dtype.kind not in "biu":
            raise ValueError(
                f"the edge weight {max(weights, key=abs)} does not fit in 64 bits; give it as a float"
            )
    else:
        array = np.asarray(weights, np.float32 if weight_types == {np.float32} else np.float64)
    return as_numeric_array("the edge weights", array)


def _make_name_array(names: list[Any]) -> Array:
    """Return a read-only array of ``names``: int64 if all are integers that fit, otherwise ``object``."""
    are_integers = all(issubclass(cls, int | np.integer) and cls is not bool for cls in set(map(type, names)))
    fits_int64 = are_integers and max(map(abs, map(int, names)), default=0) < 2**63
    array = np.fromiter(names, np.int64 if fits_int64 else object, len(names))
    array.flags.writeable = False
    return array


def build_from_matrix(
    adjacency: Any, is_weighted: bool, symmetrize: Symmetrize, execution: ExecutionOptions
) -> _native.Graph:
    """Build a graph from a sparse or dense matrix.

    Without ``is_weighted``, each stored entry of a sparse matrix, or nonzero of a dense one, has weight 1.
    """
    matrix = _convert_to_csr(adjacency, is_weighted)
    if is_weighted:
        return build_from_csr(matrix.indptr, matrix.indices, matrix.data, symmetrize, execution)
    # Neither duplicate entries nor the two directions of an edge may add up to a weight other than 1.
    if not matrix.has_canonical_format:
        matrix = matrix.astype(bool)
        matrix.sum_duplicates()
    return build_from_csr(matrix.indptr, matrix.indices, None, symmetrize and "max", execution)


def _convert_to_csr(adjacency: Any, is_weighted: bool) -> Any:
    from scipy import sparse

    is_sparse = sparse.issparse(adjacency)
    matrix: Any = adjacency if is_sparse else _convert_to_dense(adjacency, is_weighted)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        hint = "" if is_sparse else _CONSTRUCTOR_HINT
        raise ValueError(f"an adjacency matrix must be square, but this has shape {matrix.shape}{hint}")
    if not is_sparse:
        return sparse.csr_array(matrix)
    if matrix.format == "coo" and matrix.dtype.kind in "iu":
        # SciPy adds duplicate entries in their own dtype, which can overflow.
        weights = as_numeric_array("adjacency", matrix.data).astype(np.int64, copy=False)
        matrix = sparse.coo_array((weights, (matrix.row, matrix.col)), shape=matrix.shape)
    return matrix.tocsr()


def _convert_to_dense(adjacency: Any, is_weighted: bool) -> Array:
    if not isinstance(adjacency, np.ndarray | list | tuple):
        raise TypeError(
            "a graph must be a Graph, a SciPy sparse matrix, a square array, a data frame of edges, "
            "or a graph of NetworkX, igraph or rustworkx, not "
            f"{type(adjacency).__module__}.{type(adjacency).__name__}"
            "; for a file use partita.read, and for edges Graph.from_edges"
        )
    if _is_ragged(adjacency):
        raise ValueError(f"the rows of an adjacency matrix must have equal lengths{_CONSTRUCTOR_HINT}")
    matrix = np.asarray(adjacency)
    if not is_weighted and matrix.dtype.kind in "fc":
        matrix = matrix != 0
    return as_numeric_array("adjacency", matrix.ravel()).reshape(matrix.shape)


def _is_ragged(rows: Any) -> bool:
    may_be_ragged = not isinstance(rows, np.ndarray) or (rows.dtype == object and rows.ndim == 1)
    return may_be_ragged and len({len(row) if hasattr(row, "__len__") else None for row in rows}) > 1


def flatten_rows(parameter: str, rows: Any) -> tuple[Array, list[Any]]:
    """Return the CSR offsets and the concatenated entries of a sequence with one row for each vertex."""
    is_positional = isinstance(rows, Iterable) and not (isinstance(rows, Mapping) or detect_library(rows))
    rows = list(rows) if is_positional else []
    if not is_positional or any(
        isinstance(row, Mapping | str) or not isinstance(row, Iterable) for row in rows
    ):
        raise TypeError(
            f"{parameter} must be a sequence with a list for each vertex, in the order of the vertices"
        )
    rows = list(map(list, rows))
    return np.cumsum([0, *map(len, rows)]), list(chain.from_iterable(rows))


def attach_vertex_values(
    native_graph: _native.Graph,
    weights: ArrayLike | None,
    sizes: ArrayLike | None,
    execution: ExecutionOptions,
) -> _native.Graph:
    """Return a graph with the edges of ``native_graph`` and the given vertex ``weights`` and ``sizes``.

    The edges are shared. An argument of None keeps the values of ``native_graph``.
    """
    if weights is None and sizes is None:
        return native_graph
    constraint_count = 1
    if weights is not None and np.ndim(weights) == 2:
        constraint_count, weights = np.shape(weights)[1], np.ravel(weights)
    return native_graph.with_vertex_values(
        None if weights is None else as_numeric_array("vertex_weights", weights),
        constraint_count,
        None if sizes is None else as_numeric_array("vertex_sizes", sizes),
        execution,
    )
