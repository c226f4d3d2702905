"""Tools that are gathered in an order which timing or hashing decides."""

import libcst as cst

from promptlint.languages.python.frames import Site
from promptlint.languages.python.runtime.function_uses import UseFinder
from promptlint.languages.python.runtime.sites import last_name, nodes_in, origin_of, parents_of, sources_of
from promptlint.languages.python.runtime.trail import Trail
from promptlint.languages.python.runtime.variables import Change, changes_to
from promptlint.values.types import Location, Seq, options

_AS_THEY_FINISH = ("asyncio.as_completed", "concurrent.futures.as_completed", "asyncio.wait", "concurrent.futures.wait")
_SIDE_BY_SIDE = ("gather", "create_task", "start_soon", "ensure_future", "submit")


def unordered_source(trail: Trail, uses: UseFinder) -> Location | None:
    changes = [(change, way) for variable, way in trail.variables for change in changes_to(variable)]
    if any(change.kind == "sort" or _assigns_sorted(change) for change, _ in changes):
        return None
    looped = (source for source, way in trail.loops if not way.is_sorted and _has_no_order(source))
    racing = (
        change.site for change, way in changes if not way.is_sorted and (_races(change, uses) or _is_shuffled(change))
    )
    return next(looped, None) or next(racing, None)


def _assigns_sorted(change: Change) -> bool:
    return change.kind == "assign" and change.value is not None and last_name(change.value.node) == "sorted"


def _has_no_order(source: Site) -> bool:
    node, frame = source.node, source.frame
    if not isinstance(node, cst.BaseExpression):
        return False
    for way in (source, *sources_of(node.value, frame)) if isinstance(node, cst.Name) else (source,):
        if _makes_set(way.node):
            return True
        call = way.node.expression if isinstance(way.node, cst.Await) else way.node
        if isinstance(call, cst.Call) and (
            last_name(call) == "imap_unordered" or origin_of(call.func, way.frame) in _AS_THEY_FINISH
        ):
            return True
    return all(isinstance(option, Seq) and option.unordered for option in options(frame.evaluate(node)))


def _makes_set(node: cst.CSTNode) -> bool:
    if isinstance(node, cst.BinaryOperation):
        return _makes_set(node.left) or _makes_set(node.right)
    is_call = isinstance(node, cst.Call) and bool(node.args) and last_name(node) in ("set", "frozenset")
    return is_call or isinstance(node, cst.SetComp)


def _is_shuffled(change: Change) -> bool:
    node = change.site.node
    return isinstance(node, cst.Call) and origin_of(node.func, change.site.frame) == "random.shuffle"


def _races(change: Change, uses: UseFinder) -> bool:
    """Whether it adds to a shared list after an `await`, in a function of which several runs go side by side."""
    statement = change.site.statement
    function = statement.scope
    if change.kind != "grow" or not function.code.startswith("async"):
        return False
    grown = change.site.node.func if isinstance(change.site.node, cst.Call) else change.site.node
    root = next((node.value for node in nodes_in(grown) if isinstance(node, cst.Name)), "")
    has_waited = any(function.outline.mentions("await", function.header_end, statement.end))
    if not has_waited or any(sources_of(root, change.site.frame)):
        return False
    return any(last_name(parent) in _SIDE_BY_SIDE for use in uses.of(function).found for parent in parents_of(use.site))
