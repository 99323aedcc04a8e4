"""`communities` and `resolution_sweep`."""

from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import partita
from partita import Graph, communities, measures, resolution_sweep
from reference import measures as reference
from reference.brute_force import enumerate_clusterings
from support.graphs import build_graph, make_grid, make_power_law_graph, make_star
from support.options import PRESETS
from support.strategies import fixed_length_lists, labelings, presets, small_graphs


class CommunityInstance(NamedTuple):
    n: int
    edges: dict[tuple[int, int], float]
    options: dict
    compute_objective: Callable
    """Returns the exact objective value of the given labels."""
    tolerance: float
    """A bound on the solver's rounding error in the objective."""


@st.composite
def community_instances(draw, max_n=8):
    n, edges = draw(small_graphs(max_n=max_n))
    objective = draw(st.sampled_from(["modularity", "cpm"]))
    scale = float(max(edges.values(), default=1)) if objective == "cpm" else 1
    resolution = scale * draw(st.sampled_from([0, 0.3, 1, 2.5]))

    def compute_objective(labels):
        return getattr(reference, objective)(n, edges, list(labels), resolution)

    options = {"objective": objective, "resolution": resolution}
    return CommunityInstance(n, edges, options, compute_objective, tolerance=1e-7 * scale)


def are_communities_connected(graph, labels, excluded_labels=()):
    """Return whether edges of positive weight connect each community that is not in `excluded_labels`."""
    matrix = graph.to_scipy().tocoo(copy=True)
    matrix.data = (labels[matrix.row] == labels[matrix.col]) & (matrix.data > 0)
    matrix.eliminate_zeros()
    components = connected_components(matrix)[1]
    is_checked = ~np.isin(labels, list(excluded_labels))
    return len(set(components[is_checked])) == len(set(labels[is_checked]))


