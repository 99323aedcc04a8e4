"""Exhaustive enumeration of the clusterings and partitions of a few vertices."""

from collections import Counter


def enumerate_clusterings(n):
    """Yield each clustering of `n` vertices once, with labels numbered by first occurrence."""
    if n == 0:
        yield []
        return
    for labels in enumerate_clusterings(n - 1):
        for label in range(max(labels, default=-1) + 2):
            yield [*labels, label]


def enumerate_balanced_partitions(n, k):
    """Yield each partition into `k` non-empty parts of at most ceil(n / k) vertices once."""
    max_part_size = -(-n // k)
    for labels in enumerate_clusterings(n):
        if max(labels) == k - 1 and max(Counter(labels).values()) <= max_part_size:
            yield labels
