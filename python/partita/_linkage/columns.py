"""Selects the id columns of a table of scored pairs. The defaults are those of Splink's prediction table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from partita._common.tables import get_column_names

ColumnNames = str | Sequence[str] | None

# Splink identifies a record by `unique_id`, together with `source_dataset` if it links several datasets.
# The suffixes `_l` and `_r` denote the two records of a pair.
_SPLINK_ID_COLUMN = "unique_id"
_SPLINK_SOURCE_COLUMN = "source_dataset"
SPLINK_LEFT_SOURCE_COLUMN = "source_dataset_l"
SPLINK_RIGHT_SOURCE_COLUMN = "source_dataset_r"


@dataclass(frozen=True)
class IdColumns:
    """The names of the id columns. The three lists have one entry for each field of a composite id."""

    left: list[Any]
    """The columns of the first record in the table of pairs."""
    right: list[Any]
    """The columns of the second record in the table of pairs."""
    id: list[Any]
    """The columns in the table of records and in the result."""

    def omits_splink_sources(self, pair_column_names: Sequence[Any]) -> bool:
        """Return whether the id is Splink's ``unique_id`` alone, although the table has source columns."""
        source_columns = {SPLINK_LEFT_SOURCE_COLUMN, SPLINK_RIGHT_SOURCE_COLUMN}
        return self.left == [f"{_SPLINK_ID_COLUMN}_l"] and source_columns <= set(pair_column_names)


def select_id_columns(
    table: Any, records: Any, left: ColumnNames, right: ColumnNames, id: ColumnNames
) -> IdColumns:
    """Complete the caller's ``left``, ``right`` and ``id`` with their defaults. ``records`` may be None."""
    splink_fields = [_SPLINK_ID_COLUMN]
    if SPLINK_LEFT_SOURCE_COLUMN in get_column_names(table):
        splink_fields.insert(0, _SPLINK_SOURCE_COLUMN)
    left_names = [f"{field}_l" for field in splink_fields] if left is None else _as_list(left)
    right_names = [f"{field}_r" for field in splink_fields] if right is None else _as_list(right)
    default_id_names = [str(name).removesuffix("_l") for name in left_names]
    if len(left_names) == 1 and (records is None or default_id_names[0] not in get_column_names(records)):
        default_id_names = ["id"]
    id_names = default_id_names if id is None else _as_list(id)
    if not len(left_names) == len(right_names) == len(id_names) > 0:
        raise ValueError(
            "left, right and id must name the same positive number of columns, "
            f"not {left_names}, {right_names} and {id_names}"
        )
    return IdColumns(left_names, right_names, id_names)


def _as_list(names: Any) -> list[Any]:
    return list(names) if isinstance(names, list | tuple) else [names]
