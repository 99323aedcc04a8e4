"""Parallel graph partitioning and clustering, with the same labels on any number of threads."""

from importlib import import_module
from typing import TYPE_CHECKING

from partita import _pickle_migration, measures
from partita._cluster.communities import Communities, communities, resolution_sweep
from partita._cluster.mix import MixCandidate, MixClustering, mix_clustering
from partita._common import pickling as _pickling
from partita._common.errors import InfeasibleError
from partita._correlation.bounds import Covering, LowerBound, lower_bound
from partita._correlation.certificate import Certificate
from partita._correlation.clustering import correlation_clustering
from partita._correlation.pivot import PivotClustering, pivot
from partita._correlation.result import CorrelationClustering
from partita._correlation.triangles import bad_triangles, count_bad_triangles
from partita._graph.graph import Graph
from partita._io.reader import read
from partita._io.writer import write
from partita._linkage.clustering import cluster_pairs, overruled_pairs
from partita._native import __version__
from partita._partition.result import Partition
from partita._partition.solver import partition
from partita.measures import evaluate

if TYPE_CHECKING:
    from partita import challenge, plot
else:

    def __getattr__(name: str) -> object:
        """Import the submodules that few programs need on first use."""
        if name not in ("challenge", "plot"):
            raise AttributeError(f"module 'partita' has no attribute {name!r}")
        return import_module(f"partita.{name}")


__all__ = [
    "Certificate",
    "Communities",
    "CorrelationClustering",
    "Covering",
    "Graph",
    "InfeasibleError",
    "LowerBound",
    "MixCandidate",
    "MixClustering",
    "Partition",
    "PivotClustering",
    "__version__",
    "bad_triangles",
    "challenge",
    "cluster_pairs",
    "communities",
    "correlation_clustering",
    "count_bad_triangles",
    "evaluate",
    "lower_bound",
    "measures",
    "mix_clustering",
    "overruled_pairs",
    "partition",
    "pivot",
    "plot",
    "read",
    "resolution_sweep",
    "write",
]

_definitions = {name: value for name, value in globals().items() if name in __all__ and callable(value)}
_pickling.set_public_module(_definitions.values())
_pickle_migration.register_legacy_modules(_definitions)
