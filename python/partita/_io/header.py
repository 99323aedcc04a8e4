"""Finds the header of a text table of edges.

A file may start with comments and title rows, and may have no header. If a row could be either a header or
an edge, the caller must decide with ``header=``, because a wrong guess would silently change the graph.
"""

import re
from typing import NamedTuple

from partita._graph.edge_columns import ColumnOptions, is_header, is_number

# The header, or the first edge below a title, must be among this many rows that are not comments.
HEADER_SEARCH_ROW_COUNT = 30
# A row is a title only if this many rows at the end of the sample start with two numbers.
_TITLE_CHECK_ROW_COUNT = 3
# One numeric endpoint column below a word suggests a header only if it has at least this many rows.
_MIN_NUMERIC_ROW_COUNT = 3
# Matches two names that differ only in the suffixes 1 and 2, or a and b, such as "gene1 gene2".
_PAIRED_NAMES = re.compile(r"(?P<stem>\D{3,}?)(?:1 (?P=stem)2|[_.]?a (?P=stem)[_.]?b)", re.IGNORECASE)


class Row(NamedTuple):
    """A row of a text table."""

    line_number: int
    """The number, from 1, of the last line of the row. A quoted cell can span several lines."""
    cells: list[str]


def make_ambiguous_header_error(line_number: int, reason: str) -> ValueError:
    return ValueError(
        f"line {line_number}: cannot infer header: {reason}; "
        "pass header=True or header=False (--header or --no-header)"
    )


def find_header(comments: list[Row], rows: list[Row], options: ColumnOptions) -> tuple[Row | None, list[Row]]:
    """Return the header, or None, and the rows that hold edges.

    ``comments`` precede ``rows``, which must not be empty. The header is the first of these that exists:
    a row with known column names, the last comment if it has such names, or with ``header=True`` the first
    row that is not a title.
    """
    for index, row in enumerate(rows[:HEADER_SEARCH_ROW_COUNT]):
        if is_header(row.cells, options):
            if not options.header and _has_row_of_same_width(rows[:index], row):
                raise make_ambiguous_header_error(
                    row.line_number, "the rows above this one could be titles or edges"
                )
            return row, rows[index + 1 :]
    rows = _skip_titles(rows)
    first_row, *later_rows = rows
    if comments and (header := _parse_commented_header(comments[-1], len(first_row.cells), options)):
        return header, rows
    if options.header:
        return first_row, later_rows
    if options.header is None and (reason := _find_header_ambiguity(first_row.cells, later_rows)):
        raise make_ambiguous_header_error(first_row.line_number, reason)
    return None, rows


def _count_nonempty(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _has_row_of_same_width(rows: list[Row], header: Row) -> bool:
    """Return whether one of ``rows`` has as many nonempty cells as an edge below ``header`` would have."""
    edge_widths = _count_nonempty(header.cells), len(header.cells)
    return any(_count_nonempty(row.cells) in edge_widths for row in rows)


def _skip_titles(rows: list[Row]) -> list[Row]:
    for index, row in enumerate(rows[:HEADER_SEARCH_ROW_COUNT]):
        if not _is_title(row.cells, rows[index + 1 :]):
            return rows[index:]
    return rows


def _is_title(cells: list[str], later_rows: list[Row]) -> bool:
    """Return whether ``cells`` is a single text cell above edges with numeric endpoints.

    Above edges with text endpoints, such a row could be an edge that lacks its target, which is an error.
    """
    if _count_nonempty(cells) != 1 or any(map(is_number, cells)) or not later_rows:
        return False
    return all(
        len(row.cells) >= 2 and all(map(is_number, row.cells[:2]))
        for row in later_rows[-_TITLE_CHECK_ROW_COUNT:]
    )


def _parse_commented_header(comment: Row, column_count: int, options: ColumnOptions) -> Row | None:
    """Return the header in a comment such as ``# source target``, or None."""
    first_cell, *other_cells = comment.cells
    names = [cell for cell in (first_cell.lstrip("#% "), *other_cells) if cell]
    if len(names) == column_count and is_header(names, options):
        return Row(comment.line_number, names)
    return None


def _find_header_ambiguity(first_cells: list[str], later_rows: list[Row]) -> str | None:
    """Return the reason why a first row without known column names could still be a header, or None."""
    later_cells = [row.cells for row in later_rows if len(row.cells) == len(first_cells)]
    if not later_cells or any(map(is_number, first_cells)):
        return None
    is_numeric = [all(map(is_number, column)) for column in zip(*later_cells, strict=True)]
    endpoints_are_numeric, other_column_is_numeric = all(is_numeric[:2]), any(is_numeric[2:])
    if (
        endpoints_are_numeric
        or other_column_is_numeric
        or (any(is_numeric) and len(later_cells) >= _MIN_NUMERIC_ROW_COUNT)
    ):
        return "this row has text in a numeric column"
    paired_names = _PAIRED_NAMES.fullmatch(" ".join(first_cells[:2]))
    if paired_names:
        stem = paired_names["stem"]
        if not any(cell.startswith(stem) for cells in later_cells for cell in cells):
            return f"only this row has names that start with {stem!r}"
    return None
