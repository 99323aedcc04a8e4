"""The clustering solvers reach the known solutions of structured graphs in every vertex order."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import partita
from partita import Graph, challenge, measures
from quality.families import FAMILIES, ORDERS, build_matrix, get_instances
from support.options import PRESETS
from support.records import compute_pairwise_f1

NON_STRONG_PRESETS = ("fast", "default")
MAX_MODULARITY_GAP = 0.01
# By preset: the fraction by which a cost may exceed the known one, and vary between vertex orders.
MAX_COST_EXCESS = {"fast": 0.08, "default": 0.03, "strong": 0.01}
MAX_COST_SPREAD = {"fast": 0.08, "default": 0.02, "strong": 0.1}
CLIQUE_FAMILIES = ("matching", "strided_cliques")

every_family = pytest.mark.parametrize("family", FAMILIES)
every_preset = pytest.mark.parametrize("preset", PRESETS)


def sign_edges(instance):
    """The matrix in which the edges between the known communities repel, so that the optimum costs 0."""
    matrix = instance.matrix.copy()
    sources, targets = matrix.nonzero()
    matrix.data *= np.where(instance.communities[sources] == instance.communities[targets], 1, -1)
    return matrix


@every_family
@every_preset
def test_modularity_is_close_to_known_value(family, preset):
    instances = get_instances(family).values()
    values = [partita.communities(instance.matrix, preset=preset).value for instance in instances]
    known_value = max(measures.modularity(instance.matrix, instance.communities) for instance in instances)
    assert min(values) >= known_value - MAX_MODULARITY_GAP
    assert np.ptp(values) <= MAX_MODULARITY_GAP


@every_family
def test_resolution_sweep_is_close_to_known_value(family):
    for instance in get_instances(family).values():
        for result in partita.resolution_sweep(instance.matrix, [1, 2]):
            known_value = measures.modularity(
                instance.matrix, instance.communities, resolution=result.resolution
            )
            assert result.value >= known_value - MAX_MODULARITY_GAP


@pytest.mark.parametrize("family", [*CLIQUE_FAMILIES, "bipartite_blocks", "ring_of_cliques"])
@every_preset
def test_cpm_with_max_size_is_close_to_known_value(family, preset):
    for instance in get_instances(family).values():
        options = {"objective": "cpm", "max_size": 16, "preset": preset}
        value = partita.communities(instance.matrix, 0.25, **options).value
        assert value >= 0.99 * measures.cpm(instance.matrix, instance.clusters, resolution=0.25)


@pytest.mark.parametrize("preset", NON_STRONG_PRESETS)
def test_clique_with_small_positive_gain_is_one_cluster(preset):
    clique = sparse.csr_array(1 - np.eye(800))
    assert partita.communities(clique, 0.99, objective="cpm", preset=preset).count == 1
    assert len(partita.correlation_clustering(0.01 * clique, preset=preset).sizes) == 1


@pytest.mark.parametrize("preset", NON_STRONG_PRESETS)
def test_communities_recover_from_initial_labels_that_split_every_coupled_pair(preset):
    for instance in get_instances("stacked_layers").values():
        is_second = np.ones(instance.vertex_count, int)
        is_second[np.unique(instance.clusters, return_index=True)[1]] = 0
        result = partita.communities(
            instance.matrix, initial=2 * instance.communities + is_second, preset=preset
        )
        assert result.value >= measures.modularity(instance.matrix, instance.communities) - MAX_MODULARITY_GAP


@every_family
@every_preset
def test_complete_correlation_cost_is_close_to_known_value(family, preset):
    instances = get_instances(family).values()
    costs = [partita.correlation_clustering(instance.matrix, preset=preset).value for instance in instances]
    known_value = min(measures.disagreements(instance.matrix, instance.clusters) for instance in instances)
    assert max(costs) <= (1 + MAX_COST_EXCESS[preset]) * known_value
    assert np.ptp(costs) <= MAX_COST_SPREAD[preset] * min(costs)


@every_family
@every_preset
def test_signed_correlation_cost_is_zero(family, preset):
    for order, instance in get_instances(family).items():
        result = partita.correlation_clustering(sign_edges(instance), signed=True, preset=preset)
        assert result.value == 0, order


@pytest.mark.parametrize("preset", NON_STRONG_PRESETS)
def test_two_source_linkage_recovers_all_matches(preset):
    """Record i of one source matches record i of the other, and each has two weak links to others."""
    record_count, rng = 40_000, np.random.default_rng(0)
    left = np.tile(np.arange(record_count), 3)
    right = record_count + np.append(
        np.arange(record_count), rng.integers(record_count, size=2 * record_count)
    )
    scores = np.where(right == record_count + left, 0.99, 0.1)
    table = {"unique_id_l": left, "unique_id_r": right, "match_probability": scores}
    labels = partita.cluster_pairs(table, preset=preset)["cluster"].to_numpy()
    assert compute_pairwise_f1(np.tile(np.arange(record_count), 2), labels) == 1


@every_family
def test_pivot_and_lower_bound_enclose_known_cost(family):
    costs = []
    for instance in get_instances(family).values():
        known_value = measures.disagreements(instance.matrix, instance.clusters)
        costs.append(partita.pivot(instance.matrix).value)
        assert 0.4 * known_value <= partita.lower_bound(instance.matrix).value <= min(known_value, costs[-1])
        assert costs[-1] <= 3 * known_value
    assert np.ptp(costs) <= 0.15 * min(costs)


@every_family
@every_preset
def test_mix_clustering_has_high_performance_and_low_conductance(family, preset):
    instances = get_instances(family)
    for order in ["natural", "interleaved"] if preset == "strong" else instances:
        graph = Graph(instances[order].matrix)
        result = partita.mix_clustering(instances[order].matrix, preset=preset)
        assert challenge.is_feasible(graph, result, "mix")
        assert measures.performance(graph, result) >= 0.98
        assert measures.average_conductance(graph, result) <= (0 if family in CLIQUE_FAMILIES else 0.3)


def test_strongly_attracting_pairs_of_consecutive_ids_are_joined():
    """If few edges are local, even two vertices of one parallel task see each other's outdated labels."""
    pair_count, rng = 1 << 15, np.random.default_rng(0)
    sources, targets = rng.integers(2 * pair_count, size=(2, 16 * pair_count))
    partners = build_matrix(2 * pair_count, 2 * np.arange(pair_count), 2 * np.arange(pair_count) + 1)
    matrix = 100 * partners - build_matrix(2 * pair_count, sources, targets)
    for preset in NON_STRONG_PRESETS:
        labels = partita.correlation_clustering(matrix, signed=True, preset=preset).labels
        assert np.array_equal(labels[::2], labels[1::2])


