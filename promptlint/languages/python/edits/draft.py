"""The edits that are being made to one file: items added to and taken from brackets, and whole statements."""

import ast
import os
import re
from collections.abc import Mapping

from promptlint.languages.python.edits.tree import Container, Range, Tree, by_last_name, tree_of
from promptlint.languages.python.edits.wrapping import with_lines_wrapped
from promptlint.languages.splice import NotEditableError, Splice, line_start, margin_at, narrowed, spliced
from promptlint.languages.style import Code, ValueStyle
from promptlint.model import Edit, Json
from promptlint.project.files import Files

# In a longer one only what differs counts as new, so that no line is broken which the edit left as it was.
LONG_REPLACEMENT = 200

_FORMATTER_CONFIGS = (".ruff.toml", "ruff.toml", "pyproject.toml", "setup.cfg", ".flake8")
_LINE_LENGTH = re.compile(r"(?m)^(?:max[-_])?line[-_]length *= *(\d{2,3})\b")


class PythonValues(ValueStyle, frozen=True, kw_only=True):
    last_comma = ","

    quote: str = '"'

    def render_scalar(self, value: Json) -> str:
        if isinstance(value, Code):
            return value
        return super().render_scalar(value) if isinstance(value, str) and self.quote == '"' else repr(value)


class Draft:
    """New code is written on one line. `finished` then breaks the lines that have become too long."""

    def __init__(self, tree: Tree, width: int | None = None) -> None:
        self.tree = tree
        self.quote = tree.quote
        self._width = width
        self._splices: dict[Splice, None] = {}

    def render(self, value: Json) -> Code:
        return Code(PythonValues(quote=self.quote).render_value(value))

    def requoted(self, code: str) -> Code:
        """Source that is written with double quotes, in the file's own."""
        return Code(code if "'" in code else code.replace('"', self.quote))

    def replace(self, start: int, end: int, text: str = "") -> None:
        """Insertions in one place stand in the order in which they were made."""
        splice = (
            narrowed(start, self.tree.text[start:end], text)
            if end - start > LONG_REPLACEMENT
            else Splice(start, end, text)
        )
        self._splices[splice] = None

    def take(self, start: int, end: int) -> Code:
        """The source as the edits so far leave it. Those edits are dropped, since the source is to go elsewhere."""
        inside = [splice for splice in self._splices if start <= splice.start and splice.end <= end]
        self._splices = {splice: None for splice in self._splices if splice not in inside}
        moved = [Splice(first - start, last - start, text) for first, last, text in inside]
        return Code(spliced(self.tree.text[start:end], moved))

    def surround(self, node: ast.expr, before: str, after: str) -> None:
        """Parentheses that only spread the expression over lines stay with it."""
        start, end = self.tree.range_with_parentheses(node)
        self.replace(start, start, before)
        self.replace(end, end, after)

    def add_entries(self, node: ast.Call | ast.Dict, entries: Mapping[str, Json], position: int | None = None) -> None:
        """Keyword arguments, or the entries of a dict."""
        if isinstance(node, ast.Dict):
            self.add_items(
                node, [f"{self.render(key)}: {self.render(value)}" for key, value in entries.items()], position
            )
        else:
            self.add_items(node, [f"{key}={self.render(value)}" for key, value in entries.items()], position)

    def add_items(self, node: Container, added: list[str], position: int | None = None) -> None:
        """By default they go last, though before a `**`."""
        tree, brackets = self.tree, self.tree.brackets(node)
        items = brackets.items
        if not items:
            self.replace(brackets.inside.start, brackets.inside.start, ", ".join(added))
            return
        if position is None:
            position = next((index for index, item in enumerate(items) if tree.code.startswith("**", item.start)), None)
        has_own_lines = all(tree.starts_line(item.start) for item in items)
        line_break = "\n" + margin_at(tree.text, items[-1].start)
        separator = "," + (line_break if has_own_lines else " ")
        last = items[-1 if position is None else position - 1].end
        if position == 0:
            self.replace(items[0].start, items[0].start, separator.join(added) + separator)
        elif has_own_lines and (comment := re.compile(r"(,?)[ \t]*#.*").match(tree.text, last)):
            if not comment[1]:
                self.replace(last, last, ",")
            self.replace(comment.end(), comment.end(), line_break + separator.join(added) + ",")
        else:
            self.replace(last, last, separator + separator.join(added))

    def remove_item(self, node: Container, inner: ast.expr) -> None:
        """Takes out the item, entry or argument that holds `inner`. A comment beside it stays."""
        tree, brackets = self.tree, self.tree.brackets(node)
        items = brackets.items
        index = self.index_of(node, inner)
        start, end = items[index]
        with_comma = re.compile(r"\s*,[ \t]*").match(tree.text, end)
        if (
            len(items) == 1
            and "#" not in tree.text[brackets.inside.start : start] + tree.text[end : brackets.inside.end]
        ):
            self.replace(*brackets.inside)
        elif with_comma and tree.starts_line(start) and tree.text[with_comma.end()] == "\n":
            self.replace(line_start(tree.text, start), with_comma.end() + 1)
        elif with_comma:
            self.replace(start, with_comma.end())
        elif index and "#" not in tree.text[items[index - 1].end : start]:
            self.replace(items[index - 1].end, end)
        else:
            self.replace(start, end)

    def index_of(self, node: Container, inner: ast.expr) -> int:
        wanted = self.tree.range(inner)
        return next(index for index, item in enumerate(self.tree.brackets(node).items) if item.contains(wanted))

    def remove_statement(self, statement: ast.stmt) -> None:
        tree = self.tree
        start, end = self.lines_of(statement)
        if len(tree.siblings(statement)) == 1:
            raise NotEditableError("its block would be left empty")
        # No blank line is left to open a file or a block, or to follow another.
        if tree.text[end : end + 1] == "\n" and re.search(r"(?:(?::|\n) *\n|\A)\Z", tree.code[:start][-200:]):
            end += 1
        self.replace(start, end)

    def remove_function(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        """With its decorators, and the blank lines after it."""
        tree = self.tree
        if len(tree.siblings(function)) == 1:
            raise NotEditableError("its block would be left empty")
        first = min(tree.range(node).start for node in (function, *function.decorator_list))
        end = self.lines_of(function).end
        self.replace(line_start(tree.text, first), len(tree.text) - len(tree.text[end:].lstrip("\n")))

    def lines_of(self, statement: ast.stmt) -> Range:
        """With the last line's ending. Raises `NotEditableError` if it shares a line with another statement."""
        tree = self.tree
        start, end = tree.range(statement)
        rest = re.compile(r" *(?:\n|\Z)").match(tree.code, end)
        if rest is None or not tree.starts_line(start):
            raise NotEditableError
        return Range(line_start(tree.text, start), rest.end())

    def finished(self) -> list[Splice]:
        splices = with_lines_wrapped(list(self._splices), self.tree, self._width)
        return [narrowed(start, self.tree.text[start:end], text) for start, end, text in splices]


class Drafts(dict[str, Draft]):
    """By path. A look-up raises `NotEditableError` if the file is not Python that can be parsed."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.edits_of_data: list[Edit] = []

    def __missing__(self, path: str) -> Draft:
        if not self.is_code(path):
            raise NotEditableError("it is written in a data file, which code may use in other ways")
        return self.setdefault(path, Draft(tree_of(path, self.files.source(path).text), self._configured_width(path)))

    def _configured_width(self, path: str) -> int | None:
        for folder in self.files.folders_above(path):
            for config in filter(self.files.exists, (os.path.join(folder, name) for name in _FORMATTER_CONFIGS)):
                if setting := _LINE_LENGTH.search(self.files.source(config).text):
                    return int(setting[1])
        return None

    def is_code(self, path: str) -> bool:
        return path.lower().endswith((".py", ".ipynb"))

    def uses_of(self, name: str, *, attribute: bool = False, most: int = 1) -> int:
        """How often anything of this name is read in the whole project, or only as an attribute.

        It stops counting once that is more than `most`.
        """
        count = 0
        for path in self.files.mentioning(name):
            nodes = by_last_name(self[path].tree.module).get(name, ())
            reads = [node for node in nodes if isinstance(node.ctx, ast.Load)]
            count += sum(isinstance(node, ast.Attribute) for node in reads) if attribute else len(reads)
            if count > most:
                break
        return count
