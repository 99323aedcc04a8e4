"""Input graphs of the golden cases. They avoid NumPy's generators, whose streams can change."""

from functools import cache

import numpy as np

from partita import Graph

GRID_SIDE = 240


def hash_to_unit_interval(count, stream):
    """`count` reproducible values in [0, 1), from the SplitMix64 finalizer."""
    bits = (np.arange(1, count + 1, dtype=np.uint64) + np.uint64(stream << 32)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (bits >> np.uint64(11)).astype(float) / 2.0**53


def hash_to_integers(count, bound, stream):
    return (hash_to_unit_interval(count, stream) * bound).astype(np.int64)


def make_mesh_edges(side):
    """A grid in which about half of the cells have a diagonal."""
    ids = np.arange(side * side).reshape(side, side)
    corners = ids[:-1, :-1].ravel()
    corners = corners[hash_to_unit_interval(len(corners), 1) < 0.5]
    sources = np.concatenate([ids[:-1].ravel(), ids[:, :-1].ravel(), corners])
    return sources, np.concatenate([ids[1:].ravel(), ids[:, 1:].ravel(), corners + side + 1])


def make_irregular_edges(vertex_count, edge_count, group_size=50):
    """Skewed degrees. 70% of the edges stay within groups, whose vertex IDs are interleaved."""
    group_count = vertex_count // group_size
    draws = hash_to_unit_interval(edge_count, 2)
    sources = (draws * draws * vertex_count).astype(np.int64)
    internal = sources % group_count + group_count * hash_to_integers(edge_count, group_size, 3)
    is_internal = hash_to_unit_interval(edge_count, 4) < 0.7
    targets = np.where(is_internal, internal, hash_to_integers(edge_count, vertex_count, 5))
    return sources, targets, is_internal


def make_mesh(side=GRID_SIDE):
    return Graph.from_edges(*make_mesh_edges(side))


def make_irregular_graph(vertex_count=30_000, edge_count=150_000):
    sources, targets, _ = make_irregular_edges(vertex_count, edge_count)
    return Graph.from_edges(sources, targets, n=vertex_count, symmetrize="max")


def make_weighted_graph():
    """Float edge weights, integer vertex weights and vertex sizes."""
    sources, targets, _ = make_irregular_edges(20_000, 90_000)
    graph = Graph.from_edges(
        sources, targets, hash_to_unit_interval(len(sources), 6) + 0.1, 20_000, symmetrize="max"
    )
    return Graph(graph, 1 + hash_to_integers(graph.n, 9, 7), vertex_sizes=1 + hash_to_integers(graph.n, 3, 8))


def make_multi_constraint_mesh():
    graph = make_mesh()
    return Graph(graph, hash_to_integers(3 * graph.n, 5, 9).reshape(-1, 3))


def make_heavy_vertex_graph():
    """Few vertices of very unequal weights, for which balancing is a packing problem."""
    return Graph(make_mesh(8), 1 + hash_to_integers(64, 30, 10) * hash_to_integers(64, 30, 11))


def make_signed_graph(vertex_count=30_000, edge_count=150_000, group_size=50):
    sources, targets, is_internal = make_irregular_edges(vertex_count, edge_count, group_size)
    weights = hash_to_integers(edge_count, 9, 12) + np.where(is_internal, -2, -6)
    return Graph.from_edges(sources, targets, weights, vertex_count, symmetrize="max")


GENERATORS = {
    "mesh": make_mesh,
    "small_mesh": lambda: make_mesh(40),
    "tiny_mesh": lambda: make_mesh(4),
    "multi_constraint_mesh": make_multi_constraint_mesh,
    "heavy_vertices": make_heavy_vertex_graph,
    "irregular": make_irregular_graph,
    "small_irregular": lambda: make_irregular_graph(2000, 9000),
    "tiny_irregular": lambda: make_irregular_graph(150, 700),
    "weighted": make_weighted_graph,
    "signed": make_signed_graph,
    "small_signed": lambda: make_signed_graph(2000, 9000, 20),
    "dense_signed": lambda: make_signed_graph(120, 9000, 20),
    # More than 2¹⁹ vertices with scattered IDs: the size from which loops prefetch and ratings are hashed.
    "large_irregular": lambda: make_irregular_graph(600_000, 1_200_000),
}


@cache
def get_graph(name):
    return GENERATORS[name]()
