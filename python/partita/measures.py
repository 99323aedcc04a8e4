"""Quality measures of a partition or a clustering. Each takes time linear in the size of the graph.

Every function takes a graph and its labels in the forms that ``evaluate`` describes. ``docs/measures.md`` has
the definitions.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from partita import _native
from partita._common.arrays import as_numeric_array
from partita._common.options import make_execution_options
from partita._common.validation import check_integer, check_non_negative
from partita._graph.graph import as_graph
from partita._graph.indexing import check_part_labels, encode_labels
from partita._graph.name_order import sort_by_name

__all__ = [
    "agreements",
    "average_conductance",
    "average_expansion",
    "coverage",
    "cpm",
    "disagreements",
    "edge_cut",
    "evaluate",
    "imbalance",
    "max_communication_volume",
    "min_density",
    "mirror_coverage",
    "modularity",
    "performance",
    "total_communication_volume",
]

# A family is a set of measures that the native module computes together.
_ALL_FAMILIES = ["groups", "edge_cut", "imbalance", "volume", "clusters", "pairs", "correlation"]
_FAMILIES_FOR_NEGATIVE_WEIGHTS = ["groups", "imbalance", "correlation"]


@dataclass(slots=True)
class MeasureOptions:
    """The validated parameters of all measures, for the native module. ``targets`` is in row-major order."""

    k: int | None = None
    targets: list[float] | None = None
    resolution: float = 1.0
    signed: bool = False
    absent: float | None = None

    def __post_init__(self) -> None:
        self.k = None if self.k is None else check_integer("k", self.k, 1)
        self.resolution = check_non_negative("resolution", self.resolution)
        self.signed = bool(self.signed)
        self.absent = None if self.absent is None else check_non_negative("absent", self.absent)


def _compute_measures(
    graph: Any, labels: Any, families: list[str], options: MeasureOptions, threads: int | None
) -> dict[str, float]:
    # Floating-point sums depend on the vertex order, so the graph is sorted by name as for the solvers.
    order = sort_by_name(as_graph(graph, threads), threads)
    sorted_labels = order.sort_values(encode_labels("labels", labels, order.graph))
    execution = make_execution_options(threads)
    return _native.compute_measures(
        order.sorted_graph._native_graph, sorted_labels, families, options, execution
    )


def evaluate(
    graph: Any,
    labels: Any,
    *,
    k: int | None = None,
    signed: bool = False,
    absent: float | None = None,
    resolution: float | None = None,
    threads: int | None = None,
) -> dict[str, float]:
    """Compute every measure of ``partita.measures``.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        A sequence of hashable values in vertex order, or input that is matched by vertex name: the result of
        a solver, a mapping, a pandas Series, the output of ``to_frame()``, a list of sets, or the name of a
        vertex attribute.
    k : int, optional
        The number of parts for ``imbalance``. The default is the number of distinct labels.
    signed : bool, default False
        Whether edge weights may be negative. A graph with negative weights gets only the measures that are
        defined for it.
    absent : float, optional
        The cost of joining an unlisted pair. The default is 1, or 0 if ``signed``.
    resolution : float, optional
        The resolution of ``modularity``, which is 1 by default, and of ``cpm``, which is included only if
        ``resolution`` is given.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    dict
        Each measure by its name, and the number of distinct labels as ``groups``.

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or an edge weight is negative and ``signed`` is false.

    Examples
    --------
    >>> from partita import evaluate
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> evaluate(path, ["a", "a", "b"])["edge_cut"]
    1
    """
    graph = as_graph(graph, threads)
    is_signed_graph = signed and graph._native_graph.has_negative_weights
    families = _FAMILIES_FOR_NEGATIVE_WEIGHTS if is_signed_graph else _ALL_FAMILIES
    options = MeasureOptions(
        k=k, resolution=1.0 if resolution is None else resolution, signed=signed, absent=absent
    )
    values = _compute_measures(graph, labels, families, options, threads)
    if resolution is None:
        values.pop("cpm", None)
    return values


def edge_cut(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the total weight of the edges between different groups.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    int or float
        The value is an exact int if the weights are integers.

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["edge_cut"], MeasureOptions(), threads)["edge_cut"]


def max_communication_volume(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the largest communication volume of a part.

    The volume of a part is the sum, over its vertices, of the vertex size times the number of other parts
    that are adjacent to the vertex.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    int or float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["volume"], MeasureOptions(), threads)["max_communication_volume"]


def total_communication_volume(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the sum of the communication volumes of all parts.

    It is the sum, over all vertices, of the vertex size times the number of other parts that are adjacent to
    the vertex.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    int or float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["volume"], MeasureOptions(), threads)[
        "total_communication_volume"
    ]


def imbalance(
    graph: Any,
    labels: Any,
    *,
    k: int | None = None,
    targets: ArrayLike | None = None,
    threads: int | None = None,
) -> float:
    """Compute the smallest imbalance ε that the heaviest of ``k`` parts satisfies.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    k : int, optional
        The number of parts. The default is the number of distinct labels, or the length of ``targets``.
    targets : array_like, optional
        The share of each part, as ``partition`` takes it. The labels must then be the numbers of the parts.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or are inconsistent with ``k`` or ``targets``.
    """
    shares = None
    if targets is not None:
        graph, shares = as_graph(graph, threads), as_numeric_array("targets", np.ravel(targets)).tolist()
        target_count = len(np.atleast_1d(targets))
        # `encode_labels` would renumber labels above `graph.n`, so they are rejected here.
        labels = check_part_labels("labels", labels, graph, min(target_count, graph.n + 1))
        k = target_count if k is None else k
    options = MeasureOptions(k=k, targets=shares)
    return _compute_measures(graph, labels, ["imbalance"], options, threads)["imbalance"]


def modularity(graph: Any, labels: Any, *, resolution: float = 1.0, threads: int | None = None) -> float:
    """Compute the modularity.

    It is the coverage minus ``resolution`` times the expected coverage of random edges with the same degrees.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    resolution : float, default 1
        The factor of the expected coverage.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    options = MeasureOptions(resolution=resolution)
    return _compute_measures(graph, labels, ["modularity"], options, threads)["modularity"]


