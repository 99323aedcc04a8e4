"""The NetworkX backend: ``nx.community.louvain_communities(G, backend="partita")``.

NetworkX loads this module through an entry point. Its backend interface determines the names and the
signatures of all functions here that have no leading underscore. It calls an algorithm only if ``can_run``
accepts the arguments, and otherwise raises ``NotImplementedError`` or tries another backend.
"""

from collections.abc import Iterable, Mapping, Sequence
from inspect import signature
from typing import Any

import numpy as np

from partita import measures
from partita._cluster.communities import communities as find_communities
from partita._graph.converters import iterate_edge_attributes, list_edge_attributes
from partita._graph.graph import Graph

# NetworkX's defaults for two parameters that partita's solver does not have.
_DEFAULT_THRESHOLD = 1e-7
_DEFAULT_THETA = 0.01

# These tests of NetworkX's test_louvain.py expect the exact communities of its own random search.
_IMPLEMENTATION_SPECIFIC_TESTS = (
    "test_karate_club_partition",
    "test_undirected_selfloops",
    "test_none_weight_param",
    "test_multigraph",
)


class _Converted:
    """The backend's graph type: a reference to a NetworkX graph.

    NetworkX caches it on the graph, so it holds no copy of the edges, which could become stale. Pickles of
    that graph include the cache, so the names of this class and of its attribute must not change.
    """

    __networkx_backend__ = "partita"

    def __init__(self, original: Any) -> None:
        self.original = original

    def build_graph(self, weight: str | None) -> Graph:
        """Convert with NetworkX's semantics: ``weight`` must match exactly, and a missing weight is 1."""
        return Graph(self.original, weight=weight if weight in list_edge_attributes(self.original) else None)

    def is_directed(self) -> bool:
        return bool(self.original.is_directed())

    def is_multigraph(self) -> bool:
        return bool(self.original.is_multigraph())


def convert_from_nx(graph: Any, *_args: Any, **_kwargs: Any) -> _Converted:
    return _Converted(graph)


def convert_to_nx(value: Any, **_kwargs: Any) -> Any:
    return value.original if isinstance(value, _Converted) else value


def can_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
    """Return True if the algorithm ``name`` supports these arguments, and otherwise the reason."""
    arguments = signature(globals()[name]).bind(*args, **kwargs).arguments
    graph = convert_to_nx(arguments["G"])
    if graph.is_directed():
        return "directed graphs are not supported"
    if (max_level := arguments.get("max_level")) is not None:
        return f"max_level={max_level!r} is not supported"
    if (threshold := arguments.get("threshold", _DEFAULT_THRESHOLD)) > _DEFAULT_THRESHOLD:
        return f"threshold={threshold!r} is not supported; it must be at most {_DEFAULT_THRESHOLD}"
    if (theta := arguments.get("theta", _DEFAULT_THETA)) != _DEFAULT_THETA:
        return f"theta={theta!r} is not supported; it must be the default, {_DEFAULT_THETA}"
    if (metric := arguments.get("metric", "cpm")) not in ("cpm", "modularity"):
        return f'metric must be "cpm" or "modularity", not {metric!r}'
    resolution = arguments.get("resolution", 1)
    if not (isinstance(resolution, int | float | np.number) and 0 <= resolution < np.inf):
        return f"resolution must be a finite float or integer and not negative, not {resolution!r}"
    weight = arguments.get("weight", "weight")
    if not isinstance(weight, str | None) or weight == "":
        return f"weight must be the name of an edge attribute or None, not {weight!r}"
    if weight is not None:
        weights = [attributes.get(weight, 1) for attributes in iterate_edge_attributes(graph) if attributes]
        if not _are_weights_supported(weights):
            return f"the values of {weight!r} must be finite floats or 64-bit integers, and not negative"
    return True


def _are_weights_supported(weights: list[Any]) -> bool:
    """Return whether partita can represent these non-negative values, and their sum does not overflow."""
    weight_types = set(map(type, weights))
    supported_types = int | float | np.integer | np.floating | np.bool_
    # `np.timedelta64` is a subclass of `np.integer`.
    if np.timedelta64 in weight_types or not all(issubclass(cls, supported_types) for cls in weight_types):
        return False
    array = np.asarray(weights)
    if array.dtype == object or not (array >= 0).all():
        return False
    # NumPy also converts integers to floats if no integer dtype holds them all, so the types are checked too.
    are_floats = array.dtype.kind == "f" and any(issubclass(cls, float | np.floating) for cls in weight_types)
    with np.errstate(over="ignore"):
        return bool(array.sum(dtype=float) < (np.inf if are_floats else 2.0**63))


def on_start_tests(items: Iterable[Any]) -> None:
    """Mark the expected failures when NetworkX runs its test suite with this backend."""
    import pytest

    for item in items:
        if item.path.name == "test_louvain.py" and item.name in _IMPLEMENTATION_SPECIFIC_TESTS:
            item.add_marker(pytest.mark.xfail(reason="partita finds other communities"))


def louvain_communities(
    G: _Converted,
    weight: str | None = "weight",
    resolution: float = 1,
    threshold: float = _DEFAULT_THRESHOLD,
    max_level: None = None,
    seed: Any = None,
) -> list[set[Any]]:
    """Implement ``nx.community.louvain_communities`` with ``partita.communities``.

    ``threshold`` and ``max_level`` are ignored, because the solver has its own stopping rule. ``can_run``
    rejects the values that ask to stop earlier than NetworkX's defaults do.
    """
    return _find_community_sets(G, weight, resolution, seed, "modularity")


def leiden_communities(
    G: _Converted,
    weight: str | None = "weight",
    resolution: float = 1,
    max_level: None = None,
    seed: Any = None,
    metric: str | None = None,
    theta: float = _DEFAULT_THETA,
) -> list[set[Any]]:
    """Implement ``nx.community.leiden_communities`` with ``partita.communities``.

    ``max_level`` and ``theta`` are ignored, and ``can_run`` rejects every value other than their defaults.
    They are parameters because NetworkX passes all of its arguments to the backend.
    """
    import networkx as nx

    if metric is None:
        # Before version 3.7, NetworkX has no `metric` and maximizes modularity. Later it defaults to CPM.
        metric_parameter = signature(nx.community.leiden_communities).parameters.get("metric")
        metric = metric_parameter.default if metric_parameter else "modularity"
    return _find_community_sets(G, weight, resolution, seed, metric)


def modularity(
    G: _Converted, communities: Iterable[Iterable[Any]], weight: str | None = "weight", resolution: float = 1
) -> float:
    """Implement ``nx.community.modularity`` with ``partita.measures.modularity``."""
    from networkx.algorithms.community.quality import NotAPartition

    graph = G.build_graph(weight)
    vertex_sets = [set(community) for community in communities]
    if sum(map(len, vertex_sets)) != graph.n or set().union(*vertex_sets) != set(G.original):
        raise NotAPartition(G.original, vertex_sets)
    return measures.modularity(graph, vertex_sets, resolution=resolution)


def _find_community_sets(
    graph: _Converted, weight: str | None, resolution: float, seed: Any, objective: Any
) -> list[set[Any]]:
    # NetworkX usually converts `seed` to a `random.Random` before it calls the backend.
    integer_seed = seed.randrange(2**31) if hasattr(seed, "randrange") else seed or 0
    result = find_communities(graph.build_graph(weight), resolution, objective=objective, seed=integer_seed)
    return result.to_sets()
