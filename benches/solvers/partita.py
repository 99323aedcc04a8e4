"""Adapter for partita."""

from functools import partial

import partita
from benches.datasets.instance import make_contiguous_labels
from benches.experiments import scenarios

# The options of the solver variants that are not preset names.
VARIANT_OPTIONS = {
    "exact": {"imbalance": 0},
    "limit": {"preset": "strong", "time_limit": 10},
    "5s": {"preset": "strong", "time_limit": 5},
    "1s": {"preset": "strong", "time_limit": 1},
}
# Repartitioning starts from a partition with another seed, which a run from scratch must not reproduce.
PREVIOUS_SEED_OFFSET = 100


def _get_options(variant):
    return VARIANT_OPTIONS.get(variant, {"preset": variant})


def _prepare_solver(solve):
    def run_solver(timer, k, seed):
        result = timer(lambda: solve(k, seed))
        timer.serial_share = result.serial_seconds / result.seconds
        return result.labels

    return run_solver


def prepare_partition(instance, threads, preset, objective="cut"):
    graph = partita.Graph(instance.matrix)
    options = _get_options(preset) | {"objective": objective, "threads": threads}
    return _prepare_solver(lambda k, seed: partita.partition(graph, k, seed=seed, **options))


def prepare_volume(instance, threads, preset):
    return prepare_partition(instance, threads, preset, "volume")


def _prepare_constrained(job, instance, threads, preset):
    graph = partita.Graph(instance.matrix, scenarios.build_vertex_weights(job, instance))
    solve = partial(partita.partition, graph, preset=preset, threads=threads)
    return _prepare_solver(lambda k, seed: solve(k, seed=seed, **scenarios.build_partition_options(job, k)))


prepare_degrees = partial(_prepare_constrained, "degrees")
prepare_phases = partial(_prepare_constrained, "phases")
prepare_targets = partial(_prepare_constrained, "targets")
prepare_connected = partial(_prepare_constrained, "connected")


def prepare_repartition(instance, threads, preset, fresh=False):
    """The variant "fresh" partitions from scratch. `run_solver` returns the new and the previous labels."""
    solve = partial(partita.partition, preset=preset, threads=threads)
    original_graph = partita.Graph(instance.matrix)
    reweighted_graph = partita.Graph(original_graph, scenarios.build_vertex_weights("repartition", instance))

    def run_solver(timer, k, seed):
        previous_labels = solve(original_graph, k, seed=seed + PREVIOUS_SEED_OFFSET).labels
        initial = None if fresh else previous_labels
        return timer(lambda: solve(reweighted_graph, k, seed=seed, initial=initial)).labels, previous_labels

    return run_solver


def prepare_mix(instance, threads, preset):
    graph = partita.Graph(instance.matrix)
    return _prepare_solver(
        lambda _, seed: partita.mix_clustering(graph, preset=preset, seed=seed, threads=threads)
    )


def prepare_communities(instance, threads, preset):
    graph, options = partita.Graph(instance.matrix), _get_options(preset)
    return _prepare_solver(lambda _, seed: partita.communities(graph, seed=seed, threads=threads, **options))


def prepare_correlate(instance, threads, preset):
    graph = partita.Graph(instance.matrix)
    options = _get_options(preset) | {"signed": instance.is_signed, "threads": threads}
    return _prepare_solver(lambda _, seed: partita.correlation_clustering(graph, seed=seed, **options))


def prepare_bound(instance, threads):
    graph = partita.Graph(instance.matrix)

    def run_solver(timer, _k, seed):
        result = timer(
            lambda: partita.lower_bound(graph, signed=instance.is_signed, seed=seed, threads=threads)
        )
        timer.serial_share = result.serial_seconds / result.seconds
        return result.value

    return run_solver


def prepare_prove(instance, threads):
    graph, options = partita.Graph(instance.matrix), {"exact": True, "time_limit": 20, "threads": threads}
    return lambda timer, _k, seed: (
        timer(lambda: partita.correlation_clustering(graph, seed=seed, **options)).optimal
    )


def prepare_pivot(instance, threads):
    graph = partita.Graph(instance.matrix)
    return _prepare_solver(lambda _, seed: partita.pivot(graph, seed=seed, threads=threads))


def _prepare_measure(measure, instance, threads):
    graph, labels = partita.Graph(instance.matrix), make_contiguous_labels(instance)
    return lambda timer, _k, _seed: timer(lambda: measure(graph, labels, threads=threads))


def prepare_modularity(instance, threads):
    return _prepare_measure(partita.measures.modularity, instance, threads)


def prepare_edge_cut(instance, threads):
    return _prepare_measure(partita.measures.edge_cut, instance, threads)


def prepare_validate(instance, threads):
    matrix = instance.matrix.astype(float)
    return lambda timer, _k, _seed: timer(lambda: partita.Graph(matrix, threads=threads)).m


def _prepare_reader(path, threads):
    return lambda timer, _k, _seed: timer(lambda: partita.read(path, threads=threads)).m


def prepare_read(instance, threads):
    return _prepare_reader(instance.get_metis_path(), threads)


def prepare_edge_list(instance, threads):
    return _prepare_reader(instance.get_edge_list_path(".txt"), threads)


def prepare_table(instance, threads):
    return _prepare_reader(instance.get_edge_list_path(".csv"), threads)


def prepare_named_table(instance, threads):
    return _prepare_reader(instance.get_named_table_path(), threads)
