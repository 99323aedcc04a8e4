"""Solves one component of a correlation clustering instance to optimality.

The native ``Relaxation`` holds the kernel of the component, in which vertices that share a cluster in an
optimal solution are contracted. Local search on the kernel lowers the upper bound. The lower bound comes from
a packing, then from an LP with cutting planes, and finally from a MIP whose rows are added lazily. The worst
case is exponential.

All costs in this module are integers, in the unit that ``_native.decompose_instance`` chose.
"""

import math
import time
from dataclasses import dataclass
from itertools import count

import numpy as np

from partita import _native
from partita._common.arrays import Array
from partita._common.options import NativeSearchOptions, SearchOptions, make_execution_options
from partita._correlation.highs import CoveringModel
from partita._correlation.problem import CorrelationProblem
from partita._correlation.result import OPTIMALITY_TOLERANCE
from partita._graph.graph import Graph

# Rounding is randomized, so each fractional solution is rounded this many times.
_ROUNDING_ATTEMPT_COUNT = 4
# The LP becomes a MIP when a round of cuts raises the bound by less than this fraction of the remaining gap.
_MIN_GAP_REDUCTION = 0.02
# The costs are scaled so that the incumbent costs at most this in HiGHS, whose tolerances are absolute.
_MAX_SCALED_COST = 1e6
# A bound from HiGHS is lowered by this scaled amount, to allow for those tolerances.
_BOUND_SAFETY_MARGIN = 1e-3


@dataclass(frozen=True)
class StageConfig:
    """The effort of one stage of local search and packing."""

    search_work: int
    """The ``work`` of the local search."""
    min_relative_gain: float
    """The packing ends when its bound improves by less than this fraction."""


class ComponentSolver:
    """The incumbent and the bounds of one component.

    Every cost is a multiple of ``cost_granularity``. When ``time.perf_counter()`` passes ``deadline``, the
    methods may raise ``TimeoutError``; the bounds and the incumbent remain valid.
    """

    def __init__(
        self, relaxation: _native.Relaxation, cost_granularity: int, deadline: float, threads: int | None
    ) -> None:
        self._relaxation = relaxation
        self._cost_granularity = cost_granularity
        self._deadline = deadline
        self._threads = threads
        self._kernel = Graph.from_csr(*relaxation.copy_kernel_csr(), threads=threads)
        self._seeds = count()
        self.lower_bound = relaxation.lower_bound
        self._upper_bound = relaxation.upper_bound
        # The kernel labels that cost `_upper_bound`, or None while the caller's labels are the best.
        self._incumbent: Array | None = None

    def is_open(self) -> bool:
        """Return whether the gap between the bounds exceeds half of the tolerance of the whole result."""
        return self._upper_bound - self.lower_bound > OPTIMALITY_TOLERANCE / 2 * self._upper_bound

    def check_deadline(self) -> None:
        if time.perf_counter() > self._deadline:
            raise TimeoutError

    def export_incumbent(self, labels: Array) -> None:
        """Move the incumbent into the ``labels`` of the whole graph.

        Kernel cluster ``c`` gets the label ``len(labels) + vertices[c]``, which no other component can use.
        """
        if self._incumbent is not None:
            vertices = self._relaxation.vertices
            labels[vertices] = len(labels) + vertices[self._incumbent[self._relaxation.kernel_vertices]]
            self._incumbent = None

    def run_packing_stage(self, config: StageConfig) -> None:
        """Improve the incumbent by local search and the lower bound by packing."""
        self._update_incumbent(self._incumbent, config.search_work)
        remaining_seconds = (
            max(self._deadline - time.perf_counter(), 0) if self._deadline < math.inf else None
        )
        fractional_solution = self._relaxation.improve_packing(
            self._upper_bound,
            config.min_relative_gain,
            NativeSearchOptions(preset="default", seed=0, time_limit=remaining_seconds),
            make_execution_options(self._threads),
        )
        self.lower_bound = self._relaxation.lower_bound
        if self.is_open():
            self._round_solution(fractional_solution)

    def solve_to_optimality(self) -> None:
        """Add violated rows to the LP while its bound improves, then to the MIP until none is violated."""
        relaxation, model = self._relaxation, CoveringModel(max_variable_value=1.0)
        scale: float = self._cost_granularity
        if self._upper_bound > _MAX_SCALED_COST * self._cost_granularity:
            scale = self._upper_bound / _MAX_SCALED_COST
        execution = make_execution_options(self._threads, self._check_deadline_on_progress)
        rows, is_mip, previous_bound = relaxation.build_initial_rows(), False, -math.inf
        while self.is_open():
            costs = relaxation.get_variable_costs() / scale
            model.add_rows(rows.offsets, rows.variables, rows.lower_bounds, costs)
            if is_mip and self._incumbent is not None:
                model.set_mip_start(relaxation.find_disagreements(self._incumbent))
            is_solved = model.solve(self._deadline, is_mip)
            # An unfinished MIP has a valid dual bound, but an unfinished LP proves nothing.
            bound = (
                relaxation.constant_cost + scale * model.get_lower_bound(is_mip) if is_solved or is_mip else 0
            )
            self._update_lower_bound(max(bound - _BOUND_SAFETY_MARGIN * scale, 0))
            if not is_solved or not self.is_open():
                return
            solution = model.get_solution(len(costs))
            solution = solution.round() if is_mip else solution
            self._round_solution(solution)
            rows = relaxation.find_violated_rows(solution.astype(np.float32), next(self._seeds), execution)
            is_feasible = len(rows.lower_bounds) == 0
            if is_mip and is_feasible:
                return
            has_stalled = bound - previous_bound < _MIN_GAP_REDUCTION * (self._upper_bound - bound)
            is_mip = is_mip or is_feasible or has_stalled
            previous_bound = bound

    def _update_lower_bound(self, bound: float) -> None:
        rounded_bound = math.ceil(bound / self._cost_granularity) * self._cost_granularity
        self.lower_bound = min(max(self.lower_bound, rounded_bound), self._upper_bound)

    def _update_incumbent(self, initial: Array | None, work: int | None = None) -> None:
        """Run local search on the kernel from ``initial``, and keep the result unless it is worse."""
        search = SearchOptions(
            preset="strong" if work else "default",
            work=work,
            seed=next(self._seeds),
            threads=self._threads,
            progress=self._check_deadline_on_progress,
        )
        result = CorrelationProblem(signed=True, absent=0, initial=initial).solve(self._kernel, search)
        cost = self._relaxation.constant_cost + int(result.value)
        if cost <= self._upper_bound:
            self._upper_bound, self._incumbent = cost, result.labels

    def _round_solution(self, solution: Array) -> None:
        """Round a ``solution`` of the relaxation to clusterings, and improve each by local search."""
        solution, execution = solution.astype(np.float32), make_execution_options(self._threads)
        for _ in range(_ROUNDING_ATTEMPT_COUNT):
            self._update_incumbent(self._relaxation.round_solution(solution, next(self._seeds), execution))

    def _check_deadline_on_progress(self, phase: str, fraction: float) -> None:
        """A progress callback, whose ``TimeoutError`` cancels the native call."""
        self.check_deadline()
