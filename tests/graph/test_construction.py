"""Construction and validation of a `Graph` from arrays, edge lists and matrices."""

from collections import defaultdict

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from partita import Graph
from support.graphs import build_graph, get_edges, make_power_law_graph
from support.strategies import small_graphs

SYMMETRIZE_FUNCTIONS = {"max": max, "sum": sum, "mean": lambda weights: sum(weights) / len(weights)}
EDGE_ROWS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(-3, 3)), max_size=14)


def sum_weights_by_direction(rows):
    """Return, for each vertex pair, the total weight of each direction that occurs in `rows`."""
    directed_weights = defaultdict(lambda: defaultdict(int))
    for u, v, weight in rows:
        directed_weights[min(u, v), max(u, v)][u] += weight
    return {pair: list(weights.values()) for pair, weights in directed_weights.items()}


def assert_merged_or_rejected(make_graph, directed_weights, symmetrize):
    if symmetrize is None and any(len(set(weights)) > 1 for weights in directed_weights.values()):
        with pytest.raises(ValueError, match=r"edge \(\d, \d\).*symmetrize="):
            make_graph()
    else:
        expected = {
            pair: SYMMETRIZE_FUNCTIONS[symmetrize or "max"](weights)
            for pair, weights in directed_weights.items()
        }
        assert get_edges(make_graph()) == expected


@given(EDGE_ROWS, st.sampled_from([None, *SYMMETRIZE_FUNCTIONS]))
def test_edge_list_duplicates_are_merged_by_symmetrize(rows, symmetrize):
    sources, targets, weights = np.array(rows, int).reshape(-1, 3).T
    directed_weights = sum_weights_by_direction(rows)
    assert_merged_or_rejected(
        lambda: Graph.from_edges(sources, targets, weights, symmetrize=symmetrize),
        directed_weights,
        symmetrize,
    )
    unweighted = Graph.from_edges(sources, targets, symmetrize=symmetrize)
    assert get_edges(unweighted) == dict.fromkeys(directed_weights, 1)
    assert unweighted.m == len(directed_weights)
    assert unweighted.merged == len(rows) - len(directed_weights)


@given(EDGE_ROWS, st.sampled_from([None, *SYMMETRIZE_FUNCTIONS]))
def test_matrix_duplicates_are_merged_by_symmetrize(rows, symmetrize):
    rows = sorted(rows, key=lambda row: row[0])
    sources, indices, weights = np.array(rows, np.int32).reshape(-1, 3).T.copy()
    indptr, original_arrays = np.searchsorted(sources, range(6)), (indices.tolist(), weights.tolist())
    directed_weights = sum_weights_by_direction(rows)
    if symmetrize != "max":
        directed_weights = {
            (u, v): pair_weights if u == v else [*pair_weights, 0][:2]
            for (u, v), pair_weights in directed_weights.items()
        }
    assert_merged_or_rejected(
        lambda: Graph.from_csr(indptr, indices, weights, symmetrize=symmetrize), directed_weights, symmetrize
    )
    assert (indices.tolist(), weights.tolist()) == original_arrays


@given(st.permutations([0.1, 0.2, 0.3, 1e16, -1e16, 0.7]))
def test_sum_of_duplicate_weights_is_independent_of_row_order(weights):
    def merge_duplicates(weights):
        return get_edges(Graph.from_edges([0] * 6, [1] * 6, weights))

    assert merge_duplicates(weights) == merge_duplicates(sorted(weights))


@given(small_graphs(), st.sampled_from(["csr", "csc", "coo"]))
def test_scipy_matrix_round_trips(instance, sparse_format):
    assert get_edges(Graph(build_graph(*instance).to_scipy().asformat(sparse_format))) == instance.edges


@pytest.mark.parametrize("index_type", [np.int32, np.int64, np.uint8, np.uint64, ">i4", float])
@pytest.mark.parametrize("weight_type", [np.int8, np.uint32, np.int64, np.float16, np.float32, ">f8"])
def test_from_csr_accepts_any_numeric_dtype(index_type, weight_type):
    indptr, indices = np.array([0, 1, 3, 4], index_type), np.array([1, 0, 2, 1], index_type)
    graph = Graph.from_csr(indptr, indices, np.array([2, 2, 3, 3], weight_type))
    assert get_edges(graph) == {(0, 1): 2, (1, 2): 3}


