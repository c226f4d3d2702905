"""Cache markers that code adds to a list which the evaluator cannot spell out, such as a history."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.frames import Context, Frame, Function, Site
from promptlint.languages.python.outline import MUTATORS, Statement, per_statement
from promptlint.languages.python.runtime.sites import (
    blocks_around,
    guards_of,
    last_name,
    nodes_in,
    parents_of,
    root_of,
    sources_of,
    statements_with,
    variable_name,
)
from promptlint.languages.python.runtime.trail import Trail
from promptlint.languages.python.runtime.variables import Variable, as_parameter, changes_to
from promptlint.languages.python.syntax import node_of, walk
from promptlint.providers.shapes import MARKER_KEYS, MODEL_KEYS, SYSTEM_KEYS
from promptlint.values.types import Value, is_none, known

MAX_HELPER_DEPTH = 2
MAX_CLUES = 40
MAX_CARRYING = 4

Target = Literal["system", "first", "last", "own", "unknown"]
"""`own` is a message that is written out with its marker, and goes wherever it is put."""


class Marking(NamedTuple):
    """Code that puts a marker on an item of the list."""

    target: Target
    marker: Value
    site: Site
    statements: Sequence[Statement]
    """Its own, and those that carry a new item into the list."""
    is_in_place: bool
    """It changes the list's own item, and not a copy."""


class Write(NamedTuple):
    site: Site
    marker: Value
    into: cst.BaseExpression | None
    """What it is stored in, unless that is new."""


def markings_on(trail: Trail) -> list[Marking]:
    found: dict[tuple[str, int], Marking] = {}
    scopes = list(_scopes(trail))
    holders = {variable.site.statement.scope for variable, _ in trail.variables}
    handed = {scope for scope, context, _ in scopes if context.caller and scope not in holders}
    for scope, context, names in scopes:
        for write in (*writes_in(scope, context), *_writes_through_helpers(scope, context, names)):
            if marking := _as_marking(write, names, scope in trail.helpers, handed):
                found.setdefault((marking.site.source.path, marking.site.offsets[0]), marking)
    return list(found.values())


def _scopes(trail: Trail) -> Iterator[tuple[Statement, Context, set[str]]]:
    """The functions that have the list in hand, each with the names that it has there."""
    for variable, _ in trail.variables:
        scopes = {change.site.statement.scope: change.site.frame.context for change in changes_to(variable)}
        scopes[variable.site.statement.scope] = variable.site.frame.context
        names = {variable.name, variable_name(variable.site.node)}
        yield from ((scope, context, names) for scope, context in scopes.items())
        yield from _handed_to(variable, 0)


def _handed_to(variable: Variable, depth: int) -> Iterator[tuple[Statement, Context, set[str]]]:
    for change in changes_to(variable) if depth < MAX_HELPER_DEPTH else ():
        # A function that returns its result leaves its mark only if the trail passes through it.
        is_for_effect = change.kind == "hand" and isinstance(node_of(change.site.statement), cst.Expr)
        if is_for_effect and (inner := as_parameter(change)):
            yield inner.home, inner.site.frame.context, {inner.name}
            yield from _handed_to(inner, depth + 1)


def _as_marking(write: Write, names: set[str], is_in_helper: bool, handed: set[Statement]) -> Marking | None:
    """`handed` are the functions that are given the list for what they do to it."""
    site = write.site
    if is_none(write.marker) or _is_in_another_argument(site):
        return None
    statements = _carrying(site.statement)
    into = write.into or _stored_in(statements[-1], names)
    is_in_place = into is not None and _is_part_of(Site(site.frame, into), names)
    is_listed = any(names & statement.written or (is_in_helper and _returns_one(statement)) for statement in statements)
    if not (is_in_place or is_listed or (write.into and site.statement.scope in handed)):
        return None
    role = _role_written_with(site)
    if role in ("system", "developer"):
        target: Target = "system"
    else:
        is_placed_by_code = not role or any(_stored_in(statement, set()) for statement in statements)
        target = _target(list(_clues(site, statements))) if is_placed_by_code else "own"
    is_in_place = is_in_place and not _copies_an_item(site.statement.scope, names)
    return Marking(target, write.marker, site, statements, is_in_place)


def _returns_one(statement: Statement) -> bool:
    """A tuple may hold other lists than the one in question."""
    return isinstance(node := node_of(statement), cst.Return) and not isinstance(node.value, cst.Tuple)


def _is_in_another_argument(site: Site) -> bool:
    """Whether it is written out inside a request's `system` or `tools`, where the evaluator sees it."""
    labels = [
        parent.keyword.value if isinstance(parent, cst.Arg) and parent.keyword else _key_of(parent)
        for parent in parents_of(site)
    ]
    return any(label in (*SYSTEM_KEYS, "tools") for label in labels)


