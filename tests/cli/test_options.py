"""A command-line option has the effect of the Python parameter of the same name."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv

import partita
from partita._cli import main
from support.graphs import make_grid, make_power_law_graph

SOLVERS = {"communities": partita.communities, "correlate": partita.correlation_clustering}


def run_with_options(*arguments, **options):
    """Run a command, with each keyword of `options` as the flag of that name, and assert that it succeeds."""
    flags = [token for name, value in options.items() for token in (f"--{name.replace('_', '-')}", value)]
    assert main([*map(str, [*arguments, *flags])]) == 0


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("communities", {"resolution": 4}),
        ("communities", {"max_size": 7}),
        ("communities", {"preset": "strong", "threads": 1}),
        ("correlate", {"absent": 0.01}),
        ("correlate", {"work": 3}),
    ],
)
def test_solver_options_match_python_parameters(tmp_path, command, options):
    graph = make_power_law_graph(400, 1500)
    graph_path = tmp_path / "a.graph"
    labels_path = tmp_path / "labels"
    partita.write(graph, graph_path)
    run_with_options(command, graph_path, "--output", labels_path, **options)
    labels = np.loadtxt(labels_path, int).tolist()
    assert labels == SOLVERS[command](graph, **options).labels.tolist()
    assert labels != SOLVERS[command](graph).labels.tolist()


def test_table_options_take_effect(tmp_path, capsys):
    (path := tmp_path / "a.txt").write_text("from to w\nfrom b 2\nb from 5\n")
    run_with_options(
        "convert", path, "-", "--header", to="metis", source=1, target=2, weight=3, symmetrize="sum"
    )
    assert capsys.readouterr().out == "2 1 001\n2 7\n1 7\n"
    run_with_options(
        "convert", path, "-", "--header", "--lossy", to="pace", source=1, target=2, weight=3, symmetrize="max"
    )
    assert capsys.readouterr().out == "p cep 2 1\n1 2\n"


def test_pairs_options_take_effect(tmp_path):
    pairs = pa.table({"a": [1, 2, 3], "b": [2, 3, 4], "w": [9.0, 7.0, 2.0]})
    records = pa.table({"key": [1, 2, 3, 4, 5], "origin": list("xyxzz")})
    pairs_path, records_path, clusters_path = (
        tmp_path / f"{name}.csv" for name in ("pairs", "records", "clusters")
    )
    csv.write_csv(pairs, pairs_path)
    csv.write_csv(records, records_path)
    options = {"left": "a", "right": "b", "score": "w", "scale": "weight", "threshold": 3}
    run_with_options(
        "pairs",
        pairs_path,
        "-o",
        clusters_path,
        records=records_path,
        id="key",
        one_per_source="origin",
        **options,
    )
    clusters = csv.read_csv(clusters_path)
    assert clusters["key"].to_pylist() == [1, 2, 3, 4, 5]
    assert len({*clusters.columns[-1].to_pylist()}) == 4
    assert clusters.columns[-1][0] == clusters.columns[-1][1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-objtype=vol", "unknown option -objtype=vol"),
        ("-output labels", "unknown option -output"),
        ("-contig", "unknown option -contig"),
        ("--coordinates a.graph", "--coordinates has no effect without --plot"),
        ("--halo", "--halo has no effect without --subgraphs"),
        ("--weight 3 --ignore-weights", "not both"),
    ],
)
def test_ambiguous_or_ineffective_options_are_usage_errors(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    partita.write(make_grid(4), "a.graph")
    with pytest.raises(SystemExit, match="2"):
        main(["partition", "a.graph", "-k4", *options.split()])
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["a.graph"]
