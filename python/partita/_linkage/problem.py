"""Converts a table of scored pairs to a correlation clustering instance, and its labels back to tables."""

from typing import Any

import numpy as np

from partita._common.arrays import Array
from partita._common.options import ScoreScale, SearchOptions
from partita._common.tables import (
    append_column,
    factorize_sorted,
    filter_rows,
    get_column,
    get_column_names,
    make_table_like,
    strip_string_columns,
    validate_table,
)
from partita._correlation.problem import CorrelationProblem
from partita._correlation.result import CorrelationClustering
from partita._graph.graph import Graph
from partita._linkage.columns import ColumnNames, select_id_columns
from partita._linkage.record_index import RecordIndex
from partita._linkage.scores import make_score_model

CLUSTER_COLUMN = "cluster"
# The default of `absent`, as a fraction of the median weight of a match. docs/pairs.md has the measurements.
DEFAULT_ABSENT_FRACTION = 0.08
# The native solver stores the sources of a cluster as a 32-bit mask.
_MAX_SOURCE_COUNT = 32


class LinkageProblem:
    """A validated table of scored pairs. The arguments are those of ``cluster_pairs``, and two more.

    ``strip_whitespace`` strips the ids and the scores, for Arrow tables that were read from text files.
    ``records_parameter`` is the name of ``records`` in error messages.

    Attributes
    ----------
    columns : IdColumns
    score_model : ScoreModel
    """

    def __init__(
        self,
        table: Any,
        *,
        left: ColumnNames,
        right: ColumnNames,
        score: str | None,
        threshold: float | None,
        scale: ScoreScale | None,
        records: Any,
        id: ColumnNames,
        strip_whitespace: bool = False,
        records_parameter: str = "records",
    ) -> None:
        score_model = make_score_model(score, threshold, scale)
        # The output is built from these two tables, so they keep their whitespace.
        self._table = table = validate_table("table", table)
        self._records = records = None if records is None else validate_table(records_parameter, records)
        self.columns = select_id_columns(table, records, left, right, id)
        if strip_whitespace:
            table = strip_string_columns(table, [*self.columns.left, *self.columns.right, score_model.column])
            records = None if records is None else strip_string_columns(records, self.columns.id)
        self._index = RecordIndex(table, self.columns, records, records_parameter)
        self._scores = score_model.read_scores(table)
        self.score_model = score_model.adapt_to_precision(table)

    def solve(
        self, absent: float | None, one_per_source: str | None, search: SearchOptions
    ) -> CorrelationClustering:
        output_columns = self.columns.id if self._records is None else get_column_names(self._records)
        if CLUSTER_COLUMN in output_columns:
            raise ValueError(
                f"the result adds the column {CLUSTER_COLUMN!r}, which the records have already; rename it"
            )
        sources = None if one_per_source is None else self._encode_sources(one_per_source)
        graph = self._build_graph(search.threads)
        if absent is None:
            absent = _compute_default_absent(graph)
        return CorrelationProblem(signed=True, absent=absent, sources=sources).solve(graph, search)

    def build_cluster_table(self, labels: Array) -> Any:
        """Return the records, or their ids if no records were given, with ``labels`` as a new column."""
        if self._records is not None:
            return append_column(self._records, CLUSTER_COLUMN, labels[self._index.record_vertices])
        id_columns = dict(zip(self.columns.id, self._index.get_vertex_ids(), strict=True))
        return make_table_like(self._table, id_columns | {CLUSTER_COLUMN: labels})

    def read_cluster_labels(self) -> Array:
        """Return the label of each vertex, given that the records have a cluster column."""
        labels, _ = factorize_sorted([get_column(self._records, CLUSTER_COLUMN)])
        return self._index.map_records_to_vertices(labels)

    def find_overruled_pairs(self, labels: Array) -> Any:
        """Return the rows of the matches that ``labels`` separates and of the non-matches that it joins."""
        left, right = self._index.left_vertices, self._index.right_vertices
        is_joined = labels[left] == labels[right]
        is_match = self._scores >= self.score_model.threshold
        return filter_rows(self._table, (is_joined != is_match) & (left != right))

    def _build_graph(self, threads: int | None) -> Graph:
        """Build the signed graph, in which the weight of an edge is computed from its mean score."""
        index = self._index
        # With all rows in one direction, `from_edges` sums the scores of a pair in either order.
        sources = np.minimum(index.left_vertices, index.right_vertices)
        targets = np.maximum(index.left_vertices, index.right_vertices)
        score_graph = Graph.from_edges(sources, targets, self._scores, index.vertex_count, threads=threads)
        score_sums = score_graph.to_scipy()
        mean_scores = score_sums.data
        if score_graph.merged:
            ones = np.ones(len(sources))
            row_counts = Graph.from_edges(sources, targets, ones, index.vertex_count, threads=threads)
            mean_scores = mean_scores / row_counts.to_scipy().data
        weights = self.score_model.compute_weights(mean_scores)
        return Graph.from_csr(score_sums.indptr, score_sums.indices, weights, threads=threads)

    def _encode_sources(self, column_name: str) -> Array:
        """Return the index of each vertex's value among the distinct values of the column."""
        id_names = self.columns.id
        if column_name in id_names:
            column = self._index.id_fields[id_names.index(column_name)]
            map_to_vertices = self._index.map_occurrences_to_vertices
        elif self._records is not None:
            column = get_column(self._records, column_name)
            map_to_vertices = self._index.map_records_to_vertices
        else:
            raise ValueError(
                f"one_per_source must be one of the id columns {id_names}, or a column of records, "
                f"not {column_name!r}"
            )
        sources, source_count = factorize_sorted([column])
        if source_count > _MAX_SOURCE_COUNT:
            raise ValueError(
                f"one_per_source takes up to {_MAX_SOURCE_COUNT} sources, "
                f"but {column_name!r} has {source_count:,}"
            )
        return map_to_vertices(sources.astype(np.int32))


def _compute_default_absent(graph: Graph) -> float:
    weights = graph.to_scipy().data
    match_weights = weights[weights > 0]
    return DEFAULT_ABSENT_FRACTION * float(np.median(match_weights)) if len(match_weights) else 0
