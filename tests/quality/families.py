"""Structured graphs with known good solutions, large enough for many parallel tasks, in five vertex orders.

Counts are powers of two on purpose: related vertices then lie at the same offset of different tasks.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

PART_COUNT = 8


@dataclass(frozen=True)
class Instance:
    """A graph, and the labels of an optimal or planted solution for each objective."""

    matrix: sparse.csr_array
    communities: np.ndarray
    """For modularity."""
    clusters: np.ndarray
    """For correlation clustering of the complete instance."""
    parts: np.ndarray
    """For the cut of `PART_COUNT` balanced parts."""

    @property
    def vertex_count(self):
        return self.matrix.shape[0]

    def permute(self, order):
        """The instance in which vertex `order[i]` has the index i."""
        matrix = self.matrix[order][:, order]
        matrix.sort_indices()
        return Instance(matrix, self.communities[order], self.clusters[order], self.parts[order])


def build_matrix(vertex_count, sources, targets):
    """The symmetric pattern of the listed pairs, without loops."""
    sources, targets = np.ravel(sources).astype(np.int32), np.ravel(targets).astype(np.int32)
    is_edge = sources != targets
    ends = sources[is_edge], targets[is_edge]
    listed = sparse.coo_array((np.ones(is_edge.sum()), ends), shape=(vertex_count, vertex_count))
    return sparse.csr_array((listed + listed.T > 0).astype(float))


def build_instance(matrix, groups):
    """An instance in which `groups` is the solution, and runs of consecutive groups are the parts."""
    return Instance(matrix, groups, groups, groups * PART_COUNT // (groups.max() + 1))


def build_strided_copies(copy_count, edges):
    """Disjoint copies of a small graph, in which vertex j of copy i has the index j * copy_count + i."""
    sources, targets = np.array(list(edges)).T[:, :, None] * copy_count + np.arange(copy_count)
    vertex_count = targets.max() + 1
    return build_instance(build_matrix(vertex_count, sources, targets), np.arange(vertex_count) % copy_count)


def build_matching():
    return build_strided_copies(1 << 16, [(0, 1)])


def build_strided_cliques():
    return build_strided_copies(1 << 13, combinations(range(6), 2))


def build_bipartite_blocks():
    return build_strided_copies(1 << 13, product(range(4), range(4, 8)))


def build_ring_of_cliques(clique_count=1 << 11, clique_size=12):
    ids = np.arange(clique_count * clique_size).reshape(clique_count, clique_size)
    first, second = np.triu_indices(clique_size, 1)
    sources, targets = np.append(ids[:, first], ids[:, -1]), np.append(ids[:, second], np.roll(ids[:, 0], -1))
    cliques = ids.ravel() // clique_size
    # By the resolution limit, modularity prefers runs of this many cliques.
    run_length = round((clique_count / (len(first) + 1)) ** 0.5)
    return replace(
        build_instance(build_matrix(ids.size, sources, targets), cliques), communities=cliques // run_length
    )


def build_planted_partition(group_count=1 << 11, group_size=16):
    """Groups of density 0.8, and for each vertex one edge to a group of the same part."""
    rng = np.random.default_rng(0)
    ids = np.arange(group_count * group_size).reshape(group_count, group_size)
    first, second = (ids[:, ends] for ends in np.triu_indices(group_size, 1))
    is_kept, part_size = rng.random(first.shape) < 0.8, ids.size // PART_COUNT
    partners = ids // part_size * part_size + rng.integers(part_size, size=ids.shape)
    matrix = build_matrix(ids.size, np.append(first[is_kept], ids), np.append(second[is_kept], partners))
    return build_instance(matrix, ids.ravel() // group_size)


def build_stacked_layers():
    """Two copies of a planted partition, in which an edge of weight 3 couples the copies of a vertex."""
    layer = build_planted_partition(1 << 10)
    coupling = 3 * sparse.identity(layer.vertex_count)
    matrix = sparse.csr_array(sparse.bmat([[layer.matrix, coupling], [coupling, layer.matrix]]))
    # The coupled pairs are a deep local optimum of the complete instance: every merge of two gains 0 or less.
    clusters = np.tile(np.arange(layer.vertex_count), 2)
    return Instance(matrix, np.tile(layer.communities, 2), clusters, np.tile(layer.parts, 2))


def build_grid(side=256):
    ids = np.arange(side * side).reshape(side, side)
    rows, columns = np.divmod(ids.ravel(), side)
    matrix = build_matrix(ids.size, np.append(ids[1:], ids[:, 1:]), np.append(ids[:-1], ids[:, :-1]))
    tiles = rows // 32 * side + columns // 32
    # Each cluster saves at most one disagreement for two vertices, which a perfect matching attains.
    return Instance(matrix, tiles, ids.ravel() // 2, rows * 4 // side * 2 + columns * 2 // side)


def build_binary_tree(height=17):
    """A complete binary tree in heap order."""
    numbers = np.arange(1, 1 << height)
    depths = np.frexp(numbers)[1] - 1

    def get_subtrees(depth):
        """The vertices above `depth` join their leftmost subtree."""
        shift = depths - depth
        return np.where(shift >= 0, numbers >> shift.clip(0), numbers << (-shift).clip(0)) - (1 << depth)

    # The optimum is a maximum matching: from the leaves up, every other level matches its left children.
    is_matched_child = ((height - 1 - depths) % 2 == 0) & (numbers % 2 == 0)
    matching = np.where(is_matched_child, numbers // 2, numbers)
    matrix = build_matrix(len(numbers), numbers[1:] - 1, numbers[1:] // 2 - 1)
    return Instance(matrix, get_subtrees(height // 2), matching, get_subtrees(3))


def build_path(vertex_count=1 << 16):
    ids = np.arange(vertex_count)
    return replace(
        build_instance(build_matrix(vertex_count, ids[:-1], ids[1:]), ids // 2), communities=ids // 256
    )


FAMILIES: dict[str, Callable[[], Instance]] = {
    "matching": build_matching,
    "strided_cliques": build_strided_cliques,
    "stacked_layers": build_stacked_layers,
    "bipartite_blocks": build_bipartite_blocks,
    "grid": build_grid,
    "path": build_path,
    "tree": build_binary_tree,
    "ring_of_cliques": build_ring_of_cliques,
    "planted_partition": build_planted_partition,
}


def compute_breadth_first_order(matrix):
    """Component after component, each in breadth-first order from its lowest vertex."""
    components = csgraph.connected_components(matrix)[1]
    roots = np.unique(components, return_index=True)[1]
    hub = matrix.shape[0]
    sources, targets = matrix.nonzero()
    rooted = build_matrix(hub + 1, np.append(sources, roots), np.append(targets, np.full(len(roots), hub)))
    order = csgraph.breadth_first_order(rooted, hub, return_predecessors=False)[1:]
    return order[np.argsort(components[order], kind="stable")]


def compute_interleaved_order(matrix):
    """The even vertices and then the odd ones, so that consecutive vertices are half the graph apart."""
    return np.argsort(np.arange(matrix.shape[0]) % 2, kind="stable")


ORDERS = {
    "natural": lambda matrix: np.arange(matrix.shape[0]),
    "shuffled": lambda matrix: np.random.default_rng(1).permutation(matrix.shape[0]),
    "breadth_first": compute_breadth_first_order,
    "degree_sorted": lambda matrix: np.argsort(-np.diff(matrix.indptr), kind="stable"),
    "interleaved": compute_interleaved_order,
}


@cache
def get_instances(family):
    """The instance of a family in each vertex order, by the name of the order."""
    natural = FAMILIES[family]()
    return {name: natural.permute(compute_order(natural.matrix)) for name, compute_order in ORDERS.items()}
