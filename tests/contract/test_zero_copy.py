"""A canonical CSR matrix is borrowed, and corrupting it afterwards never crashes a solver."""

import gc

import numpy as np
import pytest
from scipy import sparse

import partita
from contract.solvers import SOLVERS
from partita import Graph
from support.graphs import make_grid


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.int32])
def test_canonical_csr_matrix_is_borrowed(dtype):
    matrix = 3 * make_grid(20).to_scipy().astype(dtype)
    exported = Graph(matrix).to_scipy()
    assert all(
        np.shares_memory(getattr(matrix, name), getattr(exported, name))
        for name in ("indptr", "indices", "data")
    )


def test_read_only_memory_mapped_arrays_are_borrowed_and_kept_alive(tmp_path):
    matrix = make_grid(20).to_scipy()
    for name in ("indptr", "indices"):
        np.save(tmp_path / name, getattr(matrix, name))
    mapped = [np.load(tmp_path / f"{name}.npy", mmap_mode="r") for name in ("indptr", "indices")]
    graph = Graph.from_csr(*mapped)
    assert np.shares_memory(graph.to_scipy().indices, mapped[1])
    del mapped
    gc.collect()
    assert np.array_equal(partita.partition(graph, 4).labels, partita.partition(matrix, 4).labels)


@pytest.mark.parametrize("side", [12, 260])
@pytest.mark.parametrize("array_name", ["indptr", "indices", "data"])
@pytest.mark.parametrize("corruption", ["out of range", "in range", "zero"])
def test_array_corrupted_after_validation_gives_value_error_or_result(side, array_name, corruption, capfd):
    matrix = sparse.csr_array(2 * make_grid(side).to_scipy(), dtype=np.int32)
    graph, mutated_array, rng = Graph(matrix), getattr(matrix, array_name), np.random.default_rng(0)
    low, high = {"out of range": (-(2**31), 2**31), "in range": (0, graph.n), "zero": (0, 1)}[corruption]
    mutated_array[1:-1:3] = rng.integers(low, high, len(mutated_array[1:-1:3]))
    messages = []
    for call in [*SOLVERS.values(), lambda graph: partita.evaluate(graph, np.arange(graph.n) % 3)]:
        try:
            call(graph)
        except ValueError as error:
            messages.append(str(error))
    assert all("changed after it was built" in error for error in messages)
    assert messages or corruption != "out of range" or array_name == "data"
    assert capfd.readouterr() == ("", "")
