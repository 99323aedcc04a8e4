"""Seeded calls of every solver, with random options on random graphs, checked against `reference`.

`PARTITA_CALLS` sets the number of calls. The index of a call is its seed.
"""

import os
from fractions import Fraction
from math import ceil
from random import Random

import numpy as np
import pytest

import partita
from partita import InfeasibleError
from reference import measures as reference
from reference.constraints import NOT_FIXED, make_feasibility_check
from reference.pivot import assign_pivots
from support.graphs import build_graph

pytestmark = pytest.mark.checked

CALL_COUNT = int(os.environ.get("PARTITA_CALLS", 1000))
BATCH_SIZE = 250
WEIGHT_SAMPLERS = [
    lambda _: 1,
    lambda _: 1,
    lambda rng: rng.randrange(10),
    lambda rng: rng.random(),
    lambda rng: rng.paretovariate(0.3),
    lambda rng: 2**53 + rng.randrange(9),
    lambda rng: 1e-200 * rng.random(),
]
EDGE_SAMPLERS = [
    lambda rng, n: (rng.randrange(n), rng.randrange(n)),  # Uniform.
    lambda rng, n: (int(n * rng.random() ** 4), rng.randrange(n)),  # Skewed degrees.
    lambda rng, n: (v := rng.randrange(n), (v + rng.choice([1, 7])) % n),  # A circulant graph.
    lambda rng, n: (v := rng.randrange(n), min(v // 4 * 4 + rng.randrange(4), n - 1)),  # Blocks of 4.
    lambda rng, n: (rng.randrange(n // 3 + 1), rng.randrange(n // 3 + 1)),  # Many isolated vertices.
    lambda rng, n: (0, rng.randrange(n)),  # A star.
]


def sample_graph(rng, signed=False, max_n=300):
    n = rng.randint(1, min(max_n, rng.choices([10, 45, 300], [55, 43, 2])[0]))
    sample_edge, sample_weight = rng.choice(EDGE_SAMPLERS), rng.choice(WEIGHT_SAMPLERS)
    pairs = (tuple(sorted(sample_edge(rng, n))) for _ in range(int(n * rng.choice([0, 0.5, 1, 2, 2, 4, 12]))))
    return n, {pair: sample_weight(rng) * rng.choice([1, -1 if signed else 1]) for pair in pairs}


def sample_options(rng, **options):
    """Return a random subset of `options`, which has each with probability 0.3."""
    return {name: value for name, value in options.items() if rng.random() < 0.3}


def sample_search_options(rng):
    preset = rng.choices(["fast", "default", "strong"], [4, 5, 1])[0]
    options = {"preset": preset, "seed": rng.getrandbits(64), "threads": rng.choice([1, 1, 1, 3])}
    return options | rng.choices([{}, {"work": 2}, {"time_limit": 0.001}], [16, 2, 1])[0]


def sample_labels(rng, n, k, not_fixed_probability=0.0):
    return [NOT_FIXED if rng.random() < not_fixed_probability else rng.randrange(k) for _ in range(n)]


def is_close(value, expected, scale=0):
    """Return whether the error of `value` is at most 1e-9 times the larger of |expected| and `scale`."""
    return abs(Fraction(value) - expected) <= Fraction(1, 10**9) * max(abs(expected), Fraction(scale))


def check_partition(rng):
    n, edges = sample_graph(rng)
    k, sample_weight = rng.randint(1, rng.choice([n, min(n, 4)])), rng.choice(WEIGHT_SAMPLERS)
    constraint_weights = [[sample_weight(rng) for _ in range(n)] for _ in range(rng.choice([1, 1, 1, 2, 3]))]
    sizes = [rng.choice([1, 1, 5]) for _ in range(n)]
    constraints = {"imbalance": [rng.choice([0, 0.03, 0.3, 2]) for _ in constraint_weights]} | sample_options(
        rng,
        targets=[rng.randint(1, 4) for _ in range(k)],
        fixed=sample_labels(rng, n, k, 0.9),
        connected=True,
        min_weight=min(constraint_weights[0]),
    )
    options = (
        constraints
        | sample_options(rng, objective="volume", initial=sample_labels(rng, n, k))
        | sample_search_options(rng)
    )
    graph = build_graph(n, edges, vertex_weights=np.transpose(constraint_weights), vertex_sizes=sizes)
    try:
        result = partita.partition(graph, k, **options)
    except InfeasibleError:
        # Equal integer weights can always be balanced if k divides n and there is no other constraint.
        has_uniform_weights = all(
            len(set(weights)) == 1 and weights[0] == int(weights[0]) for weights in constraint_weights
        )
        assert not (has_uniform_weights and n % k == 0 and len(constraints) == 1)
        return
    labels = result.labels.tolist()
    assert make_feasibility_check(n, edges, k, constraint_weights, **constraints)(labels)
    if "objective" in options:
        assert result.value == max(reference.compute_communication_volumes(n, edges, labels, sizes))
    else:
        assert is_close(result.value, reference.edge_cut(n, edges, labels))


def check_communities(rng):
    n, edges = sample_graph(rng)
    objective = rng.choice(["modularity", "cpm"])
    scale = max(edges.values(), default=1) if objective == "cpm" else 1
    options = sample_options(
        rng, max_size=rng.randint(1, n), fixed=sample_labels(rng, n, 3, 0.9)
    ) | sample_search_options(rng)
    if rng.random() < 0.1:
        options["count"] = rng.randint(1, n)
    else:
        options |= {"resolution": scale * rng.choice([0, 0.01, 0.3, 1, 5])} | sample_options(
            rng, initial=sample_labels(rng, n, n)
        )
    fixed, max_size = options.get("fixed", [NOT_FIXED] * n), options.get("max_size", n)
    if max(map(fixed.count, range(3))) > max_size:
        with pytest.raises(ValueError, match="max_size is"):
            partita.communities(build_graph(n, edges), objective=objective, **options)
        return
    result = partita.communities(build_graph(n, edges), objective=objective, **options)
    labels = result.labels.tolist()
    assert all(fixed_label in (NOT_FIXED, label) for fixed_label, label in zip(fixed, labels, strict=True))
    assert result.sizes.max() <= max_size
    assert is_close(result.value, getattr(reference, objective)(n, edges, labels, result.resolution), scale)


def check_mix_clustering(rng):
    n, edges = sample_graph(rng, max_n=60)
    try:
        result = partita.mix_clustering(build_graph(n, edges), **sample_search_options(rng))
    except InfeasibleError:
        return
    labels = result.labels.tolist()
    assert reference.coverage(n, edges, labels) >= Fraction(1, 2)
    assert reference.mirror_coverage(n, edges, labels) >= Fraction(1, 2)
    assert is_close(result.front[0].performance, reference.performance(n, edges, labels), 1)


def sample_correlation_instance(rng, max_n=300):
    """Return a graph, the options that define its costs, the exact cost function, and the largest cost."""
    signed = rng.random() < 0.5
    n, edges = sample_graph(rng, signed, max_n)
    cost_options = {"signed": signed} | sample_options(rng, absent=rng.choice([0, 0.25, 3]))
    absent = cost_options.get("absent", int(not signed))
    scale = max([absent, *map(abs, edges.values())])

    def compute_cost(result):
        return reference.disagreements(n, edges, result.labels.tolist(), absent)

    return build_graph(n, edges), cost_options, compute_cost, scale


def check_correlation_clustering(rng):
    graph, cost_options, compute_cost, scale = sample_correlation_instance(rng)
    planted_labels = sample_labels(rng, graph.n, 4)
    pairs = [(rng.randrange(graph.n), rng.randrange(graph.n)) for _ in range(4)]
    must_link, cannot_link = (
        [(u, v) for u, v in pairs if (planted_labels[u] == planted_labels[v]) == joined]
        for joined in (True, False)
    )
    options = sample_options(
        rng, must_link=must_link, cannot_link=cannot_link, initial=planted_labels
    ) | sample_search_options(rng)
    result = partita.correlation_clustering(graph, **cost_options, **options)
    assert is_close(result.value, compute_cost(result), scale)
    assert all(result.labels[u] == result.labels[v] for u, v in options.get("must_link", []))
    assert all(result.labels[u] != result.labels[v] for u, v in options.get("cannot_link", []))


def check_lower_bound(rng):
    is_exact = rng.random() < 0.1
    graph, cost_options, compute_cost, scale = sample_correlation_instance(rng, 9 if is_exact else 45)
    options = {"method": rng.choice(["auto", "triangles", "stars", "cycles"])} | sample_options(rng, work=2)
    result = partita.lower_bound(graph, seed=rng.getrandbits(64), **cost_options, **options)
    certified_bound = result.certificate.verify(graph, **cost_options)
    assert is_close(result.value, certified_bound, scale) or is_close(result.value, ceil(certified_bound))
    clustering = partita.correlation_clustering(graph, exact=is_exact, **cost_options)
    assert result.value <= compute_cost(clustering) or is_close(result.value, compute_cost(clustering))


def check_pivot(rng):
    n, edges = sample_graph(rng)
    order = rng.sample(range(n), n)
    result = partita.pivot(build_graph(n, edges), order=order)
    assert result.centers[result.labels].tolist() == assign_pivots(n, edges, order)
    assert is_close(result.value, reference.disagreements(n, edges, result.labels.tolist()), 1)


# The calls cycle through this list, so a repeated entry gets a larger share of them.
CHECKS = [
    *[check_partition] * 4,
    *[check_communities] * 2,
    check_correlation_clustering,
    check_mix_clustering,
    check_lower_bound,
    check_pivot,
]


@pytest.mark.parametrize("first_index", range(0, CALL_COUNT, BATCH_SIZE))
def test_generated_calls_match_reference(first_index):
    for call_index in range(first_index, min(first_index + BATCH_SIZE, CALL_COUNT)):
        try:
            CHECKS[call_index % len(CHECKS)](Random(call_index))
        except BaseException as error:
            error.add_note(f"in call {call_index}")
            raise
