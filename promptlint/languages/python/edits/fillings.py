"""The ways in which code fills a template: `format`, `%`, `replace`, `string.Template` and Jinja."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from promptlint.languages.python.edits.composition import PLACEHOLDER, Field, Segment
from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.tree import Range, called_name
from promptlint.languages.splice import NotEditableError

# The first group that matches names a placeholder. A doubled mark is that character. Any other match is a tag.
_DOLLAR = re.compile(r"\$\$|\$\{(\w+)\}|\$(\w+)")
_JINJA = re.compile(r"(?s)\{\{\s*(\w+)\s*\}\}|\{\{.+?\}\}|\{%.+?%\}|\{#.+?#\}")
_PERCENT = re.compile(r"%%|%\((\w+)\)[sd]|%()[sd]|%[^a-zA-Z%]*[a-zA-Z]")
_BY_METHOD = {
    "format": PLACEHOLDER,
    "substitute": _DOLLAR,
    "safe_substitute": _DOLLAR,
    "render": _JINJA,
}


class Filling(NamedTuple):
    """One expression that puts values into a template."""

    draft: Draft
    node: ast.Call | ast.BinOp
    template: ast.expr
    arguments: dict[str, ast.expr]
    """By the name of their placeholder, or by position."""
    pattern: re.Pattern[str]

    @property
    def is_format(self) -> bool:
        return self.pattern is PLACEHOLDER

    def placeholders(self, text: str) -> Iterator[tuple[Segment, Range]]:
        """A tag, which cannot be moved, is a placeholder that no argument fills."""
        position = 0
        for found in self.pattern.finditer(text):
            name = next((group for group in found.groups() if group is not None), None)
            if name is None and found[0] in ("{{", "}}", "$$", "%%"):
                yield found[0][0], Range(*found.span())
                continue
            if self.pattern is _PERCENT and not name:
                name, position = name if name is None else str(position), position + 1
            suffix = (found[2] or "") if self.is_format else ""
            yield Field(name or found[0], suffix, is_placeholder=True), Range(*found.span())

    def escaped(self, words: str) -> str:
        """As they must stand in the template."""
        if self.pattern in (PLACEHOLDER, _DOLLAR, _PERCENT):
            return re.sub({PLACEHOLDER: "[{}]", _DOLLAR: r"\$", _PERCENT: "%"}[self.pattern], r"\g<0>\g<0>", words)
        if self.pattern.search(words):
            raise NotEditableError
        return words

    def drop(self, names: Collection[str]) -> bool:
        """Takes these arguments out. Returns whether that left the template as a plain string."""
        node, tree = self.node, self.draft.tree
        is_emptied = len(names) == len(self.arguments) and self._takes_nothing_else
        # A template object still has to be asked for its text.
        if is_emptied and self.pattern not in (_DOLLAR, _JINJA):
            self.draft.replace(tree.range_with_parentheses(self.template).end, tree.range(node).end)
            return True
        container = node.right if isinstance(node, ast.BinOp) else node
        if not isinstance(container, ast.Call | ast.Dict | ast.Tuple):
            raise NotEditableError
        if is_emptied:
            self.draft.replace(*tree.brackets(container).inside)
            return False
        for name in names:
            self.draft.remove_item(container, self.arguments[name])
        return False

    @property
    def _takes_nothing_else(self) -> bool:
        node = self.node
        if isinstance(node, ast.BinOp) or called_name(node) == "replace":
            return True
        return len(node.keywords) + len(node.args) == len(self.arguments)


def fillings_in(draft: Draft, root: ast.AST) -> Iterator[Filling]:
    for node in ast.walk(root):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            yield Filling(draft, node, node.left, _operands_of_percent(node.right), _PERCENT)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            template, method = node.func.value, node.func.attr
            if method in _BY_METHOD:
                arguments = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
                yield Filling(draft, node, template, arguments, _BY_METHOD[method])
            elif method == "replace" and len(node.args) == 2 and (old := _text_of(node.args[0])):
                yield Filling(draft, node, template, {old: node.args[1]}, re.compile(f"({re.escape(old)})"))


def _operands_of_percent(given: ast.expr) -> dict[str, ast.expr]:
    if isinstance(given, ast.Dict):
        return {_text_of(key): value for key, value in zip(given.keys, given.values, strict=True)}
    return {str(index): item for index, item in enumerate(given.elts if isinstance(given, ast.Tuple) else [given])}


def _text_of(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
