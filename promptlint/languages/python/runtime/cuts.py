"""What a slice, a `del` or a `pop` drops from a history: a little on every turn, or much at a time."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.frames import Context, Frame, Site
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime.sites import (
    guards_of,
    last_name,
    nodes_in,
    number_of,
    origin_of,
    parents_of,
    root_of,
    sources_of,
    statements_with,
)
from promptlint.languages.python.syntax import dotted_name, node_of
from promptlint.values.types import Const, Location, constant, known

# A cut of fewer messages has to be made again within a turn or two.
SMALLEST_STEP = 4
MAX_CALLS = 6

_ORDERINGS = (cst.GreaterThan, cst.GreaterThanEqual, cst.LessThan, cst.LessThanEqual)


class Cut(NamedTuple):
    drops: Literal["window", "steps", "summary", "unknown"]
    location: Location
    size: int | None = None
    kept: int | None = None
    amount: cst.BaseExpression | None = None
    """The expression for how many a window keeps."""


class Limit(NamedTuple):
    """A test of a history's size, on which a cut depends."""

    guard: Statement
    bound: cst.BaseExpression
    messages: int | None
    counts_messages: bool


def keeps_newest(cut: cst.Slice) -> bool:
    """Whether the slice runs to the list's end, or leaves only the last message out."""
    upper = cut.upper
    return upper is None or (isinstance(upper, cst.UnaryOperation) and getattr(upper.expression, "value", "") == "1")


def cut_by_slice(site: Site, cut: cst.Slice) -> Cut | None:
    """For `history[start:]`. None if it only leaves out a fixed opening."""
    if cut.lower is None or isinstance(cut.lower, cst.Integer):
        return None
    return _keeping_from(site, cut.lower)


def _keeping_from(site: Site, start: cst.BaseExpression) -> Cut:
    ways = [Site(site.frame, start)]
    if isinstance(start, cst.Name):
        ways += sources_of(start.value, site.frame)
    if any(way.statement.keyword == "for" for way in ways[1:]):
        # The place is searched for.
        return Cut("unknown", site)
    if any(isinstance(node, cst.FloorDivide | cst.Modulo) for way in ways for node in _operators(way.node)):
        is_from_end = isinstance(start, cst.UnaryOperation) and not any(map(_is_length, nodes_in(start)))
        if not is_from_end:
            return Cut("steps", site)
    for way in ways:
        for node in (way.node, *(argument.value for argument in getattr(way.node, "args", ()))):
            if isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Minus):
                return Cut("window", site, number_of(node.expression, way.frame), amount=node.expression)
            if (
                isinstance(node, cst.BinaryOperation)
                and isinstance(node.operator, cst.Subtract)
                and _is_length(node.left)
            ):
                return Cut("window", site, number_of(node.right, way.frame), amount=node.right)
            if isinstance(node, cst.BinaryOperation) and isinstance(node.left, cst.UnaryOperation):
                # `-turns * 2`
                size = number_of(node, way.frame)
                return Cut("window", site, -size if size else None, amount=node)
    return Cut("unknown", site)


def cut_by_call(site: Site) -> Cut:
    """For a function from outside the project that makes a list of a list."""
    node = site.node
    if isinstance(node, cst.Call) and origin_of(node.func, site.frame).endswith(".trim_messages"):
        is_from_end = constant(describe_call(node, site.frame).argument("strategy")) != "first"
        return Cut("window" if is_from_end else "unknown", site)
    return Cut("unknown", site)


def cut_by_container(site: Site) -> Cut | None:
    """For `deque(maxlen=n)`, and for a `defaultdict` of those."""
    for node in nodes_in(site.node):
        if isinstance(node, cst.Call) and last_name(node) == "deque":
            call = describe_call(node, site.frame)
            if "maxlen" in call.keywords.entries or len(call.arguments) > 1:
                size = known(call.argument("maxlen", 1))
                number = size.value if isinstance(size, Const) and isinstance(size.value, int) else None
                return Cut("window", Site(site.frame, node), number)
    return None


def cut_in_place(site: Site) -> Cut | None:
    """For `del history[…]` or a method that drops items. None if it only takes back the newest."""
    node, frame = site.node, site.frame
    limit = limit_on(site)
    size = limit.messages if limit else None
    if isinstance(node, cst.Subscript) and isinstance(cut := node.slice[0].slice, cst.Slice):
        if cut.upper is None:
            return emptied(site) if cut.lower is None or isinstance(cut.lower, cst.Integer) else None
        end = number_of(cut.upper, frame)
        if end is None or end < 0:
            return stored(_keeping_from(site, cut.upper), site)
        dropped = end - ((cut.lower and number_of(cut.lower, frame)) or 0)
        return dropping(site, dropped)
    if last_name(node) == "clear":
        return emptied(site)
    index = node.args[0].value if isinstance(node, cst.Call) and node.args else None
    if isinstance(node, cst.Subscript) and isinstance(position := node.slice[0].slice, cst.Index):
        index = position.value
    if (last_name(node) == "pop" and index is None) or isinstance(index, cst.UnaryOperation):
        return None
    is_oldest = last_name(node) == "popleft" or isinstance(index, cst.Integer)
    return Cut("window", site, size) if is_oldest and limit else Cut("unknown", site)


