"""`correlation_clustering` with `exact=True`."""

import sys
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from correlation.instances import wide_range_instances
from partita import Graph, correlation_clustering
from reference import bounds as reference
from reference.brute_force import enumerate_clusterings
from support.graphs import build_graph, make_power_law_graph, make_star
from support.strategies import fixed_length_lists


def test_missing_highspy_raises_import_error_with_extra_name(monkeypatch):
    monkeypatch.setitem(sys.modules, "highspy", None)
    with pytest.raises(ImportError, match=r"partita\[highspy\]"):
        correlation_clustering(make_star(3), exact=True)


@given(wide_range_instances(), st.data())
def test_exact_proves_optimum_under_links(instance, data):
    # The links agree with one drawn clustering, so they never conflict.
    planted_labels = data.draw(fixed_length_lists(st.integers(0, 2), instance.n))
    vertices = st.integers(0, instance.n - 1)
    links = data.draw(st.lists(st.tuples(vertices, vertices), max_size=3))
    must_link = [(u, v) for u, v in links if planted_labels[u] == planted_labels[v]]
    cannot_link = [(u, v) for u, v in links if planted_labels[u] != planted_labels[v]]

    def is_feasible(labels):
        return all((labels[u] == labels[v]) == ((u, v) in must_link) for u, v in links)

    result = correlation_clustering(
        instance.build_graph(), exact=True, must_link=must_link, cannot_link=cannot_link, **instance.options
    )
    optimum = instance.compute_optimum(is_feasible)
    assert is_feasible(result.labels)
    assert result.optimal
    cost = instance.compute_cost(result.labels)
    assert result.lower_bound <= optimum <= cost <= optimum * Fraction(1 + 2e-8)


@pytest.mark.parametrize("seed", range(12))
def test_cutting_planes_and_branching_alone_reach_optimum(seed, monkeypatch):
    """Each instance has an odd wheel, on which no packing is tight."""
    monkeypatch.setattr("partita._correlation.exact.STAGE_CONFIGS", ())
    rng = np.random.default_rng(seed)
    wheel = {(0, v): 9 for v in range(1, 8)} | {reference.sort_pair(v, v % 7 + 1): -9 for v in range(1, 8)}
    pairs = np.array(
        [pair for pair in combinations(range(9), 2) if pair in wheel or rng.random() < seed / 12]
    )
    weights = np.array([wheel.get(tuple(pair), 0) for pair in pairs]) + rng.normal(0, 1, len(pairs))
    weights = weights if seed % 2 else weights.round()
    labels = np.array(list(enumerate_clusterings(9)))
    optimum = (((labels[:, pairs[:, 0]] == labels[:, pairs[:, 1]]) == (weights < 0)) @ np.abs(weights)).min()
    result = correlation_clustering(Graph.from_edges(*pairs.T, weights, 9), signed=True, exact=True)
    assert result.optimal
    assert result.value == pytest.approx(optimum, rel=1e-9)


@pytest.mark.parametrize("n", [300, 3000])
def test_exact_with_zero_time_limit_returns_bounds_without_optimality(n):
    graph = make_power_law_graph(n, 12 * n)
    result = correlation_clustering(graph, exact=True, time_limit=0)
    assert 0 < result.lower_bound < result.value <= correlation_clustering(graph).value
    assert not result.optimal


def test_exact_solves_weights_of_widely_different_magnitudes():
    path = Graph.from_edges(range(5), range(1, 6), [1, 1e-40, 1e-80, 1e-160, 1e-300])
    result = correlation_clustering(path, signed=True, exact=True)
    assert (result.value, result.optimal) == (0, True)


def test_exact_separates_pair_with_tiny_repulsion():
    graph = build_graph(4, {(0, 1): 0.0, (0, 2): 0.0, (0, 3): 3.0, (1, 2): 0.0, (1, 3): -2e-19, (2, 3): 1.0})
    result = correlation_clustering(graph, signed=True, absent=0.3, exact=True)
    assert (result.labels.tolist(), result.optimal) == ([0, 1, 0, 0], True)


def test_exact_proves_subnormal_cost():
    result = correlation_clustering(
        build_graph(3, {(0, 1): 1.0, (0, 2): 1.0, (1, 2): -5e-324}), signed=True, exact=True
    )
    assert (result.value, result.optimal) == (5e-324, True)
