"""Adapter for bioimage-cpp's greedy additive edge contraction (GAEC) and Kernighan-Lin (KL)."""

import numpy as np
from bioimage_cpp.graph import UndirectedGraph, multicut
from scipy import sparse


def prepare_correlate(instance, _threads, variant):
    edges = sparse.triu(instance.matrix).tocoo()
    graph = UndirectedGraph.from_edges(
        edges.shape[0], np.column_stack([edges.row, edges.col]).astype(np.uint64)
    )
    # When it starts from singleton clusters, KL runs GAEC first.
    solver = multicut.KernighanLinMulticut() if variant == "kl" else multicut.GreedyAdditiveMulticut()

    def run_solver(timer, _k, _seed):
        objective = multicut.MulticutObjective(graph, edges.data.astype(float))
        return timer(lambda: solver.optimize(objective))

    return run_solver
