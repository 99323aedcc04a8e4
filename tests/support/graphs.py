"""Deterministic graph generators, and conversion between `Graph` and the edge dict of `reference`.

Further keyword arguments are passed to `Graph.from_edges`.
"""

import numpy as np
from scipy import sparse

from partita import Graph


def build_graph(n, edges, **options):
    """Return the graph of `n` vertices with `edges`, a dict from vertex pairs to weights."""
    sources, targets = np.array(list(edges), int).reshape(-1, 2).T
    return Graph.from_edges(sources, targets, list(edges.values()), n, **options)


def get_edges(graph):
    """Return the dict from each edge (u, v) with u <= v to its weight."""
    matrix = sparse.triu(graph.to_scipy()).tocoo()
    pairs = zip(matrix.row.tolist(), matrix.col.tolist(), strict=True)
    return dict(zip(pairs, matrix.data.tolist(), strict=True))


def make_grid(row_count, column_count=None, **options):
    """Return a grid in row-major order, which is square unless `column_count` is given."""
    ids = np.arange(row_count * (column_count or row_count)).reshape(row_count, -1)
    sources = np.concatenate([ids[:-1].ravel(), ids[:, :-1].ravel()])
    targets = np.concatenate([ids[1:].ravel(), ids[:, 1:].ravel()])
    return Graph.from_edges(sources, targets, **options)


def make_power_law_graph(n, m, weighted=False, **options):
    """Return a graph of `m` sampled edges with skewed degrees, loops, isolated vertices and shuffled IDs."""
    rng = np.random.default_rng(0)
    sources, targets = rng.permutation(n)[(rng.random((2, m)) ** 3 * n).astype(int)]
    weights = rng.random(m) if weighted else None
    return Graph.from_edges(sources, targets, weights, n, symmetrize="sum", **options)


def make_star(leaf_count):
    """Return a star whose center is vertex 0."""
    return Graph.from_edges(np.zeros(leaf_count, int), np.arange(1, leaf_count + 1))
