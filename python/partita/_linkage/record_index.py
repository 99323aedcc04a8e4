"""Numbers the records that the tables of pairs and of records identify. They become the vertices."""

from typing import Any

import numpy as np
import pyarrow as pa

from partita._common.arrays import Array
from partita._common.tables import concatenate_columns, factorize_sorted, get_column, get_column_names
from partita._linkage.columns import SPLINK_LEFT_SOURCE_COLUMN, SPLINK_RIGHT_SOURCE_COLUMN, IdColumns


class RecordIndex:
    """Maps each occurrence of an id to a vertex. The vertices are numbered in the sorted order of the ids.

    The occurrences are the left ids of all pairs, then their right ids, then the rows of ``records`` if that
    is not None. ``records_parameter`` is the name of ``records`` in error messages.

    Attributes
    ----------
    id_fields : list of Arrow arrays
        For each field of the id, its value in each occurrence.
    vertex_count : int
        The number of distinct ids.
    left_vertices, right_vertices : ndarray
        The two vertices of each row of the table of pairs.
    record_vertices : ndarray
        The vertex of each row of ``records``.
    """

    def __init__(self, table: Any, columns: IdColumns, records: Any, records_parameter: str) -> None:
        self.id_fields = [
            _concatenate_id_field(table, records, left, right, id)
            for left, right, id in zip(columns.left, columns.right, columns.id, strict=True)
        ]
        self._occurrence_vertices, self.vertex_count = factorize_sorted(self.id_fields)
        pair_count = len(table)
        self.left_vertices, self.right_vertices, self.record_vertices = np.split(
            self._occurrence_vertices, [pair_count, 2 * pair_count]
        )
        if columns.omits_splink_sources(get_column_names(table)):
            self._check_ids_have_one_source(table)
        if records is not None:
            self._check_ids_have_one_record(records_parameter)

    def map_occurrences_to_vertices(self, values: Array) -> Array:
        """Given a value for each occurrence, return for each vertex that of its last occurrence."""
        return self._scatter(self._occurrence_vertices, values)

    def map_records_to_vertices(self, values: Array) -> Array:
        """Given a value for each row of ``records``, return the value of each vertex."""
        return self._scatter(self.record_vertices, values)

    def get_vertex_ids(self) -> list[Any]:
        """Return, for each field of the id, an Arrow array with its value for each vertex."""
        occurrences = self.map_occurrences_to_vertices(np.arange(len(self._occurrence_vertices)))
        return [field.take(occurrences) for field in self.id_fields]

    def _scatter(self, vertices: Array, values: Array) -> Array:
        vertex_values = np.zeros(self.vertex_count, values.dtype)
        vertex_values[vertices] = values
        return vertex_values

    def _format_id(self, occurrence: int) -> str:
        return ", ".join(repr(field[occurrence].as_py()) for field in self.id_fields)

    def _check_ids_have_one_source(self, table: Any) -> None:
        """Reject a Splink id that occurs in several datasets, where it identifies different records."""
        names = [SPLINK_LEFT_SOURCE_COLUMN, SPLINK_RIGHT_SOURCE_COLUMN]
        sources, _ = factorize_sorted(
            [concatenate_columns(names, [get_column(table, name) for name in names])]
        )
        vertices = self._occurrence_vertices[: len(sources)]
        has_other_source = self._scatter(vertices, sources)[vertices] != sources
        if has_other_source.any():
            raise ValueError(
                f"the id {self._format_id(int(has_other_source.argmax()))} is in several source data sets; "
                f"add {SPLINK_LEFT_SOURCE_COLUMN} to left and {SPLINK_RIGHT_SOURCE_COLUMN} to right"
            )

    def _check_ids_have_one_record(self, records_parameter: str) -> None:
        row_counts = np.bincount(self.record_vertices, minlength=self.vertex_count)[self._occurrence_vertices]
        if (is_invalid := row_counts != 1).any():
            occurrence = int(is_invalid.argmax())
            raise ValueError(
                f"the id {self._format_id(occurrence)} must be in {records_parameter} once, "
                f"but is there {row_counts[occurrence]} times"
            )


def _concatenate_id_field(table: Any, records: Any, left: Any, right: Any, id: Any) -> Any:
    """Concatenate the columns ``left`` and ``right`` of ``table`` and the column ``id`` of ``records``."""
    pair_ids = concatenate_columns([left, right], [get_column(table, left), get_column(table, right)])
    if records is None:
        return pair_ids
    record_ids = get_column(records, id)
    # If only one table has text ids, as a CSV file does, the integers of the other are compared as text.
    if pa.types.is_large_string(pair_ids.type) and pa.types.is_integer(record_ids.type):
        record_ids = record_ids.cast(pair_ids.type)
    elif pa.types.is_integer(pair_ids.type) and pa.types.is_large_string(record_ids.type):
        pair_ids = pair_ids.cast(record_ids.type)
    # The columns of an empty table can have any type.
    return concatenate_columns([left, id], [pair_ids, record_ids]) if len(pair_ids) else record_ids
