"""A file's syntax tree, with offsets into its text."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from promptlint.languages.python.outline import Outline
from promptlint.languages.python.whole_tree import whole_tree
from promptlint.languages.splice import NotEditableError
from promptlint.model import Span
from promptlint.project.source import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef
Scope = Function | ast.Module
Container = ast.Call | ast.List | ast.Tuple | ast.Dict

_BRACKET_OR_COMMA = re.compile(r"[(),]")
_NAMES_IN_SCOPE = WeakKeyDictionary[ast.AST, dict[str, list[ast.Name | ast.Attribute]]]()


class Range(NamedTuple):
    start: int
    end: int

    def contains(self, other: "Range") -> bool:
        return self.start <= other.start and other.end <= self.end


class Brackets(NamedTuple):
    """What stands between a pair of brackets."""

    inside: Range
    items: list[Range]
    has_last_comma: bool


class Tree:
    def __init__(self, source: Source) -> None:
        """Raises `NotEditableError` if the interpreter that runs promptlint cannot parse the file."""
        self.source, self.text = source, source.text
        try:
            self.module = whole_tree(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise NotEditableError("the Python that runs promptlint cannot parse this file") from None
        self.code = Outline(source).code
        """As long as the text. A string is `"~~~"`, a comment is spaces, and every bracket is round."""

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.module) for child in ast.iter_child_nodes(node)}

    @cached_property
    def quote(self) -> str:
        """The kind that most of the file's short strings have."""
        text = self.text
        openings = [text[found.start() : found.start() + 3] for found in re.finditer(r'"~*"', self.code)]
        kinds = [opening[0] for opening in openings if opening not in ('"""', "'''")]
        return "'" if kinds.count("'") > kinds.count('"') else '"'

    @cached_property
    def longest_line(self) -> int:
        """Long strings and comments do not count."""
        return max((len(line.rstrip()) for line in self.code.split("\n") if "~" * 50 not in line), default=0)

    @cached_property
    def step(self) -> str:
        """The indentation of its first block."""
        first_block = re.search(r"(?m)^\S.*: *\n(?: *\n)*([ \t]+)\S", self.code)
        return first_block[1] if first_block else "    "

    @cached_property
    def calls_by_name(self) -> dict[str, list[ast.Call]]:
        calls: dict[str, list[ast.Call]] = {}
        for node in self.parents:
            if isinstance(node, ast.Call):
                calls.setdefault(called_name(node), []).append(node)
        return calls

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> Scope:
        return next(above for above in self.ancestors(node) if isinstance(above, Scope))

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(above for above in (node, *self.ancestors(node)) if isinstance(above, ast.stmt))

    def siblings(self, statement: ast.stmt) -> list[ast.stmt]:
        blocks = (value for _, value in ast.iter_fields(self.parents[statement]) if isinstance(value, list))
        return next(block for block in blocks if statement in block)

    def range(self, node: ast.expr | ast.stmt | ast.keyword | ast.alias) -> Range:
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return Range(self._offset(node.lineno, node.col_offset), end)

    def range_with_parentheses(self, node: ast.expr) -> Range:
        """The parentheses that only group the expression are part of it, but those of a call are not."""
        start, end = self.range(node)
        parent = self.parents[node]
        first = self.brackets(parent).inside.start if isinstance(parent, ast.Call) and node in parent.args else 0
        while True:
            before = len(self.code[:start].rstrip()) - 1
            after = len(self.code) - len(self.code[end:].lstrip())
            if before < first or self.text[before] != "(" or self.text[after : after + 1] != ")":
                return Range(start, end)
            start, end = before, after + 1

    def written(self, node: ast.expr) -> str:
        return self.text[slice(*self.range(node))]

    def expression_around(self, span: Span) -> ast.expr:
        """The smallest expression that covers the span. An f-string counts as one, with all that is in it."""
        wanted = Range(*self.source.offsets(span))
        found: ast.expr | None = None
        pending: list[ast.AST] = [self.module]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.stmt) and not first_line(node) <= span.line <= last_line(node):
                continue
            if isinstance(node, ast.expr):
                if not self.range(node).contains(wanted):
                    continue
                found = node
            if not isinstance(node, ast.JoinedStr):
                pending += ast.iter_child_nodes(node)
        if found is None:
            raise NotEditableError
        return found

    def expression_at(self, span: Span) -> ast.expr:
        """For an assignment, as in `request["system"] = text`, it is the value."""
        wanted = self.source.offsets(span)
        for node in self._by_first_line.get(span.line, ()):
            if isinstance(node, ast.Assign) and wanted in (self.range(node), self.range(node.targets[0])):
                return node.value
            if isinstance(node, ast.expr) and self.range(node) == wanted:
                return node
        raise NotEditableError

    def decorator_at(self, span: Span) -> ast.expr | None:
        """The one that opens the span, as it does the definition of a decorated function."""
        nodes = (node for node in self._by_first_line.get(span.line, ()) if isinstance(node, ast.expr))
        return next((node for node in nodes if node in getattr(self.parents[node], "decorator_list", ())), None)

    @cached_property
    def _by_first_line(self) -> dict[int, list[ast.AST]]:
        """Outermost first. Before Python 3.12, what is inside an f-string has no true place, so it is left out."""
        lines: dict[int, list[ast.AST]] = {}
        pending: list[ast.AST] = [self.module]
        while pending:
            node = pending.pop()
            lines.setdefault(getattr(node, "lineno", 0), []).append(node)
            pending += () if isinstance(node, ast.JoinedStr) else ast.iter_child_nodes(node)
        return lines

    def brackets(self, node: Container) -> Brackets:
        start, end = self.range(node)
        opening = self.code.index("(", self.range(node.func).end) if isinstance(node, ast.Call) else start
        depth, edges = 0, [opening]
        for match in _BRACKET_OR_COMMA.finditer(self.code, opening + 1, end - 1):
            depth += {"(": 1, ")": -1, ",": 0}[match[0]]
            if match[0] == "," and not depth:
                edges.append(match.start())
        items = []
        for before, after in zip(edges, [*edges[1:], end - 1], strict=True):
            code = self.code[before + 1 : after]
            if code.strip():
                items.append(Range(after - len(code.lstrip()), before + 1 + len(code.rstrip())))
        return Brackets(Range(opening + 1, end - 1), items, has_last_comma=bool(items) and len(items) < len(edges))

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.text.rfind("\n", 0, offset) + 1 : offset].strip()

    def _offset(self, line: int, byte_column: int) -> int:
        column = len(self.source.lines[line - 1].encode()[:byte_column].decode(errors="ignore"))
        return self.source.offset(line, column + 1)


