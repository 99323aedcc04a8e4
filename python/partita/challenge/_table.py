"""Parses entries from the rows of a table. Importing this module imports pyarrow."""

import os
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import pyarrow as pa

from partita._common.tables import validate_table
from partita._io.files import prefix_errors_with_path
from partita._io.table_files import check_delimiter_applies, read_table
from partita.challenge._entries import Entry

_REQUIRED_FIELDS = ("solver", "graph", "objective")
_BOOLEAN_BY_TEXT = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MISSING_VALUE_TEXTS = ("", "nan", "na", "n/a")
# A data frame stores an integer column as floats if it has missing values, so 2 becomes "2.0".
_FLOAT_SUFFIX = ".0"


def read_entries(results: Any, delimiter: str | None) -> list[Entry]:
    """Return the entries in the table or the file ``results``."""
    results = Path(results) if isinstance(results, str | os.PathLike) else results
    check_delimiter_applies(delimiter, [results])
    if not isinstance(results, Path):
        return _parse_entries(pa.table(validate_table("results", results)))
    table = read_table(results, delimiter)
    with prefix_errors_with_path(results):
        return _parse_entries(table)


def _parse_entries(table: Any) -> list[Entry]:
    normalized_names = [name.lower().replace(" ", "_") for name in table.column_names]
    field_names = [
        field.name for field in fields(Entry) if field.name in (*normalized_names, *_REQUIRED_FIELDS)
    ]
    _require_columns(table, normalized_names, field_names)
    entries = []
    for row_number, row in enumerate(
        table.rename_columns(normalized_names).select(field_names).to_pylist(), 1
    ):
        try:
            entries.append(Entry(**{name: _parse_cell(name, cell) for name, cell in row.items()}))
        except (ValueError, TypeError) as error:
            raise ValueError(f"row {row_number} below the header: {error}") from None
    # Without this check, a misspelled column name would make all entries count as missing. For mix entries
    # one measure suffices, because `Entry` rejects an incomplete set of measures.
    value_columns = {"performance" if entry.objective == "mix" else "value" for entry in entries}
    _require_columns(table, normalized_names, value_columns)
    return entries


def _require_columns(table: Any, normalized_names: list[str], required_names: Iterable[str]) -> None:
    for name in sorted(required_names):
        if normalized_names.count(name) != 1:
            raise ValueError(
                f"there must be one column named {name!r}, but the columns are {table.column_names}"
            )


def _parse_cell(field_name: str, cell: object) -> Any:
    text = "" if cell is None else str(cell).strip()
    if field_name in _REQUIRED_FIELDS:
        if not text:
            raise ValueError(f"{field_name} is empty")
        return text.lower() if field_name == "objective" else text
    return _parse_feasible(text) if field_name == "feasible" else _parse_number(field_name, text)


def _parse_feasible(text: str) -> bool:
    if not text:
        return True
    try:
        return _BOOLEAN_BY_TEXT[text.lower().removesuffix(_FLOAT_SUFFIX)]
    except KeyError:
        raise ValueError(f"feasible must be true or false, not {text!r}") from None


def _parse_number(field_name: str, text: str) -> float | None:
    if text.lower() in _MISSING_VALUE_TEXTS:
        return None
    integer_text = text.removesuffix(_FLOAT_SUFFIX)
    try:
        return int(integer_text) if integer_text.isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{field_name} must be a number, with a point for decimals, not {text!r}") from None
