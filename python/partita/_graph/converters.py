"""Extracts edges and attributes from the graphs of NetworkX, igraph and rustworkx, without importing them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, compress, count
from numbers import Number
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np

from partita._common.arrays import Array
from partita._common.libraries import detect_library

VertexAttributeReader = Callable[[str], list[Any]]
"""A function from the name of an attribute to its value at each vertex, with None where a vertex lacks it.

The list may be empty if no vertex has the attribute.
"""

DEFAULT_WEIGHT_ATTRIBUTE = "weight"


@dataclass
class EdgeList:
    """The edges of another library's graph. Parallel edges are listed separately."""

    vertex_count: int
    endpoints: Array
    """The indices of the source and the target of each edge, with shape (edge count, 2)."""
    weights: list[Any] | None
    is_directed: bool
    names: list[Any] | None


def read_edges(graph: Any, weight_attribute: str | None) -> EdgeList:
    """Return the edges of ``graph``. An edge that lacks ``weight_attribute`` has weight 1.

    The default attribute ``"weight"`` is matched in any letter case and may be absent. Any other attribute
    must exist on at least one edge, unless the graph has no edges. A rustworkx edge whose payload is a number
    has that number as its weight. If ``weight_attribute`` is None, the returned ``weights`` are None.
    """
    attributes = list_edge_attributes(graph) if weight_attribute else set()
    if weight_attribute == DEFAULT_WEIGHT_ATTRIBUTE:
        return _extract_edges(graph, _find_default_weight_attribute(attributes))
    edges = _extract_edges(graph, weight_attribute)
    if weight_attribute and len(edges.endpoints) and weight_attribute not in attributes:
        raise ValueError(f"no edge has the attribute {weight_attribute!r}")
    return edges


def _find_default_weight_attribute(attributes: set[Any]) -> str:
    if DEFAULT_WEIGHT_ATTRIBUTE in attributes:
        return DEFAULT_WEIGHT_ATTRIBUTE
    spellings = sorted(
        name for name in attributes if isinstance(name, str) and name.casefold() == DEFAULT_WEIGHT_ATTRIBUTE
    )
    if len(spellings) > 1:
        raise ValueError(f"the edges have the attributes {spellings}; choose one with weight=")
    return spellings[0] if spellings else DEFAULT_WEIGHT_ATTRIBUTE


def _extract_edges(graph: Any, weight_attribute: str | None) -> EdgeList:
    library = detect_library(graph)
    if library == "networkx":
        return _extract_networkx_edges(graph, weight_attribute)
    if library == "igraph":
        return _extract_igraph_edges(graph, weight_attribute)
    return _extract_rustworkx_edges(graph, weight_attribute)


def _extract_networkx_edges(graph: Any, weight_attribute: str | None) -> EdgeList:
    # Iterating over the adjacency dictionaries is several times as fast as iterating over `graph.edges`.
    index_by_name = dict(zip(graph, count()))
    get_index = index_by_name.__getitem__
    rows = list(map(itemgetter(1), graph.adjacency()))
    row_vertices = np.fromiter(map(get_index, map(itemgetter(0), graph.adjacency())), np.int64)
    sources = np.repeat(row_vertices, np.fromiter(map(len, rows), np.int64))
    targets = np.fromiter(map(get_index, chain.from_iterable(rows)), np.int64, len(sources))
    if graph.is_multigraph():
        multiplicities = np.fromiter(map(len, _chain_values(rows)), np.int64, len(sources))
        sources, targets = np.repeat(sources, multiplicities), np.repeat(targets, multiplicities)
    # An undirected edge is in the rows of both of its endpoints, and is taken from the lower one.
    is_kept = (sources <= targets) | graph.is_directed()
    # The attributes are yielded in the order of `targets`. Each byte of `is_kept` is 0 or 1.
    kept_attributes = compress(iterate_edge_attributes(graph), is_kept.tobytes())
    weights = [values.get(weight_attribute, 1) for values in kept_attributes] if weight_attribute else None
    return EdgeList(
        vertex_count=len(index_by_name),
        endpoints=np.column_stack([sources[is_kept], targets[is_kept]]),
        weights=weights,
        is_directed=graph.is_directed(),
        names=list(index_by_name),
    )


def _extract_igraph_edges(graph: Any, weight_attribute: str | None) -> EdgeList:
    endpoints = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    weights = graph.es[weight_attribute] if weight_attribute in graph.edge_attributes() else None
    names = graph.vs["name"] if "name" in graph.vertex_attributes() else None
    return EdgeList(
        vertex_count=graph.vcount(),
        endpoints=endpoints.reshape(-1, 2),
        weights=weights and [1 if weight is None else weight for weight in weights],
        is_directed=graph.is_directed(),
        # igraph allows repeated names, which cannot identify vertices.
        names=names if names and len(set(names)) == len(names) else None,
    )


def _extract_rustworkx_edges(graph: Any, weight_attribute: str | None) -> EdgeList:
    # Node indices have gaps after nodes were removed, so they become the vertex names.
    node_indices = np.array(graph.node_indices(), np.int64)
    edges = list(graph.weighted_edge_list())
    node_pairs = np.array([(source, target) for source, target, _ in edges], np.int64).reshape(-1, 2)
    weights = None
    if weight_attribute:
        weights = [_get_payload_weight(payload, weight_attribute) for _, _, payload in edges]
    return EdgeList(
        vertex_count=len(node_indices),
        endpoints=np.searchsorted(node_indices, node_pairs),
        weights=weights,
        is_directed=hasattr(graph, "in_edges") and hasattr(graph, "successors"),
        names=node_indices.tolist(),
    )


def _get_payload_weight(payload: Any, weight_attribute: str) -> Any:
    if isinstance(payload, Mapping):
        return payload.get(weight_attribute, 1)
    return payload if isinstance(payload, Number | np.bool_) else 1


def iterate_edge_attributes(graph: Any) -> Iterator[Any]:
    """Yield the attribute dictionary of each edge of a NetworkX graph, from both endpoints if undirected."""
    values_per_neighbor = _chain_values(map(itemgetter(1), graph.adjacency()))
    return _chain_values(values_per_neighbor) if graph.is_multigraph() else values_per_neighbor


def _chain_values(mappings: Iterable[Any]) -> Iterator[Any]:
    return chain.from_iterable(map(methodcaller("values"), mappings))


def list_edge_attributes(graph: Any) -> set[Any]:
    """Return the names of the attributes that at least one edge has."""
    library = detect_library(graph)
    if library == "igraph":
        return set(graph.edge_attributes())
    if library == "networkx":
        return set(chain.from_iterable(iterate_edge_attributes(graph)))
    return {name for payload in graph.edges() if isinstance(payload, Mapping) for name in payload}


def make_vertex_attribute_reader(graph: Any) -> VertexAttributeReader:
    """Return a reader that holds no reference to ``graph``, so that the edges of ``graph`` can be freed.

    The attribute values of igraph are copied now. The attribute dictionaries of NetworkX and rustworkx are
    shared, so the reader returns later changes to them.
    """
    library = detect_library(graph)
    if library == "igraph":
        values_by_attribute = {attribute: graph.vs[attribute] for attribute in graph.vertex_attributes()}
        return lambda attribute: values_by_attribute.get(attribute, [])
    payloads = list(map(itemgetter(1), graph.nodes.data())) if library == "networkx" else graph.nodes()
    return lambda attribute: [
        payload.get(attribute) if isinstance(payload, Mapping) else None for payload in payloads
    ]
