"""Imports the libraries that only some features need."""

from importlib import import_module
from typing import Any


def import_optional_dependency(module: str, extra: str) -> Any:
    """Import ``module``, or raise an ``ImportError`` that names the ``extra`` of partita that installs it."""
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(f"this feature requires {extra}: pip install 'partita[{extra}]'") from None
