"""The measures and `evaluate` agree with `reference.measures` and NetworkX."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita
from partita import Graph, measures
from reference import measures as reference
from support.graphs import build_graph, make_grid, make_power_law_graph
from support.strategies import (
    FLOAT_WEIGHTS,
    HUGE_INTEGER_WEIGHTS,
    INTEGER_WEIGHTS,
    SIGNED_WEIGHT_KINDS,
    UNIT_WEIGHTS,
    fixed_length_lists,
    labelings,
    small_graphs,
)

PARAMETERLESS_MEASURES = [
    "edge_cut",
    "modularity",
    "coverage",
    "mirror_coverage",
    "performance",
    "min_density",
    "average_conductance",
    "average_expansion",
    "disagreements",
    "agreements",
]


def approximate(expected, absolute_tolerance=0.0):
    return pytest.approx(float(expected), rel=1e-9, abs=absolute_tolerance)


@given(small_graphs(), st.data())
def test_measures_match_reference(instance, data):
    labels, graph = data.draw(labelings(instance.n)), build_graph(*instance)
    evaluation = partita.evaluate(graph, labels)
    for name in PARAMETERLESS_MEASURES:
        expected = approximate(getattr(reference, name)(*instance, labels), 1e-12 * (name == "modularity"))
        assert getattr(measures, name)(graph, labels) == evaluation[name] == expected, name


@given(small_graphs([INTEGER_WEIGHTS, FLOAT_WEIGHTS]), st.floats(0, 5), st.data())
def test_modularity_and_cpm_match_reference_at_any_resolution(instance, resolution, data):
    labels, graph = data.draw(labelings(instance.n)), build_graph(*instance)
    evaluation = partita.evaluate(graph, labels, resolution=resolution)
    for name in ["modularity", "cpm"]:
        expected = approximate(getattr(reference, name)(*instance, labels, resolution), 1e-9)
        assert getattr(measures, name)(graph, labels, resolution=resolution) == evaluation[name] == expected


@given(small_graphs(SIGNED_WEIGHT_KINDS), st.sampled_from([None, 0, 2, 0.3]), st.data())
def test_signed_measures_match_reference(instance, absent, data):
    labels, graph = data.draw(labelings(instance.n)), build_graph(*instance)
    evaluation = partita.evaluate(graph, labels, signed=True, absent=absent)
    for name in ["disagreements", "agreements"]:
        expected = approximate(getattr(reference, name)(*instance, labels, absent or 0))
        value = getattr(measures, name)(graph, labels, signed=True, absent=absent)
        assert value == evaluation[name] == expected


@given(
    small_graphs([INTEGER_WEIGHTS]),
    st.sampled_from([UNIT_WEIGHTS, INTEGER_WEIGHTS, HUGE_INTEGER_WEIGHTS, FLOAT_WEIGHTS]),
    st.booleans(),
    st.data(),
)
def test_imbalance_and_volumes_match_reference(instance, weight_kind, has_sizes, data):
    n = instance.n
    labels, weights = data.draw(labelings(n)), data.draw(fixed_length_lists(weight_kind, n))
    sizes = data.draw(fixed_length_lists(INTEGER_WEIGHTS, n)) if has_sizes else None
    graph = build_graph(*instance, vertex_weights=weights, vertex_sizes=sizes)
    volumes = reference.compute_communication_volumes(
        *instance, labels, sizes or (weights if any(weights) else [1] * n)
    )
    assert measures.max_communication_volume(graph, labels) == approximate(max(volumes))
    assert measures.total_communication_volume(graph, labels) == approximate(sum(volumes))
    for k in [None, n + 1]:
        expected = reference.imbalance(labels, weights, k or len(set(labels)))
        assert measures.imbalance(graph, labels, k=k) == approximate(expected, 1e-12)


@given(small_graphs([UNIT_WEIGHTS], loops=False), st.data())
def test_coverage_and_performance_match_networkx(instance, data):
    labels, graph = data.draw(labelings(instance.n)), build_graph(*instance)
    expected = (1, measures.performance(graph, labels))
    if instance.edges:
        networkx_graph = nx.from_scipy_sparse_array(graph.to_scipy())
        expected = nx.community.partition_quality(networkx_graph, reference.list_clusters(labels))
    assert (measures.coverage(graph, labels), measures.performance(graph, labels)) == pytest.approx(expected)


@pytest.mark.parametrize("cluster_count", [7, 9000])
def test_modularity_of_large_weighted_graph_matches_networkx(cluster_count):
    graph = make_power_law_graph(20_000, 80_000, weighted=True)
    labels = np.arange(graph.n) % cluster_count
    groups = [set(range(first, graph.n, cluster_count)) for first in range(cluster_count)]
    expected = nx.community.modularity(nx.from_scipy_sparse_array(graph.to_scipy()), groups, resolution=1.5)
    assert measures.modularity(graph, labels, resolution=1.5) == pytest.approx(expected)


@given(small_graphs(), st.data())
def test_measures_are_invariant_under_relabeling(instance, data):
    n, edges = instance
    graph = build_graph(n, edges, vertex_weights=data.draw(fixed_length_lists(FLOAT_WEIGHTS, n)))
    labels, relabeling = data.draw(labelings(n)), np.array(data.draw(st.permutations(range(n + 1))))
    expected = partita.evaluate(graph, labels, resolution=0.3)
    assert partita.evaluate(graph, relabeling[labels], resolution=0.3) == expected


@pytest.mark.parametrize("cluster_count", [7, 4_096, 20_000])
def test_measures_of_large_graph_are_invariant_under_relabeling(cluster_count):
    rng = np.random.default_rng(0)
    graph = make_power_law_graph(50_000, 200_000, weighted=True, vertex_weights=rng.random(50_000))
    labels = rng.integers(cluster_count, size=graph.n)
    for relabeling in rng.permutation(cluster_count), rng.permutation(graph.n):
        assert partita.evaluate(graph, relabeling[labels]) == partita.evaluate(graph, labels)


def test_integer_edge_cut_is_exact_beyond_64_bits():
    graph = Graph.from_edges([0, 0, 0], [1, 2, 3], [2**63 - 1] * 3)
    assert measures.edge_cut(graph, [0, 1, 1, 1]) == 3 * (2**63 - 1)


def test_multi_constraint_imbalance_is_maximum_over_constraints():
    graph = make_grid(2, vertex_weights=[[1, 3], [1, 3], [1, 1], [1, 1]])
    assert measures.imbalance(graph, [0, 0, 1, 1]) == 0.5


@pytest.mark.parametrize(
    "labels",
    [
        ["b", "b", "a", "c"],
        [-1, -1, 10**12, 3],
        [2**70, 2**70, 2**70 + 1, 0],
        [2**60, 2**60, 2**60 + 1, 0.5],
        [0.5, 0.5, 1.5, 2.5],
        [1, 1, "1", (1, 2)],
        np.array([255, 255, 0, 1], np.uint8),
        np.array([-1, -1, 0, 1], np.int8),
        np.array([3, 3, 0, 1], ">i4"),
        np.array([3, 9, 3, 9, 0, 9, 1, 9])[::2],
        np.array(["2020", "2020", "2021", "2022"], "datetime64[Y]"),
        {3: "z", 2: "y", 1: "x", 0: "x"},
        [{0, 1}, {2}, {3}],
    ],
)
def test_labels_of_any_type_are_accepted(labels):
    expected = partita.evaluate(make_grid(2), [0, 0, 1, 2])
    assert partita.evaluate(make_grid(2), labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 1], {}, "2 labels, but the graph has 4 vertices"),
        ([0, 1, float("nan"), 1], {}, r"labels\[2\] is missing"),
        (np.array([0, np.nan, 1, 1]), {}, r"labels\[1\] is missing"),
        (["a", None, "b", "b"], {}, r"labels\[1\] is missing"),
        (np.zeros((2, 2)), {}, "one-dimensional"),
        ({0: 1, 1: 1, 2: 1}, {}, "vertex 3 has no label"),
        ([{0, 1}, {1, 2, 3}], {}, "vertex 1 is in more than one group"),
        ([0, 1, 2, 3], {"k": 2}, "k is 2, but the labels name 4 parts"),
        ([0, 1, 2, 3], {"absent": -1}, "absent must be finite and not negative"),
        ([0, 1, 2, 3], {"resolution": float("nan")}, "resolution must be finite"),
    ],
)
def test_invalid_labels_or_options_raise_value_error(labels, options, message):
    with pytest.raises(ValueError, match=message):
        partita.evaluate(make_grid(2), labels, **options)


@pytest.mark.parametrize("name", [*PARAMETERLESS_MEASURES, "evaluate", "max_communication_volume"])
def test_negative_weight_error_reports_vertex_names(name):
    graph = Graph.from_edges(["ann", "bob"], ["bob", "cy"], [1, -2])
    with pytest.raises(ValueError, match=r"edge \(bob, cy\) has the negative weight -2.*signed=True"):
        getattr(measures, name)(graph, [0, 0, 1])


def test_empty_graph_has_defined_measures():
    values = partita.evaluate(Graph.from_edges([], []), [])
    assert (values["groups"], values["edge_cut"], values["modularity"], values["coverage"]) == (0, 0, 0, 1)
