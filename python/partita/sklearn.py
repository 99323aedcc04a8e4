"""scikit-learn estimators that cluster the rows of a feature matrix, or a precomputed affinity matrix."""

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from partita._cluster.communities import CommunityObjective, communities
from partita._common.optional_dependencies import import_optional_dependency
from partita._common.options import Preset
from partita._common.validation import check_integer
from partita._correlation.clustering import correlation_clustering
from partita._graph.graph import Graph
from partita._graph.result import Result
from partita._partition.solver import partition

if not TYPE_CHECKING:
    import_optional_dependency("sklearn", "scikit-learn")

from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import kneighbors_graph
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

__all__ = ["BalancedPartitioning", "CommunityClustering", "CorrelationClustering"]

# The two triangles of a kernel matrix often differ by rounding errors. This is the allowed difference,
# relative to the largest absolute entry.
_SYMMETRY_TOLERANCE = 1e-6


class _GraphClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Builds the affinity graph, which a subclass clusters in ``_solve``."""

    affinity: str
    n_neighbors: int
    preset: Preset
    random_state: Any
    n_jobs: int | None
    _allows_negative_affinities = False

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the samples, and set ``labels_``, ``affinity_matrix_`` and ``result_``.

        Parameters
        ----------
        X : array_like or sparse matrix
            The features, of shape (n_samples, n_features), or with ``affinity="precomputed"`` the
            affinities, of shape (n_samples, n_samples).
        y : object, optional
            Ignored. It is present for consistency with the scikit-learn API.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If a precomputed affinity is not square and symmetric, or if it has a negative entry and the
            estimator is not ``CorrelationClustering``.
        """
        self.affinity_matrix_ = self._build_affinity_matrix(X)
        min_affinity = self.affinity_matrix_.data.min(initial=0)
        if min_affinity < 0 and not self._allows_negative_affinities:
            raise ValueError(
                f"X has the negative affinity {min_affinity}; set the negative entries to 0, "
                "or use CorrelationClustering"
            )
        self.result_ = self._solve(
            self.affinity_matrix_,
            preset=self.preset,
            seed=int(check_random_state(self.random_state).randint(np.iinfo(np.int32).max)),
            threads=None if self.n_jobs in (None, -1) else effective_n_jobs(self.n_jobs),
        )
        self.labels_ = self.result_.labels
        return self

    def _build_affinity_matrix(self, X: Any) -> Any:
        if self.affinity not in ("nearest_neighbors", "precomputed"):
            raise ValueError(f'affinity must be "nearest_neighbors" or "precomputed", not {self.affinity!r}')
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_min_samples=2)
        if self.affinity == "precomputed":
            matrix = sparse.csr_array(X)
            _check_precomputed_affinity(matrix)
        else:
            neighbor_count = min(check_integer("n_neighbors", self.n_neighbors, 1), X.shape[0] - 1)
            matrix = sparse.csr_array(kneighbors_graph(X, neighbor_count, n_jobs=self.n_jobs or -1))
        return _symmetrize_without_diagonal(matrix)

    def _solve(self, matrix: Any, **options: Any) -> Result:
        """Cluster the affinity ``matrix``. ``options`` are the solver's preset, seed and threads."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.affinity == "precomputed"
        return tags


def _check_precomputed_affinity(matrix: Any) -> None:
    requirement = 'with affinity="precomputed", X must be square and symmetric'
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{requirement}, but it has shape {matrix.shape}")
    asymmetry = np.abs((matrix - matrix.T).data).max(initial=0)
    if asymmetry > _SYMMETRY_TOLERANCE * np.abs(matrix.data).max(initial=0):
        raise ValueError(f"{requirement}, but it differs from X.T by up to {asymmetry:g}; pass (X + X.T) / 2")


def _symmetrize_without_diagonal(matrix: Any) -> Any:
    """Return (matrix + matrix.T) / 2 without its diagonal, in the canonical CSR form that is not copied."""
    symmetric = matrix + matrix.T
    symmetric.data /= 2
    rows = np.repeat(np.arange(symmetric.shape[0]), np.diff(symmetric.indptr))
    symmetric.data[symmetric.indices == rows] = 0
    symmetric.eliminate_zeros()
    symmetric.sort_indices()
    return symmetric


class CommunityClustering(_GraphClustering):
    """Connected communities of the affinity graph, found by ``partita.communities``.

    Parameters
    ----------
    resolution : float, optional
        A higher resolution gives more and smaller clusters. The default for modularity is 1.
    n_clusters : int, optional
        The target number of clusters, instead of ``resolution``; the solver's ``count``. If it cannot be
        reached, ``fit`` gives the closest number and emits a ``ConvergenceWarning``, as ``KMeans`` does.
    objective : {"modularity", "cpm"}, default "modularity"
        The quantity to maximize: modularity, or the constant Potts model.
    affinity : {"nearest_neighbors", "precomputed"}, default "nearest_neighbors"
        How the graph is built. With "nearest_neighbors", each sample has an edge to its ``n_neighbors``
        nearest samples, of weight 1 if the relation is mutual and ½ otherwise. With "precomputed", X is a
        dense or sparse symmetric affinity matrix, whose diagonal is ignored.
    n_neighbors : int, default 15
        The number of neighbors of each sample. It is ignored for a precomputed affinity.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    random_state : int, RandomState or None, default 0
        The source of the solver's seed.
    n_jobs : int, optional
        The maximum number of threads. None and -1 mean all cores, and -2 means all but one.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample.
    affinity_matrix_ : scipy.sparse.csr_array
        The symmetric affinities, without the diagonal.
    result_ : partita.Communities
        The result of the solver.
    n_features_in_ : int
        The number of columns of X.
    """

    def __init__(
        self,
        resolution: float | None = None,
        *,
        n_clusters: int | None = None,
        objective: CommunityObjective = "modularity",
        affinity: str = "nearest_neighbors",
        n_neighbors: int = 15,
        preset: Preset = "default",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.resolution = resolution
        self.n_clusters = n_clusters
        self.objective = objective
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.preset = preset
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _solve(self, matrix: Any, **options: Any) -> Result:
        result = communities(
            matrix, self.resolution, objective=self.objective, count=self.n_clusters, **options
        )
        if self.n_clusters not in (None, result.count):
            cause = (
                "communities are connected, and the graph has that many components; "
                "raise n_neighbors to connect them, or use BalancedPartitioning"
                if result.resolution == 0
                else "no resolution was found that gives that number; BalancedPartitioning gives any number"
            )
            message = f"n_clusters is {self.n_clusters}, but there are {result.count} clusters: {cause}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return result


class BalancedPartitioning(_GraphClustering):
    """Clusters of nearly equal size with a small cut of the affinity graph, found by ``partita.partition``.

    Parameters
    ----------
    n_clusters : int, default 2
        The number of clusters.
    imbalance : float, default 0.03
        A cluster has at most (1 + imbalance)·⌈n_samples / n_clusters⌉ samples.
    affinity : {"nearest_neighbors", "precomputed"}, default "nearest_neighbors"
        How the graph is built. With "nearest_neighbors", each sample has an edge to its ``n_neighbors``
        nearest samples, of weight 1 if the relation is mutual and ½ otherwise. With "precomputed", X is a
        dense or sparse symmetric affinity matrix, whose diagonal is ignored.
    n_neighbors : int, default 15
        The number of neighbors of each sample. It is ignored for a precomputed affinity.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    random_state : int, RandomState or None, default 0
        The source of the solver's seed.
    n_jobs : int, optional
        The maximum number of threads. None and -1 mean all cores, and -2 means all but one.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample.
    affinity_matrix_ : scipy.sparse.csr_array
        The symmetric affinities, without the diagonal.
    result_ : partita.Partition
        The result of the solver.
    n_features_in_ : int
        The number of columns of X.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        imbalance: float = 0.03,
        affinity: str = "nearest_neighbors",
        n_neighbors: int = 15,
        preset: Preset = "default",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.imbalance = imbalance
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.preset = preset
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _solve(self, matrix: Any, **options: Any) -> Result:
        return partition(matrix, self.n_clusters, imbalance=self.imbalance, **options)


