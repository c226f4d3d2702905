"""One file's syntax tree, indexed for following names. It uses `ast`, which is fast enough for whole files."""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any

from promptlint.languages.python.whole_tree import whole_tree
from promptlint.model import Span
from promptlint.project.source import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Variable = tuple[ast.AST, str]
"""The scope that owns a name, and the name."""


class Module:
    """Raises `SyntaxError`, `ValueError`, `RecursionError` or `MemoryError` if the file cannot be parsed."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.path = source.path
        self.tree = whole_tree(source)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self.definitions: dict[str, list[Definition]] = defaultdict(list)
        self.imports: list[ast.alias] = []
        self.strings: list[ast.Constant | ast.JoinedStr] = []
        self._names: dict[str, list[ast.Name]] = defaultdict(list)
        self._binders: dict[str, list[ast.AST]] = defaultdict(list)
        self._declarations: dict[str, list[ast.Global | ast.Nonlocal]] = defaultdict(list)
        self._variables: dict[str, _Variables] = {}
        self._index()

    def _index(self) -> None:
        parents = self.parents
        pending: list[Any] = [self.tree]
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                (self._names if type(node.ctx) is ast.Load else self._binders)[node.id].append(node)
                continue
            if kind is ast.Constant or kind is ast.JoinedStr:
                if type(parents[node]) is not ast.JoinedStr and (kind is ast.JoinedStr or type(node.value) is str):
                    self.strings.append(node)
                if kind is ast.Constant:
                    continue
            elif kind is ast.Attribute:
                self.attributes[node.attr].append(node)
            elif kind is ast.arg:
                self._binders[node.arg].append(node)
            elif kind is ast.alias:
                self.imports.append(node)
                self._binders[bound_name(node)].append(node)
            elif kind is ast.FunctionDef or kind is ast.AsyncFunctionDef or kind is ast.ClassDef:
                self.definitions[node.name].append(node)
                self._binders[node.name].append(node)
            elif kind is ast.Global or kind is ast.Nonlocal:
                for name in node.names:
                    self._declarations[name].append(node)
            for field in node._fields:
                value = getattr(node, field, None)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST) and child._fields:
                        parents[child] = node
                        pending.append(child)
        self.strings.sort(key=_start)

    # Scopes

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> ast.AST:
        """Decorators, defaults, annotations and a comprehension's first iterable belong to the scope outside."""
        is_parameter = isinstance(node, ast.arg)
        is_walrus = isinstance(parent := self.parents.get(node), ast.NamedExpr) and parent.target is node
        inner, child = node, node
        for outer in self.ancestors(node):
            if isinstance(outer, Definition | ast.Lambda):
                is_body = child is outer.body if isinstance(outer, ast.Lambda) else isinstance(child, ast.stmt)
                if is_body or is_parameter:
                    return outer
            elif isinstance(outer, Comprehension) and not is_walrus and inner is not outer.generators[0].iter:
                return outer
            inner, child = child, outer
        return self.tree

    def variable(self, name: str, at: ast.AST) -> Variable:
        """The variable that a name stands for where `at` is written."""
        return self._of(name).owner(self.scope_of(at)), name

    def reads(self, variable: Variable) -> list[ast.Name]:
        return self._of(variable[1]).reads.get(variable[0], [])

    def writes(self, variable: Variable) -> list[ast.AST]:
        """The names, parameters, imports and definitions that give it a value."""
        return self._of(variable[1]).writes.get(variable[0], [])

    def named(self, name: str) -> list[ast.Name]:
        return self._names.get(name, [])

    def calls_of(self, name: str) -> list[ast.Call]:
        """Of a function or a method of that name."""
        callees: list[ast.expr] = [*self.named(name), *self.attributes.get(name, ())]
        parents = [self.parents[callee] for callee in callees]
        return [
            call
            for call, callee in zip(parents, callees, strict=True)
            if isinstance(call, ast.Call) and call.func is callee
        ]

    def _of(self, name: str) -> "_Variables":
        if name not in self._variables:
            self._variables[name] = _Variables(
                self, self.named(name), self._binders.get(name, []), self._declarations.get(name, [])
            )
        return self._variables[name]

    def function_around(self, node: ast.AST) -> Function | None:
        return next((outer for outer in self.ancestors(node) if isinstance(outer, Function)), None)

    def class_of_receiver(self, node: ast.AST) -> ast.ClassDef | None:
        """The class, if the node is the first parameter of one of its methods."""
        if not isinstance(node, ast.Name):
            return None
        scope, _ = self.variable(node.id, node)
        if not isinstance(scope, Function) or not self.takes_receiver(scope):
            return None
        owner, parameters = self.scope_of(scope), positional_parameters(scope)
        return owner if isinstance(owner, ast.ClassDef) and parameters and parameters[0].arg == node.id else None

    def takes_receiver(self, function: Function | ast.Lambda) -> bool:
        return (
            isinstance(function, Function)
            and isinstance(self.scope_of(function), ast.ClassDef)
            and "staticmethod" not in map(dotted, function.decorator_list)
        )

    # Places

    def span(self, node: ast.AST) -> Span:
        located: Any = next((outer for outer in (node, *self.ancestors(node)) if hasattr(outer, "lineno")), None)
        if located is None:
            return self.source.span(0, 0)
        start, end = self._position(located.lineno, located.col_offset), self._position(*_end(located))
        return self.source.span_at(*start, *end)

    def string_at(self, span: Span) -> ast.expr | None:
        """The string of which the span is the whole or, as in `"a" "b"`, a part."""
        start = self._byte_position(span.line, span.column)
        before = bisect_right(self.strings, start, key=_start)
        return next((self.strings[at] for at in range(before - 1, -1, -1) if start < _end(self.strings[at])), None)

    def expression_at(self, span: Span) -> ast.expr | None:
        place = self._byte_position(span.line, span.column) + self._byte_position(span.end_line, span.end_column)
        return self._expressions.get(place)

    @cached_property
    def _expressions(self) -> dict[tuple[int, int, int, int], ast.expr]:
        place = attrgetter("lineno", "col_offset", "end_lineno", "end_col_offset")
        return {place(node): node for node in self.parents if isinstance(node, ast.expr)}

    def _byte_position(self, line: int, column: int) -> tuple[int, int]:
        return line, len(self.source.lines[line - 1][: column - 1].encode(errors="replace"))

    def _position(self, line: int, offset: int) -> tuple[int, int]:
        return line, len(self.source.lines[line - 1].encode(errors="replace")[:offset].decode(errors="ignore")) + 1


