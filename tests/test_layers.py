"""Imports point down the list of layers only."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "src" / "coterie"
LAYERS = [
    {"cli"},
    {"grouping"},
    {"report", "web"},
    {"tables", "storage", "plot", "explain", "compare", "active", "estimators"},
    {"preprocess"},
    {"io"},
    {"cluster", "metrics"},
    {"distances", "neighbors", "hints", "parallel"},
    {"core"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
FILES = sorted(file for file in PACKAGE.rglob("*.py") if file != PACKAGE / "__init__.py")


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "relative imports would escape this test"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(PACKAGE)))
def test_imports_point_down(file):
    own = DEPTH[file.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    for module in imported_modules(file):
        top, *rest = module.split(".")
        if top == "coterie" and rest:
            assert DEPTH.get(rest[0], -1) >= own, module
        if top == "sklearn":
            assert not any(part.startswith("_") for part in rest), module
