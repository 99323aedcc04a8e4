"""Adapter for Mt-KaHyPar, using its graph data structure instead of the hypergraph one."""

import mtkahypar

from benches.experiments.scenarios import IMBALANCE


def prepare_partition(instance, threads, preset):
    library = mtkahypar.initialize(threads, False)

    def create_context(k):
        context = library.context_from_preset(getattr(mtkahypar.PresetType, preset.upper()))
        context.set_partitioning_parameters(k, IMBALANCE, mtkahypar.Objective.CUT)
        return context

    graph = library.graph_from_file(instance.get_metis_path(), create_context(2))

    def run_solver(timer, k, seed):
        mtkahypar.set_seed(seed)
        context = create_context(k)
        return timer(lambda: graph.partition(context)).get_partition()

    return run_solver