def make_planted_partition(block_count, block_size, internal_degree, external_degree, seed=0):
    """Return a graph with shuffled vertex IDs, and the block of each vertex.

    On average a vertex has `internal_degree` edges into its block and `external_degree` to random vertices.
    """
    rng, n = np.random.default_rng(seed), block_count * block_size
    degree = internal_degree + external_degree
    sources = rng.integers(n, size=n * degree // 2)
    internal_targets = sources // block_size * block_size + rng.integers(block_size, size=len(sources))
    is_internal = rng.random(len(sources)) * degree < internal_degree
    targets = np.where(is_internal, internal_targets, rng.permutation(sources))
    ids = rng.permutation(n)
    return Graph.from_edges(ids[sources], ids[targets], n=n), np.argsort(ids) // block_size


def is_same_clustering(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@given(community_instances(), presets(), st.integers(0, 9))
def test_value_matches_reference_and_communities_are_connected_and_sorted(instance, preset, seed):
    n, edges, options, compute_objective, tolerance = instance
    result = communities(build_graph(n, edges), preset=preset, seed=seed, **options)
    assert abs(result.value - compute_objective(result.labels)) <= tolerance
    assert are_communities_connected(result.graph, result.labels)
    sort_keys = [(-size, result.labels.tolist().index(label)) for label, size in enumerate(result.sizes)]
    assert sort_keys == sorted(sort_keys)


@given(community_instances(max_n=6))
def test_strong_preset_finds_optimum_of_small_graph(instance):
    n, edges, options, compute_objective, tolerance = instance
    result = communities(build_graph(n, edges), preset="strong", **options)
    optimum = max(map(compute_objective, enumerate_clusterings(n)))
    assert optimum - compute_objective(result.labels) <= tolerance


@given(community_instances(max_n=5), st.data())
def test_strong_preset_finds_optimum_with_fixed_vertices_and_max_size(instance, data):
    n, edges, options, compute_objective, tolerance = instance
    fixed = data.draw(fixed_length_lists(st.sampled_from([-1, -1, -1, 0, 7]), n))
    max_size = data.draw(st.integers(max(1, fixed.count(0), fixed.count(7)), n))
    fixed_vertices = [v for v in range(n) if fixed[v] >= 0]

    def is_feasible(labels):
        respects_fixed = is_same_clustering(
            [labels[v] for v in fixed_vertices], [fixed[v] for v in fixed_vertices]
        )
        return respects_fixed and max(np.bincount(labels)) <= max_size

    result = communities(build_graph(n, edges), fixed=fixed, max_size=max_size, preset="strong", **options)
    assert is_feasible(result.labels)
    assert all(result.labels[v] == fixed[v] for v in fixed_vertices)
    assert are_communities_connected(result.graph, result.labels, excluded_labels=fixed)
    optimum = max(map(compute_objective, filter(is_feasible, enumerate_clusterings(n))))
    assert optimum - compute_objective(result.labels) <= tolerance


@given(community_instances(), presets(), st.data())
def test_result_is_no_worse_than_initial_labels(instance, preset, data):
    n, edges, options, compute_objective, tolerance = instance
    initial = data.draw(labelings(n))
    result = communities(build_graph(n, edges), initial=initial, preset=preset, **options)
    assert compute_objective(initial) - compute_objective(result.labels) <= tolerance * 1e-6
    assert are_communities_connected(result.graph, result.labels)


def test_fast_preset_keeps_value_of_better_initial_result():
    graph = make_power_law_graph(3000, 9000)
    strong_result = communities(graph, preset="strong")
    assert communities(graph, preset="fast").value < strong_result.value
    assert communities(graph, preset="fast", initial=strong_result).value >= strong_result.value


def test_initial_labels_with_one_community_are_split():
    graph, planted_labels = make_planted_partition(8, 50, 14, 2)
    assert is_same_clustering(communities(graph, initial=np.zeros(graph.n, int)).labels, planted_labels)


def test_strong_preset_finds_optimum_of_karate_club():
    graph = nx.to_scipy_sparse_array(nx.karate_club_graph(), weight=None)
    assert communities(graph, preset="strong").value == pytest.approx(0.4197896, abs=1e-7)


@pytest.mark.parametrize(("name", "optimum"), [("polbooks", 0.5272366), ("football", 0.6045696)])
def test_strong_preset_finds_published_optima(data_directory, name, optimum):
    graph = partita.read(data_directory / "dimacs10" / f"{name}.graph")
    for seed in range(5):
        assert communities(graph, preset="strong", seed=seed).value == pytest.approx(optimum, abs=1e-7)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("options", [{}, {"objective": "cpm", "resolution": 0.01}])
def test_planted_partition_is_recovered(preset, options):
    graph, planted_labels = make_planted_partition(40, 300, 30, 4)
    assert is_same_clustering(communities(graph, preset=preset, **options).labels, planted_labels)


def test_implicit_level_preserves_determinism_and_max_size():
    """The first coarse level of this graph exceeds the memory budget, so it is not contracted."""
    graph, planted_labels = make_planted_partition(30, 2000, 22, 12)
    first, second = (communities(graph, threads=threads, max_size=2500) for threads in (1, 3))
    assert np.array_equal(first.labels, second.labels)
    assert first.sizes.max() <= 2500
    assert first.value > 0.99 * measures.modularity(graph, planted_labels)


@pytest.mark.parametrize("scale", [2.0**-1060, 2.0**-700, 2.0**-20, 2.0**900])
def test_labels_are_invariant_under_weight_scaling(scale):
    matrix = make_grid(30).to_scipy()
    assert np.array_equal(communities(matrix * scale).labels, communities(matrix).labels)
    scaled = communities(matrix * scale, scale / 8, objective="cpm")
    assert np.array_equal(scaled.labels, communities(matrix, 1 / 8, objective="cpm").labels)


@pytest.mark.parametrize(
    "graph", [make_grid(150), make_power_law_graph(30_000, 100_000, weighted=True), make_star(100_000)]
)
@pytest.mark.parametrize("max_size", [1, 7, 500])
def test_max_size_is_never_exceeded(graph, max_size):
    for initial in (None, np.arange(graph.n) % 3):
        result = communities(graph, max_size=max_size, initial=initial)
        assert 0.9 * min(max_size, 100) <= result.sizes.max() <= max_size
        assert are_communities_connected(graph, result.labels)


def test_fixed_communities_keep_their_labels_and_others_are_sorted_by_size():
    graph, fixed = make_grid(150), np.full(150**2, -1)
    fixed[[0, 1, 2, 20_000]] = 3, 0, 500, 3
    result = communities(graph, fixed=fixed)
    assert result.labels[[0, 1, 2, 20_000]].tolist() == [3, 0, 500, 3]
    other_sizes = np.delete(result.sizes, [0, 3, 500])
    assert (np.diff(other_sizes) <= 0).all()
    assert result.count == np.count_nonzero(other_sizes) + 3
    assert are_communities_connected(graph, result.labels, excluded_labels=[3])


def test_fixed_accepts_vertex_names():
    graph = Graph.from_edges([*"abcdefc"], [*"bcaefdd"])
    assert communities(graph, fixed={"a": 4, "f": 2}).labels.tolist() == [4, 4, 4, 2, 2, 2]
    with pytest.raises(ValueError, match="no vertex 'z'"):
        communities(graph, fixed={"z": 0})


@pytest.mark.parametrize("objective", ["modularity", "cpm"])
@pytest.mark.parametrize("count", [1, 3, 12, 90, 1600])
def test_reported_resolution_reproduces_result_for_count(objective, count):
    result = communities(make_grid(40), count=count, objective=objective)
    assert abs(result.count - count) <= count // 50
    repeated = communities(make_grid(40), result.resolution, objective=objective)
    assert np.array_equal(result.labels, repeated.labels)


def test_unreachable_count_gives_closest_community_count():
    assert communities(Graph.from_edges([0, 2, 4], [1, 3, 5]), count=2).count == 3
    size_limited = communities(make_grid(6), count=2, max_size=9)
    assert size_limited.count >= 4
    assert size_limited.sizes.max() <= 9


def test_time_limited_search_keeps_count_and_is_reproduced_by_work():
    time_limited = communities(make_grid(40), count=7, time_limit=0.2)
    assert time_limited.count == 7
    repeated = communities(make_grid(40), count=7, work=time_limited.work)
    assert np.array_equal(time_limited.labels, repeated.labels)


def test_more_work_never_decreases_modularity():
    values = [communities(make_power_law_graph(2000, 6000), work=work).value for work in (0, 1, 4, 12)]
    assert values == sorted(values)
    assert values[0] < values[-1]


def test_resolution_sweep_matches_quality_of_separate_calls():
    graph, resolutions = make_grid(60), [0.5, 4, 1, 2, 0.1]
    results = resolution_sweep(graph, resolutions)
    assert [result.resolution for result in results] == resolutions
    for result in results:
        assert result.value > 0.99 * communities(graph, result.resolution).value
        assert are_communities_connected(graph, result.labels)
    assert resolution_sweep(graph, []) == []


def test_simultaneous_moves_do_not_overfill_the_cluster_of_a_star_center():
    assert communities(make_star(200_000), 0.01, objective="cpm").sizes[0] in (100, 101)


@pytest.mark.parametrize("n", [0, 1, 5])
def test_graph_without_edges_gives_singletons(n):
    for options in ({}, {"preset": "strong"}, {"time_limit": 60}):
        result = communities(Graph.from_edges([], [], n=n), **options)
        assert (result.labels.tolist(), result.value) == (list(range(n)), 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "cpm"}, "no default resolution"),
        ({"objective": "cut"}, 'objective must be "modularity" or "cpm"'),
        ({"resolution": -1}, "resolution must be finite"),
        ({"resolution": 1, "count": 2}, "neither resolution nor initial"),
        ({"count": 10}, "from 1 to the number of vertices, 9"),
        ({"max_size": 0}, "max_size must be at least 1"),
        ({"fixed": [0, 1]}, "fixed has 2 entries"),
        ({"fixed": [-2] * 9}, r"fixed\[0\] is -2"),
        ({"fixed": [5] * 9, "max_size": 3}, "fixed puts 9 vertices in cluster 5, but max_size is 3"),
        ({"initial": [0, 1]}, "there are 2 labels"),
    ],
)
def test_invalid_options_raise_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        communities(make_grid(3), **options)