def is_written_out(site: Site) -> bool:
    """Whether it stands in the very call of a request."""
    return any(isinstance(parent, cst.Call) and _is_sent_whole(Site(site.frame, parent)) for parent in parents_of(site))


def _key_of(node: cst.CSTNode) -> str:
    return getattr(node.key, "raw_value", "") if isinstance(node, cst.DictElement) else ""


def _role_written_with(site: Site) -> str:
    elements = [element for parent in parents_of(site) if isinstance(parent, cst.Dict) for element in parent.elements]
    return next((getattr(element.value, "raw_value", "") for element in elements if _key_of(element) == "role"), "")


def _carrying(statement: Statement) -> list[Statement]:
    """The statement, then each that stores or returns what the one before has written."""
    found = [statement]
    while len(found) < MAX_CARRYING:
        last = found[-1]
        users = [user for name in sorted(last.written) for user in statements_with(name, last.scope)]
        later = [user for user in users if user.start > last.start and _stores(user, last.written)]
        if not later:
            break
        found.append(min(later, key=lambda user: user.start))
    return found


def _stores(statement: Statement, names: Collection[str]) -> bool:
    """Whether it puts one of the variables into another, as it is or inside a list or dict."""
    node = node_of(statement) if statement.keyword in ("", "return") else None
    value = getattr(node, "value", None)
    if isinstance(node, cst.Expr) and isinstance(value, cst.Call) and last_name(value) in MUTATORS and value.args:
        value = value.args[-1].value
    if value is None or statement.written.intersection(names):
        return False
    return any(
        variable_name(inner) in names and not any(isinstance(parent, cst.Call) for parent in parents)
        for inner, parents in walk(value)
    )


def _stored_in(statement: Statement, names: set[str]) -> cst.BaseExpression | None:
    """For `item["content"] = …`, `item`. None if that is the list itself, whose item is then replaced."""
    node = node_of(statement)
    target = node.targets[0].target if isinstance(node, cst.Assign) else None
    return target.value if isinstance(target, cst.Subscript) and variable_name(target.value) not in names else None


def _copies_an_item(scope: Statement, names: set[str]) -> bool:
    """As `messages[-1] = dict(messages[-1])` does, after which a change no longer reaches the original."""
    statements = [statement for name in names for statement in statements_with(name, scope) if not statement.keyword]
    return any(_stored_in(statement, set()) and not _stored_in(statement, names) for statement in statements)


def writes_in(scope: Statement, context: Context) -> Iterator[Write]:
    for statement in statements_naming_a_marker(scope):
        frame, root = context.at(statement), node_of(statement) if statement.scope is scope else None
        for node, parents in walk(root) if root else ():
            if isinstance(node, cst.DictElement) and is_marker_key(node.key):
                is_update = len(parents) > 2 and last_name(parents[2]) == "update"
                into = getattr(getattr(parents[2], "func", None), "value", None) if is_update else None
                yield Write(Site(frame, node), frame.evaluate(node.value), into)
            elif isinstance(node, cst.Arg) and node.keyword and node.keyword.value in MARKER_KEYS:
                # On the request's own call, it is the top-level marker.
                if not _is_sent_whole(Site(frame, parents[0])):
                    yield Write(Site(frame, node), frame.evaluate(node.value), None)
            elif isinstance(node, cst.Assign) and isinstance(target := node.targets[0].target, cst.Subscript):
                key = getattr(target.slice[0].slice, "value", None)
                if is_marker_key(key):
                    yield Write(Site(frame, target), frame.evaluate(node.value), target.value)


def _writes_through_helpers(scope: Statement, context: Context, names: set[str]) -> Iterator[Write]:
    """Calls such as `mark(history[-1])`, which hand one item to a function that marks it."""
    markers = dict.fromkeys(statement.scope for statement in statements_naming_a_marker(scope.outline.module))
    for helper in (helper for helper in markers if helper.keyword == "def" and helper is not scope):
        for statement in statements_with(helper.name, scope):
            frame = context.at(statement)
            for node in nodes_in(node_of(statement)) if statement.scope is scope else ():
                if isinstance(node, cst.Call) and last_name(node) == helper.name and node.args:
                    is_whole = any(variable_name(argument.value) in names for argument in node.args)
                    is_it = isinstance(known(describe_call(node, frame).callee()), Function)
                    inner = next(writes_in(helper, root_of(frame)), None) if is_it and not is_whole else None
                    if inner:
                        yield Write(Site(frame, node), inner.marker, node.args[0].value if inner.into else None)


@per_statement
def statements_naming_a_marker(scope: Statement) -> list[Statement]:
    """Also those of the functions inside it."""
    text = scope.outline.source.text
    found: dict[Statement, None] = {}
    for key in MARKER_KEYS:
        offset = text.find(key, scope.header_end, scope.end)
        while offset >= 0:
            statement = scope.outline.statement_at(offset)
            if statement and not statement.is_bare_string:
                found[statement] = None
            offset = text.find(key, offset + 1, scope.end)
    return [statement for statement in found if not statement.name]


