"""Loads the pickles that were written before pickles had a format version.

Those pickles name the private modules that defined the classes at the time, such as ``partita._parts``, and
their states have other keys. To resolve such a name, ``pickle`` imports the module, which first imports
``partita``. That calls ``register_legacy_modules``, which adds the old module paths to ``sys.modules``.

The old name of a class in ``_STATE_CONVERTERS`` resolves to a loader: a subclass of the current class whose
``__setstate__`` converts the state to format version 1, and changes the class of the object to the current
one. The old pickle of a ``Graph`` calls a function instead, which ``_restore_graph`` replaces.
"""

import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from partita._common.pickling import FORMAT_VERSION_KEY, PickleState
from partita._graph.graph import Graph

# The version of the states that this module produces. It does not follow `FORMAT_VERSION`.
_CONVERTED_FORMAT_VERSION = 1

# The public classes and functions that each module defined.
_LEGACY_MODULES = {
    "partita._bounds": ["Covering", "LowerBound", "bad_triangles", "count_bad_triangles", "lower_bound"],
    "partita._certificate": ["Certificate"],
    "partita._communities": ["Communities", "communities", "resolution_sweep"],
    "partita._correlation": ["correlation_clustering"],
    "partita._errors": ["InfeasibleError"],
    "partita._graph": ["Graph"],
    "partita._io.reader": ["read"],
    "partita._io.writer": ["write"],
    "partita._job": ["CorrelationClustering"],
    "partita._mix": ["MixCandidate", "MixClustering", "mix_clustering"],
    "partita._pairs": ["cluster_pairs", "overruled_pairs"],
    "partita._partition": ["partition"],
    "partita._parts": ["Partition"],
    "partita._pivot": ["PivotClustering", "pivot"],
}


class _LegacyRequest:
    """Receives the state of ``partita._parts.Request``, whose fields are attributes of ``Partition`` now."""


def _restore_graph(
    indptr: Any, indices: Any, weights: Any, names: Any, vertex_weights: Any, vertex_sizes: Any
) -> Graph:
    """Replace ``partita._graph._restore``, which the pickle of a graph calls."""
    graph = Graph.__new__(Graph)
    graph.__setstate__(
        {
            FORMAT_VERSION_KEY: _CONVERTED_FORMAT_VERSION,
            "indptr": indptr,
            "indices": indices,
            "weights": weights,
            "names": names,
            "vertex_weights": vertex_weights,
            "vertex_sizes": vertex_sizes,
        }
    )
    return graph


def _convert_partition(state: PickleState) -> None:
    request = state.pop("_request")
    state["_constraint_graph"] = request.balanced
    state["_targets"] = request.targets
    state["_initial_labels"] = request.initial
    for unused_cache in "_positions", "_vertex_values":
        state.pop(unused_cache, None)


def _convert_costs(state: PickleState) -> None:
    state["_signed"], state["_absent"] = state.pop("_costs")
    state.pop("_options", None)  # It repeated `_costs` and `_threads`.


def _convert_mix_clustering(state: PickleState) -> None:
    state["_mean_rank"] = state.pop("_rank")


def _convert_lower_bound(state: PickleState) -> None:
    state["_item_kind"] = state.pop("_items")


def _keep_state(state: PickleState) -> None:
    """Convert the state of a class whose keys have not changed."""


# For each class that had a state, the function that converts it in place.
_STATE_CONVERTERS: dict[str, Callable[[PickleState], None]] = {
    "Certificate": _keep_state,
    "Communities": _keep_state,
    "CorrelationClustering": _convert_costs,
    "Covering": _keep_state,
    "InfeasibleError": _keep_state,
    "LowerBound": _convert_lower_bound,
    "MixCandidate": _keep_state,
    "MixClustering": _convert_mix_clustering,
    "Partition": _convert_partition,
    "PivotClustering": _convert_costs,
}


def _make_loader(present_class: type, convert_state: Callable[[PickleState], None]) -> type:
    def load_state(instance: Any, state: PickleState) -> None:
        convert_state(state)
        object.__setattr__(instance, "__class__", present_class)  # A frozen dataclass rejects assignment.
        instance.__setstate__(state | {FORMAT_VERSION_KEY: _CONVERTED_FORMAT_VERSION})

    namespace = {"__module__": __name__, "__slots__": (), "__setstate__": load_state}
    return type(f"Legacy{present_class.__name__}", (present_class,), namespace)


def register_legacy_modules(public_definitions: Mapping[str, Any]) -> None:
    """Make the old paths resolve to ``public_definitions``, the classes and functions of ``partita``."""
    for module_name, names in _LEGACY_MODULES.items():
        # A module that is already imported, such as `partita._graph`, is kept, and `names` are assigned in
        # it. A module that still exists must be imported before this call, or an empty module shadows it.
        namespace = vars(sys.modules.setdefault(module_name, ModuleType(module_name)))
        for name in names:
            definition, convert_state = public_definitions[name], _STATE_CONVERTERS.get(name)
            namespace[name] = definition if convert_state is None else _make_loader(definition, convert_state)
    vars(sys.modules["partita._graph"])["_restore"] = _restore_graph
    vars(sys.modules["partita._parts"])["Request"] = _LegacyRequest
