"""The PIVOT algorithm for correlation clustering."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from partita import _native
from partita._common.arrays import as_integer_array
from partita._common.options import Progress, progress_context
from partita._common.validation import normalize_seed
from partita._correlation.costs import CorrelationCosts, check_costs
from partita._correlation.result import DisagreementResult
from partita._graph.graph import Graph, as_graph
from partita._graph.result import Timing


class PivotClustering(DisagreementResult):
    """The clusters of PIVOT, as ``pivot`` returns them.

    Attributes
    ----------
    labels : ndarray of int32
        The cluster of each vertex. The clusters are numbered by decreasing size, and then by lowest vertex.
    sizes : ndarray of int
        The number of vertices in each cluster.
    value : int or float
        The disagreements.
    centers : ndarray of int32
        The pivot of each cluster, so ``centers[labels]`` is the pivot of each vertex.
    graph : Graph
        The graph that was solved.
    seconds : float
        The running time of the solver itself.
    serial_seconds : float
        The part of ``seconds`` that was spent outside parallel sections.
    """

    def __init__(
        self,
        costs: CorrelationCosts,
        graph: Graph,
        solution: "_native.PivotSolution",
        timing: Timing,
        threads: int | None,
    ) -> None:
        super().__init__(costs, graph, solution.labels, timing, threads)
        self.centers = solution.centers

    @cached_property
    def pivots(self) -> NDArray[np.int32]:
        """The indices of the pivots in increasing order: the greedy maximal independent set of the order."""
        return np.sort(self.centers)

    def summary(self) -> dict[str, object]:
        """Summarize the result.

        Returns
        -------
        dict
            The keys are ``objective``, ``value``, ``clusters`` (their number) and ``largest`` (the largest
            size).
        """
        return {
            "objective": "disagreements",
            "value": self.value,
            "clusters": len(self.centers),
            "largest": int(self.sizes.max(initial=0)),
        }


def pivot(
    graph: Any,
    order: ArrayLike | None = None,
    *,
    absent: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> PivotClustering:
    """Cluster with PIVOT (Ailon, Charikar and Newman, 2005), with the result of the sequential algorithm.

    The vertices are visited in order. A vertex that is still unclustered becomes a pivot, and forms a cluster
    with its unclustered neighbors along edges of positive weight. On an unweighted graph and with a random
    order, the expected disagreements are at most three times the optimum. The expected work is linear in
    the number of vertices and the degrees of the pivots.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    order : array_like of int, optional
        Every vertex index once, from first to last. The default is the order of Spark's
        ``xxhash64(seed, id)``, where the id of a vertex is its integer name, or else its index.
    absent : float, optional
        The cost in ``value`` of joining an unlisted pair. The default is 1, or 0 if the graph has negative
        weights. It does not affect the labels.
    seed : int, default 0
        The random seed, which determines the order if ``order`` is None.
    threads : int, optional
        The maximum number of threads. By default all cores are used. It does not affect the result.
    progress : bool or callable, optional
        True shows a progress bar. A function is called with the name of the phase and the fraction done.

    Returns
    -------
    PivotClustering

    Raises
    ------
    ValueError
        If ``order`` is not a permutation of the vertex indices.

    Examples
    --------
    >>> from partita import Graph, pivot
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> clustering = pivot(path, order=[1, 3, 0, 2])
    >>> clustering.labels.tolist(), clustering.pivots.tolist(), clustering.value
    ([0, 0, 0, 1], [1, 3], 2)
    """
    graph = as_graph(graph, threads)
    costs = check_costs(signed=graph._native_graph.has_negative_weights, absent=absent)
    order = None if order is None else as_integer_array("order", order)
    with progress_context(threads, progress) as execution:
        output = _native.pivot(
            graph._native_graph, order, normalize_seed(seed), graph._integer_names, execution
        )
    return PivotClustering(
        costs, graph, output.solution, Timing(output.seconds, output.serial_seconds), threads
    )
