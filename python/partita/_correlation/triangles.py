"""Bad triangles: the triples of vertices in which exactly two pairs have a positive weight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita import _native
from partita._common.options import make_execution_options
from partita._graph.graph import Graph, as_graph

# A list of this many triangles takes 1.2 GB.
_MAX_LISTED_TRIANGLES = 100_000_000


def count_bad_triangles(graph: Any, *, threads: int | None = None) -> int:
    """Count the triples of vertices in which exactly two pairs have a positive weight.

    The running time is O(m^1.5), and the triangles are not stored.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    int

    Examples
    --------
    >>> from partita import Graph, count_bad_triangles
    >>> count_bad_triangles(Graph.from_edges([0, 0, 0], [1, 2, 3]))
    3
    """
    return _native.count_bad_triangles(
        as_graph(graph, threads)._native_graph, make_execution_options(threads)
    )


def bad_triangles(graph: Any, *, threads: int | None = None) -> NDArray[np.int32]:
    """List the triples of vertices in which exactly two pairs have a positive weight.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    ndarray of int32, shape (triangle count, 3)
        One row for each bad triangle, with the vertex indices of its center and of its two leaves.

    Raises
    ------
    ValueError
        If there are more than 100 million bad triangles.

    Examples
    --------
    >>> from partita import Graph, bad_triangles
    >>> bad_triangles(Graph.from_edges([0, 1], [1, 2])).tolist()
    [[1, 0, 2]]
    """
    graph = as_graph(graph, threads)
    return list_bad_triangles(
        graph, _MAX_LISTED_TRIANGLES, threads, operation="a list", alternative="count_bad_triangles"
    )


def list_bad_triangles(
    graph: Graph, max_count: int, threads: int | None, *, operation: str, alternative: str
) -> NDArray[np.int32]:
    """List the bad triangles, or fail above ``max_count``, naming ``operation`` and its ``alternative``."""
    triangle_count = count_bad_triangles(graph, threads=threads)
    if triangle_count > max_count:
        raise ValueError(
            f"{operation} takes at most {max_count:,} bad triangles, but there are {triangle_count:,}; "
            f"use {alternative}"
        )
    return _native.bad_triangles(graph._native_graph, make_execution_options(threads)).reshape(-1, 3)
