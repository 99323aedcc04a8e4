"""Per-vertex input that has names is aligned by name, and results do not depend on insertion order."""

import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import partita
from partita import Graph, InfeasibleError, challenge, measures
from support.graphs import make_grid

NAMING_SCHEMES = {
    "indices": lambda v: v,
    "integers": lambda v: 7 * v - 20,
    "text": lambda v: f"v{v}",
    "mixed": lambda v: [v, f"v{v}", (v, "x"), frozenset([v, "y"])][v % 4],
}


def build_named_graph(naming="text", seed=0):
    """A weighted graph with the vertex attributes `group` and `load`, inserted in the order of `seed`."""
    source = nx.convert_node_labels_to_integers(nx.les_miserables_graph())
    get_name, rng, graph = NAMING_SCHEMES[naming], np.random.default_rng(seed), nx.Graph()
    graph.add_nodes_from(
        (get_name(v), {"group": v % 3, "load": 1 + v % 4}) for v in rng.permutation(77).tolist()
    )
    edges = [(get_name(u), get_name(v), attributes) for u, v, attributes in source.edges(data=True)]
    graph.add_edges_from(edges[index] for index in rng.permutation(len(edges)))
    return graph


def build_series(mapping):
    return pd.Series(list(mapping.values()), pd.Index(list(mapping), tupleize_cols=False))


def build_columns(mapping):
    return {"vertex": list(mapping), "label": list(mapping.values())}


INPUT_FORMS = {
    "mapping": dict,
    "series": build_series,
    "indexed frame": lambda mapping: build_series(mapping).to_frame("anything"),
    "pandas": lambda mapping: pd.DataFrame(build_columns(mapping)),
    "polars": lambda mapping: pl.DataFrame(build_columns(mapping)),
    "records": lambda mapping: pd.DataFrame(build_columns(mapping)).to_records(index=False),
    "arrow": lambda mapping: pa.table(build_columns(mapping)),
}
PER_VERTEX_PARAMETERS = {
    "labels": lambda graph, values: partita.evaluate(graph, values),
    "labels with targets": lambda graph, values: measures.imbalance(graph, values, targets=[1, 2, 3]),
    "challenge": lambda graph, values: challenge.measure(
        challenge.Entry("s", "g", "cut", k=3), graph, values
    ),
    "vertex_weights": lambda graph, values: Graph(graph, values).vertex_weights.tolist(),
    "vertex_sizes": lambda graph, values: Graph(graph, vertex_sizes=values).vertex_sizes.tolist(),
    "partition initial": lambda graph, values: partita.partition(graph, 3, initial=values).summary(),
    "partition fixed": lambda graph, values: partita.partition(graph, 3, fixed=values).to_dict(),
    "communities initial": lambda graph, values: partita.communities(graph, initial=values).to_dict(),
    "communities fixed": lambda graph, values: partita.communities(graph, fixed=values).to_dict(),
    "correlation initial": lambda graph, values: partita.correlation_clustering(graph, initial=values).value,
}


@pytest.mark.parametrize("parameter", PER_VERTEX_PARAMETERS)
@pytest.mark.parametrize("naming", NAMING_SCHEMES)
def test_named_input_equals_sequence_in_vertex_order(parameter, naming):
    graph, call_with = build_named_graph(naming), PER_VERTEX_PARAMETERS[parameter]
    expected = call_with(graph, [group for _, group in graph.nodes(data="group")])
    reordered = dict(build_named_graph(naming, seed=1).nodes(data="group"))
    for form in INPUT_FORMS:
        if naming == "mixed" and form in ("polars", "records", "arrow"):
            continue  # Names of mixed types are tested only with mappings and pandas objects.
        assert call_with(graph, INPUT_FORMS[form](reordered)) == expected, form
    assert call_with(graph, "group") == call_with(Graph(graph), "group") == expected


