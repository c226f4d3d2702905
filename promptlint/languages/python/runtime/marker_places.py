"""Turns the code that marks a request's lists into the markers that each call sends."""

from collections.abc import Iterator, Sequence
from typing import Literal

import libcst as cst
from msgspec.structs import replace

from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime.history import Kept
from promptlint.languages.python.runtime.markers import (
    Marking,
    is_marker_key,
    is_written_out,
    statements_naming_a_marker,
    writes_in,
)
from promptlint.languages.python.runtime.route import Route
from promptlint.languages.python.runtime.sites import guards_of, is_inside, nodes_in, root_of
from promptlint.languages.python.syntax import node_of, walk
from promptlint.model import CacheMarker, Request
from promptlint.recognize.messages import marker_at

# A history that ends or is cut sooner never holds more markers than providers allow.
FEWEST_TURNS_TO_PILE = 5

_ORDER = ("tools", "system", "messages", "request")


def is_marked(request: Request, on: Literal["tools", "system"]) -> bool:
    return any(marker.on == on for marker in request.cache_markers)


def with_list_markers(request: Request, on: Literal["tools", "system"], markings: Sequence[Marking]) -> Request:
    if not markings or is_marked(request, on):
        return request
    last = len(request.tools if on == "tools" else request.system) - 1
    marking = markings[-1]
    return _adding(request, marker_at(on, 0 if marking.target == "first" else last, marking.marker, marking.site))


def with_message_markers(request: Request, markings: Sequence[Marking], kept: Kept | None, route: Route) -> Request:
    for marking in markings:
        markers = marker_at("request", 0, marking.marker, marking.site)
        is_seen = any(known.span == markers[0].span for known in request.cache_markers)
        if marking.target == "system" or (
            marking.target == "first" and "system" not in request.arguments and request.system
        ):
            request = with_list_markers(request, "system", [marking])
        elif marking.target == "last" or (kept and _is_appended(marking, kept)):
            request = _moving(request, markers[0])
        elif marking.target == "first" and not is_seen:
            request = _adding(request, [replace(markers[0], on="messages")])
        elif not is_seen:
            request = replace(request, more_markers=True)
    if request.history and kept and (piling := next(_piling(request, markings, kept, route), None)):
        request = replace(request, history=replace(request.history, piles_markers=piling.site.span))
    return request


def may_mark_on_the_way(route: Route, helpers: Sequence[Statement]) -> bool:
    """Whether a function that the request or its messages pass through writes a marker, outside any request's call."""
    root = root_of(route.steps[0].site.frame)
    functions = [scope for step in route.steps if (scope := step.site.statement.scope).keyword == "def"]
    writes = (write for function in (*functions, *helpers) for write in writes_in(function, root))
    return any(not is_written_out(write.site) for write in writes)


def _adding(request: Request, markers: Sequence[CacheMarker]) -> Request:
    every = sorted((*request.cache_markers, *markers), key=lambda marker: _ORDER.index(marker.on))
    return replace(request, cache_markers=tuple(every))


def _moving(request: Request, marker: CacheMarker) -> Request:
    """A marker that each call puts on its newest message ends the request, wherever the first turn has it."""
    others = [known for known in request.cache_markers if known.on != "messages" or known.span != marker.span]
    is_new = not any(known.on == "request" for known in others)
    return _adding(replace(request, cache_markers=tuple(others)), [marker] if is_new else [])


def _is_appended(marking: Marking, kept: Kept) -> bool:
    return any(growth.site.statement in marking.statements for growth in kept.growths)


def _piling(request: Request, markings: Sequence[Marking], kept: Kept, route: Route) -> Iterator[Marking]:
    """The markings that leave one more marker in the history on each turn."""
    history = request.history
    if history is None or history.drops == "unknown" or not kept.way.shares_items:
        return
    if history.drops != "nothing" and (history.size or 0) < 2 * FEWEST_TURNS_TO_PILE:
        return
    if history.max_turns is not None and history.max_turns < FEWEST_TURNS_TO_PILE:
        return
    sites = (*(change.site for change in kept.changes), *(step.site for step in route.steps))
    for marking in markings:
        is_stored = (marking.is_in_place and marking.target == "last") or _is_appended(marking, kept)
        modules = {site.statement.outline.module for site in (*sites, marking.site)}
        if is_stored and _is_made_each_turn(marking, kept, route) and not _may_remove_markers(list(modules)):
            yield marking


def _is_made_each_turn(marking: Marking, kept: Kept, route: Route) -> bool:
    """A test of a type, a role or a setting holds on every turn alike. One of a count or a size may not."""
    statement = marking.site.statement
    if kept.loops and statement.scope is kept.loops[-1].scope and not is_inside(statement, kept.loops[-1]):
        return False
    if route.position_in(statement.scope) is None and marking.site.frame.context.caller is None:
        return False
    tests = [test for guard, test in guards_of(statement) if guard.keyword != "while" and is_inside(statement, guard)]
    return not any(
        (isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Not))
        or (isinstance(node, cst.ComparisonTarget) and not isinstance(node.comparator, cst.SimpleString))
        for test in tests
        for node in nodes_in(test)
    )


def _may_remove_markers(modules: Sequence[Statement]) -> bool:
    """Whether a marker's key is used in any way but to write one: popped, deleted, tested for or filtered out."""
    for module in modules:
        for statement in statements_naming_a_marker(module):
            root = node_of(statement)
            for node, parents in walk(root) if root else ():
                is_key = isinstance(node, cst.SimpleString) and is_marker_key(node)
                if is_key and not _is_written(parents):
                    return True
    return False


def _is_written(parents: Sequence[cst.CSTNode]) -> bool:
    if isinstance(parents[0], cst.DictElement):
        return not (isinstance(parents[0].value, cst.Name) and parents[0].value.value == "None")
    assignment = next((parent for parent in parents if isinstance(parent, cst.Assign)), None)
    is_target = len(parents) > 3 and isinstance(parents[3], cst.AssignTarget)
    return is_target and assignment is not None and getattr(assignment.value, "value", "") != "None"
