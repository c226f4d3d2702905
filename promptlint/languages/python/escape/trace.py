"""Follows a subject from one expression to the next, until every place that can see it is known."""

import ast
from collections.abc import Iterator
from math import inf

from promptlint.languages.python.escape.calls import Calls, as_text
from promptlint.languages.python.escape.flow import State
from promptlint.languages.python.escape.module import Definition, Function, positional_parameters
from promptlint.languages.python.escape.program import Class, Place
from promptlint.languages.python.escape.routes import DOCSTRING, Mark, Route, is_sealed, is_text, somewhere, unordered
from promptlint.languages.uses import NEAR, Use
from promptlint.project.allowance import TooFarError

MAX_STEPS_AFTER_ESCAPE = 400

_TEXT_OPERATIONS = (ast.Attribute, ast.Subscript, ast.BinOp, ast.AugAssign, ast.FormattedValue)


class Trace(Calls):
    def run(self) -> list[Use]:
        """Raises `TooFarError`."""
        for state in self._steps():
            self.visit(state)
        return list(self.uses)

    def run_within_allowance(self) -> list[Use]:
        """When that is used up, it goes on in the files that it has."""
        corpus = self.program.corpus
        for state in self._steps():
            if corpus.allowance.limit < inf and (self.has_escaped or corpus.consulted.unread):
                corpus.allowance.limit = NEAR
            try:
                self.visit(state)
            except TooFarError:
                self.report(Use("unfollowed", self.subject.span))
        return list(self.uses)

    def _steps(self) -> Iterator[State]:
        """Nearest first. Once the subject has escaped, no fix is safe, and the rest is only a search for breaks."""
        steps_left = MAX_STEPS_AFTER_ESCAPE
        while self.pending and steps_left:
            yield self.pending.popleft()
            if self.has_escaped:
                steps_left -= 1

    def register(self, host: State) -> None:
        """All the tools of a server ask the same question of it, so it is answered once."""
        if not isinstance(host.node, ast.Name):
            super().register(host)
            return

        def trace() -> list[Use]:
            inner = Trace(self.program, self.subject, self.frameworks)
            inner.register = inner.put_in  # type: ignore[method-assign, assignment]
            inner.put_in(host._replace(callers=()))
            return inner.run()

        subject = self.subject
        key = host.module.variable(host.node.id, host.node), host.route, subject.kind, subject.name, subject.value
        self.uses.update(dict.fromkeys(self.program.corpus.once(key, trace)))

    def visit(self, state: State) -> None:
        """What the expression's parent does with it. Anything that is not listed lets the subject escape."""
        node, route, parent = state.node, state.route, state.module.parents[state.node]
        if not route and isinstance(parent, _TEXT_OPERATIONS):
            self.report(Use("needs text", state.module.span(node)))
        match parent:
            case ast.Dict():
                self._in_dict(state, parent)
            case ast.List() | ast.Tuple() | ast.Set():
                self.follow(state.at(parent, (self._position(state, parent), *route)))
            case ast.Subscript() if parent.value is node:
                self.subscript(state, parent)
            case ast.Subscript() if not is_text(route):
                # A type such as `list[Order]` or `Annotated[str, Field(…)]`.
                self.follow(state.at(parent, _as_type(route)))
            case ast.Attribute():
                self.attribute(state, parent)
            case ast.Call() if parent.func is node:
                if route[:1] in ((Mark.RESULT,), (Mark.DEEP,)):
                    self.follow(state.at(parent, route[1:] if route[0] is Mark.RESULT else route))
                elif route[:1] == (Mark.TOOL,) and isinstance(node, ast.Call):
                    # As in `tool(description="…")(function)`.
                    self.follow(state.at(parent))
            case ast.Call():
                is_after_spread = any(isinstance(other, ast.Starred) for other in parent.args)
                self.argument(state, parent, None if is_after_spread else parent.args.index(node))  # type: ignore[arg-type]
            case ast.keyword():
                self._in_keyword(state, parent)
            case ast.Starred():
                self._spread(state, parent)
            case ast.Assign():
                for target in parent.targets:
                    self._assign(state.at(target))
            case ast.AnnAssign() if parent.annotation is node:
                self._describe_class(state)
            case ast.AnnAssign() | ast.NamedExpr():
                self._assign(state.at(parent.target))
                if isinstance(parent, ast.NamedExpr):
                    self.follow(state.at(parent))
            case ast.AugAssign():
                self.put_in(state.at(parent.target, unordered(route)))
            case ast.For() | ast.AsyncFor() | ast.comprehension() if parent.iter is node:
                self._loop(state, parent)
            case ast.withitem():
                if parent.optional_vars:
                    self.bind(state.at(parent.optional_vars))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                self.follow(state.at(parent, (Mark.ITEM, *route)))
            case ast.DictComp() if parent.value is node:
                self.follow(state.at(parent, (Mark.ENTRY, *route)))
            case ast.IfExp() if parent.test is node:
                pass
            case ast.IfExp() | ast.BoolOp() | ast.Await():
                self.follow(state.at(parent))
            case ast.FormattedValue() | ast.JoinedStr():
                if not is_sealed(route):
                    self.follow(state.at(parent, as_text(route)))
            case ast.BinOp():
                self._operate(state, parent)
            case ast.Compare():
                self.compare(state, parent)
            case ast.Return() | ast.Yield() | ast.YieldFrom():
                self._return(state, parent)
            case ast.Lambda():
                self.give_back(state, parent)
            case ast.Expr():
                self._docstring(state, parent)
            case ast.arg() | ast.arguments():
                self._in_signature(state, parent)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                # A decorator that was given the subject, or a base class.
                if route[:1] == (Mark.TOOL,) and node is not getattr(parent, "returns", None):
                    self.define(state, parent)
            case ast.Match():
                self._match(state, parent)
            case ast.Assert() if parent.msg is node:
                pass
            case ast.If() | ast.While() | ast.Assert() | ast.UnaryOp() | ast.comprehension() | ast.ExceptHandler():
                pass
            case ast.Delete():
                pass
            case _:
                self.escape(state)

    def _position(self, state: State, display: ast.List | ast.Tuple | ast.Set) -> int | Mark:
        def positions() -> dict[ast.AST, int]:
            is_ragged = isinstance(display, ast.Set) or any(isinstance(item, ast.Starred) for item in display.elts)
            return {} if is_ragged else {item: index for index, item in enumerate(display.elts)}

        return self.program.corpus.once(display, positions).get(state.node, Mark.ITEM)

    def _in_dict(self, state: State, parent: ast.Dict) -> None:
        if state.node not in parent.values:
            self.escape(state)
        elif key := parent.keys[parent.values.index(state.node)]:
            name = self.program.constant(state.module, key)
            self.follow(state.at(parent, (name if isinstance(name, str) else Mark.ENTRY, *state.route)))
            if len(state.route) > 1 or self.subject.kind == "key":
                self._note_siblings(state, parent)
        else:
            self.merge(state.at(parent), parent)
            self.follow(state.at(parent))

    def _note_siblings(self, state: State, parent: ast.Dict) -> None:
        """Code that builds a new tool around a schema can make it strict."""
        if not isinstance(state.node, ast.Dict):
            for key in parent.keys:
                if isinstance(key, ast.Constant) and key.value == "strict":
                    self.set_key(state.at(key), "strict")

    def _in_keyword(self, state: State, keyword: ast.keyword) -> None:
        call, route = state.module.parents[keyword], state.route
        if not isinstance(call, ast.Call) or (keyword.arg is None and is_text(route)):
            self.escape(state)
        elif keyword.arg:
            self.argument(state, call, keyword.arg)
        elif isinstance(route[0], str) and (route[1:] or self.subject.kind == "text"):
            self.argument(state.at(state.node, route[1:]), call, route[0])
        elif route[0] is Mark.DEEP:
            self.argument(state, call, None)
        elif len(route) > 1:
            self.argument(state.at(state.node, route[1:]), call, None)
        elif self.subject.kind == "key" and self._has_parameter(state, call, self.subject.name):
            self.look_up(state.at(call))
        else:
            self.escape(state.at(call))

    def _has_parameter(self, state: State, call: ast.Call, name: str) -> bool:
        callees = [callee for callee in self.program.meanings(state.module, call.func) if isinstance(callee, Place)]
        return any(isinstance(node, ast.ClassDef) or module.writes((node, name)) for module, node in callees)

    def _spread(self, state: State, starred: ast.Starred) -> None:
        outer = state.module.parents[starred]
        if not isinstance(outer, ast.Call) and self.subject.kind == "item" and self.is_around_subject(state.route):
            self.follow(state.at(outer, (Mark.ITEM,)))
        for route in self.iterate(state):
            self.follow(state.at(starred, route))

    def _loop(self, state: State, loop: ast.For | ast.AsyncFor | ast.comprehension) -> None:
        outer = state.module.parents[loop]
        if isinstance(outer, ast.ListComp) and self.subject.kind == "item" and self.is_around_subject(state.route):
            # A list made from this one gets shorter too.
            self.follow(state.at(outer))
        for route in self.iterate(state):
            self.bind(state.at(loop.target, route))

    def _assign(self, target: State) -> None:
        if target.route[:1] == (Mark.FIELD,) and isinstance(target.module.scope_of(target.node), ast.ClassDef):
            self._describe_class(target)
        else:
            self.bind(target)
            self._define_tool_class(target)

    def _define_tool_class(self, target: State) -> None:
        """A framework's class for tools gives the attributes of a subclass out as a part of its definition."""
        module, node = target.module, target.node
        if isinstance(node, ast.Name) and isinstance(owner := module.scope_of(node), ast.ClassDef):
            bases = [base for kin in self.program.lineage(Class(module, owner)) for base in self.program.bases(kin)]
            if any(isinstance(base, str) and self.frameworks.owns(base) for base in bases) and not is_sealed(
                target.route
            ):
                route = (Mark.TOOL, node.id, *target.route)
                self.name_definition(target.at(owner, route), owner)
                self.name_definition(target.at(owner, (Mark.RESULT, *route)), owner)

    def _describe_class(self, state: State) -> None:
        if isinstance(owner := state.module.scope_of(state.node), ast.ClassDef):
            self.define(state.at(owner, _as_type(state.route)), owner)

    def _in_signature(self, state: State, parent: ast.arg | ast.arguments) -> None:
        function = next(outer for outer in state.module.ancestors(parent) if isinstance(outer, Function | ast.Lambda))
        if isinstance(parent, ast.arg) or state.route[:1] == (Mark.FIELD,):
            if isinstance(function, Function) and not is_sealed(state.route):
                self.define(state.at(function, _as_type(state.route)), function)
            return
        pairs = [
            *zip(reversed(positional_parameters(function)), reversed(parent.defaults), strict=False),
            *zip(parent.kwonlyargs, parent.kw_defaults, strict=True),
        ]
        for parameter, default in pairs:
            if default is state.node:
                self.bind_variable(state, (function, parameter.arg))

    def _operate(self, state: State, operation: ast.BinOp) -> None:
        route = state.route
        if isinstance(operation.op, ast.Mod) and operation.right is state.node:
            template = self.program.constant(state.module, operation.left)
            if self.subject.kind == "key" and f"%({self.subject.name})" in str(template):
                self.look_up(state)
            route = as_text(route)
        elif isinstance(operation.op, ast.BitOr) and not is_text(route):
            self.merge(state.at(operation), operation.right if operation.left is state.node else operation.left)
        elif operation.right is state.node:
            route = unordered(route)
        self.follow(state.at(operation, route))

    def _return(self, state: State, statement: ast.Return | ast.Yield | ast.YieldFrom) -> None:
        function = state.module.scope_of(statement)
        route = (Mark.ITEM, *state.route) if isinstance(statement, ast.Yield) else state.route
        if isinstance(function, Function | ast.Lambda):
            self.give_back(state.at(statement, route), function)
            if isinstance(statement, ast.Yield) and isinstance(function, Function) and function.decorator_list:
                # A context manager or a fixture gives what it yields.
                self.give_back(state, function)

    def _docstring(self, state: State, statement: ast.Expr) -> None:
        owner = state.module.parents[statement]
        if not isinstance(state.node, ast.Constant) or not isinstance(owner, Definition | ast.Module):
            return
        if isinstance(owner, ast.Module):
            if owner.body[0] is statement:
                self.bind_variable(state, (owner, DOCSTRING))
        elif owner.body[0] is statement:
            self.define(state.at(owner, (Mark.TOOL, DOCSTRING)), owner)
        elif isinstance(owner, ast.ClassDef):
            self.define(state.at(owner, (Mark.TOOL, Mark.DEEP, "description")), owner)

    def _match(self, state: State, statement: ast.Match) -> None:
        self.escape(state)
        patterns = [pattern for case in statement.cases for pattern in ast.walk(case.pattern)]
        keys = [pattern.value for pattern in patterns if isinstance(pattern, ast.Constant)]
        if self.subject.kind != "key" or self.subject.name in keys:
            self.look_up(state)
        for pattern in patterns:
            if isinstance(pattern, ast.MatchAs) and pattern.name and self.subject.kind == "key":
                self.bind_variable(
                    state.at(pattern, somewhere(state.route)), state.module.variable(pattern.name, pattern)
                )


def _as_type(route: Route) -> Route:
    """The route of a type, a class or a function in whose annotations or fields the subject is written."""
    if is_sealed(route) or route[:1] == (Mark.RESULT,):
        return (Mark.HOST, Mark.TEXT)
    return (
        Mark.TOOL,
        Mark.DEEP,
        route[-1] if route and isinstance(route[-1], str) and route[-1] != DOCSTRING else "description",
    )
