"""Ranks the entries of one instance. In each sequence, None denotes a missing or infeasible entry."""

import operator
from collections.abc import Sequence

# The Formula 1 points that the challenge awards. Later ranks earn none.
_POINTS_BY_RANK = {1: 10, 2: 6, 3: 4, 4: 3, 5: 2, 6: 1}

# The measures of the mix objective, in the order that `mix_ranks` takes. Each is a field of `Entry` and a
# function of `partita.measures`.
MIX_MEASURES = ("performance", "min_density", "average_conductance", "average_expansion")
_MAXIMIZED_MIX_MEASURES = frozenset({"performance", "min_density"})


def ranks(values: Sequence[float | None]) -> list[int | None]:
    """Rank values, where lower is better and equal values share the better rank.

    Parameters
    ----------
    values : sequence of float or None
        The value of each entry, or None for a missing or infeasible entry.

    Returns
    -------
    list of int or None
        For each entry, 1 plus the number of lower values, or None if its value is None.

    Raises
    ------
    ValueError
        If a value is NaN.

    Examples
    --------
    >>> ranks([7, 5, None, 5])
    [3, 1, None, 1]
    """
    for index, value in enumerate(values):
        if value != value:
            raise ValueError(f"values[{index}] is NaN; use None for a missing value")
    present_values = [value for value in values if value is not None]
    return [None if value is None else 1 + sum(other < value for other in present_values) for value in values]


def points(values: Sequence[float | None]) -> list[int]:
    """Award Formula 1 points by rank, where lower values are better.

    Parameters
    ----------
    values : sequence of float or None
        The value of each entry, or None for a missing or infeasible entry.

    Returns
    -------
    list of int
        10, 6, 4, 3, 2 and 1 points for the ranks 1 to 6, and 0 for every other entry.

    Examples
    --------
    >>> points([7, 5, None, 5])
    [4, 10, 0, 10]
    """
    return [0 if rank is None else _POINTS_BY_RANK.get(rank, 0) for rank in ranks(values)]


def dominance_counts(values: Sequence[float | None], work: Sequence[float | None]) -> list[int | None]:
    """Count the entries that Pareto-dominate each entry.

    An entry dominates another if neither its value nor its work is higher, and one of them is lower.

    Parameters
    ----------
    values : sequence of float or None
        The value of each entry, where lower is better, or None for a missing or infeasible entry.
    work : sequence of float or None
        The work of each entry, or None if it was not timed.

    Returns
    -------
    list of int or None
        The count for each entry, or None if its value or its work is None.

    Examples
    --------
    >>> dominance_counts([5, 7, 7], [9.0, 1.0, 9.0])
    [0, 0, 2]
    """
    rank_pairs = [
        None if value_rank is None or work_rank is None else (value_rank, work_rank)
        for value_rank, work_rank in zip(ranks(values), ranks(work), strict=True)
    ]
    present_pairs = [pair for pair in rank_pairs if pair is not None]
    return [
        None if pair is None else sum(_dominates(other, pair) for other in present_pairs)
        for pair in rank_pairs
    ]


def _dominates(first: Sequence[int], second: Sequence[int]) -> bool:
    return first != second and all(map(operator.le, first, second))


def mix_ranks(measures: Sequence[Sequence[float] | None]) -> list[float | None]:
    """Compute the mean rank of each entry over the four measures of the mix objective.

    Parameters
    ----------
    measures : sequence of sequences of float, or None
        For each entry its performance, minimum density, average conductance and average expansion, or None
        for a missing or infeasible entry. Higher is better in the first two, and lower in the last two.

    Returns
    -------
    list of float or None
        The mean of the four ranks of each entry, or None for an entry that is None.

    Raises
    ------
    ValueError
        If an entry does not have four measures, or a measure is NaN.

    Examples
    --------
    >>> mix_ranks([(0.9, 0.5, 0.4, 2.0), (0.8, 0.5, 0.1, 1.0), None])
    [1.5, 1.25, None]
    """
    for index, row in enumerate(measures):
        if row is not None and len(row) != len(MIX_MEASURES):
            raise ValueError(f"a mix entry has four measures, but measures[{index}] has {len(row)}")
    ranks_by_measure = []
    for index, name in enumerate(MIX_MEASURES):
        sign = -1 if name in _MAXIMIZED_MIX_MEASURES else 1
        ranks_by_measure.append(ranks([None if row is None else sign * row[index] for row in measures]))
    return [
        None if None in entry_ranks else sum(entry_ranks) / len(entry_ranks)
        for entry_ranks in zip(*ranks_by_measure, strict=True)
    ]
