"""After a borrowed array is mutated, a call returns the value for the original graph or raises ValueError."""

import pickle

import numpy as np
import pytest
from scipy import sparse

import partita
from partita import Graph, measures
from support.graphs import get_edges, make_grid

MUTATION_MESSAGE = "changed after it was built"


def build_matrix(side, is_weighted):
    matrix = sparse.csr_array(make_grid(side).to_scipy(), dtype=float, copy=True)
    rows, columns = matrix.nonzero()
    matrix.data += is_weighted * ((rows + columns) % 5)
    return matrix


def scale_weights(matrix):
    matrix.data *= 1000


def swap_two_weights(matrix):
    """Preserve the sum, the extremes and the symmetry of the weights."""
    matrix[0, 1], matrix[1, 2] = matrix[1, 0], matrix[2, 1] = matrix[1, 2], matrix[0, 1]


def rewire_two_edges(matrix):
    """Produce a valid graph with the same degrees."""
    order = np.array([0, 2, 1, *range(3, matrix.shape[0])])
    rewired = matrix[order][:, order].sorted_indices()
    matrix.indices[:], matrix.indptr[:] = rewired.indices, rewired.indptr


def remove_edge(matrix):
    matrix[0, 1] = matrix[1, 0] = 0
    matrix.eliminate_zeros()


def write_and_read_bytes(graph, path):
    partita.write(graph, path)
    return path.read_bytes()


GRAPH_CALLS = {
    "evaluate": lambda graph, _: partita.evaluate(graph, np.arange(graph.n) % 3),
    "partition": lambda graph, _: partita.partition(graph, 4, balance_edges=True, imbalance=0.1).value,
    "communities": lambda graph, _: partita.communities(graph).value,
    "resolution_sweep": lambda graph, _: partita.resolution_sweep(graph, [1])[0].value,
    "correlation_clustering": lambda graph, _: partita.correlation_clustering(graph).value,
    "mix_clustering": lambda graph, _: partita.mix_clustering(graph).summary(),
    "pivot": lambda graph, _: partita.pivot(graph).value,
    "lower_bound": lambda graph, _: partita.lower_bound(graph).value,
    "bad_triangles": lambda graph, _: partita.bad_triangles(graph).tolist(),
    "to_scipy": lambda graph, _: get_edges(graph),
    "unweighted": lambda graph, _: get_edges(graph.unweighted()),
    "Graph": lambda graph, _: get_edges(Graph(graph, np.ones(graph.n))),
    "pickle": lambda graph, _: get_edges(pickle.loads(pickle.dumps(graph))),
    "write_metis": lambda graph, directory: write_and_read_bytes(graph, directory / "a.graph"),
    "write_csv": lambda graph, directory: write_and_read_bytes(graph, directory / "a.csv"),
}
LAZY_ATTRIBUTES = {
    "cut": (lambda graph: partita.partition(graph, 4), lambda result: result.value),
    "summary": (lambda graph: partita.partition(graph, 4), lambda result: result.summary()),
    "quotient": (lambda graph: partita.partition(graph, 4), lambda result: get_edges(result.quotient())),
    "halo": (
        lambda graph: partita.partition(graph, 4),
        lambda result: result.halo(result.labels[1]).tolist(),
    ),
    "subgraph": (
        lambda graph: (result := partita.partition(graph, 4), result.halo(0))[0],
        lambda result: get_edges(result.subgraph(result.labels[1], halo=True)),
    ),
    "modularity": (partita.communities, lambda result: result.value),
    "agreements": (partita.correlation_clustering, lambda result: result.agreements),
    "gap": (partita.pivot, lambda result: result.gap),
}

every_mutation = pytest.mark.parametrize(
    "mutate", [scale_weights, swap_two_weights, rewire_two_edges, remove_edge]
)
both_weightings = pytest.mark.parametrize("is_weighted", [False, True])


def assert_original_value_or_error(compute, expected, mutate, is_weighted):
    """An unweighted graph does not borrow the weight array, so mutating that array is not an error."""
    if not is_weighted and mutate in (scale_weights, swap_two_weights):
        assert compute() == expected
    else:
        with pytest.raises(ValueError, match=MUTATION_MESSAGE):
            compute()


@every_mutation
@both_weightings
@pytest.mark.parametrize("call", GRAPH_CALLS)
def test_call_after_mutation_gives_original_value_or_error(call, is_weighted, mutate, tmp_path):
    matrix = build_matrix(12, is_weighted)
    graph, expected = Graph(matrix), GRAPH_CALLS[call](Graph(matrix.copy()), tmp_path)
    mutate(matrix)
    assert_original_value_or_error(lambda: GRAPH_CALLS[call](graph, tmp_path), expected, mutate, is_weighted)


@every_mutation
@both_weightings
@pytest.mark.parametrize("attribute", LAZY_ATTRIBUTES)
def test_lazy_attribute_after_mutation_gives_original_value_or_error(attribute, is_weighted, mutate):
    matrix, (solve, read_attribute) = build_matrix(12, is_weighted), LAZY_ATTRIBUTES[attribute]
    result, expected = solve(matrix), read_attribute(solve(matrix.copy()))
    mutate(matrix)
    assert_original_value_or_error(lambda: read_attribute(result), expected, mutate, is_weighted)


@pytest.mark.parametrize("array_name", ["indptr", "indices", "data"])
@pytest.mark.parametrize("index", [1, 40_000, -2])
def test_single_mutated_entry_of_large_graph_is_detected_until_restored(array_name, index):
    matrix = build_matrix(260, True)
    graph, labels = Graph(matrix), np.arange(260**2) % 3
    expected = measures.edge_cut(graph, labels)
    getattr(matrix, array_name)[index] += 1
    with pytest.raises(ValueError, match=MUTATION_MESSAGE):
        measures.edge_cut(graph, labels)
    getattr(matrix, array_name)[index] -= 1
    assert measures.edge_cut(graph, labels) == expected


def test_mutation_in_progress_callback_raises_value_error():
    matrix = build_matrix(12, True)
    with pytest.raises(ValueError, match=MUTATION_MESSAGE):
        partita.communities(matrix, progress=lambda *_: scale_weights(matrix))


def test_arrays_owned_by_graph_are_read_only():
    matrix = Graph.from_edges([0, 1], [1, 2], [2.0, 3.0]).to_scipy()
    for array in matrix.indptr, matrix.indices, matrix.data:
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True
