"""The estimators of `partita.sklearn`."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from partita.sklearn import BalancedPartitioning, CommunityClustering, CorrelationClustering

ESTIMATORS = [BalancedPartitioning, CommunityClustering, CorrelationClustering]


def test_precomputed_affinity_is_symmetrized_without_its_diagonal():
    kernel = sparse.csr_array([[9, 1, 0], [1 + 2**-30, 0, 2], [0, 2, 9]])
    original, mean = kernel.toarray(), 1 + 2**-31
    fitted = CommunityClustering(affinity="precomputed").fit(kernel)
    assert fitted.affinity_matrix_.nnz == 4
    assert (kernel.toarray() == original).all()
    assert fitted.affinity_matrix_.toarray().tolist() == [[0, mean, 0], [mean, 0, 2], [0, 2, 0]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning", "ignore:n_clusters is")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_estimator_passes_scikit_learn_checks(estimator):
    assert {check["status"] for check in check_estimator(estimator())} <= {"passed", "skipped"}


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("make_matrix", [np.asarray, sparse.csr_array])
def test_estimator_clusters_precomputed_affinity(estimator, make_matrix):
    blocks = np.arange(20) // 10
    labels = estimator(affinity="precomputed").fit_predict(
        make_matrix(np.where(blocks[:, None] == blocks, 0.9, 0.1))
    )
    assert labels.tolist() in (blocks.tolist(), (1 - blocks).tolist())
    with pytest.raises(ValueError, match="square and symmetric"):
        estimator(affinity="precomputed").fit(make_matrix(np.triu(np.ones((4, 4)))))


def test_unreachable_n_clusters_warns_and_negative_affinity_raises():
    blobs = np.random.default_rng(0).normal(100 * (np.arange(90) % 3)[:, None], 1, (90, 2))
    with pytest.warns(
        ConvergenceWarning, match="n_clusters is 2, but there are 3 clusters.*raise n_neighbors"
    ):
        CommunityClustering(n_clusters=2).fit(blobs)
    for estimator in CommunityClustering(n_clusters=2, n_neighbors=40), BalancedPartitioning(2):
        assert set(estimator.fit_predict(blobs)) == {0, 1}
    with pytest.raises(ValueError, match=r"negative affinity -1.*CorrelationClustering"):
        CommunityClustering(affinity="precomputed").fit(sparse.csr_array([[0, -1, 2], [-1, 0, 2], [2, 2, 0]]))
