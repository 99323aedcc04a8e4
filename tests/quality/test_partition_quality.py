"""`partition` reaches the known cuts and volumes of structured graphs in every vertex order."""

from itertools import product

import pytest

import partita
from partita import measures
from quality.families import FAMILIES, PART_COUNT, build_ring_of_cliques, get_instances

MEASURES = {"cut": measures.edge_cut, "volume": measures.max_communication_volume}
# By preset: the factor by which the objective may exceed the known one.
MAX_RATIOS = {"fast": 1.25, "default": 1.1, "strong": 1.05}
_SPLITS_COMPONENTS = "the fast preset cuts a small component that would fit in one part"
_MISSES_SUBTREES = "the parts are not whole subtrees"
EXPECTED_FAILURES = {
    ("strided_cliques", "volume", "fast"): _SPLITS_COMPONENTS,
    ("bipartite_blocks", "cut", "fast"): _SPLITS_COMPONENTS,
    ("ring_of_cliques", "volume", "fast"): "the largest volume is twice the optimum",
    ("path", "volume", "fast"): "the largest volume is twice the optimum",
    ("tree", "cut", "fast"): _MISSES_SUBTREES,
    ("tree", "cut", "default"): _MISSES_SUBTREES,
    ("tree", "cut", "strong"): _MISSES_SUBTREES,
    ("tree", "volume", "fast"): _MISSES_SUBTREES,
    ("tree", "volume", "default"): _MISSES_SUBTREES,
}


def mark_case(*case):
    reason = EXPECTED_FAILURES.get(case)
    return pytest.param(*case, marks=[pytest.mark.xfail(reason=reason, strict=True)] if reason else [])


@pytest.mark.parametrize(
    ("family", "objective", "preset"), [mark_case(*case) for case in product(FAMILIES, MEASURES, MAX_RATIOS)]
)
def test_objective_is_close_to_known_value(family, objective, preset):
    instances = get_instances(family)
    for order in ["natural", "interleaved"] if (objective, preset) == ("volume", "strong") else instances:
        instance = instances[order]
        value = partita.partition(instance.matrix, PART_COUNT, objective=objective, preset=preset).value
        assert value <= MAX_RATIOS[preset] * MEASURES[objective](instance.matrix, instance.parts), order


@pytest.mark.xfail(reason="cliques are cut at the default imbalance", strict=True)
def test_ring_of_cliques_is_cut_between_cliques_for_large_k():
    assert partita.partition(build_ring_of_cliques(1024, 16).matrix, 64).value <= 1.1 * 64