def test_single_asymmetric_arc_in_large_matrix_is_detected():
    matrix = make_power_law_graph(40_000, 200_000, weighted=True).to_scipy().copy()
    u, v = 30_000, matrix.indices[matrix.indptr[30_000]]
    matrix.data[matrix.indptr[u]] += 1e-8
    with pytest.raises(ValueError, match=rf"edge \({min(u, v)}, {max(u, v)}\) has weight"):
        Graph(matrix)


def test_duplicate_int8_weights_do_not_overflow():
    matrix = sparse.coo_array((np.full(4, 100, np.int8), ([0, 0, 1, 1], [1, 1, 0, 0])))
    assert get_edges(Graph(matrix)) == {(0, 1): 200}


def test_string_names_are_preserved():
    graph = Graph.from_edges(["7", "007", "é"], np.array(["é", "7", "a b"]))
    assert graph.names.tolist() == ["007", "7", "a b", "é"]
    assert set(get_edges(graph)) == {(1, 3), (0, 1), (2, 3)}


def test_unweighted_keeps_vertex_weights_and_sizes():
    graph = Graph.from_edges(
        [0], [1], [-2.5], vertex_weights=[[1, 2], [3, 4]], vertex_sizes=[0.5, 1]
    ).unweighted()
    assert (graph.vertex_weights.tolist(), graph.vertex_sizes.tolist()) == ([[1, 2], [3, 4]], [0.5, 1])
    assert get_edges(graph) == {(0, 1): 1}


@pytest.mark.parametrize(
    ("make_graph", "message"),
    [
        (lambda: Graph([[0, 1], [0, 0]]), r"edge \(0, 1\) is listed in this direction only.*symmetrize="),
        (lambda: Graph([[0, 0], [1, 0]]), r"edge \(1, 0\) is listed in this direction only"),
        (lambda: Graph(np.roll(np.eye(4), 1, 0)), "in this direction only"),
        (lambda: Graph([[0, np.nan], [np.nan, 0]]), r"edge \(0, 1\) has weight NaN"),
        (lambda: Graph([[0, 1e308], [1e308, 0]]), "sum of the edge weights overflows a 64-bit float"),
        (lambda: Graph(np.ones((2, 3))), r"square, but this has shape \(2, 3\)"),
        (lambda: Graph([[1]], symmetrize="min"), "symmetrize must be"),
        (lambda: Graph([[1]], [1, 2]), "vertex_weights has 2 entries, but the graph has 1"),
        (lambda: Graph([[1]], [-1]), r"vertex_weights\[0\] is -1"),
        (lambda: Graph([[1]], vertex_sizes=[np.inf]), r"vertex_sizes\[0\] is inf"),
        (lambda: Graph.from_csr([], []), "indptr is empty"),
        (lambda: Graph.from_csr([1, 1], [0]), "must start at 0"),
        (lambda: Graph.from_csr([0, 2], [0]), "indptr ends at 2, but indices has 1"),
        (lambda: Graph.from_csr([0, 9, 2], [1, 0]), "indptr decreases from 9 to 2 at index 2"),
        (lambda: Graph.from_csr([0, -1, 2], [1, 0]), "indptr decreases from 0 to -1"),
        (lambda: Graph.from_csr([0, 1, 2], [1, 2**32]), r"indices\[1\] is 4294967296"),
        (lambda: Graph.from_csr([0, 1, 2], np.array([1, -1], np.int32)), r"indices\[1\] is -1"),
        (lambda: Graph.from_csr([0, 1, 2], [1, 0], [1]), "1 weights for 2 indices"),
        (lambda: Graph.from_edges([0, 1], [1]), "2 sources but 1 targets"),
        (lambda: Graph.from_edges([0, -1], [1, 1]), r"sources\[1\] is -1"),
        (lambda: Graph.from_edges([0], [5], n=3), r"targets\[0\] is 5"),
        (lambda: Graph.from_edges([0], [1.5]), r"targets\[0\] is 1.5"),
        (lambda: Graph.from_edges([0], [10**12]), "at most 2147483647 vertices"),
        (lambda: Graph.from_edges([2**70], [1]), "1180591620717411303424 is out of range"),
        (lambda: Graph.from_edges(["a", None], ["b", "c"]), r"sources\[1\] is missing"),
        (lambda: Graph.from_edges([0, 1], [1, 2], [1, np.inf]), r"edge \(1, 2\) in row 1 has weight inf"),
        (lambda: Graph.from_edges([0, 0], [1, 1], [2**62, 2**62]), "sum overflows 64 bits"),
        (lambda: Graph.from_edges(["a", "b"], ["b", "a"], [1, 2]), r"edge \(a, b\) has weight 1 .* and 2"),
    ],
)
def test_invalid_input_reports_index(make_graph, message):
    with pytest.raises(ValueError, match=message):
        make_graph()


