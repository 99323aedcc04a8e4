"""The package metadata in pyproject.toml."""

import tomllib

from packaging.version import Version

from support.paths import REPOSITORY_ROOT


def test_minimum_group_pins_declared_lower_bounds():
    pyproject = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text("utf-8"))
    extras = pyproject["project"]["optional-dependencies"]
    declared = pyproject["project"]["dependencies"] + [
        extras[name][0] for name in extras if name != "pyspark"
    ]
    pinned = dict(entry.split("==") for entry in pyproject["dependency-groups"]["minimum"] if "==" in entry)
    bounds = dict(entry.split(">=") for entry in declared)
    assert {name: Version(bound) for name, bound in bounds.items()} == {
        name: Version(version) for name, version in pinned.items()
    }
