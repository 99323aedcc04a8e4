"""Recognizes the objects of other libraries without importing those libraries."""

from typing import Any

GRAPH_LIBRARIES = frozenset({"networkx", "igraph", "rustworkx"})
_KNOWN_LIBRARIES = GRAPH_LIBRARIES | {"pandas", "polars", "pyarrow"}


def detect_library(value: Any) -> str | None:
    """Return the graph or table library that defines the class of ``value`` or a base class, or None."""
    packages = {base.__module__.partition(".")[0] for base in type(value).__mro__}
    return next(iter(packages & _KNOWN_LIBRARIES), None)
