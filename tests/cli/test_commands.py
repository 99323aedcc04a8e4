"""The input, output and errors of each command."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import partita
from cli.inputs import TWO_TRIANGLES


def test_partition_writes_metis_labels_that_evaluate_reads(run_command, write_file, tmp_path):
    graph_path, labels_path = write_file("two.graph", TWO_TRIANGLES), tmp_path / "two.graph.part.2"
    summary = run_command("partition", graph_path, "-k", 2, "-o", labels_path, "--json", "--seed", 3)
    assert (summary["value"], summary["k"], summary["n"], summary["m"]) == (1, 2, 6, 7)
    expected = partita.partition(partita.read(graph_path), 2, seed=3)
    assert labels_path.read_text() == "".join(f"{label}\n" for label in expected.labels)
    evaluation = run_command("evaluate", graph_path, labels_path, "--json")
    assert evaluation.items() >= partita.evaluate(expected.graph, expected).items()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["two.graph", "two.graph.part.2"]


@pytest.mark.parametrize("halo_flags", [[], ["--halo"]])
@pytest.mark.parametrize(
    ("name", "text", "names"),
    [("two.graph", TWO_TRIANGLES, "123456"), ("two.txt", "p q\np r\nq r\nr s\ns t\ns u\nt u\n", "pqrstu")],
)
def test_partition_writes_subgraphs_halos_and_quotient(
    run_command, write_file, tmp_path, name, text, names, halo_flags
):
    output_directory, quotient_path = tmp_path / "parts", tmp_path / "quotient.graph"
    command = "partition", write_file(name, text), "-k", 2, "--subgraphs", output_directory
    if halo_flags:
        output_directory.mkdir()
    run_command(*command, *halo_flags, "--quotient", quotient_path)
    contents = {path.name: "".join(path.read_text().split()) for path in output_directory.iterdir()}
    members_and_halos = {(contents[f"{part}.members"], contents[f"{part}.halo"]) for part in (0, 1)}
    assert (members_and_halos, len(contents)) == ({(names[:3], names[3]), (names[3:], names[2])}, 6)
    assert {(graph.n, graph.m) for graph in map(partita.read, output_directory.glob("*.graph"))} == {
        (3 + len(halo_flags),) * 2
    }
    assert quotient_path.read_text() == "2 1 010\n3 2\n3 1\n"
    for destination in output_directory, "-":
        assert "new or empty" in run_command(*command[:-1], destination)
    assert "overwrite each other" in run_command(*command, "-o", output_directory / "labels")


def test_volume_objective_and_mix_command_find_optimum(run_command, write_file, tmp_path):
    graph_path, labels_path = write_file("two.graph", TWO_TRIANGLES), tmp_path / "labels"
    summary = run_command("partition", graph_path, "-k", 2, "--objective", "volume", "--json")
    assert (summary["objective"], summary["value"]) == ("volume", 1)
    assert run_command("mix", graph_path, "-o", labels_path, "--json")["min_density"] == 1
    assert labels_path.read_text().split() == list("000111")


def test_partition_accepts_every_constraint_option(run_command, write_file, tmp_path):
    graph_path = write_file("path.graph", "6 5 010 2\n1 1 2\n1 1 1 3\n1 0 2 4\n1 0 3 5\n1 0 4 6\n1 0 5\n")
    labels_path, permutation_path = tmp_path / "labels", tmp_path / "order"
    options = ["-k", 2, "--imbalance", "0,0.5", "--targets", "2:0,1:1", "--min-weight", 2, "--connected"]
    options += ["--fixed", write_file("fixed", "1\n" + "-1\n" * 5)]
    options += ["--initial", write_file("initial", "1\n1\n1\n0\n0\n0\n")]
    options += ["-o", labels_path, "--permutation", permutation_path]
    summary = run_command("partition", graph_path, *options, "--json")
    assert (summary["value"], summary["moved"]) == (1, 1)
    assert labels_path.read_text().split() == list("110000")
    assert permutation_path.read_text().split() == list("450123")
    assert "keeping them connected" in run_command("partition", graph_path, "-k", 2, "--connected")
    triangles_path = write_file("two.graph", TWO_TRIANGLES)
    assert run_command("partition", triangles_path, "-k", 2, "--balance-edges", "--json")["value"] == 1


@pytest.mark.parametrize("names", [["007", "Zoë", "a#7", '"=1"'], ["-3", "10", "9", "500"]])
@pytest.mark.parametrize("output_name", ["labels.tsv", "labels.tsv.gz"])
def test_vertex_names_round_trip_through_label_file(run_command, write_file, tmp_path, names, output_name):
    graph_path = write_file("edges.txt", "{0} {1}\n{1} {2}\n{0} {2}\n{3} {3}\n".format(*names))
    assert run_command("pivot", graph_path, "-o", tmp_path / output_name, "--json")["value"] == 0
    assert run_command("evaluate", graph_path, tmp_path / output_name, "--json")["disagreements"] == 0
    if output_name.endswith("tsv"):
        lines = (tmp_path / output_name).read_text("utf-8").splitlines()
        assert dict(line.split("\t") for line in lines) == dict(zip(names, "0001", strict=True))


def test_evaluate_accepts_string_labels_in_any_order(run_command, write_file):
    graph_path = write_file("edges.txt", "a b 2\nb c -3\n")
    labels_path = write_file("labels.txt", "\ufeffc x\r\n\r\nb x\r\na 007\r\n")
    assert run_command("evaluate", graph_path, labels_path, "--signed", "--json")["disagreements"] == 5
    assert run_command("evaluate", graph_path, labels_path, "--ignore-weights", "--json")["edge_cut"] == 1
    assert "edge (b, c) has the negative weight -3" in run_command("evaluate", graph_path, labels_path)


def test_summary_is_plain_text_without_json_flag(run_command, write_file):
    lines = run_command("partition", write_file("two.graph", TWO_TRIANGLES), "-k", 2).splitlines()
    assert ["cut", "1"] in [line.split() for line in lines]


@pytest.mark.parametrize(
    ("graph_name", "labels_text", "message"),
    [
        ("a.graph", "0\n1\n", "there are 2 labels, but the graph has 6 vertices"),
        ("a.graph", "0\n1 1\n", "line 2: expected one label"),
        ("a.txt", "0\n1\n", "line 1: expected a vertex name and a label"),
        ("a.txt", "x 0\nz 1\n", 'line 2: the graph has no vertex named "z"'),
        ("a.txt", "x 0\nx 1\n", 'line 2: vertex "x" is listed twice'),
        ("a.txt", "x 0\n", 'vertex "y" has no label'),
    ],
)
def test_invalid_label_file_is_reported(run_command, write_file, graph_name, labels_text, message):
    path = write_file(graph_name, TWO_TRIANGLES if graph_name.endswith("graph") else "x y\n")
    assert f"labels: {message}" in run_command("evaluate", path, write_file("labels", labels_text))


def test_errors_are_one_line(run_command, write_file, tmp_path):
    graph_path = write_file("two.graph", TWO_TRIANGLES)
    assert "k must be from 1 to the number of vertices (6), not 7" in run_command(
        "partition", graph_path, "-k", 7
    )
    assert "none.graph: No such file" in run_command("pivot", tmp_path / "none.graph")
    assert "out: No such file" in run_command("pivot", graph_path, "-o", tmp_path / "none" / "out")
    assert "overwrite the input" in run_command("pivot", graph_path, "-o", graph_path)
    assert graph_path.read_text() == TWO_TRIANGLES


def test_installed_entry_point_runs_and_reports_usage_errors(write_file):
    command = [Path(sys.executable).with_name("partita"), "partition", write_file("two.graph", TWO_TRIANGLES)]
    assert json.loads(subprocess.check_output([*command, "-k", "2", "--json"]))["value"] == 1
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)


def test_sigint_during_search_writes_best_partition_so_far(run_command, write_file, tmp_path, monkeypatch):
    def interrupt(phase, _):
        if phase == "searching":
            signal.raise_signal(signal.SIGINT)

    partition = partita.partition
    monkeypatch.setattr(
        partita, "partition", lambda *args, **kwargs: partition(*args, **kwargs | {"progress": interrupt})
    )
    graph_path, labels_path = write_file("two.graph", TWO_TRIANGLES), tmp_path / "labels"
    summary = run_command("partition", graph_path, "-k", 2, "--time-limit", 1e6, "-o", labels_path, "--json")
    assert (summary["value"], summary["interrupted"]) == (1, True)
    assert sorted(labels_path.read_text().split()) == list("000111")


def test_communities_accepts_initial_and_fixed_files(run_command, write_file, tmp_path):
    graph_path = write_file("edges.txt", "a b\nb c\nc a\nc d\nd e\ne f\nf d\n")
    labels_path = tmp_path / "labels.tsv"
    summary = run_command("communities", graph_path, "-o", labels_path, "--json")
    assert (summary["value"], summary["communities"]) == (pytest.approx(5 / 14), 2)
    initial_path = labels_path.rename(tmp_path / "initial.tsv")
    fixed_path = write_file("fixed.tsv", "f 7\nb -1\n")
    run_command(
        "communities", graph_path, "--initial", initial_path, "--fixed", fixed_path, "-o", labels_path
    )
    assert labels_path.read_text().split()[1::2] == [*"000777"]
    summary = run_command("communities", graph_path, "--count", 6, "--objective", "cpm", "--json")
    assert summary["communities"] == 6
    error = run_command("communities", graph_path, "--fixed", write_file("bad.tsv", "f x\n"))
    assert '"x" is not a group number' in error


@pytest.mark.parametrize(
    ("name", "text"), [("two.graph", TWO_TRIANGLES), ("two.txt", "1 2\n2 3\n1 3\n3 4\n4 5\n5 6\n4 6\n")]
)
def test_correlate_accepts_link_files(run_command, write_file, name, text):
    graph_path, links_path = write_file(name, text), write_file("bridge.txt", "3 4\n")
    assert run_command("correlate", graph_path, "--json").items() >= {"value": 1, "agreements": 14}.items()
    summary = run_command("correlate", graph_path, "--must-link", links_path, "--preset", "strong", "--json")
    assert summary["value"] == 4
    error = run_command("correlate", graph_path, "--must-link", links_path, "--cannot-link", links_path)
    assert "conflicts with the must_link path" in error
    error = run_command("correlate", graph_path, "--cannot-link", write_file("bad.txt", "1 7\n"))
    assert "the file has the vertex 7, but the graph has none of that name" in error


@pytest.mark.parametrize(
    "text",
    ["a,b,p\n007,7,1\n7,y,0.6\n007,y,0\n", "\ufeffa, b, p\r\n007, 7, 1\r\n7, y, .6\r\n  \r\n,,\r\n007 ,y,0"],
)
def test_pairs_reads_csv_and_parquet(run_command, write_file, tmp_path, text):
    column_flags = "--left", "a", "--right", "b", "--score", "p"
    pairs_path = write_file("pairs.csv", text)
    clusters_path = tmp_path / "clusters.csv"
    overruled_path = tmp_path / "overruled.parquet"
    summary = run_command(
        "pairs", pairs_path, *column_flags, "-o", clusters_path, "--overruled", overruled_path, "--json"
    )
    assert summary.items() >= {"records": 3, "pairs": 3, "clusters": 2, "overruled": 1}.items()
    assert clusters_path.read_text() == '"id","cluster"\n"007",0\n"7",0\n"y",1\n'
    assert run_command("pairs", overruled_path, *column_flags, "--json")["clusters"] == 1
    assert "overwrite the input" in run_command("pairs", pairs_path, *column_flags, "--overruled", pairs_path)
    error = run_command("pairs", write_file("semi.csv", "a;b;p\nx;y;1\n"), *column_flags)
    assert "pass the file's delimiter with delimiter= (--delimiter)" in error


def test_bound_writes_verifiable_certificate(run_command, write_file, tmp_path):
    graph_path, certificate_path = write_file("claw.txt", "a b\na c\na d\n"), tmp_path / "certificate.npz"
    assert run_command("bound", graph_path, "--no-header", "-o", certificate_path, "--json")["value"] == 2
    with np.load(certificate_path) as arrays:
        assert partita.Certificate(**arrays).verify(partita.read(graph_path, header=False)) == 2
    summary = run_command("bound", graph_path, "--no-header", "--method", "lp", "--json")
    assert summary["value"] == pytest.approx(1.5)


@pytest.mark.parametrize("option", ["--bound", "--exact"])
def test_correlate_reports_gap_only_on_request(run_command, write_file, option):
    graph_path = write_file("two.graph", TWO_TRIANGLES)
    assert "gap" not in run_command("correlate", graph_path, "--json")
    expected = {"value": 1, "lower_bound": 1, "gap": 0, "optimal": True}
    assert run_command("correlate", graph_path, option, "--json").items() >= expected.items()
