"""Seeded graph generators. Each returns a symmetric CSR matrix without self-loops."""

import numpy as np
from scipy import sparse, spatial


def build_symmetric_matrix(n, sources, targets, weights=None):
    """Drops self-loops, adds the weights of duplicate edges, and takes the maximum over both directions.

    Without `weights`, every edge has weight 1.
    """
    is_not_loop = sources != targets
    data = np.ones(is_not_loop.sum(), bool) if weights is None else weights[is_not_loop]
    endpoints = sources[is_not_loop].astype(np.int32), targets[is_not_loop].astype(np.int32)
    matrix = sparse.csr_array((data, endpoints), shape=(n, n))
    matrix = matrix.maximum(matrix.T).astype(np.int32)
    matrix.sort_indices()
    return matrix


def _sample_points(rng, n, dimensions):
    """Returns uniform points in the leaf order of a k-d tree, so that vertex IDs have spatial locality."""
    points = rng.random((n, dimensions))
    return points[spatial.KDTree(points).indices]


def generate_delaunay(rng, n, dimensions, shuffled=False):
    indptr, targets = spatial.Delaunay(_sample_points(rng, n, dimensions)).vertex_neighbor_vertices
    ids = rng.permutation(n) if shuffled else np.arange(n)
    return build_symmetric_matrix(n, np.repeat(ids, np.diff(indptr)), ids[targets])


def generate_geometric(rng, n):
    """Generates a random geometric graph with the radius of the DIMACS instances, 0.55 sqrt(ln n / n)."""
    pairs = spatial.KDTree(_sample_points(rng, n, 2)).query_pairs(
        0.55 * np.sqrt(np.log(n) / n), output_type="ndarray"
    )
    return build_symmetric_matrix(n, *pairs.T)


def generate_grid(_rng, side):
    ids = np.arange(side**3).reshape(side, side, side)
    sources = np.concatenate([np.delete(ids, -1, axis).ravel() for axis in range(3)])
    targets = np.concatenate([np.delete(ids, 0, axis).ravel() for axis in range(3)])
    return build_symmetric_matrix(side**3, sources, targets)


def generate_rmat(rng, scale, edges_per_vertex):
    """Generates an R-MAT graph with the Graph 500 probabilities and 2^`scale` vertices, isolated ones too."""
    sources, targets = np.zeros((2, edges_per_vertex << scale), np.int32)
    for _ in range(scale):
        quadrant = rng.choice(np.arange(4, dtype=np.int32), len(sources), p=[0.57, 0.19, 0.19, 0.05])
        sources, targets = 2 * sources + quadrant // 2, 2 * targets + quadrant % 2
    return build_symmetric_matrix(1 << scale, sources, targets)


def generate_block_model(rng, n, edge_count, block_count=400, mixing=0.25):
    """Generates a block model with power-law degrees and block sizes, and shuffled vertex IDs.

    With probability `mixing`, the target of an edge is sampled from all vertices instead of the
    block of its source.
    """
    cumulative_sizes = np.cumsum(rng.pareto(2.0, block_count) + 1)
    block_offsets = np.concatenate([[0], (cumulative_sizes / cumulative_sizes[-1] * n).astype(int)])
    cumulative_degrees = np.concatenate([[0], np.cumsum(np.minimum(rng.pareto(1.5, n) + 1, n**0.5))])

    def sample_vertices(low, high):
        return np.searchsorted(cumulative_degrees, rng.uniform(low, high, edge_count), "right") - 1

    sources = sample_vertices(0, cumulative_degrees[-1])
    block = np.searchsorted(block_offsets, sources, "right") - 1
    intra_block_targets = sample_vertices(
        cumulative_degrees[block_offsets[block]], cumulative_degrees[block_offsets[block + 1]]
    )
    targets = np.where(
        rng.random(edge_count) < mixing, sample_vertices(0, cumulative_degrees[-1]), intra_block_targets
    )
    ids = rng.permutation(n)
    return build_symmetric_matrix(n, ids[sources], ids[targets])


