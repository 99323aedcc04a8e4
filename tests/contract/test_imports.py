"""The package has no import cycle, and imports its heavy dependencies lazily."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import partita
from support.processes import get_script_output

PACKAGE_DIRECTORY = Path(partita.__file__).parent


def find_module_paths():
    """Return the source file of each Python module of the package, by module name."""
    paths = {}
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        components = path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts
        paths[".".join(components).removesuffix(".__init__")] = path
    return paths


def find_runtime_imports(node):
    """Yield the import statements in `node`, also within functions, but not under `if TYPE_CHECKING`."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    is_type_checking_block = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if is_type_checking_block else ast.iter_child_nodes(node):
        yield from find_runtime_imports(child)


def list_imported_modules(source, module_names):
    """Return those of `module_names` that `source` imports at run time."""
    imported = set()
    for statement in find_runtime_imports(ast.parse(source)):
        for alias in statement.names:
            if isinstance(statement, ast.Import):
                imported.add(alias.name)
            else:
                assert statement.level == 0, f"relative import: {ast.unparse(statement)}"
                submodule = f"{statement.module}.{alias.name}"
                imported.add(submodule if submodule in module_names else statement.module)
    return imported & set(module_names)


def build_import_graph():
    """Return the modules of the package that each of its modules imports."""
    paths = find_module_paths()
    module_names = {*paths, "partita._native"}
    return {
        name: list_imported_modules(path.read_text("utf-8"), module_names) for name, path in paths.items()
    }


def find_cycle(import_graph):
    """Return the names along a cycle, or None if there is none."""
    try:
        TopologicalSorter(import_graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def get_subpackage(module_name):
    """Return the direct child of `partita` that contains the module."""
    return ".".join(module_name.split(".")[:2])


def test_modules_have_no_import_cycle():
    import_graph = build_import_graph()
    assert "partita.measures" in import_graph["partita"]
    assert find_cycle(import_graph) is None


def test_subpackages_have_no_import_cycle():
    subpackage_graph = defaultdict(set)
    for name, imported_modules in build_import_graph().items():
        subpackage = get_subpackage(name)
        subpackage_graph[subpackage] |= set(map(get_subpackage, imported_modules)) - {subpackage}
    assert find_cycle(subpackage_graph) is None


def test_cycle_detection_counts_local_imports_and_ignores_type_checking_blocks():
    sources = {
        "a": "import b",
        "b": "if TYPE_CHECKING:\n    import a\nelse:\n    import c",
        "c": "def function():\n    from a import name",
    }
    import_graph = {name: list_imported_modules(source, sources) for name, source in sources.items()}
    assert import_graph == {"a": {"b"}, "b": {"c"}, "c": {"a"}}
    assert set(find_cycle(import_graph)) == {"a", "b", "c"}


def test_importing_partita_loads_no_heavy_dependency():
    heavy_modules = {"networkx", "matplotlib", "pandas", "pyarrow", "scipy", "sklearn"}
    assert get_script_output(f"import sys, partita; print(*{heavy_modules} & set(sys.modules))") == "\n"
