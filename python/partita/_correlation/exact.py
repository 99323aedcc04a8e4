"""Optimal correlation clustering, component by component.

Local search gives an initial clustering. The native module then splits the instance into the connected
components of its positive pairs and ``must_link`` pairs, which are independent, and solves the easy ones.
Each remaining component gets a ``ComponentSolver``. The lower bound of the instance is the sum of the bounds
of its components.
"""

import math
import time
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from partita import _native
from partita._common.options import (
    FINAL_PHASE,
    Preset,
    ProgressCallback,
    SearchOptions,
    make_execution_options,
    progress_context,
)
from partita._correlation.bounds import compute_packing_bound
from partita._correlation.cutting_planes import ComponentSolver, StageConfig
from partita._correlation.highs import import_highspy
from partita._correlation.problem import CorrelationProblem
from partita._correlation.result import CorrelationClustering
from partita._graph.graph import Graph

# Every open component gets each stage before any gets the next, so a time limit is spent on the easy ones.
STAGE_CONFIGS = (
    StageConfig(search_work=2, min_relative_gain=1e-3),
    StageConfig(search_work=12, min_relative_gain=1e-4),
    StageConfig(search_work=40, min_relative_gain=1e-5),
)
# Without a time limit, a component with more pairs is an error, since the search would be unlikely to end.
_MAX_PAIRS_WITHOUT_TIME_LIMIT = 250_000
# With a time limit, a component with more pairs is oversized: it gets only local search and a packing.
_MAX_PAIRS_WITH_TIME_LIMIT = 1_000_000


def solve_exactly(problem: CorrelationProblem, graph: Graph, search: SearchOptions) -> CorrelationClustering:
    """Return an optimal clustering, or the best clustering and ``lower_bound`` within the time limit."""
    import_highspy()  # A missing dependency is reported before any time is spent.
    if search.work is not None:
        raise ValueError("exact=True takes time_limit, but not work")
    solver = _ExactSolver(problem, graph, search)
    try:
        with progress_context(search.threads, search.progress) as execution:
            solver.run(execution.callback)
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["result"] = solver.build_result()
        raise
    result = solver.build_result()
    if result.optimal or result.value > solver.reference_cost / 2 or solver.is_past_component_deadline():
        return result
    # The cost unit is proportional to the initial cost. The cost has at least halved since, so the unit may
    # be too coarse for the remaining weights, and the search is repeated with a finer one.
    refined_result = solve_exactly(replace(problem, initial=result.labels), graph, search)
    refined_result.seconds += result.seconds
    return refined_result


class _ExactSolver:
    """One pass over all components, with one cost unit. The constructor finds the initial clustering."""

    def __init__(self, problem: CorrelationProblem, graph: Graph, search: SearchOptions) -> None:
        self._problem, self._graph, self._search = problem, graph, search
        self._start_time = time.perf_counter()
        time_limit = search.to_native().time_limit
        has_time_limit = time_limit is not None
        seconds = math.inf if time_limit is None else time_limit
        self._deadline = self._start_time + seconds

        initial = problem.solve(graph, self._make_search_options(search.preset))
        # The cost of the latest local search on the whole graph.
        self.reference_cost = initial.value
        # A packing of the whole graph is the fallback bound if the time ends before the components do.
        self._packing_bound = self._compute_packing_bound(time_fraction=0) if has_time_limit else 0.0

        max_pair_count = _MAX_PAIRS_WITH_TIME_LIMIT if has_time_limit else _MAX_PAIRS_WITHOUT_TIME_LIMIT
        execution = make_execution_options(search.threads)
        self._decomposition = decomposition = _native.decompose_instance(
            graph._native_graph, problem, initial.labels, initial.value, max_pair_count, execution
        )
        if decomposition.oversized_pair_count and not has_time_limit:
            raise ValueError(
                f"exact=True takes components of at most {max_pair_count:,} pairs, but one has "
                f"{decomposition.oversized_pair_count:,}; give a time_limit, or use the lower_bound and gap "
                "of an ordinary result"
            )
        # Half of the time is reserved for the oversized components, if there are any.
        self._component_deadline = self._start_time + (
            seconds / 2 if decomposition.oversized_pair_count else seconds
        )
        cost_granularity = max(int(1 / decomposition.unit), 1) if decomposition.has_integer_costs else 1
        self._components = [
            ComponentSolver(relaxation, cost_granularity, self._component_deadline, search.threads)
            for relaxation in decomposition.open_relaxations
        ]
        # The bounds hold for clusters that lie within one component. An initial cluster can span several,
        # through pairs whose cost is too small for the local search to see, and is split here.
        cluster_and_component = initial.labels.astype(np.int64) * graph.n + decomposition.component_ids
        self._labels = np.unique(cluster_and_component, return_inverse=True)[1]

    def run(self, callback: ProgressCallback | None) -> None:
        with suppress(TimeoutError):
            self._solve_components(callback)
        if self._decomposition.oversized_pair_count:
            improved = self._merge_components(self._make_search_options("strong", time_fraction=0.5))
            self._labels[:] = improved.labels
            self.reference_cost = improved.value
            self._packing_bound = self._compute_packing_bound(time_fraction=1)
        if callback:
            callback(FINAL_PHASE, 1.0)

    def build_result(self) -> CorrelationClustering:
        """Return the best clustering so far, with its ``lower_bound``."""
        result, decomposition = self._merge_components(self._make_search_options("fast")), self._decomposition
        open_bound = decomposition.unit * sum(component.lower_bound for component in self._components)
        bound = max(decomposition.solved_bound + open_bound, self._packing_bound)
        result.lower_bound = min(math.ceil(bound) if decomposition.has_integer_costs else bound, result.value)
        result.seconds = time.perf_counter() - self._start_time
        return result

    def is_past_component_deadline(self) -> bool:
        return time.perf_counter() > self._component_deadline

    def _solve_components(self, callback: ProgressCallback | None) -> None:
        stages = [*STAGE_CONFIGS, None]  # None is the last stage, which runs the LP and the MIP.
        for step, (config, component) in enumerate(product(stages, self._components)):
            if not component.is_open():
                continue
            component.check_deadline()
            if callback:
                callback("proving", step / len(stages) / len(self._components))
            if config is None:
                component.solve_to_optimality()
            else:
                component.run_packing_stage(config)

    def _merge_components(self, search: SearchOptions) -> CorrelationClustering:
        """Run local search on the whole graph, starting from the incumbents of the components."""
        for component in self._components:
            component.export_incumbent(self._labels)
        initial = np.unique(self._labels, return_inverse=True)[1]
        return replace(self._problem, initial=initial).solve(self._graph, search)

    def _compute_packing_bound(self, time_fraction: float) -> float:
        search = self._make_search_options("default", time_fraction)
        return compute_packing_bound(
            self._graph, self._problem.costs, "auto", search, self.reference_cost
        ).value

    def _make_search_options(self, preset: Preset, time_fraction: float | None = None) -> SearchOptions:
        """Return options whose time limit is ``time_fraction`` of the remaining time, or that have none."""
        time_limit = None
        if time_fraction is not None:
            time_limit = time_fraction * max(self._deadline - time.perf_counter(), 0)
        return SearchOptions(preset, time_limit, seed=self._search.seed, threads=self._search.threads)