def dropping(site: Site, count: int) -> Cut:
    """For code that drops that many of the oldest messages."""
    limit = limit_on(site)
    if limit is None:
        return Cut("unknown", site)
    if count <= SMALLEST_STEP or limit.guard.keyword == "while":
        return Cut("window", site, limit.messages)
    return Cut("steps", site, limit.messages, limit.messages and limit.messages - count)


def emptied(site: Site) -> Cut | None:
    """For code that starts the history afresh. It is a bound only if the size decides it, and not the user."""
    limit = limit_on(site)
    return Cut("steps", site, limit.messages, 0) if limit else None


def stored(cut: Cut, site: Site) -> Cut:
    """A window that is written back slides only if it is cut again as soon as it has grown."""
    inner = limit_on(cut.location) if isinstance(cut.location, Site) else None
    limit = inner or limit_on(site)
    if limit is None or cut.drops not in ("window", "steps"):
        return cut
    if cut.drops == "steps":
        return cut._replace(size=limit.messages)
    if limit.messages is not None and cut.size is not None:
        return (
            Cut("steps", cut.location, limit.messages, cut.size) if limit.messages - cut.size >= SMALLEST_STEP else cut
        )
    if not limit.counts_messages:
        return Cut("steps", cut.location, kept=cut.size)
    is_same_amount = cut.amount is not None and _terms(cut.amount) == _terms(limit.bound)
    return cut if is_same_amount else Cut("unknown", cut.location)


def limit_on(site: Site) -> Limit | None:
    """Around the cut itself, or else around a call of its function in the same file."""
    names = {last_name(node) for node in nodes_in(node_of(site.statement)) if isinstance(node, cst.Name)}
    scope, limits = site.statement.scope, [*_limits(_guards(site), site.frame.context, names)]
    if not limits and scope.keyword == "def":
        calls = statements_with(scope.name, scope.outline.module)[:MAX_CALLS]
        limits = [limit for call in calls for limit in _limits(guards_of(call), root_of(site.frame), None)]
    return min(limits, key=lambda limit: not limit.counts_messages, default=None)


def _guards(site: Site) -> Iterator[tuple[Statement, cst.BaseExpression]]:
    yield from ((site.statement, parent.test) for parent in parents_of(site) if isinstance(parent, cst.IfExp))
    yield from guards_of(site.statement)


def _limits(
    guards: Iterable[tuple[Statement, cst.BaseExpression]], context: Context, names: set[str] | None
) -> Iterator[Limit]:
    """With `names`, a length counts only if it is that of one of them."""
    for guard, test in guards:
        frame = context.at(guard)
        flags = [part for part in nodes_in(test) if isinstance(part, cst.Name)] if guard.keyword != "while" else []
        tests = [test, *(source.node for flag in flags for source in sources_of(flag.value, frame))]
        for node in (node for part in tests for node in nodes_in(part) if isinstance(node, cst.Comparison)):
            measure, bound = node.left, node.comparisons[0].comparator
            if any(isinstance(operator, cst.Modulo) for operator in _operators(measure)):
                yield Limit(guard, bound, None, counts_messages=False)
            if not isinstance(node.comparisons[0].operator, _ORDERINGS):
                continue
            if _is_length(bound):
                measure, bound = bound, measure
            number = number_of(bound, frame)
            # `len(history) > 1` only asks whether there is anything to cut.
            if (number is None or number > 2) and _measures_size(measure, frame, names):
                yield Limit(guard, bound, number if _is_length(measure) else None, _is_length(measure))


def _measures_size(measure: cst.BaseExpression, frame: Frame, names: set[str] | None) -> bool:
    """A loop's counter says nothing about the history."""
    if _is_length(measure):
        counted = {node.value for node in nodes_in(measure) if isinstance(node, cst.Name)} - {"len", "self"}
        return names is None or bool(counted & names)
    if frame.statement.keyword == "while" and not isinstance(measure, cst.Call | cst.Name):
        return False
    sources = (
        [source.node for source in sources_of(measure.value, frame)] if isinstance(measure, cst.Name) else [measure]
    )
    return not all(isinstance(source, cst.Integer) or last_name(source) == "range" for source in sources)


def _is_length(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Call) and dotted_name(node.func) == "len"


def _operators(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    return (inner.operator for inner in nodes_in(node) if isinstance(inner, cst.BinaryOperation))


def _terms(node: cst.CSTNode) -> tuple[set[str], set[type]]:
    """What decides an amount, give or take a few: its names, and whether it multiplies or divides them."""
    scaling = {type(operator) for operator in _operators(node)} - {cst.Add, cst.Subtract}
    return {inner.value for inner in nodes_in(node) if isinstance(inner, cst.Name)}, scaling
