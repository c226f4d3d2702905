"""A variable that holds a list, and all that the code does to it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.classes import class_of, lineage
from promptlint.languages.python.frames import Class, Context, Frame, Function, Site, is_same
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.outline import Statement, per_statement
from promptlint.languages.python.runtime.sites import last_name, root_of, statements_with, variable_name
from promptlint.languages.python.signatures import bind, has_decorator, some_instance
from promptlint.languages.python.syntax import node_of, walk
from promptlint.values.types import known

# A list that more statements name is read only that far.
MAX_STATEMENTS = 60

KEPT_BETWEEN_RUNS = from_all_frameworks(lambda framework: framework.kept_between_runs)
_GROWING = ("append", "extend", "insert", "add")
_DROPPING = ("pop", "popleft", "remove", "clear")


class Variable(NamedTuple):
    name: str
    """As `variable_name` gives it."""
    home: Statement
    """The function, class or module whose statements can reach it."""
    site: Site
    """Where it is read."""
    owner: Class | None = None
    """For an attribute, the class of its object. Its `name` is then the one that the class's methods use."""
    getter: Function | None = None
    """For a property, its function."""

    @property
    def key(self) -> tuple[str, int, str]:
        return self.home.outline.source.path, self.home.header_end, self.name

    @property
    def is_parameter(self) -> bool:
        return self.home.keyword == "def" and self.name.partition(".")[0] in self.home.parameters

    @property
    def is_held_elsewhere(self) -> bool:
        """It is reached through a property, or through an object whose class we cannot see."""
        steps = self.name.split(".")
        return self.getter is not None or (self.owner is not None and len(steps) > 2 and steps[2] != "*")

    @property
    def is_local(self) -> bool:
        """It lives no longer than one run of the function or script that reads it."""
        is_kept = any(store in self.name.split(".") for store in KEPT_BETWEEN_RUNS)
        return self.home is self.site.statement.scope and not is_kept

    def is_same_as(self, other: "Variable") -> bool:
        """An attribute is the same in a class and in those that inherit from it."""
        if self.owner is None or other.owner is None or self.name != other.name:
            return self.key == other.key
        pairs = ((self.owner, other.home), (other.owner, self.home))
        return any(is_same(ancestor.statement, home) for owner, home in pairs for ancestor in lineage(owner))


class Change(NamedTuple):
    kind: Literal["grow", "assign", "drop", "sort", "hand"]
    """`hand`: the list is an argument of a call."""
    site: Site
    """The call or statement that does it."""
    value: Site | None = None
    """What is added or assigned."""
    is_spread: bool = False
    """`value` is a list of items to add."""
    element: int | None = None
    """`value` is a tuple, of which the variable takes this one."""


def variable_at(site: Site) -> Variable | None:
    node, frame, name = site.node, site.frame, variable_name(site.node)
    root = name.partition(".")[0]
    if root in frame.locals:
        return None
    if attribute := _attribute_of_class(node, name, frame):
        owner, own_name = attribute
        methods = (
            method for ancestor in lineage(owner) for method in ancestor.statement.writers(own_name.split(".")[1])
        )
        getter = next(
            (method for method in methods if method.keyword == "def" and has_decorator(method, "property")), None
        )
        function = Function(getter, owner.context, some_instance(owner)) if getter else None
        return Variable(own_name, owner.statement, site, owner, function)
    scopes = [block for block in site.statement.ancestors() if block.keyword in ("def", "module")]
    return Variable(name, next((scope for scope in scopes if _binds(scope, root)), scopes[-1]), site)


def _attribute_of_class(node: cst.CSTNode, name: str, frame: Frame) -> tuple[Class, str] | None:
    """For `memory.turns[key]`, the class of `memory` and `self.turns.*`."""
    steps = name.split(".")
    for kept in range(1, len(steps)):
        is_attribute = isinstance(node, cst.Attribute)
        holder = node.func if isinstance(node, cst.Call) else node
        if not isinstance(holder, cst.Attribute | cst.Subscript):
            return None
        node = holder.value
        if is_attribute and (owner := class_of(frame.evaluate(node))):
            return owner, ".".join(["self", *steps[-kept:]])
    return None


def _binds(scope: Statement, name: str) -> bool:
    if scope.keyword != "def" or name in scope.parameters:
        return True
    inner = [statement for statement in scope.descendants() if statement.scope is scope] if scope.writers(name) else []
    if any(statement.keyword in ("global", "nonlocal") and name in statement.code for statement in inner):
        return False
    for statement in (statement for statement in inner if name in statement.written):
        node = node_of(statement)
        targets = (
            [part.target for part in node.targets] if isinstance(node, cst.Assign) else [getattr(node, "target", None)]
        )
        if statement.keyword == "with" or any(isinstance(target, cst.Name | cst.Tuple) for target in targets):
            return True
    return False


def changes_to(variable: Variable) -> list[Change]:
    changes: list[Change] = []
    for name, statement in _statements(variable)[:MAX_STATEMENTS]:
        frame = _context_for(statement, variable).at(statement)
        for node, parents in _nodes_naming(statement, name):
            changes += _changes_by(node, parents, frame)
    return changes


@per_statement
def _nodes_naming(statement: Statement, name: str) -> list[tuple[cst.CSTNode, Sequence[cst.CSTNode]]]:
    """Each with its parents."""
    root = node_of(statement)
    found = ((node, parents) for node, parents in (walk(root) if root else ()) if variable_name(node) == name)
    return [(node, parents) for node, parents in found if not _is_a_label(node, parents)]