@pytest.mark.parametrize("form", INPUT_FORMS)
def test_missing_or_unknown_vertex_name_is_reported(form):
    graph = build_named_graph()
    groups = dict(graph.nodes(data="group"))
    renamed = {name.replace("v76", "stranger"): group for name, group in groups.items()}
    with pytest.raises(ValueError, match="vertex 'v76' has no label in labels"):
        partita.evaluate(graph, INPUT_FORMS[form](renamed))
    with pytest.raises(ValueError, match="no vertex 'stranger', which is in fixed"):
        partita.communities(graph, fixed=INPUT_FORMS[form](renamed))
    assert partita.communities(graph, fixed=INPUT_FORMS[form]({"v5": 40})).to_dict()["v5"] == 40


def test_duplicate_name_or_missing_attribute_raises_value_error():
    graph = nx.path_graph("abc")
    with pytest.raises(ValueError, match="vertex 'b' is in labels more than once"):
        partita.evaluate(graph, pd.Series([0, 0, 1, 1], [*"abcb"]))
    with pytest.raises(ValueError, match="labels is 'club', but no vertex has an attribute"):
        partita.evaluate(graph, "club")
    graph.nodes["a"]["club"] = 1
    with pytest.raises(ValueError, match="vertex 'b' has no label"):
        partita.evaluate(graph, "club")


@pytest.mark.parametrize("naming", NAMING_SCHEMES)
def test_result_is_aligned_by_name_to_reordered_graph(naming):
    result, reordered = partita.communities(build_named_graph(naming)), build_named_graph(naming, seed=1)
    for labels in result, result.to_frame(), result.to_sets(), pickle.loads(pickle.dumps(result)):
        assert measures.modularity(reordered, labels) == pytest.approx(result.value)


@pytest.mark.parametrize("naming", NAMING_SCHEMES)
def test_result_is_aligned_by_position_between_graph_and_its_matrix(naming):
    graph = Graph(build_named_graph(naming))
    for solved_graph, evaluated_graph in (graph, graph.to_scipy()), (graph.to_scipy(), graph):
        result = partita.communities(solved_graph)
        assert measures.modularity(evaluated_graph, result) == result.value


def test_unnamed_graph_uses_indices_as_names():
    named = build_named_graph("indices")
    unnamed = nx.to_scipy_sparse_array(named, range(77))
    for solved_graph, evaluated_graph in (named, unnamed), (unnamed, named):
        result = partita.communities(solved_graph)
        assert measures.modularity(evaluated_graph, result) == pytest.approx(result.value)
    assert Graph(make_grid(2), pd.Series([1, 2, 3, 4], [3, 2, 1, 0])).vertex_weights.tolist() == [4, 3, 2, 1]
    with pytest.raises(
        ValueError, match="vertex 0 has no value in vertex_weights, and the graph has no vertex 4"
    ):
        Graph(make_grid(2), pd.Series([1, 2, 3, 4], [1, 2, 3, 4]))


def test_series_is_positional_if_its_index_is_not_comparable_to_names():
    assert Graph(nx.path_graph("cab"), pd.Series([1, 2, 3])).vertex_weights.tolist() == [1, 2, 3]
    assert Graph(make_grid(1, 3), pd.Series([1, 2, 3], [*"cab"])).vertex_weights.tolist() == [1, 2, 3]


def test_multi_column_weights_and_positions_are_aligned_by_name():
    table = pd.DataFrame({"cpu": [1, 2, 3], "memory": [4, 5, 6]}, [*"cab"])
    expected = [[2, 5], [3, 6], [1, 4]]
    assert Graph.from_edges([*"ab"], [*"bc"], vertex_weights=table).vertex_weights.tolist() == expected
    graph = igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"name": [*"abc"], "load": expected})
    assert Graph(graph, "load").vertex_weights.tolist() == expected
    axes = partita.plot.overview(partita.communities(graph), table).axes[0]
    assert axes.collections[-1].get_offsets().tolist() == expected


