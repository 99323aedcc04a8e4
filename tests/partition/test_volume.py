"""`partition` with `objective="volume"`, which minimizes the maximum communication volume."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import partita
from partita.measures import max_communication_volume
from reference import measures as reference
from reference.brute_force import enumerate_balanced_partitions
from support.graphs import build_graph, make_grid, make_power_law_graph
from support.options import PRESETS
from support.strategies import (
    FLOAT_WEIGHTS,
    INTEGER_WEIGHTS,
    NON_NEGATIVE_WEIGHT_KINDS,
    UNIT_WEIGHTS,
    fixed_length_lists,
    presets,
    small_graphs,
)

GRAPH_FACTORIES = {"grid": partial(make_grid, 70), "power law": partial(make_power_law_graph, 4900, 20_000)}
partition_by_volume = partial(partita.partition, objective="volume")


@given(small_graphs(max_n=12), st.sampled_from(NON_NEGATIVE_WEIGHT_KINDS), presets(), st.data())
def test_small_graph_partition_is_balanced_and_volume_matches_reference(instance, size_kind, preset, data):
    n = instance.n
    k, sizes = data.draw(st.integers(1, n)), data.draw(fixed_length_lists(size_kind, n))
    result = partition_by_volume(build_graph(*instance, vertex_sizes=sizes), k, preset=preset)
    assert result.k == k
    assert result.sizes.min() > 0
    assert result.sizes.max() <= reference.compute_max_part_weight([1] * n, k, 0.03)
    expected = max(reference.compute_communication_volumes(*instance, result.labels, sizes))
    assert result.value == pytest.approx(float(expected), rel=1e-9, abs=0)


@settings(max_examples=60)
@given(
    small_graphs([UNIT_WEIGHTS, INTEGER_WEIGHTS], max_n=6),
    st.sampled_from([UNIT_WEIGHTS, INTEGER_WEIGHTS, FLOAT_WEIGHTS]),
    st.data(),
)
def test_search_finds_optimal_volume_of_small_graph(instance, size_kind, data):
    n = instance.n
    k, sizes = data.draw(st.integers(1, min(n, 3))), data.draw(fixed_length_lists(size_kind, n))
    balanced_partitions = enumerate_balanced_partitions(n, k)
    optimum = min(
        max(reference.compute_communication_volumes(*instance, labels, sizes))
        for labels in balanced_partitions
    )
    result = partition_by_volume(build_graph(*instance, vertex_sizes=sizes), k, imbalance=0, work=80)
    assert result.value == pytest.approx(float(optimum))


@pytest.mark.parametrize("graph_name", GRAPH_FACTORIES)
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("k", [12, 100])
def test_volume_objective_gives_lower_volume_than_cut_objective(graph_name, preset, k):
    graph = GRAPH_FACTORIES[graph_name]()
    cut_objective_volume = max_communication_volume(graph, partita.partition(graph, k, preset=preset))
    assert partition_by_volume(graph, k, preset=preset).value < 0.9 * cut_objective_volume


@pytest.mark.parametrize("graph_name", GRAPH_FACTORIES)
@pytest.mark.parametrize("attribute", ["vertex_sizes", "vertex_weights"])
@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_vertex_sizes_are_taken_into_account_at_any_scale(graph_name, attribute, scale):
    sizes = np.where(np.random.default_rng(0).random(4900) < 0.1, 30, 1) * scale
    graph = GRAPH_FACTORIES[graph_name](**{attribute: sizes})
    size_oblivious_volume = max_communication_volume(
        graph, partition_by_volume(GRAPH_FACTORIES[graph_name](), 8)
    )
    result = partition_by_volume(graph, 8)
    assert result.value < 0.8 * size_oblivious_volume
    assert result.imbalance <= 0.031


def test_search_finds_optimum_with_single_vertex_part():
    graph = partita.Graph.from_edges([0, 0], [1, 2], vertex_sizes=[0, 1, 2])
    assert partition_by_volume(graph, 2, imbalance=0, work=20).value == 1


def test_search_does_not_empty_a_part_to_lower_the_volume():
    clique = partita.Graph(np.ones((4, 4)), vertex_sizes=[0, 1, 1, 1])
    assert partition_by_volume(clique, 3, work=20).value == 2


def test_edge_weights_do_not_affect_labels():
    weights = np.random.default_rng(0).integers(0, 3, 1740)
    weighted_result = partition_by_volume(make_grid(30, weights=weights), 5)
    assert np.array_equal(weighted_result.labels, partition_by_volume(make_grid(30), 5).labels)


@pytest.mark.parametrize("graph_name", GRAPH_FACTORIES)
def test_work_reproduces_time_limited_run_and_more_work_never_increases_volume(graph_name):
    graph = GRAPH_FACTORIES[graph_name]()
    time_limited = partition_by_volume(graph, 7, time_limit=0.2)
    repeated = partition_by_volume(graph, 7, work=time_limited.work, threads=3)
    assert np.array_equal(time_limited.labels, repeated.labels)
    volumes = [partition_by_volume(graph, 7, work=work).value for work in (0, 1, 6)]
    assert volumes == sorted(volumes, reverse=True)
    assert volumes[-1] < volumes[0]


def test_repr_and_summary_include_objective():
    result = partition_by_volume(make_grid(4, 1), 2)
    assert repr(result) == "Partition(k=2, vertex_count=4, volume=1, imbalance=0)"
    assert result.summary()["objective"] == "volume"
