"""The entry point of balanced partitioning."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from partita import _native
from partita._common.arrays import Array, Int32Array, as_numeric_array
from partita._common.options import Preset, Progress, SearchOptions
from partita._common.validation import check_integer, check_non_negative
from partita._graph.graph import Graph, as_graph
from partita._graph.indexing import check_fixed_labels, check_part_labels
from partita._graph.name_order import sort_by_name
from partita._graph.search import run_search
from partita._partition.result import Partition, PartitionCriteria, PartitionObjective


@dataclass(slots=True)
class PartitionOptions:
    """The validated arguments of ``partition`` for the native module. Tables are in row-major order."""

    k: int
    imbalance: list[float]
    objective: PartitionObjective
    targets: list[float] | None
    min_weights: list[float]
    """Empty for no minimum; otherwise one value for all parts, or a table with one row for each part."""
    fixed: Int32Array | None
    connected: bool
    initial: Array | None


def partition(
    graph: Any,
    k: int,
    *,
    imbalance: ArrayLike = 0.03,
    objective: PartitionObjective = "cut",
    targets: ArrayLike | None = None,
    min_weight: ArrayLike | None = None,
    balance_edges: bool = False,
    fixed: Any = None,
    connected: bool = False,
    initial: Any = None,
    preset: Preset = "default",
    time_limit: float | None = None,
    work: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Split a graph into ``k`` balanced parts with a small cut or volume, by a parallel multilevel method.

    With total vertex weight T, no part weighs more than ⌊(1 + imbalance)·⌈T/k⌉⌋, or (1 + imbalance)·T/k if
    the weights are not integers, and no part is empty. If each vertex has several weights, each is a separate
    constraint. The options work in any combination, and the running time is close to linear in the number
    of edges. ``docs/partitioning.md`` has the details.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    k : int
        The number of parts, from 1 to the number of vertices.
    imbalance : float or array_like, default 0.03
        The fraction by which a part may exceed its target weight: one number, or one for each constraint.
    objective : {"cut", "volume"}, default "cut"
        The quantity to minimize: the weight of the edges between parts, or the largest communication volume
        of a part (see ``measures.max_communication_volume``).
    targets : array_like, optional
        The share of T for each part, instead of 1/k: fractions that add up to 1, or integers that are
        proportional to the shares. A table has a row for each part and a column for each constraint.
    min_weight : float or array_like, optional
        The minimum part weight in the first constraint: one number, or one for each part. A table has a row
        for each part and a column for each constraint.
    balance_edges : bool, default False
        Whether to add the vertex degrees as a last constraint.
    fixed : array_like or mapping, optional
        The part of each vertex, or -1 if it is free; or a mapping from some vertices to parts.
    connected : bool, default False
        Whether each part must be connected within each component of the graph.
    initial : array_like, mapping or result, optional
        The part labels to start from. The solver moves little vertex weight, and the result reports the
        amount as ``moved``. If the labels satisfy the constraints, the result is no worse than they are.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    time_limit : float, optional
        Keep improving for this many seconds, and return the best result. One run of the fast preset is
        always completed. If Ctrl-C ends the search, the attribute ``result`` of the ``KeyboardInterrupt``
        holds the best result so far.
    work : int, optional
        The ``work`` of an earlier result, instead of ``time_limit``. With the same other arguments, it
        reproduces the labels of that result.
    seed : int, default 0
        The random seed, which selects one of many equally likely results.
    threads : int, optional
        The maximum number of threads. By default all cores are used. It does not affect the result.
    progress : bool or callable, optional
        True shows a progress bar. A function is called with the name of the phase and the fraction done.

    Returns
    -------
    Partition

    Raises
    ------
    InfeasibleError
        If no partition satisfies the constraints, or none was found.
    ValueError
        If an argument is out of range, or the graph has a negative edge weight.

    Examples
    --------
    >>> from partita import Graph, partition
    >>> partition(Graph.from_edges([0, 1, 2], [1, 2, 3]), 2)
    Partition(k=2, vertex_count=4, cut=1, imbalance=0)
    """
    search = SearchOptions(preset, time_limit, work, seed, threads, progress)
    graph, k = as_graph(graph, threads), check_integer("k", k, 1)
    criteria = PartitionCriteria(
        objective=objective,
        constraint_graph=_add_degree_constraint(graph, threads) if balance_edges else graph,
        targets=None if targets is None else _flatten_part_table("targets", targets, k),
        initial_labels=None if initial is None else check_part_labels("initial", initial, graph, k),
    )
    order = sort_by_name(criteria.constraint_graph, threads)
    options = PartitionOptions(
        k=k,
        imbalance=_check_imbalance(imbalance),
        objective=objective,
        targets=criteria.targets,
        min_weights=[] if min_weight is None else _check_min_weight(min_weight, k),
        fixed=None if fixed is None else order.sort_values(check_fixed_labels(fixed, graph, k)),
        connected=bool(connected),
        initial=order.sort_values(criteria.initial_labels),
    )
    solve = partial(_native.partition, order.sorted_graph._native_graph, options)
    # The result refers to the caller's graph, which does not have the constraint of `balance_edges`.
    return replace(order, graph=graph).run_solver(
        lambda: run_search(search, graph, solve, partial(Partition, criteria)), order.restore_parts
    )


def _check_imbalance(imbalance: Any) -> list[float]:
    values = as_numeric_array("imbalance", imbalance).tolist() if np.ndim(imbalance) else [imbalance]
    return [check_non_negative("imbalance", value) for value in values]


def _check_min_weight(min_weight: Any, k: int) -> list[float]:
    values = _flatten_part_table("min_weight", min_weight, k) if np.ndim(min_weight) else [min_weight]
    return [check_non_negative("min_weight", value) for value in values]


def _flatten_part_table(parameter: str, table: ArrayLike, k: int) -> list[float]:
    """Return a ``table`` with one number or one row for each of ``k`` parts as a list in row-major order."""
    if np.ndim(table) not in (1, 2) or np.shape(table)[0] != k or not np.size(table):
        raise ValueError(
            f"{parameter} must have a number or a row for each of {k} parts, but has shape {np.shape(table)}"
        )
    values: list[float] = as_numeric_array(parameter, np.ravel(table)).tolist()
    return values


def _add_degree_constraint(graph: Graph, threads: int | None) -> Graph:
    """Return ``graph`` with the degrees as an additional last column of vertex weights."""
    vertex_weights = graph.vertex_weights
    if vertex_weights is None or not vertex_weights.any():
        vertex_weights = np.ones(graph.n, np.int64)
    indptr, _, _ = graph._get_csr_arrays(threads=threads)
    return Graph(graph, np.column_stack([vertex_weights, np.diff(indptr)]), threads=threads)
