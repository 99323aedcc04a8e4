"""Generators of typical and edge-case graphs with approximately `m` edges."""

from math import isqrt
from typing import NamedTuple

import numpy as np


class EdgeList(NamedTuple):
    n: int
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None


def _build_grid(n):
    """Returns the vertex count of a square grid, and its horizontal, vertical and diagonal edges."""
    side = max(isqrt(n), 2)
    ids = np.arange(side * side, dtype=np.int32).reshape(side, side)
    pairs = (ids[:, :-1], ids[:, 1:]), (ids[:-1], ids[1:]), (ids[:-1, :-1], ids[1:, 1:])
    return side * side, [np.stack([sources.ravel(), targets.ravel()]) for sources, targets in pairs]


def generate_mesh(_rng, m):
    n, edges = _build_grid(m // 3 + 2 * isqrt(m) // 3)
    return EdgeList(n, *np.hstack(edges))


def generate_network(rng, m):
    """Generates skewed degrees and shuffled vertex IDs, with 75% of the edges in blocks of 200 vertices."""
    n = max(m // 8, 30)

    def sample_skewed(high):
        return np.minimum(rng.random(m, np.float32) ** 2 * high, high - 1).astype(np.int32)

    sources = sample_skewed(n)
    intra_block_targets = np.minimum(sources // 200 * 200 + sample_skewed(min(200, n)), n - 1)
    ids = rng.permutation(n).astype(np.int32)
    return EdgeList(
        n,
        ids[sources],
        ids[np.where(rng.random(m, np.float32) < 0.25, sample_skewed(n), intra_block_targets)],
    )


def generate_star(_rng, m):
    return EdgeList(m + 1, np.zeros(m, np.int32), np.arange(1, m + 1))


def generate_path(_rng, m):
    return EdgeList(m + 1, np.arange(m), np.arange(1, m + 1))


def generate_near_clique(rng, m):
    n = isqrt(2 * m * 100 // 95) + 1
    pairs = np.stack(np.triu_indices(n, 1))
    return EdgeList(n, *pairs[:, rng.random(pairs.shape[1]) < 0.95])


def generate_tiny_components(_rng, m):
    """Generates copies of a 10-edge component: two 4-cycles with chords and a common edge, and one leaf."""
    component = np.array([[0, 1, 2, 3, 0, 2, 4, 5, 2, 5], [1, 2, 3, 0, 2, 4, 5, 3, 5, 6]])
    return EdgeList(m // 10 * 7, *(component[:, None] + 7 * np.arange(m // 10)[:, None]).reshape(2, -1))


def generate_mostly_isolated(rng, m):
    n, sources, targets, _ = generate_network(rng, m)
    ids = rng.choice(20 * n, n, replace=False)
    return EdgeList(20 * n, ids[sources], ids[targets])


def generate_bipartite(rng, m):
    """Generates a user-item graph in which the item degrees are skewed."""
    user_count, item_count = m // 5, max(m // 200, 10)
    return EdgeList(
        user_count + item_count,
        rng.integers(user_count, size=m),
        user_count + (rng.random(m) ** 3 * item_count).astype(int),
    )


def generate_roads(rng, m):
    """Generates a road-like graph: a grid with a third of its edges deleted and the others subdivided."""
    n, (rows, columns, _) = _build_grid(3 * m // 8)
    grid_edges = np.hstack([rows, columns])
    grid_edges = grid_edges[:, rng.random(grid_edges.shape[1]) < 2 / 3]
    midpoints = n + np.arange(grid_edges.shape[1])
    ids = np.argsort(np.argsort(np.append(np.arange(n), grid_edges[0]), kind="stable"))
    return EdgeList(len(ids), ids[grid_edges.ravel()], ids[np.tile(midpoints, 2)])


def generate_heavy_tails(rng, m):
    n, sources, targets, _ = generate_mesh(rng, m)
    return EdgeList(n, sources, targets, rng.pareto(0.8, len(sources)) + 0.01)


TYPICAL_GRAPHS = {"mesh": generate_mesh, "network": generate_network}
EDGE_CASE_GRAPHS = {
    "star": generate_star,
    "path": generate_path,
    "near-clique": generate_near_clique,
    "tiny components": generate_tiny_components,
    "mostly isolated": generate_mostly_isolated,
    "bipartite": generate_bipartite,
    "roads": generate_roads,
    "heavy tails": generate_heavy_tails,
    "k = n/2": generate_mesh,
}
GENERATORS = TYPICAL_GRAPHS | EDGE_CASE_GRAPHS
