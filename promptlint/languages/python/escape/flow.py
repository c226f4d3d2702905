"""The worklist of a trace, and how a value gets from the place where it is stored to the places that read it."""

import ast
import re
from collections import deque
from typing import NamedTuple

from promptlint.languages.python.escape.module import (
    Definition,
    Function,
    Module,
    Variable,
    dotted,
    last_name,
    positional_parameters,
)
from promptlint.languages.python.escape.program import Class, Place, Program, as_class
from promptlint.languages.python.escape.routes import (
    Mark,
    Route,
    after_iterating,
    after_key,
    bounded,
    is_sealed,
    is_text,
)
from promptlint.languages.uses import Subject, Use

MAX_STATES = 20_000
MAX_CALL_DEPTH = 5

_DUMPING = ("__dict__", "model_dump", r"vars\(", r"asdict\(", r"getattr\(")


class Caller(NamedTuple):
    module: Module
    call: ast.AST
    function: Function | ast.Lambda


class State(NamedTuple):
    """The value of this expression holds the subject at this route."""

    module: Module
    node: ast.AST
    route: Route
    callers: tuple[Caller, ...] = ()
    """The calls that brought it here, so that a `return` goes back to the right one."""

    def at(self, node: ast.AST, route: Route | None = None) -> "State":
        return State(self.module, node, self.route if route is None else route, self.callers)


