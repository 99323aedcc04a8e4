"""`read` on delimited edge tables: detection of the delimiter, the header and the columns."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import partita
from formats.inputs import CSV_EDGES, CSV_NAMES, CSV_TEXT
from partita._io.rows import read_prefix
from support.graphs import get_edges

CSV_ROWS = [["007", '"Doe, Zoë"', "1.5"], ["7", '"Doe, Zoë"', "2"], ["New York", "7", "0.25"]]


def format_table(delimiter, header, transform_row=lambda *cells: cells):
    """Return `CSV_ROWS` as text, with `transform_row` applied to each and below `header` if there is one."""
    rows = [transform_row(*cells) for cells in CSV_ROWS]
    return "".join(delimiter.join(cells) + "\n" for cells in ([header, *rows] if header else rows))


@pytest.mark.parametrize("name", ["edges.csv", "edges.txt"])
@pytest.mark.parametrize(
    "text",
    [
        CSV_TEXT,
        "\ufeff" + CSV_TEXT.replace("\n", "\r\n"),
        CSV_TEXT.replace("\n7", "\n\n,,\n  \n7").rstrip(),
        "Roads, as of May,\n\n" + CSV_TEXT,
        "# exported\nRoads\n" + CSV_TEXT.replace("source,target,weight", "FROM, To ,Weight"),
        format_table(",", None),
        format_table("\t", ["node_1", "node_2", "w"]),
        format_table(
            ";", ["Source", "Target", "Score"], lambda u, v, w: (u, v.strip('"'), w.replace(".", ","))
        ),
        format_table(";", None, lambda u, v, w: (u, v, w.replace(".", ","))),
        format_table(
            ",", ["", "weight", "note", "dst", "src", "km"], lambda u, v, w: ("0", w, '"a\nb"', v, u, "5")
        ),
    ],
)
def test_table_dialect_is_detected(write_file, name, text):
    graph = partita.read(write_file(name, text))
    assert (graph.names.tolist(), get_edges(graph)) == (CSV_NAMES, CSV_EDGES)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x,y,km,h\n1,2,5,6\n", {"source": "Y", "target": 1, "weight": "h"}, {(0, 1): 6}),
        ("1,2,5,1289241911\n", {"weight": 3}, {(0, 1): 5}),
        ("1 2 5 1289241911\n", {"weight": False}, {(0, 1): 1}),
        ("Edges\nyear  to  from  weight\n1999 1   2 5\n", {}, {(0, 1): 5}),
        ("source,target,timestamp,kind\n1,2,5,x\n", {}, {(0, 1): 1}),
        ("1:2:5\n", {"delimiter": ":"}, {(0, 1): 5}),
        ("1, 2\n2, 3\n", {}, {(0, 1): 1, (1, 2): 1}),
        ("source,target\n", {}, {}),
        (",u,v\n0,7,8\n", {}, {(0, 1): 1}),
        ("#ai,#ml\nrust,#ml\n", {}, {(0, 1): 1, (1, 2): 1}),
        ("# weight source target\n5 1 2\n", {}, {(0, 1): 5}),
        ('source, target\n"a", "b"\n"b", "c\xa0"\nc,a\n', {}, {(0, 1): 1, (0, 2): 1, (1, 2): 1}),
        ('"source" "target"\n"a a" "b"\n', {}, {(0, 1): 1}),
        ('a,b,"x\nd,e,f"\nb,c,y\n', {"weight": False}, {(0, 1): 1, (1, 2): 1}),
        pytest.param(f"# {'c' * 40}\n" * 3000 + "1,2", {}, {(0, 1): 1}, id="many comments"),
        ("a|b|0,5\nb|c|1,5\n", {}, {(0, 1): 0.5, (1, 2): 1.5}),
        ("a,b,\nb,c,\n", {}, {(0, 1): 1, (1, 2): 1}),
        ("a b {}\nb c {}\n", {}, {(0, 1): 1, (1, 2): 1}),
        ("node0 node1\nnode1 node2\n", {"header": False}, {(0, 1): 1, (1, 2): 1}),
        ("Edge list\nfrom to\na b\n", {"header": True}, {(0, 1): 1}),
    ],
)
def test_columns_are_selected_by_header_or_options(write_file, text, options, expected):
    assert get_edges(partita.read(write_file("edges.csv", text), **options)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV_TEXT + "\n,b,1\n", "line 6: the source is empty"),
        (CSV_TEXT + "a,b,\n", "line 5: the weight is empty.*weight=False"),
        (CSV_TEXT + "a,b,n/a\n", "line 5: the weight must be a finite number"),
        (CSV_TEXT + "a,b,1e999\n", "line 5: the weight must be a finite number"),
        ("1,2,3\n1,,2,3\n", "line 2: this row has 4"),
        ("1,2,3\n1 2,,3\n", "line 2: the target is empty"),
        (CSV_TEXT + "a,b\n", "line 5: this row has 2 field.*first has 3"),
        (CSV_TEXT + '"a\nb",c,1\n', "line 6: a name has a line break"),
        (CSV_TEXT.encode("latin-1"), "line 2: this is not UTF-8"),
        (CSV_TEXT.encode("utf-16"), "UTF-16"),
        ("source\ttarget\tweight\na\tb\t1,234\n", "line 2: the comma .* decimals or thousands"),
        ("source,target,km\na,b,5\n", r"line 1: cannot infer the weight column among the columns \['km'\]"),
        ("node0 node1\nnode1 node2\n", "line 2: cannot infer header"),
        ("node1,node2\nnode2,node3\n", "line 1: .*also occurs as a vertex name"),
        ("source,target\na,b\nsource,target\n", "line 1: .*also occurs as a vertex name"),
        ("gene1,gene2\nTP53,ATM\n", "line 1: cannot infer header"),
        ("who,whom,weight\na,b,1\n", "line 1: cannot infer header"),
        ('source,target,note\na,b,"x\nb,c,y\n', "line 2: a quote is not closed"),
        ("1 2 0,5\n2 3 1,5\n", "line 1: the weight must be a finite number"),
        ("source,target\n1,2.0\n2,1.0\n", "names 1 and 1.0 could be one vertex"),
        ("source,target,paid\na,b,5\n", "cannot infer the weight column"),
        ("a;b;1.234\nb;c;900\n", "line 1: the point .* decimals or thousands"),
        ("a,b,\n" * 300 + "b,c,5\n", "last column is empty at first"),
        ("a,b,x\n,c,y\n", "line 2: cannot infer header"),
        ('source,target,note\n1,2,"x\n2,3,y\n3,4,"z"\n', "line 2: a quote is not closed"),
        ('source,target,note\n1,2,"x\n2,3,""\n', "line 2: a quote is not closed"),
        ('# a,"x\n1,2\n"3",4\n4,5\n', "line 1: a quote is not closed"),
        ("source,target\n# id, id\n1,2\n2,3\n", "'# id' among numbers could start a comment"),
        ("% fat,b\nb,c\nc,d\n", "line 1: this row could be a comment or an edge"),
        ("a b 0,5\nb c 1,5\n", "line 1: the weight must be a finite number"),
        ('source, target\na, "b ""x"""\n', "line 2: a name with quotes in it follows a space"),
        ("source,target\n\ufeffa,b\n", "line 2: a name starts with a byte-order mark"),
        ("paper,cites\n1,2\n", "line 1: cannot infer header"),
        ("a\nb,c\nc,d\n", "line 1: an edge needs two columns"),
    ],
)
def test_invalid_csv_raises_value_error(write_file, text, message):
    with pytest.raises(ValueError, match=f"edges.csv: .*{message}"):
        partita.read(write_file("edges.csv", text))