@pytest.mark.parametrize(
    "make_graph", [lambda: Graph("a.graph"), lambda: Graph([[1j]]), lambda: Graph.from_edges(["a"], [1])]
)
def test_unsupported_input_type_raises_type_error(make_graph):
    with pytest.raises(TypeError):
        make_graph()


def compute_kernel(dtype):
    """Return an RBF kernel matrix whose evaluation order makes it asymmetric by rounding errors."""
    points = np.random.default_rng(0).normal(3, 1, (60, 5)).astype(dtype)
    norms = (points**2).sum(axis=1)
    return np.exp(-((norms[:, None] - 2 * points @ points.T) + norms) / 5)


@pytest.mark.parametrize(
    "matrix",
    [
        abs(np.corrcoef(np.random.default_rng(0).random((60, 9)))),
        compute_kernel(np.float64),
        compute_kernel(np.float32),
        1e-200 * compute_kernel(np.float64),
        np.array([[4, 1e-16, -1], [0, 4, -1], [-1, -1, 4]]),
        np.array([[4e9, 1e-7, -1], [-2e-7, 4e9, -1], [-1, -1, 4]]),
    ],
)
def test_asymmetry_within_rounding_error_is_averaged(matrix):
    assert (matrix != matrix.T).any()
    sparse_matrix = sparse.csr_array(matrix)
    float64_matrix = matrix.astype(float)
    assert np.array_equal(Graph(sparse_matrix).to_scipy().toarray(), (float64_matrix + float64_matrix.T) / 2)
    assert np.array_equal(sparse_matrix.toarray(), matrix)


@pytest.mark.parametrize(
    "matrix",
    [
        [[0, 1], [1 + 1e-8, 0]],
        [[0, 1e-30], [2e-30, 0]],
        [[0, 1e-30], [0, 0]],
        [[1e15, 1, 0], [2, 0, 1], [0, 1, 0]],
        [[0, 2**60], [2**60 + 1, 0]],
    ],
)
def test_asymmetry_beyond_rounding_error_is_rejected_at_any_scale(matrix):
    with pytest.raises(ValueError, match="not symmetric"):
        Graph(matrix)


def test_reversed_rows_that_differ_by_rounding_error_are_one_edge():
    assert get_edges(Graph.from_edges([0, 1], [1, 0], [0.1 + 0.2, 0.3])) == {(0, 1): pytest.approx(0.3)}


def test_from_neighbors_accepts_only_positional_adjacency_lists():
    neighbors = [[1], (2, 0), np.array([1]), []]
    graph = Graph.from_neighbors(neighbors, [[5], [7, 5], [7], []], [1, 2, 3, 4])
    assert (get_edges(graph), graph.vertex_weights.tolist()) == ({(0, 1): 5, (1, 2): 7}, [1, 2, 3, 4])
    for adjacency_lists in neighbors, [[1], [0]], np.array(neighbors, object):
        with pytest.raises(ValueError, match=r"Graph\.from_neighbors"):
            Graph(adjacency_lists)
    with pytest.raises(ValueError, match="as long as its list of neighbors"):
        Graph.from_neighbors(neighbors, [[5], [7], [5, 7], []])
    for named_adjacency in {1: [0], 0: [1]}, pd.Series({1: [0], 0: [1]}), [{1: 5}, {0: 5}]:
        with pytest.raises(TypeError, match="a list for each vertex"):
            Graph.from_neighbors(named_adjacency)


def test_a_mixture_of_integers_and_integral_floats_holds_indices():
    graph = Graph.from_edges([0, 5.0], [1, 2])
    assert (graph.n, graph.names) == (6, None)
    assert get_edges(graph) == {(0, 1): 1, (2, 5): 1}


def test_two_weight_columns_are_ambiguous_even_beside_a_score_column():
    table = {"source": [0], "target": [1], "weight": [2], "w": [3], "score": [4]}
    with pytest.raises(ValueError, match="cannot infer the weight column"):
        Graph.from_table(table)


def test_a_list_of_pairs_is_not_a_table():
    with pytest.raises(TypeError, match="must be a pandas, Polars or Arrow table, not list"):
        Graph.from_table([(0, 1), (1, 2)])


def test_unsigned_and_signed_integer_edge_weights_can_be_mixed():
    source = nx.Graph([(0, 1, {"weight": np.uint64(3)}), (1, 2)])
    assert get_edges(Graph(source)) == {(0, 1): 3, (1, 2): 1}
