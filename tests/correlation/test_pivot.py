"""`pivot` returns the clusters of sequential PIVOT."""

from fractions import Fraction
from itertools import permutations
from math import factorial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import partita
from partita import Graph
from reference import pivot as reference
from reference.brute_force import enumerate_clusterings
from reference.measures import disagreements
from support.graphs import build_graph, get_edges, make_grid, make_power_law_graph, make_star
from support.strategies import INTEGER_WEIGHTS, SIGNED_WEIGHT_KINDS, UNIT_WEIGHTS, small_graphs


def assert_matches_sequential_pivot(result, n, edges, order):
    assigned_pivots = reference.assign_pivots(n, edges, order)
    assert result.labels.tolist() == reference.renumber_by_size(assigned_pivots)
    assert result.pivots.tolist() == sorted(set(assigned_pivots))
    assert result.centers[result.labels].tolist() == assigned_pivots


@given(small_graphs([UNIT_WEIGHTS, INTEGER_WEIGHTS, *SIGNED_WEIGHT_KINDS], max_n=12), st.data())
def test_explicit_order_matches_sequential_pivot(instance, data):
    order = data.draw(st.permutations(range(instance.n)))
    result = partita.pivot(build_graph(*instance), order)
    assert_matches_sequential_pivot(result, *instance, order)
    absent = 0 if min(instance.edges.values(), default=0) < 0 else 1
    assert result.value == pytest.approx(float(disagreements(*instance, result.labels, absent)))


@given(small_graphs([UNIT_WEIGHTS], max_n=12), st.integers(-(2**63), 2**64 - 1))
def test_seeded_order_matches_sequential_pivot(instance, seed):
    order = reference.compute_seeded_order(range(instance.n), seed)
    assert_matches_sequential_pivot(partita.pivot(build_graph(*instance), seed=seed), *instance, order)


def test_seeded_order_hashes_integer_vertex_names(write_file):
    rows = np.random.default_rng(0).integers(-40, 40, (150, 2)) * 10**15
    graph = partita.read(write_file("edges.txt", "\n".join(f"{u} {v}" for u, v in rows)))
    order = reference.compute_seeded_order(graph.names.tolist(), 5)
    assert_matches_sequential_pivot(partita.pivot(graph, seed=5), graph.n, get_edges(graph), order)


@pytest.mark.parametrize(
    "make_graph",
    [lambda: make_power_law_graph(80_000, 300_000), lambda: make_grid(300), lambda: make_star(150_000)],
)
def test_parallel_rounds_match_sequential_pivot_on_large_graphs(make_graph):
    graph = make_graph()
    edges, id_order = get_edges(graph), list(range(graph.n))
    assert_matches_sequential_pivot(
        partita.pivot(graph, seed=3, threads=3), graph.n, edges, reference.compute_seeded_order(id_order, 3)
    )
    # In ID order, each pivot of a grid depends on the previous one, which gives long dependency chains.
    assert_matches_sequential_pivot(partita.pivot(graph, id_order, threads=3), graph.n, edges, id_order)


@settings(max_examples=40)
@given(small_graphs([UNIT_WEIGHTS], max_n=6, loops=False))
def test_mean_cost_over_all_orders_is_at_most_three_times_optimum(instance):
    n, graph = instance.n, build_graph(*instance)
    mean_cost = Fraction(
        sum(partita.pivot(graph, order).value for order in permutations(range(n))), factorial(n)
    )
    optimum = min(disagreements(*instance, labels) for labels in enumerate_clusterings(n))
    assert optimum <= mean_cost <= 3 * optimum


def test_empty_graph_gives_empty_result():
    result = partita.pivot(Graph.from_edges([], []))
    assert (len(result.labels), len(result.pivots), result.value) == (0, 0, 0)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ([0, 1, 2], "3 entries, but the graph has 4"),
        ([0, 1, 1, 3], "has a duplicate and omits vertex 2"),
        ([0, 1, 2, 4], r"order\[3\] is 4"),
        (np.array([0, -1, 2, 3], np.int32), r"order\[1\] is -1"),
    ],
)
def test_order_must_be_a_permutation(order, message):
    with pytest.raises(ValueError, match=message):
        partita.pivot(make_grid(2), order)
