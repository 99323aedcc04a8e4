"""Formats tables and their cells as Markdown.

The cell formatters take `values`, a dict from (graph, k) to a number.
"""

from statistics import fmean, geometric_mean

EMPTY_CELL = "–"


def format_tables(tables):
    """Formats `tables`, which maps each title to a header followed by rows. Empty tables are omitted."""
    sections = []
    for title, (header, *rows) in tables.items():
        if rows:
            lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["-"] * len(header), *rows)]
            sections.append(f"## {title}\n\n" + "\n".join(lines))
    return "\n\n".join(sections)


def format_geometric_mean(values, digits=2):
    return f"{geometric_mean(values.values()):.{digits}f}" if values else EMPTY_CELL


def format_arithmetic_mean(values, digits):
    return f"{fmean(values.values()):.{digits}f}" if values else EMPTY_CELL


def format_means_by_k(values):
    """Lists the geometric mean for each k, in ascending order of k."""
    return ", ".join(
        format_geometric_mean({key: value for key, value in values.items() if key[1] == k})
        for k in sorted({k for _, k in values})
    )


def format_worst(values, digits=2, higher_is_better=False):
    """Formats the worst value, followed by its graph and k."""
    if not values:
        return EMPTY_CELL
    graph, k = (min if higher_is_better else max)(values, key=values.get)
    return f"{values[graph, k]:.{digits}f} ({graph}{f', k = {k}' if k else ''})"
