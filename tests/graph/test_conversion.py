"""Conversion of the graphs and tables of other libraries to a `Graph`, and pickling."""

import pickle
from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rustworkx
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import partita
from partita import Graph
from support.graphs import get_edges, make_grid

EDGE_ROWS = [("b", "a", 2), ("b", "c", 3), ("c", "c", 4)]
NODE_NAMES = st.sampled_from([4, 0, 2, "a", (1, 2)])


def get_named_edges(graph):
    return {frozenset(graph.names[[u, v]]): weight for (u, v), weight in get_edges(graph).items()}


def test_networkx_node_objects_are_kept_and_parallel_edges_are_summed():
    graph = nx.MultiGraph([((0, 1), "x"), ("x", (0, 1)), ("x", 5, {"weight": 2.5, "cost": 7})])
    graph.add_node("alone")
    pairs = frozenset([(0, 1), "x"]), frozenset(["x", 5])
    assert Graph(graph).names.tolist() == list(graph)
    for weight, expected_weight in [("weight", 2.5), ("cost", 7), (None, 1)]:
        expected = dict(zip(pairs, [2, expected_weight], strict=True))
        assert get_named_edges(Graph(graph, weight=weight)) == expected
    with pytest.raises(ValueError, match="no edge has the attribute 'cots'"):
        Graph(graph, weight="cots")
    result = partita.communities(graph)
    assert result.to_sets() == [{(0, 1), "x", 5}, {"alone"}]
    assert partita.measures.modularity(graph, result.to_dict()) == result.value
    assert result.to_frame().to_numpy().tolist() == [[(0, 1), 0], ["x", 0], [5, 0], ["alone", 1]]


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.MultiGraph, nx.DiGraph, nx.MultiDiGraph])
@given(
    st.lists(st.tuples(NODE_NAMES, NODE_NAMES, st.sampled_from([{}, {"weight": 3}, {"other": 5}]))),
    st.none() | st.sets(NODE_NAMES),
)
def test_networkx_graph_or_view_converts_to_its_listed_edges(graph_class, rows, visible_nodes):
    graph = graph_class()
    graph.add_edges_from(rows)
    graph = graph if visible_nodes is None else graph.subgraph(visible_nodes)
    expected = Counter()
    for u, v, weight in graph.edges(data="weight", default=1):
        expected[frozenset([u, v])] += weight
    assert get_named_edges(Graph(graph, symmetrize="sum")) == expected


def test_directed_graph_requires_symmetrize():
    rustworkx_graph = rustworkx.PyDiGraph()
    rustworkx_graph.extend_from_edge_list([(0, 1)])
    for graph in nx.DiGraph([(0, 1)]), igraph.Graph([(0, 1)], directed=True), rustworkx_graph:
        with pytest.raises(ValueError, match="symmetrize="):
            Graph(graph)
        assert get_edges(Graph(graph, symmetrize="max")) == {(0, 1): 1}


@pytest.mark.parametrize(
    "make_input",
    [
        lambda: igraph.Graph.TupleList(EDGE_ROWS, weights=True),
        lambda: pd.DataFrame(EDGE_ROWS, columns=["Source", "Target", "Weight"]).astype(
            {"Source": "category"}
        ),
        lambda: pl.DataFrame(EDGE_ROWS, schema=["src", "dst", "w"], orient="row").select("w", "dst", "src"),
        lambda: pa.table(dict(zip(["from", "to", "score"], zip(*EDGE_ROWS, strict=True), strict=True))),
    ],
)
def test_igraph_and_table_inputs_keep_vertex_names(make_input):
    assert get_named_edges(Graph(make_input())) == {frozenset(row[:2]): row[2] for row in EDGE_ROWS}


def test_rustworkx_graph_with_removed_node_keeps_node_indices():
    graph = rustworkx.PyGraph()
    graph.extend_from_weighted_edge_list([(0, 1, None), (2, 0, {"weight": 2}), (3, 2, 0.5), (3, 0, "x")])
    graph.remove_node(1)
    assert Graph(graph).names.tolist() == [0, 2, 3]
    assert get_edges(Graph(graph)) == {(0, 1): 2, (0, 2): 1, (1, 2): 0.5}


@pytest.mark.parametrize("sparse_format", ["bsr", "coo", "csc", "dia", "dok", "lil"])
@pytest.mark.parametrize("matrix_class", [sparse.csr_array, sparse.csr_matrix])
def test_every_scipy_sparse_format_is_accepted(matrix_class, sparse_format):
    matrix = matrix_class(make_grid(3).to_scipy())
    assert get_edges(Graph(matrix.asformat(sparse_format))) == get_edges(make_grid(3))


def test_from_edges_accepts_two_row_edge_index():
    assert get_edges(Graph.from_edges(np.array([[0, 1, 1], [1, 0, 2]]), n=4)) == {(0, 1): 1, (1, 2): 1}
    with pytest.raises(ValueError, match=r"shape \(2, edges\)"):
        Graph.from_edges(np.zeros((3, 2), int))


def test_adjacency_data_frame_is_not_read_as_edge_table():
    with pytest.raises(ValueError, match="adjacency matrix"):
        Graph(nx.to_pandas_adjacency(nx.path_graph(3)))


@pytest.mark.parametrize(
    "solve",
    [
        lambda graph: partita.partition(graph, 2, imbalance=1, balance_edges=True, initial=[0, 0, 1]),
        partita.communities,
        partita.correlation_clustering,
        partita.mix_clustering,
        partita.pivot,
    ],
)
def test_graphs_and_results_are_picklable(solve):
    result = solve(
        Graph.from_edges(*zip(*EDGE_ROWS, strict=True), vertex_weights=[1, 2, 3], vertex_sizes=[0.5, 1, 1])
    )
    restored = pickle.loads(pickle.dumps(result))
    assert (restored.to_dict(), restored.summary()) == (result.to_dict(), result.summary())
    assert get_edges(restored.graph) == get_edges(result.graph)
    assert restored.graph.vertex_sizes.tolist() == [0.5, 1, 1]
