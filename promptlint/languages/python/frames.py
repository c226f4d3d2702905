"""Where an expression is evaluated, and the values that only Python has."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Protocol

import libcst as cst
from msgspec import Struct

from promptlint.errors import UnreadableError
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.syntax import offsets_of_node, parents_of_node
from promptlint.project.files import Files
from promptlint.project.source import Source
from promptlint.values.types import Call, Entry, Lazy, Location, Range, TextOrigin, Unknown, Value


class FindsCallers(Protocol):
    def passed(self, function: Statement, name: str) -> Value: ...
    def contexts(self, function: Statement) -> list["Context"]: ...
    def instances(self, of: Statement) -> list[Call]: ...


class Evaluates(Protocol):
    """The evaluator, as the modules below it see it."""

    files: Files
    broken: dict[str, UnreadableError]
    root: "Context"
    callers: FindsCallers | None
    """Only the evaluator behind `traced` has them. It also takes settings to have their defaults."""

    @property
    def steps_taken(self) -> int: ...
    @property
    def is_exhausted(self) -> bool: ...
    def renew_budget(self) -> None: ...
    def evaluate(self, node: cst.BaseExpression, frame: "Frame") -> Value: ...
    def attribute(self, owner: Value, name: str, frame: "Frame", location: Location) -> Value: ...
    def after_call(self, name: str, old: Value, node: cst.Call, frame: "Frame") -> Value: ...
    def invoke(self, function: "Function", call: Call | None, caller: "Frame | None" = None) -> Value | None: ...


class Context:
    """The arguments and loop variables that the current calls and loops have bound, and the values found with them."""

    def __init__(self, evaluator: Evaluates, bound: Mapping[Statement, Mapping[str, Lazy]]) -> None:
        self.evaluator = evaluator
        self.bound = bound
        self.caller: Frame | None = None
        self.memo: dict[Hashable, Value] = {}
        self.verdicts: dict[Statement, bool | None] = {}
        """By clause, whether its test holds here."""
        self._outer: tuple[Context, Statement] | None = None
        """The context that this one was made from, and the block that it added."""

    def binding(self, block: Statement, names: Mapping[str, Lazy], caller: "Frame | None" = None) -> "Context":
        inner = Context(self.evaluator, {**self.bound, block: names})
        inner.caller = caller or self.caller
        inner._outer = self, block
        return inner

    def narrowed(self, matters: Callable[[Statement], bool]) -> "Context":
        """Without the latest bindings that do not matter, so that what is found there is found only once."""
        if not any(map(matters, self.bound)):
            return self.evaluator.root
        context = self
        while context._outer and not matters(context._outer[1]):
            context = context._outer[0]
        return context

    def remembered(self, key: Hashable, compute: Lazy, meanwhile: Value) -> Value:
        """Computes a value once. If it turns out to depend on itself, the inner lookup gets `meanwhile`."""
        if key not in self.memo:
            self.memo[key] = meanwhile
            self.memo[key] = compute()
        return self.memo[key]

    def at(self, statement: Statement) -> "Frame":
        return Frame(self, statement, TextOrigin(statement.scope.name, statement))


class Frame(Struct, eq=False):
    context: Context
    statement: Statement
    origin: TextOrigin
    locals: Mapping[str, Value] = {}
    """The variables of the comprehensions and lambdas around the expression."""
    inside: Location | None = None
    """The literal that holds the expression, for a quoted annotation."""

    def evaluate(self, node: cst.BaseExpression) -> Value:
        return self.context.evaluator.evaluate(node, self)

    def entry(self, node: cst.BaseExpression) -> Entry:
        return Entry(_Deferred(self, node), self.inside or Site(self, node))

    def location(self, node: cst.CSTNode) -> Location:
        return self.inside or Site(self, node)

    def unknown(self, node: cst.CSTNode) -> Unknown:
        return Unknown(self.location(node))

    def naming(self, node: cst.CSTNode, name: str = "", owner: str = "") -> "Frame":
        """A frame in which string literals form a separate text, with this name."""
        origin = TextOrigin(
            name or self.origin.name, (self.statement, node), owner=owner or ("" if name else self.origin.owner)
        )
        return Frame(self.context, self.statement, origin, self.locals, self.inside)

    def with_locals(self, names: Mapping[str, Value]) -> "Frame":
        return Frame(self.context, self.statement, self.origin, {**self.locals, **names}, self.inside)


class Site(Location, Struct, eq=False):
    """An expression with the frame in which it is evaluated, so that a value can be traced to where it came from."""

    frame: Frame
    node: cst.CSTNode

    @property
    def statement(self) -> Statement:
        return self.frame.statement

    @property
    def source(self) -> Source:  # type: ignore[override]
        return self.frame.statement.outline.source

    @property
    def parents(self) -> Sequence[cst.CSTNode]:
        return parents_of_node(self.statement, self.node)

    @property
    def offsets(self) -> tuple[int, int]:
        return offsets_of_node(self.statement, self.node)

    @property
    def definition_around(self) -> Location | None:
        parents = self.parents
        if len(parents) < 2 or not isinstance(parents[0], cst.Arg | cst.DictElement):
            return None
        members = getattr(parents[1], "args", None) or getattr(parents[1], "elements", ())
        is_table = isinstance(parents[0], cst.DictElement) and getattr(parents[0].key, "raw_value", "") != "name"
        return Site(self.frame, parents[1]) if len(members) > 1 and not is_table else None


class _Deferred(Struct, eq=False):
    """What `once` would make of an expression, in one object. Every argument of every call gets one."""

    frame: Frame
    node: cst.BaseExpression
    value: Value | None = None

    def __call__(self) -> Value:
        if self.value is None:
            self.value = self.frame.context.evaluator.evaluate(self.node, self.frame)
        return self.value


class Function(Value, eq=False):
    statement: Statement
    context: Context
    receiver: Value | None = None
    trace: Lazy | None = None

    @property
    def is_on_any_instance(self) -> bool:
        """Its receiver may be of a subclass, which may override it."""
        return isinstance(self.receiver, Self)

    @property
    def location(self) -> Location:
        return definition_location(self.statement)


class Class(Value, eq=False):
    statement: Statement
    context: Context

    @property
    def location(self) -> Location:
        return definition_location(self.statement)


class Lambda(Value, eq=False):
    node: cst.Lambda
    frame: Frame

    @property
    def location(self) -> Location:
        return self.frame.location(self.node)


class Module(Value, eq=False):
    path: str
    location: Location


class Self(Call, eq=False):
    """An instance of a class whose constructor call is not known, such as a method's `self`."""


class Changed(Call, eq=False, kw_only=True):
    """An instance of one of the project's classes after some of its methods were called."""

    original: Call
    written: Callable[[str], Value]
    """By name, an attribute that those methods write. `ABSENT` for any other."""
    initial: Callable[[str], Value]
    """By name, an attribute as the constructor left it."""


class Super(Value, eq=False):
    of: Class
    receiver: Value
    location: Location


def is_same(one: Statement, other: Statement) -> bool:
    """A file may be outlined more than once in a run, so identity does not tell."""
    is_same_place = (one.start, one.end, one.keyword) == (other.start, other.end, other.keyword)
    return is_same_place and one.outline.source.path == other.outline.source.path


def definition_location(statement: Statement) -> Location:
    """A function or class, with its decorators and its body."""
    first = next(iter(statement.decorators), statement)
    return Range(statement.outline.source, first.start, statement.end)


def line_location(statement: Statement) -> Location:
    return Range(statement.outline.source, statement.start, statement.header_end)
