"""`partition` with several balance constraints, targets, minimum weights, fixed vertices and connectivity."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import partita
from partita import Graph, InfeasibleError, measures
from reference.constraints import NOT_FIXED, compute_max_part_weights, make_feasibility_check
from support.graphs import build_graph, make_grid, make_power_law_graph, make_star
from support.options import PARTITION_OBJECTIVES, PRESETS
from support.strategies import INTEGER_WEIGHTS, UNIT_WEIGHTS, fixed_length_lists, presets, small_graphs

VERTEX_WEIGHT_KINDS = [
    UNIT_WEIGHTS,
    INTEGER_WEIGHTS,
    st.just(0),
    st.integers(2**53 - 3, 2**53),
    st.sampled_from([0.25, 0.5, 1.5]),
]


@st.composite
def constrained_problems(draw, max_n):
    """Draw a small graph, k, the vertex weights of each constraint, and the constraint options."""
    n, edges = draw(small_graphs([UNIT_WEIGHTS, INTEGER_WEIGHTS], max_n=max_n))
    k, weight_kind = draw(st.integers(1, min(n, 3))), draw(st.sampled_from(VERTEX_WEIGHT_KINDS))
    constraint_weights = draw(
        st.lists(fixed_length_lists(weight_kind | st.just(0), n), min_size=1, max_size=3)
    )
    options = {
        "imbalance": draw(fixed_length_lists(st.sampled_from([0, 0.03, 0.5, 2]), len(constraint_weights))),
        "targets": draw(st.none() | fixed_length_lists(st.integers(1, 3), k)),
        "min_weight": draw(st.sampled_from([0, 0, 1, 2])),
        "fixed": draw(st.none() | fixed_length_lists(st.just(NOT_FIXED) | st.integers(NOT_FIXED, k - 1), n)),
        "connected": draw(st.booleans()),
    }
    return (n, edges), k, constraint_weights, options


@settings(max_examples=600)
@given(constrained_problems(max_n=6), presets(), st.sampled_from(PARTITION_OBJECTIVES), st.data())
def test_any_constraint_combination_raises_only_if_infeasible(problem, preset, objective, data):
    instance, k, constraint_weights, constraints = problem
    graph = build_graph(*instance, vertex_weights=np.transpose(constraint_weights))
    is_feasible = make_feasibility_check(*instance, k, constraint_weights, **constraints)
    initial = data.draw(st.none() | fixed_length_lists(st.integers(0, k - 1), graph.n))
    options = constraints | {
        "preset": preset,
        "objective": objective,
        "initial": initial,
        "work": data.draw(st.sampled_from([None, 2])),
    }
    if any(map(is_feasible, product(range(k), repeat=graph.n))):
        result = partita.partition(graph, k, **options)
        assert is_feasible(result.labels.tolist())
        if initial and is_feasible(initial):
            compute_objective = measures.edge_cut if objective == "cut" else measures.max_communication_volume
            assert result.value <= compute_objective(graph, initial)
        return
    with pytest.raises(InfeasibleError) as raised:
        partita.partition(graph, k, **options)
    if raised.value.imbalance is not None:
        result = partita.partition(graph, k, **options | {"imbalance": raised.value.imbalance})
        assert result.k == k
        imbalances = np.broadcast_to(raised.value.imbalance, len(constraint_weights)).tolist()
        relaxed = constraints | {"imbalance": imbalances}
        assert make_feasibility_check(*instance, k, constraint_weights, **relaxed)(result.labels.tolist())


def assert_feasible(result, k, imbalance=0.03, targets=None, min_weight=0, fixed=None, connected=False, **_):
    """Check the constraints with NumPy and SciPy, since `make_feasibility_check` is slow on large graphs."""
    graph, labels = result.graph, result.labels
    assert len(result.sizes) == k
    assert result.sizes.min() > 0
    vertex_weights = np.ones(graph.n, int) if graph.vertex_weights is None else graph.vertex_weights
    for constraint, weights in enumerate(vertex_weights.reshape(graph.n, -1).T):
        part_weights = [sum(weights[labels == part].tolist()) for part in range(k)]
        max_part_weights = compute_max_part_weights(weights.tolist(), targets or [1] * k, imbalance)
        assert all(np.less_equal(part_weights, max_part_weights, dtype=object))
        if constraint == 0:
            assert min(part_weights) >= min_weight
    if fixed is not None:
        is_fixed = fixed != NOT_FIXED
        assert np.array_equal(labels[is_fixed], fixed[is_fixed])
    if connected:
        arcs = graph.to_scipy().tocoo()
        graph_components = label_components(arcs, np.ones(arcs.nnz, bool))
        part_components = label_components(arcs, labels[arcs.row] == labels[arcs.col])
        assert len(set(part_components)) == len({*zip(labels, graph_components, strict=True)})


def label_components(arcs, is_kept):
    """Return the connected component of each vertex in the subgraph of the `arcs` that `is_kept` selects."""
    subgraph = sparse.coo_array((np.ones(is_kept.sum()), (arcs.row[is_kept], arcs.col[is_kept])), arcs.shape)
    return connected_components(subgraph)[1]


def make_multi_constraint_weights(n):
    """Return three weights for each vertex: 1, an indicator of the first third, and a random integer."""
    random_weights = np.random.default_rng(0).integers(0, 9, n)
    return np.column_stack([np.ones(n, int), np.arange(n) < n // 3, random_weights])


def make_fixed_parts(n, k, fixed_count):
    rng, fixed = np.random.default_rng(1), np.full(n, NOT_FIXED)
    fixed[rng.choice(n, fixed_count, replace=False)] = np.arange(fixed_count) % k
    return fixed


def make_disconnected_grids(**options):
    return Graph(
        sparse.block_diag([make_grid(*sides).to_scipy() for sides in [(40, 50), (30, 40), *[(4, 5)] * 20]]),
        **options,
    )


GRAPH_FACTORIES = {
    "grid": lambda **options: make_grid(60, **options),
    "disconnected grids": make_disconnected_grids,
    "power law": lambda **options: make_power_law_graph(3600, 20_000, **options),
}
CONSTRAINT_CASES = {
    "multi-constraint": lambda k: {"weights": make_multi_constraint_weights(3600), "imbalance": 0.05},
    "huge weights": lambda k: {"weights": 2**53 - np.random.default_rng(0).integers(0, 2**52, (3600, 2))},
    "targets": lambda k: {"targets": [1 + part % 4 for part in range(k)], "imbalance": 0},
    "min_weight": lambda k: {"min_weight": 3560 // k, "imbalance": 0.5},
    "fixed": lambda k: {"fixed": make_fixed_parts(3600, k, 300)},
    "connected": lambda k: {"connected": True},
    "connected at zero imbalance": lambda k: {"connected": True, "imbalance": 0},
    "initial": lambda k: {"initial": np.arange(3600) ** 2 * k // 3600**2},
    "all": lambda k: {
        "weights": make_multi_constraint_weights(3600)[:, ::2],
        "imbalance": 0.1,
        "targets": [2 + part % 2 for part in range(k)],
        "min_weight": 2400 // k,
        "fixed": make_fixed_parts(3600, k, k + 1),
        "connected": True,
        "initial": np.arange(3600) * k // 3600,
    },
}


@pytest.mark.parametrize("graph_name", GRAPH_FACTORIES)
@pytest.mark.parametrize("constraint_case", CONSTRAINT_CASES)
@pytest.mark.parametrize("objective", PARTITION_OBJECTIVES)
def test_each_constraint_is_satisfied_on_each_graph(graph_name, constraint_case, objective):
    for k, preset in [(2, "strong"), (7, "default"), (30, "fast")]:
        options = CONSTRAINT_CASES[constraint_case](k)
        graph = GRAPH_FACTORIES[graph_name](vertex_weights=options.pop("weights", None))
        assert_feasible(
            partita.partition(graph, k, objective=objective, preset=preset, **options), k, **options
        )


def test_two_constraint_bisection_of_grid_is_close_to_straight_line_cut():
    graph = make_grid(60, vertex_weights=make_multi_constraint_weights(3600)[:, :2])
    assert partita.partition(graph, 2).value <= 66


def test_each_constraint_has_its_own_imbalance_and_targets():
    graph = make_grid(40, 1, vertex_weights=np.column_stack([np.ones(40, int), np.arange(40) < 10]))
    assert partita.partition(graph, 2, imbalance=[0, 1]).value == 1
    assert partita.partition(graph, 2, imbalance=[0, 0]).value == 2
    result = partita.partition(graph, 2, imbalance=0, targets=[[0.25, 1], [0.75, 0]])
    assert (result.labels.tolist(), result.imbalance) == ([0] * 10 + [1] * 30, 0)


def test_balance_edges_balances_degrees_and_vertex_counts():
    graph = make_power_law_graph(3000, 12_000)
    result = partita.partition(graph, 8, balance_edges=True)
    part_degrees = np.bincount(result.labels, np.diff(graph.to_scipy().indptr))
    assert part_degrees.max() <= 1.03 * np.ceil(graph.to_scipy().nnz / 8)
    assert result.sizes.max() <= 1.03 * 375
    assert result.graph is graph


@pytest.mark.parametrize(
    ("targets", "sizes"),
    [
        ([0.1, 0.2, 0.7], [30, 60, 210]),
        ([1 / 3] * 3, [100] * 3),
        ([0.1 + 0.2, 0.7], [90, 210]),
        ([4, 1, 1], [200, 50, 50]),
    ],
)
def test_fractional_targets_give_exact_part_sizes(targets, sizes):
    result = partita.partition(make_grid(300, 1), len(sizes), targets=targets, imbalance=0)
    assert (result.sizes.tolist(), result.value, result.imbalance) == (sizes, len(sizes) - 1, 0)


@pytest.mark.parametrize("preset", PRESETS)
def test_consistent_fixed_vertices_barely_increase_cut_for_any_part_numbering(preset):
    unconstrained, rng = partita.partition(make_grid(90), 16, preset="strong"), np.random.default_rng(0)
    fixed = np.where(rng.random(8100) < 0.01, rng.permutation(16)[unconstrained.labels], -1)
    result = partita.partition(unconstrained.graph, 16, fixed=fixed, preset=preset)
    assert result.value <= 1.2 * unconstrained.value


def test_connected_partition_with_fixed_vertices_is_feasible():
    """A shortest path between the two fixed vertices of part 0 would enclose the one of part 1."""
    fixed = np.full(100, NOT_FIXED)
    fixed[[10, 19, 5]] = 0, 0, 1
    assert_feasible(
        partita.partition(make_grid(10), 2, connected=True, fixed=fixed), 2, fixed=fixed, connected=True
    )


def test_search_stops_when_objective_is_zero():
    graph = make_grid(30, vertex_sizes=np.zeros(900))
    assert partita.partition(graph, 4, objective="volume", work=50).work == 0


def test_zero_weight_edge_counts_for_connectivity():
    path = Graph.from_edges(range(5), range(1, 6), [9, 0, 9, 0, 9])
    result = partita.partition(path, 2, connected=True, imbalance=0)
    assert result.labels.tolist() in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])


@pytest.mark.parametrize("objective", PARTITION_OBJECTIVES)
def test_repartitioning_migrates_little_weight(objective):
    previous = partita.partition(make_grid(120), 16, objective=objective)
    weights = np.where(np.arange(14_400) < 3600, 6, 5)
    graph = make_grid(120, vertex_weights=weights)
    result = partita.partition(graph, 16, objective=objective, initial=previous)
    assert result.moved == weights[result.labels != previous.labels].sum() < 0.15 * weights.sum()
    assert result.value <= 1.15 * partita.partition(graph, 16, objective=objective).value
    assert result.summary()["moved"] == result.moved
    assert previous.moved is None


@pytest.mark.parametrize(
    "initial", [np.zeros(3600, int), np.random.default_rng(0).integers(0, 8, 3600), np.arange(3600) // 1800]
)
def test_poor_initial_partition_has_bounded_effect_on_cut(initial):
    result = partita.partition(make_grid(60), 8, initial=initial)
    assert result.value <= 1.3 * partita.partition(make_grid(60), 8).value


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (
            make_grid(4, 1),
            {"fixed": [0, 0, 0, -1]},
            "fixed to part 0 have total weight 3, which exceeds its maximum weight 2; imbalance=0.5",
        ),
        (make_grid(4, 1), {"fixed": [0, 0, 0, 0]}, "leaves 0 vertices free for 1 other parts"),
        (
            make_grid(4, 1),
            {"min_weight": 3},
            "min_weight sums to 6 over 2 parts, which exceeds the total vertex weight 4",
        ),
        (
            make_grid(4, 1),
            {"min_weight": [3, 0]},
            "min_weight of part 0 is 3, which exceeds its maximum weight 2",
        ),
        (
            make_grid(4, 1),
            {"fixed": [0, 1, 0, 1], "connected": True},
            "are separated by the fixed vertices of other parts",
        ),
        (
            make_grid(30),
            {"min_weight": [800, 0]},
            r"exceeds its maximum weight 463; imbalance=0\.[78]\d* is feasible",
        ),
        (make_star(99), {"connected": True}, "keeping them connected; imbalance=0.98"),
        (
            make_grid(4, 1, vertex_weights=[[1, 9], [1, 1], [1, 1], [1, 1]]),
            {},
            r"\(constraint 1\): vertex 0 has weight 9",
        ),
    ],
)
def test_infeasible_error_reports_violated_constraint(graph, options, message):
    with pytest.raises(InfeasibleError, match=message) as raised:
        partita.partition(graph, 2, **options)
    assert len(raised.value.labels) == graph.n


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": [0.5, 0.6]}, "add up to 1.1"),
        ({"targets": [1, 0]}, "target of part 1 is 0"),
        ({"targets": [2, -1]}, "must be finite and positive"),
        ({"targets": [1, 1, 1]}, "a row for each of 2 parts"),
        ({"targets": [[1, 1], [1, 1]]}, "targets has 4 entries, but it needs one for each of 2 parts"),
        ({"imbalance": [0.1, 0.1]}, "imbalance has 2 entries"),
        ({"min_weight": -1}, "min_weight must be finite and not negative"),
        ({"fixed": [0, 2, -1, -1]}, r"fixed\[1\] is 2"),
        ({"fixed": [0]}, "fixed has 1 entries"),
        ({"initial": [0, 2, 1, 1]}, r"initial\[1\] is 2"),
        ({"initial": [0, -1, 1, 1]}, r"initial\[1\] is -1"),
        ({"initial": np.array([0, -1, 1, 1], np.int32)}, r"initial\[1\] is -1"),
        ({"initial": [0, 1]}, "initial has 2 entries"),
    ],
)
def test_invalid_constraints_raise_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        partita.partition(make_grid(2), 2, **options)
