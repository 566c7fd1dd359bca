"""Imports point down the list of layers, and form no cycle."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "src" / "coterie"
# Parts that share a line do not import each other. The longest name that matches a module counts.
LAYERS = """
cli
web
pipeline
grouping
report
explain storage plot compare
tables
active
estimators
preprocess
io
cluster.auto cluster.distributed
cluster.peaks cluster.affinity cluster.fuzzy cluster.registry
cluster
metrics hints
neighbors
distances
parallel
core
"""
DEPTH = {name: depth for depth, line in enumerate(LAYERS.split("\n")) for name in line.split()}
FILES = {
    ".".join(file.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): file
    for file in sorted(PACKAGE.rglob("*.py"))
    if file != PACKAGE / "__init__.py"
}


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "relative imports would escape this test"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def longest_match(name, among):
    return max((one for one in among if f"{name}.".startswith(f"{one}.")), key=len)


NAMES = {module: set(imported_names(file)) for module, file in FILES.items()}
IMPORTS = {
    module: {longest_match(name[8:], FILES) for name in names if name.startswith("coterie.")}
    for module, names in NAMES.items()
}


def test_imports_point_down():
    layer = {module: longest_match(module, DEPTH) for module in FILES}
    upward = [
        (module, other)
        for module, others in IMPORTS.items()
        for other in others
        if layer[module] != layer[other] and DEPTH[layer[other]] <= DEPTH[layer[module]]
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(FILES)  # or it raises CycleError


def test_only_the_estimators_import_scikit_learn_and_only_its_public_names():
    for module, names in NAMES.items():
        for name in (name for name in names if name.startswith("sklearn")):
            # Scores fall back on it for the metrics that we lack.
            assert module.startswith("estimators.") or module == "metrics.rows"
            assert "._" not in name


def test_no_folder_holds_more_than_twenty_modules():
    counts = Counter(file.parent for file in FILES.values() if file.stem != "__init__")
    assert [folder.name for folder, count in counts.items() if count > 20] == []
