"""An instance of correlation clustering, and its solution by the native local search."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from partita import _native
from partita._common.arrays import Array, Int32Array
from partita._common.options import SearchOptions
from partita._correlation.costs import CorrelationCosts, check_costs
from partita._correlation.result import CorrelationClustering
from partita._graph.graph import Graph
from partita._graph.search import run_search


@dataclass
class CorrelationProblem:
    """The data of an instance other than its graph. The native module reads the fields by name."""

    signed: bool
    absent: float | None
    must_link: Int32Array = field(default_factory=lambda: np.empty(0, np.int32))
    """The pairs that must share a cluster, as the flat array ``[u0, v0, u1, v1, ...]``."""
    cannot_link: Int32Array = field(default_factory=lambda: np.empty(0, np.int32))
    """The pairs that must not share a cluster, in the same form."""
    sources: Int32Array | None = None
    """The source dataset of each vertex, if a cluster may have at most one vertex from each source."""
    initial: Array | None = None
    """The labels to start from."""
    ids: Array | None = None
    """The integer name of each vertex, which determines the order of the solver's PIVOT run."""

    @property
    def costs(self) -> CorrelationCosts:
        """The validated cost model."""
        return check_costs(self.signed, self.absent)

    def solve(self, graph: Graph, search: SearchOptions) -> CorrelationClustering:
        solve = partial(_native.correlation_clustering, graph._native_graph, self)
        return run_search(search, graph, solve, partial(CorrelationClustering, self.costs))
