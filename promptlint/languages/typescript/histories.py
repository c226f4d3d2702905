"""Finds the list of messages that grows between calls, and what is done to keep it short."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace
from tree_sitter import Node

from promptlint.languages.typescript.hooks import ScriptHooks
from promptlint.languages.typescript.routes import Step
from promptlint.languages.typescript.scopes import declaration_of, references_to, scope_of
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import (
    CLASSES,
    ancestors,
    arguments_of,
    callee_of,
    child,
    children,
    contains,
    function_around,
    holder_of,
    parameters_of,
    unwrap,
    walk,
)
from promptlint.model import History
from promptlint.recognize.messages import as_message, cache_marker
from promptlint.values.types import Const, Map, Seq, constant, known

_READING = ("push", "at", "forEach", "some", "find", "findLast")
_COMPARISONS = ("<", "<=", ">", ">=")


class _Held(NamedTuple):
    """A variable or an attribute whose messages are sent."""

    declaration: Site
    mentions: list[Node]
    passed_at: Site
    window: Site | None
    """The `slice` through which they are sent."""


def history_of(messages: Site, route: Sequence[Step]) -> History | None:
    for held in _holders(messages, route, None):
        site = held.declaration
        uses = [holder_of(mention) for mention in held.mentions]
        pushes = [use for use in uses if site.module.text(child(use, "property")) == "push"]
        scope = site.node if site.node.type in CLASSES else scope_of(site.node)
        # The list outlives each of these, so what is added inside one is sent again.
        repeating = [
            step.site.at(node)
            for step in route
            for node in (*step.loops, step.function)
            if node and step.site.module is site.module and contains(scope, node) and not contains(node, site.node)
        ]
        is_repeated = any(step.repeater for step in route)
        push = next((push for push in pushes if any(contains(around.node, push) for around in repeating)), None)
        if push and is_repeated:
            history = _with_bounds(History(site.at(holder_of(push)).span), held, repeating, route)
            calls = [site.at(holder_of(push)) for push in pushes]
            return _with_waste(history, held, [call for call in calls if _runs_each_turn(call, repeating)])
    return None


def _runs_each_turn(call: Site, repeating: list[Site]) -> bool:
    around = holder_of(holder_of(holder_of(call.node)))
    return any(around == repeated.node for repeated in repeating)


def _with_waste(history: History, held: _Held, pushes: list[Site]) -> History:
    """Only for a list from which nothing can take these messages, or their markers, out again."""
    file = held.declaration
    others = [
        node
        for node in held.mentions
        if node != held.passed_at.node and not any(contains(push.node, node) for push in pushes)
    ]
    if _is_shared(file) or any(file.module.text(child(holder_of(node), "property")) != "push" for node in others):
        return history
    for push in pushes:
        for argument in map(push.at, arguments_of(push.node)):
            message = as_message(argument.value(), ScriptHooks.message_calls)
            if message and message.role == "system" and constant(message.content):
                history = replace(history, repeats_system=push.span)
            elif message and any(
                _quotes_all(argument.at(node)) for node in held.mentions if contains(argument.node, node)
            ):
                history = replace(history, embeds_itself=push.span)
            elif message and argument.node.type == "object" and not held.window:
                blocks = [item.value for item in message.content.items] if isinstance(message.content, Seq) else []
                markers = (marker for marker in (message.marker, *map(cache_marker, blocks)) if isinstance(marker, Map))
                history = next((replace(history, piles_markers=marker.location.span) for marker in markers), history)
    return history


def _quotes_all(mention: Site) -> bool:
    holder = holder_of(mention.node)
    is_dumped = holder.type == "arguments" and mention.module.dotted(holder_of(holder)) == "JSON.stringify"
    return is_dumped or mention.module.text(child(holder, "property")) == "map"


def _is_shared(declaration: Site) -> bool:
    return declaration.node.type in CLASSES or "export" in declaration.source.lines[declaration.span.line - 1]


def _holders(site: Site, route: Sequence[Step], window: Site | None, hops: int = 4) -> Iterator[_Held]:
    site = site.at(unwrap(site.node))
    node, module = site.node, site.module
    if node.type == "array":
        for part in children(node):
            if part.type == "spread_element":
                yield from _holders(site.at(children(part)[0]), route, window, hops)
    elif node.type == "call_expression" and module.called(node) == "slice":
        yield from _holders(site.at(child(callee_of(node), "object") or callee_of(node)), route, site, hops)
    elif node.type == "member_expression" and module.text(child(node, "object")) == "this":
        owner = next((parent for parent in ancestors(node) if parent.type in CLASSES), None)
        named = module.mentions(module.text(child(node, "property")))
        accesses = [mention.parent for mention in named if mention.parent and module.text(mention.parent) == site.text]
        if owner:
            yield _Held(site.at(owner), [access for access in accesses if contains(owner, access)], site, window)
    elif "identifier" in node.type and (declaration := declaration_of(module, site.text, node)) and hops:
        yield _Held(site.at(declaration), references_to(module, declaration), site, window)
        if source := _given_by(site.at(declaration), route):
            for held in _holders(source, route, window, hops - 1):
                # It is known by two names, and we have looked at only one.
                yield held._replace(window=held.window or source)


def _given_by(declaration: Site, route: Sequence[Step]) -> Site | None:
    """The expression that a variable starts with, or that the caller on the route passes for a parameter."""
    parent = declaration.node.parent
    if parent and parent.type == "variable_declarator":
        return declaration.at(value) if (value := child(parent, "value")) else None
    for step, outer in pairwise(route):
        listed = parameters_of(step.function) if step.function else []
        if parent in listed and parent and (position := listed.index(parent)) < len(arguments_of(outer.site.node)):
            return outer.site.at(arguments_of(outer.site.node)[position])
    return None


def _with_bounds(history: History, held: _Held, repeating: list[Site], route: Sequence[Step]) -> History:
    site = held.declaration
    if held.window:
        arguments = arguments_of(held.window.node)
        start = held.window.at(arguments[0]).value() if len(arguments) == 1 else None
        if isinstance(start, Const) and isinstance(start.value, int) and start.value < 0:
            return replace(history, drops="window", size=-start.value, cut=held.window.span)
        return replace(history, drops="unknown")
    if _is_shared(site) or not all(_only_reads_or_adds(site.at(mention), held) for mention in held.mentions):
        return replace(history, drops="unknown")
    loops = [around for around in repeating if any(around.node in step.loops for step in route)]
    if len(loops) < len(repeating):
        return history
    turns = 1
    for loop in loops:
        is_counted, bound = _bound_of(loop)
        if bound is None:
            return replace(history, drops="unknown") if is_counted else history
        turns *= bound
    return replace(history, max_turns=turns)


def _only_reads_or_adds(mention: Site, held: _Held) -> bool:
    holder = holder_of(mention.node)
    if mention.node == held.passed_at.node or holder.type == "return_statement":
        return True
    is_target = child(holder_of(holder), "left") == holder
    return not is_target and (
        holder.type == "subscript_expression" or mention.module.text(child(holder, "property")) in _READING
    )


def _bound_of(loop: Site) -> tuple[bool, int | None]:
    """Whether something counts its turns, and how many they are at most."""
    node, module = loop.node, loop.module
    if node.type == "for_in_statement":
        listed = known(loop.part("right"))
        # A list that comes from outside may have any length.
        return isinstance(listed, Seq), len(listed.items) if isinstance(listed, Seq) and listed.is_exact else None
    counters = {
        module.text(child(inner, "argument") or child(inner, "left"))
        for inner in walk(node)
        if inner.type in ("update_expression", "augmented_assignment_expression")
        and function_around(inner) == function_around(node)
    }
    for inner in walk(node):
        if inner.type == "binary_expression" and module.text(child(inner, "operator")) in _COMPARISONS:
            left = module.text(child(inner, "left")).strip("+-")
            if left in counters:
                limit = known(loop.at(inner).part("right"))
                is_own = contains(child(node, "condition"), inner) and module.text(child(inner, "operator")) in (
                    "<",
                    "<=",
                )
                return True, int(limit.value) if is_own and isinstance(limit, Const) and limit.value else None
    return "_statement" not in node.type, None
