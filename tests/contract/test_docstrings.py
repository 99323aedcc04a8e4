"""Every public function, class and estimator has a NumPy-style docstring that matches its signature."""

import inspect
import re
from importlib import import_module
from pkgutil import resolve_name

import pytest

PUBLIC_MODULES = [
    "partita",
    "partita.challenge",
    "partita.measures",
    "partita.plot",
    "partita.scanpy",
    "partita.sklearn",
]
# Only the solvers construct these classes, so their docstrings list attributes instead of parameters.
RESULT_CLASSES = [
    "partita.Communities",
    "partita.CorrelationClustering",
    "partita.Covering",
    "partita.LowerBound",
    "partita.MixCandidate",
    "partita.MixClustering",
    "partita.Partition",
    "partita.PivotClustering",
]


def find_public_methods(public_class):
    """Return the public methods that `public_class` defines or inherits from within partita, by name."""
    return {
        name: method
        for name, method in inspect.getmembers(public_class, inspect.isroutine)
        if not name.startswith("_") and (getattr(method, "__module__", None) or "").startswith("partita")
    }


def find_public_callables():
    """Return the functions, classes and methods that users call, by qualified name."""
    callables = {}
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            member, qualified_name = getattr(module, name), f"{module.__name__}.{name}"
            if callable(member) and qualified_name not in RESULT_CLASSES:
                callables[qualified_name] = member
            if inspect.isclass(member):
                for method_name, method in find_public_methods(member).items():
                    callables[f"{qualified_name}.{method_name}"] = method
    return callables


def list_section_entries(docstring, title):
    """Return the names in the section `title` of a NumPy-style docstring.

    An entry is an unindented line such as `name : type`, `first, second : type` or `**options`.
    """
    _summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}$", docstring, flags=re.MULTILINE)
    body = dict(zip(sections[::2], sections[1::2], strict=True)).get(title, "")
    entries = re.findall(r"^[^\s:][^:\n]*", body, flags=re.MULTILINE)
    return [name.strip("*\\ ") for entry in entries for name in entry.split(",")]


PUBLIC_CALLABLES = find_public_callables()


@pytest.mark.parametrize("name", PUBLIC_CALLABLES)
def test_parameters_section_matches_signature(name):
    public_callable = PUBLIC_CALLABLES[name]
    docstring = inspect.getdoc(public_callable)
    assert docstring
    parameters = inspect.signature(public_callable).parameters.keys() - {"self"}
    assert sorted(list_section_entries(docstring, "Parameters")) == sorted(parameters)


@pytest.mark.parametrize("name", RESULT_CLASSES)
def test_result_class_documents_its_attributes(name):
    result_class = resolve_name(name)
    assert list_section_entries(inspect.cleandoc(result_class.__doc__), "Attributes")
