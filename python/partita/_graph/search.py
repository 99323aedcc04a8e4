"""Runs the native solvers that take a budget (``time_limit`` or ``work``), and wraps their output."""

from collections.abc import Callable
from typing import Any, TypeVar

from partita import _native
from partita._common.options import ExecutionOptions, NativeSearchOptions, SearchOptions, progress_context
from partita._graph.graph import Graph
from partita._graph.result import Result, Timing


class SearchResult(Result):
    """The result of a solver that takes ``time_limit`` and ``work``.

    Attributes
    ----------
    work : int or None
        The number of search steps that were completed, or None if the call had neither ``time_limit`` nor
        ``work``.
    """

    work: int | None = None

    def _summarize_work(self) -> dict[str, object]:
        return {} if self.work is None else {"work": self.work}


SearchResultT = TypeVar("SearchResultT", bound=SearchResult)


def run_search(
    search: SearchOptions,
    graph: Graph,
    solve: Callable[[NativeSearchOptions, ExecutionOptions], "_native.SolverOutput[Any]"],
    create_result: Callable[[Graph, Any, Timing, int | None], SearchResultT],
) -> SearchResultT:
    """Call the native solver ``solve``, and return ``create_result(graph, solution, timing, threads)``.

    If Ctrl-C ends the search after it has found a solution, the ``KeyboardInterrupt`` gets the result for
    the best solution as its attribute ``result``.
    """

    def wrap_output(output: "_native.SolverOutput[Any]", timing: Timing) -> SearchResultT:
        result = create_result(graph, output.solution, timing, search.threads)
        result.work = output.work if search.has_budget else None
        return result

    try:
        with progress_context(search.threads, search.progress) as execution:
            output = solve(search.to_native(), execution)
            return wrap_output(output, Timing(output.seconds, output.serial_seconds))
    except KeyboardInterrupt as interrupt:
        # The native module attaches `best_output` to the exception. It has no timing, so the elapsed time is
        # reported as both `seconds` and `serial_seconds`.
        if best_output := vars(interrupt).pop("best_output", None):
            seconds = search.get_elapsed_seconds()
            vars(interrupt)["result"] = wrap_output(best_output, Timing(seconds, serial_seconds=seconds))
        raise
