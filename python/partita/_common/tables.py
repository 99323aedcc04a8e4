"""Gives one interface to the tables of pandas, Polars and Arrow. Columns are processed as Arrow arrays.

Importing this module imports pyarrow, which is slow. Modules that ``import partita`` loads therefore import
it inside the functions that need it.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from partita._common.arrays import Array
from partita._common.libraries import detect_library

# Integers are factorized with a lookup table, which is faster than hashing, if their range is less than
# this multiple of their count.
_MAX_RANGE_PER_VALUE = 2


def _detect_table_library(table: Any) -> str:
    library = detect_library(table)
    return library if library in ("pandas", "polars") else "pyarrow"


def validate_table(parameter: str, table: Any) -> Any:
    """Return a pandas or Polars data frame unchanged, and any other table as an Arrow table."""
    if _detect_table_library(table) != "pyarrow" and type(table).__name__ not in ("LazyFrame", "Series"):
        return table
    if not (isinstance(table, Mapping) or hasattr(table, "__arrow_c_stream__")):
        raise TypeError(f"{parameter} must be a pandas, Polars or Arrow table, not {type(table).__name__}")
    return pa.table(table)


def get_column_names(table: Any) -> list[Any]:
    return list(table.column_names if _detect_table_library(table) == "pyarrow" else table.columns)


def get_column(table: Any, name: Any) -> Any:
    """Return the column ``name`` as a chunked array. A null or NaN is an error.

    Dictionary encoding is removed and strings become ``large_string``, so that all compute functions apply.
    """
    column_names = get_column_names(table)
    if column_names.count(name) != 1:
        raise ValueError(f"there must be one column named {name!r}, but the columns are {column_names}")
    try:
        column = table[name].to_arrow() if _detect_table_library(table) == "polars" else table[name]
        column = column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column)
    except pa.ArrowException as error:
        raise TypeError(f"column {name!r} must hold values of one type: {error}") from None
    column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_string(column.type) or pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    is_missing = pc.is_null(column, nan_is_null=True)
    if pc.any(is_missing).as_py():
        raise ValueError(f"column {name!r} has no value in row {pc.index(is_missing, True).as_py()} (from 0)")
    return column


def is_numeric_column(table: Any, name: Any) -> bool:
    library = _detect_table_library(table)
    if library == "pyarrow":
        arrow_type = table.schema.types[table.column_names.index(name)]
        type_tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
        return any(has_type(arrow_type) for has_type in type_tests)
    # If `name` occurs twice, pandas returns a data frame, which has no dtype.
    dtype = getattr(table[name], "dtype", None)
    if library == "polars":
        return bool(dtype and dtype.is_numeric())
    return getattr(dtype, "kind", "O") in "iuf"


def concatenate_columns(names: Sequence[Any], columns: Sequence[Any]) -> Any:
    """Concatenate ``columns`` of ids in a common type. ``names`` identifies them in the error message."""
    try:
        tables = [pa.table({"": column}) for column in columns]
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except pa.ArrowException:
        column_types = ", ".join(
            f"{name!r} holds {column.type}" for name, column in zip(names, columns, strict=True)
        )
        raise TypeError(f"ids must be of one type, but {column_types}") from None


def factorize_sorted(key_columns: Sequence[Any]) -> tuple[Array, int]:
    """Return the index of each row among the distinct rows in lexicographic order, and their count."""
    codes, distinct_count = _factorize_column(key_columns[0])
    for column in key_columns[1:]:
        column_codes, column_distinct_count = _factorize_column(column)
        combined_codes = codes.astype(np.int64) * column_distinct_count + column_codes
        codes, distinct_count = _factorize_column(pa.chunked_array([combined_codes]))
    return codes, distinct_count


def _factorize_column(column: Any) -> tuple[Array, int]:
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    if pa.types.is_nested(column.type):
        raise TypeError(f"a composite id needs one column for each field, not one column of {column.type}")
    if not len(column):
        return np.zeros(0, np.int32), 0
    if pa.types.is_integer(column.type):
        minimum, maximum = pc.min_max(column).as_py().values()
        if maximum - minimum < _MAX_RANGE_PER_VALUE * len(column) and maximum < 2**63:
            offsets = np.subtract(column.to_numpy(), minimum, dtype=np.int64)
            is_present = np.zeros(maximum - minimum + 1, bool)
            is_present[offsets] = True
            ranks = np.cumsum(is_present, dtype=np.int32 if len(column) < 2**31 else np.int64) - 1
            return ranks[offsets], int(ranks[-1]) + 1
    encoded = column.combine_chunks().dictionary_encode()
    ranks = pc.rank(encoded.dictionary).to_numpy().astype(np.int32) - 1
    return ranks[encoded.indices.to_numpy()], len(ranks)


def make_table_like(template: Any, columns: Mapping[str, Any]) -> Any:
    """Return a table of ``columns`` that belongs to the same library as ``template``."""
    table, library = pa.table(columns), _detect_table_library(template)
    if library == "polars":
        return import_module("polars").from_arrow(table)
    return table.to_pandas() if library == "pandas" else table


def append_column(table: Any, name: str, values: Array) -> Any:
    """Return a new table with the additional column ``name``."""
    library = _detect_table_library(table)
    if library == "polars":
        return table.with_columns(import_module("polars").Series(name, values))
    return table.assign(**{name: values}) if library == "pandas" else table.append_column(name, [values])


def filter_rows(table: Any, mask: Array) -> Any:
    return table[mask] if _detect_table_library(table) == "pandas" else table.filter(mask)


def strip_string_columns(table: Any, names: Sequence[str]) -> Any:
    """Strip whitespace in the string columns ``names`` of an Arrow table. Empty strings become nulls."""
    for index, name in enumerate(table.column_names):
        if name in names and pa.types.is_string(table.field(index).type):
            stripped = pc.utf8_trim_whitespace(table.column(index))
            table = table.set_column(index, name, pc.if_else(pc.equal(stripped, ""), None, stripped))
    return table
