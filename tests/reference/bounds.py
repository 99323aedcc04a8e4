"""Bad triangles, and the lower bound that a packing certificate proves."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise


def sort_pair(u, v):
    return min(u, v), max(u, v)


def list_bad_triangles(n, edges):
    """Return each (center, u, v) in which `center` attracts u and v, and u does not attract v."""

    def is_attractive(u, v):
        return edges.get(sort_pair(u, v), 0) > 0

    return [
        (center, u, v)
        for center in range(n)
        for u, v in combinations(set(range(n)) - {center}, 2)
        if is_attractive(center, u) and is_attractive(center, v) and not is_attractive(u, v)
    ]


def compute_certified_bound(edges, absent, certificate):
    """Return the bound that `certificate` proves, or None if its items are not a feasible packing.

    A packing is feasible if the total amount on each pair is at most the cost of a disagreement on it.
    """
    loads, bound = Counter(), 0
    for (start, end), units in zip(pairwise(certificate.offsets), certificate.amounts.tolist(), strict=True):
        vertices, amount = certificate.vertices[start:end].tolist(), units * Fraction(certificate.unit)
        if len(set(vertices)) < len(vertices) or len(vertices) < 3 or amount < 0:
            return None
        if certificate.shape == "stars":
            center, *leaves = vertices
            attractive_pairs, repulsive_pairs = [(center, leaf) for leaf in leaves], combinations(leaves, 2)
            min_disagreement_count = len(leaves) - 1
        else:
            attractive_pairs, repulsive_pairs = pairwise(vertices), [(vertices[0], vertices[-1])]
            min_disagreement_count = 1
        for sign, pairs in (1, attractive_pairs), (-1, repulsive_pairs):
            for pair in pairs:
                loads[sort_pair(*pair), sign] += amount
        bound += amount * min_disagreement_count
    is_feasible = all(load <= sign * edges.get(pair, -absent) for (pair, sign), load in loads.items() if load)
    return bound if is_feasible else None


def list_charged_triangles(triangles, edges, order):
    """Return the bad triangles whose vertices are all unclustered when PIVOT selects one of them."""
    unclustered, charged = set(order), []
    for v in order:
        if v in unclustered:
            charged += [
                triangle for triangle in triangles if v in triangle and unclustered.issuperset(triangle)
            ]
            unclustered -= {v, *(u for u in unclustered if sort_pair(u, v) in edges)}
    return charged
