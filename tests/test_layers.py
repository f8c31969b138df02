import ast

from tests.helpers import ROOT

PACKAGE = ROOT / "smpy_nonstationary"
#: A part imports only from the groups after its own.
LAYERS = [
    {"__init__", "__main__"},
    {"cli"},
    {"public"},
    {"studies"},
    {"engine", "plots"},
    {"results"},
    {"policies", "environments"},
    {"host", "theory"},
    {"kernels"},
    {"arguments", "files", "memory", "text"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}


def imports_of(path):
    depth = len(path.relative_to(PACKAGE).parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level in (0, depth):
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (name.partition(".")[0] for name in names)


def test_each_layer_imports_only_from_below_and_only_one_imports_the_host():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for imported in imports_of(path):
            assert imported != "SMPyBandits" or part == "host", path
            assert RANK.get(imported, len(LAYERS)) > RANK[part], (path, imported)
