"""What code does with the tool calls in a model's reply.

The reply is followed through the whole project. Any use that is not understood ends the search with no verdict:
calling a tool unused when it is used would be a false alarm.
"""

import ast

from promptlint.languages.python.escape.branches import has_default, otherwise, refuses
from promptlint.languages.python.escape.calls import Slot
from promptlint.languages.python.escape.flow import State
from promptlint.languages.python.escape.library import Frameworks, Role, only_reports
from promptlint.languages.python.escape.module import Function, Module, last_name
from promptlint.languages.python.escape.program import Place, Program, as_class
from promptlint.languages.python.escape.routes import Mark, Route
from promptlint.languages.python.escape.trace import Trace
from promptlint.languages.uses import Subject, Use
from promptlint.model import Dispatch, Span
from promptlint.recognize.replies import CALL_WORDS, KEYS_WITHOUT_CALLS, TEXT_KEYS

REPLY: Route = (Mark.DEEP, "name")
"""The reply, or anything in it that may hold a tool call."""
CHOICE: Route = (Mark.DEEP, "choices")
"""The same within the choices of a chat completion, where `content` is only the text."""
ARGUMENTS: Route = (Mark.DEEP, "arguments")
NAME: Route = ()
MESSAGE: Route = (Mark.TEXT, "message")
"""A text that has the name in it."""

_ROUTE_AFTER: dict[object, Route] = {
    "name": NAME,
    "choices": CHOICE,
    "input": ARGUMENTS,
    "arguments": ARGUMENTS,
    "args": ARGUMENTS,
}


class _NotUnderstood(Exception):
    pass


def dispatch_of(program: Program, frameworks: Frameworks, call: Span) -> Dispatch | None:
    module = program.module(call.path)
    node = module.expression_at(call) if module else None
    if module is None or not isinstance(node, ast.Call):
        return None
    trace = _ReplyTrace(program, Subject("text", call), frameworks)
    try:
        trace.follow(State(module, node, REPLY))
        trace.run()
        verdict = trace.verdict()
        # A function of the project sees the reply before its caller does.
        callees = program.meanings(module, node.func) if verdict else []
    except (_NotUnderstood, RecursionError):
        return None
    is_wrapped = any(isinstance(callee, Place) and isinstance(callee.node, Function) for callee in callees)
    return None if is_wrapped or program.corpus.consulted.unread else verdict