NAME_FUNCTIONS = [
    lambda v: v * 1_000_003,
    lambda v: v - 2**40,
    lambda v: f"é{v}",
    lambda v: f'a long name, "{v}"',
]


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz"])
@pytest.mark.parametrize("note", ["", "a\n1,2,3,b"])
@pytest.mark.parametrize("get_name", NAME_FUNCTIONS)
def test_large_table_whose_weight_type_changes_in_late_rows_is_parsed(tmp_path, get_name, note, suffix):
    m, path = 60_000, tmp_path / f"large{suffix}"
    weights = [*range(m - 2000), *[2**40] * 1000, *[0.5] * 1000]
    rows = [(get_name(v), get_name(v // 2), weight, note) for v, weight in enumerate(weights, 1)]
    frame = pd.DataFrame(rows, columns=["source", "target", "weight", "note"], dtype=object)
    frame.to_csv(path, index=False)
    graph = partita.read(path, threads=1 if note else 3)
    names = graph.names.tolist()
    assert names == sorted(map(get_name, range(m + 1)))
    named_edges = {(names[u], names[v]): weight for (u, v), weight in get_edges(graph).items()}
    assert named_edges == {(min(u, v), max(u, v)): weight for u, v, weight, _ in rows}


NAME_CELLS = st.text('ab1é ,;"#', min_size=1, max_size=4).map(lambda text: f"<{text}>")


@given(
    st.lists(st.tuples(NAME_CELLS, NAME_CELLS, st.text('a,"\n ', max_size=3)), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_output_of_csv_writer_is_parsed(tmp_path_factory, rows, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("from", "to", "note"), *rows])
    graph = partita.read(path, weight=False)
    named_edges = {(graph.names[u], graph.names[v]) for u, v in get_edges(graph)}
    assert named_edges == {tuple(sorted(row[:2])) for row in rows}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.graph", "2 1 1\n2 5\n1 7\n"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 5\n2 1 7\n"),
        ("a.mtx", "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 5 7\n"),
        ("a.csv", "1,2,5\n2,1,7\n"),
        ("a.npz", ""),
    ],
)
def test_ignored_weights_need_not_be_symmetric(write_file, name, text):
    path = write_file(name, text)
    if not text:
        sparse.save_npz(path, sparse.coo_array([[0, 5], [7, 0]]))
    with pytest.raises(ValueError, match=r"not symmetric|complex"):
        partita.read(path)
    assert get_edges(partita.read(path, weight=False)) == {(0, 1): 1}


@pytest.mark.parametrize("indent", [b"", b" ", b"\t"])
def test_format_detection_reads_only_a_prefix_of_a_commented_file(indent):
    text = b"% a comment\n" + (indent + b"1 2\n") * 100_000
    assert len(read_prefix(io.BytesIO(text))) == 1 << 16
