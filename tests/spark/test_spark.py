"""`partita.spark` agrees with the local solvers on a cluster of two executors."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from pyspark import TaskContext
from pyspark.sql import functions as sql

import partita
import partita.spark
from partita import Graph
from support.paths import REPOSITORY_ROOT

pytestmark = [pytest.mark.timeout(600), pytest.mark.filterwarnings("ignore")]
# Spark SQL requires these column names to be quoted and escaped.
LEFT_COLUMN = "a b.`c"
RIGHT_COLUMN = "x.y"
ID_COLUMNS = LEFT_COLUMN, RIGHT_COLUMN


def collect_clusters(pairs):
    members = defaultdict(set)
    for vertex, cluster in pairs:
        members[cluster].add(vertex)
    return {frozenset(group) for group in members.values()}


def make_noisy_edges():
    """Return edges with duplicates, reversed duplicates, loops, negative and huge IDs, and a hub."""
    rng = np.random.default_rng(0)
    pairs = np.concatenate([rng.integers(300, size=(1500, 2)), [[7, v] for v in range(400)]])
    return (np.concatenate([pairs, pairs[:300, ::-1], pairs[:100]]) - 50) * 10**14


@pytest.mark.parametrize(("seed", "max_local_edges"), [(0, 10**6), (2**64 - 3, 100)])
def test_pivot_matches_local_pivot(spark, seed, max_local_edges):
    frame = pd.DataFrame(make_noisy_edges(), columns=ID_COLUMNS)
    edges, local_result = spark.createDataFrame(frame), partita.pivot(Graph(frame), seed=seed)
    clusters = partita.spark.pivot(edges, *ID_COLUMNS, seed=seed, max_local_edges=max_local_edges)
    names, summary = local_result.graph.names, partita.spark.summary(clusters)
    expected = dict(zip(names, names[local_result.centers[local_result.labels]], strict=True))
    assert dict(clusters.collect()) == expected
    assert summary["most_local_edges"] <= max_local_edges
    assert summary["rounds"] == 1 if max_local_edges > len(frame) else 1 < summary["rounds"] <= 8
    assert partita.spark.disagreements(edges, clusters, *ID_COLUMNS) == local_result.value


def test_pivot_handles_hub_string_ids_and_isolated_vertices(spark):
    edges = spark.createDataFrame([("hub", f"{leaf:03}") for leaf in range(60)], "src string, dst string")
    vertices = spark.createDataFrame([("alone",), ("hub",)], ["name"])
    clusters = dict(partita.spark.pivot(edges, max_local_edges=5, vertices=vertices, id="name").collect())
    ranks = edges.select("dst", sql.xxhash64(sql.lit(0).cast("long"), "dst").alias("rank")).orderBy("rank")
    assert clusters == {name: name for name in [*(f"{leaf:03}" for leaf in range(60)), "alone"]} | {
        "hub": ranks.first()[0]
    }


def test_empty_tables_give_empty_results(spark):
    edges = spark.createDataFrame([], "src int, dst int, p double")
    clusters = partita.spark.pivot(edges)
    assert (clusters.collect(), partita.spark.summary(clusters)["rounds"]) == ([], 0)
    assert partita.spark.disagreements(edges, clusters) == 0
    assert partita.spark.cluster_pairs(edges, left="src", right="dst", score="p").collect() == []


def test_invalid_input_raises(spark):
    edges = spark.createDataFrame(
        [(1, None, "a", 0.5), (1, 2, "b", 1.5)], "src int, dst int, name string, p double"
    )
    with pytest.raises(ValueError, match=r"column 'dst' is null in 1 row$"):
        partita.spark.pivot(edges)
    with pytest.raises(ValueError, match="column 'dst' is null"):
        partita.spark.cluster_pairs(edges, left="src", right="dst", score="p")
    with pytest.raises(ValueError, match="not from 0 to 1"):
        partita.spark.cluster_pairs(edges.dropna(), left="src", right="dst", score="p")
    with pytest.raises(TypeError, match="all be integers or all be text"):
        partita.spark.pivot(edges, "src", "name")
    with pytest.raises(ValueError, match="one column named 'from'"):
        partita.spark.pivot(edges, "from")
    with pytest.raises(ValueError, match="not in clusters"):
        partita.spark.disagreements(edges.dropna(), spark.createDataFrame([(1, 1)], ["id", "cluster"]))


def test_signed_disagreements_match_local_measure(spark):
    rows = [
        (0, 1, 2.0),
        (1, 0, 2.0),
        (1, 2, -1.0),
        (1, 2, -0.5),
        (2, 3, 4.0),
        (0, 3, -8.0),
        (3, 3, 9.0),
        (0, 4, 0.0),
    ]
    labels = [0, 0, 0, 1, 0]
    edges = spark.createDataFrame(rows, ["src", "dst", "w"])
    clusters = spark.createDataFrame(enumerate(labels), ["id", "cluster"])
    local_cost = partita.measures.disagreements(
        Graph.from_edges(*zip(*rows, strict=True)), labels, signed=True, absent=0.25
    )
    distributed_cost = partita.spark.disagreements(edges, clusters, weight="w", signed=True, absent=0.25)
    assert distributed_cost == local_cost == 6.25


def test_failed_task_is_retried(spark, tmp_path):
    def fail_once(batches):
        if TaskContext.get().attemptNumber() == 0:
            (tmp_path / "failed").touch()
            raise RuntimeError("simulated executor failure")
        yield from batches

    frame = pd.DataFrame(make_noisy_edges(), columns=["src", "dst"])
    edges = spark.createDataFrame(frame).coalesce(1)
    clusters = partita.spark.pivot(edges.mapInArrow(fail_once, edges.schema))
    local_result = partita.pivot(Graph(frame))
    assert collect_clusters(clusters.collect()) == collect_clusters(local_result.to_dict().items())
    assert (tmp_path / "failed").exists()


def make_entity_pairs(entity_count, is_bridged):
    """Return the scored pairs of entities of four records each.

    If `is_bridged(entity)`, one false match and two non-matches connect that entity to the next.
    """
    rows = [
        (4 * entity + i, 4 * entity + j, 0.99)
        for entity in range(entity_count)
        for i in range(4)
        for j in range(i)
    ]
    rows += [
        (4 * entity, 4 * entity + 4 + i, probability)
        for entity in range(entity_count - 1)
        if is_bridged(entity)
        for i, probability in enumerate([0.7, 0.02, 0.02])
    ]
    return pd.DataFrame(
        rows + [(v, u, probability) for u, v, probability in rows[:20]], columns=[*ID_COLUMNS, "p"]
    )


def test_cluster_pairs_matches_local_result(spark):
    frame = make_entity_pairs(60, lambda entity: entity % 3)
    options = {"left": LEFT_COLUMN, "right": RIGHT_COLUMN, "score": "p"}
    clusters = partita.spark.cluster_pairs(spark.createDataFrame(frame), max_local_edges=100, **options)
    local_clusters = partita.cluster_pairs(frame, **options)
    assert collect_clusters(clusters.collect()) == collect_clusters(local_clusters.to_numpy().tolist())
    assert len(collect_clusters(clusters.collect())) == 60
    assert partita.spark.summary(clusters) == {"broken_components": 0, "unsolved_clusters": 0}


def test_component_above_max_local_edges_is_split(spark):
    clique = pd.DataFrame(
        [(1000 + u, 1000 + v, 0.9) for u in range(20) for v in range(u)], columns=[*ID_COLUMNS, "p"]
    )
    frame = spark.createDataFrame(pd.concat([make_entity_pairs(30, lambda _: True), clique]))
    clusters = partita.spark.cluster_pairs(
        frame, left=LEFT_COLUMN, right=RIGHT_COLUMN, score="p", max_local_edges=150
    )
    assert partita.spark.summary(clusters) == {"broken_components": 2, "unsolved_clusters": 1}
    record_sets = collect_clusters(clusters.collect())
    assert frozenset(range(1000, 1020)) in record_sets
    assert sum(map(len, record_sets)) == 140
    assert sum(frozenset(range(4 * entity, 4 * entity + 4)) in record_sets for entity in range(30)) >= 15


def test_cluster_pairs_accepts_splink_columns_records_and_one_per_source(spark):
    columns = ["source_dataset_l", "unique_id_l", "source_dataset_r", "unique_id_r", "match_probability"]
    pairs = spark.createDataFrame([("a", 1, "b", 1, 0.99), ("a", 1, "b", 2, 0.9)], columns)
    rows = [("a", 1, "Ann"), ("b", 1, "Anne"), ("b", 2, "Anna"), ("b", 3, "Bo")]
    records = spark.createDataFrame(rows, ["source_dataset", "unique_id", "first.name"])
    clusters = partita.spark.cluster_pairs(pairs, records=records, one_per_source="source_dataset").collect()
    cluster_by_name = {row[2]: tuple(row[3]) for row in clusters}
    assert cluster_by_name == {"Ann": ("a", 1), "Anne": ("a", 1), "Anna": ("b", 2), "Bo": ("b", 3)}
    with pytest.raises(ValueError, match="the id 'b', 2 must be in records once"):
        partita.spark.cluster_pairs(pairs, records=records.where("unique_id != 2"))


def test_manual_example_runs(spark):
    page = (REPOSITORY_ROOT / "docs" / "spark.md").read_text("utf-8")
    namespace = {
        "edges": spark.createDataFrame([(1, 2)], ["src", "dst"]),
        "predictions": spark.createDataFrame(
            [(1, 2, 0.9)], ["unique_id_l", "unique_id_r", "match_probability"]
        ),
        "people": spark.createDataFrame([(1,), (2,), (3,)], ["unique_id"]),
    }
    exec(page.split("```python")[1].split("```")[0], namespace)
    assert collect_clusters(namespace["entities"].select("unique_id", "cluster").collect()) == {
        frozenset({1, 2}),
        frozenset({3}),
    }
