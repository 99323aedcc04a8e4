"""`partition` with the edge cut objective and one balance constraint."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import partita
from partita import Graph, InfeasibleError
from reference import measures as reference
from reference.brute_force import enumerate_balanced_partitions, enumerate_clusterings
from support.graphs import build_graph, make_grid, make_power_law_graph, make_star
from support.options import PARTITION_OBJECTIVES, PRESETS
from support.strategies import (
    FLOAT_WEIGHTS,
    INTEGER_WEIGHTS,
    UNIT_WEIGHTS,
    fixed_length_lists,
    presets,
    small_graphs,
)

IMBALANCES = st.sampled_from([0, 0.03, 0.15, 1, 50])


def assert_balanced(result, k, epsilon, weights=None):
    weights = np.ones(result.graph.n, int) if weights is None else weights
    assert result.labels.dtype == np.int32
    assert np.unique(result.labels).tolist() == list(range(k))
    max_part_weight = reference.compute_max_part_weight(weights.tolist(), k, epsilon)
    assert np.bincount(result.labels, weights).max() <= max_part_weight


@given(small_graphs(max_n=14), IMBALANCES, presets(), st.integers(0, 99), st.data())
def test_small_graph_partition_is_balanced_and_cut_matches_reference(instance, epsilon, preset, seed, data):
    k = data.draw(st.integers(1, instance.n))
    result = partita.partition(build_graph(*instance), k, imbalance=epsilon, preset=preset, seed=seed)
    assert_balanced(result, k, epsilon)
    assert result.value == pytest.approx(float(reference.edge_cut(*instance, result.labels)), rel=1e-9, abs=0)


@given(
    small_graphs([INTEGER_WEIGHTS], max_n=7),
    st.sampled_from([INTEGER_WEIGHTS, FLOAT_WEIGHTS, st.integers(2**53 - 3, 2**53)]),
    IMBALANCES,
    st.data(),
)
def test_weighted_partition_raises_only_if_no_balanced_partition_exists(instance, weight_kind, epsilon, data):
    n = instance.n
    k, weights = data.draw(st.integers(1, n)), data.draw(fixed_length_lists(weight_kind, n))
    graph = build_graph(*instance, vertex_weights=weights)
    max_part_weight = reference.compute_max_part_weight(weights, k, epsilon)
    tolerance = max_part_weight * 2e-12 if weight_kind is FLOAT_WEIGHTS else 0
    min_heaviest_part_weight = min(
        max(reference.compute_part_weights(labels, weights))
        for labels in enumerate_clusterings(n)
        if max(labels) == k - 1
    )
    if min_heaviest_part_weight - max_part_weight > tolerance:
        with pytest.raises(InfeasibleError) as raised:
            partita.partition(graph, k, imbalance=epsilon)
        epsilon = raised.value.imbalance
        assert reference.imbalance(raised.value.labels, weights, k) <= epsilon
    labels = partita.partition(graph, k, imbalance=epsilon).labels
    assert len(set(labels)) == k
    part_weights = reference.compute_part_weights(labels, weights)
    assert max(part_weights) - reference.compute_max_part_weight(weights, k, epsilon) <= tolerance


@settings(max_examples=60)
@given(small_graphs([UNIT_WEIGHTS, INTEGER_WEIGHTS, FLOAT_WEIGHTS], max_n=8), st.data())
def test_search_finds_optimal_cut_of_small_graph(instance, data):
    n = instance.n
    k = data.draw(st.integers(1, min(n, 3)))
    balanced_partitions = enumerate_balanced_partitions(n, k)
    optimum = min(reference.edge_cut(*instance, labels) for labels in balanced_partitions)
    result = partita.partition(build_graph(*instance), k, imbalance=0, work=80)
    assert result.value == pytest.approx(float(optimum))


def test_search_finds_optimal_cut_of_weighted_cliques_at_zero_imbalance():
    balanced_partitions = np.array(list(enumerate_balanced_partitions(8, 3)))
    sources, targets = np.triu_indices(8, 1)
    is_cut = balanced_partitions[:, sources] != balanced_partitions[:, targets]
    for weights in np.random.default_rng(0).integers(1, 5, (30, 28)):
        result = partita.partition(Graph.from_edges(sources, targets, weights), 3, imbalance=0, work=80)
        assert result.value == (is_cut @ weights).min()


@pytest.mark.parametrize(
    "make_graph", [lambda: make_grid(50), lambda: make_power_law_graph(3000, 9000, weighted=True)]
)
def test_work_reproduces_time_limited_run_and_more_work_never_increases_cut(make_graph):
    graph = make_graph()
    time_limited = partita.partition(graph, 7, time_limit=0.2, threads=2)
    repeated = partita.partition(graph, 7, work=time_limited.work, threads=3)
    assert np.array_equal(time_limited.labels, repeated.labels)
    cuts = [partita.partition(graph, 7, work=work).value for work in (0, 1, 4, 12)]
    assert cuts == sorted(cuts, reverse=True)
    assert cuts[-1] < cuts[0] == partita.partition(graph, 7, time_limit=0).value
    assert cuts[1] <= partita.partition(graph, 7).value


GRAPH_FACTORIES = {
    "grid": lambda: make_grid(60, 70),
    "path": lambda: make_grid(4000, 1),
    "power law": lambda: make_power_law_graph(5000, 20_000, weighted=True),
    "star": lambda: make_star(4000),
    "matching": lambda: Graph.from_edges(np.arange(0, 4000, 2), np.arange(1, 4000, 2)),
    "mostly isolated": lambda: make_grid(10, n=4000),
    "no edges": lambda: Graph.from_edges([], [], n=4000),
    "clique": lambda: Graph(np.ones((150, 150))),
}


@pytest.mark.parametrize("graph_name", GRAPH_FACTORIES)
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("objective", PARTITION_OBJECTIVES)
def test_partition_is_balanced_for_each_graph_and_k(graph_name, preset, objective):
    graph = GRAPH_FACTORIES[graph_name]()
    for k, epsilon in [
        (2, 0),
        (7, 0.03),
        (64, 0),
        (5, 10),
        (graph.n // 2, 0.03),
        (graph.n - 1, 0),
        (graph.n, 0),
    ]:
        result = partita.partition(graph, k, imbalance=epsilon, preset=preset, objective=objective)
        assert_balanced(result, k, epsilon)


@pytest.mark.parametrize("epsilon", [0, 0.03])
@pytest.mark.parametrize("k", [2, 16, 500])
def test_vertex_weighted_grid_partition_is_balanced(k, epsilon):
    weights = np.random.default_rng(1).integers(0, 30, 3600)
    assert_balanced(
        partita.partition(make_grid(60, vertex_weights=weights), k, imbalance=epsilon), k, epsilon, weights
    )


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("k", "straight_line_cut"), [(2, 120), (4, 240), (16, 720)])
def test_grid_cut_is_close_to_straight_line_cut(k, straight_line_cut, preset):
    assert partita.partition(make_grid(120), k, preset=preset).value <= 1.2 * straight_line_cut


@pytest.mark.parametrize("scale", [1, 1e-300, 1e290, 2**40])
def test_lightest_edges_are_cut_at_any_weight_scale(scale):
    vertices = np.arange(400)
    weights = np.where(vertices % 100 == 37, 1, 1000) * scale
    ring = Graph.from_edges(vertices, (vertices + 1) % 400, weights)
    assert partita.partition(ring, 4).value == pytest.approx(4 * scale, rel=1e-9, abs=0)


def test_one_huge_edge_weight_does_not_erase_differences_between_other_weights():
    vertices = np.arange(400)
    weights = np.where(vertices % 100 == 37, 1.0, 1000.0)
    weights[0] = 1e30
    assert partita.partition(Graph.from_edges(vertices, (vertices + 1) % 400, weights), 4).value == 4


@pytest.mark.parametrize("sigma", [2, 5])
def test_presets_do_not_increase_cut_with_lognormal_weights(sigma):
    graph = make_grid(100, weights=np.random.default_rng(0).lognormal(0, sigma, 19_800))
    fast_cut, default_cut, strong_cut = (
        partita.partition(graph, 32, preset=preset).value for preset in PRESETS
    )
    assert max(default_cut, strong_cut) < 1.05 * fast_cut


@pytest.mark.parametrize(("k", "epsilon"), [(400, 0.002), (100, 0.0001), (2000, 0.03)])
def test_small_imbalance_with_uneven_vertex_weights_has_bounded_cut(k, epsilon):
    weights = np.random.default_rng(0).integers(1, 10**6, 10_000)
    graph = make_grid(100, vertex_weights=weights)
    result = partita.partition(graph, k, imbalance=epsilon)
    assert_balanced(result, k, epsilon, weights)
    assert result.value < min(2 * partita.partition(graph, k, imbalance=0.3).value, 0.8 * graph.m)


def test_suggested_imbalance_is_feasible_for_any_seed():
    rng, failure_count = np.random.default_rng(0), 0
    for seed in range(150):
        graph = make_grid(30, 1, vertex_weights=rng.integers(1, 1000, 30))
        try:
            partita.partition(graph, 8, imbalance=0)
        except InfeasibleError as error:
            failure_count += 1
            result = partita.partition(graph, 8, imbalance=error.imbalance, seed=seed)
            assert_balanced(result, 8, error.imbalance, graph.vertex_weights)
    assert failure_count > 50


def test_bisection_cuts_no_more_than_a_split_by_degree():
    graph = make_power_law_graph(6000, 60_000)
    has_low_degree = np.argsort(np.argsort(np.diff(graph.to_scipy().indptr))) < graph.n // 2
    assert partita.partition(graph, 2).value <= partita.measures.edge_cut(graph, has_low_degree)


def test_max_part_weight_is_not_reduced_by_rounding_error():
    # The cliques have 115 and 85 vertices. In floating point, (1 + 0.15) * 100 is slightly below 115.
    blocks = np.repeat([0, 1], [115, 85])
    assert partita.partition(blocks[:, None] == blocks, 2, imbalance=0.15).value == 0


def test_equal_fractional_vertex_weights_split_evenly():
    graph = make_grid(10, vertex_weights=[0.1] * 100)
    assert partita.partition(graph, 10, imbalance=0).sizes.tolist() == [10] * 10


def test_infeasible_error_reports_oversized_vertex_and_is_picklable():
    with pytest.raises(
        InfeasibleError, match=r"vertex 2 has weight 97.*imbalance=0\.94\d* is feasible"
    ) as raised:
        partita.partition(make_grid(2, vertex_weights=[1, 1, 97, 1]), 2)
    restored = pickle.loads(pickle.dumps(raised.value))
    assert np.bincount(restored.labels)[restored.labels[2]] == 1


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"k": 5}, ValueError, r"k must be from 1 to the number of vertices \(4\), not 5"),
        ({"k": 0}, ValueError, "k must be at least 1"),
        ({"k": 2.0}, TypeError, "k must be an integer"),
        ({"imbalance": -0.1}, ValueError, "imbalance must be finite and not negative"),
        ({"imbalance": float("nan")}, ValueError, "imbalance must be finite"),
        ({"preset": "best"}, ValueError, "preset must be"),
        ({"objective": "flow"}, ValueError, "objective must be"),
        ({"time_limit": -1}, ValueError, "time_limit must be finite and not negative"),
        ({"time_limit": 1, "work": 1}, ValueError, "not both"),
        ({"threads": 0}, ValueError, "threads must be at least 1"),
        ({"seed": "a"}, TypeError, "seed must be an integer"),
        (
            {"graph": Graph.from_edges([0], [1], [-1])},
            ValueError,
            "negative weight -1.*unweighted.*signed=True",
        ),
    ],
)
def test_invalid_options_raise(options, error, message):
    with pytest.raises(error, match=message):
        partita.partition(**{"graph": make_grid(2), "k": 2} | options)
