"""Record clustering on Spark: validates the tables, and joins the solved subproblems to the records.

Internally the id of a record is a struct with one field for each id column.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from partita._common.options import Preset, ScoreScale, SearchOptions
from partita._common.validation import check_integer
from partita._linkage.columns import SPLINK_LEFT_SOURCE_COLUMN, SPLINK_RIGHT_SOURCE_COLUMN, IdColumns
from partita._linkage.problem import CLUSTER_COLUMN, DEFAULT_ABSENT_FRACTION, LinkageProblem
from partita._linkage.scores import ScoreModel
from partita.spark._frames import (
    DEFAULT_MAX_LOCAL_EDGES,
    RowCheck,
    cast_id_columns,
    check_dataframe,
    check_no_nulls,
    checkpoint_frame,
    find_duplicate_id,
    get_column,
    validate_rows,
)
from partita.spark._subproblems import decompose_pairs, solve_subproblems


def cluster_pairs(
    table: DataFrame,
    *,
    left: str | Sequence[str] | None = None,
    right: str | Sequence[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    scale: ScoreScale | None = None,
    absent: float | None = None,
    records: DataFrame | None = None,
    id: str | Sequence[str] | None = None,
    one_per_source: str | None = None,
    preset: Preset = "default",
    seed: int = 0,
    max_local_edges: int = DEFAULT_MAX_LOCAL_EDGES,
) -> DataFrame:
    """Cluster records from scored pairs on Spark.

    The executors solve the connected components of the matches. The parameters that
    ``partita.cluster_pairs`` also has behave as they do there, and have the same defaults.

    Parameters
    ----------
    table : DataFrame
        One row for each pair. The scores of a repeated pair are averaged.
    left, right : str or sequence of str, optional
        The id columns of the first and of the second record. The defaults are those of Splink.
    score : str, optional
        The column with the scores. The default is Splink's ``match_probability``.
    threshold : float, optional
        The minimum score of a match. The default is 0.5 for probabilities and 0 for weights.
    scale : {"probability", "weight"}, optional
        Whether the scores are probabilities or raw weights.
    absent : float, optional
        The cost of joining a pair that has no score. The default is 0.08 times the weight of the
        approximate median score of all matches.
    records : DataFrame, optional
        One row for each record, so that the result includes the records that are in no pair.
    id : str or sequence of str, optional
        The id columns of ``records`` and of the result.
    one_per_source : str, optional
        An id column, or a column of ``records``. No cluster has two records with the same value in it.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    seed : int, default 0
        The random seed.
    max_local_edges : int, default 5,000,000
        The maximum number of pairs that one machine holds. A component with more pairs is first split by
        PIVOT.

    Returns
    -------
    DataFrame
        The id columns, or all columns of ``records``, and ``cluster``: the id of one of the cluster's
        records, as a struct if the id has several columns. Its ``summary`` has the number of
        ``broken_components`` that PIVOT split, and the number of ``unsolved_clusters`` of PIVOT that were
        still too large and are returned unchanged.

    Raises
    ------
    TypeError
        If a table is not a DataFrame, or an id field is neither integer in all tables nor text in all.
    ValueError
        If a column is missing, a value is null, a score is out of range, an id is not in ``records`` exactly
        once, or ``one_per_source`` is given and there are unsolved clusters.
    """
    # Solving the problem locally on tables without rows validates the options and resolves their defaults.
    empty_problem = LinkageProblem(
        _make_empty_table("table", table),
        left=left,
        right=right,
        score=score,
        threshold=threshold,
        scale=scale,
        records=None if records is None else _make_empty_table("records", records),
        id=id,
    )
    empty_problem.solve(
        absent,
        one_per_source,
        SearchOptions(preset=preset, time_limit=None, work=None, seed=seed, threads=1, progress=None),
    )
    columns, score_model = empty_problem.columns, empty_problem.score_model
    max_local_edges = check_integer("max_local_edges", max_local_edges, 1)

    left_id, right_id, record_id = _make_id_structs(table, records, columns)
    _validate_pairs(table, left_id, right_id, columns, score_model)
    pairs = _average_scores(table, left_id, right_id, score_model)
    paired_ids = pairs.select(sql.explode(sql.array("u", "v")).alias("id")).distinct()
    if records is None:
        all_records = paired_ids
        output_columns = _unpack_id(record_id, columns.id)
    else:
        _validate_records(records, record_id, columns, paired_ids)
        all_records = records
        output_columns = {name: get_column(records, name) for name in records.columns}

    pairs = pairs.where("u != v")
    decomposition = decompose_pairs(pairs, score_model.threshold, seed, max_local_edges)
    sources = None
    if one_per_source is not None:
        if decomposition.unsolved_cluster_count:
            raise ValueError(
                f"one_per_source={one_per_source!r} cannot be enforced in a cluster with more than "
                f"max_local_edges={max_local_edges} pairs; increase max_local_edges"
            )
        sources = all_records.select(record_id, output_columns[one_per_source])
    options = {
        "threshold": score_model.threshold,
        "scale": score_model.scale,
        "absent": _compute_default_absent(pairs, score_model) if absent is None else absent,
        "preset": preset,
        "seed": seed,
    }
    solved_records = solve_subproblems(decomposition.subproblem_pairs, sources, max_local_edges, options)
    assignments = checkpoint_frame(solved_records).union(decomposition.unsolved_records)

    # The prefix avoids a collision with the caller's column names. An unassigned record is a singleton.
    assignments = assignments.toDF("partita id", "partita cluster")
    clustered_records = all_records.join(assignments, record_id == sql.col("partita id"), "left")
    cluster_fields = list(_unpack_id(sql.coalesce("partita cluster", record_id), columns.id).values())
    cluster = cluster_fields[0] if len(cluster_fields) == 1 else sql.struct(*cluster_fields)
    statistics = {
        "broken_components": decomposition.broken_component_count,
        "unsolved_clusters": decomposition.unsolved_cluster_count,
    }
    return clustered_records.select(
        *output_columns.values(), cluster.alias(CLUSTER_COLUMN, metadata=statistics)
    )


def _make_empty_table(parameter: str, frame: DataFrame) -> Any:
    """Return an Arrow table without rows that has the column names of ``frame``.

    Of the column types only float32 is preserved, because it affects the threshold.
    """
    check_dataframe(parameter, frame)
    arrow_types = [
        pa.float32() if field.dataType == types.FloatType() else pa.int64() for field in frame.schema
    ]
    return pa.table([pa.array([], arrow_type) for arrow_type in arrow_types], frame.columns)


def _make_id_structs(
    table: DataFrame, records: DataFrame | None, columns: IdColumns
) -> tuple[Column, Column, Column]:
    """Return the left id and the right id of ``table`` and the id of ``records``, all of one struct type.

    Without ``records``, the last one is the column ``id`` of the table of paired ids that replaces it.
    """
    fields = []
    for left, right, id in zip(columns.left, columns.right, columns.id, strict=True):
        record_columns = [] if records is None else [(records, id)]
        fields.append(cast_id_columns([(table, left), (table, right), *record_columns]))
    left_id, right_id, *record_ids = map(_pack_id, zip(*fields, strict=True))
    return left_id, right_id, record_ids[0] if record_ids else sql.col("id")


def _pack_id(fields: Sequence[Column]) -> Column:
    return sql.struct(*(field.alias(f"field{index}") for index, field in enumerate(fields)))


def _unpack_id(id_struct: Column, names: Sequence[str]) -> dict[str, Column]:
    return {name: id_struct[f"field{index}"].alias(name) for index, name in enumerate(names)}


def _get_score_column(table: DataFrame, score_model: ScoreModel) -> Column:
    """Return the scores as doubles, with null for a value that is not a number."""
    return get_column(table, score_model.column).try_cast("double")


def _validate_pairs(
    table: DataFrame, left_id: Column, right_id: Column, columns: IdColumns, score_model: ScoreModel
) -> None:
    name, score = score_model.column, _get_score_column(table, score_model)
    check_no_nulls(table, [*columns.left, *columns.right, name])
    is_finite = sql.coalesce(sql.abs(score) < math.inf, sql.lit(False))
    checks = [RowCheck(~is_finite, f"column {name!r} is not a finite number")]
    if score_model.is_probability:
        hint = f'for other scores pass scale="weight" and score="{name}"'
        checks.append(RowCheck(~score.between(0, 1), f"column {name!r} is not from 0 to 1", hint))
    validate_rows(table, checks)
    if columns.omits_splink_sources(table.columns):
        left_sources = table.select(left_id.alias("id"), SPLINK_LEFT_SOURCE_COLUMN)
        right_sources = table.select(right_id.alias("id"), SPLINK_RIGHT_SOURCE_COLUMN)
        if duplicate := find_duplicate_id(left_sources.union(right_sources).distinct()):
            raise ValueError(
                f"the id {_format_id(duplicate['id'])} is in several source data sets; "
                f"add {SPLINK_LEFT_SOURCE_COLUMN} to left and {SPLINK_RIGHT_SOURCE_COLUMN} to right"
            )


def _validate_records(
    records: DataFrame, record_id: Column, columns: IdColumns, paired_ids: DataFrame
) -> None:
    check_no_nulls(records, columns.id)
    record_ids = records.select(record_id.alias("id"))
    if invalid := find_duplicate_id(record_ids) or paired_ids.join(record_ids, "id", "anti").first():
        raise ValueError(f"the id {_format_id(invalid['id'])} must be in records once")


def _format_id(fields: Sequence[Any]) -> str:
    return ", ".join(map(repr, fields))


def _average_scores(
    table: DataFrame, left_id: Column, right_id: Column, score_model: ScoreModel
) -> DataFrame:
    """Return the distinct pairs as the columns ``u`` and ``v``, with their mean ``score``."""
    score = _get_score_column(table, score_model)
    # Equal scores are not averaged, because rounding could move their mean below a threshold that they meet.
    mean_score = sql.when(sql.min(score) == sql.max(score), sql.min(score)).otherwise(sql.avg(score))
    pairs = table.groupBy(sql.least(left_id, right_id).alias("u"), sql.greatest(left_id, right_id).alias("v"))
    return checkpoint_frame(pairs.agg(mean_score.alias("score")))


def _compute_default_absent(pairs: DataFrame, score_model: ScoreModel) -> float:
    matches = pairs.where(sql.col("score") >= score_model.threshold)
    (median_score,) = matches.agg(sql.percentile_approx("score", 0.5)).collect()[0]
    if median_score is None:
        return 0
    return DEFAULT_ABSENT_FRACTION * float(score_model.compute_weights(np.array([median_score]))[0])
