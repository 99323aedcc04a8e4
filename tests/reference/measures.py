"""The measures in exact rational arithmetic, computed by enumerating all vertex pairs.

A function that has the name of one in `partita.measures` is its reference.
"""

from fractions import Fraction
from itertools import combinations
from math import ceil, comb, floor


def _to_fractions(edges):
    return {pair: Fraction(weight) for pair, weight in edges.items()}


def list_clusters(labels):
    return [{v for v, vertex_label in enumerate(labels) if vertex_label == label} for label in set(labels)]


def _list_pairs(n, labels, joined):
    """Return the pairs within clusters if `joined`, and otherwise the pairs between clusters."""
    return [(u, v) for u, v in combinations(range(n), 2) if (labels[u] == labels[v]) == joined]


def _get_max_weight(edges):
    return max((weight for weight in _to_fractions(edges).values() if weight > 0), default=1)


def _compute_volume(edges, cluster):
    return sum(weight * ((u in cluster) + (v in cluster)) for (u, v), weight in _to_fractions(edges).items())


def _compute_boundary_weight(edges, cluster):
    return sum(weight for (u, v), weight in _to_fractions(edges).items() if (u in cluster) != (v in cluster))


def _sum_weights(edges, pairs):
    return sum(Fraction(edges.get(pair, 0)) for pair in pairs)


def _sum_missing_weights(edges, pairs):
    """Return the weight that `pairs` lack to the maximum edge weight."""
    return len(pairs) * _get_max_weight(edges) - _sum_weights(edges, pairs)


def _divide(numerator, denominator, default):
    """Return the exact quotient, or `default` if `denominator` is 0."""
    return Fraction(numerator) / denominator if denominator else default


def edge_cut(n, edges, labels):
    return _sum_weights(edges, _list_pairs(n, labels, joined=False))


def compute_communication_volumes(n, edges, labels, sizes):
    def get_adjacent_parts(v):
        return {labels[u] for u in range(n) if (min(u, v), max(u, v)) in edges} - {labels[v]}

    return [
        sum(Fraction(sizes[v]) * len(get_adjacent_parts(v)) for v in part) for part in list_clusters(labels)
    ]


def _get_effective_weights(weights):
    """Return `weights` as fractions, or unit weights if all are 0."""
    return [Fraction(weight) for weight in weights] if any(weights) else [Fraction(1)] * len(weights)


def _compute_target_weight(weights, k):
    """Return the total weight divided by `k`, rounded up if all weights are integers."""
    target_weight = sum(weights) / k
    return ceil(target_weight) if all(weight.denominator == 1 for weight in weights) else target_weight


def compute_part_weights(labels, weights):
    weights = _get_effective_weights(weights)
    return [sum(weights[v] for v in part) for part in list_clusters(labels)]


def imbalance(labels, weights, k):
    return (
        max(compute_part_weights(labels, weights))
        / _compute_target_weight(_get_effective_weights(weights), k)
        - 1
    )


def compute_max_part_weight(weights, k, epsilon):
    weights = _get_effective_weights(weights)
    max_part_weight = (1 + Fraction(str(epsilon))) * _compute_target_weight(weights, k)
    return floor(max_part_weight) if all(weight.denominator == 1 for weight in weights) else max_part_weight


def coverage(n, edges, labels):
    internal_pairs = [(u, v) for u, v in edges if labels[u] == labels[v]]
    return _divide(_sum_weights(edges, internal_pairs), _sum_weights(edges, edges), 1)


def modularity(n, edges, labels, resolution=1):
    total_weight = _sum_weights(edges, edges)
    if total_weight == 0:
        return 0
    expected_coverage = sum(_compute_volume(edges, cluster) ** 2 for cluster in list_clusters(labels)) / (
        4 * total_weight**2
    )
    return coverage(n, edges, labels) - Fraction(resolution) * expected_coverage


def cpm(n, edges, labels, resolution):
    internal_pairs = _list_pairs(n, labels, joined=True)
    return _sum_weights(edges, internal_pairs) - Fraction(resolution) * len(internal_pairs)


def mirror_coverage(n, edges, labels):
    all_pairs = list(combinations(range(n), 2))
    return _divide(
        _sum_missing_weights(edges, _list_pairs(n, labels, joined=False)),
        _sum_missing_weights(edges, all_pairs),
        1,
    )


def performance(n, edges, labels):
    correct_weight = _sum_weights(edges, _list_pairs(n, labels, joined=True)) + _sum_missing_weights(
        edges, _list_pairs(n, labels, joined=False)
    )
    return _divide(correct_weight, comb(n, 2) * _get_max_weight(edges), 1)


def min_density(n, edges, labels):
    return min(
        _divide(
            _sum_weights(edges, combinations(sorted(cluster), 2)),
            comb(len(cluster), 2) * _get_max_weight(edges),
            1,
        )
        for cluster in list_clusters(labels)
    )


def _compute_average_cut_ratio(n, edges, labels, compute_size):
    ratios = [
        _divide(
            _compute_boundary_weight(edges, cluster),
            min(compute_size(cluster), compute_size(set(range(n)) - cluster)),
            0,
        )
        for cluster in list_clusters(labels)
    ]
    return Fraction(sum(ratios), len(ratios))


def average_conductance(n, edges, labels):
    return _compute_average_cut_ratio(n, edges, labels, lambda cluster: _compute_volume(edges, cluster))


def average_expansion(n, edges, labels):
    return _compute_average_cut_ratio(n, edges, labels, len)


def disagreements(n, edges, labels, absent=1):
    get_weight = _to_fractions(edges).get
    separation_cost = sum(max(get_weight(pair, 0), 0) for pair in _list_pairs(n, labels, joined=False))
    return separation_cost + sum(
        max(-get_weight(pair, -Fraction(absent)), 0) for pair in _list_pairs(n, labels, joined=True)
    )


def agreements(n, edges, labels, absent=1):
    total_cost = sum(abs(Fraction(edges.get(pair, absent))) for pair in combinations(range(n), 2))
    return total_cost - disagreements(n, edges, labels, absent)
