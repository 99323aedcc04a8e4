"""The timed calls. Each value of `CALLS` takes `CallInputs` and returns the function to be timed."""

import copy
import io
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
from anndata import AnnData
from pyarrow import parquet

import partita
from benches.api import graphs
from partita import Graph, challenge, scanpy
from partita.sklearn import CommunityClustering


@dataclass
class CallInputs:
    """The inputs for one graph shape and size. They are built on first use, outside the timed call."""

    shape: str
    edge_count: int
    work_directory: Path

    @cached_property
    def edge_list(self):
        return graphs.GENERATORS[self.shape](np.random.default_rng(self.edge_count), self.edge_count)

    @cached_property
    def graph(self):
        n, sources, targets, weights = self.edge_list
        return Graph.from_edges(sources, targets, weights, n)

    @property
    def k(self):
        return self.graph.n // 2 if self.shape == "k = n/2" else 8

    @cached_property
    def labels(self):
        return (np.arange(self.graph.n) * self.k // self.graph.n).astype(np.int32)

    def compute_partition(self):
        return partita.partition(self.graph, self.k, preset="fast")

    @cached_property
    def pairs(self):
        _, sources, targets, _ = self.edge_list
        scores = np.random.default_rng(0).beta(2, 1.5, len(sources))
        return pa.table({"unique_id_l": sources, "unique_id_r": targets, "match_probability": scores})

    @cached_property
    def entries(self):
        """A table of challenge entries, with one row for every 100 edges."""
        rows = np.arange(max(self.edge_count // 100, 8))
        values = np.random.default_rng(0).random((2, len(rows))) + 1
        columns = {"solver": (rows % 8).astype(str), "graph": (rows // 8).astype(str), "k": 0 * rows + 2}
        return pa.table(
            columns | {"objective": ["cut"] * len(rows), "value": values[0], "seconds": values[1]}
        )

    def get_path(self, name):
        """Writes the input file `name` on first use. A Parquet file holds the table named by its stem."""
        if not (path := self.work_directory / name).exists():
            if name == "labels":
                path.write_text("\n".join(map(str, self.labels.tolist())))
            elif name.endswith(".parquet"):
                parquet.write_table(getattr(self, path.stem), path)
            else:
                partita.write(self.graph, path, lossy=True)
        return path


def _bind_graph(function, *args, **options):
    return lambda inputs: partial(function, inputs.graph, *args, **options)


def _bind_graph_and_k(**options):
    return lambda inputs: partial(partita.partition, inputs.graph, inputs.k, **options)


def _extract_quotient_and_subgraph(parts):
    # A result caches its permutation and offsets. Each run uses a shallow copy, whose caches are empty.
    uncached_parts = copy.copy(parts)
    return uncached_parts.quotient(), uncached_parts.subgraph(0, halo=True)


def _render_overview(parts):
    partita.plot.overview(parts).savefig(io.BytesIO(), format="png")


def _prepare_from_csr(inputs):
    matrix = inputs.graph.to_scipy()
    return partial(Graph.from_csr, matrix.indptr, matrix.indices, matrix.data)


def _prepare_from_edges(inputs):
    n, sources, targets, weights = inputs.edge_list
    return partial(Graph.from_edges, sources, targets, weights, n)


def _prepare_scanpy(inputs):
    cells = AnnData(shape=(inputs.graph.n, 0), obsp={"connectivities": inputs.graph.to_scipy().astype("f4")})
    return partial(scanpy.leiden, cells)


def _prepare_networkx(inputs):
    n, sources, targets, weights = inputs.edge_list
    graph = nx.empty_graph(n)
    if weights is None:
        graph.add_edges_from(zip(sources.tolist(), targets.tolist(), strict=True))
    else:
        graph.add_weighted_edges_from(zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True))
    return partial(nx.community.louvain_communities, graph, seed=0, backend="partita")


FUNCTIONS = {
    "Graph": lambda inputs: partial(Graph, inputs.graph.to_scipy()),
    "Graph.from_csr": _prepare_from_csr,
    "Graph.from_edges": _prepare_from_edges,
    "Graph.from_table": lambda inputs: partial(Graph.from_table, inputs.pairs.select([0, 1])),
    "Graph.to_scipy": lambda inputs: inputs.graph.to_scipy,
    "read, METIS": lambda inputs: partial(partita.read, inputs.get_path("a.graph")),
    "read, CSV": lambda inputs: partial(partita.read, inputs.get_path("a.csv")),
    "write, METIS": lambda inputs: partial(partita.write, inputs.graph, inputs.work_directory / "out.graph"),
    "write, CSV": lambda inputs: partial(
        partita.write, inputs.graph, inputs.work_directory / "out.csv", lossy=True
    ),
    "partition": _bind_graph_and_k(),
    "partition, volume": _bind_graph_and_k(objective="volume"),
    "quotient and subgraph": lambda inputs: partial(
        _extract_quotient_and_subgraph, inputs.compute_partition()
    ),
    "communities": _bind_graph(partita.communities),
    "resolution_sweep": _bind_graph(partita.resolution_sweep, [0.5, 1, 2]),
    "mix_clustering": _bind_graph(partita.mix_clustering),
    "correlation_clustering": _bind_graph(partita.correlation_clustering),
    "pivot": _bind_graph(partita.pivot),
    "lower_bound": _bind_graph(partita.lower_bound),
    "Certificate.verify": lambda inputs: partial(
        partita.lower_bound(inputs.graph).certificate.verify, inputs.graph
    ),
    "count_bad_triangles": _bind_graph(partita.count_bad_triangles),
    "bad_triangles": _bind_graph(partita.bad_triangles),
    "cluster_pairs": lambda inputs: partial(partita.cluster_pairs, inputs.pairs),
    "overruled_pairs": lambda inputs: partial(
        partita.overruled_pairs, inputs.pairs, partita.cluster_pairs(inputs.pairs)
    ),
    "evaluate": lambda inputs: partial(partita.evaluate, inputs.graph, inputs.labels),
    "challenge.score": lambda inputs: partial(challenge.score, inputs.entries),
    "plot.overview": lambda inputs: partial(_render_overview, inputs.compute_partition()),
    "sklearn.CommunityClustering": lambda inputs: partial(
        CommunityClustering(affinity="precomputed").fit, inputs.graph.to_scipy().astype(float)
    ),
    "scanpy.leiden": _prepare_scanpy,
    "NetworkX backend": _prepare_networkx,
}


def _run_command(arguments):
    process = subprocess.run(
        [sys.executable, "-m", "partita", *map(str, arguments)], capture_output=True, text=True
    )
    if process.returncode:
        raise ValueError(process.stderr)


def _bind_command(
    name, input_name="a.graph", get_arguments=lambda inputs: ("-o", inputs.work_directory / "out.csv")
):
    return lambda inputs: partial(_run_command, (name, inputs.get_path(input_name), *get_arguments(inputs)))


COMMANDS = {
    "partita partition": _bind_command(
        "partition",
        get_arguments=lambda inputs: ("-k", inputs.k, "-o", inputs.work_directory / "out"),
    ),
    **{
        f"partita {name}": _bind_command(name)
        for name in ("communities", "mix", "correlate", "pivot", "bound")
    },
    "partita pairs": _bind_command("pairs", "pairs.parquet"),
    "partita evaluate": _bind_command("evaluate", get_arguments=lambda inputs: (inputs.get_path("labels"),)),
    "partita convert": _bind_command(
        "convert", get_arguments=lambda inputs: (inputs.work_directory / "out.csv", "--lossy")
    ),
    "partita score": _bind_command("score", "entries.parquet", lambda _: ()),
}
CALLS = FUNCTIONS | COMMANDS
# Only these calls depend on k. The others skip the shape "k = n/2", whose graph is the mesh.
CALLS_WITH_K = (
    *("partition", "partition, volume", "quotient and subgraph", "evaluate", "plot.overview"),
    *("partita partition", "partita evaluate"),
)
# These calls take no graph, and run for the shape "mesh" only.
CALLS_WITHOUT_GRAPH = "challenge.score", "partita score"
