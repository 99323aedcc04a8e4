"""Reads and writes Arrow tables as CSV and Parquet files. Importing this module imports pyarrow."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from partita._io.files import prefix_errors_with_path, read_file_bytes, write_atomically
from partita._io.formats import SUFFIXES_BY_FORMAT

_COMMON_DELIMITERS = frozenset(",;\t|")


def check_delimiter_applies(delimiter: str | None, tables: Sequence[object]) -> None:
    """Reject a ``delimiter`` if none of ``tables`` is the path of a CSV file."""
    if delimiter and not any(isinstance(table, Path) and not _is_parquet(table) for table in tables):
        raise ValueError(f"delimiter is {delimiter!r}, but there is no CSV file that it could apply to")


def read_table(path: Path, delimiter: str | None) -> Any:
    """Read a Parquet file, or a CSV file with all columns as strings so that the id ``007`` is preserved."""
    with prefix_errors_with_path(path):
        data = read_file_bytes(path)
        if _is_parquet(path):
            return parse_parquet(data)
        return _parse_csv(data, delimiter or _get_default_delimiter(path))


def write_table(path: Path, table: Any, delimiter: str | None) -> None:
    """Write ``table`` as Parquet if ``path`` has such a suffix, and otherwise as CSV."""
    with prefix_errors_with_path(path):
        if _is_parquet(path):
            data = encode_parquet(table)
        else:
            data = encode_csv(table, delimiter or _get_default_delimiter(path))
    write_atomically(path, data)


def parse_parquet(data: bytes) -> Any:
    return parquet.read_table(pa.BufferReader(data))


def encode_parquet(table: Any) -> bytes:
    parquet.write_table(table, sink := pa.BufferOutputStream())
    data: bytes = sink.getvalue().to_pybytes()
    return data


def encode_csv(table: Any, delimiter: str, **write_options: Any) -> bytes:
    """Encode ``table`` as CSV. ``write_options`` are passed to ``pyarrow.csv.WriteOptions``."""
    options = csv.WriteOptions(delimiter=delimiter, **write_options)
    csv.write_csv(table, sink := pa.BufferOutputStream(), options)
    data: bytes = sink.getvalue().to_pybytes()
    return data


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES_BY_FORMAT["parquet"]


def _get_default_delimiter(path: Path) -> str:
    # The last suffix may be that of the compression.
    return "\t" if ".tsv" in map(str.lower, path.suffixes[-2:]) else ","


def _parse_csv(data: bytes, delimiter: str) -> Any:
    """Parse ``data`` into string columns. Blank rows are dropped, and the column names are stripped."""
    parse_options = csv.ParseOptions(
        delimiter=delimiter,
        newlines_in_values=True,
        invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
    )
    # Type inference can be disabled only by column name, so the names are read first.
    with csv.open_csv(pa.BufferReader(data), parse_options=parse_options) as reader:
        column_types = dict.fromkeys(reader.schema.names, pa.string())
    table = csv.read_csv(
        pa.BufferReader(data),
        parse_options=parse_options,
        convert_options=csv.ConvertOptions(column_types=column_types),
    )
    if table.num_columns == 1 and not _COMMON_DELIMITERS.isdisjoint(table.column_names[0]):
        raise ValueError(
            f"with the delimiter {delimiter!r}, the header {table.column_names[0]!r} is one column; "
            "pass the file's delimiter with delimiter= (--delimiter)"
        )
    has_text = reduce(pc.or_, (pc.not_equal(pc.utf8_trim_whitespace(column), "") for column in table.columns))
    return table.filter(has_text).rename_columns([name.strip() for name in table.column_names])
