"""The graph type and its constructors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from partita import _native
from partita._common.arrays import Array, Int32Array, as_integer_array, as_numeric_array
from partita._common.libraries import GRAPH_LIBRARIES, detect_library
from partita._common.options import ExecutionOptions, make_execution_options
from partita._common.pickling import PickleState, VersionedState
from partita._common.validation import check_integer
from partita._graph.alignment import align_to_vertices
from partita._graph.construct import (
    Symmetrize,
    attach_vertex_values,
    build_from_csr,
    build_from_edge_list,
    build_from_matrix,
    check_symmetrize,
    flatten_rows,
)
from partita._graph.converters import (
    DEFAULT_WEIGHT_ATTRIBUTE,
    VertexAttributeReader,
    make_vertex_attribute_reader,
    read_edges,
)
from partita._graph.edge_columns import ColumnOptions, ColumnSelector, WeightSelector
from partita._graph.endpoints import index_endpoints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class SortedCopy(NamedTuple):
    """A copy of a graph with its vertices sorted by name, and the two permutations between them."""

    graph: Graph
    original_indices: Array
    """The index in the original graph of each vertex of the copy."""
    sorted_indices: Int32Array
    """The index in the copy of each vertex of the original graph."""


class Graph(VersionedState):
    """An undirected graph, which is validated once and can then be used in any number of calls.

    A CSR matrix with int32 indices, sorted rows and no duplicates is borrowed, not copied. If its arrays
    change later, a call returns the value for the graph as it was built, or raises ``ValueError``.

    Parameters
    ----------
    adjacency : sparse matrix, array_like, graph or data frame
        A symmetric SciPy sparse matrix, a dense square array, a graph of NetworkX, igraph or rustworkx, a
        data frame of edges (see ``from_table``), or a ``Graph``.
    vertex_weights : array_like, mapping or str, optional
        The weights that a partition balances: one number for each vertex, or one row with a number for each
        constraint. A mapping, and a pandas Series or data frame, are matched by vertex name. A default
        pandas index of the right length is matched by position, unless its integers are the vertex names.
        A string names a vertex attribute of a NetworkX, igraph or rustworkx graph.
    vertex_sizes : array_like, mapping or str, optional
        The amount that each vertex contributes to the communication volume.
    weight : str, bool or None, default "weight"
        The edge attribute of another library's graph, or the column of a data frame, that holds the edge
        weight. The default matches the attribute in any letter case, and infers the column as ``from_table``
        does. An edge without the attribute has weight 1. None or False ignores the weights, including those
        of a matrix, but parallel edges of another library's graph still add up, each with weight 1.
    symmetrize : {"max", "sum", "mean"}, optional
        How to combine the two directions of an asymmetric matrix or a directed graph.
    threads : int, optional
        The maximum number of threads. By default all cores are used.

    Raises
    ------
    TypeError
        If ``adjacency`` is of none of these types, or a weight is not a real number.
    ValueError
        If the matrix is not square, the graph is asymmetric and ``symmetrize`` is None, a weight is not
        finite, or the vertex weights or sizes are negative or do not match the vertices.

    Examples
    --------
    >>> from partita import Graph
    >>> Graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    Graph(3 vertices, 2 edges)
    """

    __slots__ = ("_native_graph", "_needs_sorting", "_read_vertex_attribute", "_sorted_copy")
    _native_graph: _native.Graph
    # The reader is None unless the vertices come from another library's graph. It is not pickled.
    _read_vertex_attribute: VertexAttributeReader | None
    # `_needs_sorting` is true while the names may be unsorted and `name_order.sort_by_name` has not examined
    # them. If that function finds them unsorted, it sets `_sorted_copy`.
    _needs_sorting: bool
    _sorted_copy: SortedCopy | None

    def __init__(
        self,
        adjacency: Any,
        vertex_weights: Any = None,
        *,
        vertex_sizes: Any = None,
        weight: str | bool | None = "weight",
        symmetrize: Symmetrize = None,
        threads: int | None = None,
    ) -> None:
        execution, library = make_execution_options(threads), detect_library(adjacency)
        weight = DEFAULT_WEIGHT_ATTRIBUTE if weight is True else weight or None
        check_symmetrize(symmetrize)
        if library in GRAPH_LIBRARIES:
            self._set_native_graph(build_from_edge_list(read_edges(adjacency, weight), symmetrize, execution))
            self._read_vertex_attribute = make_vertex_attribute_reader(adjacency)
            self._needs_sorting = True
        elif library:
            # The other libraries that `detect_library` recognizes are pandas, Polars and PyArrow.
            # For `from_table`, None infers the weight column and False ignores the weights.
            column = None if weight == DEFAULT_WEIGHT_ATTRIBUTE else weight or False
            with _add_constructor_hint("partita.Graph.from_table(table, ...)", "source="):
                graph = self.from_table(adjacency, weight=column, symmetrize=symmetrize, threads=threads)
            self._set_native_graph(graph._native_graph)
        elif weight not in (DEFAULT_WEIGHT_ATTRIBUTE, None):
            raise ValueError(
                f"weight is {weight!r}, but a matrix or a Graph has no edge attributes; "
                "leave weight out to use the weights, or pass weight=None to ignore them"
            )
        elif isinstance(adjacency, Graph):
            graph_with_edges = adjacency if weight else adjacency.unweighted()
            self._set_native_graph(graph_with_edges._native_graph, origin=adjacency)
        else:
            self._set_native_graph(build_from_matrix(adjacency, weight is not None, symmetrize, execution))
        self._set_vertex_values(vertex_weights, vertex_sizes, execution)

    @classmethod
    def from_csr(
        cls,
        indptr: ArrayLike,
        indices: ArrayLike,
        weights: ArrayLike | None = None,
        vertex_weights: Any = None,
        *,
        vertex_sizes: Any = None,
        symmetrize: Symmetrize = None,
        threads: int | None = None,
    ) -> Self:
        """Build a graph from the arrays of an adjacency matrix in compressed sparse row format.

        Parameters
        ----------
        indptr : array_like of int
            The offsets of the rows: vertex ``v`` has the neighbors ``indices[indptr[v]:indptr[v + 1]]``.
        indices : array_like of int
            The concatenated rows of neighbors.
        weights : array_like, optional
            The weight of each entry of ``indices``. By default every weight is 1.
        vertex_weights : array_like or mapping, optional
            The weights that a partition balances, as in ``Graph``.
        vertex_sizes : array_like or mapping, optional
            The amount that each vertex contributes to the communication volume.
        symmetrize : {"max", "sum", "mean"}, optional
            How to combine the two directions of an asymmetric matrix.
        threads : int, optional
            The maximum number of threads. By default all cores are used.

        Returns
        -------
        Graph

        Raises
        ------
        ValueError
            If the arrays do not describe a square matrix with finite weights, or the matrix is asymmetric
            and ``symmetrize`` is None.

        Examples
        --------
        >>> from partita import Graph
        >>> Graph.from_csr([0, 1, 2], [1, 0], weights=[2.5, 2.5])
        Graph(2 vertices, 1 edges, edge weights)
        """
        execution = make_execution_options(threads)
        native_graph = build_from_csr(indptr, indices, weights, symmetrize, execution)
        return cls._from_native(native_graph)._set_vertex_values(vertex_weights, vertex_sizes, execution)

    @classmethod
    def from_neighbors(
        cls,
        neighbors: Iterable[Iterable[int]],
        weights: Iterable[Iterable[float]] | None = None,
        vertex_weights: Any = None,
        *,
        vertex_sizes: Any = None,
        symmetrize: Symmetrize = None,
        threads: int | None = None,
    ) -> Self:
        """Build a graph from adjacency lists.

        The lists are the rows of an adjacency matrix, so each edge is listed at both of its endpoints.

        Parameters
        ----------
        neighbors : sequence of sequences of int
            Vertex ``v`` has the neighbors ``neighbors[v]``.
        weights : sequence of sequences of float, optional
            The edges of vertex ``v`` have the weights ``weights[v]``. By default every weight is 1.
        vertex_weights : array_like or mapping, optional
            The weights that a partition balances, as in ``Graph``.
        vertex_sizes : array_like or mapping, optional
            The amount that each vertex contributes to the communication volume.
        symmetrize : {"max", "sum", "mean"}, optional
            How to combine the two directions of an edge if the lists are asymmetric.
        threads : int, optional
            The maximum number of threads. By default all cores are used.

        Returns
        -------
        Graph

        Raises
        ------
        TypeError
            If ``neighbors`` or ``weights`` is not a sequence of lists.
        ValueError
            If the two have different shapes, a neighbor is out of range, or the lists are asymmetric and
            ``symmetrize`` is None.

        Examples
        --------
        >>> from partita import Graph
        >>> Graph.from_neighbors([[1], [0, 2], [1], []])
        Graph(4 vertices, 2 edges)
        """
        indptr, flat_neighbors = flatten_rows("neighbors", neighbors)
        flat_weights = None
        if weights is not None:
            weight_indptr, flat_weights = flatten_rows("weights", weights)
            if not np.array_equal(weight_indptr, indptr):
                raise ValueError("weights must have a list for each vertex, as long as its list of neighbors")
        execution = make_execution_options(threads)
        indices = as_integer_array("neighbors", flat_neighbors)
        native_graph = build_from_csr(indptr, indices, flat_weights, symmetrize, execution)
        return cls._from_native(native_graph)._set_vertex_values(vertex_weights, vertex_sizes, execution)

    @classmethod
    def from_edges(
        cls,
        sources: ArrayLike,
        targets: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        n: int | None = None,
        *,
        vertex_weights: Any = None,
        vertex_sizes: Any = None,
        symmetrize: Symmetrize = None,
        threads: int | None = None,
    ) -> Self:
        """Build a graph with an edge between each source and its target.

        Integer endpoints are vertex indices. String endpoints are names, and the vertices are numbered in
        the sorted order of their names.

        Without ``weights``, all rows with the same two endpoints, in either direction, are one edge. With
        ``weights``, the rows in one direction add up. If both directions are listed, their sums must be
        equal unless ``symmetrize`` is given.

        Parameters
        ----------
        sources : array_like
            The first endpoint of each edge. Without ``targets``, it is an ``edge_index``: an array or a
            tensor whose two rows are the sources and the targets.
        targets : array_like, optional
            The second endpoint of each edge.
        weights : array_like, optional
            The weight of each edge. By default every weight is 1.
        n : int, optional
            The number of vertices. By default it is the highest index plus one, or the number of names.
        vertex_weights : array_like or mapping, optional
            The weights that a partition balances, as in ``Graph``.
        vertex_sizes : array_like or mapping, optional
            The amount that each vertex contributes to the communication volume.
        symmetrize : {"max", "sum", "mean"}, optional
            How to combine the weights of the two directions of an edge.
        threads : int, optional
            The maximum number of threads. By default all cores are used.

        Returns
        -------
        Graph

        Raises
        ------
        ValueError
            If the arrays differ in length, an endpoint is missing or not below ``n``, a weight is not
            finite, or the two directions of an edge differ and ``symmetrize`` is None.

        Examples
        --------
        >>> from partita import Graph
        >>> Graph.from_edges(["a", "b", "b"], ["b", "a", "c"])
        Graph(3 vertices, 2 edges, 1 rows merged)
        """
        execution = make_execution_options(threads)
        if targets is None:
            if np.ndim(sources) != 2 or np.shape(sources)[0] != 2:
                raise ValueError(
                    f"without targets, sources must have shape (2, edges), not {np.shape(sources)}"
                )
            edge_index = np.asarray(sources)
            sources, targets = edge_index[0], edge_index[1]
        endpoints, names = index_endpoints(sources, targets)
        if names is not None and n not in (None, len(names)):
            raise ValueError(f"n is {n}, but the edges name {len(names)} vertices")
        if n is None:
            n = max(int(indices.max(initial=-1)) for indices in endpoints) + 1
        weights = None if weights is None else as_numeric_array("weights", weights)
        n = check_integer("n", n, 0, 2**63)
        native_graph = _native.Graph.from_edges(n, endpoints, weights, symmetrize, names, execution)
        return cls._from_native(native_graph)._set_vertex_values(vertex_weights, vertex_sizes, execution)

    @classmethod
    def from_table(
        cls,
        table: Any,
        *,
        source: ColumnSelector = None,
        target: ColumnSelector = None,
        weight: WeightSelector = None,
        symmetrize: Symmetrize = None,
        threads: int | None = None,
    ) -> Self:
        """Build a graph with an edge for each row of a table.

        The columns are selected as ``read`` selects them. The endpoints are names, even if they are
        integers, and the vertices are numbered in the sorted order of their names.

        Parameters
        ----------
        table : data frame, Arrow table or dict
            A pandas, Polars or Arrow table, or a dictionary of columns.
        source, target : str or int, optional
            The columns of the endpoints, by name or by number from 1. Give both or neither. By default they
            are inferred from the column names.
        weight : str, int or bool, optional
            The column of the edge weights, by name or by number from 1. False ignores the weights. By
            default the column is inferred from the column names.
        symmetrize : {"max", "sum", "mean"}, optional
            How to combine the weights of the two directions of an edge.
        threads : int, optional
            The maximum number of threads. By default all cores are used.

        Returns
        -------
        Graph

        Raises
        ------
        TypeError
            If ``table`` is not a table, or the endpoint columns have incompatible types.
        ValueError
            If the columns cannot be inferred, a value is missing, or the data frame is an adjacency matrix.

        Examples
        --------
        >>> from partita import Graph
        >>> Graph.from_table({"from": [7, 30], "to": [30, 5]}).names
        array([ 5,  7, 30])
        """
        from partita._graph.edge_table import build_from_table

        if _is_adjacency_frame(table):
            raise ValueError(
                "this data frame has the same rows as columns; for an adjacency matrix, pass .to_numpy()"
            )
        options = ColumnOptions(source=source, target=target, weight=weight)
        return cls._from_native(build_from_table(table, options, symmetrize, make_execution_options(threads)))

    @property
    def n(self) -> int:
        """The number of vertices."""
        return self._native_graph.n

    @property
    def m(self) -> int:
        """The number of edges, including loops."""
        return self._native_graph.m

    @property
    def names(self) -> Array | None:
        """The name of each vertex as it was given, or None if the vertices are identified by index."""
        return self._native_graph.names

    @property
    def merged(self) -> int:
        """The number of input rows that repeated an edge, in either direction, and were merged into it.

        Pickling and ``unweighted`` reset it to 0.
        """
        return self._native_graph.merged

    @property
    def vertex_weights(self) -> Array | None:
        """A copy of the vertex weights, of shape (n,) or (n, constraints), or None."""
        columns, _ = self._native_graph.vertex_values()
        return np.column_stack(columns) if len(columns) > 1 else next(iter(columns), None)

    @property
    def vertex_sizes(self) -> Array | None:
        """A copy of the vertex sizes, or None."""
        _, columns = self._native_graph.vertex_values()
        return next(iter(columns), None)

    def unweighted(self) -> Self:
        """Return a graph without the edge weights. This graph is unchanged.

        Returns
        -------
        Graph
            A graph that shares the memory of these vertices and edges, and in which every edge has weight 1.
        """
        execution = make_execution_options(None)
        indptr, indices, _ = self._get_csr_arrays()
        native_graph = _native.Graph.from_csr(indptr, indices, None, None, self.names, execution)
        graph = self._from_native(native_graph, origin=self)
        return graph._set_vertex_values(self.vertex_weights, self.vertex_sizes, execution)

    def to_scipy(self) -> csr_array[Any]:
        """Convert the graph to its adjacency matrix.

        Returns
        -------
        scipy.sparse.csr_array
            A matrix that shares the memory of the graph. Copy it before changing it.
        """
        from scipy.sparse import csr_array

        indptr, indices, weights = self._get_csr_arrays()
        if weights is None:
            # `unit_weights` is the weight array of the input if all its entries were 1. The checksum that
            # detects changes to borrowed arrays does not cover it, so it is checked here before it is reused.
            weights = self._native_graph.unit_weights
            if weights is None or weights.shape != indices.shape or not (weights == 1).all():
                weights = np.ones(len(indices))
        return csr_array((weights, indices, indptr), shape=(self.n, self.n))

    def __repr__(self) -> str:
        native_graph = self._native_graph
        weight_columns, size_columns = native_graph.vertex_values()
        optional_details = [
            (f"{native_graph.loop_count:,} loops", native_graph.loop_count > 0),
            ("edge weights", native_graph.weighted),
            ("vertex weights", bool(weight_columns)),
            ("vertex sizes", bool(size_columns)),
            (f"{self.merged:,} rows merged", self.merged > 0),
        ]
        details = "".join(f", {detail}" for detail, applies in optional_details if applies)
        return f"Graph({self.n:,} vertices, {self.m:,} edges{details})"

    @classmethod
    def _from_native(cls, native_graph: _native.Graph, origin: Graph | None = None) -> Self:
        graph = cls.__new__(cls)
        graph._set_native_graph(native_graph, origin)
        return graph

    def _set_native_graph(self, native_graph: _native.Graph, origin: Graph | None = None) -> None:
        """Initialize all slots.

        ``origin`` is a graph with the same vertices in the same order, whose vertex attribute reader is kept.
        Its sorted copy is not reused, because the edge weights or the vertex values may differ.
        """
        self._native_graph = native_graph
        self._read_vertex_attribute = None if origin is None else origin._read_vertex_attribute
        self._needs_sorting = origin is not None and (
            origin._needs_sorting or origin._sorted_copy is not None
        )
        self._sorted_copy = None

    def _set_vertex_values(self, weights: Any, sizes: Any, execution: ExecutionOptions) -> Self:
        """Set the vertex weights and sizes in place. An argument of None keeps the current values."""
        weights = None if weights is None else align_to_vertices("vertex_weights", weights, self)
        sizes = None if sizes is None else align_to_vertices("vertex_sizes", sizes, self)
        self._native_graph = attach_vertex_values(self._native_graph, weights, sizes, execution)
        return self

    def _get_csr_arrays(self, *, threads: int | None = None) -> tuple[Array, Array, Array | None]:
        """Return ``indptr``, ``indices`` and the weights, after verifying that they are unchanged.

        The weights are None if all are 1.
        """
        return self._native_graph.get_csr_arrays(make_execution_options(threads))

    @property
    def _integer_names(self) -> Array | None:
        """The names if they are int64, and otherwise None."""
        return self.names if self.names is not None and self.names.dtype == np.int64 else None

    def _export_state(self) -> PickleState:
        indptr, indices, weights = self._get_csr_arrays()
        return {
            "indptr": indptr,
            "indices": indices,
            "weights": weights,
            "names": self.names,
            "vertex_weights": self.vertex_weights,
            "vertex_sizes": self.vertex_sizes,
        }

    def _import_state(self, state: PickleState) -> None:
        execution = make_execution_options(None)
        self._set_native_graph(
            _native.Graph.from_csr(
                state["indptr"], state["indices"], state["weights"], None, state["names"], execution
            )
        )
        self._set_vertex_values(state["vertex_weights"], state["vertex_sizes"], execution)
        self._needs_sorting = True  # The state does not record whether the names are sorted.


def as_graph(graph: Any, threads: int | None) -> Graph:
    """Return ``graph`` itself if it is a ``Graph``, and otherwise ``Graph(graph)``."""
    if isinstance(graph, Graph):
        return graph
    with _add_constructor_hint("partita.Graph(graph, ...)", "symmetrize=", "weight="):
        return Graph(graph, threads=threads)


def _is_adjacency_frame(table: Any) -> bool:
    """Return whether ``table`` is a pandas data frame whose index equals its columns."""
    if not (hasattr(table, "index") and hasattr(table, "columns")) or len(table) <= 1:
        return False
    # The slice avoids converting a long index, and its extra element makes a longer index compare unequal.
    return list(table.index[: len(table.columns) + 1]) == list(table.columns)


@contextmanager
def _add_constructor_hint(constructor: str, *options: str) -> Iterator[None]:
    """Name ``constructor`` in a ``ValueError`` that recommends one of its ``options``.

    The function that the user called does not have those options, so the hint would be misleading alone.
    """
    try:
        yield
    except ValueError as error:
        if "partita.Graph" in str(error) or not any(option in str(error) for option in options):
            raise
        raise ValueError(f"{error}; for that option, build the graph with {constructor} first") from None
