"""Splits scored pairs into subproblems that fit on one executor, and solves them in batches.

A subproblem is a connected component of the matches, because no cluster gains by spanning two of them. A
component with more than ``max_local_edges`` pairs is replaced by its PIVOT clusters, which loses quality.

A table of pairs has the columns ``u``, ``v`` and ``score``, where ``u`` and ``v`` are structs of id fields.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window, types
from pyspark.sql import functions as sql

from partita._linkage.clustering import cluster_pairs as cluster_pairs_locally
from partita._linkage.problem import CLUSTER_COLUMN
from partita.spark._components import find_components
from partita.spark._frames import checkpoint_frame
from partita.spark._pivot import assign_non_pivots

# The capacity of a batch in pairs, unless `max_local_edges` is lower or one subproblem is larger.
_MAX_BATCH_CAPACITY = 500_000
# A subproblem that exceeds 1/8 of the capacity gets its own batch.
_OWN_BATCH_DIVISOR = 8
# The other subproblems are assigned by hash. Their batches are half full on average, so few overflow.
_HASHED_BATCH_DIVISOR = 2


@dataclass(frozen=True)
class Decomposition:
    """The subproblems of a table of pairs."""

    subproblem_pairs: DataFrame
    """The pairs within subproblems that fit, with their ``subproblem`` and its ``pair_count``."""
    unsolved_records: DataFrame
    """The id and the cluster of each record of a PIVOT cluster that is still too large."""
    broken_component_count: int
    unsolved_cluster_count: int


def decompose_pairs(pairs: DataFrame, threshold: float, seed: int, max_local_edges: int) -> Decomposition:
    is_oversized = sql.col("pair_count") > max_local_edges
    components = find_components(_select_hashed_matches(pairs, threshold), max_local_edges)
    component_pairs = _assign_to_subproblems(pairs, components)
    broken_component_count = _count_subproblems(component_pairs.where(is_oversized))
    if not broken_component_count:
        no_records = pairs.select("u", "v").limit(0)
        return Decomposition(component_pairs, no_records, broken_component_count=0, unsolved_cluster_count=0)

    oversized_pairs = checkpoint_frame(component_pairs.where(is_oversized).select("u", "v", "score"))
    non_pivots, _ = assign_non_pivots(
        _select_hashed_matches(oversized_pairs, threshold), seed, max_local_edges
    )
    pivots = non_pivots.select("cluster", "cluster").distinct()
    pivot_cluster_pairs = _assign_to_subproblems(oversized_pairs, non_pivots.union(pivots))
    unsolved_pairs = pivot_cluster_pairs.where(is_oversized)
    return Decomposition(
        subproblem_pairs=component_pairs.where(~is_oversized).unionByName(
            pivot_cluster_pairs.where(~is_oversized)
        ),
        unsolved_records=_cluster_by_subproblem(unsolved_pairs),
        broken_component_count=broken_component_count,
        unsolved_cluster_count=_count_subproblems(unsolved_pairs),
    )


def _select_hashed_matches(pairs: DataFrame, threshold: float) -> DataFrame:
    """Return the matches with their ids hashed to longs. A hash collision only merges two subproblems."""
    matches = pairs.where(sql.col("score") >= threshold)
    return matches.select(sql.xxhash64("u").alias("u"), sql.xxhash64("v").alias("v"))


def _assign_to_subproblems(pairs: DataFrame, subproblems: DataFrame) -> DataFrame:
    """Keep the pairs within a subproblem, and add the columns ``subproblem`` and ``pair_count``.

    ``subproblems`` has two columns: the hash of a record's id, and its subproblem.
    """
    for endpoint in "u", "v":
        lookup = subproblems.toDF("hash", f"subproblem_{endpoint}")
        pairs = pairs.join(lookup, sql.xxhash64(endpoint) == sql.col("hash")).drop("hash")
    internal_pairs = checkpoint_frame(
        pairs.where("subproblem_u = subproblem_v").select(
            "u", "v", "score", sql.col("subproblem_u").alias("subproblem")
        )
    )
    pair_counts = internal_pairs.groupBy("subproblem").agg(sql.count("*").alias("pair_count"))
    return internal_pairs.join(pair_counts, "subproblem")


def _count_subproblems(pairs: DataFrame) -> int:
    return pairs.select("subproblem").distinct().count()


def _cluster_by_subproblem(pairs: DataFrame) -> DataFrame:
    """Make each subproblem one ``cluster``, which is identified by its lowest ``id``."""
    records = pairs.select("subproblem", sql.explode(sql.array("u", "v")).alias("id")).distinct()
    lowest_ids = records.groupBy("subproblem").agg(sql.min("id").alias("cluster"))
    return records.join(lowest_ids, "subproblem").select("id", "cluster")


def solve_subproblems(
    pairs: DataFrame, sources: DataFrame | None, max_local_edges: int, options: dict[str, Any]
) -> DataFrame:
    """Return the ``id`` and the ``cluster`` of each record in the ``subproblem_pairs`` of a decomposition.

    ``sources`` has two columns, the id of a record and its value of ``one_per_source``. ``options`` are
    keyword arguments of ``partita.cluster_pairs``.
    """
    batched_pairs = _assign_to_batches(pairs, min(max_local_edges, _MAX_BATCH_CAPACITY))
    if sources is not None:
        for endpoint in "u", "v":
            batched_pairs = batched_pairs.join(sources.toDF(endpoint, f"source_{endpoint}"), endpoint)
    id_type = pairs.schema["u"].dataType
    schema = types.StructType([types.StructField("id", id_type), types.StructField("cluster", id_type)])
    return batched_pairs.groupBy("batch").applyInArrow(lambda batch: _solve_batch(batch, options), schema)


def _assign_to_batches(pairs: DataFrame, capacity: int) -> DataFrame:
    """Add the column ``batch``, which is negative for a subproblem that has its own batch."""
    hashed_batch_count = _HASHED_BATCH_DIVISOR * pairs.count() // capacity + 1
    is_large = sql.col("pair_count") > capacity // _OWN_BATCH_DIVISOR
    # The constant partition key avoids Spark's warning about a window without one.
    row_number = sql.row_number().over(Window.partitionBy(sql.lit(0)).orderBy("subproblem"))
    large_subproblems = pairs.where(is_large).select("subproblem").distinct()
    own_batches = large_subproblems.select("subproblem", row_number.alias("own_batch"))
    hashed_batch = sql.pmod(sql.xxhash64("subproblem"), sql.lit(hashed_batch_count))
    batch = sql.coalesce(-sql.col("own_batch"), hashed_batch)
    return pairs.join(own_batches, "subproblem", "left").select(batch.alias("batch"), "u", "v", "score")


def _solve_batch(batch: Any, options: dict[str, Any]) -> Any:
    """Cluster an Arrow table of pairs on an executor. It uses one thread, because a task has one core."""
    id_fields = list(batch.schema.field("u").type)
    id_names = [field.name for field in id_fields]
    # `flatten` turns the field `name` of the struct `u` into the column `u.name`.
    left = [f"u.{name}" for name in id_names]
    right = [f"v.{name}" for name in id_names]
    source_name = None
    if "source_u" in batch.column_names:
        # Without a table of records, `one_per_source` must be an id column, so the source extends the id.
        source_name = "source"
        left.append("source_u")
        right.append("source_v")
        id_names.append(source_name)
    clusters = cluster_pairs_locally(
        batch.flatten(),
        left=left,
        right=right,
        id=id_names,
        score="score",
        one_per_source=source_name,
        threads=1,
        **options,
    )
    ids = pa.StructArray.from_arrays(
        [clusters[field.name].combine_chunks().cast(field.type) for field in id_fields], fields=id_fields
    )
    labels = clusters[CLUSTER_COLUMN].to_numpy()
    _, first_rows = np.unique(labels, return_index=True)
    return pa.table({"id": ids, "cluster": ids.take(first_rows[labels])})
