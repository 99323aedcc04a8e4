"""Lower bounds on the disagreements of correlation clustering, from packings of conflicting subgraphs.

The native module packs triangles, stars and cycles. The optimal fractional packing of bad triangles is
computed here with HiGHS, as the dual of the covering LP

    minimize Σ cost(p)·x(p)  subject to  x(uv) + x(uw) + x(vw) ≥ 1 for each bad triangle uvw,  x ≥ 0.
"""

import math
import time
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from partita import _native
from partita._common.arrays import Array
from partita._common.formatting import format_repr
from partita._common.options import ExecutionOptions, Progress, SearchOptions, progress_context
from partita._common.pickling import VersionedState
from partita._correlation.certificate import Certificate
from partita._correlation.costs import CorrelationCosts, check_costs
from partita._correlation.highs import CoveringModel
from partita._correlation.triangles import list_bad_triangles
from partita._graph.graph import Graph, as_graph
from partita._graph.result import Timing

BoundMethod = Literal["auto", "triangles", "stars", "cycles", "lp"]

# The LP has one row for each bad triangle, and cannot be stopped early.
_MAX_LP_TRIANGLES = 50_000


@dataclass(slots=True)
class BoundOptions:
    """The options of a native packing."""

    method: BoundMethod
    upper_bound: float | None
    """The cost of a known clustering. The search ends early if the bound reaches it."""


@dataclass(frozen=True, eq=False)
class Covering(VersionedState):
    """A solution of the covering LP of the bad triangles.

    Attributes
    ----------
    pairs : ndarray of int32, shape (pair count, 2)
        The vertex pairs that belong to a bad triangle. The variables of all other pairs are 0.
    x : ndarray of float64
        The value of the variable of each pair.
    value : float
        The cost of the solution.
    """

    pairs: NDArray[np.int32]
    x: NDArray[np.float64]
    value: float


class LowerBound(VersionedState):
    """A lower bound on the disagreements of every clustering, as ``lower_bound`` returns it.

    Attributes
    ----------
    value : int or float
        The bound. If all costs are integers, it is rounded up, except by ``"triangles"`` and ``"lp"``.
    certificate : Certificate
        The proof of the bound.
    covering : Covering or None
        For ``"lp"``, the solution of the covering LP, whose dual solution is the certificate. Otherwise None.
    seconds : float
        The running time.
    serial_seconds : float
        The part of ``seconds`` that was spent outside parallel sections.
    work : int or None
        The number of search steps that were completed, or None without ``time_limit`` and ``work``.
    """

    covering: Covering | None = None
    work: int | None = None

    def __init__(self, packing: "_native.Packing", method: BoundMethod, timing: Timing) -> None:
        offsets, amounts = packing.offsets, packing.amounts
        self.certificate = Certificate(packing.shape, offsets, packing.vertices, amounts, packing.unit)
        # A star of s vertices forces s - 2 disagreements, and a cycle forces one.
        unit_count = int(amounts @ (np.diff(offsets) - 2) if packing.shape == "stars" else amounts.sum())
        bound = unit_count * packing.unit
        packs_triangles = method in ("triangles", "lp")
        self.value: float = math.ceil(bound) if packing.has_integer_costs and not packs_triangles else bound
        self._item_kind = "triangles" if packs_triangles else packing.shape
        self.seconds, self.serial_seconds = timing

    def summary(self) -> dict[str, object]:
        """Summarize the bound.

        Returns
        -------
        dict
            The keys are ``objective``, ``value``, one of ``triangles``, ``stars`` and ``cycles`` (the number
            of packed items), and ``work`` unless it is None.
        """
        summary = {
            "objective": "lower_bound",
            "value": self.value,
            self._item_kind: len(self.certificate.amounts),
        }
        return summary | ({} if self.work is None else {"work": self.work})

    def __repr__(self) -> str:
        count_field = {f"{self._item_kind.removesuffix('s')}_count": len(self.certificate.amounts)}
        return format_repr(self, value=self.value, **count_field)


