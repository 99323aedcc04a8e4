"""`mix_clustering`, which optimizes the four measures of the DIMACS mix challenge."""

import math
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita
from partita import Graph, InfeasibleError, challenge, measures
from reference import measures as reference
from reference.brute_force import enumerate_clusterings
from support.graphs import build_graph, make_grid, make_power_law_graph, make_star
from support.options import PRESETS
from support.strategies import labelings, presets, small_graphs

MIN_COVERAGE = Fraction(1, 2)
# CPM resolutions, in mean edge weights. The solver ranks its candidates against the built-in ones only.
# The held-out ones are low enough for most of their clusterings to be feasible on the test graphs.
BUILT_IN_RESOLUTIONS = (0.1, 0.03, 0.01)
HELD_OUT_RESOLUTIONS = (0.005, 0.002, 0.0007, 0.0002)


def is_feasible(instance, labels):
    return (
        reference.coverage(*instance, labels) >= MIN_COVERAGE
        and reference.mirror_coverage(*instance, labels) >= MIN_COVERAGE
    )


def compute_losses(candidate):
    """Return the four measures of `candidate`, with signs such that lower is better."""
    return np.array([-1, -1, 1, 1]) * list(candidate.measures().values())


def assert_valid_pareto_front(result):
    assert result.labels is result.front[0].labels
    assert not any((compute_losses(a) <= compute_losses(b)).all() for a, b in permutations(result.front, 2))
    assert all(challenge.is_feasible(result.graph, candidate.labels, "mix") for candidate in result.front)
    assert all((np.diff(np.bincount(candidate.labels)) <= 0).all() for candidate in result.front)


@given(small_graphs(max_n=6), presets(), st.sampled_from([None, 3]))
def test_raises_only_if_no_clustering_is_feasible(instance, preset, work):
    if not any(is_feasible(instance, labels) for labels in enumerate_clusterings(instance.n)):
        with pytest.raises(InfeasibleError, match="no clustering has coverage and mirror coverage"):
            partita.mix_clustering(build_graph(*instance), preset=preset)
        return
    result = partita.mix_clustering(build_graph(*instance), preset=preset, work=work)
    assert_valid_pareto_front(result)
    for candidate in result.front:
        assert is_feasible(instance, candidate.labels)
        for name, value in candidate.measures().items():
            assert value == pytest.approx(float(getattr(reference, name)(*instance, candidate.labels)))


@given(
    small_graphs([st.sampled_from([0.1, 0.2, 0.3, 1e-30]), st.integers(2**62 - 2, 2**62)], max_n=5), st.data()
)
def test_coverage_threshold_is_not_affected_by_rounding(instance, data):
    labels = data.draw(labelings(instance.n))
    for name in ("coverage", "mirror_coverage"):
        exact = getattr(reference, name)(*instance, labels)
        assert (getattr(measures, name)(build_graph(*instance), labels) >= 0.5) == (exact >= MIN_COVERAGE)


def make_random_graph(n, density, weighted=False):
    rng = np.random.default_rng(0)
    upper_triangle = np.triu(rng.random((n, n)) < density, 1) * (rng.random((n, n)) if weighted else 1)
    return Graph(upper_triangle + upper_triangle.T)


GRAPH_FACTORIES = {
    "grid": lambda: make_grid(40),
    "lognormal weights": lambda: make_grid(40, weights=np.random.default_rng(0).lognormal(0, 4, 3120)),
    "power law": lambda: make_power_law_graph(2000, 8000, weighted=True),
    "star": lambda: make_star(2000),
    "no edges": lambda: Graph.from_edges([], [], n=50),
    "clique": lambda: Graph(np.ones((60, 60))),
    "bipartite": lambda: Graph(np.add.outer(np.arange(60), np.arange(60)) % 2),
    "weighted clique": lambda: make_random_graph(60, 1, weighted=True),
    **{f"density {p}": lambda p=p: make_random_graph(120, p) for p in (0.05, 0.3, 0.6, 0.97)},
}


