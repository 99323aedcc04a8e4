"""Hypothesis strategies for small graphs, weights, labels and presets."""

from itertools import combinations_with_replacement
from typing import NamedTuple

from hypothesis import strategies as st

from support.options import PRESETS

# A weight kind is a strategy from which all weights of one graph are drawn.
UNIT_WEIGHTS = st.just(1)
INTEGER_WEIGHTS = st.integers(0, 9)
HUGE_INTEGER_WEIGHTS = st.integers(2**53, 2**63 - 1)  # Most of these have no exact float64 value.
FLOAT_WEIGHTS = st.floats(0.001, 10)
NON_NEGATIVE_WEIGHT_KINDS = (
    UNIT_WEIGHTS,
    INTEGER_WEIGHTS,
    HUGE_INTEGER_WEIGHTS,
    FLOAT_WEIGHTS,
    st.just(0.1),
    st.floats(1e-200, 1e-190),
    st.floats(1e190, 1e200),
)
SIGNED_WEIGHT_KINDS = (st.integers(-5, 5), st.floats(-10, 10))


class SmallGraph(NamedTuple):
    """A graph in the form that the `reference` package takes."""

    n: int
    edges: dict[tuple[int, int], float]


@st.composite
def small_graphs(draw, weight_kinds=NON_NEGATIVE_WEIGHT_KINDS, max_n=8, loops=True):
    """Draw a `SmallGraph` of 1 to `max_n` vertices, whose weights are of one of `weight_kinds`."""
    n = draw(st.integers(1, max_n))
    pairs = [(u, v) for u, v in combinations_with_replacement(range(n), 2) if loops or u != v]
    density_in_quarters = draw(st.integers(0, 4))
    weights = draw(st.sampled_from(weight_kinds))
    edges = {pair: draw(weights) for pair in pairs if draw(st.integers(0, 3)) < density_in_quarters}
    return SmallGraph(n, edges)


def fixed_length_lists(elements, length):
    return st.lists(elements, min_size=length, max_size=length)


def labelings(n):
    return fixed_length_lists(st.integers(0, n - 1), n)


def presets():
    return st.sampled_from(PRESETS)