@pytest.mark.parametrize("family", ["path", "grid"])
@pytest.mark.parametrize("slope", [1, -1])
@pytest.mark.parametrize("preset", NON_STRONG_PRESETS)
def test_quality_holds_with_weights_monotone_in_vertex_id(family, slope, preset):
    """Every vertex prefers the neighbor on the same side, so the preferred moves form long chains."""
    natural = get_instances(family)["natural"]
    matrix, vertex_count = natural.matrix.copy(), natural.vertex_count
    matrix.data = 2 + slope * np.add(*matrix.nonzero()) / (2 * vertex_count)
    known_value = measures.modularity(matrix, natural.communities)
    for order, compute_order in ORDERS.items():
        graph = Graph(replace(natural, matrix=matrix).permute(compute_order(matrix)).matrix)
        for initial in None, np.arange(vertex_count):
            value = partita.communities(graph, initial=initial, preset=preset).value
            assert value >= known_value - MAX_MODULARITY_GAP * (1.5 if preset == "fast" else 1), order
        assert partita.correlation_clustering(graph, signed=True, preset=preset).value == 0, order


@pytest.mark.parametrize("slope", [1, -1])
def test_quality_holds_for_monotone_chain_among_random_edges(slope):
    ids, rng = np.arange(1 << 16), np.random.default_rng(0)
    chain = sparse.diags_array(2 + slope * ids[1:] / len(ids), offsets=1)
    matrix = chain + chain.T + 1e-4 * build_matrix(len(ids), *rng.integers(len(ids), size=(2, 8 * len(ids))))
    known_value = measures.modularity(matrix, ids // 256)
    assert partita.communities(matrix).value >= known_value - MAX_MODULARITY_GAP
