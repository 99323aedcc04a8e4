"""The measurement and scoring rules of the 10th DIMACS Implementation Challenge."""

import json
import time
from dataclasses import asdict
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csgraph

from partita import Graph, challenge, communities
from partita._cli import main
from partita.challenge import Entry
from support.graphs import make_grid

RESULTS_CSV = """\
solver,graph,objective,k,value,performance,min_density,average_conductance,average_expansion,feasible,seconds
a,g,cut,2,10,,,,,true,4
b,g,cut,2,10,,,,,true,2
c,g,cut,2,12,,,,,true,1
d,g,cut,2,3,,,,,false,0.1
a,g,volume,2,5,,,,,true,4
c,g,volume,2,6,,,,,true,5
b,g,cut,4,,,,,,true,1
a,g,modularity,,0.5,,,,,true,
b,g,modularity,,-0.1,,,,,true,3
a,g,mix,,,0.9,0.5,0.4,2,true,1
b,g,mix,,,0.8,0.5,0.1,1,true,2
c,g,mix,,,0.7,0.2,0.2,3,true,3
d,g,mix,,,1,1,0,0,false,1
"""
# Cut: a and b tie, and b dominates a. Volume: a dominates c. Mix: the mean ranks are 1.75, 1.25 and 2.75.
EXPECTED_SCORES = {
    "partitioning quality": {"a": 20, "b": 10, "c": 10, "d": 0},
    "partitioning Pareto": {"c": 16, "a": 14, "b": 10, "d": 0},
    "modularity quality": {"a": 10, "b": 6},
    "modularity Pareto": {"b": 10, "a": 0},
    "mix quality": {"b": 10, "a": 6, "c": 4, "d": 0},
    "mix Pareto": {"a": 10, "b": 10, "c": 4, "d": 0},
}


def test_points_handle_ties_and_missing_entries():
    assert challenge.points([1, 2, 3, 4, 5, 6, 7]) == [10, 6, 4, 3, 2, 1, 0]
    assert challenge.points([2, None, 2, 1, 3, 9, 9, 9, 10]) == [6, 0, 6, 10, 3, 2, 2, 2, 0]
    assert challenge.ranks([2**60 + 1, 2**60]) == [2, 1]


def test_equal_entries_do_not_dominate_each_other():
    expected = [0, 0, 2, 3, None, None]
    assert challenge.dominance_counts([1, 1, 1, 2, None, 0], [5, 5, 6, 6, 1, None]) == expected


@pytest.mark.parametrize("read_table", [str, pd.read_csv, pl.read_csv])
def test_score_matches_expected_tables(write_file, read_table):
    scores = challenge.score(read_table(write_file("results.csv", RESULTS_CSV)))
    assert json.dumps(scores) == json.dumps(EXPECTED_SCORES)


def test_score_command_reads_spreadsheet_export(write_file, capsys):
    header, *rows = RESULTS_CSV.replace("true", "TRUE").replace("cut", " Cut ").splitlines()
    lines = [f"note;{header.title().replace('_', ' ')}", "", *(f"x;{row}" for row in reversed(rows))]
    path = write_file("results.csv", "\ufeff" + "\r\n".join(lines).replace(",", ";"))
    assert main(["score", str(path), "--delimiter", ";", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == EXPECTED_SCORES


def test_score_command_prints_ranked_tables(write_file, capsys):
    assert main(["score", str(write_file("results.csv", RESULTS_CSV))]) == 0
    assert (
        "partitioning quality\n  1  a  20\n  2  b  10\n  2  c  10\n  4  d   0\n\n" in capsys.readouterr().out
    )


def test_work_is_seconds_divided_by_benchmark_seconds():
    slow = Entry("slow machine", "g", "cut", 2, value=5, seconds=4, benchmark_seconds=4)
    fast = Entry("fast machine", "g", "cut", 2, value=5, seconds=2, benchmark_seconds=1)
    expected = {"slow machine": 10, "fast machine": 6}
    assert challenge.score([slow, fast])["partitioning Pareto"] == expected
    assert challenge.score(pd.DataFrame(map(asdict, [slow, fast])))["partitioning Pareto"] == expected
    with pytest.raises(ValueError, match="some timed entries have benchmark_seconds"):
        challenge.score([slow, Entry("other", "g", "cut", 2, value=5, seconds=1)])


def test_benchmark_returns_shortest_of_five_searches_of_a_torus(monkeypatch):
    """The clock is simulated, and only a breadth-first search advances it."""
    clock, durations, searched_graphs = [0.0], iter([3.0, 2.0, 0.5, 4.0, 1.0]), []

    def simulate_search(graph, _start):
        searched_graphs.append(graph)
        clock[0] += next(durations)

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(csgraph, "breadth_first_order", simulate_search)
    assert challenge.benchmark() == 0.5
    assert len(searched_graphs) == 5
    torus = searched_graphs[0]
    assert np.array_equal(np.diff(torus.indptr), np.full(64**3, 6))
    assert (torus != torus.T).nnz == 0
    assert csgraph.connected_components(torus)[0] == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b,g,cut,4", "b,g,cut,2", "'b' has two entries for cut on 'g' with k = 2"),
        ("b,g,cut,4", "b,g,cut,", "row 7 below the header: the objective cut needs k"),
        ("b,g,cut,4", "b,g,cut,2.5", "row 7 .*k must be an integer"),
        ("b,g,cut,4", ",g,cut,4", "row 7 .*solver is empty"),
        ("volume", "flow", "row 5 .*objective must be one of"),
        ("0.5,,", '"0,5",,', "row 8 .*value must be a number, with a point"),
        ("12,,", "inf,,", "row 3 .*value must be finite"),
        ("0.9,0.5", "0.9,", "row 10 .*no min_density"),
        ("false", "maybe", "row 4 .*feasible must be true or false"),
        ("graph", "network", "one column named 'graph'"),
        ("value", "score", "one column named 'value'"),
    ],
)
def test_invalid_results_table_raises_value_error(write_file, old, new, message):
    with pytest.raises(ValueError, match=message):
        challenge.score(write_file("results.csv", RESULTS_CSV.replace(old, new)))


@pytest.mark.parametrize(
    ("sizes", "expected"), [((103, 97), True), ((104, 96), False), ((100, 99, 1), False)]
)
def test_partition_feasibility_uses_vertex_counts(sizes, expected):
    graph = make_grid(200, 1, vertex_weights=np.arange(200))
    entry = challenge.measure(Entry("a", "path", "cut", 2), graph, np.repeat(range(len(sizes)), sizes))
    assert (entry.feasible, entry.value) == (expected, len(sizes) - 1)


def test_mix_entry_is_measured_and_checked_for_feasibility():
    path, entry = Graph.from_edges([0, 1], [1, 2]), Entry("a", "path", "mix")
    expected = Entry("a", "path", "mix", None, None, 2 / 3, 1, 1, 1)
    assert challenge.measure(entry, path, ["a", "a", "b"]) == expected
    assert not challenge.is_feasible(path, [0, 1, 2], "mix")
    assert not challenge.is_feasible(path, [0, 0, 0], "mix")


@pytest.mark.parametrize("objective", ["modularity", "mix"])
def test_relabeled_clusterings_get_equal_points(objective):
    graph = Graph(nx.karate_club_graph())
    labels = communities(graph).labels
    entries = [
        challenge.measure(Entry(str(relabeling), "karate", objective), graph, np.array(relabeling)[labels])
        for relabeling in permutations(range(4))
    ]
    assert list(challenge.score(entries)[f"{objective} quality"].values()) == [10] * 24
