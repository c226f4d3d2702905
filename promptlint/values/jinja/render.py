"""Follows a template's statements to the text that it sends. What cannot be decided is a choice or a hole."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from jinja2 import TemplateSyntaxError, nodes

from promptlint.errors import UnreadableError
from promptlint.values import strings
from promptlint.values.containers import item_at
from promptlint.values.jinja.expressions import Macro, Scope, apply_filter, call, evaluate
from promptlint.values.jinja.parse import MAX_BLOCK_DEPTH, TOO_DEEP, Template
from promptlint.values.types import (
    EMPTY,
    Choice,
    Const,
    Entry,
    Literal,
    Map,
    Seq,
    Str,
    TooLargeError,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    map_options,
    ready,
    truth,
)

MAX_INCLUDE_DEPTH = 8
MAX_LOOP_TURNS = 200
# Past this many statements, loops are no longer unrolled, nor macros and includes followed.
FOLLOWED_STATEMENTS = 10_000
MAX_STATEMENTS = 200_000

Load = Callable[[str, str], Str | None]
"""Given a template's name and the path of the file that names it, its text."""
Fallback = Callable[[Value, strings.Fill], Value]
"""Reads a text that jinja2 refuses."""


@dataclass
class _Inheritance:
    """A template and those that it extends, while they are rendered."""

    top_level: ChainMap[str, Value]
    blocks: dict[str, list[tuple[Template, nodes.Block]]] = field(default_factory=dict)
    """Each block's definitions, the child's first."""
    parent_name: Value | None = None
    """Set from `extends` to the end of that template, whose own output is then not sent."""


