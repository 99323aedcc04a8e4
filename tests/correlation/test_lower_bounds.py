"""`lower_bound`, `bad_triangles` and the optimality gap of a result."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import partita
from correlation.instances import wide_range_instances
from partita import Graph, correlation_clustering, lower_bound
from reference import bounds as reference
from reference import measures
from support.graphs import build_graph, get_edges, make_grid, make_power_law_graph, make_star
from support.strategies import SIGNED_WEIGHT_KINDS, UNIT_WEIGHTS, small_graphs

METHODS = ["auto", "triangles", "stars", "cycles", "lp"]


@pytest.mark.parametrize("method", METHODS)
@given(wide_range_instances())
def test_bound_is_at_most_optimum_and_matches_its_certificate(method, instance):
    graph = instance.build_graph()
    bound = lower_bound(graph, method=method, **instance.options)
    certified_bound = reference.compute_certified_bound(
        instance.edges, instance.absent_cost, bound.certificate
    )
    assert bound.certificate.verify(graph, **instance.options) == certified_bound
    assert certified_bound <= bound.value < certified_bound + 1
    assert bound.value <= instance.compute_optimum()


@given(wide_range_instances(), st.sampled_from(["auto", "triangles", "stars"]))
def test_lower_bound_is_valid_with_sparse_pair_index(instance, method):
    """Above 1,024 vertices, the index of the vertex pairs is not a dense matrix."""
    bound = lower_bound(build_graph(1100, instance.edges), method=method, **instance.options)
    certified_bound = reference.compute_certified_bound(
        instance.edges, instance.absent_cost, bound.certificate
    )
    assert certified_bound <= bound.value <= instance.compute_optimum()


@given(wide_range_instances())
def test_result_gap_is_consistent_with_optimum(instance):
    result = correlation_clustering(instance.build_graph(), preset="fast", **instance.options)
    optimum = instance.compute_optimum()
    assert result.lower_bound <= optimum
    assert result.lower_bound == pytest.approx(result.value * (1 - result.gap), abs=1e-12 * result.value)
    assert not result.optimal or instance.compute_cost(result.labels) <= optimum * Fraction(1 + 2e-8)


def test_pivot_result_reports_gap():
    result = partita.pivot(make_star(4), order=range(5))
    assert (result.value, result.lower_bound, result.gap, result.optimal) == (6, 3, 0.5, False)


@given(small_graphs((UNIT_WEIGHTS, *SIGNED_WEIGHT_KINDS)))
def test_bad_triangles_match_reference(instance):
    expected = reference.list_bad_triangles(*instance)
    assert partita.bad_triangles(build_graph(*instance)).tolist() == [list(triangle) for triangle in expected]
    assert partita.count_bad_triangles(build_graph(*instance)) == len(expected)


@given(small_graphs((UNIT_WEIGHTS, st.floats(0.01, 10), st.integers(-5, 5))), st.sampled_from([1, 0.25]))
def test_lp_primal_and_dual_are_feasible_and_have_equal_value(instance, absent):
    n, edges = instance
    bound = lower_bound(build_graph(n, edges), signed=True, absent=absent, method="lp")
    x = Counter(dict(zip(map(tuple, bound.covering.pairs.tolist()), bound.covering.x, strict=True)))
    for triangle in reference.list_bad_triangles(n, edges):
        assert sum(x[pair] for pair in combinations(sorted(triangle), 2)) >= 1 - 1e-6
    cost = sum(abs(edges.get(pair, absent)) * fraction for pair, fraction in x.items())
    assert [cost, bound.covering.value] == pytest.approx([bound.value] * 2, abs=1e-5)
    packing_bound = lower_bound(build_graph(n, edges), signed=True, absent=absent, method="triangles").value
    assert 0.9 * bound.value <= packing_bound <= bound.value + 1e-5


@settings(max_examples=25)
@given(small_graphs([UNIT_WEIGHTS], max_n=5, loops=False))
def test_pivot_charges_form_packing_worth_one_third_of_expected_cost(instance):
    n, edges = instance
    triangles, orders = reference.list_bad_triangles(n, edges), list(permutations(range(n)))
    charges = Counter(
        triangle for order in orders for triangle in reference.list_charged_triangles(triangles, edges, order)
    )
    amounts = {triangle: Fraction(count, 3 * len(orders)) for triangle, count in charges.items()}
    costs = [
        measures.disagreements(n, edges, list(partita.pivot(build_graph(n, edges), order=order).labels), 1)
        for order in orders
    ]
    assert 3 * sum(amounts.values()) == Fraction(sum(costs)) / len(orders)
    for pair in combinations(range(n), 2):
        assert sum(amount for triangle, amount in amounts.items() if set(pair) < set(triangle)) <= 1


def test_auto_method_is_no_worse_than_triangles_on_large_dense_graph():
    graph = Graph.from_edges(*np.nonzero(np.triu(np.random.default_rng(0).random((1100, 1100)) < 0.2, 1)))
    assert lower_bound(graph).value >= graph.m / 2 >= lower_bound(graph, method="triangles", work=0).value


def make_signed_grid(side):
    pairs = np.array(list(get_edges(make_grid(side))))
    return Graph.from_edges(*pairs.T, np.random.default_rng(0).normal(0.5, 1, len(pairs)))


@pytest.mark.parametrize(
    ("graph", "options", "min_ratio"),
    [
        (make_power_law_graph(4000, 30_000), {}, 0.85),
        (make_power_law_graph(4000, 30_000), {"method": "triangles"}, 0.45),
        (make_power_law_graph(4000, 30_000, weighted=True), {"absent": 0.3}, 0.6),
        (make_power_law_graph(4000, 30_000, weighted=True), {"absent": 50}, 0.7),
        (make_power_law_graph(300, 3000), {}, 0.95),
        (make_signed_grid(60), {"signed": True}, 0.9),
        (make_signed_grid(60), {"signed": True, "absent": 0.2}, 0.5),
    ],
)
def test_large_graph_bound_is_valid_tight_and_independent_of_thread_count(graph, options, min_ratio):
    sequential, parallel = (lower_bound(graph, threads=threads, **options) for threads in (1, 3))
    assert np.array_equal(sequential.certificate.vertices, parallel.certificate.vertices)
    cost_options = {name: value for name, value in options.items() if name != "method"}
    certified_bound = sequential.certificate.verify(graph, **cost_options)
    assert sequential.value - 1 < certified_bound <= sequential.value == parallel.value
    cost = correlation_clustering(graph, **cost_options).value
    assert min_ratio * cost <= sequential.value <= cost


@pytest.mark.parametrize("method", ["triangles", "stars"])
def test_time_limited_bound_is_valid_and_reproduced_by_work(method):
    graph = make_power_law_graph(2000, 8000)
    greedy, time_limited = (lower_bound(graph, method=method, time_limit=limit) for limit in (0, 0.2))
    assert greedy.work == 0
    assert 0 < greedy.certificate.verify(graph) <= time_limited.certificate.verify(graph)
    assert lower_bound(graph, method=method, work=time_limited.work).value == time_limited.value


def test_long_cycle_and_large_star_are_packed():
    ring = Graph.from_edges(np.arange(5000), np.roll(np.arange(5000), 1), np.append(-7, np.full(4999, 9)))
    assert lower_bound(ring, signed=True).value == 7
    assert 0.99 * 200_000 < lower_bound(make_star(200_000)).value < 200_000
    assert partita.count_bad_triangles(make_star(200_000)) == 200_000 * 199_999 // 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: lower_bound(make_star(400), method="lp"),
            'at most 50,000 bad triangles.*method="triangles"',
        ),
        (lambda: lower_bound(make_star(3), method="lp", time_limit=1), "cannot stop early"),
        (lambda: lower_bound(make_star(3), method="squares"), "method must be"),
        (lambda: lower_bound(make_signed_grid(4)), "signed=True"),
        (lambda: partita.bad_triangles(make_star(20_000)), "count_bad_triangles"),
        (
            lambda: correlation_clustering(make_power_law_graph(3000, 20_000), exact=True),
            "250,000 pairs.*time_limit",
        ),
        (lambda: correlation_clustering(make_star(3), exact=True, work=1), "not work"),
    ],
)
def test_error_messages_include_hint(call, message):
    with pytest.raises(ValueError, match=message):
        call()
