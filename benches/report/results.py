"""Selects measured rows and computes ratios between solvers. Selections are dicts keyed by (graph, k)."""

from collections import defaultdict

from benches.datasets.suites import SIGNED_SUITES, SMALL_SUITES, SUITES, list_graphs
from benches.experiments.plan import SMALL_K_VALUES

REPORT_SUITES = SUITES | {
    "wave": ["wave"],
    "small": list_graphs(*SMALL_SUITES),
    "all signed": list_graphs(*SIGNED_SUITES),
}


class Results:
    """An index of the rows that `benches.runner` writes."""

    def __init__(self, rows):
        self._rows = defaultdict(dict)
        for row in rows:
            self._rows[row["job"], row["solver"], row["threads"]][row["graph"], row["k"]] = row

    def select(self, solver, suite, job="partition", threads=2):
        """Returns the rows of `solver` for the graphs of `suite`, a key of `REPORT_SUITES`."""
        rows = self._rows[job, solver, threads]
        return {(graph, k): row for (graph, k), row in rows.items() if graph in REPORT_SUITES[suite]}


def compute_ratios(rows, baseline_rows, field):
    """Divides `field` of `rows` by that of `baseline_rows`, omitting keys where either is missing or 0."""
    return {
        key: row[field] / baseline_rows[key][field]
        for key, row in rows.items()
        if row.get(field) and baseline_rows.get(key, {}).get(field)
    }


def compute_ratios_to_best(rows, baselines, field):
    """Divides `field` of `rows` by its minimum over `baselines`, a list of selections."""
    all_ratios = [compute_ratios(rows, baseline_rows, field) for baseline_rows in baselines]
    return {
        key: max(ratios[key] for ratios in all_ratios if key in ratios)
        for key in sorted(set().union(*all_ratios))
    }


def filter_default_k(rows, suite):
    """Drops the k values that only the challenge ranking measures on the small suites."""
    if suite not in SMALL_SUITES:
        return rows
    return {(graph, k): row for (graph, k), row in rows.items() if k in SMALL_K_VALUES}


def extract_field(rows, field):
    return {key: row[field] for key, row in rows.items() if row[field] is not None}


def get_preset_name(solver):
    return solver.removeprefix("partita ")