def test_negative_weight_error_suggests_correlation_clustering():
    with pytest.raises(ValueError, match=r"edge \(a, b\) has the negative weight -1.*signed correlation"):
        communities(Graph.from_edges(["a"], ["b"], [-1]))


@pytest.mark.parametrize("preset", ["fast", "default"])
@pytest.mark.parametrize("n", [30, 400, 1000])
def test_clique_is_one_community(preset, n):
    clique = Graph.from_edges(*np.triu_indices(n, 1))
    assert communities(clique, preset=preset).count == 1
    assert communities(clique, 0.95, objective="cpm", preset=preset).count == 1


@pytest.mark.parametrize("seed", range(8))
def test_boundaries_of_communities_that_cannot_merge_are_refined(seed):
    """After refinement, no vertex of a grid has more edges to another community than to its own.

    Such vertices remain if a community that gains from no merge is dropped from the coarser levels
    together with its edges, because its boundary vertices are then taken for interior vertices.
    """
    graph = make_grid(120)
    result = communities(graph, seed=seed)
    edge_counts = graph.to_scipy() @ np.eye(result.count)[result.labels]
    internal_edge_counts = edge_counts[np.arange(graph.n), result.labels]
    assert np.array_equal(internal_edge_counts, edge_counts.max(axis=1))