class _ReplyTrace(Trace):
    def __init__(self, program: Program, subject: Subject, frameworks: Frameworks) -> None:
        super().__init__(program, subject, frameworks)
        self._handled: set[str] = set()
        self._dispatchers: list[Span] = []
        self._guards: set[ast.AST] = set()
        """The statements that run only for some names, and the calls of a handler that was looked up."""
        self._argument_uses: list[State] = []
        self._modules: set[Module] = set()
        self._reads_text = False
        self._shows_calls = False

    def verdict(self) -> Dispatch | None:
        # Code that takes the arguments whatever the name is may be how the remaining tools are run.
        if not all(map(self._is_guarded, self._argument_uses)):
            return None
        if self._dispatchers:
            return Dispatch(min(self._dispatchers), reads_calls=True, handled=tuple(sorted(self._handled)))
        speaks_of_calls = any(word in module.source.text for module in self._modules for word in CALL_WORDS)
        is_unread = self._reads_text and not (self._shows_calls or speaks_of_calls)
        return Dispatch(self.subject.span, reads_calls=False) if is_unread else None

    def _is_guarded(self, state: State) -> bool:
        places = [(state.module, state.node), *((caller.module, caller.call) for caller in state.callers)]
        return any(not self._guards.isdisjoint((node, *module.ancestors(node))) for module, node in places)

    # Where the reply goes

    def report(self, use: Use) -> None:
        if use.kind not in ("sets", "replaces", "takes"):
            raise _NotUnderstood

    def escape(self, state: State) -> None:
        self._shows_calls = True
        if only_reports(state.module, state.node):
            return
        if state.route[-2:] == ARGUMENTS:
            self._argument_uses.append(state)
        elif state.route != MESSAGE or not self._is_guarded(state):
            raise _NotUnderstood

    def take(self, state: State, key: str | int | None) -> None:
        if state.route == ARGUMENTS:
            self._argument_uses.append(state)
        elif state.route not in (REPLY, CHOICE):
            super().take(state, key)
        elif key in KEYS_WITHOUT_CALLS or (key == "content" and state.route == CHOICE):
            self._reads_text |= key in TEXT_KEYS or key == "content"
        else:
            route = _ROUTE_AFTER.get(key, state.route)
            self._shows_calls |= route in (NAME, ARGUMENTS)
            self.follow(state.at(state.node, route))

    def take_attribute(self, state: State, name: str) -> None:
        if state.route in (REPLY, CHOICE, ARGUMENTS):
            self.take(state, name)
        else:
            super().take_attribute(state, name)

    def give_back(self, state: State, function: Function | ast.Lambda) -> None:
        """A function that nothing here calls gives the reply to code that we cannot see."""
        is_called = state.callers or (isinstance(function, Function) and self.program.calls_named(function.name))
        is_history = "content" in state.route or state.route == MESSAGE
        if not (is_called or is_history):
            raise _NotUnderstood
        super().give_back(state, function)

    def give_to_framework(self, state: State, call: ast.AST, callee: ast.expr, slot: Slot, role: Role) -> None:
        if role is not Role.SENDS and not self.frameworks.labels_result(last_name(callee)):
            self.escape(state.at(call))

    # What is done with the name

    def visit(self, state: State) -> None:
        if self.program.corpus.consulted.unread:
            raise _NotUnderstood
        self._modules.add(state.module)
        parent = state.module.parents[state.node]
        if state.route != NAME:
            super().visit(state)
        elif isinstance(parent, ast.Compare):
            self._compare(state, parent)
        elif isinstance(parent, ast.Match):
            self._match_cases(state.module, parent)
        elif isinstance(parent, ast.Subscript) and parent.slice is state.node:
            self._look_up_handler(state.module, parent, parent.value)
        elif isinstance(parent, ast.Call) and isinstance(parent.func, ast.Attribute) and parent.func.attr == "get":
            if len(parent.args) > 1:
                raise _NotUnderstood
            self._look_up_handler(state.module, parent, parent.func.value)
        elif isinstance(parent, ast.FormattedValue | ast.BinOp) or (
            isinstance(parent, ast.Call) and last_name(parent.func) in ("format", "replace")
        ):
            super().visit(state.at(state.node, MESSAGE))
        elif isinstance(parent, ast.Attribute | ast.Subscript):
            raise _NotUnderstood
        else:
            super().visit(state)

    def _compare(self, state: State, comparison: ast.Compare) -> None:
        module, (operator, *more) = state.module, comparison.ops
        other = comparison.comparators[0] if comparison.left is state.node else comparison.left
        is_listed = isinstance(operator, ast.In | ast.NotIn)
        if more or (is_listed and other is comparison.left):
            raise _NotUnderstood
        self._handled |= self._keys(module, other) if is_listed else {self._name(module, other)}
        if isinstance(operator, ast.NotEq):
            raise _NotUnderstood
        self._branch(module, comparison, is_negated=isinstance(operator, ast.NotIn))

    def _branch(self, module: Module, test: ast.AST, *, is_negated: bool) -> None:
        """The test holds for the handled names or, if negated, for all the others."""
        while isinstance(parent := module.parents[test], ast.BoolOp) and not is_negated:
            test = parent
        if not isinstance(parent, ast.If) or parent.test is not test:
            raise _NotUnderstood
        self._dispatchers.append(module.span(parent.test))
        self._guards.update(parent.orelse if is_negated else parent.body)
        rest = parent.body if is_negated else otherwise(module, parent)
        if not refuses(module, rest) or has_default(module, parent):
            raise _NotUnderstood

    def _match_cases(self, module: Module, statement: ast.Match) -> None:
        self._dispatchers.append(module.span(statement.subject))
        rest = otherwise(module, statement)
        for case in statement.cases:
            patterns = case.pattern.patterns if isinstance(case.pattern, ast.MatchOr) else [case.pattern]
            if all(isinstance(pattern, ast.MatchValue) for pattern in patterns):
                self._guards.add(case)
                values = [pattern.value for pattern in patterns if isinstance(pattern, ast.MatchValue)]
                self._handled.update(self._name(module, value) for value in values)
            elif isinstance(case.pattern, ast.MatchAs) and not case.guard:
                rest = case.body
            else:
                raise _NotUnderstood
        if not refuses(module, rest) or has_default(module, statement):
            raise _NotUnderstood

    def _look_up_handler(self, module: Module, look_up: ast.expr, table: ast.expr) -> None:
        self._handled |= self._keys(module, table)
        for outer in module.ancestors(look_up):
            if isinstance(outer, ast.Try) and not all(refuses(module, handler.body) for handler in outer.handlers):
                raise _NotUnderstood
        handlers = [look_up]
        if isinstance(assigned := module.parents[look_up], ast.Assign) and isinstance(assigned.targets[0], ast.Name):
            handlers = [*module.reads(module.variable(assigned.targets[0].id, look_up))]
        for handler in handlers:
            parent = module.parents[handler]
            if isinstance(parent, ast.Call):
                self._guards.add(parent)
            elif isinstance(parent, ast.Compare):
                self._branch(module, parent, is_negated=isinstance(parent.ops[0], ast.Is | ast.Eq))
            else:
                is_negated = isinstance(parent, ast.UnaryOp)
                self._branch(module, parent if is_negated else handler, is_negated=is_negated)

    def _name(self, module: Module, node: ast.AST | None) -> str:
        name = node and self.program.constant(module, node)
        if not isinstance(name, str):
            raise _NotUnderstood
        return name

    def _keys(self, module: Module, table: ast.expr) -> set[str]:
        """Of a dict or a list that is written out, and to which nothing adds."""
        meanings = self.program.meanings(module, table)
        if isinstance(table, ast.Attribute):
            for cls in filter(None, map(as_class, self.program.meanings(module, table.value))):
                if any(table.attr in child.module.source.text for child in self.program.descendants(cls)):
                    raise _NotUnderstood
        if not meanings:
            raise _NotUnderstood
        return {key for meaning in meanings for key in self._written_keys(meaning)}

    def _written_keys(self, table: object) -> list[str]:
        if not isinstance(table, Place) or not isinstance(table.node, ast.Dict | ast.List | ast.Tuple | ast.Set):
            raise _NotUnderstood
        if isinstance(table.node, ast.Dict):
            self._dispatchers.append(table.module.span(table.node))
        trace = Trace(self.program, Subject("object", table.module.span(table.node)), self.frameworks)
        trace.follow(State(table.module, table.node, (Mark.ENTRY,)))
        if trace.run():
            raise _NotUnderstood
        keys = table.node.keys if isinstance(table.node, ast.Dict) else table.node.elts
        return [self._name(table.module, key) for key in keys]
