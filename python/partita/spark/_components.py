"""Connected components by randomized contraction (after Bögeholz, Brand and Todor, 2020).

In each round, every vertex is replaced by the first vertex of its closed neighborhood in a new random order.
The expected number of rounds is logarithmic. When few enough edges remain, the driver computes their
components, and the contractions are undone in reverse order.
"""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from scipy.sparse.csgraph import connected_components

from partita._graph.graph import Graph
from partita.spark._frames import checkpoint_frame


def find_components(edges: DataFrame, max_local_edges: int) -> DataFrame:
    """Return the columns ``id`` and ``component`` for the endpoints of ``edges``.

    ``edges`` has the long columns ``u`` and ``v``. A component is identified by one of its vertices.
    """
    contractions: list[DataFrame] = []
    while (edges := checkpoint_frame(edges.where("u != v").distinct())).count() > max_local_edges:
        contractions.append(_select_representatives(edges, round_index=len(contractions)))
        edges = _contract_edges(edges, contractions[-1])
    components = _find_components_locally(edges)
    for representatives in reversed(contractions):
        joined = representatives.join(
            components.toDF("representative", "component"), "representative", "left"
        )
        # A representative that had no edges after this round represents its whole component.
        component = sql.coalesce("component", "representative").alias("component")
        components = checkpoint_frame(joined.select("id", component))
    return components


def _select_representatives(edges: DataFrame, round_index: int) -> DataFrame:
    """Return for each ``id`` the ``representative`` with the lowest hash among itself and its neighbors."""
    arcs = edges.union(edges.select("v", "u"))
    closed_neighborhoods = arcs.union(arcs.select("u", "u"))
    representative = sql.min_by("v", sql.xxhash64(sql.lit(round_index), "v"))
    return checkpoint_frame(
        closed_neighborhoods.groupBy("u").agg(representative).toDF("id", "representative")
    )


def _contract_edges(edges: DataFrame, representatives: DataFrame) -> DataFrame:
    for endpoint in "u", "v":
        edges = edges.join(representatives.toDF(endpoint, f"new_{endpoint}"), endpoint)
    return edges.select(sql.least("new_u", "new_v").alias("u"), sql.greatest("new_u", "new_v").alias("v"))


def _find_components_locally(edges: DataFrame) -> DataFrame:
    """Collect ``edges`` on the driver. Each component is identified by its lowest ``id``."""
    graph = Graph.from_table(edges.toDF("source", "target").toArrow())
    _, labels = connected_components(graph.to_scipy(), directed=False)
    vertices = edges.sparkSession.createDataFrame(
        pa.table({"id": pa.array(graph.names, pa.int64()), "label": labels})
    )
    lowest_ids = vertices.groupBy("label").agg(sql.min("id").alias("component"))
    return vertices.join(lowest_ids, "label").select("id", "component")
