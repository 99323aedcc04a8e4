"""An entry is the result and the running time of one solver on one instance."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np

from partita import measures
from partita._common.pickling import FORMAT_VERSION_KEY, VersionedState
from partita._common.validation import check_integer, check_non_negative
from partita._graph.graph import as_graph
from partita._graph.indexing import encode_labels
from partita.challenge._rules import MIX_MEASURES

Objective = Literal["cut", "volume", "modularity", "mix"]

# The function of `partita.measures` that gives the `value` of an entry.
_MEASURE_BY_OBJECTIVE = {"cut": "edge_cut", "volume": "max_communication_volume", "modularity": "modularity"}
# A clustering for the mix objective needs at least this coverage and this mirror coverage.
_MIN_COVERAGE = 0.5
# A pickled `Entry` without a format version has the keys of this version.
_DEFAULT_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Entry(VersionedState):
    """One row of a table of results. The parameters are also its attributes.

    An entry without ``value``, or for the mix objective without any of its measures, counts as missing.

    Parameters
    ----------
    solver : str
        The name of the solver.
    graph : str
        The name of the graph. With ``objective`` and ``k``, it identifies the instance.
    objective : {"cut", "volume", "modularity", "mix"}
        The objective of the instance.
    k : int, optional
        The number of parts. The objectives "cut" and "volume" require it, and the others ignore it.
    value : float, optional
        The edge cut, the maximum communication volume or the modularity.
    performance, min_density, average_conductance, average_expansion : float, optional
        The four measures that an entry for the mix objective has instead of ``value``.
    feasible : bool, default True
        Whether the result satisfies the constraints of the challenge. An infeasible entry earns no points.
    seconds : float, optional
        The running time. Without it, the entry is missing from the Pareto competition.
    benchmark_seconds : float, optional
        The result of ``benchmark()`` on the same machine. It is not needed if all entries share a machine.

    Raises
    ------
    ValueError
        If ``objective`` is unknown, ``k`` is missing, a number is out of range, or a feasible mix entry has
        only some of its measures.
    """

    solver: str
    graph: str
    objective: Objective
    k: int | None = None
    value: float | None = None
    performance: float | None = None
    min_density: float | None = None
    average_conductance: float | None = None
    average_expansion: float | None = None
    feasible: bool = True
    seconds: float | None = None
    benchmark_seconds: float | None = None

    def __post_init__(self) -> None:
        _check_part_count(self.objective, self.k)
        if self.value is not None:
            # Modularity can be negative, so only its finiteness is checked.
            check_non_negative("value", abs(self.value) if self.objective == "modularity" else self.value)
        for name in (*MIX_MEASURES, "seconds", "benchmark_seconds"):
            if (number := getattr(self, name)) is not None:
                check_non_negative(name, number)
        if self.benchmark_seconds == 0:
            raise ValueError(f"benchmark_seconds must be above 0, not {self.benchmark_seconds}")
        if self.objective == "mix" and self.feasible:
            missing_measures = [name for name in MIX_MEASURES if getattr(self, name) is None]
            is_missing_entry = len(missing_measures) == len(MIX_MEASURES) and self.value is None
            if missing_measures and not is_missing_entry:
                raise ValueError(f"a mix entry needs all four measures, but has no {missing_measures[0]}")

    def __setstate__(self, state: Any) -> None:
        super().__setstate__({FORMAT_VERSION_KEY: _DEFAULT_FORMAT_VERSION, **state})

    @property
    def instance(self) -> tuple[str, str, int]:
        """The objective, the name of the graph, and ``k``, which is 0 for a clustering objective."""
        return self.objective, self.graph, _check_part_count(self.objective, self.k)


def _check_part_count(objective: str, k: int | None) -> int:
    """Validate both arguments. Return ``k`` for a partitioning objective, and 0 for a clustering one."""
    if objective not in get_args(Objective):
        raise ValueError(f"objective must be one of {', '.join(get_args(Objective))}, not {objective!r}")
    if objective not in ("cut", "volume"):
        return 0
    if k is None:
        raise ValueError(f"the objective {objective} needs k")
    return check_integer("k", k, 1)


def is_feasible(
    graph: Any, labels: Any, objective: Objective, *, k: int | None = None, imbalance: float = 0.03
) -> bool:
    """Return whether labels satisfy the constraints of the challenge.

    A partition must have ``k`` nonempty parts of at most (1 + imbalance)·⌈n/k⌉ vertices each, regardless of
    vertex weights. A clustering for the mix objective must have a coverage and a mirror coverage of at least
    ½. Every clustering is feasible for modularity.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``partita.evaluate`` takes.
    objective : {"cut", "volume", "modularity", "mix"}
        The objective of the instance.
    k : int, optional
        The number of parts, which the objectives "cut" and "volume" require.
    imbalance : float, default 0.03
        The allowed imbalance of a partition.

    Returns
    -------
    bool

    Examples
    --------
    >>> is_feasible(np.ones((4, 4)), [0, 0, 0, 1], "cut", k=2)
    False
    """
    graph = as_graph(graph, None)
    part_count = _check_part_count(objective, k)
    check_non_negative("imbalance", imbalance)
    if objective == "mix":
        return min(measures.coverage(graph, labels), measures.mirror_coverage(graph, labels)) >= _MIN_COVERAGE
    sizes = np.bincount(encode_labels("labels", labels, graph))  # This also validates the labels.
    if objective == "modularity":
        return True
    # `Fraction(str(...))` takes 0.03 as exactly 3/100, so a part of exactly the maximum size is feasible.
    max_part_size = (1 + Fraction(str(imbalance))) * math.ceil(Fraction(graph.n, part_count))
    return bool(np.count_nonzero(sizes) == part_count and int(sizes.max()) <= max_part_size)


def measure(entry: Entry, graph: Any, labels: Any) -> Entry:
    """Evaluate a solver's labels for an entry.

    Parameters
    ----------
    entry : Entry
        The entry to complete, which specifies the objective and ``k``.
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``partita.evaluate`` takes.

    Returns
    -------
    Entry
        A copy of ``entry`` with ``feasible`` set, and with ``value`` or the four mix measures.

    Examples
    --------
    >>> entry = measure(Entry("mine", "K4", "cut", k=2), 1 - np.eye(4, dtype=int), [0, 0, 1, 1])
    >>> entry.value, entry.feasible
    (4, True)
    """
    graph = as_graph(graph, None)
    if entry.objective == "mix":
        measure_by_field = {name: name for name in MIX_MEASURES}
    else:
        measure_by_field = {"value": _MEASURE_BY_OBJECTIVE[entry.objective]}
    values = {field: getattr(measures, name)(graph, labels) for field, name in measure_by_field.items()}
    return replace(entry, feasible=is_feasible(graph, labels, entry.objective, k=entry.k), **values)
