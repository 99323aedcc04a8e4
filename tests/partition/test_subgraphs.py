"""The permutation, members, halos, subgraphs and quotient graph of a `Partition`."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita
from support.graphs import build_graph, get_edges, make_grid
from support.strategies import FLOAT_WEIGHTS, INTEGER_WEIGHTS, UNIT_WEIGHTS, small_graphs


@given(
    small_graphs([UNIT_WEIGHTS, INTEGER_WEIGHTS, FLOAT_WEIGHTS, st.integers(2**53, 2**53 + 9)], max_n=10),
    st.data(),
)
def test_permutation_halos_subgraphs_and_quotient_match_labels(instance, data):
    n, edges = instance
    k, weights = data.draw(st.integers(1, n)), np.arange(2 * n).reshape(n, 2)
    result = partita.partition(
        build_graph(n, edges, vertex_weights=weights, vertex_sizes=range(n)), k, imbalance=99
    )
    labels = result.labels.tolist()
    assert result.permutation.tolist() == sorted(range(n), key=labels.__getitem__)
    for part in range(k):
        members = [v for v in range(n) if labels[v] == part]
        halo = sorted({v for pair in edges if set(pair) & {*members} for v in pair} - {*members})
        assert (result.members(part).tolist(), result.halo(part).tolist()) == (members, halo)
        for vertices in members, members + halo:
            subgraph = result.subgraph(part, halo=vertices is not members)
            assert get_edges(subgraph) == {
                tuple(sorted(map(vertices.index, pair))): weight
                for pair, weight in edges.items()
                if {*pair} <= {*vertices} and {*pair} & {*members}
            }
            assert subgraph.vertex_weights.tolist() == weights[vertices].tolist()
            assert subgraph.vertex_sizes.tolist() == vertices
    cut_weights = Counter()
    for (u, v), weight in edges.items():
        if labels[u] != labels[v]:
            cut_weights[min(labels[u], labels[v]), max(labels[u], labels[v])] += weight
    quotient = result.quotient()
    assert get_edges(quotient) == pytest.approx(dict(cut_weights), rel=1e-15, abs=0)
    assert quotient.vertex_weights.tolist() == [
        weights[result.labels == part].sum(axis=0).tolist() for part in range(k)
    ]


def test_quotient_of_unweighted_graph_counts_edges_and_vertices():
    quotient = partita.partition(make_grid(4, 10), 2).quotient()
    assert get_edges(quotient) == {(0, 1): 4}
    assert quotient.vertex_weights.tolist() == [20, 20]
    assert quotient.merged == 0


def test_out_of_range_part_raises_value_error():
    with pytest.raises(ValueError, match="part must be at most 1"):
        partita.partition(make_grid(2), 2).halo(2)
