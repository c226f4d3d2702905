"""Finds where the project calls a function or makes an instance of a class."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from promptlint.errors import UnreadableError
from promptlint.languages.python.classes import class_attribute, class_of, constructing, lineage
from promptlint.languages.python.command_line import decorated_default
from promptlint.languages.python.expressions import calls_to, may_call
from promptlint.languages.python.frames import Class, Context, Frame, Function, is_same
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.signatures import bind, is_method, some_instance
from promptlint.values.types import ABSENT, Call, Unknown, Value, choice, options

# A name that is used more widely belongs to a general-purpose API, and no one caller says much about it.
MAX_FILES = 25
MAX_STATEMENTS = 25

Found = TypeVar("Found")


class Callers:
    def __init__(self, root: Context, may_search: Callable[[], bool]) -> None:
        self._root = root
        self._may_search = may_search
        self._contexts: dict[Statement, list[Context]] = {}
        self._instances: dict[Statement, list[Call]] = {}

    def passed(self, function: Statement, name: str) -> Value:
        """What the callers pass for a parameter, or leave to its default. `ABSENT` if they cannot be seen."""
        if (default := decorated_default(function, name, self._root)) is not ABSENT:
            return default
        bindings = [context.bound.get(function, {}) for context in self.contexts(function)]
        return choice(bound[name]() for bound in bindings if name in bound)

    def contexts(self, function: Statement) -> list[Context]:
        """The context inside the function for each call of it."""
        return _once(self._contexts, function, self._find_contexts)

    def instances(self, of: Statement) -> list[Call]:
        """The calls that make an instance of the class or of a subclass."""
        return _once(self._instances, of, self._find_instances)

    def _find_contexts(self, function: Statement) -> Iterator[Context]:
        root = self._root
        if function.name == "__init__":
            for instance in self.instances(function.scope):
                classes = [option for option in options(instance.callee()) if isinstance(option, Class)]
                yield from (constructing(instance, of, function, root) for of in classes[:1])
            return
        for name, statement in self._mentions(function):
            for call, frame in calls_to(name, statement, root):
                if callee := next(filter(None, (as_called(way, function) for way in options(call.callee()))), None):
                    yield callee.context.binding(function, bind(callee, call), frame)

    def _find_instances(self, of: Statement) -> Iterator[Call]:
        for name, statement in self._mentions(of):
            if statement.keyword != "class":
                yield from _making(of, calls_to(name, statement, self._root))
            elif any(is_same(base.statement, of) for base in lineage(Class(statement, self._root))[1:]):
                yield from self.instances(statement)
        for statement in filter(None, map(of.outline.statement_at, of.outline.mentions("cls", of.start, of.end))):
            if "cls(" in statement.code and not statement.name:
                yield from _making(of, calls_to("cls", statement, self._root))

    def _mentions(self, definition: Statement) -> list[tuple[str, Statement]]:
        """The statements that may call or subclass it, each with the name that it goes by there."""
        files, name = self._root.evaluator.files, definition.name
        is_local = definition.scope.keyword == "def" or name.startswith("_")
        if not (is_local or self._may_search()):
            return []
        paths = [definition.outline.source.path] if is_local else files.mentioning(name)
        found: dict[tuple[str, Statement], None] = {}
        for path in paths if len(paths) <= MAX_FILES else ():
            try:
                outline = outline_of(files, path)
            except UnreadableError:
                continue
            names = [name]
            for local in names:
                for statement in filter(None, map(outline.statement_at, outline.mentions(local, 0, len(outline.code)))):
                    if statement.keyword == "from" and local == name:
                        names += [alias for alias, full in statement.imports.names.items() if alias != full == name]
                    elif _may_use(statement, local):
                        found[local, statement] = None
        return list(found) if len(found) <= MAX_STATEMENTS else []


def as_called(callee: Value, function: Statement) -> Function | None:
    """The function with its receiver, if that is what a call of `callee` runs, itself or as an override."""
    if function.name == "__call__" and isinstance(callee, Call | Unknown) and (of := class_of(callee)):
        callee = class_attribute(of, "__call__", callee if isinstance(callee, Call) else some_instance(of))
    if not isinstance(callee, Function):
        return None
    if is_same(callee.statement, function):
        return Function(function, callee.context, callee.receiver)
    if callee.receiver is None or not is_method(function) or not callee.is_on_any_instance:
        return None
    subclass = Class(function.scope, callee.context.evaluator.root)
    if any(is_same(base.statement, callee.statement.scope) for base in lineage(subclass)):
        override = class_attribute(subclass, function.name, some_instance(subclass))
        return override if isinstance(override, Function) else None
    return None


def _may_use(statement: Statement, name: str) -> bool:
    return statement.name != name and (statement.keyword == "class" or may_call(statement, name))


def _making(of: Statement, calls: Iterator[tuple[Call, Frame]]) -> Iterator[Call]:
    for call, _ in calls:
        if any(isinstance(way, Class) and is_same(way.statement, of) for way in options(call.callee())):
            yield call


def _once(
    known: dict[Statement, list[Found]], key: Statement, find: Callable[[Statement], Iterator[Found]]
) -> list[Found]:
    if key not in known:
        # A search that leads back to itself finds nothing there.
        known[key] = []
        known[key] = list(find(key))
    return known[key]
