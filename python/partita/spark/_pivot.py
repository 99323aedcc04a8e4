"""PIVOT by rank prefixes (after Ghaffari et al., 2018).

The rank of a vertex is the signed 64-bit value ``xxhash64(seed, id)``. In each round, the driver collects the
edges within a prefix of the remaining vertices, at most ``max_local_edges`` of them, and the native solver
finds the pivots of that prefix. Joins then assign each neighbor of a pivot to its lowest-ranked pivot, and
remove the edges of the clustered vertices. If ``max_local_edges`` is about the number n of vertices, there
are O(log log n) rounds.
"""

from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from partita._common.arrays import Array
from partita._common.validation import check_integer, normalize_seed
from partita._correlation.pivot import pivot as pivot_locally
from partita._graph.graph import Graph
from partita.spark._frames import (
    DEFAULT_MAX_LOCAL_EDGES,
    cast_id_columns,
    check_dataframe,
    check_no_nulls,
    checkpoint_frame,
)

_MIN_RANK = -(2**63)
_MAX_RANK = 2**63 - 1
# A histogram of ranks has about 2**12 buckets, which the driver collects.
_HISTOGRAM_BITS = 12
# The search for a prefix ends when at most 1/8 of `max_local_edges` is unused, which saves Spark jobs.
_UNUSED_CAPACITY_DIVISOR = 8


def pivot(
    edges: DataFrame,
    src: str = "src",
    dst: str = "dst",
    *,
    seed: int = 0,
    max_local_edges: int = DEFAULT_MAX_LOCAL_EDGES,
    vertices: DataFrame | None = None,
    id: str = "id",
) -> DataFrame:
    """Cluster a graph with PIVOT.

    For integer ids, the clusters are those of ``partita.pivot`` with the same seed.

    Parameters
    ----------
    edges : DataFrame
        One row for each edge. Duplicate edges, reverse edges and loops have no effect.
    src, dst : str, default "src" and "dst"
        The columns with the ids of the two endpoints. The ids are all integers or all text.
    seed : int, default 0
        Selects the order of the vertices, which is that of ``xxhash64(seed, id)``.
    max_local_edges : int, default 5,000,000
        The maximum number of edges that the driver collects in one round.
    vertices : DataFrame, optional
        A table of further vertices, so that the result includes isolated ones.
    id : str, default "id"
        The id column of ``vertices``.

    Returns
    -------
    DataFrame
        The columns ``id`` and ``cluster``, which is the id of the cluster's pivot. Its ``summary`` has the
        number of ``rounds``, and ``most_local_edges``, the most edges that one round collected.

    Raises
    ------
    TypeError
        If a table is not a DataFrame, or the ids are neither all integers nor all text.
    ValueError
        If a column is missing, an id is null, or ``id`` is given without ``vertices``.
    """
    check_dataframe("edges", edges)
    id_columns = [(edges, src), (edges, dst)]
    if vertices is not None:
        check_dataframe("vertices", vertices)
        id_columns.append((vertices, id))
    elif id != "id":
        raise ValueError(f"id is {id!r}, but it names a column of vertices, which is None")
    u, v, *vertex_ids = cast_id_columns(id_columns)
    max_local_edges = check_integer("max_local_edges", max_local_edges, 1)
    seed = normalize_seed(seed)
    check_no_nulls(edges, [src, dst])
    distinct_edges = checkpoint_frame(
        edges.select(sql.least(u, v).alias("u"), sql.greatest(u, v).alias("v")).distinct()
    )
    all_vertices = distinct_edges.select(sql.explode(sql.array("u", "v")).alias("id"))
    if vertices is not None:
        check_no_nulls(vertices, [id])
        all_vertices = all_vertices.union(vertices.select(*vertex_ids))
    assignments, statistics = assign_non_pivots(distinct_edges, seed, max_local_edges)
    clusters = all_vertices.distinct().join(assignments, "id", "left")
    return clusters.select("id", sql.coalesce("cluster", "id").alias("cluster", metadata=statistics))


