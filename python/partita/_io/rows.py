"""Reads the prefix of a text file and splits it into rows, from which the table format is detected."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from partita._io.header import Row

COMMENT_MARKERS = ("#", "%")
# The format of a table is detected from at most this many rows that are not leading comments.
SAMPLE_ROW_COUNT = 200

# The minimum size in bytes of the prefix of a file that is longer than that.
_PREFIX_SIZE = 1 << 16
# A NUL byte among this many leading bytes marks a file as UTF-16 or binary.
_BINARY_CHECK_SIZE = 256
# Matches a line that is not a comment and the complete line after it.
_TWO_DATA_LINES = re.compile(rb"\n[ \t]*[^#%\s].*\n.*\n")
_WHITESPACE_SEPARATED_CELL = re.compile(r"\S+", re.ASCII)


def read_prefix(file: BinaryIO) -> bytes:
    """Return the first ``_PREFIX_SIZE`` bytes, or as many more as it takes to pass the leading comments."""
    prefix = file.read(_PREFIX_SIZE)
    while prefix.lstrip()[:1] in (b"#", b"%") and not _TWO_DATA_LINES.search(prefix[-_PREFIX_SIZE:]):
        chunk = file.read(len(prefix))
        if not chunk:
            # The file ends here. The line break keeps `decode_prefix` from dropping its last line.
            return prefix + b"\n"
        prefix += chunk
    return prefix


def decode_prefix(prefix: bytes) -> str:
    """Decode the result of ``read_prefix``, without its last line if that may be truncated."""
    if b"\0" in prefix[:_BINARY_CHECK_SIZE]:
        raise ValueError(
            "line 1: this is not UTF-8 text; it may be UTF-16 (save it as UTF-8), binary, or compressed "
            'without the suffix (pass a format such as "csv.gz")'
        )
    if len(prefix) >= _PREFIX_SIZE and b"\n" in prefix:
        prefix = prefix[: prefix.rfind(b"\n") + 1]
    # Invalid UTF-8 is reported by the native parser, with its line number.
    text = prefix.decode("utf-8-sig", "replace")
    if re.search(r"\r[^\r\n]", text):
        raise ValueError(
            "line 1: the lines end in a carriage return alone; save the file with LF or CRLF line endings"
        )
    return text


def split_sample(text: str, delimiter: str | None) -> tuple[list[Row], list[Row]]:
    """Return the leading comments of ``text``, and up to ``SAMPLE_ROW_COUNT`` of the rows after them.

    With ``delimiter=None``, whitespace separates the cells and later comments are dropped. With a delimiter,
    only the leading rows can be comments.
    """
    row_iterator = _iterate_rows(text, delimiter)
    rows = list(islice(row_iterator, SAMPLE_ROW_COUNT))
    if not rows:
        return [], []
    if rows[len(rows) // 2].cells[0].startswith(COMMENT_MARKERS):
        rows += row_iterator  # The comments may fill most of the sample, so it is extended to all of `text`.
    column_count = len(rows[-1].cells)
    data_rows = [row for row in rows if not _is_comment(row.cells, delimiter, column_count)]
    comment_count = rows.index(data_rows[0]) if data_rows else len(rows)
    sample = rows[comment_count:] if delimiter else data_rows
    return rows[:comment_count], sample[:SAMPLE_ROW_COUNT]


def _iterate_rows(text: str, delimiter: str | None) -> Iterator[Row]:
    """Yield the rows that are not blank, with their cells stripped of whitespace."""
    lines = text.removeprefix("\ufeff").split("\n")
    if delimiter is None:
        for line_number, line in enumerate(lines, 1):
            if cells := _WHITESPACE_SEPARATED_CELL.findall(line):
                yield Row(line_number, cells)
        return
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield Row(reader.line_num, [cell.strip() for cell in cells])
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def _is_comment(cells: list[str], delimiter: str | None, column_count: int) -> bool:
    if delimiter is not None and len(cells) == column_count:
        # A complete row may start with a vertex name such as "#tag", so a comment needs a space too.
        return re.match(r"[#%]\s", cells[0]) is not None
    return cells[0].startswith(COMMENT_MARKERS)
