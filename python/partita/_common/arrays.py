"""Converts array arguments to the dtypes and the memory layout that the native module can borrow.

An array that already has a supported dtype, and is contiguous and aligned, is never copied. In every
function, ``parameter`` is the name of the argument in error messages.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Int32Array = NDArray[np.int32]

_INT64_MAX = np.iinfo(np.int64).max


def as_1d_array(parameter: str, values: ArrayLike) -> Array:
    """Return ``values`` as a one-dimensional array. Masked entries are an error."""
    # `hasattr` comes first because NumPy imports `numpy.ma` lazily, and that import is slow.
    if hasattr(values, "mask") and isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{parameter}[{np.flatnonzero(values.mask)[0]}] is masked")
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{parameter} must be one-dimensional, but has shape {array.shape}")
    return array


def as_1d_array_without_coercion(parameter: str, values: Any) -> Array:
    """Return ``values`` as a one-dimensional array in which distinct elements stay distinct.

    ``np.asarray`` would convert ``[1, "1"]`` to two equal strings, and a list of tuples to a matrix. Such
    lists become arrays of dtype ``object`` here.
    """
    if isinstance(values, list | tuple):
        element_types = set(map(type, values))
        are_numpy_numbers = all(issubclass(element_type, np.number) for element_type in element_types)
        if not (element_types <= {float} or are_numpy_numbers):
            objects = np.fromiter(values, object, len(values))
            fits_int64 = element_types == {int} and -(2**63) <= min(values) <= max(values) < 2**63
            return objects.astype(np.int64) if fits_int64 else objects
    return as_1d_array(parameter, values)


def as_integer_array(parameter: str, values: ArrayLike) -> Array:
    """Return ``values`` as an int32 or int64 array. Floats are accepted if their values are integers."""
    array = as_1d_array(parameter, values)
    if array.dtype.kind == "f":
        # The comparison is negated so that NaN counts as invalid.
        is_invalid = ~(np.abs(array) < 2.0**63) | (array != np.trunc(array))
        raise_if_any(parameter, array, is_invalid, "an integer")
    elif array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{parameter} must hold integers, not {array.dtype}")
    return _convert_to_signed(parameter, array)


def as_numeric_array(parameter: str, values: ArrayLike) -> Array:
    """Return ``values`` as an int32, int64, float32 or float64 array."""
    array = as_1d_array(parameter, values)
    if array.dtype.kind == "f":
        return _make_borrowable(array, np.float32 if array.dtype.itemsize <= 4 else np.float64)
    if array.dtype.kind not in "biu":
        raise TypeError(f"{parameter} must hold real numbers of at most 64 bits, not {array.dtype}")
    return _convert_to_signed(parameter, array)


def raise_if_any(parameter: str, array: Array, is_invalid: Array, expected: str) -> None:
    """Raise a ``ValueError`` for the first entry of ``array`` at which ``is_invalid`` is true.

    ``expected`` describes a valid entry, and completes the phrase "it must be".
    """
    if is_invalid.any():
        index = is_invalid.argmax()
        raise ValueError(f"{parameter}[{index}] is {array[index]}, but it must be {expected}")


def _convert_to_signed(parameter: str, array: Array) -> Array:
    if array.dtype.kind == "u" and array.dtype.itemsize == 8:
        raise_if_any(parameter, array, array > _INT64_MAX, "below 2**63")
    return _make_borrowable(array, np.int32 if np.can_cast(array.dtype, np.int32) else np.int64)


def _make_borrowable(array: Array, dtype: type[np.generic]) -> Array:
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()
