"""The feasibility of a partition under each constraint of `partition`."""

from fractions import Fraction
from math import ceil, floor

NOT_FIXED = -1
FLOAT_WEIGHT_TOLERANCE = Fraction(1, 10**12)


def find_components(n, edges, labels):
    """Return the vertex sets of the connected components that remain when the cut edges are removed."""
    components = {v: {v} for v in range(n)}
    for u, v in edges:
        if labels[u] == labels[v] and components[u] is not components[v]:
            components[u] |= components[v]
            components.update(dict.fromkeys(components[v], components[u]))
    return [components[v] for v in range(n) if v == min(components[v])]


def are_parts_connected(n, edges, labels):
    """Return whether each part is connected within each connected component of the graph."""
    part_components = find_components(n, edges, labels)
    for graph_component in find_components(n, edges, [0] * n):
        parts = [labels[min(component)] for component in part_components if component <= graph_component]
        if len(parts) > len(set(parts)):
            return False
    return True


def compute_max_part_weights(weights, targets, epsilon):
    """Return the maximum weight of each part: (1 + epsilon) times its target weight.

    With integer `weights`, the target weight is rounded up and the product is rounded down.
    """
    total_weight, factor = sum(map(Fraction, weights)), 1 + Fraction(str(epsilon))
    target_weights = [total_weight * target / sum(targets) for target in targets]
    if all(weight == int(weight) for weight in weights):
        return [floor(factor * ceil(target_weight)) for target_weight in target_weights]
    return [factor * target_weight * (1 + FLOAT_WEIGHT_TOLERANCE) for target_weight in target_weights]


def make_feasibility_check(
    n, edges, k, constraint_weights, imbalance, targets=None, min_weight=0, fixed=None, connected=False
):
    """Return a predicate that tells whether labels satisfy all constraints.

    `constraint_weights` has a list of vertex weights, and `imbalance` a number, for each balance constraint.
    `targets` are integers. `min_weight` applies to the first constraint. If all weights are 0, vertex
    counts are balanced.
    """
    if not any(map(any, constraint_weights)):
        constraint_weights = [[1] * n]
    max_part_weights = [
        compute_max_part_weights(weights, targets or [1] * k, epsilon)
        for weights, epsilon in zip(constraint_weights, imbalance, strict=False)
    ]

    def is_feasible(labels):
        if len(set(labels)) < k:
            return False
        if fixed and any(part not in (NOT_FIXED, label) for part, label in zip(fixed, labels, strict=True)):
            return False
        for constraint, weights in enumerate(constraint_weights):
            min_part_weight = min_weight if constraint == 0 else 0
            for part in range(k):
                part_weight = sum(Fraction(weights[v]) for v in range(n) if labels[v] == part)
                if not min_part_weight <= part_weight <= max_part_weights[constraint][part]:
                    return False
        return not connected or are_parts_connected(n, edges, labels)

    return is_feasible
