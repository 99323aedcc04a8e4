"""The tables for parallel speedup, determinism across thread counts, and memory."""

from itertools import product

from benches.datasets.suites import LARGE_SUITES
from benches.experiments.plan import (
    DEFAULT_PRESET,
    FAST_AND_DEFAULT,
)
from benches.report.markdown import (
    format_arithmetic_mean,
    format_geometric_mean,
    format_worst,
)
from benches.report.results import (
    compute_ratios,
    extract_field,
    get_preset_name,
)


def tabulate_scaling(results, job, memory_peer=None):
    """The last columns give memory relative to `memory_peer`, or without one the worst bytes per edge."""
    memory_header = ("memory", "worst memory") if memory_peer else ("worst bytes per edge",)
    yield (
        "preset",
        "suite",
        "speedup",
        "lowest speedup",
        "serial share",
        "highest serial share",
        "same labels",
        "bytes per edge",
        *memory_header,
    )
    for solver, suite in product(FAST_AND_DEFAULT, LARGE_SUITES):
        one_thread_rows = results.select(solver, suite, job, threads=1)
        two_thread_rows = results.select(solver, suite, job)
        if speedups := extract_field(one_thread_rows, "speedup"):
            serial_shares = extract_field(one_thread_rows, "serial_share")
            bytes_per_edge = extract_field(two_thread_rows, "bytes_per_edge")
            has_same_labels = all(
                row["digest"] == two_thread_rows[key]["digest"]
                for key, row in one_thread_rows.items()
                if key in two_thread_rows
            )
            if memory_peer:
                peer_rows = results.select(memory_peer, suite, job)
                memory_ratios = compute_ratios(two_thread_rows, peer_rows, "bytes_per_edge")
                memory_cells = format_geometric_mean(memory_ratios), format_worst(memory_ratios)
            else:
                memory_cells = (format_worst(bytes_per_edge),)
            yield (
                get_preset_name(solver),
                suite,
                format_geometric_mean(speedups),
                format_worst(speedups, higher_is_better=True),
                format_arithmetic_mean(serial_shares, digits=3),
                format_worst(serial_shares),
                "yes" if has_same_labels else "NO",
                format_geometric_mean(bytes_per_edge, digits=0),
                *memory_cells,
            )


def tabulate_correlation_scaling(results):
    yield "graph", "speedup", "serial share", "same labels", "bytes per pair"
    for suite in ("complete", "generated signed"):
        two_thread_rows = results.select(DEFAULT_PRESET, suite, "correlate")
        for (graph, k), row in results.select(DEFAULT_PRESET, suite, "correlate", threads=1).items():
            two_thread_row = two_thread_rows[graph, k]
            yield (
                graph,
                f"{row['speedup']:.2f}",
                f"{row['serial_share']:.3f}",
                "yes" if row["digest"] == two_thread_row["digest"] else "NO",
                f"{two_thread_row['bytes_per_edge'] or 0:.0f}",
            )
