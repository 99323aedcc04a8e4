"""Sequential PIVOT, its seeded vertex order, and the numbering of clusters."""

from collections import Counter

import xxhash

SPARK_HASH_SEED = 42


def compute_seeded_order(ids, seed):
    """Return the vertex indices sorted by Spark's `xxhash64(seed, id)`, with ties broken by ID.

    Spark hashes each 64-bit argument with the previous digest as its seed, and the result is signed.
    """

    def compute_sort_key(v):
        digest = SPARK_HASH_SEED
        for argument in (seed, ids[v]):
            digest = xxhash.xxh64_intdigest((argument % 2**64).to_bytes(8, "little"), digest)
        return digest - 2**64 * (digest >= 2**63), ids[v]

    return sorted(range(len(ids)), key=compute_sort_key)


def assign_pivots(n, edges, order):
    """Return the pivot of each vertex when the vertices are visited in `order`."""
    neighbors = [[] for _ in range(n)]
    for (u, v), weight in edges.items():
        if weight > 0:
            neighbors[u].append(v)
            neighbors[v].append(u)
    pivots = [None] * n
    for v in order:
        if pivots[v] is None:
            for u in [v, *neighbors[v]]:
                if pivots[u] is None:
                    pivots[u] = v
    return pivots


def renumber_by_size(labels):
    """Number the clusters by decreasing size, with ties broken by the lowest vertex."""
    # A Counter iterates in order of first occurrence, and the sort is stable.
    sizes = Counter(labels)
    numbers = {label: number for number, label in enumerate(sorted(sizes, key=lambda label: -sizes[label]))}
    return [numbers[label] for label in labels]
