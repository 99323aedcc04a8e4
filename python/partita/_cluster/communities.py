"""Community detection by modularity or the constant Potts model (CPM)."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from partita import _native, measures
from partita._common.arrays import Array, Int32Array
from partita._common.formatting import format_repr
from partita._common.options import Preset, Progress, SearchOptions, progress_context
from partita._common.validation import check_integer, check_non_negative
from partita._graph.graph import Graph, as_graph
from partita._graph.indexing import check_fixed_labels, encode_labels
from partita._graph.name_order import NameOrder, sort_by_name
from partita._graph.result import Timing
from partita._graph.search import SearchResult, run_search

CommunityObjective = Literal["modularity", "cpm"]


@dataclass(slots=True)
class CommunityProblem:
    """The objective and the constraints for the native module, which are the same at every resolution."""

    objective: CommunityObjective
    max_size: int | None
    fixed: Int32Array | None


@dataclass(slots=True)
class CommunityOptions:
    """The options of one native search at one resolution."""

    resolution: float
    initial: Array | None
    count: int | None
    """The number of communities for which ``resolution`` was chosen, if any."""


class Communities(SearchResult):
    """Connected communities, as ``communities`` and ``resolution_sweep`` return them.

    Attributes
    ----------
    labels : ndarray of int32
        The cluster of each vertex. The clusters are numbered by decreasing size, and then by lowest vertex.
    sizes : ndarray of int
        The number of vertices in each cluster.
    objective : {"modularity", "cpm"}
        The objective that ``value`` measures.
    value : float
        The value of the objective at ``resolution``.
    resolution : float
        The resolution that was given, or that the search for ``count`` communities chose.
    graph : Graph
        The graph that was solved.
    seconds : float
        The running time of the solver itself.
    serial_seconds : float
        The part of ``seconds`` that was spent outside parallel sections.
    work : int or None
        The number of search steps that were completed, or None without ``time_limit`` and ``work``.
    """

    def __init__(
        self,
        objective: CommunityObjective,
        resolution: float,
        graph: Graph,
        labels: Int32Array,
        timing: Timing,
        threads: int | None,
    ) -> None:
        super().__init__(graph, labels, timing, threads)
        self.objective = objective
        self.resolution = resolution

    @property
    def count(self) -> int:
        """The number of communities."""
        return int(np.count_nonzero(self.sizes))

    def summary(self) -> dict[str, object]:
        """Summarize the result.

        Returns
        -------
        dict
            The keys are ``objective``, ``value``, ``resolution``, ``communities`` (their number), ``largest``
            (the largest size), and ``work`` unless it is None.
        """
        return {
            "objective": self.objective,
            "value": self.value,
            "resolution": self.resolution,
            "communities": self.count,
            "largest": int(self.sizes.max(initial=0)),
        } | self._summarize_work()

    def _compute_value(self) -> float:
        measure = measures.cpm if self.objective == "cpm" else measures.modularity
        return measure(self.graph, self.labels, resolution=self.resolution, threads=self._threads)

    def __repr__(self) -> str:
        value_field: dict[str, object] = {self.objective: self.value}
        return format_repr(
            self, count=self.count, vertex_count=self.graph.n, **value_field, resolution=self.resolution
        )


def communities(
    graph: Any,
    resolution: float | None = None,
    *,
    objective: CommunityObjective = "modularity",
    count: int | None = None,
    max_size: int | None = None,
    fixed: Any = None,
    initial: Any = None,
    preset: Preset = "default",
    time_limit: float | None = None,
    work: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Communities:
    """Find connected communities, by a parallel multilevel method of the Louvain and Leiden family.

    The running time is close to linear in the number of edges. ``docs/communities.md`` describes the method.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    resolution : float, optional
        A higher resolution gives more and smaller communities. The default for modularity is 1. For CPM it
        is the density of edge weight that holds a community together, and has no default.
    objective : {"modularity", "cpm"}, default "modularity"
        The quantity to maximize: modularity, or the constant Potts model.
    count : int, optional
        The target number of communities, instead of ``resolution``. The attributes ``count`` and
        ``resolution`` of the result report what was reached.
    max_size : int, optional
        The maximum number of vertices in a community.
    fixed : array_like or mapping, optional
        The community of each vertex, or -1 if it is free; or a mapping from some vertices to communities.
        Those communities keep their numbers, and need not be connected.
    initial : array_like, mapping or result, optional
        The labels to start from, in any form that ``evaluate`` takes. If they satisfy ``max_size`` and
        ``fixed``, the result is no worse than they are.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    time_limit : float, optional
        Keep improving for this many seconds, and return the best result. One run of the fast preset is
        always completed. If Ctrl-C ends the search, the attribute ``result`` of the ``KeyboardInterrupt``
        holds the best result so far.
    work : int, optional
        The ``work`` of an earlier result, instead of ``time_limit``. With the same other arguments, it
        reproduces the labels of that result.
    seed : int, default 0
        The random seed, which selects one of many equally likely results.
    threads : int, optional
        The maximum number of threads. By default all cores are used. It does not affect the result.
    progress : bool or callable, optional
        True shows a progress bar. A function is called with the name of the phase and the fraction done.

    Returns
    -------
    Communities

    Raises
    ------
    ValueError
        If ``count`` is combined with ``resolution`` or ``initial``, CPM has neither ``resolution`` nor
        ``count``, or the graph has a negative edge weight.

    Examples
    --------
    >>> from partita import Graph, communities
    >>> triangles = Graph.from_edges([0, 1, 2, 3, 4, 5, 2], [1, 2, 0, 4, 5, 3, 3])
    >>> communities(triangles)
    Communities(count=2, vertex_count=6, modularity=0.3571429, resolution=1)
    """
    order = sort_by_name(as_graph(graph, threads), threads)
    native_graph = order.sorted_graph._native_graph
    problem = _make_problem(order, objective, max_size, fixed)
    search = SearchOptions(preset, time_limit, work, seed, threads, progress)
    resolution_search_seconds = 0.0
    if count is not None:
        if resolution is not None or initial is not None:
            raise ValueError(
                "count starts its own search for the resolution: give neither resolution nor initial"
            )
        count, start_time = check_integer("count", count, 1), time.perf_counter()
        with progress_context(threads, progress, is_last_call=False) as execution:
            resolution = _native.find_resolution(native_graph, problem, count, search.to_native(), execution)
        resolution_search_seconds = time.perf_counter() - start_time
    elif resolution is None and objective == "cpm":
        raise ValueError('objective="cpm" has no default resolution: give resolution or count')
    resolution = 1.0 if resolution is None else float(check_non_negative("resolution", resolution))
    initial = None if initial is None else order.sort_values(encode_labels("initial", initial, order.graph))
    solve = partial(_native.communities, native_graph, problem, CommunityOptions(resolution, initial, count))
    result = order.run_solver(
        lambda: run_search(search, order.sorted_graph, solve, partial(Communities, objective, resolution)),
        partial(order.restore_clusters, fixed=problem.fixed),
    )
    result.seconds += resolution_search_seconds
    return result


def resolution_sweep(
    graph: Any,
    resolutions: Iterable[float],
    *,
    objective: CommunityObjective = "modularity",
    max_size: int | None = None,
    fixed: Any = None,
    preset: Preset = "default",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> list[Communities]:
    """Find communities at each of several resolutions.

    The resolutions are solved in decreasing order, and each search starts from the previous result. That is
    faster than separate calls of ``communities``, and a community tends to be a union of communities at the
    next higher resolution.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    resolutions : iterable of float
        The resolutions, in any order. A higher resolution gives more and smaller communities.
    objective : {"modularity", "cpm"}, default "modularity"
        The quantity to maximize: modularity, or the constant Potts model.
    max_size : int, optional
        The maximum number of vertices in a community.
    fixed : array_like or mapping, optional
        The community of each vertex, or -1 if it is free; or a mapping from some vertices to communities.
        Those communities keep their numbers, and need not be connected.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    seed : int, default 0
        The random seed, which selects one of many equally likely results.
    threads : int, optional
        The maximum number of threads. By default all cores are used. It does not affect the result.
    progress : bool or callable, optional
        True shows a progress bar. A function is called with the name of the phase and the fraction done.

    Returns
    -------
    list of Communities
        The results in the order of ``resolutions``. The ``seconds`` of each are an equal share of the total.

    Raises
    ------
    ValueError
        If a resolution is negative or not finite, or the graph has a negative edge weight.

    Examples
    --------
    >>> from partita import Graph, resolution_sweep
    >>> triangles = Graph.from_edges([0, 1, 2, 3, 4, 5, 2], [1, 2, 0, 4, 5, 3, 3])
    >>> [result.count for result in resolution_sweep(triangles, [0.1, 1, 10])]
    [1, 2, 6]
    """
    order = sort_by_name(as_graph(graph, threads), threads)
    sorted_graph, problem = order.sorted_graph, _make_problem(order, objective, max_size, fixed)
    resolutions = [float(check_non_negative("resolution", resolution)) for resolution in resolutions]
    search = SearchOptions(preset=preset, seed=seed).to_native()
    with progress_context(threads, progress) as execution:
        output = _native.resolution_sweep(sorted_graph._native_graph, problem, resolutions, search, execution)
    results = []
    for resolution, labels in zip(resolutions, output.solution, strict=True):
        timing = Timing(output.seconds / len(resolutions), output.serial_seconds / len(resolutions))
        result = Communities(objective, resolution, sorted_graph, labels, timing, threads)
        results.append(order.restore_result(result, partial(order.restore_clusters, fixed=problem.fixed)))
    return results


def _make_problem(
    order: NameOrder, objective: CommunityObjective, max_size: int | None, fixed: Any
) -> CommunityProblem:
    return CommunityProblem(
        objective=objective,
        max_size=None if max_size is None else check_integer("max_size", max_size, 1),
        fixed=None if fixed is None else order.sort_values(check_fixed_labels(fixed, order.graph)),
    )
