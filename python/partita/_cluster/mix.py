"""Clustering for the mix objective of the 10th DIMACS Implementation Challenge."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita import _native
from partita._common.formatting import format_repr
from partita._common.options import Preset, Progress, SearchOptions
from partita._common.pickling import VersionedState
from partita._graph.graph import Graph, as_graph
from partita._graph.name_order import sort_by_name
from partita._graph.result import LabelMap, Timing
from partita._graph.search import SearchResult, run_search


@dataclass(frozen=True, eq=False)
class MixCandidate(VersionedState):
    """A feasible clustering and its four measures, which ``partita.measures`` defines.

    Attributes
    ----------
    labels : ndarray of int32
        The cluster of each vertex. The clusters are numbered by decreasing size.
    performance, min_density : float
        The measures to maximize.
    average_conductance, average_expansion : float
        The measures to minimize.
    """

    labels: NDArray[np.int32] = field(repr=False)
    performance: float
    min_density: float
    average_conductance: float
    average_expansion: float

    def measures(self) -> dict[str, float]:
        """Collect the measures.

        Returns
        -------
        dict
            The four measures by name.
        """
        return {name: value for name, value in vars(self).items() if name != "labels"}


class MixClustering(SearchResult):
    """Clusters with coverage and mirror coverage of at least ½, as ``mix_clustering`` returns them.

    Attributes
    ----------
    labels : ndarray of int32
        The cluster of each vertex. The clusters are numbered by decreasing size, and then by lowest vertex.
    sizes : ndarray of int
        The number of vertices in each cluster.
    value : float
        The mean of the ranks in the four measures among the clusterings that this run compared, where 1 is
        best. It is not comparable between runs, which compare different clusterings.
    front : list of MixCandidate
        The Pareto front: the candidates that no other beats in one measure without losing in another, in
        order of rank. The first has the labels of this result.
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
        self, graph: Graph, solution: "_native.MixSolution", timing: Timing, threads: int | None
    ) -> None:
        self.front = [
            MixCandidate(
                labels=candidate.labels,
                performance=candidate.performance,
                min_density=candidate.min_density,
                average_conductance=candidate.average_conductance,
                average_expansion=candidate.average_expansion,
            )
            for candidate in solution.front
        ]
        self._mean_rank = solution.mean_rank
        super().__init__(graph, self.front[0].labels, timing, threads)

    def summary(self) -> dict[str, object]:
        """Summarize the result.

        Returns
        -------
        dict
            The keys are ``objective``, ``value``, ``clusters`` (their number), the four measures,
            ``candidates`` (the length of ``front``), and ``work`` unless it is None.
        """
        summary = {"objective": "mean rank", "value": self.value, "clusters": len(self.sizes)}
        return summary | self.front[0].measures() | {"candidates": len(self.front)} | self._summarize_work()

    def _compute_value(self) -> float:
        return self._mean_rank

    def _move_to_graph(self, graph: Graph, map_labels: LabelMap) -> None:
        self.front = [replace(candidate, labels=map_labels(candidate.labels)) for candidate in self.front]
        self.graph, self._labels = graph, self.front[0].labels

    def __repr__(self) -> str:
        return format_repr(
            self,
            cluster_count=len(self.sizes),
            vertex_count=self.graph.n,
            mean_rank=self.value,
            front_size=len(self.front),
        )


def mix_clustering(
    graph: Any,
    *,
    preset: Preset = "default",
    time_limit: float | None = None,
    work: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> MixClustering:
    """Find clusters that optimize performance, minimum density, conductance and expansion together.

    At least half of the edge weight lies inside the clusters, and at least half of the weight of the
    complement graph lies between them. The four measures conflict, so the ``front`` of the result has other
    good trade-offs. The running time is close to linear in the number of edges. ``docs/challenge.md``
    describes the method.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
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
    MixClustering

    Raises
    ------
    InfeasibleError
        If no clustering was found whose coverage and mirror coverage are both at least ½.

    Examples
    --------
    >>> from partita import Graph, mix_clustering
    >>> mix_clustering(Graph.from_edges([0, 1, 2, 3, 4, 5, 2], [1, 2, 0, 4, 5, 3, 3])).labels
    array([0, 0, 0, 1, 1, 1], dtype=int32)
    """
    order = sort_by_name(as_graph(graph, threads), threads)
    search = SearchOptions(preset, time_limit, work, seed, threads, progress)
    solve = partial(_native.mix_clustering, order.sorted_graph._native_graph)
    return order.run_solver(
        lambda: run_search(search, order.sorted_graph, solve, MixClustering), order.restore_clusters
    )
