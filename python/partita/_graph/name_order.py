"""Makes results independent of the order in which named vertices were inserted.

A NetworkX or igraph graph keeps its own vertex order, which the labels of a result follow. The solvers
receive a copy of the graph with its vertices sorted by name, and their results are mapped back.

Names that cannot be compared keep their insertion order, so results can still depend on that order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from partita import _native
from partita._common.arrays import Array, Int32Array
from partita._common.errors import InfeasibleError
from partita._common.options import make_execution_options
from partita._graph.graph import Graph, SortedCopy
from partita._graph.result import LabelMap, Result

ResultT = TypeVar("ResultT", bound=Result)
OptionalArrayT = TypeVar("OptionalArrayT", Array, Array | None)


@dataclass(frozen=True)
class NameOrder:
    """The correspondence between the caller's graph and the graph that the solvers receive."""

    graph: Graph
    sorted_copy: SortedCopy | None
    """None if ``graph`` needs no reordering. The two graphs are then the same object."""

    @property
    def sorted_graph(self) -> Graph:
        return self.graph if self.sorted_copy is None else self.sorted_copy.graph

    def sort_values(self, values: OptionalArrayT) -> OptionalArrayT:
        """Reorder per-vertex ``values`` of ``graph`` for ``sorted_graph``."""
        if values is None or self.sorted_copy is None:
            return values
        return values[self.sorted_copy.original_indices]

    def map_indices(self, indices: Int32Array) -> Int32Array:
        """Convert vertex indices of ``graph`` to those of ``sorted_graph``."""
        return indices if self.sorted_copy is None else self.sorted_copy.sorted_indices[indices]

    def restore_parts(self, labels: Int32Array) -> Int32Array:
        """Reorder ``labels`` of ``sorted_graph`` for ``graph``, and keep their values.

        The part labels of a partition are not interchangeable, unlike those of ``restore_clusters``.
        """
        return labels if self.sorted_copy is None else labels[self.sorted_copy.sorted_indices]

    def restore_clusters(self, labels: Int32Array, fixed: Array | None = None) -> Int32Array:
        """Reorder ``labels`` for ``graph``, and renumber the clusters by decreasing size.

        Clusters of equal size are ordered by their lowest vertex index in ``graph``. The labels that occur in
        ``fixed`` keep their values. The others are permuted among themselves.
        """
        labels = self.restore_parts(labels)
        used_labels, lowest_vertices, sizes = np.unique(labels, return_index=True, return_counts=True)
        is_free = ~np.isin(used_labels, [] if fixed is None else fixed)
        free_labels = used_labels[is_free]
        new_labels = np.arange(labels.max(initial=0) + 1, dtype=np.int32)
        new_labels[free_labels[np.lexsort((lowest_vertices[is_free], -sizes[is_free]))]] = free_labels
        return new_labels[labels]

    def restore_result(self, result: ResultT, restore_labels: LabelMap) -> ResultT:
        """Convert a ``result`` on ``sorted_graph`` to one on ``graph``, in place.

        ``restore_labels`` is called only if there is a sorted copy.
        """
        if self.sorted_copy is not None:
            result._move_to_graph(self.graph, restore_labels)
        return result

    def run_solver(self, solve: Callable[[], ResultT], restore_labels: LabelMap) -> ResultT:
        """Return the restored result of ``solve``. The labels that its exceptions carry are restored too."""
        try:
            return self.restore_result(solve(), restore_labels)
        except KeyboardInterrupt as interrupt:
            if hasattr(interrupt, "result"):
                self.restore_result(interrupt.result, restore_labels)
            raise
        except InfeasibleError as error:
            raise InfeasibleError(str(error), error.imbalance, self.restore_parts(error.labels)) from None


def sort_by_name(graph: Graph, threads: int | None) -> NameOrder:
    """Return the ``NameOrder`` of ``graph``. The sorted copy is built once and cached in ``graph``."""
    if graph._needs_sorting and graph.names is not None:
        order = _argsort_names(graph.names)
        if not np.array_equal(order, np.arange(graph.n)):
            graph._sorted_copy = _build_sorted_copy(graph, graph.names[order], order, threads)
        graph._needs_sorting = False
    return NameOrder(graph, graph._sorted_copy)


def _argsort_names(names: Array) -> Array:
    """Return the permutation that sorts ``names``, or the identity if they cannot be compared."""
    if names.dtype != object:
        return np.argsort(names)
    values = names.tolist()
    keys = values if set(map(type, values)) == {str} else list(map(_make_sort_key, values))
    try:
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
    except TypeError:  # Values of one type can be incomparable too, such as times with and without a zone.
        return np.arange(len(keys))


def _make_sort_key(name: Any) -> tuple[Any, ...]:
    """Return a key that orders names by type, numbers first, and then by value if the type has an order."""
    if isinstance(name, Real):
        return "", name
    if isinstance(name, tuple):
        return "tuple", list(map(_make_sort_key, name))
    if isinstance(name, frozenset):
        return "frozenset", sorted(map(_make_sort_key, name))
    name_type: Any = str if isinstance(name, str) else type(name)
    is_ordered = name_type.__lt__ is not vars(object)["__lt__"]
    return (name_type.__name__, name) if is_ordered else (name_type.__name__,)


def _build_sorted_copy(
    graph: Graph, sorted_names: Array, original_indices: Array, threads: int | None
) -> SortedCopy:
    execution = make_execution_options(threads)
    sorted_indices = np.argsort(original_indices).astype(np.int32)
    indptr, indices, weights = graph._get_csr_arrays(threads=threads)
    sources, targets = np.repeat(sorted_indices, np.diff(indptr)), sorted_indices[indices]
    is_kept = sources <= targets
    endpoints = sources[is_kept], targets[is_kept]
    weights = None if weights is None else weights[is_kept]
    native_graph = _native.Graph.from_edges(graph.n, endpoints, weights, None, sorted_names, execution)
    vertex_weights, vertex_sizes = (
        None if values is None else values[original_indices]
        for values in (graph.vertex_weights, graph.vertex_sizes)
    )
    sorted_graph = Graph._from_native(native_graph)._set_vertex_values(
        vertex_weights, vertex_sizes, execution
    )
    return SortedCopy(sorted_graph, original_indices, sorted_indices)