class _Variables:
    """All the variables of one name in a file, by the scope that owns each."""

    def __init__(
        self,
        module: Module,
        reads: list[ast.Name],
        writes: list[ast.AST],
        declarations: list[ast.Global | ast.Nonlocal],
    ) -> None:
        self._module = module
        self._declared = {module.scope_of(declaration): declaration for declaration in declarations}
        self._binding = {module.scope_of(node) for node in writes} - self._declared.keys()
        self.reads: dict[ast.AST, list[ast.Name]] = defaultdict(list)
        self.writes: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        for name in reads:
            scope = module.scope_of(name)
            self.reads[self.owner(scope)].append(name)
            # In a class, `tools = tools` reads the name outside.
            if isinstance(scope, ast.ClassDef) and scope in self._binding:
                self.reads[self.owner(module.scope_of(scope))].append(name)
        for node in writes:
            self.writes[self.owner(module.scope_of(node))].append(node)

    def owner(self, first: ast.AST) -> ast.AST:
        scope, top = first, self._module.tree
        while scope is not top and not isinstance(self._declared.get(scope), ast.Global):
            if scope in self._binding and (scope is first or not isinstance(scope, ast.ClassDef)):
                return scope
            scope = self._module.scope_of(scope)
        return top


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def dotted(node: ast.AST) -> str:
    """`a.b.c` for that expression. What is not a name is left empty, so `f().c` gives `.c`."""
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else dotted(node)


def positional_parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def _start(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _end(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset
