"""A partition, with its members, halos, subgraphs and quotient graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from partita import _native, measures
from partita._common.arrays import Array, Int32Array
from partita._common.formatting import format_repr
from partita._common.options import make_execution_options
from partita._common.validation import check_integer
from partita._graph.graph import Graph
from partita._graph.quotient import build_quotient
from partita._graph.result import Timing
from partita._graph.search import SearchResult

PartitionObjective = Literal["cut", "volume"]


@dataclass(frozen=True)
class PartitionCriteria:
    """The arguments of ``partition`` that define ``value``, ``imbalance`` and ``moved`` of its result."""

    objective: PartitionObjective
    constraint_graph: Graph
    """The graph with one vertex weight for each balance constraint, including that of ``balance_edges``."""
    targets: list[float] | None
    """The table of target shares with one row for each part, flattened in row-major order."""
    initial_labels: Array | None


class Partition(SearchResult):
    """A balanced partition in which no part is empty, as ``partition`` returns it.

    The methods that concern single parts identify vertices by their index, not by their name.

    Attributes
    ----------
    labels : ndarray of int32
        The part of each vertex, from 0 to ``k - 1``.
    sizes : ndarray of int
        The number of vertices in each part.
    objective : {"cut", "volume"}
        The objective that ``value`` measures.
    value : int or float
        The edge cut, or the largest communication volume of a part.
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
        criteria: PartitionCriteria,
        graph: Graph,
        labels: Int32Array,
        timing: Timing,
        threads: int | None,
    ) -> None:
        super().__init__(graph, labels, timing, threads)
        # `criteria` itself is not stored, because a pickle must not name a private class.
        self.objective = criteria.objective
        self._constraint_graph = criteria.constraint_graph
        self._targets = criteria.targets
        self._initial_labels = criteria.initial_labels

    @property
    def k(self) -> int:
        """The number of parts."""
        return len(self.sizes)

    @cached_property
    def imbalance(self) -> float:
        """The smallest ``imbalance`` argument that the parts satisfy in all constraints."""
        targets = None if self._targets is None else np.reshape(self._targets, (self.k, -1))
        return measures.imbalance(self._constraint_graph, self.labels, targets=targets, threads=self._threads)

    @cached_property
    def moved(self) -> float | None:
        """The weight of the vertices that left their ``initial`` part, or None if none was given.

        It is the weight in the first constraint, or the number of vertices if there are no such weights or
        all are 0.
        """
        if self._initial_labels is None:
            return None
        has_moved, vertex_weights = self.labels != self._initial_labels, self.graph.vertex_weights
        first_weights = None if vertex_weights is None else vertex_weights.reshape(self.graph.n, -1)[:, 0]
        if first_weights is None or not first_weights.any():
            return int(has_moved.sum())
        moved_weight: float = sum(first_weights[has_moved].tolist())  # Python's integers do not overflow.
        return moved_weight

    @cached_property
    def permutation(self) -> NDArray[np.intp]:
        """The vertices of part 0 in increasing order, followed by those of part 1, and so on."""
        # NumPy's stable sort is a radix sort for integers of at most 16 bits.
        return np.argsort(self.labels.astype(np.min_scalar_type(self.k)), kind="stable")

    @cached_property
    def offsets(self) -> NDArray[np.intp]:
        """The index in ``permutation`` at which each part starts, followed by the number of vertices."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    def members(self, part: int) -> NDArray[np.intp]:
        """List the vertices of a part.

        Parameters
        ----------
        part : int
            The part, from 0 to ``k - 1``.

        Returns
        -------
        ndarray of int
            The vertex indices in increasing order.

        Raises
        ------
        ValueError
            If ``part`` is out of range.
        """
        part = check_integer("part", part, 0, self.k - 1)
        return self.permutation[self.offsets[part] : self.offsets[part + 1]]

    def halo(self, part: int) -> NDArray[np.intp]:
        """List the vertices outside a part that have a neighbor in it.

        Parameters
        ----------
        part : int
            The part, from 0 to ``k - 1``.

        Returns
        -------
        ndarray of int
            The vertex indices in increasing order.

        Raises
        ------
        ValueError
            If ``part`` is out of range.

        Examples
        --------
        >>> from partita import Graph, partition
        >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
        >>> partition(path, 2, fixed={0: 0}).halo(0).tolist()
        [2]
        """
        execution = make_execution_options(self._threads)
        vertices = _native.find_halo(self.graph._native_graph, self.labels, self.members(part), execution)
        return vertices.astype(np.intp)

    def subgraph(self, part: int, *, halo: bool = False) -> Graph:
        """Extract the subgraph that a part induces.

        Parameters
        ----------
        part : int
            The part, from 0 to ``k - 1``.
        halo : bool, default False
            Whether to append the vertices of ``halo(part)``, with their edges to the part.

        Returns
        -------
        Graph
            The graph on ``members(part)``, in that order, with edge weights, vertex weights and vertex sizes.

        Raises
        ------
        ValueError
            If ``part`` is out of range.
        """
        members, execution = self.members(part), make_execution_options(self._threads)
        return Graph._from_native(
            _native.extract_subgraph(self.graph._native_graph, self.labels, members, bool(halo), execution)
        )

    def quotient(self) -> Graph:
        """Build the quotient graph, which has one vertex for each part.

        Returns
        -------
        Graph
            An edge has the total weight of the edges between its two parts. A vertex has the total vertex
            weight of its part, or the size of the part if the graph has no vertex weights.
        """
        return build_quotient(self.graph, self.labels, self.k, threads=self._threads)

    def summary(self) -> dict[str, object]:
        """Summarize the result.

        Returns
        -------
        dict
            The keys are ``objective``, ``value``, ``k`` and ``imbalance``, and also ``moved`` and ``work``
            unless they are None.
        """
        summary = {"objective": self.objective, "value": self.value, "k": self.k, "imbalance": self.imbalance}
        return summary | ({} if self.moved is None else {"moved": self.moved}) | self._summarize_work()

    def _compute_value(self) -> float:
        measure = measures.edge_cut if self.objective == "cut" else measures.max_communication_volume
        return measure(self.graph, self.labels, threads=self._threads)

    def __repr__(self) -> str:
        value_field: dict[str, object] = {self.objective: self.value}
        return format_repr(
            self,
            k=self.k,
            vertex_count=self.graph.n,
            **value_field,
            imbalance=self.imbalance,
            moved=self.moved,
        )
