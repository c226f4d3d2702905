"""Imports run one way: between the layers, and at every depth inside them."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import promptlint
import promptlint_lsp
import promptlint_rules

# Each layer may import only itself and those before it. docs/architecture.md shows the same order.
LAYERS = """
    version errors model project schema text providers cost values recognize languages discover trim fix usage git
    rule lint optimize snapshot inventory_report output api cli __main__
""".split()  # noqa: SIM905


def imports(package):
    """Pairs of importing and imported module, those inside functions and under `TYPE_CHECKING` included."""
    folder = Path(package.__file__).parent
    modules = {".".join(file.relative_to(folder.parent).with_suffix("").parts): file for file in folder.rglob("*.py")}

    def module_of(dotted):
        return next((name for name in (dotted, f"{dotted}.__init__") if name in modules), None)

    for importer, file in sorted(modules.items()):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((importer, module_of(alias.name) or alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{importer} has a relative import"
                for alias in node.names:
                    yield importer, module_of(f"{node.module}.{alias.name}") or module_of(node.module) or node.module


def own_imports(package):
    """Less those of `promptlint` itself, which hands out the public names from every layer on first use."""
    return {
        (importer, imported)
        for importer, imported in imports(package)
        if imported.startswith(f"{package.__name__}.") and importer != "promptlint.__init__"
    }


def test_a_layer_imports_only_those_before_it():
    def rank(module):
        return LAYERS.index(module.split(".")[1])

    assert sorted(pair for pair in own_imports(promptlint) if rank(pair[0]) < rank(pair[1])) == []


@pytest.mark.parametrize(
    "package", [promptlint, promptlint_rules, promptlint_lsp], ids=lambda package: package.__name__
)
def test_nothing_in_a_package_depends_on_itself_through_its_siblings(package):
    """In each folder, a subpackage counts as one thing, so a cycle through any of its modules shows."""
    siblings = defaultdict(set)
    for importer, imported in own_imports(package):
        ours, theirs = importer.split("."), imported.split(".")
        depth = next((index for index, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]), None)
        if depth is not None:
            siblings[".".join(ours[: depth + 1])].add(".".join(theirs[: depth + 1]))
    assert siblings
    assert set(TopologicalSorter(siblings).static_order()) >= set(siblings)


def test_the_engine_imports_neither_the_rules_nor_the_server():
    assert [pair for pair in imports(promptlint) if pair[1].startswith("promptlint_")] == []


def test_built_in_rules_use_only_the_documented_api():
    used = {imported for _, imported in imports(promptlint_rules) if imported.startswith("promptlint.")}
    assert used == {"promptlint.model", "promptlint.rule"}


def test_only_its_own_package_imports_a_language():
    """Everything else goes through `languages.registry`."""
    languages = {folder.parent.name for folder in Path(promptlint.__file__).parent.glob("languages/*/__init__.py")}
    inside = tuple(f"promptlint.languages.{name}." for name in languages - {"data"})
    users = [
        pair for package in (promptlint, promptlint_lsp) for pair in imports(package) if pair[1].startswith(inside)
    ]
    assert users
    assert [pair for pair in users if not pair[0].startswith("promptlint.languages.")] == []
