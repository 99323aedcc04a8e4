"""The base class of the results of all solvers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from partita._common.arrays import Int32Array
from partita._common.optional_dependencies import import_optional_dependency
from partita._common.pickling import VersionedState
from partita._graph.alignment import LABEL_COLUMN, NAME_COLUMN, get_vertex_names
from partita._graph.graph import Graph

LabelMap = Callable[[Int32Array], Int32Array]


class Timing(NamedTuple):
    """The running time of a solver, and the part of it that was spent outside parallel sections."""

    seconds: float
    serial_seconds: float


class Result(VersionedState, ABC):
    """An assignment of the vertices of a graph to groups, which are parts or clusters.

    Attributes
    ----------
    graph : Graph
        The graph that was solved.
    seconds : float
        The running time of the solver itself.
    serial_seconds : float
        The part of ``seconds`` that was spent outside parallel sections.
    """

    def __init__(self, graph: Graph, labels: Int32Array, timing: Timing, threads: int | None) -> None:
        self.graph = graph
        self.seconds, self.serial_seconds = timing
        self._labels = labels
        self._threads = threads

    @property
    def labels(self) -> NDArray[np.int32]:
        """The group of each vertex, numbered from 0."""
        return self._labels

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """The number of vertices in each group."""
        return np.bincount(self.labels)

    @cached_property
    def value(self) -> float:
        """The value of the objective, which is computed from the labels on first use."""
        return self._compute_value()

    def to_dict(self) -> dict[Any, int]:
        """Convert the labels to a dictionary.

        Returns
        -------
        dict
            The group of each vertex by its name, or by its index if the graph has no names.
        """
        return dict(zip(get_vertex_names(self.graph).tolist(), self.labels.tolist(), strict=True))

    def to_sets(self) -> list[set[Any]]:
        """Convert the labels to a list of groups.

        Returns
        -------
        list of set
            Element ``i`` holds the vertices with label ``i``, by name if the graph has names.
        """
        names = iter(get_vertex_names(self.graph)[np.argsort(self.labels)].tolist())
        return [set(islice(names, size)) for size in self.sizes.tolist()]

    def to_frame(self) -> Any:
        """Convert the labels to a data frame.

        Returns
        -------
        pandas.DataFrame
            One row for each vertex, with the columns ``vertex`` and ``label``.

        Raises
        ------
        ImportError
            If pandas is not installed.
        """
        pandas = import_optional_dependency("pandas", "pandas")
        return pandas.DataFrame({NAME_COLUMN: get_vertex_names(self.graph), LABEL_COLUMN: self.labels})

    @abstractmethod
    def summary(self) -> dict[str, object]:
        """Summarize the result.

        Returns
        -------
        dict
            The statistics of the result by name, with the value of the objective under ``value``.
        """

    @abstractmethod
    def _compute_value(self) -> float: ...

    def _move_to_graph(self, graph: Graph, map_labels: LabelMap) -> None:
        """Convert this result to one on ``graph``, which has the same vertices in another order.

        Cached properties such as ``sizes`` are not reset. A subclass with other per-vertex state must
        override this method.
        """
        self.graph, self._labels = graph, map_labels(self._labels)
