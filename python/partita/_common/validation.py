"""Validates scalar arguments. ``parameter`` is the name of the argument in error messages."""

import math
import operator
from numbers import Real
from typing import SupportsIndex


def check_integer(parameter: str, value: SupportsIndex, minimum: int, maximum: int = 2**63 - 1) -> int:
    """Return ``value`` as an int, which must be from ``minimum`` to ``maximum``. A bool is rejected."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{parameter} must be an integer, not {value!r}")
    integer = operator.index(value)
    if not minimum <= integer <= maximum:
        expected = f"at least {minimum}" if integer < minimum else f"at most {maximum}"
        raise ValueError(f"{parameter} must be {expected}, not {integer}")
    return integer


def check_non_negative(parameter: str, value: float) -> float:
    """Return ``value``, which must be finite and not negative. An int is not converted, so it stays exact."""
    if not isinstance(value, Real):
        raise TypeError(f"{parameter} must be a number, not {value!r}")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{parameter} must be finite and not negative, not {value}")
    return value


def normalize_seed(seed: int) -> int:
    """Return a signed or unsigned 64-bit ``seed`` as the unsigned integer with the same bits."""
    return check_integer("seed", seed, -(2**63), 2**64 - 1) % 2**64
