"""Adapter for igraph's label propagation and Leiden: two iterations, or until convergence if "stable"."""

import random

import igraph
import numpy as np
from scipy import sparse


def _prepare_solver(instance, method, *arguments, **options):
    edges = sparse.triu(instance.matrix).tocoo()
    graph = igraph.Graph(edges.shape[0], np.column_stack([edges.row, edges.col]))
    weights = edges.data.astype(float).tolist() if instance.is_weighted else None

    def run_solver(timer, _k, seed):
        random.seed(seed)
        return timer(lambda: method(graph, *arguments, weights, **options)).membership

    return run_solver


def _prepare_leiden(instance, objective, **options):
    return _prepare_solver(instance, igraph.Graph.community_leiden, objective, **options)


def prepare_communities(instance, _threads, variant):
    return _prepare_leiden(instance, "modularity", n_iterations={"leiden": 2, "stable": -1}[variant])


def prepare_correlate(instance, _threads, _variant):
    return _prepare_leiden(instance, "CPM", resolution=0.5, n_iterations=2)


def prepare_mix(instance, _threads, variant, resolution=None):
    if variant == "propagation":
        return _prepare_solver(instance, igraph.Graph.community_label_propagation)
    return _prepare_leiden(instance, "CPM", resolution=float(resolution), n_iterations=2)
