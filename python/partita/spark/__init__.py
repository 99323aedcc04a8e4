"""PIVOT and record clustering on Apache Spark, from DataFrames to DataFrames. See ``docs/spark.md``."""

from partita._common.optional_dependencies import import_optional_dependency

import_optional_dependency("pyspark.sql", "pyspark")

from partita.spark._disagreements import disagreements  # noqa: E402
from partita.spark._frames import summary  # noqa: E402
from partita.spark._pairs import cluster_pairs  # noqa: E402
from partita.spark._pivot import pivot  # noqa: E402

__all__ = ["cluster_pairs", "disagreements", "pivot", "summary"]
