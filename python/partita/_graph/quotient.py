"""The quotient graph of a labeling."""

from partita import _native
from partita._common.arrays import Int32Array
from partita._common.options import make_execution_options
from partita._graph.graph import Graph


def build_quotient(
    graph: Graph,
    labels: Int32Array,
    group_count: int,
    *,
    count_edges: bool = False,
    threads: int | None = None,
) -> Graph:
    """Return the graph with one vertex for each label from 0 to ``group_count - 1``, and without loops.

    An edge has the total weight of the edges between its two groups, or their number with ``count_edges``.
    A vertex has the total vertex weight of its group, or the size of the group if ``graph`` has no vertex
    weights.
    """
    execution = make_execution_options(threads)
    return Graph._from_native(
        _native.build_quotient(graph._native_graph, labels, group_count, count_edges, execution)
    )
