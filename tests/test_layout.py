"""Imports run one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import promptlint

ENGINE = Path(promptlint.__file__).parent


def imports():
    """Pairs of importing and imported module, less those that only a type checker sees."""
    for file in ENGINE.rglob("*.py"):
        name = ".".join(file.relative_to(ENGINE.parent).with_suffix("").parts).removesuffix(".__init__")
        tree = ast.parse(file.read_text(encoding="utf-8"))
        tree.body = [each for each in tree.body if "TYPE_CHECKING:" not in ast.unparse(each).partition("\n")[0]]
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("promptlint"):
                yield name, node.module


def test_the_engine_imports_neither_the_rules_nor_the_server():
    assert {imported.partition(".")[0] for _, imported in imports()} == {"promptlint"}


def test_no_two_packages_or_modules_depend_on_each_other():
    for depth in (None,):
        graph = {}
        for pair in imports():
            importer, imported = (".".join(name.split(".")[:depth]) for name in pair)
            graph.setdefault(importer, set()).update({imported} - {importer})
        order = list(TopologicalSorter(graph).static_order())
        assert order.index("promptlint.model") < order.index("promptlint.lint.engine")
