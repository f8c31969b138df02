"""Imports go one way: down through the layers, and with no cycle even inside one."""

import ast
import graphlib

import pytest

from tests.helpers import ROOT

PACKAGE = ROOT / "smpy_nonstationary"
#: A part imports only from itself and from the groups after its own.
LAYERS = [
    {"__init__", "__main__"},
    {"cli"},
    {"public"},
    {"parts"},
    {"studies", "live"},
    {"engine", "plots"},
    {"results"},
    {"policies", "environments", "tables"},
    {"host", "theory"},
    {"kernels"},
    {"utils"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}


def imports_of(path, package):
    """The package's files that `path` imports, even inside a function, and other libraries."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                named = (base / f"{alias.name}.py", base / alias.name / "__init__.py")
                files = (*named, base.with_suffix(".py"), base / "__init__.py")
                yield next(file for file in files if file.exists()).relative_to(package)


def graph_of(package):
    paths = package.rglob("*.py")
    return {path.relative_to(package): set(imports_of(path, package)) for path in paths}


def part_of(path):
    return path.parts[0].removesuffix(".py")


def test_each_layer_imports_only_from_below_and_only_one_imports_the_host():
    for path, imports in graph_of(PACKAGE).items():
        assert PACKAGE.name not in imports, f"{path} hides its imports from this test"
        assert "SMPyBandits" not in imports or part_of(path) == "host", path
        for part in {part_of(file) for file in imports if not isinstance(file, str)}:
            assert part == part_of(path) or RANK[part] > RANK[part_of(path)], (path, part)


def test_no_imports_form_a_cycle():
    graph = graph_of(PACKAGE)
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(graph)


def test_a_cycle_is_found_even_through_an_import_inside_a_function(tmp_path):
    (tmp_path / "a.py").write_text("from .b import f")
    (tmp_path / "b.py").write_text("def f():\n    from . import a")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(graph_of(tmp_path)).prepare()
