"""Adapter for METIS k-way through pymetis, whose default is recursive bisection at 0.1% imbalance."""

import pymetis

from benches.experiments.scenarios import METIS_UFACTOR


def prepare_partition(instance, _threads, objective=pymetis.ObjType.CUT):
    matrix, dtype = instance.matrix, pymetis.zero_copy_dtype()
    adjacency = pymetis.CSRAdjacency(matrix.indptr.astype(dtype), matrix.indices.astype(dtype))
    weights = matrix.data.astype(dtype) if instance.is_weighted else None

    def run_solver(timer, k, seed):
        options = pymetis.Options(ufactor=METIS_UFACTOR, seed=seed, objtype=objective)
        return timer(
            lambda: pymetis.part_graph(k, adjacency, eweights=weights, recursive=False, options=options)
        )[1]

    return run_solver


def prepare_volume(instance, threads):
    """METIS minimizes the total communication volume, whereas the score is the maximum over the parts."""
    return prepare_partition(instance, threads, pymetis.ObjType.VOL)


def prepare_mix(instance, threads):
    run_solver = prepare_partition(instance, threads)
    return lambda timer, _k, seed: run_solver(timer, 64, seed)