def is_marker_key(node: cst.CSTNode | None) -> bool:
    return isinstance(node, cst.SimpleString) and node.raw_value in MARKER_KEYS


def _clues(site: Site, carrying: Sequence[Statement]) -> Iterator[Site]:
    """The code that decides which item is marked: the statements, the headers of their blocks, the early exits before
    them, and what the variables of all those are made from."""
    context = site.frame.context
    blocks = [block for block in blocks_around(site.statement) if block.keyword in ("if", "elif", "for", "while")]
    statements = [site.statement, *blocks, *carrying[1:]]
    pending = [Site(context.at(statement), node) for statement in statements if (node := node_of(statement))]
    exits = [(guard, test) for guard, test in guards_of(site.statement) if guard not in blocks]
    pending += [Site(context.at(guard), test) for guard, test in exits]
    seen: set[str] = set()
    for clue in pending:
        yield clue
        for name in {node.value for node in nodes_in(clue.node) if isinstance(node, cst.Name)} - seen:
            seen.add(name)
            if len(pending) < MAX_CLUES:
                pending += [source for source in sources_of(name, clue.frame) if not _is_sent_whole(source)]


def _is_sent_whole(source: Site) -> bool:
    """Whether it is the call to the model."""
    keywords = (node.keyword for node in nodes_in(source.node) if isinstance(node, cst.Arg))
    return any(keyword and keyword.value in MODEL_KEYS for keyword in keywords)


def _target(clues: Sequence[Site]) -> Target:
    """The nearest clue that tells."""
    for clue in clues:
        nodes = list(nodes_in(clue.node))
        if any(_picks_system(node, clue) for node in nodes):
            return "system"
    for clue in clues:
        for node in nodes_in(clue.node):
            if position := _position_picked(node, clue.frame):
                return position
    return "unknown"


def _picks_system(node: cst.CSTNode, clue: Site) -> bool:
    """`role == "system"` around the code, or `role != "system"` in an early exit before it."""
    if not isinstance(node, cst.ComparisonTarget) or getattr(node.comparator, "raw_value", "") != "system":
        return False
    statement = clue.statement
    is_exit = bool(statement.children) and statement.children[-1].keyword in ("continue", "return")
    is_around = isinstance(clue.node, cst.If) or not statement.keyword
    return isinstance(node.operator, cst.Equal) if is_around else is_exit and isinstance(node.operator, cst.NotEqual)


def _position_picked(node: cst.CSTNode, frame: Frame) -> Target | None:
    if isinstance(node, cst.Call) and last_name(node) == "reversed":
        return "last"
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Subtract):
        return "last" if last_name(node.left) == "len" else None
    if not isinstance(node, cst.Subscript) or _is_inside_item(node.value, frame):
        return None
    index = node.slice[0].slice
    start = (
        index.value if isinstance(index, cst.Index) else getattr(index, "lower", None) or getattr(index, "step", None)
    )
    if isinstance(start, cst.UnaryOperation):
        return "last"
    return "first" if isinstance(index, cst.Index) and getattr(start, "value", "") == "0" else None


def _is_inside_item(node: cst.BaseExpression, frame: Frame) -> bool:
    """Whether it is a message's list of blocks, whose last block says nothing about which message it is."""
    sources = sources_of(node.value, frame) if isinstance(node, cst.Name) else ()
    return "content" in map(_key_read, (node, *(part for source in sources for part in nodes_in(source.node))))


def _key_read(node: cst.CSTNode) -> str:
    if isinstance(node, cst.Call) and last_name(node) == "get" and node.args:
        return getattr(node.args[0].value, "raw_value", "")
    if isinstance(node, cst.Subscript):
        return getattr(getattr(node.slice[0].slice, "value", None), "raw_value", "")
    return node.attr.value if isinstance(node, cst.Attribute) else ""


def _is_part_of(site: Site, names: set[str], depth: int = 0) -> bool:
    """Whether it is reached from the list through subscripts and variables alone, with no copy on the way."""
    node = site.node
    if variable_name(node) in names:
        return True
    if isinstance(node, cst.Subscript | cst.Attribute):
        return _is_part_of(Site(site.frame, node.value), names, depth)
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute) and last_name(node) == "get":
        return _is_part_of(Site(site.frame, node.func.value), names, depth)
    if isinstance(node, cst.Call) and last_name(node) in ("reversed", "enumerate") and node.args:
        return _is_part_of(Site(site.frame, node.args[0].value), names, depth)
    sources = list(sources_of(node.value, site.frame)) if isinstance(node, cst.Name) and depth < 4 else []
    return bool(sources) and all(_is_part_of(source, names, depth + 1) for source in sources)
