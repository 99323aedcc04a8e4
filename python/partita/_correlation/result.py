"""The results of correlation clustering, whose objective is the weight of the disagreements."""

from functools import cached_property

from partita import measures
from partita._common.arrays import Int32Array
from partita._common.formatting import format_repr
from partita._common.options import SearchOptions
from partita._correlation.bounds import compute_packing_bound
from partita._correlation.costs import CorrelationCosts
from partita._graph.graph import Graph
from partita._graph.result import Result, Timing
from partita._graph.search import SearchResult

# A clustering counts as optimal if its relative gap is at most this. For integer costs below 1e8, that
# means that it equals the lower bound.
OPTIMALITY_TOLERANCE = 1e-8


class DisagreementResult(Result):
    """A clustering whose ``value`` is its disagreements, which can be compared with a lower bound."""

    def __init__(
        self, costs: CorrelationCosts, graph: Graph, labels: Int32Array, timing: Timing, threads: int | None
    ) -> None:
        super().__init__(graph, labels, timing, threads)
        # `costs` itself is not stored, because a pickle must not name a private class.
        self._signed, self._absent = costs.signed, costs.absent

    @cached_property
    def lower_bound(self) -> float:
        """A lower bound on the disagreements of every clustering, which is computed on first use."""
        costs, search = CorrelationCosts(self._signed, self._absent), SearchOptions(threads=self._threads)
        bound = compute_packing_bound(self.graph, costs, "auto", search, upper_bound=self.value)
        return min(bound.value, self.value)

    @property
    def gap(self) -> float:
        """The largest fraction of the disagreements that a better clustering could save."""
        return 1 - self.lower_bound / self.value if self.value else 0.0

    @property
    def optimal(self) -> bool:
        """Whether the lower bound proves that there is no better clustering."""
        return self.gap <= OPTIMALITY_TOLERANCE

    def bound_summary(self) -> dict[str, object]:
        """Summarize the lower bound.

        Returns
        -------
        dict
            The keys are ``lower_bound``, ``gap`` and ``optimal``.
        """
        return {"lower_bound": self.lower_bound, "gap": self.gap, "optimal": self.optimal}

    def _compute_value(self) -> float:
        return measures.disagreements(
            self.graph, self.labels, signed=self._signed, absent=self._absent, threads=self._threads
        )

    def __repr__(self) -> str:
        return format_repr(
            self, cluster_count=len(self.sizes), vertex_count=self.graph.n, disagreements=self.value
        )


class CorrelationClustering(SearchResult, DisagreementResult):
    """A clustering with few disagreements, as ``correlation_clustering`` returns it.

    Attributes
    ----------
    labels : ndarray of int32
        The cluster of each vertex. The clusters are numbered by decreasing size, and then by lowest vertex.
    sizes : ndarray of int
        The number of vertices in each cluster.
    value : int or float
        The disagreements.
    graph : Graph
        The graph that was solved.
    seconds : float
        The running time of the solver itself.
    serial_seconds : float
        The part of ``seconds`` that was spent outside parallel sections.
    work : int or None
        The number of search steps that were completed, or None without ``time_limit`` and ``work``.
    """

    @property
    def disagreements(self) -> float:
        """The positive weight that is split, plus the cost of the negative and unlisted pairs joined."""
        return self.value

    @cached_property
    def agreements(self) -> float:
        """The absolute weight of all pairs that are not disagreements."""
        return measures.agreements(
            self.graph, self.labels, signed=self._signed, absent=self._absent, threads=self._threads
        )

    def summary(self) -> dict[str, object]:
        """Summarize the result.

        Returns
        -------
        dict
            The keys are ``objective``, ``value``, ``agreements``, ``clusters`` (their number), ``largest``
            (the largest size), and ``work`` unless it is None.
        """
        return {
            "objective": "disagreements",
            "value": self.value,
            "agreements": self.agreements,
            "clusters": len(self.sizes),
            "largest": int(self.sizes.max(initial=0)),
        } | self._summarize_work()
