"""Creates the objects whose pickles are stored under ``samples/``, and describes their public values.

Run this file with the version of partita whose format is to be recorded:

    python tests/storage/sample_objects.py tests/storage/samples/NAME

It writes one pickle for each object, and the descriptions as ``expected.json``. The directories that are
named after a commit hold pickles without a format version. Never rewrite an existing pickle.
"""

import json
import pickle
import sys
from functools import partial
from pathlib import Path

import numpy as np

import partita
from partita.challenge import Entry
from partita.sklearn import BalancedPartitioning

SOURCES, TARGETS = [0, 1, 2, 3, 4, 5, 2], [1, 2, 0, 4, 5, 3, 3]
RESULT_ATTRIBUTES = ["labels", "sizes", "value", "graph", "seconds", "serial_seconds"]
PUBLIC_ATTRIBUTES = {
    "Graph": ["n", "m", "names", "vertex_weights", "vertex_sizes"],
    "Partition": [*RESULT_ATTRIBUTES, "work", "objective", "k", "imbalance", "moved", "permutation"],
    "Communities": [*RESULT_ATTRIBUTES, "work", "objective", "resolution", "count"],
    "MixClustering": [*RESULT_ATTRIBUTES, "work", "front"],
    "MixCandidate": ["labels", "performance", "min_density", "average_conductance", "average_expansion"],
    "CorrelationClustering": [*RESULT_ATTRIBUTES, "work", "agreements", "lower_bound", "optimal"],
    "PivotClustering": [*RESULT_ATTRIBUTES, "centers", "pivots"],
    "LowerBound": ["value", "certificate", "covering", "work", "seconds", "serial_seconds"],
    "Certificate": ["shape", "offsets", "vertices", "amounts", "unit"],
    "Covering": ["pairs", "x", "value"],
    "InfeasibleError": ["labels", "imbalance"],
    "Entry": ["solver", "graph", "objective", "k", "value", "performance", "feasible", "seconds"],
    "BalancedPartitioning": ["n_clusters", "labels_", "result_"],
    "partial": ["func", "keywords"],
}


def create_objects():
    """Return one object of each public class, and of each variant of its state, by name."""
    graph = partita.Graph.from_edges(SOURCES, TARGETS)
    weighted_graph = partita.Graph.from_edges(
        SOURCES, TARGETS, np.arange(7) + 0.5, vertex_weights=[1, 2, 3, 3, 2, 1], vertex_sizes=np.arange(6) / 2
    )
    named_graph = partita.Graph.from_edges(["c", "a", "b"], ["a", "b", "d"])
    signed_graph = partita.Graph.from_edges(SOURCES, TARGETS, [3, 2, -1, 4, 4, -2, 1])
    claw = partita.Graph.from_edges([0, 0, 0], [1, 2, 3])
    used_partition = partita.partition(weighted_graph, 2, objective="volume", work=1)
    used_partition.summary(), used_partition.subgraph(0)  # This fills the cached attributes.
    try:
        partita.partition(partita.Graph(graph, [1, 1, 50, 1, 1, 1]), 2)
    except partita.InfeasibleError as error:
        infeasible_error = error
    return {
        "graph_weighted": weighted_graph,
        "graph_named": named_graph,
        "partition_constrained": partita.partition(
            weighted_graph, 2, imbalance=0.5, targets=[1, 2], balance_edges=True, initial=[0, 0, 0, 0, 0, 1]
        ),
        "partition_used": used_partition,
        "communities": partita.communities(named_graph, 0.5, objective="cpm", threads=1),
        "resolution_sweep": partita.resolution_sweep(graph, [1, 10]),
        "mix_clustering": partita.mix_clustering(graph),
        "correlation_exact": partita.correlation_clustering(
            signed_graph, signed=True, absent=0.5, exact=True
        ),
        "pivot": partita.pivot(signed_graph, absent=2),
        "lower_bound_stars": partita.lower_bound(claw, work=1),
        "lower_bound_lp": partita.lower_bound(claw, method="lp"),
        "infeasible_error": infeasible_error,
        "challenge_entry": Entry("mine", "K4", "cut", k=2, value=4, feasible=False, seconds=0.5),
        "estimator": BalancedPartitioning(2, affinity="precomputed", random_state=0).fit(graph.to_scipy()),
        "function": partial(partita.partition, k=2),
    }


def describe_value(value):
    """Return the public attributes of ``value``, recursively, in a form that JSON preserves."""
    class_name = type(value).__name__
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.kind, "values": value.tolist()}
    if isinstance(value, list):
        return list(map(describe_value, value))
    if class_name == "function":
        return value.__name__
    if class_name not in PUBLIC_ATTRIBUTES:
        return value
    description = {name: describe_value(getattr(value, name)) for name in PUBLIC_ATTRIBUTES[class_name]}
    if hasattr(value, "summary"):
        description["summary"] = value.summary()
    if class_name == "Graph":
        description["matrix"] = value.to_scipy().toarray().tolist()
    if class_name == "Partition":
        description["halo"] = describe_value(value.halo(0))
        description["subgraph"] = describe_value(value.subgraph(0, halo=True))
        description["quotient"] = describe_value(value.quotient())
    if class_name == "InfeasibleError":
        description["message"] = str(value)
    return {"class": class_name} | description


def write_samples(output_directory):
    output_directory.mkdir()
    descriptions = {}
    for name, value in create_objects().items():
        (output_directory / f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
        descriptions[name] = describe_value(value)
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in descriptions.items())
    (output_directory / "expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
