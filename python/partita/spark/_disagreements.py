"""The cost of a correlation clustering, computed by joins without collecting any edges."""

import math

from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from partita._common.validation import check_non_negative
from partita.spark._frames import (
    RowCheck,
    cast_id_columns,
    check_dataframe,
    check_no_nulls,
    find_duplicate_id,
    get_column,
    validate_rows,
)


def disagreements(
    edges: DataFrame,
    clusters: DataFrame,
    src: str = "src",
    dst: str = "dst",
    *,
    weight: str | None = None,
    signed: bool = False,
    absent: float | None = None,
) -> float:
    """Compute the value of ``partita.measures.disagreements`` for the graph of ``edges``.

    Parameters
    ----------
    edges : DataFrame
        One row for each pair. With ``weight``, the rows of a pair in one direction are summed, and the sums
        of the two directions must be equal.
    clusters : DataFrame
        The columns ``id`` and ``cluster``, with one row for each vertex.
    src, dst : str, default "src" and "dst"
        The columns of ``edges`` with the ids of the two endpoints.
    weight : str, optional
        The column of ``edges`` with the weights. By default every edge has the weight 1.
    signed : bool, default False
        Whether weights may be negative.
    absent : float, optional
        The cost of joining a pair that ``edges`` does not list. The default is 1, or 0 if ``signed``.

    Returns
    -------
    float
        The weight of the positive edges between clusters, plus the absolute weight of the negative edges
        within clusters, plus ``absent`` for each unlisted pair within a cluster.

    Raises
    ------
    TypeError
        If a table is not a DataFrame, or the ids are neither all integers nor all text.
    ValueError
        If a value is null, a vertex is not in ``clusters`` exactly once, or a weight is invalid.
    """
    check_dataframe("edges", edges)
    check_dataframe("clusters", clusters)
    source_id, target_id, vertex_id = cast_id_columns([(edges, src), (edges, dst), (clusters, "id")])
    absent = int(not signed) if absent is None else check_non_negative("absent", absent)
    check_no_nulls(edges, [src, dst] if weight is None else [src, dst, weight])
    check_no_nulls(clusters, ["id", "cluster"])
    labels = clusters.select(vertex_id.alias("id"), get_column(clusters, "cluster"))
    if duplicate := find_duplicate_id(labels):
        raise ValueError(f"clusters has the id {duplicate['id']!r} more than once")

    arc_weight = sql.first(sql.lit(1)) if weight is None else sql.sum(get_column(edges, weight))
    arcs = (
        edges.where(source_id != target_id)
        .groupBy(source_id.alias("source"), target_id.alias("target"))
        .agg(arc_weight.alias("arc_weight"))
    )
    pairs = arcs.groupBy(
        sql.least("source", "target").alias("u"), sql.greatest("source", "target").alias("v")
    )
    labeled_pairs = pairs.agg(
        sql.min("arc_weight").alias("min_weight"), sql.max("arc_weight").alias("max_weight")
    )
    for endpoint in "u", "v":
        labeled_pairs = labeled_pairs.join(labels.toDF(endpoint, f"cluster_{endpoint}"), endpoint, "left")
    edge_cost, joined_edge_count = _sum_edge_costs(labeled_pairs, signed)
    return edge_cost + absent * (_count_joined_pairs(labels) - joined_edge_count)


def _sum_edge_costs(labeled_pairs: DataFrame, signed: bool) -> tuple[float, int]:
    """Validate the pairs, and return their total cost and the number of them that lie within a cluster."""
    weight = sql.col("min_weight")
    is_joined = sql.col("cluster_u") == sql.col("cluster_v")
    checks = [
        RowCheck(is_joined.isNull(), "an endpoint of an edge is not in clusters"),
        RowCheck(~(sql.abs(weight) < math.inf), "a weight is not finite"),
        RowCheck(weight != sql.col("max_weight"), "the two directions of a pair differ in weight"),
        RowCheck((weight < 0) & sql.lit(not signed), "a weight is negative", "pass signed=True"),
    ]
    total_cost = sql.sum(sql.when(is_joined != (weight > 0), sql.abs(weight)))
    try:
        validate_rows(labeled_pairs.persist(), checks)
        cost, joined_count = labeled_pairs.agg(total_cost, sql.count_if(is_joined)).collect()[0]
    finally:
        labeled_pairs.unpersist()
    return cost or 0, joined_count  # The SQL sum of no values is null.


def _count_joined_pairs(labels: DataFrame) -> int:
    """Count the vertex pairs within clusters, in Python integers, which cannot overflow."""
    sizes = labels.groupBy("cluster").agg(sql.count("*").alias("size"))
    size_histogram = sizes.groupBy("size").count().collect()
    return sum(math.comb(size, 2) * cluster_count for size, cluster_count in size_histogram)
