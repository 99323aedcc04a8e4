"""Detects the delimiter, the header and the columns of a text table of edges from a prefix of the file.

The native parser then reads the whole file in that format. ``check_vertex_names`` inspects the resulting
names for evidence that the prefix was misleading.
"""

import re
from dataclasses import dataclass, replace

import numpy as np

from partita._common.arrays import Array
from partita._graph.edge_columns import ColumnOptions, EdgeColumns, select_edge_columns
from partita._io.delimiter import detect_delimiter
from partita._io.header import Row, find_header, make_ambiguous_header_error
from partita._io.rows import decode_prefix, split_sample

# The first line of a file of the KONECT collection declares the network symmetric, asymmetric or bipartite.
_KONECT_BANNER = re.compile(r"\s*%\s*(?P<structure>sym|asym|bip)\b")
# The number, from 1, of the weight column of a KONECT file. A fourth column holds timestamps.
_KONECT_WEIGHT_COLUMN = 3
# Unlike `is_number`, this also matches numbers with thousands separators.
_NUMERIC_CELL = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


@dataclass(frozen=True)
class TableFormat:
    """The layout of a text table of edges."""

    delimiter: str | None
    """The character between cells, or None for runs of whitespace."""
    skipped_line_count: int
    """The number of lines before the first edge."""
    columns: EdgeColumns
    has_empty_last_column: bool
    inferred_header: Row | None
    """The names of the source and target columns, if the header was recognized without ``header=True``."""

    def to_native(self) -> dict[str, object]:
        """Return the ``layout`` argument of ``_native.parse_graph``."""
        return {
            "skipped_line_count": self.skipped_line_count,
            "field_count": self.columns.count,
            "endpoint_columns": (self.columns.source, self.columns.target),
            "weight_column": self.columns.weight,
            "delimiter": None if self.delimiter is None else ord(self.delimiter),
            "has_trailing_delimiter": self.has_empty_last_column,
        }


def detect_table_format(
    prefix: bytes, options: ColumnOptions, delimiter: str | None, format: str | None
) -> TableFormat:
    """Detect the layout from a ``read_prefix`` result. ``format`` is "edgelist", "csv", "tsv" or None."""
    if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
        raise ValueError(
            f"delimiter must be one character in ASCII, other than a quote or a line break, not {delimiter!r}"
        )
    text = decode_prefix(prefix)
    konect_banner = _KONECT_BANNER.match(text)
    if konect_banner and konect_banner["structure"] == "bip" and format is None:
        raise ValueError(
            "line 1: the two sides of a bipartite KONECT network share their ids; "
            'pass format="edgelist" (--format edgelist) to merge them'
        )
    if delimiter is None and format != "edgelist" and not konect_banner:
        delimiter = detect_delimiter(text, options, is_declared_table=format is not None)

    comments, rows = split_sample(text, delimiter)
    if not rows:
        raise ValueError("the file lists no edges")
    _check_quotes_are_closed(comments)
    header, edge_rows = find_header(comments, rows, options)
    line_number, first_cells = header or edge_rows[0]
    column_count = len(first_cells)
    if konect_banner and column_count > _KONECT_WEIGHT_COLUMN and options.weight is None:
        options = replace(options, weight=_KONECT_WEIGHT_COLUMN)

    cells_by_column = [
        [row.cells[index] for row in edge_rows if index < len(row.cells)] for index in range(column_count)
    ]
    is_numeric = [any(map(_NUMERIC_CELL.fullmatch, cells)) for cells in cells_by_column]
    if delimiter and not header and not is_numeric[0]:
        _check_comments_are_not_edges(comments, column_count)
    has_empty_last_column = (
        not header and column_count > 2 and options.weight is None and _is_empty_column(cells_by_column[-1])
    )
    try:
        columns = select_edge_columns(
            header.cells if header else None,
            is_numeric[:-1] if has_empty_last_column else is_numeric,
            options,
        )
    except ValueError as error:
        raise ValueError(f"line {line_number}: {error}") from None

    inferred_header = None
    if header and options.header is None:
        inferred_header = Row(line_number, [header.cells[columns.source], header.cells[columns.target]])
    preceding_line_numbers = (row.line_number for row in comments + rows if row.line_number < line_number)
    return TableFormat(
        delimiter=delimiter,
        skipped_line_count=line_number if header else max(preceding_line_numbers, default=0),
        columns=replace(columns, count=column_count),
        has_empty_last_column=has_empty_last_column,
        inferred_header=inferred_header,
    )


def _check_quotes_are_closed(comments: list[Row]) -> None:
    """Reject a comment with an unbalanced quote, which has made the lines after it part of one cell."""
    for comment in comments:
        if line_break_count := "".join(comment.cells).count("\n"):
            raise ValueError(f"line {comment.line_number - line_break_count}: a quote is not closed")


def _check_comments_are_not_edges(comments: list[Row], column_count: int) -> None:
    for comment in comments:
        if len(comment.cells) == column_count:
            raise ValueError(
                f"line {comment.line_number}: this row could be a comment or an edge; "
                "delete it, or add a header"
            )


def _is_empty_column(cells: list[str]) -> bool:
    """Recognize a delimiter at the end of each row, or the ``{}`` that NetworkX writes for no attributes."""
    return set(cells) in ({""}, {"{}"})


def check_vertex_names(names: Array, table_format: TableFormat) -> None:
    """Raise a ``ValueError`` if the sorted text ``names`` suggest that the file has been misread."""
    if header := table_format.inferred_header:
        repeated_names = [name for name in header.cells if _contains_name(names, name)]
        # `write` emits the header "source target", and a graph may have a vertex of one of those names.
        allowed_count = 1 if header.cells == ["source", "target"] else 0
        if len(repeated_names) > allowed_count:
            raise make_ambiguous_header_error(
                header.line_number, f"the column name {repeated_names[0]!r} also occurs as a vertex name"
            )
    numeric_names = _select_by_first_character(names, "0", "9")
    comment_names = [
        *_select_by_first_character(names, "#", "#"),
        *_select_by_first_character(names, "%", "%"),
    ]
    # A comment that was parsed as an edge adds at most two text names to a graph with numeric names.
    text_name_count = len(names) - len(numeric_names)
    if 0 < len(comment_names) < len(numeric_names) and text_name_count <= 2 * len(comment_names):
        raise ValueError(f"the name {comment_names[0]!r} among numbers could start a comment; delete its row")
    for name in numeric_names:
        if name.endswith(".0") and name[:-2].isdecimal() and _contains_name(names, name[:-2]):
            raise ValueError(
                f"the names {name[:-2]} and {name} could be one vertex or two; use one notation for all ids"
            )


def _contains_name(sorted_names: Array, name: str) -> bool:
    index = np.searchsorted(sorted_names, name)
    return bool(index < len(sorted_names) and sorted_names[index] == name)


def _select_by_first_character(sorted_names: Array, lowest: str, highest: str) -> Array:
    """Return the names whose first character is from ``lowest`` to ``highest``, which are contiguous."""
    start, end = np.searchsorted(sorted_names, [lowest, chr(ord(highest) + 1)])
    return sorted_names[start:end]
