"""Sums the points of each solver over all instances, in each of the six competitions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from partita.challenge._entries import Entry
from partita.challenge._rules import MIX_MEASURES, dominance_counts, mix_ranks, points

# Each category has a quality competition and a Pareto competition.
_CATEGORY_BY_OBJECTIVE = {
    "cut": "partitioning",
    "volume": "partitioning",
    "modularity": "modularity",
    "mix": "mix",
}


def score(results: Any, *, delimiter: str | None = None) -> dict[str, dict[str, int]]:
    """Compute the standings of the competitions.

    Partitioning, modularity and mix each have one competition by quality and one by Pareto dominance.

    Parameters
    ----------
    results : list of Entry, table or path-like
        The entries, or a table with the fields of ``Entry`` as columns: a pandas, Polars or Arrow table, or
        the path of a CSV or Parquet file. Column names are case-insensitive, and other columns are ignored.
    delimiter : str, optional
        The delimiter of a CSV file. The default is a comma, or a tab for a ``.tsv`` file.

    Returns
    -------
    dict of str to dict
        For each competition that has entries, the points of each solver in decreasing order.

    Raises
    ------
    ValueError
        If a row is invalid, a solver has two entries for one instance, or only some of the timed entries
        have ``benchmark_seconds``.

    Examples
    --------
    >>> fast = Entry("a", "g", "cut", k=2, value=7, seconds=1)
    >>> score([fast, Entry("b", "g", "cut", k=2, value=5, seconds=9)])
    {'partitioning quality': {'b': 10, 'a': 6}, 'partitioning Pareto': {'a': 10, 'b': 10}}
    """
    are_entries = isinstance(results, list | tuple) and all(isinstance(entry, Entry) for entry in results)
    if delimiter or not are_entries:
        from partita.challenge._table import read_entries

        results = read_entries(results, delimiter)
    if len({entry.benchmark_seconds is None for entry in results if entry.seconds is not None}) > 1:
        raise ValueError("some timed entries have benchmark_seconds and others do not")
    score_tables: dict[str, dict[str, int]] = {
        f"{category} {criterion}": defaultdict(int)
        for category in _CATEGORY_BY_OBJECTIVE.values()
        for criterion in ("quality", "Pareto")
    }
    for entries in _group_by_instance(results):
        category = _CATEGORY_BY_OBJECTIVE[entries[0].objective]
        costs = _compute_costs(entries)
        dominator_counts = dominance_counts(costs, [_compute_work(entry) for entry in entries])
        for criterion, values in ("quality", costs), ("Pareto", dominator_counts):
            for entry, entry_points in zip(entries, points(values), strict=True):
                score_tables[f"{category} {criterion}"][entry.solver] += entry_points
    return {competition: _sort_by_points(table) for competition, table in score_tables.items() if table}


def _group_by_instance(entries: Iterable[Entry]) -> list[list[Entry]]:
    groups: dict[tuple[str, str, int], dict[str, Entry]] = defaultdict(dict)
    for entry in entries:
        entries_by_solver = groups[entry.instance]
        if entry.solver in entries_by_solver:
            objective, graph, k = entry.instance
            k_clause = f" with k = {k}" if k else ""
            raise ValueError(f"{entry.solver!r} has two entries for {objective} on {graph!r}{k_clause}")
        entries_by_solver[entry.solver] = entry
    return [list(entries_by_solver.values()) for entries_by_solver in groups.values()]


def _compute_costs(entries: Sequence[Entry]) -> list[float | None]:
    """Return a number for each entry of one instance, where lower is better, or None if it does not count."""
    objective = entries[0].objective
    if objective == "mix":
        return mix_ranks([_get_mix_measures(entry) for entry in entries])
    sign = -1 if objective == "modularity" else 1
    return [sign * entry.value if entry.feasible and entry.value is not None else None for entry in entries]


def _get_mix_measures(entry: Entry) -> list[float] | None:
    values = [getattr(entry, name) for name in MIX_MEASURES]
    return values if entry.feasible and None not in values else None


def _compute_work(entry: Entry) -> float | None:
    return None if entry.seconds is None else entry.seconds / (entry.benchmark_seconds or 1)


def _sort_by_points(points_by_solver: dict[str, int]) -> dict[str, int]:
    solvers = sorted(points_by_solver, key=lambda solver: (-points_by_solver[solver], solver))
    return {solver: points_by_solver[solver] for solver in solvers}
