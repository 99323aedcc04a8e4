"""Parses Matrix Market and .npz files with SciPy, which this module imports."""

import codecs
import io
import re
import zipfile

import numpy as np
from scipy import io as scipy_io
from scipy import sparse

from partita import _native
from partita._common.arrays import as_integer_array, as_numeric_array
from partita._common.options import make_execution_options
from partita._graph.construct import Symmetrize
from partita._graph.graph import Graph

# SciPy silently stops parsing a number at a decimal comma or a Fortran exponent, and an integer also at a
# decimal point or an exponent.
_TRUNCATING_REAL_CHARACTERS = b",dD"
_TRUNCATING_INTEGER_CHARACTERS = b",dD.eE"
_LEADING_COMMENTS = re.compile(rb"(\s*%[^\n]*\n)+")


def parse_matrix_market(
    data: bytes, symmetrize: Symmetrize, ignore_weights: bool, threads: int | None
) -> Graph:
    """Parse the entries of a matrix as an edge list on the vertices named 1 to n."""
    data = data.removeprefix(codecs.BOM_UTF8).strip() + b"\n"
    if b"\n" not in data[:-1]:
        data = data.replace(b"\r", b"\n")  # The lines end in a carriage return alone.
    try:
        row_count, column_count, entry_count, _, field, symmetry = scipy_io.mminfo(io.BytesIO(data))
        if field == "complex" and not ignore_weights:
            raise ValueError(
                "line 1: the matrix is complex, but edge weights are real; save its absolute values, "
                "or pass weight=False (--ignore-weights)"
            )
        # A stored entry takes at least one byte. With a symmetry it can represent two entries.
        max_entry_count = len(data) if symmetry == "general" else 2 * len(data)
        _check_size_line(row_count, column_count, entry_count, max_entry_count)
        _check_number_syntax(data, field)
        matrix = sparse.coo_array(scipy_io.mmread(io.BytesIO(data)))
    except (OverflowError, ValueError) as error:
        raise ValueError(f"as a Matrix Market file: {error}") from None
    # SciPy adds the upper triangle, which a symmetric file omits.
    selection = matrix.row >= matrix.col if symmetry == "symmetric" else slice(None)
    endpoints = (
        as_integer_array("rows", matrix.row[selection]),
        as_integer_array("columns", matrix.col[selection]),
    )
    is_weighted = field != "pattern" and not ignore_weights
    weights = as_numeric_array("the values", matrix.data[selection]) if is_weighted else None
    names = np.arange(1, row_count + 1)
    names.flags.writeable = False
    execution = make_execution_options(threads)
    return Graph._from_native(
        _native.Graph.from_edges(row_count, endpoints, weights, symmetrize, names, execution)
    )


def _check_size_line(row_count: int, column_count: int, entry_count: int, max_entry_count: int) -> None:
    """Validate the declared sizes before SciPy allocates memory for them."""
    if row_count != column_count:
        raise ValueError(
            f"the size line declares {row_count} by {column_count}, but an adjacency matrix is square"
        )
    if entry_count > max_entry_count:
        raise ValueError(
            f"the size line declares {row_count} rows and {entry_count} entries, more than the file holds"
        )
    if row_count >= 2**31:
        raise ValueError(
            f"the size line declares {row_count} rows, but a graph has fewer than 2**31 vertices"
        )


def _check_number_syntax(data: bytes, field: str) -> None:
    """Reject a value that SciPy would truncate. ``field`` is the value type that the banner declares."""
    characters = _TRUNCATING_INTEGER_CHARACTERS if field == "integer" else _TRUNCATING_REAL_CHARACTERS
    comments = _LEADING_COMMENTS.match(data)
    data_start = comments.end() if comments else 0
    offsets = [offset for character in characters if (offset := data.find(character, data_start)) >= 0]
    if offsets:
        first_offset = min(offsets)
        line_number = data.count(b"\n", 0, first_offset) + 1
        raise ValueError(
            f"line {line_number}: a value of the field {field!r} cannot contain {chr(data[first_offset])!r}"
        )


def parse_npz(data: bytes, symmetrize: Symmetrize, ignore_weights: bool, threads: int | None) -> Graph:
    try:
        matrix = sparse.load_npz(io.BytesIO(data))
    except (zipfile.BadZipFile, KeyError, EOFError, ValueError, TypeError) as error:
        raise ValueError(f"this is not a matrix that scipy.sparse.save_npz wrote: {error}") from None
    return Graph(matrix, weight=not ignore_weights, symmetrize=symmetrize, threads=threads)