def assign_non_pivots(edges: DataFrame, seed: int, max_local_edges: int) -> tuple[DataFrame, dict[str, Any]]:
    """Return the ``id`` and the ``cluster`` of each vertex that is not a pivot, and the ``summary``.

    ``edges`` has the columns ``u`` and ``v``.
    """
    signed_seed = sql.lit((normalize_seed(seed) + 2**63) % 2**64 - 2**63).cast("long")
    rank_u, rank_v = sql.xxhash64(signed_seed, "u"), sql.xxhash64(signed_seed, "v")
    # Each edge is oriented from its lower rank to its higher rank, so only `u` can be the pivot of `v`.
    remaining_edges = edges.where("u != v").select(
        sql.when(rank_u < rank_v, sql.col("u")).otherwise(sql.col("v")).alias("u"),
        sql.when(rank_u < rank_v, sql.col("v")).otherwise(sql.col("u")).alias("v"),
    )
    assignments = [remaining_edges.limit(0).toDF("id", "cluster")]
    local_edge_counts = []
    first_rank = _MIN_RANK
    while (last_rank := _find_prefix_end(remaining_edges, rank_v, first_rank, max_local_edges)) is not None:
        prefix_edges = remaining_edges.where(rank_v <= last_rank)
        local_edges = prefix_edges.select(rank_u.alias("source"), rank_v.alias("target")).toArrow()
        non_pivot_ranks = edges.sparkSession.createDataFrame(
            pa.table({"rank": _find_non_pivots(local_edges)})
        )
        local_edge_counts.append(len(local_edges))
        del local_edges  # Otherwise the driver would hold the edges of two rounds at once.
        pivot_edges = remaining_edges.where(rank_u <= last_rank).join(
            sql.broadcast(non_pivot_ranks), rank_u == sql.col("rank"), "anti"
        )
        lowest_pivot = sql.min_by("u", rank_u).alias("cluster")
        round_assignments = checkpoint_frame(pivot_edges.groupBy(sql.col("v").alias("id")).agg(lowest_pivot))
        assignments.append(round_assignments)
        if last_rank == _MAX_RANK:
            break
        remaining_edges = _remove_incident_edges(remaining_edges.where(rank_u > last_rank), round_assignments)
        first_rank = last_rank + 1
    statistics = {"rounds": len(local_edge_counts), "most_local_edges": max(local_edge_counts, default=0)}
    return reduce(DataFrame.union, assignments), statistics


def _remove_incident_edges(edges: DataFrame, vertices: DataFrame) -> DataFrame:
    for endpoint in "u", "v":
        edges = edges.join(vertices.select(sql.col("id").alias(endpoint)), endpoint, "anti")
    return checkpoint_frame(edges.select("u", "v"))


def _find_prefix_end(edges: DataFrame, edge_rank: Column, first_rank: int, max_edge_count: int) -> int | None:
    """Return a rank such that nearly, and at most, ``max_edge_count`` edges have an ``edge_rank`` up to it.

    No ``edge_rank`` is below ``first_rank``. The result is ``_MAX_RANK`` if all edges fit, and None if there
    are no edges. Each iteration computes a histogram of the ranks from ``low`` to ``high``, and narrows that
    range to the first bucket that does not fit.
    """
    ranks, rank = edges.select(edge_rank.alias("rank")), sql.col("rank")
    low, high = first_rank, _MAX_RANK
    unused_capacity = max_edge_count
    while True:
        shift = max(0, (high - low).bit_length() - _HISTOGRAM_BITS)
        histogram = (
            ranks.where(rank.between(low, high)).groupBy(sql.shiftright(rank, shift)).count().collect()
        )
        if not histogram:
            return None
        for bucket, edge_count in sorted(histogram):
            if edge_count > unused_capacity:
                low, high = max(low, bucket << shift), min(high, ((bucket + 1) << shift) - 1)
                break
            unused_capacity -= edge_count
        else:
            return _MAX_RANK
        if shift == 0 or unused_capacity <= max_edge_count // _UNUSED_CAPACITY_DIVISOR:
            return low - 1


def _find_non_pivots(prefix_edges: Any) -> Array:
    """Return the ranks of the non-pivots, given an Arrow table of the ranks of the edges' endpoints."""
    if not len(prefix_edges):
        return np.zeros(0, np.int64)
    # The vertices are numbered in the order of their names, which are their ranks.
    graph = Graph.from_table(prefix_edges)
    return np.delete(np.asarray(graph.names), pivot_locally(graph, np.arange(graph.n)).centers)
