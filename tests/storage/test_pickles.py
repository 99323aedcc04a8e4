"""Pickles of earlier versions load completely, and new pickles name only public paths."""

import copy
import doctest
import inspect
import json
import pickle
import pickletools
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import partita
from partita._common import pickling
from storage.sample_objects import create_objects, describe_value

SAMPLE_ROOT = Path(__file__).parent / "samples"
SAMPLE_PATHS = sorted(SAMPLE_ROOT.glob("*/*.pickle"))
OBJECT_NAMES = sorted({path.stem for path in SAMPLE_PATHS})
PUBLIC_MODULES = ("partita", "partita.challenge", "partita.sklearn")
PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)

every_sample = pytest.mark.parametrize(
    "path", SAMPLE_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}"
)


@pytest.fixture(scope="module")
def objects():
    return create_objects()


def list_partita_globals(data):
    """Return the (module, name) pairs of partita in a pickle of protocol 3 or lower, without loading it."""
    paths = [argument for opcode, argument, _ in pickletools.genops(data) if opcode.name == "GLOBAL"]
    return {tuple(path.split()) for path in paths if path.startswith("partita")}


def assert_only_public_paths(value):
    paths = list_partita_globals(pickle.dumps(value, protocol=3))
    assert paths
    for module, name in paths:
        assert module in PUBLIC_MODULES, (module, name)
        assert name in import_module(module).__all__, (module, name)


@every_sample
def test_stored_pickle_has_its_recorded_values(path):
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    loaded = pickle.loads(path.read_bytes())
    assert describe_value(loaded) == expected
    assert repr(loaded)
    assert_only_public_paths(loaded)
    assert describe_value(pickle.loads(pickle.dumps(loaded))) == expected


@every_sample
def test_stored_pickle_has_the_attributes_of_a_new_object(path, objects):
    loaded, new = pickle.loads(path.read_bytes()), objects[path.stem]
    assert type(loaded) is type(new)
    private_names = [
        {name for name in getattr(value, "__dict__", {}) if name[0] == "_"} for value in (loaded, new)
    ]
    assert private_names[0] == private_names[1]


@pytest.mark.parametrize(
    "name",
    ["graph_named", "partition_used", "lower_bound_lp", "infeasible_error", "challenge_entry", "function"],
)
def test_unversioned_pickle_loads_before_partita_is_imported(name):
    script = "import pickle, sys; assert 'partita' not in sys.modules; pickle.load(open(sys.argv[1], 'rb'))"
    subprocess.run([sys.executable, "-c", script, SAMPLE_ROOT / "51c0632" / f"{name}.pickle"], check=True)


def test_the_present_format_version_has_samples(objects):
    names = {path.stem for path in (SAMPLE_ROOT / f"format_{pickling.FORMAT_VERSION}").glob("*.pickle")}
    assert names == objects.keys()


@pytest.mark.parametrize("name", OBJECT_NAMES)
def test_new_pickle_names_only_public_paths(name, objects):
    assert_only_public_paths(objects[name])


@pytest.mark.parametrize("name", OBJECT_NAMES)
def test_round_trip_preserves_all_values(name, objects):
    value = objects[name]
    copies = [
        copy.copy(value),
        copy.deepcopy(value),
        *(pickle.loads(pickle.dumps(value, p)) for p in PROTOCOLS),
    ]
    assert [describe_value(duplicate) for duplicate in copies] == [describe_value(value)] * len(copies)


@pytest.mark.parametrize("name", sorted(set(OBJECT_NAMES) - {"function"}))
def test_newer_format_version_raises_value_error(name, objects, monkeypatch):
    newer_version = pickling.FORMAT_VERSION + 1
    with monkeypatch.context() as patch:
        patch.setattr(pickling, "FORMAT_VERSION", newer_version)
        data = pickle.dumps(objects[name])
    with pytest.raises(ValueError, match=f"format version {newer_version}.*upgrade partita"):
        pickle.loads(data)


def test_public_module_path_keeps_examples_and_sources_discoverable():
    assert partita.Graph.__module__ == partita.partition.__module__ == "partita"
    assert inspect.getsource(partita.partition).startswith("def partition(")
    assert "def from_edges(" in inspect.getsource(partita.Graph.from_edges)
    for definition in partita.Graph.from_edges, partita.partition:
        module = inspect.getmodule(None, inspect.getsourcefile(definition))
        docstrings = [test.docstring for test in doctest.DocTestFinder().find(module) if test.examples]
        assert definition.__doc__ in docstrings
