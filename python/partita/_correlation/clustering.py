"""The entry point of correlation clustering."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from partita._common.options import Preset, Progress, SearchOptions
from partita._correlation.exact import solve_exactly
from partita._correlation.pivot import pivot
from partita._correlation.problem import CorrelationProblem
from partita._correlation.result import CorrelationClustering
from partita._graph.graph import as_graph
from partita._graph.indexing import encode_labels, index_pairs
from partita._graph.name_order import sort_by_name


def correlation_clustering(
    graph: Any,
    *,
    signed: bool = False,
    absent: float | None = None,
    must_link: Iterable[Any] | None = None,
    cannot_link: Iterable[Any] | None = None,
    initial: Any = None,
    exact: bool = False,
    preset: Preset = "default",
    time_limit: float | None = None,
    work: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> CorrelationClustering:
    """Minimize the disagreements of a clustering (Bansal, Blum and Chawla, 2004), by parallel local search.

    A pair with positive weight costs that weight when it is split, a pair with negative weight costs its
    absolute weight when it is joined, and an unlisted pair costs ``absent`` when it is joined. Time and
    memory depend on the number of listed pairs. On a complete, unweighted instance without links, the result
    is never worse than that of ``pivot`` with the same seed. ``docs/correlation.md`` describes the method.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    signed : bool, default False
        Whether edge weights may be negative.
    absent : float, optional
        The cost of joining an unlisted pair. The default is 1, or 0 if ``signed``.
    must_link : iterable of pairs, optional
        The pairs of vertices that must share a cluster, by name if the graph has names.
    cannot_link : iterable of pairs, optional
        The pairs of vertices that must not share a cluster, by name if the graph has names.
    initial : array_like, mapping or result, optional
        The labels to start from, in any form that ``evaluate`` takes. If they satisfy the links, the result
        is no worse than they are.
    exact : bool, default False
        Whether to prove the result optimal with HiGHS; see ``docs/bounds.md``. With ``time_limit``, the
        result has the best clustering and the best ``lower_bound`` that were found in that time.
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
    CorrelationClustering

    Raises
    ------
    ValueError
        If a path of ``must_link`` pairs connects a ``cannot_link`` pair; the message names the path. Also if
        ``exact`` is true without a ``time_limit``, and a component has more than 250,000 pairs.
    ImportError
        If ``exact`` is true and highspy is not installed.

    Examples
    --------
    >>> from partita import Graph, correlation_clustering
    >>> kite = Graph.from_edges([0, 1, 2, 2], [1, 2, 0, 3])
    >>> correlation_clustering(kite)
    CorrelationClustering(cluster_count=2, vertex_count=4, disagreements=1)
    """
    graph = as_graph(graph, threads)
    order = sort_by_name(graph, threads)
    problem = CorrelationProblem(
        signed=bool(signed),
        absent=absent,
        must_link=order.map_indices(index_pairs("must_link", must_link, graph.n, graph.names)),
        cannot_link=order.map_indices(index_pairs("cannot_link", cannot_link, graph.n, graph.names)),
        initial=None if initial is None else order.sort_values(encode_labels("initial", initial, graph)),
        ids=order.sorted_graph._integer_names,
    )
    search = SearchOptions(preset, time_limit, work, seed, threads, progress)
    solve = solve_exactly if exact else CorrelationProblem.solve
    result = order.run_solver(partial(solve, problem, order.sorted_graph, search), order.restore_clusters)
    # Without integer names, `pivot` derives its order from the caller's vertex indices. The solver received
    # the sorted graph, so its own PIVOT run had another order, and the documented guarantee needs this one.
    has_other_pivot_order = order.sorted_copy is not None and problem.ids is None
    has_links = len(problem.must_link) + len(problem.cannot_link) > 0
    if has_other_pivot_order and not (exact or has_links or graph._native_graph.has_negative_weights):
        pivot_result = pivot(graph, absent=problem.costs.get_absent_cost(), seed=seed, threads=threads)
        if pivot_result.value < result.value:
            result._labels, result.value = pivot_result.labels, pivot_result.value
    return result
