"""A covering program in HiGHS, solved as a linear program (LP) or as a mixed-integer program (MIP).

    minimize Σ cost(j)·x(j)  subject to  Σ x(j) over the variables of row i ≥ lower_bound(i),  x ≥ 0.

In correlation clustering, x(j) is the disagreement on the vertex pair j.
"""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita._common.arrays import Array
from partita._common.optional_dependencies import import_optional_dependency

FloatArray = NDArray[np.float64]

# The calling thread checks the deadline, and can receive Ctrl-C, at this interval.
_POLL_INTERVAL_SECONDS = 0.05
# HiGHS gets this fraction of the remaining time, so that it stops before the deadline and reports its bound.
_TIME_LIMIT_FRACTION = 0.9
# The remaining time counts as at least this, so that the time limit of HiGHS is positive.
_MIN_REMAINING_SECONDS = 1e-3


def import_highspy() -> Any:
    return import_optional_dependency("highspy", "highspy")


class CoveringModel:
    """A covering program to which rows can be added between solves.

    A variable becomes a column of the HiGHS model when a row first contains it. The other variables are 0 in
    every solution.
    """

    def __init__(self, max_variable_value: float) -> None:
        self._highspy = import_highspy()
        self._highs = self._highspy.Highs()
        self._max_variable_value = max_variable_value
        self._column_variables = np.empty(0, np.int32)
        self.set_options(output_flag=False, threads=1, mip_rel_gap=0.0, mip_abs_gap=0.0)
        self._highs.HandleUserInterrupt = True  # This enables `cancelSolve`.

    def set_options(self, **options: object) -> None:
        for name, value in options.items():
            self._highs.setOptionValue(name, value)

    def add_rows(self, offsets: Array, variables: Array, lower_bounds: FloatArray, costs: FloatArray) -> None:
        """Add the rows ``variables[offsets[i]:offsets[i + 1]]``. ``costs`` is indexed by variable."""
        new_variables = np.setdiff1d(variables, self._column_variables)
        new_count, row_count, entry_count = len(new_variables), len(lower_bounds), len(variables)
        column_lower, column_upper = np.zeros(new_count), np.full(new_count, self._max_variable_value)
        # The last four arguments are the entries of the new columns in the existing rows: there are none.
        self._highs.addCols(new_count, costs[new_variables], column_lower, column_upper, 0, [], [], [])
        self._column_variables = np.append(self._column_variables, new_variables)
        column_by_variable = np.zeros(len(costs), np.int32)
        column_by_variable[self._column_variables] = self._list_columns()
        self._highs.addRows(
            row_count,
            lower_bounds,
            np.full(row_count, np.inf),
            entry_count,
            offsets[:-1].astype(np.int32),
            column_by_variable[variables],
            np.ones(entry_count),
        )

    def set_mip_start(self, solution: Array) -> None:
        """Start the next MIP solve from ``solution``, which has a value for every variable."""
        columns = self._list_columns()
        self._highs.setSolution(len(columns), columns, solution[self._column_variables].astype(float))

    def solve(self, deadline: float, is_mip: bool = False) -> bool:
        """Solve the program, and return whether it was solved to optimality.

        HiGHS runs in another thread, and can take seconds to stop. On Ctrl-C, or with a ``TimeoutError`` when
        ``time.perf_counter()`` passes ``deadline``, this method cancels the solve and does not wait for it.
        """
        from concurrent.futures import ThreadPoolExecutor, wait

        highs = self._highs
        if is_mip:
            columns = self._list_columns()
            highs.changeColsIntegrality(len(columns), columns, np.ones(len(columns), np.uint8))
        seconds = _TIME_LIMIT_FRACTION * max(deadline - time.perf_counter(), _MIN_REMAINING_SECONDS)
        # The time limit of an LP includes all earlier solves, and that of a MIP only the next one.
        self.set_options(time_limit=seconds + (0 if is_mip else highs.getRunTime()))
        executor = ThreadPoolExecutor(1)
        future = executor.submit(highs.run)
        executor.shutdown(wait=False)
        try:
            while not wait([future], _POLL_INTERVAL_SECONDS).done:
                if time.perf_counter() > deadline:
                    raise TimeoutError
        except BaseException:
            highs.cancelSolve()
            raise
        future.result()
        statuses = self._highspy.HighsModelStatus
        return highs.getModelStatus() in (statuses.kOptimal, statuses.kModelEmpty)

    def get_solution(self, variable_count: int) -> FloatArray:
        values = np.zeros(variable_count)
        values[self._column_variables] = self._highs.getSolution().col_value or 0
        return values.clip(0, self._max_variable_value)

    def get_row_duals(self) -> FloatArray:
        return np.array(self._highs.getSolution().row_dual, float).clip(0)

    def get_lower_bound(self, is_mip: bool) -> float:
        """Return the dual bound of a MIP, or the objective value of an LP, which must have been solved."""
        info = self._highs.getInfo()
        return float(info.mip_dual_bound if is_mip else info.objective_function_value)

    def _list_columns(self) -> NDArray[np.int32]:
        return np.arange(len(self._column_variables), dtype=np.int32)
