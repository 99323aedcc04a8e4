"""Builds a native graph from a data frame or an Arrow table with one row for each edge."""

from typing import Any

import numpy as np
import pyarrow as pa

from partita import _native
from partita._common.arrays import Array, as_numeric_array
from partita._common.options import ExecutionOptions
from partita._common.tables import (
    concatenate_columns,
    factorize_sorted,
    get_column,
    get_column_names,
    is_numeric_column,
    validate_table,
)
from partita._graph.edge_columns import ColumnOptions, select_edge_columns


def build_from_table(
    table: Any, options: ColumnOptions, symmetrize: str | None, execution: ExecutionOptions
) -> _native.Graph:
    """Build the graph of ``table``. The vertices are numbered in the sorted order of their names."""
    table = validate_table("a table of edges", table)
    column_names = get_column_names(table)
    is_numeric = [is_numeric_column(table, name) for name in column_names]
    columns = select_edge_columns(column_names, is_numeric, options)
    weights = None if columns.weight is None else _read_weights(table, column_names[columns.weight])
    endpoint_columns = [column_names[columns.source], column_names[columns.target]]
    endpoint_names = concatenate_columns(
        endpoint_columns, [get_column(table, name) for name in endpoint_columns]
    )
    indices, vertex_count = factorize_sorted([endpoint_names])
    names = _collect_vertex_names(endpoint_names, indices, vertex_count)
    row_count = len(indices) // 2
    endpoints = indices[:row_count], indices[row_count:]
    return _native.Graph.from_edges(vertex_count, endpoints, weights, symmetrize, names, execution)


def _read_weights(table: Any, column_name: Any) -> Array:
    column = get_column(table, column_name)
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    return as_numeric_array("the weights", column.to_numpy())


def _collect_vertex_names(endpoint_names: Any, indices: Array, vertex_count: int) -> Array:
    """Return a read-only array of vertex names, given that vertex ``indices[i]`` is ``endpoint_names[i]``."""
    # Each vertex gets the index of one of its occurrences in `endpoint_names`. Any occurrence has its name.
    occurrences = np.zeros(vertex_count, np.int64)
    occurrences[indices] = np.arange(len(indices))
    distinct_names = endpoint_names.take(occurrences)
    names: Array
    if pa.types.is_integer(distinct_names.type) and distinct_names.type != pa.uint64():
        names = distinct_names.cast(pa.int64()).to_numpy().copy()
    else:
        names = np.fromiter(distinct_names.to_pylist(), object, vertex_count)
    names.flags.writeable = False
    return names