class Renderer:
    def __init__(self, load: Load, fallback: Fallback, whitespace: Mapping[str, bool]) -> None:
        self._load = load
        self._fallback = fallback
        self._whitespace = whitespace
        self._parsed: dict[Str, Template | None] = {}
        self._loaded: dict[tuple[str, str], Str | None] = {}
        self._open_files: list[str] = []
        self._open_definitions: list[nodes.Node] = []
        self._depth = self._statements = 0

    def render(self, text: Value, fill: strings.Fill, names: ChainMap[str, Value] | None = None) -> Value:
        """`names` receives what the template sets at its top level."""
        if isinstance(text, Choice):
            return map_options(text, lambda option: self.render(option, fill, names.new_child() if names else None))
        if not isinstance(text, Str):
            return text
        template = self._parse(text)
        if template is None:
            return self._fallback(text, fill)
        names = ChainMap() if names is None else names
        return self._template(Scope(template, names, fill), _Inheritance(names))

    def _parse(self, text: Str) -> Template | None:
        if text not in self._parsed:
            try:
                has_literal = any(isinstance(part, Literal) for part in text.parts)
                self._parsed[text] = Template(text, self._whitespace) if has_literal else None
            except TemplateSyntaxError:
                self._parsed[text] = None
        return self._parsed[text]

    def _find(self, name: Value, scope: Scope) -> Str | None:
        """Of a list of names, the first that exists. None for a template that would include itself."""
        if len(self._open_files) > MAX_INCLUDE_DEPTH or self._statements > FOLLOWED_STATEMENTS:
            return None
        for candidate in [item.value for item in name.items] if isinstance(name, Seq) else [name]:
            key = (constant(candidate) or "", scope.template.first.location.source.path)
            if not key[0]:
                return None
            if key not in self._loaded:
                self._loaded[key] = self._load(*key)
            if (text := self._loaded[key]) and isinstance(whole := text.parts[0], Literal):
                return None if whole.location.source.path in self._open_files else text
        return None

    def _template(self, scope: Scope, inheritance: _Inheritance) -> Value:
        template = scope.template
        for block in template.tree.find_all(nodes.Block):
            inheritance.blocks.setdefault(block.name, []).append((template, block))
        self._open_files.append(template.first.location.source.path)
        parts: list[Value] = [self._body(template.tree.body, scope, inheritance)]
        if (name := inheritance.parent_name) is not None:
            inheritance.parent_name = None
            text = self._find(name, scope)
            if parent := text and self._parse(text):
                parts.append(self._template(scope._replace(template=parent), inheritance))
            else:
                # A parent that we cannot see may use any of the blocks.
                parts.append(scope.hole(_tag("extends", name)))
                for node in template.tree.body:
                    if isinstance(node, nodes.Block):
                        parts.append(strings.optional(self._block(node.name, 0, scope, inheritance)))
        self._open_files.pop()
        return concat(parts)

    def _body(self, body: Iterable[nodes.Node], scope: Scope, inheritance: _Inheritance) -> Str:
        self._depth += 1
        if self._depth > MAX_BLOCK_DEPTH + 1:
            raise UnreadableError(TOO_DEEP)
        parts = []
        for node in body:
            self._statements += 1
            if self._statements > MAX_STATEMENTS:
                raise TooLargeError(f"a template is past the limit of {MAX_STATEMENTS:,} statements")
            if inheritance.parent_name is None or not isinstance(node, nodes.Output | nodes.Block):
                parts.append(self._statement(node, scope, inheritance))
        self._depth -= 1
        return concat(parts)

    def _statement(self, node: nodes.Node, scope: Scope, inheritance: _Inheritance) -> Value:
        unknown = scope.hole("{% … %}")

        def captured(body: list[nodes.Node]) -> Str:
            return self._body(body, scope.inner({}), _Inheritance(inheritance.top_level, inheritance.blocks))

        match node:
            case nodes.Output():
                return concat(part for child in node.nodes for part in self._output(child, scope))
            case nodes.If():
                return self._if(node, scope, inheritance)
            case nodes.For():
                return self._for(node, scope, inheritance)
            case nodes.Block():
                outer = scope if node.scoped else scope._replace(names=inheritance.top_level)
                return self._block(node.name, 0, outer, inheritance)
            case nodes.Include():
                name = evaluate(node.template, scope, unknown)
                return self._include(name, node.with_context, scope, {}) or scope.hole(_tag("include", name))
            case nodes.With():
                names: dict[str, Value] = {}
                for target, value in zip(node.targets, node.values, strict=True):
                    names |= _unpack(target, evaluate(value, scope, unknown), unknown)
                return self._body(node.body, scope.inner(names), inheritance)
            case nodes.Scope() | nodes.ScopedEvalContextModifier():
                return self._body(node.body, scope.inner({}), inheritance)
            case nodes.FilterBlock():
                return _filtered(node.filter, captured(node.body), scope, unknown)
            case nodes.CallBlock():
                return call(node.call, scope, unknown, self._macro(node, scope, inheritance))
            case nodes.Extends():
                inheritance.parent_name = evaluate(node.template, scope, unknown)
            case nodes.Assign():
                scope.names.update(_unpack(node.target, evaluate(node.node, scope, unknown), unknown))
            case nodes.AssignBlock():
                text = _filtered(node.filter, captured(node.body), scope, unknown)
                scope.names.update(_unpack(node.target, text, unknown))
            case nodes.Macro():
                scope.names[node.name] = self._macro(node, scope, inheritance)
            case nodes.Import() | nodes.FromImport():
                scope.names.update(self._import(node, scope, unknown))
        return EMPTY

    def _output(self, node: Any, scope: Scope) -> Iterator[Value]:
        """The node is one of the tuples that `parse` writes in place of text and of placeholders."""
        start, end, *expression = node.items
        if expression:
            hole = scope.template.hole(start.value, end.value)
            value = evaluate(expression[0], scope, hole)
            yield scope.text(map_options(value, lambda option: hole if isinstance(option, Macro) else option))
            return
        for part in scope.template.parts_between(start.value, end.value):
            # A choice here is text that the program adds to the template on some paths.
            yield self.render(part, scope.fill, scope.names.new_child()) if isinstance(part, Choice) else part

    def _if(self, node: nodes.If, scope: Scope, inheritance: _Inheritance) -> Value:
        bodies = []
        for branch in (node, *node.elif_):
            holds = truth(evaluate(branch.test, scope, scope.hole("{% if %}")))
            if holds is not False:
                bodies.append(branch.body)
            if holds:
                break
        else:
            bodies.append(node.else_)
        if len(bodies) == 1:
            return self._body(bodies[0], scope, inheritance)
        # Each branch starts from the same state. Afterwards, a variable holds what any of them set.
        parent_name = inheritance.parent_name
        texts, parent_names, assigned = [], [], []
        for body in bodies:
            inheritance.parent_name = parent_name
            inner = scope.inner({})
            texts.append(self._body(body, inner, inheritance))
            parent_names.append(inheritance.parent_name)
            assigned.append(inner.names.maps[0])
        if len(set(parent_names)) > 1:
            inheritance.parent_name = scope.hole("{% extends %}")
        for name in {name: None for names in assigned for name in names}:
            before = scope.names.get(name) or scope.fill(name) or scope.hole(f"{{{{ {name} }}}}")
            scope.names[name] = choice(names.get(name, before) for names in assigned)
        return choice(text if text.parts else EMPTY for text in texts)

    def _for(self, node: nodes.For, scope: Scope, inheritance: _Inheritance) -> Value:
        unknown = scope.hole("{% for %}")
        turns = self._known_turns(node, scope, unknown)
        if turns is None:
            names = _unpack(node.target, unknown, unknown) | {"loop": unknown}
            body = self._body(node.body, scope.inner(names), inheritance)
            return choice((body, self._body(node.else_, scope.inner({}), inheritance) if node.else_ else EMPTY))
        if not turns:
            return self._body(node.else_, scope.inner({}), inheritance)
        return concat(
            self._body(node.body, scope.inner(names | {"loop": _loop(index, len(turns), unknown)}), inheritance)
            for index, names in enumerate(turns)
        )

    def _known_turns(self, node: nodes.For, scope: Scope, unknown: Unknown) -> list[dict[str, Value]] | None:
        """The loop's variables on each turn, if every turn is certain."""
        listed = evaluate(node.iter, scope, unknown)
        if not isinstance(listed, Seq) or not listed.is_exact or listed.unordered or len(listed.items) > MAX_LOOP_TURNS:
            return None
        if self._statements > FOLLOWED_STATEMENTS or any(node.find_all((nodes.Break, nodes.Continue))):
            return None
        turns = [_unpack(node.target, item.value, unknown) for item in listed.items]
        passes = [truth(evaluate(node.test, scope.inner(names), unknown)) if node.test else True for names in turns]
        return None if None in passes else [names for names, passed in zip(turns, passes, strict=True) if passed]

    def _block(self, name: str, level: int, scope: Scope, inheritance: _Inheritance) -> Value:
        """Level 0 is the definition that overrides the rest, and `super()` is the next level."""
        definitions = inheritance.blocks[name]
        unknown = scope.hole("{{ super() }}")
        if level >= len(definitions):
            return unknown
        template, block = definitions[level]
        parent = Macro(lambda *_: self._block(name, level + 1, scope, inheritance), unknown.location)
        inner = scope._replace(template=template).inner({"super": parent})
        return self._definition(block, inner, inheritance) or unknown

    def _macro(self, node: nodes.Macro | nodes.CallBlock, scope: Scope, inheritance: _Inheritance) -> Macro:
        unknown = scope.hole("{% macro %}")

        def expand(arguments: list[Value], keywords: dict[str, Value]) -> Value:
            parameters = [parameter.name for parameter in node.args]
            given = dict(zip(parameters, arguments, strict=False)) | keywords
            inner = scope.inner(dict.fromkeys(parameters, unknown) | given)
            for name, default in zip(parameters[len(parameters) - len(node.defaults) :], node.defaults, strict=True):
                if name not in given:
                    inner.names[name] = evaluate(default, inner, unknown)
            return self._definition(node, inner, inheritance) or unknown

        return Macro(expand, unknown.location)

    def _definition(
        self, node: nodes.Block | nodes.Macro | nodes.CallBlock, scope: Scope, inheritance: _Inheritance
    ) -> Str | None:
        """The body of a block or macro. None where it calls itself."""
        if any(node is outer for outer in self._open_definitions) or self._statements > FOLLOWED_STATEMENTS:
            return None
        self._open_definitions.append(node)
        text = self._body(node.body, scope, _Inheritance(inheritance.top_level, inheritance.blocks))
        self._open_definitions.pop()
        return text

    def _include(self, name: Value, with_context: bool, scope: Scope, exported: dict[str, Value]) -> Value | None:
        text = self._find(name, scope)
        if text is None:
            return None
        if with_context:
            return self.render(text, scope.fill, scope.names.new_child(exported))
        return self.render(text, lambda name: None, ChainMap(exported))

    def _import(self, node: nodes.Import | nodes.FromImport, scope: Scope, unknown: Unknown) -> dict[str, Value]:
        exported: dict[str, Value] = {}
        self._include(evaluate(node.template, scope, unknown), node.with_context, scope, exported)
        if isinstance(node, nodes.Import):
            entries = {name: Entry(ready(value), unknown.location) for name, value in exported.items()}
            return {node.target: Map(entries, unknown.location)}
        aliases = [name if isinstance(name, tuple) else (name, name) for name in node.names]
        return {alias: exported.get(name, unknown) for name, alias in aliases}


def _unpack(target: nodes.Node, value: Value, unknown: Unknown) -> dict[str, Value]:
    if isinstance(target, nodes.Name):
        return {target.name: value}
    names: dict[str, Value] = {}
    for position, part in enumerate(target.items if isinstance(target, nodes.Tuple) else ()):
        item = item_at(value, Const(position), unknown.location) if isinstance(value, Seq) else unknown
        names |= _unpack(part, item, unknown)
    return names


def _loop(index: int, length: int, unknown: Unknown) -> Map:
    fields = {"index": index + 1, "index0": index, "first": index == 0, "last": index == length - 1, "length": length}
    return Map({name: Entry(ready(Const(value)), unknown.location) for name, value in fields.items()}, unknown.location)


def _filtered(node: nodes.Node | None, text: Value, scope: Scope, unknown: Unknown) -> Value:
    """Applies the chain of filters in `{% filter a | b %}` to a block's text."""
    if not isinstance(node, nodes.Filter):
        return text
    return apply_filter(node, _filtered(node.node, text, scope, unknown), scope, unknown)


def _tag(keyword: str, name: Value) -> str:
    return f'{{% {keyword} "{constant(name) or "…"}" %}}'
