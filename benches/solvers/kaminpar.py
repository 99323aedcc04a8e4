"""Adapter for KaMinPar, which loads its graph from a METIS file."""

import kaminpar

from benches.experiments.scenarios import IMBALANCE


def _load_graph(path):
    return kaminpar.load_graph(path, kaminpar.GraphFileFormat.METIS)


def prepare_partition(instance, threads, preset):
    graph = _load_graph(instance.get_metis_path())

    def run_solver(timer, k, seed):
        kaminpar.reseed(seed)
        solver = kaminpar.KaMinPar(threads, kaminpar.context_by_name(preset))
        return timer(lambda: solver.compute_partition(graph, k, IMBALANCE))

    return run_solver


def prepare_read(instance, _threads):
    path = instance.get_metis_path()

    def run_solver(timer, _k, _seed):
        timer(lambda: _load_graph(path))
        return instance.matrix.nnz // 2

    return run_solver
