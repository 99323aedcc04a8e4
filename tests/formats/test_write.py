"""`write` and the `convert` command preserve a graph or raise an error."""

import gzip
import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita
from formats.inputs import CSV_EDGES, CSV_NAMES, CSV_TEXT
from partita import Graph
from partita._cli import main
from support.graphs import build_graph, get_edges, make_grid
from support.processes import PARTITA_COMMAND
from support.strategies import FLOAT_WEIGHTS, INTEGER_WEIGHTS, UNIT_WEIGHTS, small_graphs

# Edge tables cannot represent isolated vertices, and PACE and DIMACS files cannot represent edge weights.
EDGE_TABLE_SUFFIXES = [".txt", ".csv", ".tsv.gz", ".parquet"]
UNWEIGHTED_SUFFIXES = [".gr", ".col.xz"]
SUFFIXES = [".graph", ".mtx", ".npz", *EDGE_TABLE_SUFFIXES, *UNWEIGHTED_SUFFIXES]


@given(
    small_graphs([UNIT_WEIGHTS, INTEGER_WEIGHTS, FLOAT_WEIGHTS, st.integers(2**53, 2**62)]),
    st.sampled_from(SUFFIXES),
)
def test_graph_round_trips_or_write_requires_lossy(tmp_path_factory, instance, suffix):
    (n, edges), path = instance, tmp_path_factory.getbasetemp() / f"graph{suffix}"
    written_vertices = (
        sorted({v for pair in edges for v in pair}) if suffix in EDGE_TABLE_SUFFIXES else [*range(n)]
    )
    has_weights = suffix not in UNWEIGHTED_SUFFIXES
    if len(written_vertices) < n or not (has_weights or {*edges.values()} <= {1}):
        with pytest.raises(ValueError, match=r"cannot hold .*lossy=True"):
            partita.write(build_graph(n, edges), path)
    partita.write(build_graph(n, edges), path, lossy=True)
    graph = partita.read(path)
    assert graph.n == len(written_vertices)
    parsed_edges = {(written_vertices[u], written_vertices[v]): w for (u, v), w in get_edges(graph).items()}
    assert parsed_edges == (edges if has_weights else dict.fromkeys(edges, 1))


@pytest.mark.parametrize(
    "vertex_attributes",
    [{"vertex_weights": [[1, 0.5]] * 4, "vertex_sizes": [3, 4, 5, 6]}, {"vertex_sizes": [3] * 4}],
)
def test_metis_round_trip_keeps_vertex_weights_and_sizes(tmp_path, vertex_attributes):
    partita.write(make_grid(2, **vertex_attributes), tmp_path / "a.graph")
    graph = partita.read(tmp_path / "a.graph")
    assert {name: getattr(graph, name).tolist() for name in vertex_attributes} == vertex_attributes
    assert graph.m == 4


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_names_round_trip_through_convert_and_label_files(write_file, tmp_path, capsys, suffix):
    converted_path, labels_path = str(tmp_path / f"copy{suffix}"), str(tmp_path / "labels")
    assert main(["convert", str(write_file("edges.csv", CSV_TEXT)), converted_path]) == 0
    assert main(["communities", converted_path, "-o", labels_path]) == 0
    assert main(["evaluate", converted_path, labels_path]) == 0
    assert partita.read(converted_path).names.tolist() == CSV_NAMES
    assert get_edges(partita.read(converted_path)) == CSV_EDGES
    assert pd.read_csv(labels_path, sep="\t", header=None, dtype=str)[0].tolist() == CSV_NAMES
    assert main(["convert", converted_path, str(tmp_path / "copy.txt")]) == 1
    assert "cannot hold the name 'Doe, Zoë'" in capsys.readouterr().err


def test_convert_reads_stdin_and_writes_stdout():
    command = [*PARTITA_COMMAND, "convert", "-", "-", "--format", "csv.gz", "--to", "npz", "--json"]
    process = subprocess.run(command, input=gzip.compress(CSV_TEXT.encode()), capture_output=True, check=True)
    assert (json.loads(process.stderr)["m"], np.load(io.BytesIO(process.stdout))["data"].sum()) == (3, 7.5)


@pytest.mark.parametrize("suffix", [".txt", ".csv"])
@pytest.mark.parametrize("weights", [None, np.arange(79_600), np.arange(79_600, dtype=np.float32) / 7])
def test_large_edge_table_round_trips_and_reports_error_line(tmp_path, suffix, weights):
    graph, path = make_grid(200, weights=weights), tmp_path / f"large{suffix}"
    partita.write(graph, path)
    assert (partita.read(path).to_scipy() != graph.to_scipy()).nnz == 0
    path.write_bytes(path.read_bytes() + b"5\n")
    with pytest.raises(ValueError, match=f"line {79_601 + (suffix == '.csv')}: this row"):
        partita.read(path)


def test_edge_list_with_header_like_first_row_round_trips(tmp_path):
    partita.write(Graph.from_edges(["from", "a,b"], ["to", "to"]), tmp_path / "a.txt")
    assert partita.read(tmp_path / "a.txt").names.tolist() == ["a,b", "from", "to"]
