"""Selects the source, target and weight columns of a table of edges, and recognizes its header.

The same rules apply to data frames and to files. Column names are compared after ``_normalize_name``, so
``"Source ID"`` matches ``"source_id"``.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

ColumnSelector = str | int | None
"""The name of a column, its number from 1, or None to infer it."""
WeightSelector = str | int | bool | None
"""A ``ColumnSelector``, or False to ignore the weights. True has the meaning of None."""

_VERTEX_NOUNS = ("node", "vertex", "id", "nodeid", "name")
_DIRECTION_WORDS = [
    ("source", "target"),
    ("source", "destination"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("parent", "child"),
    ("citing", "cited"),
    ("from", "to"),
    ("left", "right"),
    ("head", "tail"),
    ("origin", "destination"),
    ("start", "end"),
]
_SIDE_SUFFIXES = [("1", "2"), ("a", "b"), ("l", "r")]
# The names of a source and a target column, such as "fromnode" and "tonode" or "id1" and "id2". The first
# pair that a header contains is used.
_ENDPOINT_NAMES = [
    *((source + noun, target + noun) for source, target in _DIRECTION_WORDS for noun in ("", *_VERTEX_NOUNS)),
    *((noun + source, noun + target) for source, target in _SIDE_SUFFIXES for noun in _VERTEX_NOUNS),
]
# These names could also be vertex names, so they count only in a row that has one of `_WEIGHT_NAMES` too.
_AMBIGUOUS_ENDPOINT_NAMES = [("u", "v"), ("i", "j"), ("row", "col"), ("a", "b")]
_WEIGHT_NAMES = frozenset({"weight", "weights", "edgeweight", "w"})
# These names are tried if no column has a name in `_WEIGHT_NAMES`.
_FALLBACK_WEIGHT_NAMES = frozenset({"score", "similarity", "value", "sign", "rating", "strength"})
# Weight inference ignores a numeric column whose normalized name is empty or matches this pattern.
_NON_WEIGHT_NAME = re.compile(
    r"|(edge|row|link|record|pair)?id|.*(time|timestamp|unixts|date|year|label|type)|ts|index|key|row|no|unnamed\d+"
)
# pandas and R write the row index as a first column with such a name, or with an empty name.
_ROW_INDEX_NAME = re.compile(r"|unnamed\d+|index")
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class ColumnOptions:
    """The arguments of ``read`` or ``Graph.from_table`` that have the same names as these fields."""

    header: bool | None = None
    source: ColumnSelector = None
    target: ColumnSelector = None
    weight: WeightSelector = None


@dataclass(frozen=True)
class EdgeColumns:
    """The indices, from 0, of the selected columns, and the ``count`` of all columns."""

    source: int
    target: int
    weight: int | None
    count: int


def is_number(cell: str) -> bool:
    """Return whether ``cell`` is a decimal number, with a point or a comma as its decimal separator."""
    return _NUMBER.fullmatch(cell) is not None


def is_header(cells: Sequence[str], options: ColumnOptions) -> bool:
    """Return whether a row names the endpoint columns, with the names in ``options`` or with usual ones.

    A row of an empty cell followed by two or more nonempty, nonnumeric cells is a header too.
    ``options.header=False`` makes the result False, but ``options.header=True`` does not make it True.
    """
    if options.header is False:
        return False
    # pandas and R leave the cell above the row index empty.
    if len(cells) > 2 and not cells[0] and all(cells[1:]) and not any(map(is_number, cells)):
        return True
    given_names = {
        _normalize_name(name) for name in (options.source, options.target) if isinstance(name, str)
    }
    if given_names:
        return given_names <= set(map(_normalize_name, cells))
    return _find_named_endpoints(cells) is not None


def select_edge_columns(
    names: Sequence[object] | None, is_numeric: Sequence[bool], options: ColumnOptions
) -> EdgeColumns:
    """Select the source, target and weight columns.

    ``names`` is the header, or None if the table has none. ``is_numeric`` has one entry for each column.
    """
    column_count = len(is_numeric)
    if column_count < 2:
        raise ValueError("an edge needs two columns")
    source, target = _select_endpoints(names, column_count, options)
    if options.weight is False:
        weight = None
    elif options.weight is True or options.weight is None:
        other_columns = [index for index in range(column_count) if index not in (source, target)]
        weight = _infer_weight_column(names, is_numeric, other_columns)
    else:
        weight = _find_column("weight", options.weight, names, column_count)
    if source == target or weight in (source, target):
        raise ValueError("source, target and weight must be different columns")
    return EdgeColumns(source, target, weight, column_count)


def _normalize_name(name: object) -> str:
    return "".join(filter(str.isalnum, str(name).casefold()))


def _find_named_endpoints(cells: Sequence[object]) -> tuple[int, int] | None:
    """Return the indices of the source and target columns if ``cells`` has usual names for them."""
    names = list(map(_normalize_name, cells))
    candidates = _ENDPOINT_NAMES
    if not _WEIGHT_NAMES.isdisjoint(names):
        candidates = _ENDPOINT_NAMES + _AMBIGUOUS_ENDPOINT_NAMES
    for source, target in candidates:
        if source in names and target in names:
            return names.index(source), names.index(target)
    return None


def _select_endpoints(
    names: Sequence[object] | None, column_count: int, options: ColumnOptions
) -> tuple[int, int]:
    if (options.source is None) != (options.target is None):
        raise ValueError("give both source and target, or neither")
    if options.source is not None and options.target is not None:
        return (
            _find_column("source", options.source, names, column_count),
            _find_column("target", options.target, names, column_count),
        )
    if not names:
        return 0, 1
    if named_endpoints := _find_named_endpoints(names):
        return named_endpoints
    has_row_index = column_count > 2 and _ROW_INDEX_NAME.fullmatch(_normalize_name(names[0])) is not None
    first_column = 1 if has_row_index else 0
    # Unknown names are taken by position only if the columns can be source, target and weight.
    if column_count - first_column > 3:
        raise ValueError(
            f"cannot infer the endpoint columns from the names {list(names)}; "
            "select them with source= and target= (--source, --target)"
        )
    return first_column, first_column + 1


def _find_column(
    parameter: str, selector: str | int, names: Sequence[object] | None, column_count: int
) -> int:
    """Return the index of the column that ``selector`` denotes. An exact name precedes a normalized one."""
    if isinstance(selector, int):
        if not 1 <= selector <= column_count:
            raise ValueError(
                f"{parameter} is column {selector}, but the columns are numbered from 1 to {column_count}"
            )
        return selector - 1
    names = names or []
    matches = [index for index, name in enumerate(names) if name == selector] or [
        index for index, name in enumerate(names) if _normalize_name(name) == _normalize_name(selector)
    ]
    if len(matches) != 1:
        detail = f"the columns are {list(names)}" if names else "there is no header"
        raise ValueError(f"{parameter} must name one column, not {selector!r}; {detail}")
    return matches[0]


def _infer_weight_column(
    names: Sequence[object] | None, is_numeric: Sequence[bool], other_columns: list[int]
) -> int | None:
    """Return the weight column among the ``other_columns``, or None.

    Without a header, a single other column is the weight, and several are an error. With a header, only a
    column with a known weight name is selected. If none is selected, any numeric column that does not match
    ``_NON_WEIGHT_NAME`` is an error, even a single one.
    """
    candidates: list[object]
    if names is None:
        if len(other_columns) <= 1:
            return next(iter(other_columns), None)
        candidates = [index + 1 for index in other_columns]
    else:
        for weight_names in _WEIGHT_NAMES, _FALLBACK_WEIGHT_NAMES:
            matches = [index for index in other_columns if _normalize_name(names[index]) in weight_names]
            if len(matches) == 1:
                return matches[0]
            if matches:
                break
        candidates = [
            names[index]
            for index in other_columns
            if is_numeric[index] and not _NON_WEIGHT_NAME.fullmatch(_normalize_name(names[index]))
        ]
    if candidates:
        raise ValueError(
            f"cannot infer the weight column among the columns {candidates}; "
            "select one with weight=, or pass weight=False (--weight or --ignore-weights)"
        )
    return None
