"""The constraints under which partitioning is measured."""

from functools import cache

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, connected_components, dijkstra

CONSTRAINT_JOBS = ("degrees", "phases", "targets", "connected")
# The peers and the feasibility check use partita's default imbalance. METIS takes it in thousandths.
IMBALANCE = 0.03
METIS_UFACTOR = round(1000 * IMBALANCE)
PHASE_COUNT = 3
REGION_COUNT = 16


def _compute_voronoi_regions(matrix):
    """Labels each vertex by the nearest of `REGION_COUNT` random centers.

    Vertices that no center reaches form one additional region.
    """
    centers = np.random.default_rng(0).choice(matrix.shape[0], REGION_COUNT, replace=False)
    nearest = dijkstra(matrix, unweighted=True, indices=centers, min_only=True, return_predecessors=True)[2]
    return np.unique(nearest, return_inverse=True)[1]


@cache
def build_vertex_weights(job, instance):
    """Returns the vertex weights of `job`, with one column for each constraint, or None for unit weights."""
    matrix = instance.matrix
    n = matrix.shape[0]
    if job == "degrees":
        return np.column_stack([np.ones(n, int), np.diff(matrix.indptr)])
    if job == "phases":
        region_weights = np.random.default_rng(0).integers(0, 20, (REGION_COUNT + 1, PHASE_COUNT))
        return region_weights[_compute_voronoi_regions(matrix)]
    if job == "repartition":
        # A breadth-first ball of n / 5 vertices in the largest component becomes 20% heavier.
        components = connected_components(matrix)[1]
        largest_component = np.flatnonzero(components == np.bincount(components).argmax())
        center = np.random.default_rng(0).choice(largest_component)
        ball = breadth_first_order(matrix, center)[0][: n // 5]
        return np.where(np.isin(np.arange(n), ball), 6, 5)
    return None


def build_partition_options(job, k):
    """Returns the keyword arguments of `partita.partition` for `job`."""
    if job == "targets":
        return {"targets": 1 + np.arange(k) % 4}
    if job == "connected":
        return {"connected": True}
    return {}