def _statements(variable: Variable) -> list[tuple[str, Statement]]:
    """Those that name the variable, each with the name that it has there."""
    name = variable.name
    if variable.owner is None:
        root = name.partition(".")[0]
        return [
            (name, statement)
            for statement in statements_with(root, variable.home)
            if statement.keyword not in ("import", "from")
            and all(step == "*" or step in statement.text for step in name.split("."))
            and (statement.scope is variable.home or not _binds(statement.scope, root))
        ]
    word, written = ".".join(name.split(".")[:2]), variable_name(variable.site.node)
    found = [
        (name, statement)
        for ancestor in lineage(variable.owner)
        for statement in statements_with(word, ancestor.statement)
    ]
    if written != name:
        scope = variable.site.statement.scope
        around = scope.scope if written.startswith("self.") else scope
        found += [(written, statement) for statement in statements_with(name.split(".")[1], around)]
    return found


def _context_for(statement: Statement, variable: Variable) -> Context:
    frame = variable.site.frame
    return frame.context if statement.scope is frame.statement.scope else root_of(frame)


def _is_a_label(node: cst.CSTNode, parents: Sequence[cst.CSTNode]) -> bool:
    """The name of a keyword or an attribute, and no variable."""
    return bool(parents) and node in (getattr(parents[0], "keyword", None), getattr(parents[0], "attr", None))


def _changes_by(node: cst.CSTNode, parents: Sequence[cst.CSTNode], frame: Frame) -> Iterator[Change]:
    if not parents:
        return
    parent, outer = parents[0], parents[1] if len(parents) > 1 else None
    if isinstance(parent, cst.Attribute) and isinstance(outer, cst.Call) and outer.func is parent:
        method, site = parent.attr.value, Site(frame, outer)
        if method in _GROWING and outer.args:
            yield Change("grow", site, Site(frame, outer.args[-1].value), method == "extend")
        elif method in _DROPPING or method == "sort":
            yield Change("sort" if method == "sort" else "drop", site)
    elif isinstance(parent, cst.AugAssign) and parent.target is node:
        yield Change("grow", Site(frame, parent), Site(frame, parent.value), is_spread=True)
    elif isinstance(parent, cst.Arg) and isinstance(outer, cst.Call):
        yield Change("hand", Site(frame, outer), Site(frame, node))
    elif isinstance(parent, cst.Subscript) and isinstance(outer, cst.Del):
        yield Change("drop", Site(frame, parent))
    elif assignment := _assignment_to(node, parents):
        site, value = Site(frame, assignment), assignment.value
        added = _added_to(variable_name(node), value) if value else []
        yield from (Change("grow", site, Site(frame, part), is_spread) for part, is_spread in added)
        if value and not added:
            is_unpacked = isinstance(outer, cst.Tuple) and isinstance(parent, cst.Element)
            element = list(getattr(outer, "elements", ())).index(parent) if is_unpacked else None
            yield Change("assign", site, Site(frame, value), element=element)


def _assignment_to(node: cst.CSTNode, parents: Sequence[cst.CSTNode]) -> cst.Assign | cst.AnnAssign | None:
    """The statement, if it assigns to the variable, to a slice of it, or to a tuple that it is part of."""
    first = parents[0]
    if isinstance(first, cst.Subscript) and first.value is node and isinstance(first.slice[0].slice, cst.Slice):
        node, parents = first, parents[1:]
    elif isinstance(first, cst.Element) and isinstance(parents[1], cst.Tuple):
        node, parents = parents[1], parents[2:]
    if parents and isinstance(parents[0], cst.AssignTarget) and isinstance(parents[1], cst.Assign):
        return parents[1]
    return parents[0] if parents and isinstance(parents[0], cst.AnnAssign) and parents[0].target is node else None


def _added_to(name: str, value: cst.BaseExpression) -> list[tuple[cst.BaseExpression, bool]]:
    """For `name + more` or `[*name, item]`, the rest, each with whether it is a list of items."""
    parts: list[tuple[cst.BaseExpression, bool]] = []
    while isinstance(value, cst.BinaryOperation) and isinstance(value.operator, cst.Add):
        parts.append((value.right, True))
        value = value.left
    if isinstance(value, cst.List):
        parts += [(element.value, isinstance(element, cst.StarredElement)) for element in value.elements]
    else:
        parts.append((value, True))
    rest = [(part, is_spread) for part, is_spread in parts if variable_name(part) != name]
    return rest if len(rest) < len(parts) else []


def as_parameter(handing: Change) -> Variable | None:
    """The list inside the project's function that it is handed to."""
    node, frame = handing.site.node, handing.site.frame
    call = describe_call(node, frame) if isinstance(node, cst.Call) and last_name(node) != "len" else None
    function = known(call.callee()) if call else None
    if not (call and handing.value and isinstance(function, Function) and function.statement.children):
        return None
    names = list(function.statement.parameters)[function.receiver is not None :]
    given = {**dict(zip(names, call.arguments, strict=False)), **call.keywords.entries}
    name = next(
        (name for name, entry in given.items() if getattr(entry.location, "node", None) is handing.value.node), None
    )
    if name not in names or name is None:
        return None
    context = function.context.binding(function.statement, bind(function, call), frame)
    return Variable(name, function.statement, Site(context.at(function.statement.children[0]), cst.Name(name)))