def cpm(graph: Any, labels: Any, *, resolution: float, threads: int | None = None) -> float:
    """Compute the objective of the constant Potts model.

    It is the edge weight inside the clusters, minus ``resolution`` for each pair inside a cluster.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    resolution : float
        The cost of each pair of vertices in the same cluster.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    options = MeasureOptions(resolution=resolution)
    return _compute_measures(graph, labels, ["clusters"], options, threads)["cpm"]


def coverage(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the fraction of the edge weight that lies inside clusters.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["pairs"], MeasureOptions(), threads)["coverage"]


def mirror_coverage(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the fraction of the weight of the complement graph that lies between clusters.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["pairs"], MeasureOptions(), threads)["mirror_coverage"]


def performance(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the fraction of all pairs that are joined and adjacent, or split and not adjacent.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["pairs"], MeasureOptions(), threads)["performance"]


def min_density(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the density of the sparsest cluster. A single vertex has density 1.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["clusters"], MeasureOptions(), threads)["min_density"]


def average_conductance(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the mean conductance of the clusters.

    The conductance of a cluster is its cut divided by the smaller of its volume and that of its complement.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["clusters"], MeasureOptions(), threads)["average_conductance"]


def average_expansion(graph: Any, labels: Any, *, threads: int | None = None) -> float:
    """Compute the mean expansion of the clusters.

    The expansion of a cluster is its cut divided by the smaller of its size and that of its complement.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or the graph has a negative edge weight.
    """
    return _compute_measures(graph, labels, ["clusters"], MeasureOptions(), threads)["average_expansion"]


def disagreements(
    graph: Any, labels: Any, *, signed: bool = False, absent: float | None = None, threads: int | None = None
) -> float:
    """Compute the cost of a correlation clustering.

    It is the positive weight that is split, plus the absolute negative weight that is joined, plus ``absent``
    for each unlisted pair that is joined.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    signed : bool, default False
        Whether edge weights may be negative.
    absent : float, optional
        The cost of joining an unlisted pair. The default is 1, or 0 if ``signed``.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    int or float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or an edge weight is negative and ``signed`` is false.
    """
    options = MeasureOptions(signed=signed, absent=absent)
    return _compute_measures(graph, labels, ["correlation"], options, threads)["disagreements"]


def agreements(
    graph: Any, labels: Any, *, signed: bool = False, absent: float | None = None, threads: int | None = None
) -> float:
    """Compute the agreements of a correlation clustering.

    They are the absolute weight of all pairs, with ``absent`` for each unlisted one, minus the disagreements.

    Parameters
    ----------
    graph : Graph or graph-like
        A ``Graph``, or anything that ``Graph(...)`` accepts.
    labels : array_like, mapping or result
        The group of each vertex, in any form that ``evaluate`` takes.
    signed : bool, default False
        Whether edge weights may be negative.
    absent : float, optional
        The cost of joining an unlisted pair. The default is 1, or 0 if ``signed``.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Returns
    -------
    int or float

    Raises
    ------
    ValueError
        If the labels do not match the vertices, or an edge weight is negative and ``signed`` is false.
    """
    options = MeasureOptions(signed=signed, absent=absent)
    return _compute_measures(graph, labels, ["correlation"], options, threads)["agreements"]
