"""Converts the labels and the vertex pairs that a caller passes to integers."""

from collections.abc import Sized
from itertools import chain, count
from typing import Any

import numpy as np

from partita._common.arrays import (
    Array,
    Int32Array,
    as_1d_array_without_coercion,
    as_integer_array,
    raise_if_any,
)
from partita._graph.alignment import align_to_vertices
from partita._graph.endpoints import look_up_indices, raise_if_missing
from partita._graph.graph import Graph

_NOT_FIXED = -1
# Fixed cluster labels must be below this limit or below the vertex count, because `Result.sizes` has an
# entry for every label up to the highest.
_FIXED_LABEL_LIMIT = 1_000_000


def encode_labels(parameter: str, labels: Any, graph: Graph) -> Array:
    """Return an integer from 0 to ``graph.n`` for each vertex, equal where the hashable ``labels`` are equal.

    The range includes ``graph.n``. If ``labels`` holds only integers in that range, their values are normally
    kept, so the result may skip integers and may share memory with ``labels``.
    """
    array = as_1d_array_without_coercion(parameter, align_to_vertices(parameter, labels, graph))
    if len(array) != graph.n:
        raise ValueError(f"there are {len(array)} labels, but the graph has {graph.n} vertices")
    if array.dtype.kind in "iu" and array.dtype.isnative and _is_in_range(array, graph.n):
        return as_integer_array(parameter, array)
    if array.dtype.kind in "biuSU" or (array.dtype.kind == "f" and not np.isnan(array).any()):
        return np.unique(array, return_inverse=True)[1].astype(np.int32)
    values = array.tolist()
    code_by_label = dict(zip(dict.fromkeys(values), count()))
    raise_if_missing(parameter, values, code_by_label)
    return look_up_indices(code_by_label, values)


def _is_in_range(array: Array, maximum: int) -> bool:
    """Return whether all integers in ``array`` are from 0 to ``maximum``."""
    # One pass suffices: viewed as unsigned, a negative value exceeds the maximum of its signed dtype.
    limit = min(maximum, np.iinfo(array.dtype).max)
    return bool(array.view(f"u{array.itemsize}").max(initial=0) <= limit)


def check_fixed_labels(fixed: Any, graph: Graph, part_count: int | None = None) -> Int32Array:
    """Return the fixed label of each vertex, or -1 for a free vertex, which named input may omit.

    A fixed label is one that the solver must give to the vertex. It must be below ``part_count``, which is
    None for a clustering, whose number of clusters is not given.
    """
    limit = max(graph.n, _FIXED_LABEL_LIMIT) if part_count is None else part_count
    labels = _align_integers("fixed", fixed, graph, default=_NOT_FIXED)
    is_invalid = (labels < _NOT_FIXED) | (labels >= limit)
    raise_if_any("fixed", labels, is_invalid, f"{_NOT_FIXED} (free) or from 0 to {limit - 1}")
    return labels.astype(np.int32, copy=False)


def check_part_labels(parameter: str, parts: Any, graph: Graph, part_count: int) -> Array:
    """Return a new array with the part of each vertex, which must be from 0 to ``part_count - 1``."""
    labels = _align_integers(parameter, parts, graph)
    raise_if_any(parameter, labels, (labels < 0) | (labels >= part_count), f"from 0 to {part_count - 1}")
    return labels.copy()


def _align_integers(parameter: str, values: Any, graph: Graph, default: int | None = None) -> Array:
    array = as_integer_array(parameter, align_to_vertices(parameter, values, graph, default))
    if len(array) != graph.n:
        raise ValueError(f"{parameter} has {len(array)} entries, but the graph has {graph.n} vertices")
    return array


def index_pairs(parameter: str, pairs: Any, vertex_count: int, names: Array | None) -> Int32Array:
    """Return ``pairs`` as the flat array ``[u0, v0, u1, v1, ...]`` of vertex indices.

    The pairs hold vertex names if the graph has ``names``, and indices otherwise. None means no pairs.
    """
    endpoints = _flatten_pairs(parameter, pairs)
    if names is None or not len(endpoints):
        indices = as_integer_array(parameter, endpoints)
        is_out_of_range = (indices < 0) | (indices >= vertex_count)
        if is_out_of_range.any():
            raise ValueError(
                f"{parameter} has the vertex {indices[is_out_of_range][0]}, "
                f"but the graph has {vertex_count} vertices"
            )
        return indices.astype(np.int32, copy=False)
    try:
        return look_up_indices(dict(zip(names.tolist(), count())), endpoints.tolist())
    except KeyError as error:
        raise ValueError(
            f"{parameter} has the vertex {error.args[0]!r}, but the graph has none of that name"
        ) from None


def _flatten_pairs(parameter: str, pairs: Any) -> Array:
    if hasattr(pairs, "shape"):
        if tuple(pairs.shape[1:]) == (2,) or not len(pairs):
            return np.asarray(pairs).ravel()
    else:
        rows = [] if pairs is None else list(pairs)
        if all(isinstance(row, Sized) and not isinstance(row, str) and len(row) == 2 for row in rows):
            return as_1d_array_without_coercion(parameter, list(chain.from_iterable(rows)))
    raise ValueError(f"{parameter} must hold pairs of vertices")
