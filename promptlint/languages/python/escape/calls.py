"""Where a value goes when it is passed to a function, returned from one, or decorated."""

import ast

from promptlint.languages.python.escape.flow import MAX_CALL_DEPTH, Caller, State
from promptlint.languages.python.escape.library import (
    HTTP_CALLS,
    LISTING_CALLS,
    PATH_CALLS,
    PATH_TESTS,
    READING_CALLS,
    Effect,
    Frameworks,
    Role,
    effect_of,
)
from promptlint.languages.python.escape.module import (
    Definition,
    Function,
    Module,
    dotted,
    last_name,
    positional_parameters,
)
from promptlint.languages.python.escape.parts import Parts
from promptlint.languages.python.escape.program import Class, Meaning, Place, Program, as_class
from promptlint.languages.python.escape.routes import (
    DOCSTRING,
    Mark,
    Route,
    after_iterating,
    is_sealed,
    is_text,
    somewhere,
    unordered,
)
from promptlint.languages.uses import Subject, Use

Slot = str | int | None
"""The keyword or the position of an argument. None if it is spread, and so could be any."""

MAX_NAMESAKES = 12


class Calls(Parts):
    def __init__(self, program: Program, subject: Subject, frameworks: Frameworks) -> None:
        super().__init__(program, subject)
        self.frameworks = frameworks

    def argument(self, state: State, call: ast.Call, slot: Slot) -> None:
        if state.route[:1] == (Mark.FILE,) and self._file_call(state, call):
            return
        if not (isinstance(call.func, ast.Attribute) and self._method_of_data(state, call, call.func, slot)):
            self._call(state, call, call.func, slot)

    def _file_call(self, state: State, call: ast.Call) -> bool:
        name = last_name(call.func)
        if name in LISTING_CALLS:
            self.follow(state.at(call, (Mark.ITEM, *state.route)))
        elif name in READING_CALLS:
            self.follow(state.at(call, (Mark.TEXT, *state.route[1:])))
        elif name in PATH_CALLS:
            self.follow(state.at(call))
        return name in LISTING_CALLS | READING_CALLS | PATH_CALLS | PATH_TESTS

    def _method_of_data(self, state: State, call: ast.Call, method: ast.Attribute, slot: Slot) -> bool:
        """Handles the methods of lists, dicts and strings."""
        route, name = state.route, method.attr
        owners = self.program.meanings(state.module, method.value)
        if any(isinstance(owner, Module) or as_class(owner) for owner in owners):
            return False
        if name in ("append", "add", "appendleft", "insert"):
            self.put_in(state.at(method.value, (Mark.ITEM, *route)))
        elif name == "extend":
            self.put_in(state.at(method.value, unordered(route)))
        elif name == "update":
            self.put_in(state.at(method.value, (slot, *route) if isinstance(slot, str) else route))
        elif name in ("get", "pop", "setdefault") and slot == 1:
            self.follow(state.at(call))
            if name == "setdefault":
                self.put_in(state.at(method.value, (Mark.ENTRY, *route)))
        elif name == "join" and not any(isinstance(owner, str) for owner in owners):
            for inner in [route] if is_text(route) else self.iterate(state):
                if not inner:
                    self.report(Use("needs text", state.module.span(call)))
                self.follow(state.at(call, as_text(inner)))
        elif name in ("format", "format_map", "substitute", "safe_substitute") or (name, slot) == ("replace", 1):
            self.check_key_names(state.at(call))
            self.follow(state.at(call, as_text(route)))
        else:
            return False
        return True

    def _call(self, state: State, call: ast.AST, callee: ast.expr, slot: Slot) -> None:
        """`call` is a call, or a definition that is given to the decorator `callee`."""
        written = dotted(callee.func if isinstance(callee, ast.Call) else callee)
        if role := self.frameworks.configured_role(written):
            self.give_to_framework(state, call, callee, slot, role)
            return
        meanings = self._callees(state.module, callee)
        if isinstance(callee, ast.Attribute) and written == ".__init__":
            # For `super().__init__(…)`, whose base may be a dataclass.
            meanings = [
                base for base in self.program.meanings(state.module, callee.value) if as_class(base)
            ] or meanings
        is_traced = bool(meanings) and all(self._is_understood(meaning) for meaning in meanings)
        if not is_traced and "." in written:
            if role := self.frameworks.likely_role(written, call):
                self.give_to_framework(state, call, callee, slot, role)
                return
            if not meanings:
                meanings = [*self.program.methods_named(written.rpartition(".")[2])]
        if not meanings or len(meanings) > MAX_NAMESAKES:
            self._give_to_stranger(state, call, written, slot)
            return
        for meaning in meanings:
            if isinstance(meaning, str):
                self._give_to_library(state, call, callee, slot, meaning)
            elif cls := as_class(meaning):
                self._construct(state, call, cls, slot)
            elif isinstance(meaning, Place) and isinstance(meaning.node, Function | ast.Lambda):
                self._enter(state, call, meaning.module, meaning.node, slot)
            else:
                self._give_to_stranger(state, call, written, slot)

    def _is_understood(self, meaning: Meaning) -> bool:
        if isinstance(meaning, str):
            return self.frameworks.owns(meaning) or effect_of(meaning) is not None
        return isinstance(meaning, Place) and isinstance(meaning.node, Definition | ast.Lambda)

    def _callees(self, module: Module, callee: ast.expr) -> list[Meaning]:
        program = self.program
        if isinstance(callee, ast.Call):
            # A decorator that takes arguments is the function that its maker returns.
            found: list[Meaning] = []
            for maker in self._callees(module, callee.func):
                if isinstance(maker, Place) and isinstance(maker.node, Function):
                    found += [Place(maker.module, inner) for inner in maker.node.body if isinstance(inner, Function)]
                else:
                    found.append(maker)
            return found
        meanings = program.meanings(module, callee)
        if isinstance(callee, ast.Attribute) and not isinstance(callee.value, ast.Call):
            for cls in filter(None, map(as_class, program.meanings(module, callee.value))):
                for child in program.descendants(cls):
                    overrides = child.module.writes((child.node, callee.attr))
                    meanings = [*meanings, *(Place(child.module, override) for override in overrides)]
        return meanings

    # The project's own functions and classes

    def _enter(self, state: State, call: ast.AST, module: Module, function: Function | ast.Lambda, slot: Slot) -> None:
        route, signature = state.route, function.args
        positional = positional_parameters(function)[1 if module.takes_receiver(function) else 0 :]
        named = [*positional, *signature.kwonlyargs]
        targets: list[tuple[ast.arg | None, Route]]
        if isinstance(slot, str):
            found = [(parameter, route) for parameter in named if parameter.arg == slot]
            targets = [*found] or [(signature.kwarg, (slot, *route))]
        elif isinstance(slot, int):
            targets = [(positional[slot], route) if slot < len(positional) else (signature.vararg, (Mark.ITEM, *route))]
        else:
            targets = [(parameter, route) for parameter in named]
            targets += [(signature.vararg, (Mark.ITEM, *route)), (signature.kwarg, (Mark.ENTRY, *route))]
        callers = state.callers
        if len(callers) >= MAX_CALL_DEPTH or any(caller.function is function for caller in callers):
            callers = ()
        else:
            callers = (*callers, Caller(state.module, call, function))
        for parameter, inner in targets:
            if parameter:
                self.bind_variable(State(module, parameter, inner, callers), (function, parameter.arg))

    def _construct(self, state: State, call: ast.AST, cls: Class, slot: Slot) -> None:
        lineage = self.program.lineage(cls)
        for module, node in lineage:
            for initialiser in module.writes((node, "__init__")):
                if isinstance(initialiser, Function):
                    self._enter(state, call, module, initialiser, slot)
                    return
        # A dataclass, a pydantic model or a typed dict: arguments become attributes or keys.
        fields = [
            dotted(field.target)
            for _, node in reversed(lineage)
            for field in node.body
            if isinstance(field, ast.AnnAssign)
        ]
        bases = [base for kin in lineage for base in self.program.bases(kin) if isinstance(base, str)]
        names = [slot] if isinstance(slot, str) else fields if slot is None else fields[slot : slot + 1]
        is_hosted = any(map(self.frameworks.owns, bases))
        for name in names:
            self.bind_attribute(cls, name, state.route)
            if not is_hosted:
                self.follow(state.at(call, (name, *state.route)))
        if not names and not is_hosted:
            self.escape(state.at(call))

    def give_back(self, state: State, function: Function | ast.Lambda) -> None:
        """The function's result has this route."""
        callers = state.callers
        if callers and callers[-1].function is function:
            module, call, _ = callers[-1]
            if isinstance(call, ast.Call):
                wrapper = {"map": (Mark.ITEM,), "partial": (Mark.RESULT,)}.get(last_name(call.func), ())
                self.follow(State(module, call, (*wrapper, *state.route), callers[:-1]))
        elif isinstance(function, ast.Lambda):
            self.follow(state.at(function, (Mark.RESULT, *state.route)))
        elif function.name.startswith("__") and function.name.endswith("__"):
            self.escape(state)
        else:
            self.define(state.at(function, (Mark.RESULT, *state.route)), function)

    def define(self, state: State, node: Definition) -> None:
        """The function or class itself holds the subject."""
        state = state.at(node)
        if not self.is_new(("define", state)):
            return
        self.name_definition(state, node)
        for decorator in node.decorator_list:
            self._call(state, node, decorator, 0)
        if isinstance(node, ast.ClassDef) and state.route[0] is Mark.TOOL:
            if state.route[1:] == (DOCSTRING,):
                self.name_definition(state.at(node, (Mark.RESULT, Mark.HOST, DOCSTRING)), node)
            self._bind_receivers(Class(state.module, node), state.route)

    def _bind_receivers(self, cls: Class, route: Route) -> None:
        """Methods can ask `self` or `cls` for the definition of their own class."""
        for module, node in self.program.lineage(cls):
            for method in node.body:
                if isinstance(method, Function) and module.takes_receiver(method):
                    for receiver in positional_parameters(method)[:1]:
                        for read in module.reads((method, receiver.arg)):
                            parent = module.parents[read]
                            if isinstance(parent, ast.Attribute) and parent.attr not in ("model_dump", "dict", "json"):
                                self.follow(State(module, read, route))

    # Other people's code

    def _give_to_library(self, state: State, call: ast.AST, callee: ast.expr, slot: Slot, origin: str) -> None:
        route, name = state.route, origin.removeprefix("builtins.")
        if name.endswith("().__init__") and isinstance(slot, str):
            owner = next(outer for outer in state.module.ancestors(call) if isinstance(outer, ast.ClassDef))
            self.bind_attribute(Class(state.module, owner), slot, route)
            if self.frameworks.owns(origin) or origin.startswith("pydantic."):
                return
        is_bare_text = is_text(tuple(step for step in route if step is not Mark.ITEM and not isinstance(step, int)))
        if self.frameworks.is_for_a_model(origin) and not name.endswith(".Field"):
            if is_bare_text and not self.frameworks.takes_text(origin, slot):
                self.escape(state.at(call))
            self.give_to_framework(state, call, callee, slot, self.frameworks.role(origin))
        elif not isinstance(call, ast.Call):
            if name != "functools.wraps" and effect_of(origin) not in (Effect.SAME, Effect.NOTHING):
                self.escape(state.at(callee))
        elif name.endswith(".Field") and isinstance(slot, str) and not slot.startswith("default"):
            self.follow(state.at(call, (Mark.FIELD, slot, *route)))
        elif name.endswith((".Field", "dataclasses.field")):
            self.follow(state.at(call, route[1:] if slot == "default_factory" else route))
        elif not self._reflect(state, call, slot, name):
            if effect := effect_of(origin):
                self._apply(state, call, slot, name, effect)
            else:
                self._give_to_stranger(state, call, origin, slot)

    def _reflect(self, state: State, call: ast.Call, slot: Slot, name: str) -> bool:
        route, result = state.route, state.at(call)
        if name == "getattr" and slot == 0 and len(call.args) > 1 and not is_text(route):
            attribute = self.program.constant(state.module, call.args[1])
            if isinstance(attribute, str):
                self.take_attribute(result, attribute)
            elif route[0] is Mark.MODULE or isinstance(route[0], str):
                self.take(result.at(call, route[1:] if route[0] is Mark.MODULE else route), None)
            else:
                self.escape(result)
        elif name == "getattr" and slot == 2:
            self.follow(result)
        elif name == "inspect.getdoc" and not is_text(route):
            self.take_attribute(result, DOCSTRING)
        elif name == "vars" and not is_text(route):
            self.take_attribute(result, "__dict__")
        elif name == "inspect.getmembers" and route[:1] == (Mark.MODULE,):
            self.follow(result.at(call, (Mark.ITEM, 1, *route[2:])))
        elif name == "len":
            if is_text(route) or self.is_around_subject(route):
                self.escape(result)
        elif name == "functools.wraps":
            decorated = state.module.parents[call]
            if isinstance(decorated, Function) and route[:1] == (Mark.TOOL,):
                self.name_definition(state, decorated)
        elif name in ("map", "filter") and slot == 1 and not is_text(route):
            for inner in self.iterate(state):
                if name == "map" and (inner or self.subject.kind == "text"):
                    self._call(state.at(call, inner), call, call.args[0], 0)
                elif inner and not isinstance(call.args[0], ast.Constant):
                    self._call(state.at(call, inner), call.args[0], call.args[0], 0)
            if name == "filter":
                self.follow(result.at(call, unordered(route)))
        elif name.startswith("re.") and is_text(route):
            self.look_up(result)
            if name.endswith(".sub"):
                self.report(Use("rewrites", state.module.span(call)))
                self.follow(result)
        else:
            return False
        return True

    def _apply(self, state: State, call: ast.Call, slot: Slot, name: str, effect: Effect) -> None:
        route, result = state.route, state.at(call)
        if effect is Effect.SHOWS:
            if not route:
                self.report(Use("prints", state.module.span(call)))
            self.escape(result)
        elif effect is Effect.SERIALISES:
            if not is_sealed(route):
                self.follow(result.at(call, as_text(route)))
        elif effect is Effect.PARSES:
            parsed = route[1:] if route[:1] in ((Mark.TEXT,), (Mark.FILE,)) else route
            self.follow(result.at(call, parsed or (Mark.DEEP, Mark.TEXT)))
        elif effect is Effect.INSPECTS:
            if route[1:] != (DOCSTRING,) or name == "inspect.getsource":
                self.follow(result.at(call, route if is_sealed(route) else somewhere(route)))
        elif effect is Effect.SAME:
            self._copy(state, call, slot, name)
        elif effect is not Effect.NOTHING and slot != "key":
            for inner in self.iterate(state):
                for key in (keyword.value for keyword in call.keywords if keyword.arg == "key"):
                    self._call(state.at(call, inner), key, key, 0)
                position = 1 if name == "enumerate" else slot if isinstance(slot, int) else Mark.ITEM
                wrappers = {Effect.PICKS: (), Effect.REORDERS: (Mark.ITEM,), Effect.PAIRS: (Mark.ITEM, position)}
                self.follow(result.at(call, (*wrappers[effect], *inner)))
            if self.subject.kind == "item" and self.is_around_subject(route) and effect is not Effect.REORDERS:
                self.look_up(result)
            if effect is Effect.PICKS and slot != 0:
                self.follow(result)

    def _copy(self, state: State, call: ast.Call, slot: Slot, name: str) -> None:
        route = state.route
        if name == "functools.partial" and slot != 0 and call.args:
            self._call(state, call, call.args[0], slot - 1 if isinstance(slot, int) else slot)
        elif isinstance(slot, str):
            self.follow(state.at(call, (slot, *route)))
        elif name in ("list", "tuple", "iter") and not after_iterating(route or (Mark.TEXT,)):
            self.iterate(state)
        elif name == "dict" and len(route) > 1 and after_iterating(route):
            self.follow(state.at(call, (Mark.ENTRY, *route[2:]) if route[0] is not Mark.DEEP else route))
        else:
            if name == "dict":
                self.merge(state, call)
            self.follow(state.at(call))

    def give_to_framework(self, state: State, call: ast.AST, callee: ast.expr, slot: Slot, role: Role) -> None:
        route = (slot, *state.route) if isinstance(slot, str) else state.route
        if role is Role.SENDS:
            return
        if state.route[:1] == (Mark.HOST,):
            route = state.route[1:]
        method = callee.func if isinstance(callee, ast.Call) else callee
        if isinstance(method, ast.Attribute) and role is Role.MAKES_TOOL:
            self.register(state.at(method.value, (Mark.HOST, "tools", *somewhere(route))))
        if isinstance(call, ast.Call):
            if role is Role.DESCRIBES:
                self.follow(state.at(call, somewhere(route)))
            elif role is Role.MAKES_TOOL:
                is_function = state.route[:1] == (Mark.TOOL,) and slot in (0, "func", "fn", "function", "coroutine")
                self.follow(state.at(call, state.route if is_function else (Mark.TOOL, *route)))
            else:
                self.follow(state.at(call, (Mark.HOST, *route)))

    def register(self, host: State) -> None:
        """A server or an agent takes in a tool, and code may later ask it for its tools."""
        if isinstance(host.node, ast.Name | ast.Attribute):
            self.put_in(host)

    def _give_to_stranger(self, state: State, call: ast.AST, name: str, slot: Slot) -> None:
        route = state.route
        if name.rpartition(".")[2] in HTTP_CALLS and slot in ("json", "data", "content") and _is_request_body(route):
            return
        self.escape(state.at(call))
        is_data = not (is_sealed(route) or is_text(route) or route[0] is Mark.DEEP)
        if isinstance(call, ast.Call) and self.subject.kind == "key" and is_data:
            # What comes back may be the value again, so that a later look-up still shows.
            self.follow(state.at(call, somewhere(route)))


def as_text(route: Route) -> Route:
    return route if is_text(route) or route[0] is Mark.FILE else (Mark.TEXT, *route)


def _is_request_body(route: Route) -> bool:
    steps = route[1:] if route[:1] == (Mark.TEXT,) else route
    return bool(steps) and steps[0] in ("tools", "functions", "toolConfig", "system", "messages", "instructions")
