"""The tables of the API benchmark. Each `tabulate_*` function yields a header and then the rows."""

from itertools import groupby
from statistics import geometric_mean

from benches.api.graphs import TYPICAL_GRAPHS
from benches.report.markdown import EMPTY_CELL


def _compute_normalized_time(row):
    return row["seconds"] / (row["n"] + row["m"])


def _format_cells(rows):
    """Returns the mean milliseconds on the typical graphs, and the worst edge case relative to them."""
    timed_rows = [row for row in rows if "seconds" in row]
    typical_rows = [row for row in timed_rows if row["shape"] in TYPICAL_GRAPHS]
    edge_case_rows = [row for row in timed_rows if row["shape"] not in TYPICAL_GRAPHS]
    if not typical_rows:
        return "rejected", EMPTY_CELL
    milliseconds = float(f"{1000 * geometric_mean(row['seconds'] for row in typical_rows):.2g}")
    if not edge_case_rows:
        return f"{milliseconds:,g}", EMPTY_CELL
    worst_row = max(edge_case_rows, key=_compute_normalized_time)
    ratio = _compute_normalized_time(worst_row) / geometric_mean(map(_compute_normalized_time, typical_rows))
    prefix = "over " if worst_row.get("outcome") == "timeout" else ""
    return f"{milliseconds:,g}", f"{prefix}{ratio:.1f} ({worst_row['shape']})"


def tabulate_calls(rows):
    edge_counts = sorted({row["edges"] for row in rows})
    yield "call", *(title for count in edge_counts for title in (f"ms at {count:,} edges", "worst shape"))
    for call_name in dict.fromkeys(row["call"] for row in rows):
        cells = [call_name]
        for count in edge_counts:
            cells += _format_cells([row for row in rows if (row["call"], row["edges"]) == (call_name, count)])
        yield cells


def tabulate_growth(rows):
    """Expects two consecutive rows for each call and shape, the one for the smaller graph first."""
    yield "call", "shape", "ns per edge", "growth", "bytes per edge", "growth"
    for key, (small_row, large_row) in groupby(rows, lambda row: (row["call"], row["shape"])):
        cells = list(key)
        for field, scale in (("seconds", 1e9), ("bytes", 1)):
            small, large = (scale * row[field] / row["m"] for row in (small_row, large_row))
            cells += f"{small:.0f}, {large:.0f}", f"{large / small:.2f}"
        yield cells
