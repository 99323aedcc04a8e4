"""Selects and validates the columns of the caller's DataFrames, and checkpoints intermediate ones."""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, Row, types
from pyspark.sql import functions as sql

DEFAULT_MAX_LOCAL_EDGES = 5_000_000


class RowCheck(NamedTuple):
    """A condition that no row may satisfy, and the two parts of its error message."""

    is_invalid: Column
    description: str
    hint: str | None = None


def check_dataframe(parameter: str, frame: object) -> None:
    if not isinstance(frame, DataFrame):
        raise TypeError(f"{parameter} must be a Spark DataFrame, not {type(frame).__name__}")


def get_column(frame: DataFrame, name: str) -> Column:
    """Return the column with exactly this ``name``, which may contain dots and backticks."""
    if frame.columns.count(name) != 1:
        raise ValueError(f"there must be one column named {name!r}, but the columns are {frame.columns}")
    return sql.col("`" + name.replace("`", "``") + "`")


def cast_id_columns(frames_and_names: Sequence[tuple[DataFrame, str]]) -> list[Column]:
    """Return the named columns in one common type, which is long or string."""
    columns = [get_column(frame, name) for frame, name in frames_and_names]
    fields = [frame.schema[name] for frame, name in frames_and_names]
    if all(isinstance(field.dataType, types.IntegralType) for field in fields):
        return [column.cast("long") for column in columns]
    if all(isinstance(field.dataType, types.StringType | types.VarcharType) for field in fields):
        return [column.cast("string") for column in columns]
    column_types = ", ".join(f"{field.name!r} holds {field.dataType.simpleString()}" for field in fields)
    raise TypeError(f"ids must all be integers or all be text, but {column_types}")


def validate_rows(frame: DataFrame, checks: Sequence[RowCheck]) -> None:
    """Evaluate all ``checks`` in one Spark job, and raise a ``ValueError`` for the first that fails."""
    (row_counts,) = frame.agg(*(sql.count_if(check.is_invalid) for check in checks)).collect()
    for check, row_count in zip(checks, row_counts, strict=True):
        if row_count:
            message = f"{check.description} in {row_count:,} {'row' if row_count == 1 else 'rows'}"
            raise ValueError(f"{message}; {check.hint}" if check.hint else message)


def check_no_nulls(frame: DataFrame, names: Sequence[str]) -> None:
    validate_rows(
        frame, [RowCheck(get_column(frame, name).isNull(), f"column {name!r} is null") for name in names]
    )


def find_duplicate_id(frame: DataFrame) -> Row | None:
    """Return a row whose only field is a value that occurs more than once in the column ``id``, or None."""
    return frame.groupBy("id").count().where("count > 1").select("id").first()


def checkpoint_frame(frame: DataFrame) -> DataFrame:
    """Compute ``frame`` and truncate its lineage, which would otherwise grow with each round.

    The data is stored in the checkpoint directory if the session has one, and otherwise on the executors.
    """
    has_checkpoint_directory = frame.sparkSession.sparkContext.getCheckpointDir()
    return frame.checkpoint() if has_checkpoint_directory else frame.localCheckpoint()


def summary(clusters: DataFrame) -> dict[str, int]:
    """Return the statistics of the run that produced a clustering.

    Parameters
    ----------
    clusters : DataFrame
        A result of ``pivot`` or ``cluster_pairs``. The statistics are the metadata of its column ``cluster``.

    Returns
    -------
    dict of str to int
        ``rounds`` and ``most_local_edges`` for ``pivot``; ``broken_components`` and ``unsolved_clusters``
        for ``cluster_pairs``.
    """
    return dict(clusters.schema["cluster"].metadata)
