"""What is learned when code looks into a value that holds the subject: by key, by attribute, or with a method."""

import ast
import json

from promptlint.languages.python.escape.flow import Flow, State
from promptlint.languages.python.escape.library import (
    KEEPS_TEXT,
    PATH_CALLS,
    PATH_TESTS,
    READING_CALLS,
    SEARCHES_TEXT,
)
from promptlint.languages.python.escape.module import Module, dotted
from promptlint.languages.python.escape.routes import (
    Mark,
    Route,
    after_attribute,
    after_iterating,
    after_key,
    is_sealed,
    is_text,
    unordered,
)
from promptlint.languages.uses import Use

_CONTAINER_METHODS = frozenset(
    {"get", "pop", "setdefault", "update", "items", "values", "keys", "copy", "popitem", "clear", "append", "extend"}
    | {"insert", "remove", "sort", "reverse", "index", "count", "add", "discard", "model_copy"}
)


class Parts(Flow):
    def subscript(self, state: State, node: ast.Subscript) -> None:
        route = state.route
        if is_text(route):
            self.escape(state)
            self.follow(state.at(node))
        elif isinstance(node.slice, ast.Slice):
            is_whole = not (node.slice.lower or node.slice.upper or node.slice.step)
            if self.is_around_subject(route) and not is_whole:
                self.look_up(state.at(node))
            self.follow(state.at(node, route if is_whole else unordered(route)))
        elif isinstance(node.ctx, ast.Del) and self.subject.kind == "object":
            self.set_key(state.at(node), None)
        elif isinstance(node.ctx, ast.Store) and not isinstance(state.module.parents[node], ast.AugAssign):
            self.set_key(state.at(node), self.program.constant(state.module, node.slice))
        elif route[0] in (Mark.TOOL, Mark.RESULT):
            self.follow(state.at(node))
        else:
            self.take(state.at(node), self.program.constant(state.module, node.slice))

    def take(self, state: State, key: str | int | None) -> None:
        """`state.node` takes the entry of this key from a value that has `state.route`."""
        route = state.route
        if self.subject.kind == "item" and self.is_around_subject(route):
            if not (isinstance(key, int) and isinstance(route[0], int) and 0 <= key < route[0]):
                self.look_up(state)
        else:
            self._arrive(state, after_key(route, key))

    def _arrive(self, state: State, routes: list[Route]) -> None:
        for route in routes:
            if not route and self.subject.kind == "text":
                self.report(Use("takes", state.module.span(state.node)))
            if route or self.subject.kind == "text":
                self.follow(state.at(state.node, route))
            elif self.subject.kind == "key":
                self.look_up(state)

    def set_key(self, state: State, key: str | int | None) -> None:
        if not is_sealed(state.route):
            is_replaced = len(state.route) == 1 and state.route[0] in (key, Mark.ENTRY)
            if self.subject.kind == "item" and is_replaced:
                self.look_up(state)
            self.report(Use("replaces" if is_replaced else "sets", state.module.span(state.node), str(key or "")))

    def iterate(self, state: State) -> list[Route]:
        route = state.route
        if is_text(route) or route[0] is Mark.FILE:
            self.escape(state)
            return []
        if self.is_around_subject(route):
            if self.subject.kind == "key":
                self.escape(state)
            elif self._names_the_item(state):
                self.look_up(state)
        return after_iterating(route)

    def _names_the_item(self, state: State) -> bool:
        """Code that goes through a list of tools, in a file that spells a tool's name again, may pick that tool."""
        return any(
            isinstance(string, ast.Constant)
            and string.value == self.subject.name
            and not self.subject.span.contains(state.module.span(string))
            and not isinstance(state.module.parents[string], ast.Dict | ast.keyword)
            for string in state.module.strings
        )

    def attribute(self, state: State, node: ast.Attribute) -> None:
        call = state.module.parents[node]
        if isinstance(call, ast.Call) and call.func is node:
            self._method(state.at(call), call, node.attr)
        elif isinstance(node.ctx, ast.Store):
            self.set_key(state.at(node, state.route[1:] if state.route[:1] == (Mark.TOOL,) else state.route), node.attr)
        elif is_text(state.route):
            self.escape(state)
        else:
            self.take_attribute(state.at(node), node.attr)

    def take_attribute(self, state: State, name: str) -> None:
        self._arrive(state, after_attribute(state.route, name))

    def _method(self, state: State, call: ast.Call, name: str) -> None:
        route = state.route
        if is_text(route):
            self._text_method(state, call, name)
        elif route[0] is Mark.FILE:
            if name in READING_CALLS:
                self.follow(state.at(call, (Mark.TEXT, *route[1:])))
            elif name in PATH_CALLS:
                self.follow(state)
            elif name not in PATH_TESTS:
                self.escape(state)
        elif route[0] in (Mark.TOOL, Mark.HOST, Mark.MODULE, Mark.RESULT, Mark.FIELD):
            self.take_attribute(state.at(call.func), name)
            # An agent or a chain that is set up step by step, as in `model.bind_tools(tools).with_retry()`.
            if route[0] is Mark.HOST and name.startswith(("with_", "bind", "clone", "partial", "compile")):
                self.follow(state)
        elif name in _CONTAINER_METHODS:
            self._container_method(state, call, name)
        elif name in ("model_dump", "dict", "_asdict", "to_dict"):
            self.follow(state)
        else:
            self.take_attribute(state.at(call.func), name)

    def _text_method(self, state: State, call: ast.Call, name: str) -> None:
        if name in ("replace", "translate", "split"):
            self.report(Use("rewrites", state.module.span(call)))
        separator = self.program.constant(state.module, call.args[0]) if call.args else "\n"
        if name in ("split", "splitlines") and str(separator).isspace():
            self.escape(state)
            if _is_read_by_position(state.module, call):
                self.report(Use("searches", state.module.span(call), str(separator)))
        elif name in SEARCHES_TEXT and call.args:
            self.search(state, call.args[0])
        elif name not in KEEPS_TEXT:
            self.escape(state)
        if name.endswith(("split", "partition", "splitlines")):
            self.follow(state.at(call, (Mark.ITEM, *state.route)))
        elif name in KEEPS_TEXT or name.startswith(("replace", "remove")):
            self.follow(state)
        elif name.endswith(("find", "index")):
            self.escape(state)

    def search(self, state: State, needle: ast.AST) -> None:
        """Code looks for `needle` in the text."""
        written = self.program.constant(state.module, needle)
        if isinstance(written, str):
            self.report(Use("searches", state.module.span(state.node), written))
        elif isinstance(needle, ast.Tuple | ast.JoinedStr | ast.BinOp):
            # For `"{" + key + "}"`, the parts that are written out are enough to tell that a marker is kept.
            parts = [part for part in ast.walk(needle) if isinstance(part, ast.Constant) and part.value]
            for part in parts:
                self.search(state, part)
            if not parts:
                self.look_up(state)
        else:
            self.look_up(state)

    def _container_method(self, state: State, call: ast.Call, name: str) -> None:
        route = state.route
        key = self.program.constant(state.module, call.args[0]) if call.args else None
        if self.subject.kind == "object" and name in ("update", "append", "extend", "insert", "add", "pop"):
            self.set_key(state, None)
        if name in ("get", "pop", "setdefault"):
            if name == "setdefault":
                self.set_key(state, key)
            if not self._changes_nothing(state, call, key):
                self.take(state, key)
        elif name == "update":
            self.merge(state, call)
        elif name in ("values", "items", "popitem", "keys"):
            if self.is_around_subject(route):
                self.escape(state)
            pair = () if name == "values" else (1,)
            for inner in after_key(route, None) if name != "keys" else ():
                self.follow(state.at(call, (*pair, *inner) if name == "popitem" else (Mark.ITEM, *pair, *inner)))
        elif name in ("copy", "model_copy"):
            self.follow(state)
        elif name in ("insert", "remove", "sort", "reverse", "index"):
            if self.subject.kind == "item" and self.is_around_subject(route) and name in ("remove", "index"):
                self.look_up(state)
            if isinstance(call.func, ast.Attribute) and unordered(route) != route:
                self.put_in(state.at(call.func.value, unordered(route)))

    def _changes_nothing(self, state: State, call: ast.Call, key: str | int | None) -> bool:
        """For `schema.get("required", [])` and `schema.pop("title", None)`, which work alike without the key."""
        if self.subject.kind != "key" or key != self.subject.name or not self.is_around_subject(state.route):
            return False
        parent = state.module.parents[call]
        if len(call.args) == 2:
            return isinstance(parent, ast.Expr) or _as_json(call.args[1]) == self.subject.value
        is_fallback = isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or) and parent.values[0] is call
        is_get = isinstance(call.func, ast.Attribute) and call.func.attr == "get"
        return is_get and is_fallback and self.subject.value in ("[]", "{}", "false", "0", "null", '""')

    def merge(self, state: State, addition: ast.AST) -> None:
        """Notes the keys that a dict, `dict(…)` or `update(…)` sets in the value."""
        if isinstance(addition, ast.Call):
            for keyword in addition.keywords:
                self.set_key(state, keyword.arg)
            for argument in addition.args:
                self.merge(state, argument)
        elif isinstance(addition, ast.Dict):
            for key in filter(None, addition.keys):
                self.set_key(state, self.program.constant(state.module, key))
        elif isinstance(addition, ast.Name) and addition is not state.node:
            for meaning in self.program.meanings(state.module, addition):
                if isinstance(meaning, tuple) and isinstance(meaning.node, ast.Dict):
                    for key in filter(None, meaning.node.keys):
                        self.set_key(state, self.program.constant(meaning.module, key))

    def compare(self, state: State, node: ast.Compare) -> None:
        operands = [node.left, *node.comparators]
        index = next(index for index, operand in enumerate(operands) if operand is state.node)
        operator, other = (node.ops[index - 1], operands[index - 1]) if index else (node.ops[0], operands[1])
        route, state = state.route, state.at(node)
        if isinstance(operator, ast.Is | ast.IsNot) or is_sealed(route) or Mark.TOOL in route or Mark.RESULT in route:
            return
        is_searched = index > 0 and isinstance(operator, ast.In | ast.NotIn)
        if is_text(route):
            if is_searched or self.program.constant(state.module, other):
                self.search(state, other)
            elif not isinstance(other, ast.Constant):
                self.escape(state)
        elif is_searched:
            key = self.program.constant(state.module, other)
            if (route[-1] == key and (len(route) == 1 or route[-2] is Mark.DEEP) and self.subject.kind == "key") or (
                self.is_around_subject(route) and key is None
            ):
                self.look_up(state)
        elif not (isinstance(other, ast.Constant) or _as_json(other) in ("[]", "{}")) and route[0] is not Mark.FILE:
            # As a test does, with what it expects.
            self.look_up(state)


def _is_read_by_position(module: Module, lines: ast.Call) -> bool:
    """Whether code counts on how many there are. There is always a first and a last."""
    parent = module.parents[lines]
    targets = parent.targets if isinstance(parent, ast.Assign) else []
    if not all(isinstance(target, ast.Name) for target in targets):
        return True
    reads = [read for target in targets for read in module.reads(module.variable(dotted(target), target))]
    users = [module.parents[node] for node in (lines, *reads)]
    return any(isinstance(user, ast.Subscript) and _as_json(user.slice) not in ("0", "-1", None) for user in users)


def _as_json(node: ast.AST) -> str | None:
    try:
        return json.dumps(ast.literal_eval(node))
    except (ValueError, TypeError):
        return None
