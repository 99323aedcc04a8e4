"""The proof of a lower bound, and its checker, which shares no code with the solvers that find one.

A certificate is a packing: each item is a subgraph on which every clustering has disagreements, and has an
amount. The load of a vertex pair is the total amount of the items that contain it. If no load exceeds the
cost of a disagreement on its pair, every clustering costs at least Σ amount(item)·disagreements(item).

The checker encodes the pair (u, v) with u < v as the key ``u * vertex_count + v``.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from partita._common.arrays import Array
from partita._common.pickling import VersionedState
from partita._correlation.costs import check_costs
from partita._graph.graph import as_graph

# The pairs between the leaves of stars are checked in batches of about this size, which limits the memory.
_MAX_PAIRS_PER_BATCH = 1 << 22
# Every integer below this is exact as a float64, and so is its product with a power of two.
_EXACT_FLOAT_LIMIT = 2**53
_MIN_ITEM_SIZE = 3


@dataclass(frozen=True, eq=False)
class Certificate(VersionedState):
    """A packing of subgraphs on which every clustering has disagreements, which proves a lower bound.

    The total amount of the items that contain a pair is at most the cost of a disagreement on that pair.

    Parameters
    ----------
    shape : {"stars", "cycles"}
        With ``"stars"``, an item is a center followed by k leaves. The pairs with the center are positive
        and the pairs between leaves are not, which forces k − 1 disagreements. A bad triangle is a star with
        two leaves. With ``"cycles"``, an item is a path of positive pairs whose two endpoints are not a
        positive pair, which forces one disagreement.
    offsets : ndarray of int64
        Item ``i`` is ``vertices[offsets[i]:offsets[i + 1]]``.
    vertices : ndarray of int32
        The concatenated items, as vertex indices from 0.
    amounts : ndarray of int64
        The amount of each item, as a multiple of ``unit``.
    unit : float
        A power of two.
    """

    shape: str
    offsets: NDArray[np.int64]
    vertices: NDArray[np.int32]
    amounts: NDArray[np.int64]
    unit: float

    def verify(self, graph: Any, *, signed: bool = False, absent: float | None = None) -> Fraction:
        """Check the certificate against an instance, without any rounding.

        Parameters
        ----------
        graph : Graph or graph-like
            A ``Graph``, or anything that ``Graph(...)`` accepts.
        signed : bool, default False
            Whether the instance is signed, which determines the default of ``absent``.
        absent : float, optional
            The cost of joining an unlisted pair. The default is 1, or 0 if ``signed``.

        Returns
        -------
        fractions.Fraction
            The lower bound that the certificate proves.

        Raises
        ------
        ValueError
            If the certificate is not valid for the instance. The message gives the reason.

        Examples
        --------
        >>> from partita import Graph, lower_bound
        >>> claw = Graph.from_edges([0, 0, 0], [1, 2, 3])
        >>> lower_bound(claw).certificate.verify(claw)
        Fraction(2, 1)
        """
        absent_cost = np.asarray(check_costs(signed, absent).get_absent_cost()).item()
        weights = as_graph(graph, None).to_scipy()
        offsets, vertices, amounts = map(np.asarray, (self.offsets, self.vertices, self.amounts))
        unit = float(self.unit)
        _require(self.shape == "stars" or self.shape == "cycles", "its shape is unknown")
        _check_items(offsets, vertices, amounts, weights.shape[0])
        _require(np.frexp(unit)[0] == 0.5, "the unit is not a power of two")
        amounts = amounts.astype(np.int64)
        checker = _LoadChecker(weights, absent_cost, unit)
        if self.shape == "stars":
            checker.check_stars(offsets, vertices, amounts)
            disagreement_counts = np.diff(offsets) - 2
        else:
            checker.check_cycles(offsets, vertices, amounts)
            disagreement_counts = np.ones_like(amounts)
        return sum((amounts.astype(object) * disagreement_counts).tolist()) * Fraction(unit)


def _check_items(offsets: Array, vertices: Array, amounts: Array, vertex_count: int) -> None:
    """Check that the arrays describe items of distinct vertices, with amounts whose sums are exact."""
    _require(
        all(array.dtype.kind == "i" and array.ndim == 1 for array in (offsets, vertices, amounts)),
        "its arrays are not lists of integers",
    )
    _require([*offsets[:1], *offsets[-1:]] == [0, len(vertices)], "the offsets do not span the vertices")
    sizes = np.diff(offsets)
    _require(
        len(amounts) == len(sizes) and (sizes >= _MIN_ITEM_SIZE).all(),
        "an item has no amount, or is too short",
    )
    _require(((vertices >= 0) & (vertices < vertex_count)).all(), "a vertex is out of range")
    _require((amounts >= 0).all() and sum(amounts.tolist()) < _EXACT_FLOAT_LIMIT, "an amount is out of range")
    item_and_vertex = _expand_offsets(offsets) * vertex_count + vertices
    _require(np.diff(np.sort(item_and_vertex)).all(), "an item has a vertex twice")


class _LoadChecker:
    """Compares the loads of pairs with their costs.

    ``sign`` is 1 for the pairs that an item needs to be positive, and -1 for those that it needs to be
    negative or unlisted.
    """

    def __init__(self, weights: Any, absent_cost: float, unit: float) -> None:
        self._weights, self._absent_cost, self._unit = weights, absent_cost, unit
        self._vertex_count = n = weights.shape[0]
        # The last key is a sentinel above every pair, so that a binary search always ends on an entry.
        self._arc_keys = np.append(_expand_offsets(weights.indptr) * n + weights.indices, n * n)

    def check_cycles(self, offsets: Array, vertices: Array, amounts: Array) -> None:
        entries, items = _list_entries_after_first(offsets)
        self._check_total_loads(vertices[entries - 1], vertices[entries], amounts[items], sign=1)
        self._check_total_loads(vertices[offsets[:-1]], vertices[offsets[1:] - 1], amounts, sign=-1)

    def check_stars(self, offsets: Array, vertices: Array, amounts: Array) -> None:
        from scipy import sparse

        n, star_count, weights = self._vertex_count, len(amounts), self._weights
        entries, stars = _list_entries_after_first(offsets)
        leaves, leaf_amounts = vertices[entries], amounts[stars]
        self._check_total_loads(vertices[offsets[stars]], leaves, leaf_amounts, sign=1)

        # The loads of the pairs between leaves are the product of two incidence matrices.
        leaf_offsets = offsets - np.arange(len(offsets))
        amounts_by_star = sparse.csr_array((leaf_amounts, leaves, leaf_offsets), (star_count, n))
        ones = np.ones_like(leaf_amounts)
        stars_by_leaf = sparse.csc_array((ones, leaves, leaf_offsets), (n, star_count)).tocsr()
        is_listed = sparse.csr_array((np.ones(weights.nnz, bool), weights.indices, weights.indptr), (n, n))
        absent_cost = Fraction(*self._absent_cost.as_integer_ratio())
        max_unlisted_load = min(absent_cost // Fraction(self._unit), _EXACT_FLOAT_LIMIT)
        # SciPy clears n accumulators for each product, so a batch should have at least n pairs.
        batch_of_row = np.cumsum(stars_by_leaf @ np.diff(offsets)) // max(_MAX_PAIRS_PER_BATCH, n)
        batch_starts = np.flatnonzero(np.diff(batch_of_row)) + 1
        for start, end in pairwise([0, *batch_starts.tolist(), n]):
            loads = stars_by_leaf[start:end] @ amounts_by_star
            # Only the pairs that are listed, or whose load would be too high if unlisted, are looked up.
            listed_loads = loads.multiply(is_listed[start:end])
            loads.data[loads.data <= max_unlisted_load] = 0
            loads.eliminate_zeros()
            for matrix in listed_loads, loads:
                rows = start + _expand_offsets(matrix.indptr)
                is_upper = rows < matrix.indices
                self._check_loads((rows * n + matrix.indices)[is_upper], matrix.data[is_upper], sign=-1)

    def _check_total_loads(
        self, sources: Array, targets: Array, amounts: Array, sign: Literal[1, -1]
    ) -> None:
        """Add up the ``amounts`` of equal pairs, and check the sums."""
        from scipy import sparse

        n = self._vertex_count
        endpoints = np.minimum(sources, targets), np.maximum(sources, targets)
        loads = sparse.coo_array((amounts, endpoints), (n, n)).tocsr()  # The conversion sums the duplicates.
        self._check_loads(_expand_offsets(loads.indptr) * n + loads.indices, loads.data, sign)

    def _check_loads(self, pair_keys: Array, loads: Array, sign: Literal[1, -1]) -> None:
        arcs = np.searchsorted(self._arc_keys, pair_keys)
        is_listed = self._arc_keys[arcs] == pair_keys
        # The values become Python numbers, which compare integers with floats exactly.
        costs = sign * self._weights.data[arcs[is_listed]].astype(object)
        reason = "the load of a pair exceeds its cost, or the pair has the wrong sign"
        _require(((loads[is_listed] * self._unit).astype(object) <= costs).all(), reason)
        if not is_listed.all():  # An unlisted pair has the weight `-absent_cost`.
            _require(float(loads[~is_listed].max()) * self._unit <= -sign * self._absent_cost, reason)


def _expand_offsets(offsets: Array) -> NDArray[np.int64]:
    """Return the row of each entry of a CSR structure."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int64), np.diff(offsets))


def _list_entries_after_first(offsets: Array) -> tuple[Array, Array]:
    """Return the indices of the entries that are not the first of their item, and the item of each."""
    entries = np.delete(np.arange(offsets[-1]), offsets[:-1])
    return entries, _expand_offsets(offsets)[entries]


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise ValueError(f"the certificate is not valid: {reason}")
