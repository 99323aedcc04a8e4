"""`read` on METIS, PACE, DIMACS and Matrix Market files and on edge lists."""

import bz2
import gzip
import lzma
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita
from support.graphs import get_edges, make_power_law_graph
from support.strategies import FLOAT_WEIGHTS, INTEGER_WEIGHTS, UNIT_WEIGHTS, fixed_length_lists, small_graphs

PATH_EDGES = {(0, 1): 1, (1, 2): 1}


@pytest.fixture(scope="module")
def shared_directory(tmp_path_factory):
    """A temporary directory for hypothesis tests, which cannot use the function-scoped `tmp_path`."""
    return tmp_path_factory.mktemp("files")


def to_optional_list(values):
    return None if values is None else values.tolist()


@given(
    st.sampled_from([UNIT_WEIGHTS, INTEGER_WEIGHTS, FLOAT_WEIGHTS]),
    st.booleans(),
    st.integers(0, 3),
    st.data(),
)
def test_metis_file_with_any_fmt_is_parsed(shared_directory, weight_kind, has_sizes, ncon, data):
    n, edges = data.draw(small_graphs([weight_kind]))
    has_edge_weights = weight_kind is not UNIT_WEIGHTS
    sizes = data.draw(fixed_length_lists(INTEGER_WEIGHTS, n))
    vertex_weights = data.draw(fixed_length_lists(fixed_length_lists(INTEGER_WEIGHTS, ncon), n))
    lines = ["% a comment", f"{n} {len(edges)} {has_sizes:d}{ncon > 0:d}{has_edge_weights:d} {ncon or ''}"]
    for v in range(n):
        fields = [sizes[v], *vertex_weights[v]] if has_sizes else [*vertex_weights[v]]
        arcs = [(sum(pair) - v, weight) for pair, weight in edges.items() if v in pair]
        for neighbor, weight in data.draw(st.permutations(arcs)):
            fields += [neighbor + 1, weight] if has_edge_weights else [neighbor + 1]
        lines.append(" ".join(map(str, fields)))
        if v == 1:
            lines.append("% between lines")
    (shared_directory / "any.graph").write_text("\n".join(lines) + "\n")
    graph = partita.read(shared_directory / "any.graph")
    assert (graph.n, get_edges(graph), graph.names) == (n, edges, None)
    assert to_optional_list(graph.vertex_sizes) == (sizes if has_sizes else None)
    expected_weights = [weights[0] if ncon == 1 else weights for weights in vertex_weights]
    assert to_optional_list(graph.vertex_weights) == (expected_weights if ncon else None)


def test_dimacs_fmt_100_allows_loops_and_repeated_edges(write_file):
    graph = partita.read(write_file("multi.graph", "3 5 100\n1 2 2\n1 1\n\n"))
    assert (graph.n, get_edges(graph), graph.vertex_sizes) == (3, {(0, 0): 1, (0, 1): 2}, None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("path.graph", "3 2\n2\n1 3\n2\n"),
        ("path.gr", "c a comment\np cep 3 2\n1 2\nc another\n3 2\n"),
        ("pace.txt", "p cep 3 2\n1 2\n3 2\n"),
        ("path.col", "c both directions\np edge 3 4\ne 1 2\ne 2 1\ne 3 2\ne 2 3\n"),
        ("path.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n% c\n3 3 2\n2 1\n3 2\n"),
        ("market.txt", "%%MatrixMarket matrix array integer general\n3 3\n0\n1\n0\n1\n0\n1\n0\n1\n0\n"),
        ("konect.txt", "% sym positive\n% 2 3 3\n1 2 1 998877\n2 3 1 998878\n"),
        ("listed.txt", "%%MatrixMarket matrix coordinate pattern symmetric\n%3 3 2\n2 1\n3 2\n"),
        ("multicut.txt", "MULTICUT\n1 2 1\n3 2 1\n"),
        ("path.txt", "# a comment\n1 2\n% another\n3 2\n2 1\n"),
        ("header.txt", "Source Target Weight\n1 2 1\n3 2 1.0\n"),
    ],
)
@pytest.mark.parametrize(
    "encode_file",
    [
        lambda text: ("", text),
        lambda text: ("", text.replace(b"\n", b"\r\n")),
        lambda text: ("", b"\xef\xbb\xbf" + text),
        lambda text: ("", text.replace(b" ", b" \t ").replace(b"\n", b" \n ")),
        lambda text: ("", text.rstrip()),
        lambda text: ("", b"\n" + text + b"\n\n"),
        lambda text: (".gz", gzip.compress(text[:9]) + gzip.compress(text[9:])),
        lambda text: (".bz2", bz2.compress(text)),
        lambda text: (".XZ", lzma.compress(text)),
    ],
)
def test_line_endings_whitespace_and_compression_are_handled(write_file, name, text, encode_file):
    suffix, content = encode_file(text.encode())
    assert get_edges(partita.read(write_file(name + suffix, content))) == PATH_EDGES


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("30 -5\n-5 9000000000\n", [-5, 30, 9000000000]),
        ("007 7\n7 +7\n", ["+7", "007", "7"]),
        ("Zoë p\np 1\n", ["1", "Zoë", "p"]),
        ("99999999999999999999 1\n", ["1", "99999999999999999999"]),
    ],
)
def test_vertex_names_are_preserved(write_file, text, names):
    assert partita.read(write_file("edges.txt", text)).names.tolist() == names