class CorrelationClustering(_GraphClustering):
    """Clusters whose affinities are mostly above a threshold, found by ``partita.correlation_clustering``.

    It maximizes the sum of (affinity − threshold) over all pairs within clusters. A pair that the affinity
    matrix does not store has the affinity 0. Affinities may be negative.

    Parameters
    ----------
    threshold : float, optional
        The affinity above which joining a pair is a gain. The default is 0 if any affinity is negative, and
        otherwise half the mean of the nonzero affinities.
    affinity : {"nearest_neighbors", "precomputed"}, default "nearest_neighbors"
        How the graph is built. With "nearest_neighbors", each sample has an edge to its ``n_neighbors``
        nearest samples, of weight 1 if the relation is mutual and ½ otherwise. With "precomputed", X is a
        dense or sparse symmetric affinity matrix, whose diagonal is ignored.
    n_neighbors : int, default 15
        The number of neighbors of each sample. It is ignored for a precomputed affinity.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    random_state : int, RandomState or None, default 0
        The source of the solver's seed.
    n_jobs : int, optional
        The maximum number of threads. None and -1 mean all cores, and -2 means all but one.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each sample.
    affinity_matrix_ : scipy.sparse.csr_array
        The symmetric affinities, without the diagonal.
    result_ : partita.CorrelationClustering
        The result of the solver.
    n_features_in_ : int
        The number of columns of X.
    """

    _allows_negative_affinities = True

    def __init__(
        self,
        threshold: float | None = None,
        *,
        affinity: str = "nearest_neighbors",
        n_neighbors: int = 15,
        preset: Preset = "default",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.preset = preset
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _solve(self, matrix: Any, **options: Any) -> Result:
        threshold = self.threshold
        if threshold is None:
            threshold = float(matrix.data.mean()) / 2 if matrix.nnz and matrix.data.min() >= 0 else 0.0
        graph = Graph.from_csr(matrix.indptr, matrix.indices, matrix.data - threshold)
        return correlation_clustering(graph, signed=True, absent=threshold, **options)
