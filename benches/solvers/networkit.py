"""Adapter for NetworKit's measures, edge list reader and Louvain (PLM, or PLMR with refinement)."""

import networkit

from benches.datasets.instance import make_contiguous_labels


def _load_graph(instance, threads):
    networkit.setNumberOfThreads(threads)
    return networkit.readGraph(instance.get_metis_path(), networkit.Format.METIS)


def prepare_communities(instance, threads, variant):
    graph = _load_graph(instance, threads)

    def run_solver(timer, _k, seed):
        networkit.setSeed(seed, False)
        solver = networkit.community.PLM(graph, refine=variant == "plmr")
        timer(solver.run)
        return solver.getPartition().getVector()

    return run_solver


prepare_mix = prepare_communities


def _prepare_measure(measure, instance, threads):
    graph = _load_graph(instance, threads)
    labels = make_contiguous_labels(instance).tolist()
    partition = networkit.Partition(len(labels), labels)
    partition.setUpperBound(max(labels) + 1)
    return lambda timer, _k, _seed: timer(lambda: measure.getQuality(partition, graph))


def prepare_modularity(instance, threads):
    return _prepare_measure(networkit.community.Modularity(), instance, threads)


def prepare_edge_cut(instance, threads):
    return _prepare_measure(networkit.community.EdgeCut(), instance, threads)


def prepare_edge_list(instance, threads):
    networkit.setNumberOfThreads(threads)
    path, reader = instance.get_edge_list_path(".txt"), networkit.graphio.EdgeListReader(" ", 0)
    return lambda timer, _k, _seed: timer(lambda: reader.read(path)).numberOfEdges()