SOLVERS = {
    "partition": lambda graph: partita.partition(Graph(graph, "load"), 4, balance_edges=True, imbalance=0.2),
    "communities": lambda graph: partita.communities(graph, 3, preset="fast"),
    "count": lambda graph: partita.communities(graph, count=12),
    "resolution_sweep": lambda graph: partita.resolution_sweep(graph, [2, 5])[1],
    "correlation_clustering": lambda graph: partita.correlation_clustering(graph, preset="fast"),
    "mix_clustering": partita.mix_clustering,
}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("naming", NAMING_SCHEMES)
def test_clustering_is_independent_of_insertion_order(solver, naming):
    graphs = [build_named_graph(naming, seed) for seed in range(3)]
    results = [SOLVERS[solver](graph) for graph in graphs]
    assert len({frozenset(map(frozenset, result.to_sets())) for result in results}) == 1
    for graph, result in zip(graphs, results, strict=True):
        assert list(result.to_dict()) == list(graph)
        if solver != "partition":
            lowest_vertices = np.unique(result.labels, return_index=True)[1]
            assert np.lexsort((lowest_vertices, -result.sizes)).tolist() == list(range(len(lowest_vertices)))


def test_igraph_table_and_unpickled_graph_give_same_partition():
    graph = build_named_graph()
    rows = list(graph.edges(data="weight"))
    equivalent_graphs = [
        igraph.Graph.TupleList(rows, weights=True),
        pd.DataFrame(rows, columns=["source", "target", "weight"]),
        pickle.loads(pickle.dumps(Graph(graph))),
    ]
    expected = partita.partition(graph, 9)
    assert all(
        partita.partition(equivalent, 9).to_dict() == expected.to_dict() for equivalent in equivalent_graphs
    )


def test_links_and_errors_use_input_vertex_order():
    graph = nx.path_graph("dbca")
    labels = partita.correlation_clustering(graph, must_link=[("d", "a")], exact=True).to_dict()
    assert labels["d"] == labels["a"]
    with pytest.raises(InfeasibleError, match="vertex d has weight 9") as raised:
        partita.partition(Graph(graph, [9, 1, 1, 1]), 2)
    assert raised.value.labels.tolist() in ([0, 1, 1, 1], [1, 0, 0, 0])
    with pytest.raises(ValueError, match=r"fixed\[0\] is 5"):
        partita.partition(graph, 2, fixed=[5, -1, -1, -1])


def test_correlation_clustering_with_string_names_is_no_worse_than_pivot():
    for seed in range(40):
        graph = nx.relabel_nodes(nx.gnp_random_graph(12, 0.5, seed), lambda v: f"v{11 - v}")
        result = partita.correlation_clustering(graph, preset="fast", seed=seed)
        assert measures.disagreements(graph, result) == result.value <= partita.pivot(graph, seed=seed).value


def test_table_with_ambiguous_columns_is_rejected():
    graph, table = nx.path_graph("abcd"), pd.DataFrame({"node": [*"acbd"], "label": [0, 1, 0, 1]})
    with pytest.raises(ValueError, match=r"labels has the columns \['node', 'label'\]"):
        measures.edge_cut(graph, table)
    table = table.rename(columns={"node": "vertex"}).assign(weight=[5, 6, 7, 8])
    assert measures.edge_cut(graph, table) == measures.edge_cut(graph, pl.from_pandas(table).lazy()) == 1
    with pytest.raises(ValueError, match="vertex_weights has the columns"):
        Graph(graph, table)
    assert Graph(graph, table[["vertex", "weight"]]).vertex_weights.tolist() == [5, 7, 6, 8]


def test_igraph_clustering_and_set_of_sets_are_aligned_by_name():
    clustering = igraph.VertexClustering(igraph.Graph.TupleList(["ca", "bd"]), [1, 0, 0, 1])
    for labels in clustering, {frozenset("ab"), frozenset("cd")}:
        assert measures.edge_cut(nx.path_graph("abcd"), labels) == 1


def test_measures_are_independent_of_insertion_order():
    graphs = [build_named_graph(seed=seed) for seed in range(4)]
    for graph in graphs:
        nx.set_edge_attributes(graph, {(u, v): w / 10 for u, v, w in graph.edges(data="weight")}, "weight")
    assert all(partita.evaluate(graph, "group") == partita.evaluate(graphs[0], "group") for graph in graphs)