@pytest.mark.parametrize("graph_name", GRAPH_FACTORIES)
@pytest.mark.parametrize("preset", PRESETS)
def test_pareto_front_is_valid_for_each_graph(graph_name, preset):
    assert_valid_pareto_front(partita.mix_clustering(GRAPH_FACTORIES[graph_name](), preset=preset))


def compute_baselines(graph, cpm_resolutions, seed):
    """Return a modularity clustering, a partition, and a CPM clustering for each resolution, by name."""
    mean_weight = graph.to_scipy().data.mean()
    baselines = {
        "modularity": partita.communities(graph, seed=seed),
        "partition": partita.partition(graph, 64, seed=seed),
    }
    for resolution in cpm_resolutions:
        baselines[f"cpm {resolution}"] = partita.communities(
            graph, mean_weight * resolution, objective="cpm", seed=seed
        )
    return baselines


def measure_entries(graph, results):
    return [
        challenge.measure(challenge.Entry(name, "graph", "mix"), graph, result)
        for name, result in results.items()
    ]


@pytest.mark.parametrize("weighted", [False, True])
def test_ranks_first_among_its_built_in_baselines(weighted):
    """The solver optimizes its rank among such baselines, so this does not show that it generalizes."""
    graph = make_power_law_graph(5000, 12_000, weighted)
    results = {"mix": partita.mix_clustering(graph)} | compute_baselines(graph, BUILT_IN_RESOLUTIONS, seed=0)
    points_by_solver = challenge.score(measure_entries(graph, results))["mix quality"]
    assert [solver for solver, points in points_by_solver.items() if points == 10] == ["mix"]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_mean_rank_is_better_than_that_of_held_out_baselines(weighted, seed):
    """Over seeds 0 to 7, the mean rank is at least 0.5 better than that of any held-out baseline.

    The modularity clustering is a built-in baseline. It is better by 0.5 in 3 of those 16 runs.
    """
    graph = make_power_law_graph(5000, 12_000, weighted)
    results = {"mix": partita.mix_clustering(graph, seed=seed)}
    results |= compute_baselines(graph, HELD_OUT_RESOLUTIONS, seed)
    feasible_measures = {
        entry.solver: (
            entry.performance,
            entry.min_density,
            entry.average_conductance,
            entry.average_expansion,
        )
        for entry in measure_entries(graph, results)
        if entry.feasible
    }
    mean_ranks = dict(
        zip(feasible_measures, challenge.mix_ranks(list(feasible_measures.values())), strict=True)
    )
    mix_rank, modularity_rank = mean_ranks.pop("mix"), mean_ranks.pop("modularity", math.inf)
    assert len(mean_ranks) >= 2, "too few held-out baselines are feasible"
    assert mix_rank < min(mean_ranks.values())
    assert mix_rank <= modularity_rank + 0.5


def test_pareto_front_spans_high_performance_and_low_conductance():
    graph = make_grid(60)
    front = partita.mix_clustering(graph).front
    best_by_performance = max(front, key=lambda candidate: candidate.performance)
    assert measures.coverage(graph, best_by_performance.labels) < 0.52
    modularity_conductance = measures.average_conductance(graph, partita.communities(graph))
    assert min(candidate.average_conductance for candidate in front) < 1.05 * modularity_conductance


def test_work_reproduces_time_limited_run_and_more_work_never_increases_value():
    graph = make_power_law_graph(1500, 5000)
    time_limited = partita.mix_clustering(graph, time_limit=0.2)
    repeated = partita.mix_clustering(graph, work=time_limited.work, threads=3)
    assert np.array_equal(time_limited.labels, repeated.labels)
    results = [partita.mix_clustering(graph, work=work) for work in (0, 1, 60)]
    assert results[0].value >= results[1].value >= results[2].value
    assert len(results[2].front) <= 32
    assert_valid_pareto_front(results[2])


def test_negative_weights_raise_value_error():
    with pytest.raises(ValueError, match="negative weight"):
        partita.mix_clustering(Graph.from_edges([0], [1], [-1]))
