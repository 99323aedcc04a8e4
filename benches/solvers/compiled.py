"""Baselines compiled by numba: the textbook PIVOT loop, and one parallel sweep over the edges."""

import numba
import numpy as np

from benches.datasets.instance import make_contiguous_labels


@numba.njit
def _compute_pivot_labels(indptr, indices, order):
    labels = np.full(len(order), -1, np.int32)
    cluster_count = 0
    for v in order:
        if labels[v] < 0:
            labels[v] = cluster_count
            for arc in range(indptr[v], indptr[v + 1]):
                if labels[indices[arc]] < 0:
                    labels[indices[arc]] = cluster_count
            cluster_count += 1
    return labels


@numba.njit(parallel=True)
def _count_cut_arcs(indptr, indices, labels):
    cut_arc_count = 0
    for v in numba.prange(len(labels)):
        for arc in range(indptr[v], indptr[v + 1]):
            cut_arc_count += labels[indices[arc]] != labels[v]
    return cut_arc_count


def prepare_pivot(instance, _threads):
    indptr, indices, n = instance.matrix.indptr, instance.matrix.indices, instance.matrix.shape[0]
    return lambda timer, _, seed: timer(
        lambda: _compute_pivot_labels(indptr, indices, np.random.default_rng(seed).permutation(n))
    )


def prepare_validate(instance, threads):
    """Times one parallel sweep over the arcs, which validates nothing and serves as the unit of time."""
    numba.set_num_threads(threads)
    matrix, labels = instance.matrix, make_contiguous_labels(instance)

    def run_solver(timer, _k, _seed):
        timer(lambda: _count_cut_arcs(matrix.indptr, matrix.indices, labels))
        return matrix.nnz // 2

    return run_solver
