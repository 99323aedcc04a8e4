"""Small correlation clustering instances with an exact cost function."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st

from reference.brute_force import enumerate_clusterings
from support.graphs import build_graph
from support.strategies import NON_NEGATIVE_WEIGHT_KINDS, SIGNED_WEIGHT_KINDS, small_graphs

WIDE_RANGE_WEIGHTS = st.sampled_from([1e-9, 1, 3, -2, -1e9, 1e9])


@dataclass(frozen=True)
class CorrelationInstance:
    n: int
    edges: dict[tuple[int, int], float]
    signed: bool
    absent: float | None

    @property
    def options(self):
        """The keyword arguments that define the costs."""
        return {"signed": self.signed, "absent": self.absent}

    @property
    def absent_cost(self):
        """The cost of joining a pair that has no edge, with the default of `absent` resolved."""
        return int(not self.signed) if self.absent is None else self.absent

    def build_graph(self):
        return build_graph(self.n, self.edges)

    def compute_cost(self, labels):
        """Return the exact weight of the joined repulsive pairs and the separated attractive pairs."""
        cost = 0
        for u, v in combinations(range(self.n), 2):
            weight = Fraction(self.edges.get((u, v), -self.absent_cost))
            if (labels[u] == labels[v]) == (weight < 0):
                cost += abs(weight)
        return cost

    def compute_optimum(self, is_feasible=lambda labels: True):
        """Return the least cost of the clusterings that satisfy `is_feasible`."""
        return min(map(self.compute_cost, filter(is_feasible, enumerate_clusterings(self.n))))


@st.composite
def correlation_instances(draw, signed_weight_kinds, unsigned_weight_kinds, absent_values, max_n):
    signed = draw(st.booleans())
    n, edges = draw(small_graphs(signed_weight_kinds if signed else unsigned_weight_kinds, max_n))
    return CorrelationInstance(n, edges, signed, draw(st.sampled_from(absent_values)))


def wide_range_instances():
    """Return a strategy for instances whose costs span many orders of magnitude."""
    return correlation_instances(
        signed_weight_kinds=(*SIGNED_WEIGHT_KINDS, WIDE_RANGE_WEIGHTS),
        unsigned_weight_kinds=NON_NEGATIVE_WEIGHT_KINDS,
        absent_values=[None, None, 0, 0.3, 3, 1e30],
        max_n=6,
    )
