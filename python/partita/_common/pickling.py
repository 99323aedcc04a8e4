"""The pickle format: public class paths, and a state dictionary with a format version.

A pickle names a class or function by its ``__module__``. ``set_public_module`` sets that attribute to
``"partita"``, so private modules can move without breaking stored data.

The state of an object may contain only built-in types, NumPy arrays and public classes of this package. Its
keys are part of the format: to rename one, increase ``FORMAT_VERSION`` and convert the older states in
``__setstate__``, because ``_import_state`` does not receive the version. With the default state, the keys are
the attribute names, including private ones and cached properties.

``partita._pickle_migration`` converts the pickles that have no version.
"""

import sys
from collections.abc import Iterable
from typing import Any

FORMAT_VERSION = 1
FORMAT_VERSION_KEY = "format_version"

PickleState = dict[str, Any]


class VersionedState:
    """Base class of the objects whose pickles carry ``FORMAT_VERSION``. The default state is ``__dict__``."""

    __slots__ = ()

    def _export_state(self) -> PickleState:
        return vars(self)

    def _import_state(self, state: PickleState) -> None:
        vars(self).update(state)

    def __getstate__(self) -> PickleState:
        return {FORMAT_VERSION_KEY: FORMAT_VERSION, **self._export_state()}

    def __setstate__(self, state: Any) -> None:
        state = dict(state)
        version = state.pop(FORMAT_VERSION_KEY)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was pickled with format version {version}, but the installed "
                f"partita reads only versions up to {FORMAT_VERSION}; upgrade partita to load it"
            )
        self._import_state(state)


def set_public_module(definitions: Iterable[Any]) -> None:
    """Make ``partita`` the module by which pickles and tracebacks name these classes and functions."""
    for definition in definitions:
        if definition.__module__.startswith("partita._"):
            # doctest skips an object whose `__module__` is another module, unless `__test__` lists it.
            defining_module = sys.modules[definition.__module__]
            vars(defining_module).setdefault("__test__", {})[definition.__name__] = definition
            definition.__module__ = "partita"
