"""An expression in the setting in which it is evaluated, and the values that only code has."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import msgspec
from tree_sitter import Node

from promptlint.languages.typescript.packages import Packages
from promptlint.languages.typescript.syntax import Module, child, children, unwrap
from promptlint.project.files import Files
from promptlint.values.types import ABSENT, Call, Entry, Location, Unknown, Value, options


class Evaluating(Protocol):
    files: Files
    packages: Packages
    root: "Context"

    def evaluate(self, site: "Site") -> Value: ...

    def variable(self, declaration: "Site", use: "Site | None") -> Value:
        """What it holds at a use, or else once its scope has run."""

    def invoke(self, function: "Function", arguments: tuple[Entry, ...], caller: "Site") -> Value: ...

    def exported(self, file: "Site", name: str) -> Value | None: ...

    def imported(self, specifier: str, importer: "Site") -> Value:
        """All that a file or a package exports."""

    def callers(self, function: "Site") -> "list[Site]": ...

    def passed_to(self, function: "Site", position: int) -> Value:
        """What the project's callers pass."""


class Binding(NamedTuple):
    """One call of a function, or one turn of a loop."""

    arguments: tuple[Entry, ...]
    caller: "Site"
    this: Value | None = None


class Context:
    """The calls that are known to lead to some code."""

    def __init__(self, evaluator: Evaluating, bound: Mapping[Node, Binding], depth: int = 0) -> None:
        self.evaluator = evaluator
        self.bound = bound
        self.depth = depth
        self.values: dict[Node, Value] = {}

    def binding(self, node: Node, binding: Binding) -> "Context":
        return Context(self.evaluator, {**self.bound, node: binding}, binding.caller.context.depth + 1)


class Site(Location):
    __slots__ = ("context", "module", "node", "source")

    def __init__(self, module: Module, node: Node, context: Context) -> None:
        self.module = module
        self.source = module.source
        self.node = node
        self.context = context

    @property
    def offsets(self) -> tuple[int, int]:
        return self.node.start_byte, self.node.end_byte

    @property
    def definition_around(self) -> "Site | None":
        holder = self.node.parent
        holder = holder.parent if holder and holder.type == "pair" else holder
        if holder is None or holder.type not in ("object", "arguments") or len(children(holder)) < 2:
            return None
        if holder.type == "arguments":
            return self.at(holder.parent)
        # A table of names defines nothing.
        keys = (self.module.key(child(part, "key") or child(part, "name") or part) for part in children(holder))
        return self.at(holder) if any("description" in key.lower() for key in keys) else None

    @property
    def evaluator(self) -> Evaluating:
        return self.context.evaluator

    def at(self, node: Node | None) -> "Site":
        """Another node of the same file. With None, as in a tree with errors, it is the same site."""
        return Site(self.module, node, self.context) if node else self

    def within(self, context: Context) -> "Site":
        return Site(self.module, self.node, context)

    def value(self) -> Value:
        return self.context.evaluator.evaluate(self)

    def part(self, field: str) -> Value:
        """The value of one of the node's fields."""
        node = child(self.node, field)
        return self.at(node).value() if node else ABSENT

    def entry(self) -> Entry:
        return Entry(self.value, self.at(unwrap(self.node)))


class Function(Value, eq=False):
    location: Site
    this: Value | None = None


class Class(Value, eq=False):
    location: Site


class Instance(Call, eq=False):
    """An object of one of the project's classes. Its constructor is bound in the context of `of`."""

    of: Class | None = None
    members: dict[str, Value | None] = msgspec.field(default_factory=dict)
    """Those that have been read."""


class Namespace(Value, eq=False):
    """All that one of the project's files exports."""

    location: Site


def dotted_of(value: Value) -> str:
    """Where it comes from, as `package:name.member`. A global has no package. Empty if that is not known."""
    for option in options(value):
        if isinstance(option, Call) and (dotted := dotted_of(option.callee())):
            return dotted
        if isinstance(option, Class) and (dotted := dotted_of(base_of(option))):
            return dotted
        if isinstance(option, Unknown) and option.dotted:
            return option.dotted
    return ""


def base_of(of: Class) -> Value:
    heritage = next((node for node in children(of.location.node) if node.type == "class_heritage"), None)
    extends = next((node for node in children(heritage) if node.type == "extends_clause"), None)
    return of.location.at(extends).part("value") if extends else ABSENT


def receiver_of(call: Call) -> Value:
    """The object whose method is called."""
    callee = call.callee()
    return callee.owner if isinstance(callee, Unknown) and callee.owner is not None else ABSENT
