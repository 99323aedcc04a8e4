"""The tables for constrained partitioning and repartitioning."""

from itertools import product

from benches.datasets.suites import MESH_SUITES
from benches.experiments.plan import (
    DEFAULT_PRESET,
    FAST_AND_DEFAULT,
    FAST_PRESET,
    SEEDS,
)
from benches.experiments.scenarios import CONSTRAINT_JOBS
from benches.report.markdown import (
    format_arithmetic_mean,
    format_geometric_mean,
    format_means_by_k,
    format_worst,
)
from benches.report.results import (
    compute_ratios,
    extract_field,
    get_preset_name,
)


def _count_violating_runs(*selections):
    """The field "missed" is the share of a row's runs that violate a constraint; this assumes all `SEEDS`."""
    return round(len(SEEDS) * sum(row.get("missed", 1) for rows in selections for row in rows.values()))


def tabulate_constraints(results):
    yield (
        "constraint",
        "suite",
        "default cut",
        "cut by k",
        "worst cut",
        "default time",
        "fast cut",
        "fast time",
        "worst time",
        "infeasible (partita, peer)",
    )
    for job, suite in product(CONSTRAINT_JOBS, MESH_SUITES):
        fast_rows, default_rows, peer_rows = (
            results.select(solver, suite, job) for solver in (FAST_PRESET, DEFAULT_PRESET, "gpmetis")
        )
        if cut_ratios := compute_ratios(default_rows, peer_rows, "value"):
            fast_time_ratios = compute_ratios(fast_rows, peer_rows, "seconds")
            yield (
                job,
                suite,
                format_geometric_mean(cut_ratios, digits=3),
                format_means_by_k(cut_ratios),
                format_worst(cut_ratios),
                format_geometric_mean(compute_ratios(default_rows, peer_rows, "seconds")),
                format_geometric_mean(compute_ratios(fast_rows, peer_rows, "value"), digits=3),
                format_geometric_mean(fast_time_ratios),
                format_worst(fast_time_ratios),
                f"{_count_violating_runs(fast_rows, default_rows)}, {_count_violating_runs(peer_rows)}",
            )


def tabulate_repartitioning(results):
    yield "preset", "suite", "share moved", "moved", "moved by k", "worst moved", "cut", "worst cut", "time"
    for solver, suite in product(FAST_AND_DEFAULT, MESH_SUITES):
        rows = results.select(solver, suite, "repartition")
        from_scratch_rows = results.select(f"{solver} fresh", suite, "repartition")
        if moved_ratios := compute_ratios(rows, from_scratch_rows, "moved"):
            cut_ratios = compute_ratios(rows, from_scratch_rows, "value")
            yield (
                get_preset_name(solver),
                suite,
                format_arithmetic_mean(extract_field(rows, "moved"), digits=3),
                format_geometric_mean(moved_ratios),
                format_means_by_k(moved_ratios),
                format_worst(moved_ratios),
                format_geometric_mean(cut_ratios, digits=3),
                format_worst(cut_ratios),
                format_geometric_mean(compute_ratios(rows, from_scratch_rows, "seconds")),
            )