def test_pace_file_keeps_isolated_vertices(write_file):
    assert partita.read(write_file("few.gr", "p cep 4 1\n2 3\n")).names.tolist() == [1, 2, 3, 4]


def test_format_header_and_symmetrize_options_take_effect(write_file):
    graph = partita.read(write_file("a.txt", "Li,A\t\tLi,B\n"), format="edgelist")
    assert graph.names.tolist() == ["Li,A", "Li,B"]
    assert partita.read(write_file("a.txt", "u v\n1 2\n"), header=True).n == 2
    assert partita.read(write_file("a.txt", "from to\n1 2\n"), header=False).n == 4
    assert get_edges(partita.read(write_file("a.txt", "3 2\n2\n1 3\n2\n"), format="metis")) == PATH_EDGES
    assert get_edges(partita.read(write_file("a.txt", "a b 1\nb a 2\n"), symmetrize="mean")) == {(0, 1): 1.5}
    assert get_edges(partita.read(write_file("a.graph", "3 2\n2\n1 3\n\n"), symmetrize="max")) == PATH_EDGES


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("newline", "ending"), [("\n", "\n"), ("\r\n", ""), (" \n", "\n\n\n"), ("\n", "\n% end")]
)
def test_large_integer_metis_file_is_parsed_and_validated(write_file, weighted, newline, ending):
    # The last vertex's line is longer than a parser chunk. Half the lines are unsorted, and many are blank.
    rng = np.random.default_rng(0)
    sources, targets = np.append(
        rng.integers(70_000, size=(2, 40_000)), [[69_999] * 60_000, range(60_000)], 1
    )
    graph = partita.Graph.from_edges(
        sources, targets, rng.integers(2, 9, 100_000) if weighted else None, symmetrize="max"
    )
    matrix = graph.to_scipy()
    fields = [
        f"{u + 1} {w}" if weighted else str(u + 1)
        for u, w in zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True)
    ]
    body = (
        newline.join(
            " ".join(fields[start:end][:: 1 if start % 2 else -1]) for start, end in pairwise(matrix.indptr)
        )
        + ending
    )
    parsed = partita.read(write_file("big.graph", f"% c\n{graph.n} {graph.m} {weighted:d}\n{body}"))
    assert (parsed.n, (parsed.to_scipy() != matrix).nnz) == (graph.n, 0)
    for n, m, message in [
        (graph.n + 5, graph.m, "lines follow"),
        (graph.n - 1, graph.m, "line "),
        (graph.n, 5, "5 edges"),
    ]:
        with pytest.raises(ValueError, match=message):
            partita.read(write_file("big.graph", f"{n} {m} {weighted:d}\n{body}"))


