"""Following the hint in an error message makes the call succeed."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

import partita
from partita import Graph, InfeasibleError, challenge
from partita._cli import main
from support.graphs import get_edges, make_grid, make_power_law_graph

DIRECTED_GRAPH = nx.DiGraph([(0, 1), (1, 2)])
SIGNED_MATRIX = np.array([[0, -1], [-1, 0]])
TABLE_WITH_UNKNOWN_COLUMNS = pd.DataFrame({"p": [1], "q": [2], "r": [3], "s": [4]})
TABLE_WITH_AMBIGUOUS_WEIGHT = pd.DataFrame({"source": [1], "target": [2], "cost": [3], "length": [4]})
OUT_OF_RANGE_SCORES = {"unique_id_l": [1], "unique_id_r": [2], "match_probability": [7.0]}


def get_infeasible_error(graph, k, **options):
    with pytest.raises(InfeasibleError) as raised:
        partita.partition(graph, k, **options)
    return raised.value


@pytest.mark.parametrize(
    ("failing_call", "hint", "corrected_call"),
    [
        (
            lambda: partita.communities(DIRECTED_GRAPH),
            r"symmetrize=.*build the graph with partita\.Graph\(graph",
            lambda: partita.communities(Graph(DIRECTED_GRAPH, symmetrize="max")),
        ),
        (
            lambda: Graph(DIRECTED_GRAPH),
            r"symmetrize=.*directions$",
            lambda: Graph(DIRECTED_GRAPH, symmetrize="sum"),
        ),
        (
            lambda: partita.pivot(TABLE_WITH_UNKNOWN_COLUMNS),
            r"source=.*with partita\.Graph\.from_table\(table, \.\.\.\) first$",
            lambda: partita.pivot(
                Graph.from_table(TABLE_WITH_UNKNOWN_COLUMNS, source="p", target="q", weight=False)
            ),
        ),
        (
            lambda: partita.pivot(TABLE_WITH_AMBIGUOUS_WEIGHT),
            r"weight=False.*with partita\.Graph\(graph",
            lambda: partita.pivot(Graph(TABLE_WITH_AMBIGUOUS_WEIGHT, weight=False)),
        ),
        (
            lambda: partita.partition(SIGNED_MATRIX, 2),
            r"Graph\(graph, weight=None\)",
            lambda: partita.partition(Graph(SIGNED_MATRIX, weight=None), 2),
        ),
        (
            lambda: partita.correlation_clustering(SIGNED_MATRIX),
            "signed=True",
            lambda: partita.correlation_clustering(SIGNED_MATRIX, signed=True),
        ),
        (
            lambda: partita.communities(make_grid(2), objective="cpm"),
            "give resolution or count",
            lambda: partita.communities(make_grid(2), objective="cpm", count=2),
        ),
        (
            lambda: partita.cluster_pairs(OUT_OF_RANGE_SCORES),
            'scale="weight" and score="match_probability"',
            lambda: partita.cluster_pairs(OUT_OF_RANGE_SCORES, scale="weight", score="match_probability"),
        ),
        (lambda: Graph([[1], [0]]), "Graph.from_neighbors", lambda: Graph.from_neighbors([[1], [0]])),
        (
            lambda: Graph(nx.Graph([(0, 1, {"weight": 2**70})])),
            "give it as a float",
            lambda: Graph(nx.Graph([(0, 1, {"weight": 2.0**70})])),
        ),
        (
            lambda: Graph.from_edges([2**70], [1]),
            "give such ids as text",
            lambda: Graph.from_edges([str(2**70)], ["1"]),
        ),
    ],
)
def test_python_hint_resolves_error(failing_call, hint, corrected_call):
    with pytest.raises(ValueError, match=hint):
        failing_call()
    assert corrected_call() is not None


@pytest.mark.parametrize(
    ("name", "text", "command", "option"),
    [
        ("a.txt", "1 2 3\n2 1 4\n", "communities", "--symmetrize max"),
        ("a.txt", "1 2 -3\n", "communities", "--ignore-weights"),
        ("a.txt", "1 2 -3\n", "correlate", "--signed"),
        ("a.txt", "1 2 3 4\n", "pivot", "--weight 3"),
        ("a.csv", "foo,bar\n1,2\n2,3\n", "pivot", "--header"),
        ("a.csv", "unique_id_l;unique_id_r;match_probability\n1;2;1\n", "pairs", "--delimiter ;"),
        (
            "a.csv",
            "unique_id_l,unique_id_r,match_probability\n1,2,7\n",
            "pairs",
            "--scale weight --score match_probability",
        ),
    ],
)
def test_command_line_hint_resolves_error(write_file, capsys, name, text, command, option):
    path = str(write_file(name, text))
    assert main([command, path]) == 1
    assert option.split()[0] in capsys.readouterr().err
    assert main([command, path, *option.split()]) == 0


def test_file_format_hint_resolves_error(write_file, tmp_path):
    scipy_io.mmwrite(path := tmp_path / "a.mtx", sparse.coo_array(np.array([[0, 1j], [1j, 0]])))
    with pytest.raises(ValueError, match="weight=False"):
        partita.read(path)
    assert get_edges(partita.read(path, weight=False)) == {(0, 1): 1}
    with pytest.raises(ValueError, match="lossy=True"):
        partita.write(SIGNED_MATRIX, tmp_path / "a.gr")
    partita.write(SIGNED_MATRIX, tmp_path / "a.gr", lossy=True)
    results_path = write_file("results.csv", "solver;graph;objective;value\na;g;modularity;0.5\n")
    with pytest.raises(ValueError, match="delimiter="):
        challenge.score(results_path)
    assert challenge.score(results_path, delimiter=";")["modularity quality"] == {"a": 10}


@pytest.mark.parametrize("k", [100, 400])
def test_suggested_imbalance_relaxes_only_the_violated_constraint(k, tmp_path, capsys):
    graph = make_power_law_graph(8_000, 60_000)
    error = get_infeasible_error(graph, k, balance_edges=True)
    degrees = np.diff(graph.to_scipy().indptr)
    assert error.imbalance == [0.03, pytest.approx(degrees.max() / -(-degrees.sum() // k) - 1, rel=0.1)]
    flag_value = ",".join(map(str, error.imbalance))
    assert str(error).endswith(f"imbalance={error.imbalance} is feasible (--imbalance {flag_value})")
    for labels in (
        error.labels,
        partita.partition(graph, k, balance_edges=True, imbalance=error.imbalance).labels,
    ):
        assert np.bincount(labels).max() <= 1.03 * graph.n / k
    partita.write(graph, path := tmp_path / "a.graph")
    command = ["partition", str(path), "-k", str(k), "--balance-edges"]
    assert main(command) == 1
    assert main([*command, *re.search(r"--imbalance [\d.,]+", capsys.readouterr().err)[0].split()]) == 0


@pytest.mark.parametrize("seed", range(4))
def test_suggested_imbalance_for_connected_parts_is_close_to_achieved_imbalance(seed):
    tree = nx.random_labeled_tree(3_000, seed=seed)
    error = get_infeasible_error(tree, 8, connected=True, imbalance=0)
    achieved_imbalance = partita.measures.imbalance(tree, error.labels)
    assert achieved_imbalance <= error.imbalance <= 1.5 * achieved_imbalance + 0.01
    assert partita.partition(tree, 8, connected=True, imbalance=error.imbalance).imbalance <= error.imbalance
