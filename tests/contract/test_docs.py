"""The examples in the docstrings, the manual and examples/ run, and the manual's links resolve."""

import doctest
import os
import pkgutil
import re
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import partita
from support.graphs import make_grid
from support.paths import REPOSITORY_ROOT
from support.processes import skip_on_windows

MANUAL_PAGES = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]


def test_docstring_examples_pass():
    module_names = [
        module.name
        for module in pkgutil.walk_packages(partita.__path__, "partita.")
        if ".spark" not in module.name
    ]
    results = [doctest.testmod(import_module(name)) for name in module_names if name != "partita.__main__"]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)


def test_manual_examples_pass():
    results = [doctest.testfile(str(page), module_relative=False, encoding="utf-8") for page in MANUAL_PAGES]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)


@skip_on_windows("the commands of the manual need a POSIX shell")
def test_manual_commands_succeed(tmp_path):
    for name in ("mesh.graph", "edges.txt", "edges.txt.gz", "edges.csv.gz", "pairs.txt.gz"):
        partita.write(make_grid(8), tmp_path / name)
    (tmp_path / "friends-and-foes.txt").write_text("1 2 1\n2 1 -3\n2 3 1\n")
    (tmp_path / "scores.csv").write_text("a,b,p\nx,y,0.9\n")
    record_ids = {"source_dataset_l": "a", "source_dataset_r": "b", "unique_id_l": 1, "unique_id_r": 1}
    pd.DataFrame([record_ids | {"match_probability": 0.9}]).to_parquet(
        tmp_path / "splink-predictions.parquet"
    )
    blocks = [
        block
        for page in MANUAL_PAGES
        for block in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
    ]
    commands = [
        line for block in blocks for line in block.splitlines() if re.search(r"(^|\| )partita ", line)
    ]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command in commands:
        process = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert process.returncode == 0, (command, process.stderr)
    assert commands


def test_manual_links_resolve():
    for page in MANUAL_PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
            assert target.exists(), (page, name)
            anchors = [re.sub(r"\W+", "-", heading.lower()) for heading in headings]
            assert not anchor or anchor in anchors, (page, anchor)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("example", sorted(path.name for path in (REPOSITORY_ROOT / "examples").glob("*.py")))
def test_example_script_runs(example, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(REPOSITORY_ROOT / "examples" / example))
    assert capsys.readouterr().out


def test_rust_excerpts_in_the_architecture_page_are_lines_of_the_compiled_example():
    directory = REPOSITORY_ROOT / "rust/core/src/partition/refinement"
    source = "".join((directory / name).read_text("utf-8") for name in ("example.rs", "mod.rs"))
    page = (REPOSITORY_ROOT / "docs/architecture.md").read_text("utf-8")
    excerpts = re.findall(r"```rust\n(.*?)```", page, re.S)
    lines = {line.strip() for excerpt in excerpts for line in excerpt.splitlines()} - {"", "// ..."}
    assert lines
    assert lines <= {line.strip() for line in source.splitlines()}
