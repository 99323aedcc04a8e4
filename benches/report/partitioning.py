"""The tables for partitioning with the edge cut objective."""

from itertools import product

from benches.datasets.suites import LARGE_SUITES, SMALL_SUITES
from benches.experiments.plan import (
    DEFAULT_PRESET,
    FAST_PEERS,
    FAST_PRESET,
    STRONG_PRESET,
)
from benches.report.markdown import (
    format_geometric_mean,
    format_means_by_k,
    format_worst,
)
from benches.report.results import (
    compute_ratios,
    compute_ratios_to_best,
    filter_default_k,
    get_preset_name,
)

ALL_STRONG_PEERS = ("mtkahypar quality", "kaminpar strong", "kaffpa strong")
# Each entry compares a preset, on each of the suites, with each of the peers.
COMPARISONS = [
    (FAST_PRESET, LARGE_SUITES, ("metis", "kaminpar fast", "kaminpar default")),
    (FAST_PRESET, SMALL_SUITES, ("metis",)),
    (DEFAULT_PRESET, LARGE_SUITES + SMALL_SUITES, ("metis", "mtkahypar default")),
    (STRONG_PRESET, (*SMALL_SUITES, "wave"), ALL_STRONG_PEERS),
]


def _count_infeasible_runs(rows):
    return sum(row["infeasible"] for row in rows.values())


def tabulate_partitioning(results):
    yield (
        "preset",
        "suite",
        "peer",
        "time",
        "cut",
        "worst cut",
        "time by k",
        "cut by k",
        "infeasible (partita, peer)",
    )
    for solver, suites, peers in COMPARISONS:
        for suite, peer in product(suites, peers):
            rows, peer_rows = (
                filter_default_k(results.select(name, suite), suite) for name in (solver, peer)
            )
            if time_ratios := compute_ratios(rows, peer_rows, "seconds"):
                cut_ratios = compute_ratios(rows, peer_rows, "value")
                yield (
                    get_preset_name(solver),
                    suite,
                    peer,
                    format_geometric_mean(time_ratios),
                    format_geometric_mean(cut_ratios, digits=3),
                    format_worst(cut_ratios),
                    format_means_by_k(time_ratios),
                    format_means_by_k(cut_ratios),
                    f"{_count_infeasible_runs(rows)}, {_count_infeasible_runs(peer_rows)}",
                )


def tabulate_exact_balance(results):
    yield "suite", "cut", "cut by k", "worst cut", "time", "infeasible"
    for suite in LARGE_SUITES + SMALL_SUITES:
        rows, default_rows = results.select("partita exact", suite), results.select(DEFAULT_PRESET, suite)
        if cut_ratios := compute_ratios(rows, default_rows, "value"):
            yield (
                suite,
                format_geometric_mean(cut_ratios, digits=3),
                format_means_by_k(cut_ratios),
                format_worst(cut_ratios),
                format_geometric_mean(compute_ratios(rows, default_rows, "seconds")),
                _count_infeasible_runs(rows),
            )


def tabulate_time_limit(results):
    yield "suite", "cut / best peer", "cut by k", "worst cut", "longest run"
    for suite in SMALL_SUITES:
        rows = results.select("partita limit", suite)
        baselines = [results.select(peer, suite) for peer in FAST_PEERS + ALL_STRONG_PEERS]
        if cut_ratios := compute_ratios_to_best(rows, baselines, "value"):
            max_seconds = max(row["seconds"] for row in rows.values())
            yield (
                suite,
                format_geometric_mean(cut_ratios, digits=3),
                format_means_by_k(cut_ratios),
                format_worst(cut_ratios),
                f"{max_seconds:.2f} s",
            )
