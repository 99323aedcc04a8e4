"""The same seed gives the same labels on any number of threads."""

import numpy as np
import pytest

import partita
from contract.solvers import SOLVERS
from partita import Graph, measures
from support.graphs import make_grid, make_power_law_graph
from support.options import THREAD_COUNTS


@pytest.fixture(scope="module", params=["grid", "shuffled grid", "power law"])
def large_graph(request):
    """A graph that is large enough for every phase to run in parallel."""
    if request.param == "power law":
        return make_power_law_graph(50_000, 200_000, weighted=True, vertex_weights=np.arange(50_000) % 5)
    if request.param == "grid":
        return make_grid(260)
    order = np.random.default_rng(0).permutation(260**2)
    return Graph(make_grid(260).to_scipy()[order][:, order])


@pytest.mark.parametrize("solver", SOLVERS)
def test_labels_depend_on_seed_but_not_on_thread_count(large_graph, solver):
    first, *others = (SOLVERS[solver](large_graph, seed=4, threads=threads) for threads in THREAD_COUNTS)
    assert all(np.array_equal(first.labels, other.labels) for other in others)
    assert first.serial_seconds < first.seconds
    assert not np.array_equal(first.labels, SOLVERS[solver](large_graph, seed=5).labels)


def assert_good_partition(graph, result):
    # The measured cut is 32.5% of the edges. A random partition into 12 parts cuts 92%.
    assert result.imbalance <= 0.03
    assert measures.edge_cut(graph, result) <= 0.34 * graph.m


def assert_good_correlation_clustering(graph, result):
    # The measured cost is 1.5% above the lower bound. That of PIVOT is 39% above it.
    assert measures.disagreements(graph, result) <= 1.03 * partita.lower_bound(graph, work=0).value


def assert_good_communities(graph, result):
    # The measured modularity is 0.603.
    assert measures.modularity(graph, result) >= 0.59


@pytest.mark.parametrize(
    ("solver", "assert_good_result"),
    [
        ("default", assert_good_partition),
        ("correlation", assert_good_correlation_clustering),
        ("communities", assert_good_communities),
    ],
)
def test_large_graph_without_locality_is_deterministic_and_solved_well(solver, assert_good_result):
    """The per-vertex arrays exceed the CPU cache and the IDs are shuffled, which enables prefetching."""
    graph = make_power_law_graph(900_000, 1_200_000)
    sequential, parallel = (SOLVERS[solver](graph, threads=threads) for threads in (1, 2))
    assert np.array_equal(sequential.labels, parallel.labels)
    assert measures.coverage(graph, sequential) > 0.1
    assert_good_result(graph, sequential)


def test_measures_do_not_depend_on_thread_count(large_graph):
    for cluster_count in (5, 20_000):
        first, *others = (
            partita.evaluate(large_graph, np.arange(large_graph.n) % cluster_count, threads=threads)
            for threads in THREAD_COUNTS
        )
        assert others == [first, first]
