"""The tables for PIVOT, the measures, validation and file reading."""

from itertools import product
from typing import NamedTuple

from benches.datasets.suites import LARGE_SUITES
from benches.report.markdown import (
    format_geometric_mean,
    format_worst,
)
from benches.report.results import (
    compute_ratios,
)


class Baseline(NamedTuple):
    solver: str
    description: str


BASELINES_BY_JOB = {
    "pivot": Baseline("compiled", "the sequential loop in numba"),
    "modularity": Baseline("networkit", "NetworKit"),
    "edge_cut": Baseline("networkit", "NetworKit"),
    "validate": Baseline("compiled", "one parallel sweep in numba"),
    "read": Baseline("kaminpar", "`kaminpar.load_graph`"),
}


def tabulate_basic_jobs(results):
    yield "job", "baseline", "suite", "time", "worst time"
    for (job, baseline), suite in product(BASELINES_BY_JOB.items(), LARGE_SUITES):
        rows, baseline_rows = (results.select(name, suite, job) for name in ("partita", baseline.solver))
        if time_ratios := compute_ratios(rows, baseline_rows, "seconds"):
            yield (
                job,
                baseline.description,
                suite,
                format_geometric_mean(time_ratios),
                format_worst(time_ratios),
            )


def tabulate_text_files(results):
    yield "file", "graph", "seconds", "time / pandas", "time / NetworKit", "bytes per edge"
    for job in ("edge_list", "table", "named_table"):
        baselines = [results.select(peer, "text files", job) for peer in ("pandas", "networkit")]
        for (graph, k), row in results.select("partita", "text files", job).items():
            time_ratios = (compute_ratios({(graph, k): row}, peer_rows, "seconds") for peer_rows in baselines)
            yield (
                job.replace("_", " "),
                graph,
                f"{row['seconds']:.2f}",
                *map(format_geometric_mean, time_ratios),
                f"{row['bytes_per_edge'] or 0:.0f}",
            )
