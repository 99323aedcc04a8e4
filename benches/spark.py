"""Times `partita.spark.pivot` on a local cluster. `python -m benches.spark EDGES` prints one table row."""

import os
import sys
import tempfile

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

import partita.spark
from benches.timing import Timer

GROUP_SIZE = 100


def generate_planted_edges(session, n, m):
    """Generates `m` edges: 80% inside groups of consecutive vertex IDs, and 20% with a uniform target."""
    source, edge_hash = sql.col("id") % n, sql.xxhash64("id")
    intra_group_target = source - source % GROUP_SIZE + sql.pmod(edge_hash, sql.lit(GROUP_SIZE))
    target = sql.when(sql.pmod(sql.xxhash64(edge_hash), sql.lit(5)) > 0, intra_group_target).otherwise(
        sql.pmod(edge_hash, sql.lit(n))
    )
    return session.range(m).select(source.alias("src"), target.alias("dst"))


def get_shuffle_bytes(session):
    executors = session.sparkContext._jsc.sc().statusStore().executorList(True)
    return sum(executors.apply(index).totalShuffleWrite() for index in range(executors.size()))


def main(m):
    with tempfile.TemporaryDirectory() as work_directory:
        os.environ |= {
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_WORKER_DIR": work_directory,
        }
        settings = {
            "executor.memory": "4g",
            "sql.shuffle.partitions": 16,
            "ui.enabled": False,
            "ui.showConsoleProgress": False,
        }
        builder = SparkSession.builder.master("local-cluster[2,1,4096]")
        session = builder.config(
            map={f"spark.{name}": value for name, value in settings.items()}
        ).getOrCreate()
        session.sparkContext.setLogLevel("ERROR")
        n, timer = m // 50, Timer(measure_memory=True)
        generate_planted_edges(session, n, m).write.parquet(f"{work_directory}/edges")
        partita.spark.pivot(generate_planted_edges(session, 200, 10_000)).count()  # Warms up the executors.
        edges, initial_shuffle_bytes = (
            session.read.parquet(f"{work_directory}/edges"),
            get_shuffle_bytes(session),
        )

        def run_pivot():
            clusters = partita.spark.pivot(edges, max_local_edges=n)
            clusters.write.parquet(f"{work_directory}/clusters")
            return partita.spark.summary(clusters)

        summary = timer(run_pivot)
        counts = m, n, summary["rounds"], summary["most_local_edges"], round(timer.seconds[0])
        megabytes = (
            round(size / 1e6)
            for size in (get_shuffle_bytes(session) - initial_shuffle_bytes, timer.peak_bytes)
        )
        print("|", " | ".join(f"{value:,}" for value in (*counts, *megabytes)), "|")
        session.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]))
