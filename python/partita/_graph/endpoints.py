"""Converts the endpoints of edges, given as indices or as Python objects, to indices."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from partita._common.arrays import Array, Int32Array, as_1d_array_without_coercion, as_integer_array


def index_endpoints(sources: ArrayLike, targets: ArrayLike) -> tuple[tuple[Array, Array], Array | None]:
    """Return ``sources`` and ``targets`` as vertex indices, and the sorted vertex names.

    Integer endpoints, including those in float arrays, are indices already, and the names are then None.
    """
    sources = as_1d_array_without_coercion("sources", sources)
    targets = as_1d_array_without_coercion("targets", targets)
    # The dtype kinds are object (O), bytes (S), variable-width string (T) and fixed-width string (U).
    if sources.dtype.kind not in "OSTU" and targets.dtype.kind not in "OSTU":
        return (as_integer_array("sources", sources), as_integer_array("targets", targets)), None
    source_names, target_names = sources.tolist(), targets.tolist()
    distinct_names = set(chain(source_names, target_names))
    if all(map(_is_integral, distinct_names)):
        largest_id = max(distinct_names, key=abs, default=0)
        if abs(largest_id) >= 2**63:
            raise ValueError(f"the vertex id {largest_id} is out of range; give such ids as text")
        return index_endpoints(np.array(source_names, np.int64), np.array(target_names, np.int64))
    raise_if_missing("sources", source_names, distinct_names)
    raise_if_missing("targets", target_names, distinct_names)
    try:
        sorted_names = sorted(distinct_names)
    except TypeError as error:
        raise TypeError(f"vertex names must all be of one kind, such as text: {error}") from None
    index_by_name = dict(zip(sorted_names, count()))
    names = np.fromiter(sorted_names, object, len(sorted_names))
    names.flags.writeable = False
    return (look_up_indices(index_by_name, source_names), look_up_indices(index_by_name, target_names)), names


def _is_integral(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return float(value).is_integer()
    return isinstance(value, int | np.integer)


def look_up_indices(index_by_value: Mapping[Hashable, int], values: list[Any]) -> Int32Array:
    return np.fromiter(map(index_by_value.__getitem__, values), np.int32, len(values))


def raise_if_missing(parameter: str, values: list[Any], distinct_values: Iterable[Any]) -> None:
    """Raise a ``ValueError`` for the first None, NaN or ``pandas.NA`` in ``values``.

    ``distinct_values`` includes all of ``values``. It is scanned first because it is usually much shorter.
    """
    if any(map(_is_missing, distinct_values)):
        for index, value in enumerate(values):
            if _is_missing(value):
                raise ValueError(f"{parameter}[{index}] is missing: it is {value}")


def _is_missing(value: Any) -> bool:
    equals_itself = value == value  # This is False for NaN, and neither True nor False for `pandas.NA`.
    return value is None or not (equals_itself is True or equals_itself is np.True_)
