"""The tables for the volume and mix objectives of the DIMACS challenge, and its six rankings."""

from itertools import product

from benches.datasets.suites import LARGE_SUITES, SMALL_SUITES
from benches.experiments.plan import (
    ALL_PRESETS,
    CHALLENGE_SOLVERS,
    DEFAULT_PRESET,
    FAST_AND_DEFAULT,
    HELD_OUT_MIX_BASELINES,
    MIX_BASELINES,
    STRONG_PEERS,
)
from benches.experiments.scoring import MIX_MEASURES
from benches.report.markdown import (
    EMPTY_CELL,
    format_arithmetic_mean,
    format_geometric_mean,
    format_means_by_k,
    format_worst,
)
from benches.report.results import (
    compute_ratios,
    compute_ratios_to_best,
    extract_field,
    filter_default_k,
    get_preset_name,
)
from partita import challenge

# Each entry is a peer and the job whose partitions are scored by their communication volume.
VOLUME_BASELINES = [("metis", "volume"), *((peer, "partition") for peer in ("metis", *STRONG_PEERS))]
JOBS_BY_OBJECTIVE = {"cut": "partition", "volume": "partition", "modularity": "communities", "mix": "mix"}


def tabulate_volume(results):
    yield "preset", "suite", "volume", "volume by k", "worst volume", "time", "time by k", "worst time"
    for solver, suite in product(ALL_PRESETS, SMALL_SUITES):
        rows = filter_default_k(results.select(solver, suite, "volume"), suite)
        baselines = [results.select(peer, suite, job) for peer, job in VOLUME_BASELINES]
        if volume_ratios := compute_ratios_to_best(rows, baselines, "volume"):
            time_ratios = compute_ratios(rows, results.select("mtkahypar quality", suite), "seconds")
            yield (
                get_preset_name(solver),
                suite,
                format_geometric_mean(volume_ratios),
                format_means_by_k(volume_ratios),
                format_worst(volume_ratios),
                format_geometric_mean(time_ratios),
                format_means_by_k(time_ratios),
                format_worst(time_ratios),
            )


def _format_scaling_cells(results, solver, suite, job):
    """Returns the cells for the speedup and the serial share."""
    rows = results.select(solver, suite, job, threads=1)
    return (
        format_geometric_mean(extract_field(rows, "speedup")),
        format_arithmetic_mean(extract_field(rows, "serial_share"), digits=3),
    )


def tabulate_volume_overhead(results):
    yield (
        "preset",
        "suite",
        "volume by k",
        "time",
        "time by k",
        "worst time",
        "memory",
        "worst memory",
        "speedup",
        "serial share",
    )
    for solver, suite in product(FAST_AND_DEFAULT, LARGE_SUITES):
        rows, cut_rows = results.select(solver, suite, "volume"), results.select(solver, suite)
        if time_ratios := compute_ratios(rows, cut_rows, "seconds"):
            memory_ratios = compute_ratios(rows, cut_rows, "bytes_per_edge")
            yield (
                get_preset_name(solver),
                suite,
                format_means_by_k(compute_ratios(rows, cut_rows, "volume")),
                format_geometric_mean(time_ratios),
                format_means_by_k(time_ratios),
                format_worst(time_ratios),
                format_geometric_mean(memory_ratios),
                format_worst(memory_ratios),
                *_format_scaling_cells(results, solver, suite, "volume"),
            )


def _get_mix_measures(row):
    """Returns None if the solver crashed or its result was infeasible."""
    return [row[name] for name in MIX_MEASURES] if row.keys() >= set(MIX_MEASURES) else None


def _format_win_count(results, solver, suite, peers):
    """Counts the graphs on which `solver` has a strictly better mean rank than all of `peers`."""
    rows = results.select(solver, suite, "mix")
    baselines = [results.select(peer, suite, "mix") for peer in peers]
    win_count = 0
    for key in rows:
        rank, *peer_ranks = challenge.mix_ranks(
            [_get_mix_measures(selection.get(key, {})) for selection in (rows, *baselines)]
        )
        win_count += rank is not None and all(other is None or rank < other for other in peer_ranks)
    return f"{win_count} of {len(rows)}" if any(baselines) else EMPTY_CELL


def tabulate_mix(results):
    yield (
        "preset",
        "suite",
        "wins",
        "wins, held-out baselines",
        "time",
        "worst time",
        "speedup",
        "serial share",
    )
    for solver, suite in product(ALL_PRESETS, SMALL_SUITES + LARGE_SUITES):
        community_rows = results.select(DEFAULT_PRESET, suite, "communities")
        if time_ratios := compute_ratios(results.select(solver, suite, "mix"), community_rows, "seconds"):
            yield (
                get_preset_name(solver),
                suite,
                _format_win_count(results, solver, suite, MIX_BASELINES),
                _format_win_count(results, solver, suite, HELD_OUT_MIX_BASELINES),
                format_geometric_mean(time_ratios, digits=1),
                format_worst(time_ratios, digits=1),
                *_format_scaling_cells(results, solver, suite, "mix"),
            )


def _generate_entries(results):
    """A solver without a volume objective is ranked by the volume of its edge cut partitions."""
    for objective, job in JOBS_BY_OBJECTIVE.items():
        for solver in CHALLENGE_SOLVERS[job]:
            optimizes_volume = objective == "volume" and solver in CHALLENGE_SOLVERS["volume"]
            rows = results.select(solver, "small", "volume" if optimizes_volume else job)
            for (graph, k), row in rows.items():
                mix_measures = {name: row.get(name) for name in MIX_MEASURES}
                value = row.get("volume" if objective == "volume" else "value")
                yield challenge.Entry(
                    solver, graph, objective, k or None, value, **mix_measures, seconds=row["seconds"]
                )


def tabulate_ranking(results):
    yield "competition", "points, in descending order"
    for competition, points_by_solver in challenge.score(list(_generate_entries(results))).items():
        yield competition, ", ".join(f"{solver} {points}" for solver, points in points_by_solver.items())
