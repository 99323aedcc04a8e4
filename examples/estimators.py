"""Cluster feature vectors in a scikit-learn pipeline."""

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from partita.sklearn import BalancedPartitioning, CommunityClustering, CorrelationClustering

images, digits = load_digits(return_X_y=True)
for estimator in CommunityClustering(), BalancedPartitioning(10), CorrelationClustering(threshold=0.003):
    labels = make_pipeline(PCA(30, random_state=0), estimator).fit_predict(images)
    rand_index = adjusted_rand_score(digits, labels)
    print(f"{estimator}: {labels.max() + 1} clusters, adjusted Rand index {rand_index:.2f}")
