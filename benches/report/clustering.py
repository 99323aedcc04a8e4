"""The tables for community detection, correlation clustering and its lower bounds."""

from itertools import product
from statistics import fmean, median

from benches.datasets.reference_values import read_best_known_costs, read_peer_values
from benches.datasets.suites import LARGE_SUITES, SIGNED_SUITES, SMALL_SUITES
from benches.experiments.plan import (
    DEFAULT_PRESET,
    FAST_PRESET,
    STRONG_PRESET,
)
from benches.report.markdown import (
    EMPTY_CELL,
    format_arithmetic_mean,
    format_geometric_mean,
    format_worst,
)
from benches.report.results import (
    compute_ratios,
    extract_field,
    get_preset_name,
)

# Each entry compares a preset, on each of the suites, with each of the peers.
COMMUNITY_COMPARISONS = [
    (FAST_PRESET, LARGE_SUITES, ("networkit plm", "networkit plmr")),
    (DEFAULT_PRESET, LARGE_SUITES + SMALL_SUITES, ("networkit plmr", "igraph leiden")),
    (STRONG_PRESET, LARGE_SUITES, ("igraph leiden", "igraph stable")),
]
SIGNED_PEERS = ("bioimage gaec", "bioimage kl", "scc")
# These peers are so slow that their rows are reused from earlier runs, whose times are not comparable.
UNTIMED_PEERS = ("igraph stable", "bioimage kl")


def _tabulate_comparison(results, job, solver, suite, peer):
    """Yields the row that compares the time and the objective of `solver` and `peer`, if both have run."""
    rows, peer_rows = results.select(solver, suite, job), results.select(peer, suite, job)
    if time_ratios := compute_ratios(rows, peer_rows, "seconds"):
        if peer in UNTIMED_PEERS:
            time_ratios = {}
        value_ratios = compute_ratios(rows, peer_rows, "value")
        yield (
            get_preset_name(solver),
            suite,
            peer,
            format_geometric_mean(time_ratios, digits=3),
            format_worst(time_ratios),
            format_geometric_mean(value_ratios, digits=4),
            format_worst(value_ratios, digits=4, higher_is_better=job == "communities"),
        )


def _build_reference_rows(values_by_graph):
    return {(graph, 0): {"value": value} for graph, value in values_by_graph.items()}


def tabulate_communities(results):
    yield "preset", "suite", "peer", "time", "worst time", "modularity", "worst modularity"
    for solver, suites, peers in COMMUNITY_COMPARISONS:
        for suite, peer in product(suites, peers):
            yield from _tabulate_comparison(results, "communities", solver, suite, peer)


def tabulate_communities_time_limit(results):
    yield "graph", "modularity", "VieClus", "seconds"
    peer_values = read_peer_values("modularity")
    for (graph, _), row in results.select("partita limit", "modularity references", "communities").items():
        yield graph, f"{row['value']:.6f}", peer_values.get(graph, EMPTY_CELL), f"{row['seconds']:.2f}"


def tabulate_correlation(results):
    yield "preset", "suite", "peer", "time", "worst time", "cost", "worst cost"
    for suite, peer in [
        ("complete", "igraph leiden"),
        *product((*SIGNED_SUITES, "all signed"), SIGNED_PEERS),
    ]:
        yield from _tabulate_comparison(results, "correlate", DEFAULT_PRESET, suite, peer)


def tabulate_correlation_time_limit(results):
    yield "suite", "limit", "reference", "instances", "equal or better", "better", "worst cost"
    for suite, solver, reference_name, reference_costs in (
        ("PACE exact", "partita 1s", "best known", read_best_known_costs()),
        ("CP-Lib", "partita 5s", "best known", read_best_known_costs()),
        ("complete", "partita limit", "KaPoCE after 60 s", read_peer_values("disagreements")),
    ):
        rows = results.select(solver, suite, "correlate")
        if cost_ratios := compute_ratios(rows, _build_reference_rows(reference_costs), "value"):
            max_seconds = max(row["seconds"] for row in rows.values())
            yield (
                suite,
                f"{max_seconds:.1f} s",
                reference_name,
                len(cost_ratios),
                sum(ratio <= 1 for ratio in cost_ratios.values()),
                sum(ratio < 1 for ratio in cost_ratios.values()),
                format_worst(cost_ratios, digits=5),
            )


def tabulate_lower_bounds(results):
    yield (
        "suite",
        "cost",
        "mean bound / cost",
        "median cost / bound",
        "worst cost / bound",
        "longest run",
        "worst time",
        "serial share",
    )
    best_known_rows = _build_reference_rows(read_best_known_costs())
    for suite in ("PACE exact", "PACE networks", "knott"):
        bound_rows = results.select("partita", suite, "bound")
        solution_rows = results.select(DEFAULT_PRESET, suite, "correlate")
        if gaps := compute_ratios(solution_rows or best_known_rows, bound_rows, "value"):
            one_thread_rows = results.select("partita", suite, "bound", threads=1)
            yield (
                suite,
                "default preset" if solution_rows else "best known",
                f"{fmean(1 / gap for gap in gaps.values()):.4f}",
                f"{median(gaps.values()):.3f}",
                format_worst(gaps, digits=3),
                f"{max(row['seconds'] for row in bound_rows.values()):.2f} s",
                format_worst(compute_ratios(bound_rows, solution_rows, "seconds"), digits=0),
                format_arithmetic_mean(extract_field(one_thread_rows, "serial_share"), digits=2),
            )


def tabulate_exact_solving(results):
    yield "suite", "instances", "proved optimal", "within 1 s", "longest run"
    if rows := results.select("partita", "PACE exact", "prove").values():
        # The value of the job "prove" is 1 if optimality was proved, and 0 otherwise.
        proof_seconds = [row["seconds"] for row in rows if row["value"]]
        yield (
            "PACE exact",
            len(rows),
            len(proof_seconds),
            sum(seconds <= 1 for seconds in proof_seconds),
            f"{max(row['seconds'] for row in rows):.2f} s",
        )