class Flow:
    """It ignores the order of statements and tells attributes apart by name, so it errs towards too many uses."""

    def __init__(self, program: Program, subject: Subject) -> None:
        self.program = program
        self.subject = subject
        self.uses: dict[Use, None] = {}
        self.has_escaped = False
        self.pending: deque[State] = deque()
        self._seen: set[object] = set()

    def is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def follow(self, state: State) -> None:
        if len(self._seen) > MAX_STATES:
            self.report(Use("escapes", self.subject.span))
        elif not state.route and self.subject.kind != "text":
            self.reach(state)
        elif self.is_new(state := state._replace(route=bounded(state.route))):
            self.pending.append(state)

    def reach(self, state: State) -> None:
        """Code has got hold of the very key or item, without naming it."""
        if self.subject.kind != "item":
            self.escape(state)

    def report(self, use: Use) -> None:
        self.uses[use] = None
        self.has_escaped |= use.kind in ("escapes", "unfollowed")

    def escape(self, state: State) -> None:
        if not is_sealed(state.route):
            self.report(Use("escapes", state.module.span(state.node)))
            self.check_key_names(state)

    def check_key_names(self, state: State) -> None:
        """A call that spells the key may look it up, as `itemgetter("title")(schema)` and `"{0[title]}".format` do."""
        if self.subject.kind == "key" and isinstance(state.node, ast.Call):
            key = re.escape(self.subject.name)
            for node in ast.walk(state.node):
                is_given = isinstance(node, ast.Constant) and not isinstance(state.module.parents[node], ast.Dict)
                if is_given and re.search(rf"(?:^|[.\[{{/]){key}(?:$|[.\]}}/])", str(getattr(node, "value", ""))):
                    self.look_up(state)

    def look_up(self, state: State) -> None:
        # In a whole definition that was turned into text, we cannot tell which part is looked at.
        is_buried = len(state.route) > 1 and state.route[0] is Mark.TEXT
        self.report(Use("escapes" if is_buried else "looks up", state.module.span(state.node)))

    def is_around_subject(self, route: Route) -> bool:
        """Whether the value is the very object or list that loses the key or item."""
        return len(route) == 1 and self.subject.kind in ("key", "item")

    # Storing

    def bind(self, target: State) -> None:
        """The value is assigned to `target.node`."""
        node, route = target.node, target.route
        if not route and self.subject.kind != "text":
            self.reach(target)
        elif isinstance(node, ast.Name):
            self.bind_variable(target, target.module.variable(node.id, node))
        elif isinstance(node, ast.Starred):
            self.bind(target.at(node.value, (Mark.ITEM, *route)))
        elif isinstance(node, ast.Tuple | ast.List):
            self._unpack(target, node.elts)
        else:
            self.put_in(target)

    def _unpack(self, target: State, names: list[ast.expr]) -> None:
        if is_text(target.route):
            self.escape(target)
        elif self.subject.kind == "item" and self.is_around_subject(target.route):
            self.look_up(target)
        else:
            is_ragged = any(isinstance(name, ast.Starred) for name in names)
            for index, name in enumerate(names):
                for route in after_iterating(target.route) if is_ragged else after_key(target.route, index):
                    self.bind(target.at(name, route))

    def bind_variable(self, state: State, variable: Variable) -> None:
        module, route, (scope, name) = state.module, bounded(state.route), variable
        callers = () if isinstance(scope, ast.Module | ast.ClassDef) else state.callers
        if not self.is_new((variable, route, callers)):
            return
        for read in self._reads(module, variable, route):
            self.follow(State(module, read, route, callers))
        for namespace in ("globals",) if scope is module.tree else ("locals", "vars"):
            for read in module.named(namespace):
                call = module.parents[read]
                is_in_scope = scope is module.tree or module.scope_of(read) is scope
                if isinstance(call, ast.Call) and not call.args and is_in_scope:
                    self.follow(State(module, call, (name, *route), callers))
        if isinstance(scope, ast.ClassDef):
            self.bind_attribute(Class(module, scope), name, route)
        elif scope is module.tree:
            for other, loader in self.program.loaders(module, name):
                self.follow(State(other, loader, (Mark.MODULE, name, *route)))
            for other, imported, attributes in self.program.importers(module, name):
                through = tuple(step for attribute in attributes for step in (Mark.MODULE, attribute))
                self.bind_variable(State(other, other.tree, (*through, *route)), (other.tree, imported))

    def _reads(self, module: Module, variable: Variable, route: Route) -> list[ast.Name]:
        """Those that can matter. A table of tools is read or added to once for each, and each tool asks."""

        def by_key() -> dict[str | None, list[ast.Name]]:
            reads: dict[str | None, list[ast.Name]] = {}
            for read in module.reads(variable):
                match module.parents[read]:
                    case ast.Attribute(attr="append" | "extend"):
                        pass
                    case ast.Subscript(slice=ast.Constant(value=str(key))) if key != "strict":
                        reads.setdefault(key, []).append(read)
                    case _:
                        reads.setdefault(None, []).append(read)
            return reads

        if self.subject.kind == "object" or not route or route[0] is Mark.TEXT:
            return module.reads(variable)
        reads = self.program.corpus.once(variable, by_key)
        if isinstance(route[0], str):
            return [*reads.get(None, ()), *reads.get(route[0], ())]
        return [read for group in reads.values() for read in group]

    def bind_attribute(self, owner: Class | None, name: str, route: Route) -> None:
        """Follows each read of an attribute of that name, unless its object is known to be of another class."""
        if self.is_new((owner, name, route := bounded(route))):
            for module, node in self.program.corpus.once((owner, name), lambda: self._attribute_reads(owner, name)):
                self.follow(State(module, node, route))
            for module, node in self.program.corpus.once(("dumps", owner), lambda: self._dumps(owner)):
                self.follow(State(module, node, (name, *route)))

    def _dumps(self, owner: Class | None) -> list[Place]:
        """The places where an object of the class is asked for all its attributes, or for one by a computed name."""
        if owner is None:
            return []
        program, family, places = self.program, self.program.family(owner), []
        for module in dict.fromkeys(
            [*(kin.module for kin in family), *program.modules_with(owner.node.name, *_DUMPING)]
        ):
            objects = [node.value for name in ("__dict__", "model_dump") for node in module.attributes.get(name, ())]
            for call in (call for name in ("vars", "asdict", "getattr") for call in module.calls_of(name)):
                if call.args and not any(isinstance(argument, ast.Constant) for argument in call.args[1:2]):
                    objects.append(call.args[0])
            places += [
                Place(module, node)
                for node in objects
                if any(as_class(meaning) in family for meaning in program.meanings(module, node))
            ]
        return places

    def _attribute_reads(self, owner: Class | None, name: str) -> list[Place]:
        program, word = self.program, re.escape(name)
        family = program.family(owner) if owner else None
        on_another_object = rf"\.{word}\b(?<!\bself\.{word})" if family else ""
        modules = [*program.modules_with(f".{name}", on_another_object), *(kin.module for kin in family or ())]
        modules += program.modules_with(name, rf"""getattr\([^()]*["']{word}["']""")
        reads = []
        for module in dict.fromkeys(modules):
            found: list[tuple[ast.AST, ast.AST]] = [
                (node.value, node) for node in module.attributes.get(name, ()) if isinstance(node.ctx, ast.Load)
            ]
            for call in map(module.parents.get, module.named("getattr")):
                if isinstance(call, ast.Call) and len(call.args) > 1 and program.constant(module, call.args[1]) == name:
                    found.append((call.args[0], call))
            reads += [Place(module, read) for holder, read in found if self._may_be(module, holder, family)]
        return reads

    def _may_be(self, module: Module, holder: ast.AST, family: list[Class] | None) -> bool:
        meanings = self.program.meanings(module, holder)
        for meaning in meanings:
            if cls := as_class(meaning):
                if family is None or cls in family or "Protocol" in map(last_name, cls.node.bases):
                    return True
            elif isinstance(meaning, str):
                made_by = [step for step in meaning.split(".") if step.endswith("()")]
                bases = {f"{base}()" for kin in family or () for base in self.program.bases(kin)}
                if made_by and (family is None or meaning in bases or not made_by[0][0].isupper()):
                    return True
            elif isinstance(meaning, Place) and not isinstance(meaning.node, Function):
                return True
        return not meanings

    def put_in(self, state: State) -> None:
        """The object that `state.node` stands for was changed, and now holds the subject. So do its other names."""
        module, node, route, _ = state = state._replace(route=bounded(state.route))
        if not self.is_new(("put", state)):
            return
        if isinstance(node, ast.Name):
            variable = module.variable(node.id, node)
            self.bind_variable(state, variable)
            for write in module.writes(variable):
                self._put_in_origin(state.at(write))
        elif isinstance(node, ast.Attribute):
            self._put_in_attribute(state, node)
        elif isinstance(node, ast.Subscript):
            key = self.program.constant(module, node.slice)
            self.put_in(state.at(node.value, (key if isinstance(key, str) else Mark.ENTRY, *route)))
            if not isinstance(key, str):
                self.put_in(state.at(node.value, (Mark.ITEM, *route)))
        elif (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr in ("get", "setdefault")
        ):
            self.put_in(state.at(node.func.value, (Mark.ENTRY, *route)))
        else:
            self.escape(state)

    def _put_in_attribute(self, state: State, node: ast.Attribute) -> None:
        owners = self.program.meanings(state.module, node.value)
        for owner in owners:
            if isinstance(owner, Module):
                self.bind_variable(State(owner, owner.tree, state.route), (owner.tree, node.attr))
            elif isinstance(owner, str) and "()" not in owner:
                self.escape(state)
            else:
                self.bind_attribute(as_class(owner), node.attr, state.route)
        if not owners:
            self.bind_attribute(None, node.attr, state.route)

    def _put_in_origin(self, write: State) -> None:
        module, node, route, callers = write
        parent = module.parents[node]
        if isinstance(node, ast.alias):
            for origin in self.program.origins(module, node):
                self.bind_variable(State(origin, origin.tree, route), (origin.tree, node.name))
        elif isinstance(node, ast.arg):
            function = module.scope_of(node)
            assert isinstance(function, Function | ast.Lambda)
            if node not in (function.args.kwarg, function.args.vararg):
                self._put_in_argument(write, function, node, callers)
        elif isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            values = parent.value.values if isinstance(parent.value, ast.BoolOp) else [parent.value]
            for value in values:
                if isinstance(value, ast.Name | ast.Attribute | ast.Subscript):
                    self.put_in(write.at(value))
        elif isinstance(parent, ast.For | ast.AsyncFor) and dotted(parent.iter)[:1].strip("."):
            self.put_in(write.at(parent.iter, (Mark.ITEM, *route)))

    def _put_in_argument(
        self, write: State, function: Function | ast.Lambda, parameter: ast.arg, callers: tuple[Caller, ...]
    ) -> None:
        """A function that fills a list or a dict which it was given fills its callers' too."""
        if callers and callers[-1].function is function:
            calls = [Place(callers[-1].module, callers[-1].call)]
        else:
            calls = self.program.calls_named(function.name) if isinstance(function, Function) else []
        parameters = positional_parameters(function)[1 if write.module.takes_receiver(function) else 0 :]
        for module, call in calls:
            if isinstance(call, ast.Call):
                given = [value for name, value in zip(parameters, call.args, strict=False) if name is parameter]
                given += [keyword.value for keyword in call.keywords if keyword.arg == parameter.arg]
                for argument in given:
                    if isinstance(argument, ast.Name | ast.Attribute | ast.Subscript):
                        self.put_in(State(module, argument, write.route))

    def name_definition(self, state: State, node: Definition) -> None:
        is_property = any(last_name(decorator).endswith("property") for decorator in node.decorator_list)
        route = state.route[1:] if is_property and state.route[0] is Mark.RESULT else state.route
        self.bind_variable(state.at(node, route), state.module.variable(node.name, node))
