"""Detects the delimiter of a text table of edges. The delimiter None means runs of whitespace."""

import csv
import re

from partita._graph.edge_columns import ColumnOptions, is_header
from partita._io.header import HEADER_SEARCH_ROW_COUNT
from partita._io.rows import COMMENT_MARKERS, SAMPLE_ROW_COUNT, split_sample

# The candidates, in decreasing order of preference.
_DELIMITERS = "\t;,|"
_STARTS_WITH_TWO_INTEGERS = re.compile(r"\s*\d+ +\d+(\s|$)")


def detect_delimiter(text: str, options: ColumnOptions, is_declared_table: bool) -> str | None:
    """Return the delimiter of ``text``. ``is_declared_table`` means that the format is CSV or TSV.

    A delimiter that reveals a header is preferred. Without a header, it is inferred from the data lines.
    """
    stripped_lines = ((line, line.strip()) for line in text.splitlines())
    lines = [
        line for line, stripped in stripped_lines if stripped and not stripped.startswith(COMMENT_MARKERS)
    ]
    lines = lines[:SAMPLE_ROW_COUNT]
    # Quoted cells may contain spaces, so they need the CSV parser even if spaces separate them.
    whitespace_delimiter = " " if lines and all(line.startswith('"') for line in lines) else None
    candidates = [*(delimiter for delimiter in _DELIMITERS if delimiter in text), whitespace_delimiter]
    if header_delimiters := _find_header_delimiters(text, candidates, options):
        delimiter = header_delimiters[0]
    else:
        delimiter = _infer_from_data_lines(lines, is_declared_table, whitespace_delimiter)
    if delimiter == "\t" and not is_declared_table and _are_tabs_plain_whitespace(text):
        return None
    return delimiter


def _find_header_delimiters(
    text: str, candidates: list[str | None], options: ColumnOptions
) -> list[str | None]:
    """Return the ``candidates`` with which ``text`` has a header, the most plausible one first."""
    matches = []
    for delimiter in candidates:
        _, rows = split_sample(text, delimiter)
        if rows and is_header(rows[0].cells, options):
            return [delimiter]
        matches += [
            (row.line_number, delimiter)
            for row in rows[1:HEADER_SEARCH_ROW_COUNT]
            if is_header(row.cells, options)
        ]
    # With a wrong delimiter a data row can resemble a header, so the earliest header is the most plausible.
    matches.sort(key=lambda match: match[0])
    return [delimiter for _, delimiter in matches]


def _infer_from_data_lines(lines: list[str], is_declared_table: bool, default: str | None) -> str | None:
    if not lines:
        return default
    if _STARTS_WITH_TWO_INTEGERS.match(lines[-1]) and "\t" not in lines[-1]:
        return None
    # `csv.Sniffer` would take the decimal comma of a weight for the delimiter.
    if _have_decimal_comma_weights(lines, " "):
        return None
    if _have_decimal_comma_weights(lines, "|"):
        return "|"
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    # In a file of unknown format, a vertical bar may be part of a vertex name.
    candidates = _DELIMITERS if is_declared_table else _DELIMITERS.replace("|", "")
    # The first half of the lines is skipped because it may contain titles.
    try:
        return sniffer.sniff("\n".join(lines[len(lines) // 2 :]), candidates).delimiter
    except csv.Error:
        return next((delimiter for delimiter in _DELIMITERS if delimiter in lines[0]), default)


def _have_decimal_comma_weights(lines: list[str], separator: str) -> bool:
    """Return whether each line has two names and a number such as ``0,5``, with ``separator`` between."""
    pattern = re.compile(rf"([^{separator},;\t]+[{separator}]+){{2}}[-+]?\d+,\d+")
    return all(map(pattern.fullmatch, lines))


def _are_tabs_plain_whitespace(text: str) -> bool:
    """Return whether no tab-separated cell is empty or contains whitespace, a quote or a comma."""
    if '"' in text:
        return False
    _, rows = split_sample(text, "\t")
    return all(re.fullmatch(r"[^\s,]+", cell) for row in rows for cell in row.cells)
