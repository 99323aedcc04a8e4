"""The local search of `correlation_clustering`."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita
from correlation.instances import correlation_instances
from partita import Graph, correlation_clustering
from reference.brute_force import enumerate_clusterings
from support.graphs import build_graph, make_grid, make_power_law_graph, make_star
from support.strategies import (
    FLOAT_WEIGHTS,
    INTEGER_WEIGHTS,
    SIGNED_WEIGHT_KINDS,
    UNIT_WEIGHTS,
    labelings,
    presets,
    small_graphs,
)


def narrow_range_instances(max_n=7):
    """Return a strategy for instances whose costs are small enough for an absolute tolerance."""
    return correlation_instances(
        signed_weight_kinds=SIGNED_WEIGHT_KINDS,
        unsigned_weight_kinds=(UNIT_WEIGHTS, INTEGER_WEIGHTS, FLOAT_WEIGHTS),
        absent_values=[None, None, 0, 0.25, 3],
        max_n=max_n,
    )


@given(narrow_range_instances(), presets(), st.data())
def test_costs_match_reference_and_result_is_no_worse_than_initial(instance, preset, data):
    initial = data.draw(labelings(instance.n))
    result = correlation_clustering(
        instance.build_graph(), preset=preset, initial=initial, **instance.options
    )
    cost = instance.compute_cost(result.labels)
    assert result.value == result.disagreements == pytest.approx(cost, abs=1e-9)
    assert result.agreements == partita.measures.agreements(result.graph, result, **instance.options)
    assert cost <= instance.compute_cost(initial) + 1e-12


@given(narrow_range_instances(max_n=6))
def test_strong_preset_finds_optimum_of_small_instance(instance):
    result = correlation_clustering(instance.build_graph(), preset="strong", **instance.options)
    assert instance.compute_cost(result.labels) <= instance.compute_optimum() + 1e-5


@given(narrow_range_instances(max_n=6), st.data())
def test_strong_preset_finds_optimum_under_links_or_reports_conflict(instance, data):
    vertices = st.integers(0, instance.n - 1)
    pair_lists = st.lists(st.tuples(vertices, vertices), max_size=3)
    must_link, cannot_link = data.draw(pair_lists), data.draw(pair_lists)

    def is_feasible(labels):
        satisfies_must_link = all(labels[u] == labels[v] for u, v in must_link)
        return satisfies_must_link and all(labels[u] != labels[v] for u, v in cannot_link)

    options = instance.options | {"must_link": must_link, "cannot_link": cannot_link, "preset": "strong"}
    if any(map(is_feasible, enumerate_clusterings(instance.n))):
        result = correlation_clustering(instance.build_graph(), **options)
        assert is_feasible(result.labels)
        assert instance.compute_cost(result.labels) <= instance.compute_optimum(is_feasible) + 1e-5
    else:
        with pytest.raises(
            ValueError,
            match=r"cannot_link pair .* (conflicts with the must_link path|names the same vertex twice)",
        ):
            correlation_clustering(instance.build_graph(), **options)


@given(small_graphs([UNIT_WEIGHTS], max_n=12), presets(), st.integers(0, 99))
def test_cost_is_at_most_that_of_pivot(instance, preset, seed):
    graph = build_graph(*instance)
    result = correlation_clustering(graph, preset=preset, seed=seed)
    assert result.value <= partita.pivot(graph, seed=seed).value


@pytest.mark.parametrize("preset", ["fast", "default"])
@pytest.mark.parametrize("weighted", [False, True])
def test_disjoint_cliques_have_zero_cost(preset, weighted):
    rng = np.random.default_rng(0)
    cliques = np.split(rng.permutation(6000), np.cumsum([400, 200, 50, *rng.integers(1, 9, 600)]))[:-1]
    sources, targets = np.array([pair for clique in cliques for pair in combinations(clique, 2)]).T
    graph = Graph.from_edges(sources, targets, rng.random(len(sources)) ** 4 if weighted else None)
    assert correlation_clustering(graph, preset=preset).value == 0
    assert correlation_clustering(graph, preset=preset, time_limit=100).value == 0


def test_star_is_solved_optimally():
    assert correlation_clustering(make_star(300_000)).value == 299_999


@pytest.mark.parametrize("signed", [False, True])
def test_links_are_satisfied_on_large_graph(signed):
    graph, rng = make_grid(200), np.random.default_rng(0)
    cannot_link = np.column_stack(graph.to_scipy().nonzero())[::7]
    must_link = 2 * rng.permutation(100 * 200)[:2000].reshape(-1, 2)
    must_link = must_link[~np.isin(np.abs(must_link[:, 0] - must_link[:, 1]), (1, 200))]
    labels = correlation_clustering(graph, signed=signed, must_link=must_link, cannot_link=cannot_link).labels
    assert (labels[must_link[:, 0]] == labels[must_link[:, 1]]).all()
    assert (labels[cannot_link[:, 0]] != labels[cannot_link[:, 1]]).all()


def test_link_conflict_error_reports_must_link_path():
    graph = Graph.from_edges([*"abcd"], [*"bcde"])
    must_link = [("a", "c"), ("e", "c"), ("a", "b"), ("e", "d")]
    with pytest.raises(ValueError, match=r"pair \(a, d\) conflicts with the must_link path a - c - e - d"):
        correlation_clustering(graph, must_link=must_link, cannot_link=[("a", "d")])


def test_search_lowers_cost_and_work_reproduces_time_limited_run():
    graph = make_power_law_graph(3000, 12_000)
    time_limited = correlation_clustering(graph, time_limit=0.2)
    assert np.array_equal(time_limited.labels, correlation_clustering(graph, work=time_limited.work).labels)
    assert correlation_clustering(graph, work=3).value < correlation_clustering(graph).value


def test_strong_preset_finds_published_optima(data_directory):
    for name, cost in {"exact003": 42, "exact005": 46, "exact007": 86}.items():
        graph = partita.read(data_directory / "pace2021" / f"{name}.gr")
        assert correlation_clustering(graph, preset="strong").value == cost


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"absent": -1}, "absent must be finite"),
        ({"must_link": [0, 1]}, "must_link must hold pairs"),
        ({"cannot_link": np.zeros((2, 3), int)}, "cannot_link must hold pairs"),
        ({"must_link": [(0, 9)]}, "must_link has the vertex 9"),
        ({"cannot_link": [(2, 2)]}, r"pair \(2, 2\) names the same vertex twice"),
    ],
)
def test_invalid_options_raise_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        correlation_clustering(make_grid(3), **options)


def test_negative_weights_require_signed():
    with pytest.raises(ValueError, match="signed=True"):
        correlation_clustering(Graph.from_edges([0], [1], [-1]))


@pytest.mark.parametrize("seed", range(4))
def test_cannot_link_in_clique_separates_one_vertex(seed):
    clique = Graph.from_edges(*np.triu_indices(200, 1))
    assert correlation_clustering(clique, cannot_link=[(0, 1)], seed=seed).value == 199


@pytest.mark.parametrize("repulsion", [1e14, 1e300])
def test_huge_repulsion_does_not_erase_other_weights(repulsion):
    sources, targets = [0, 1, 2, 3, 4, 5, 2], [1, 2, 0, 4, 5, 3, 3]
    assert correlation_clustering(Graph.from_edges(sources, targets), absent=repulsion).value == 1
    signed_graph = Graph.from_edges([*sources, 0], [*targets, 5], [1] * 7 + [-repulsion])
    assert correlation_clustering(signed_graph, signed=True).value == 1


def test_initial_clusters_with_tiny_weights_are_preserved():
    graph = Graph.from_edges([0, 2], [1, 3], [1e-9, 1e9])
    assert correlation_clustering(graph, signed=True, initial=[7, 7, 3, 3]).labels.tolist() == [0, 0, 1, 1]
