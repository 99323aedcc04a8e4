"""The golden cases: each solver with each preset, objective and constraint."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import partita
from golden.inputs import get_graph, hash_to_integers

HASH_PATH = Path(__file__).with_name("hashes.json")
PRESETS = ("fast", "default", "strong")


@dataclass
class Case:
    """One call. An option that is a function is computed from the graph."""

    solver: str
    graph: str
    options: dict = field(default_factory=dict)

    @property
    def name(self):
        options = [f"{key}={getattr(value, '__name__', value)}" for key, value in self.options.items()]
        return " ".join([self.solver, self.graph, *options])

    def compute_hash(self, threads):
        graph = get_graph(self.graph)
        options = {key: value(graph) if callable(value) else value for key, value in self.options.items()}
        result = getattr(partita, self.solver)(graph, threads=threads, **options)
        digest = hashlib.sha256()
        for values in get_result_arrays(result):
            digest.update(np.asarray(values, "<i8").tobytes())
        return digest.hexdigest()[:16]


def get_result_arrays(result):
    if isinstance(result, list):
        return [item.labels for item in result]
    if isinstance(result, partita.LowerBound):
        return [np.float64(result.value).view(np.int64)]
    return [result.labels]


def make_fixed_labels(graph):
    return {vertex: index % 4 for index, vertex in enumerate(range(0, graph.n, graph.n // 12))}


def make_fixed_ends(graph):
    return {0: 0, graph.n - 1: 1}


def make_range_labels(graph):
    """Eight ranges of consecutive vertices, of which the first is 10% too large."""
    return np.maximum(np.arange(graph.n) * 80 // graph.n - 1, 0) // 10


def make_must_links(graph):
    return hash_to_integers(200, graph.n // 2, 20).reshape(-1, 2)


def make_cannot_links(graph):
    """Positive edges between vertices that no must-link pair contains."""
    matrix = graph.to_scipy().tocoo()
    is_selected = (matrix.data > 0) & (matrix.row >= graph.n // 2) & (matrix.row < matrix.col)
    return np.column_stack([matrix.row, matrix.col])[is_selected][::20]


def list_partition_cases():
    def case(graph, k, **options):
        return Case("partition", graph, {"k": k, **options})

    for preset in PRESETS:
        for graph in ("mesh", "irregular", "small_mesh", "small_irregular"):
            yield case(graph, 32 if preset == "strong" else 8, preset=preset)
        for graph in ("small_mesh", "small_irregular") if preset == "strong" else ("mesh", "irregular"):
            yield case(graph, 8, objective="volume", preset=preset)
    for graph in ("mesh", "irregular"):
        yield case(graph, 2)
        yield case(graph, 200)
        yield case(graph, 8000)
        yield case(graph, 8, imbalance=0)
        yield case(graph, 4, targets=[1, 2, 3, 10])
        yield case(graph, 8, imbalance=0.3, min_weight=3500)
        yield case(graph, 8, balance_edges=True)
        yield case(graph, 8, fixed=make_fixed_labels)
        yield case(graph, 8, initial=make_range_labels)
        yield case(graph, 8, connected=True, imbalance=0.1)
        yield case(graph, 100, objective="volume", preset="fast")
    for graph in ("small_mesh", "small_irregular"):
        yield case(graph, 4, work=12)
        yield case(graph, 4, objective="volume", work=5)
        yield case(graph, 8, objective="volume", initial=make_range_labels)
        yield case(graph, 4, objective="volume", fixed=make_fixed_labels, balance_edges=True)
    yield case("small_mesh", 6, connected=True, fixed=make_fixed_ends, imbalance=0.01)
    yield case("tiny_mesh", 4, imbalance=0, work=6)
    yield case("heavy_vertices", 16, imbalance=0.01)
    yield case("multi_constraint_mesh", 8)
    yield case("weighted", 16)
    yield case("weighted", 16, objective="volume", preset="fast")
    yield case("large_irregular", 16, preset="fast")


def list_community_cases():
    def case(graph, **options):
        return Case("communities", graph, options)

    for preset in PRESETS:
        for graph in ("mesh", "irregular", "small_irregular", "tiny_irregular"):
            yield case(graph, preset=preset)
        yield case("weighted", resolution=0.05, objective="cpm", preset=preset)
    yield case("irregular", resolution=3)
    yield case("irregular", count=40, preset="fast")
    yield case("irregular", max_size=30)
    yield case("irregular", fixed=make_fixed_labels)
    yield case("irregular", initial=make_range_labels)
    yield case("irregular", work=3)
    yield case("small_irregular", work=12)
    yield case("large_irregular", preset="fast")
    yield Case("resolution_sweep", "irregular", {"resolutions": [0.5, 1, 2], "preset": "fast"})


def list_correlation_cases():
    def case(graph, **options):
        return Case("correlation_clustering", graph, options)

    for preset in PRESETS:
        yield case("irregular", preset=preset)
        for graph in ("signed", "small_signed", "dense_signed"):
            yield case(graph, signed=True, preset=preset)
    yield case("weighted", absent=0.05)
    yield case("signed", signed=True, must_link=make_must_links, cannot_link=make_cannot_links)
    yield case("signed", signed=True, initial=make_range_labels)
    yield case("small_signed", signed=True, work=8)
    yield case("dense_signed", signed=True, work=4)
    yield Case("pivot", "irregular")
    yield Case("pivot", "large_irregular", {"seed": 7})
    for method in ("auto", "triangles"):
        yield Case("lower_bound", "irregular", {"method": method})
    yield Case("lower_bound", "tiny_irregular", {"work": 20})
    yield Case("lower_bound", "small_signed", {"signed": True})
    yield Case("lower_bound", "dense_signed", {"signed": True})


def list_mix_cases():
    for preset in PRESETS:
        yield Case("mix_clustering", "small_irregular", {"preset": preset})
    yield Case("mix_clustering", "irregular", {"preset": "fast"})
    yield Case("mix_clustering", "tiny_irregular", {"work": 4})


CASES = [*list_partition_cases(), *list_community_cases(), *list_correlation_cases(), *list_mix_cases()]