def generate_nearest_neighbors(rng, n, neighbor_count=15, dimensions=8, blob_count=40):
    """Generates the nearest-neighbor graph of overlapping Gaussian blobs.

    Weights decrease with distance. They are integers of at most 100, because the peers require integers.
    """
    centers = rng.normal(0, 2, (blob_count, dimensions))
    points = centers[rng.integers(blob_count, size=n)] + rng.normal(size=(n, dimensions))
    distances, targets = spatial.KDTree(points).query(points, range(2, neighbor_count + 2), workers=-1)
    weights = np.ceil(100 * np.exp(-2 * (distances / distances[:, -1:]) ** 2)).astype(np.int32)
    return build_symmetric_matrix(
        n, np.repeat(np.arange(n), neighbor_count), targets.ravel(), weights.ravel()
    )


def _sample_entities(rng, n, mean_size):
    """Returns the sorted entity IDs of `n` records, and the endpoints of all same-entity record pairs."""
    entity = np.repeat(np.arange(n), rng.geometric(1 / mean_size, n))[:n]
    members = sparse.csr_array((np.ones(n, bool), (np.arange(n), entity)))
    pairs = sparse.triu(members @ members.T, 1).tocoo()
    return entity, pairs.row, pairs.col


def generate_noisy_cliques(rng, n, mean_size=5, deletion_rate=0.2, insertion_rate=0.2):
    """Generates disjoint cliques with shuffled vertex IDs, deletes some edges and inserts random ones."""
    _, sources, targets = _sample_entities(rng, n, mean_size)
    is_kept = rng.random(len(sources)) >= deletion_rate
    noise = rng.integers(n, size=(2, int(insertion_rate * len(sources))))
    ids = rng.permutation(n)
    return build_symmetric_matrix(
        n, ids[np.append(sources[is_kept], noise[0])], ids[np.append(targets[is_kept], noise[1])]
    )


def _build_signed_matrix(n, sources, targets, weights):
    """Scales `weights` by 100 to nonzero integers, which SCC requires. Keeps the first of duplicates."""
    weights = np.where(weights < 0, np.floor(100 * weights), np.floor(100 * weights) + 1).astype(np.int32)
    endpoints = np.minimum(sources, targets), np.maximum(sources, targets)
    first_indices = np.unique(endpoints[0].astype(np.int64) * n + endpoints[1], return_index=True)[1]
    upper = sparse.triu(
        sparse.coo_array(
            (weights[first_indices], (endpoints[0][first_indices], endpoints[1][first_indices])), shape=(n, n)
        ),
        1,
    )
    return sparse.csr_array(upper + upper.T)


def generate_match_scores(rng, n, pair_count):
    """Generates noisy match log-odds for same-entity pairs and for pairs that are close in blocking order."""
    entity, sources, targets = _sample_entities(rng, n, 3)
    candidates = rng.integers(n, size=pair_count - len(sources))
    sources, targets = (
        np.append(sources, candidates),
        np.append(targets, (candidates + rng.integers(1, 200, len(candidates))) % n),
    )
    ids = rng.permutation(n)
    weights = rng.normal(np.where(entity[sources] == entity[targets], 3, -4), 2.5)
    return _build_signed_matrix(n, ids[sources], ids[targets], weights)


def generate_voxel_affinities(rng, side, segment_count=500):
    """Generates a 3-D grid whose noisy weights have mean 1 inside Voronoi cells and mean -1 between them."""
    cell = spatial.KDTree(side * rng.random((segment_count, 3))).query(np.argwhere(np.ones((side,) * 3)))[1]
    edges = sparse.triu(generate_grid(rng, side)).tocoo()
    return _build_signed_matrix(
        side**3, edges.row, edges.col, rng.normal(np.where(cell[edges.row] == cell[edges.col], 1, -1), 1)
    )


def generate_uniform(rng, n, edge_count, weighted=False):
    return build_symmetric_matrix(
        n, *rng.integers(n, size=(2, edge_count)), rng.integers(1, 1000, edge_count) if weighted else None
    )