def lower_bound(
    graph: Any,
    *,
    signed: bool = False,
    absent: float | None = None,
    method: BoundMethod = "auto",
    time_limit: float | None = None,
    work: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> LowerBound:
    """Compute a lower bound on the disagreements of every correlation clustering, with a proof.

    ``docs/bounds.md`` describes the methods.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    signed : bool, default False
        Whether edge weights may be negative.
    absent : float, optional
        The cost of joining an unlisted pair. The default is 1, or 0 if ``signed``.
    method : {"auto", "triangles", "stars", "cycles", "lp"}, default "auto"
        The subgraphs to pack: bad triangles, stars or conflicted cycles. ``"auto"`` chooses by the instance.
        ``"lp"`` finds the optimal packing of triangles with HiGHS.
    time_limit : float, optional
        Keep improving the bound for this many seconds. A greedy packing is always completed.
    work : int, optional
        The ``work`` of an earlier result, instead of ``time_limit``. With the same other arguments, it
        reproduces that result.
    seed : int, default 0
        The random seed, which selects one of many equally likely packings.
    threads : int, optional
        The maximum number of threads. By default all cores are used. It does not affect the result.
    progress : bool or callable, optional
        True shows a progress bar. A function is called with the name of the phase and the fraction done.

    Returns
    -------
    LowerBound

    Raises
    ------
    ValueError
        If ``method`` is ``"lp"`` and the graph has more than 50,000 bad triangles, or ``time_limit`` or
        ``work`` is given.
    ImportError
        If ``method`` is ``"lp"`` and highspy is not installed.

    Examples
    --------
    >>> from partita import Graph, lower_bound
    >>> claw = Graph.from_edges([0, 0, 0], [1, 2, 3])
    >>> lower_bound(claw)
    LowerBound(value=2, star_count=1)
    """
    graph, costs = as_graph(graph, threads), check_costs(signed, absent)
    search = SearchOptions(time_limit=time_limit, work=work, seed=seed, threads=threads, progress=progress)
    if method != "lp":
        return compute_packing_bound(graph, costs, method, search)
    if search.has_budget:
        raise ValueError('method="lp" cannot stop early; method="triangles" takes a time limit')
    with progress_context(threads, progress) as execution:
        return _solve_triangle_lp(graph, costs, execution)


def compute_packing_bound(
    graph: Graph,
    costs: CorrelationCosts,
    method: BoundMethod,
    search: SearchOptions,
    upper_bound: float | None = None,
) -> LowerBound:
    options = BoundOptions(method, upper_bound)
    with progress_context(search.threads, search.progress) as execution:
        output = _native.lower_bound(graph._native_graph, costs, options, search.to_native(), execution)
    bound = LowerBound(output.solution, method, Timing(output.seconds, output.serial_seconds))
    bound.work = output.work if search.has_budget else None
    return bound


def _solve_triangle_lp(graph: Graph, costs: CorrelationCosts, execution: ExecutionOptions) -> LowerBound:
    start_time = time.perf_counter()
    triangles = list_bad_triangles(
        graph, _MAX_LP_TRIANGLES, execution.threads, operation='method="lp"', alternative='method="triangles"'
    )
    triangle_count = len(triangles)
    triangle_pairs = np.sort(triangles[:, [[0, 1], [0, 2], [1, 2]]].reshape(-1, 2))
    pairs, variables = np.unique(triangle_pairs, axis=0, return_inverse=True)
    pair_costs = _look_up_pair_costs(graph, pairs, costs)
    # The amount of a triangle is at most the cost of its cheapest pair, and so at most `scale`. No pair can
    # therefore carry more than `scale * triangle_count`. Clipping the costs above that leaves the optimum
    # unchanged, and keeps them in a range that HiGHS handles.
    scale = float(pair_costs[variables.reshape(-1, 3)].min(axis=1).max(initial=0)) or 1.0
    model = CoveringModel(max_variable_value=np.inf)
    model.set_options(solver="ipm")
    model.add_rows(
        offsets=3 * np.arange(triangle_count + 1),
        variables=variables.ravel(),
        lower_bounds=np.ones(triangle_count),
        costs=np.minimum(pair_costs, 2 * scale * triangle_count) / scale,
    )
    if not model.solve(deadline=math.inf):
        raise RuntimeError('HiGHS could not solve the LP; try method="triangles"')
    amounts = scale * model.get_row_duals()
    packing = _native.fit_triangles(graph._native_graph, costs, triangles.ravel(), amounts, execution)
    seconds = time.perf_counter() - start_time
    bound = LowerBound(packing, "lp", Timing(seconds, serial_seconds=seconds))
    solution = model.get_solution(len(pairs))
    bound.covering = Covering(pairs, solution, float(pair_costs @ solution))
    return bound


def _look_up_pair_costs(graph: Graph, pairs: Array, costs: CorrelationCosts) -> Array:
    """Return the cost of a disagreement on each pair: its absolute weight, or ``absent`` if unlisted."""
    from scipy import sparse

    matrix = graph.to_scipy()
    # The arcs are numbered from 1, so an unlisted pair reads as 0 and selects the prepended absent cost.
    arc_numbers = sparse.csr_array(
        (np.arange(1, matrix.nnz + 1), matrix.indices, matrix.indptr), matrix.shape
    )
    arc_costs: Array = np.abs(np.append(float(costs.get_absent_cost()), matrix.data))
    return arc_costs[arc_numbers[pairs[:, 0], pairs[:, 1]] if len(pairs) else []]
