"""Scalable Correlation Clustering."""

from chszlablib import Decomposition, Graph


def prepare_correlate(instance, _threads):
    matrix = instance.matrix
    graph = Graph.from_csr(matrix.indptr, matrix.indices, edge_weights=matrix.data)
    return lambda timer, _k, seed: timer(lambda: Decomposition.correlation_clustering(graph, seed)).assignment