@lru_cache(maxsize=8)
def tree_of(path: str, text: str) -> Tree:
    """The alternatives of a fix, and the requests of a file, all start from the same tree."""
    return Tree(Source(path, text))


def first_line(statement: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return decorators[0].lineno if decorators else statement.lineno


def last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


def loads(within: ast.AST, name: str) -> list[ast.expr]:
    """Where a name, or a dotted one such as `self.system`, is read."""
    return [node for node in _named(within, name) if isinstance(node.ctx, ast.Load)]


def stores(within: ast.AST, name: str) -> list[ast.expr]:
    return [node for node in _named(within, name) if not isinstance(node.ctx, ast.Load)]


def _named(within: ast.AST, name: str) -> Iterator[ast.Name | ast.Attribute]:
    for node in by_last_name(within).get(name.rpartition(".")[2], ()):
        if ast.unparse(node) == name if isinstance(node, ast.Attribute) else node.id == name:
            yield node


def by_last_name(within: ast.AST) -> dict[str, list[ast.Name | ast.Attribute]]:
    """Its variables and attributes. Each fix in a file asks about the same scopes, so those are walked once."""
    if (index := _NAMES_IN_SCOPE.get(within)) is None:
        index = {}
        for node in ast.walk(within):
            if isinstance(node, ast.Name | ast.Attribute):
                index.setdefault(node.id if isinstance(node, ast.Name) else node.attr, []).append(node)
        if isinstance(within, Scope):
            _NAMES_IN_SCOPE[within] = index
    return index


def parameters(scope: Scope) -> dict[str, tuple[ast.expr | None, ast.expr | None]]:
    """Each one's annotation and default, in order."""
    if isinstance(scope, ast.Module):
        return {}
    signature = scope.args
    positional = [*signature.posonlyargs, *signature.args]
    defaults = [*[None] * (len(positional) - len(signature.defaults)), *signature.defaults, *signature.kw_defaults]
    named = zip([*positional, *signature.kwonlyargs], defaults, strict=True)
    variadic = {argument.arg: (None, None) for argument in (signature.vararg, signature.kwarg) if argument}
    return {argument.arg: (argument.annotation, default) for argument, default in named} | variadic


def only_assignment(tree: Tree, scope: ast.AST, name: str) -> ast.Assign | ast.AnnAssign | None:
    """The statement that gives the name its value, if nothing else in the scope does."""
    targets = stores(scope, name)
    statement = tree.parents[targets[0]] if len(targets) == 1 else None
    is_plain = isinstance(statement, ast.AnnAssign) or (isinstance(statement, ast.Assign) and not statement.targets[1:])
    return statement if is_plain and isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value else None


def called_name(call: ast.Call) -> str:
    """The last name in the callee."""
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")
