"""Each public parameter takes effect or raises an error."""

import inspect
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rustworkx
from scipy import sparse

import partita
from partita import Graph, challenge
from support.graphs import get_edges, make_power_law_graph

GRAPH = Graph(make_power_law_graph(600, 2_500, weighted=True))
SIGNED_GRAPH = Graph(sparse.csr_array(np.array([[0, -1, 2], [-1, 0, 2], [2, 2, 0]])))
LABELS = np.arange(600) % 4
# `threads` and `progress` do not change a result. `time_limit` changes at least the reported `work`.
SEARCH_VARIANTS = {"preset": "fast", "work": 2, "time_limit": 0.01, "seed": 1}
COST_VARIANTS = {"signed": True, "absent": 0.01}


class SolverCase(NamedTuple):
    base_options: dict
    variants: dict
    """For each parameter, a value that changes the outcome of the call with `base_options`."""


SOLVER_CASES = {
    partita.partition: SolverCase(
        base_options={"k": 4},
        variants=SEARCH_VARIANTS
        | {"k": 5, "imbalance": 0.5, "objective": "volume", "targets": [1, 1, 1, 2], "min_weight": 150}
        | {"balance_edges": True, "fixed": {0: 1, 1: 2, 2: 3, 3: 0}, "connected": True, "initial": LABELS},
    ),
    partita.communities: SolverCase(
        base_options={},
        variants=SEARCH_VARIANTS
        | {"resolution": 2, "objective": "cpm", "count": 200}
        | {"max_size": 5, "fixed": {0: 99}, "initial": LABELS},
    ),
    partita.resolution_sweep: SolverCase(
        base_options={"resolutions": [1]},
        variants={"resolutions": [2], "objective": "cpm", "max_size": 5, "fixed": {0: 99}}
        | {"preset": "fast", "seed": 1},
    ),
    partita.correlation_clustering: SolverCase(
        base_options={"absent": 0.1},
        variants=SEARCH_VARIANTS
        | {"absent": 1, "must_link": [(0, 1)], "cannot_link": [(0, 0)], "initial": LABELS},
    ),
    partita.mix_clustering: SolverCase(base_options={}, variants=SEARCH_VARIANTS),
    partita.pivot: SolverCase(base_options={}, variants={"order": np.arange(600), "absent": 5, "seed": 1}),
    partita.lower_bound: SolverCase(
        base_options={},
        variants=COST_VARIANTS | {"method": "triangles", "work": 2, "time_limit": 0.01, "seed": 1},
    ),
    partita.evaluate: SolverCase(
        base_options={"labels": LABELS},
        variants=COST_VARIANTS | {"labels": LABELS % 2, "k": 9, "resolution": 2},
    ),
}
TESTED_ELSEWHERE = {partita.correlation_clustering: {"signed", "exact"}}


def describe_outcome(function, options):
    try:
        result = function(GRAPH, **options)
    except ValueError as error:
        return str(error)
    result = result[0] if isinstance(result, list) else result
    return result if isinstance(result, dict) else (result.summary(), list(getattr(result, "labels", [])))


@pytest.mark.parametrize("function", SOLVER_CASES)
def test_each_solver_parameter_changes_outcome(function):
    base_options, variants = SOLVER_CASES[function]
    excluded = {"graph", "threads", "progress"} | TESTED_ELSEWHERE.get(function, set())
    assert inspect.signature(function).parameters.keys() - excluded == variants.keys()
    base_outcome = describe_outcome(function, base_options)
    assert not isinstance(base_outcome, str)
    for name, value in variants.items():
        assert describe_outcome(function, base_options | {name: value}) != base_outcome, name


def test_lp_bound_reports_progress():
    events = []
    partita.lower_bound(SIGNED_GRAPH, signed=True, method="lp", progress=lambda *event: events.append(event))
    assert events[-1] == ("done", 1.0)


@pytest.mark.parametrize("weight", [None, False])
def test_disabled_weight_uses_sparsity_pattern(weight):
    dense = np.array([[0, 2.5, 0], [-7, 0, np.nan], [0, 1j, 0]])
    matrix_with_duplicates = sparse.csr_array(([1, 2, 3, 4, 5], [1, 1, 0, 2, 1], [0, 2, 4, 5]))
    weighted = Graph.from_edges([0, 1], [1, 2], [2, 3])
    table = pd.DataFrame({"source": [0, 1], "target": [1, 2], "weight": [2, 3]})
    third_party_graphs = [
        nx.from_pandas_edgelist(table, edge_attr=True),
        igraph.Graph.DataFrame(table, directed=False),
    ]
    for graph_input in (
        dense,
        sparse.csr_array(dense),
        matrix_with_duplicates,
        weighted,
        weighted.to_scipy(),
        table,
        *third_party_graphs,
    ):
        assert get_edges(Graph(graph_input, weight=weight)) == {(0, 1): 1, (1, 2): 1}
    assert matrix_with_duplicates.nnz == 5
    assert get_edges(Graph(np.triu(dense), weight=weight, symmetrize="mean")) == {(0, 1): 1, (1, 2): 1}


def test_options_that_do_not_apply_to_input_are_rejected(tmp_path):
    for graph_input in SIGNED_GRAPH, SIGNED_GRAPH.to_scipy():
        with pytest.raises(
            ValueError, match="weight is 'cost', but a matrix or a Graph has no edge attributes"
        ):
            Graph(graph_input, weight="cost")
    for graph_input in SIGNED_GRAPH, nx.path_graph(2):
        with pytest.raises(ValueError, match="symmetrize must be"):
            Graph(graph_input, symmetrize="min")
    partita.write(SIGNED_GRAPH, path := tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="header=False is only valid for text files"):
        partita.read(path, header=False)
    for call in [
        lambda: partita.read(path, delimiter=";"),
        lambda: challenge.score(path, delimiter=";"),
        lambda: challenge.score([], delimiter=";"),
    ]:
        with pytest.raises(ValueError, match="delimiter"):
            call()


def build_third_party_graphs(attributes):
    rustworkx_graph = rustworkx.PyGraph()
    rustworkx_graph.extend_from_weighted_edge_list([(0, 1, attributes)])
    columns = {name: [value] for name, value in attributes.items()}
    return nx.Graph([(0, 1, attributes)]), igraph.Graph([(0, 1)], edge_attrs=columns), rustworkx_graph


@pytest.mark.parametrize("name", ["weight", "Weight", "WEIGHT"])
@pytest.mark.parametrize("value", [7, 7.0, Decimal(7), Fraction(7), np.float32(7), np.uint8(7)])
def test_weight_attribute_accepts_any_letter_case_and_real_type(name, value):
    graph_with_scalar_payload = rustworkx.PyGraph()
    graph_with_scalar_payload.extend_from_weighted_edge_list([(0, 1, value)])
    for graph in *build_third_party_graphs({name: value}), graph_with_scalar_payload:
        assert get_edges(Graph(graph)) == {(0, 1): 7}


def test_non_numeric_or_ambiguous_weight_attribute_is_rejected():
    for graph in build_third_party_graphs({"weight": "7"}):
        with pytest.raises(TypeError, match="a real number, not '7'"):
            Graph(graph)
    for graph in build_third_party_graphs({"Weight": 1, "WEIGHT": 2}):
        with pytest.raises(ValueError, match="choose one with weight="):
            Graph(graph)
        assert get_edges(Graph(graph, weight="WEIGHT")) == {(0, 1): 2}