def test_large_metis_file_with_decimals_and_comments_is_parsed(write_file, tmp_path):
    graph, path = make_power_law_graph(5000, 30_000, weighted=True), tmp_path / "written.graph"
    partita.write(graph, path)
    lines = path.read_text().splitlines(keepends=True)
    text = "".join(line + "% a comment\n" * (index % 700 == 0) for index, line in enumerate(lines))
    assert get_edges(partita.read(write_file("a.graph", text))) == get_edges(graph)
    with pytest.raises(ValueError, match="this is vertex 5001"):
        partita.read(write_file("b.graph", text + "1 0.5\n"))


def test_empty_graph_keeps_its_constraint_count(tmp_path):
    empty = partita.Graph.from_edges([], [], n=0, vertex_weights=np.ones((0, 3), int))
    partita.write(empty, tmp_path / "a.graph")
    assert partita.read(tmp_path / "a.graph").vertex_weights.shape == (0, 3)


def test_files_of_many_chunks_are_parsed(write_file):
    graph = make_power_law_graph(20_000, 90_000, weighted=True)
    matrix, edges = graph.to_scipy(), get_edges(graph)
    fields = [
        f"{u + 1} {weight}" for u, weight in zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True)
    ]
    lines = (" ".join(row) + "\n" for row in np.split(np.array(fields), matrix.indptr[1:-1]))
    path = write_file("big.graph", f"{graph.n} {graph.m} 1\n" + "".join(lines))
    assert get_edges(partita.read(path)) == edges
    for prefix in ["", "v"]:
        rows = [f"{prefix}{u} {prefix}{v} {weight}\n" for (u, v), weight in edges.items()]
        named_graph = partita.read(write_file("big.txt", "".join(rows)))
        ids = [int(str(name).lstrip("v")) for name in named_graph.names]
        parsed_edges = {
            tuple(sorted((ids[u], ids[v]))): weight for (u, v), weight in get_edges(named_graph).items()
        }
        assert parsed_edges == edges
    with pytest.raises(ValueError, match=f"line {len(rows) + 1}: the weight must be a finite number"):
        partita.read(write_file("big.txt", "".join(rows) + "a b c\n"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.graph", "", "empty"),
        ("a.graph", "3\n", "line 1: the header lacks the number of edges"),
        ("a.graph", "3 2 2\n", "line 1: fmt must be"),
        ("a.graph", "1 0 1 2\n\n", "line 1: ncon is 2, but fmt 001"),
        ("a.graph", "1000000000000 1\n2\n1\n", "line 1: a graph can have at most"),
        ("a.graph", "2000000000 1\n2\n1\n", "line 1: the header says 2000000000 vertices, but only 2 lines"),
        ("a.graph", "2 1\n2\n1\n1\n", "line 4: the header says 2 vertices"),
        ("a.graph", "% c\n3 5\n2\n1 3\n2\n", "line 2: the header says 5 edges, .* make 2 edges"),
        ("a.graph", "3 2\n2\n% c\n1 3\n\n", r"line 4: edge \(2, 3\) is listed in this direction only"),
        ("a.graph", "2 1\n0\n1\n", 'line 2: "0" is not a vertex number from 1 to 2'),
        ("a.graph", "2 1\n2 x\n1\n", 'line 2: "x" is not a vertex number'),
        ("a.graph", "2 1 1\n2 5\n1\n", "line 3: an edge weight is missing"),
        ("a.graph", "2 1 1\n2 nan\n1 nan\n", "line 2: an edge weight must be a finite number"),
        ("a.graph", "2 0 10\n1\n\n", "line 3: a vertex weight is missing"),
        ("a.graph", "2 0 10\n1\n-1\n", "line 3: a vertex weight is negative"),
        ("a.gr", "p cep 3 2\n1 2\n", "line 1: the header says 2 edges, but the file lists 1"),
        ("a.gr", "p cep 3 1\n1 4\n", 'line 2: "4" is not a vertex number'),
        ("a.gr", "p sp 3 1\na 1 2 7\n", "line 1: a PACE file starts with"),
        ("a.txt", "# nothing\n", "no edges"),
        ("a.txt", "1 2\n3\n", "line 2: .* has 1 field.*the first has 2"),
        ("a.txt", "1 2 1\n2 3\n", "line 2: .* has 2 field.*the first has 3"),
        ("a.txt", "1 2 inf\n", "line 1: the weight must be a finite number"),
        ("a.txt", "u v\n1 2\n", "line 1: cannot infer header.*header=True"),
        ("a.txt", "x y 1\ny x 2\n", r"edge \(x, y\) has weight 1 .*symmetrize="),
        ("a.txt", "1,2,2020-01-01 10:00\n", "line 1: the weight must be a finite number.*weight=False"),
        ("a.txt", "1\t\t5\n2\t\t6\n", "line 1: the target is empty"),
        ("a.txt", "1 2 3 4\n", r"line 1: cannot infer the weight column among the columns \[3, 4\].*weight="),
        ("a.txt", "% bip unweighted\n1 1\n", "line 1: .*bipartite"),
        ("a.col", "p edge 3 1\nn 1 5\n", 'line 2: an edge must be "e" and two'),
        ("a.col", "p edge 3 5\ne 1 2\n", "line 1: the header says 5 edges"),
        ("a.txt", "ann #rust\n#rust bob\n", 'line 1: the name "#rust" starts with a comment marker'),
        ("a.txt", "1 2\n\ufeff2 3\n", "line 2: .*byte-order mark"),
        ("a.graph", "% c\r2 1\r2\r1\r", "carriage return alone"),
        ("a.txt", "1 2\n".encode("utf-16"), "not UTF-8"),
        ("a.txt", "a b\nZoë b\n".encode("latin-1"), "line 2: a vertex name is not valid UTF-8"),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate real general\n% no size line\n",
            "as a Matrix Market file",
        ),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 2 1\n", "2 by 3.*square"),
        ("a.mtx", "%%MatrixMarket matrix coordinate complex general\n2 2 1\n1 2 1 1\n", "complex"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 3 1\n", "Line 3"),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate real general\n2 2 99999999999\n1 2 1\n",
            "more than the file",
        ),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n2 1 3\n",
            r"\(1, 2\).*symmetrize=",
        ),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 0,5\n", "line 3: .*','"),
        ("a.mtx", "%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 2 2.5\n", "line 3: "),
        ("a.npz", "1 2\n", "save_npz"),
        ("a.parquet", "1 2\n", "Parquet"),
        ("a.txt.gz", gzip.compress(b"1 2\n" * 99)[:-9], "cannot decompress"),
        ("a.txt.bz2", b"1 2\n", "cannot decompress"),
        ("a.txt.xz", lzma.compress(b"1 2\n")[:-9], "cannot decompress"),
    ],
)
def test_parse_error_reports_line_number(write_file, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        partita.read(write_file(name, content))


@given(
    st.sampled_from(["metis", "pace", "edgelist", "csv", "mtx", None]),
    st.text('0123 \n%#-.pce,;"\t', max_size=40),
)
def test_arbitrary_text_gives_graph_or_value_error(shared_directory, file_format, text):
    (shared_directory / "arbitrary").write_text(
        {"pace": "p cep ", "mtx": "%%MatrixMarket matrix coordinate real general\n"}.get(file_format, "")
        + text
    )
    try:
        graph = partita.read(shared_directory / "arbitrary", format=file_format)
    except ValueError:
        return
    assert partita.Graph(graph.to_scipy()).m == graph.m


def test_public_graphs_have_published_vertex_counts(data_directory):
    rows = [line.split("\t") for line in (data_directory / "sources.tsv").read_text().splitlines()]
    graph_rows = [row for row in rows if row[0].startswith(("walshaw", "dimacs10", "pace", "snap"))]
    assert graph_rows
    for name, vertex_count, *_ in graph_rows:
        assert partita.read(data_directory / name).n == int(vertex_count), name
