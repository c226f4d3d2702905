"""Follows a subject from expression to expression. Whatever is not listed here lets it escape."""

from tree_sitter import Node

from promptlint.languages.typescript.escape.calls import call_method, pass_argument
from promptlint.languages.typescript.escape.flow import Flow, Mark, Route
from promptlint.languages.typescript.escape.imports import exported_name
from promptlint.languages.typescript.escape.targets import bind, follow_property, note_type
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import (
    ACCESSES,
    CALLS,
    WRAPPERS,
    callee_of,
    child,
    children,
    function_around,
    holder_of,
    outermost,
)
from promptlint.languages.uses import Use
from promptlint.values.types import Const, constant

MAX_STEPS = 3000
MAX_ROUTE = 16

# These only ask whether there is a value, or drop it.
_UNREAD = frozenset(
    {"expression_statement", "if_statement", "while_statement", "do_statement", "for_statement", "unary_expression"}
)


def run(flow: Flow) -> None:
    for _ in range(MAX_STEPS):
        if not flow.pending:
            return
        site, route, is_target = flow.pending.pop()
        if len(route) > MAX_ROUTE:
            flow.escape(site)
        elif is_target:
            bind(flow, site, route)
        else:
            _step(flow, site, route)
    flow.escape(flow.pending[-1].site if flow.pending else site)


def _step(flow: Flow, site: Site, route: Route) -> None:
    node, parent = site.node, site.node.parent
    if parent is None:
        return
    outer, kind = site.at(parent), parent.type
    if kind in WRAPPERS:
        if kind in ("as_expression", "satisfies_expression") and len(children(parent)) == 2:
            note_type(flow, site.at(children(parent)[1]))
        flow.follow(outer, route)
    elif kind == "object":
        _enter_object(flow, outer, (site.module.key(child(node, "name") or node), *route))
    elif kind == "pair" and child(parent, "value") == node:
        _enter_object(flow, site.at(parent.parent), (site.module.key(child(parent, "key")) or Mark.ANY, *route))
    elif kind == "array":
        flow.follow(outer, (Mark.ITEM, *route))
    elif kind == "spread_element":
        _spread(flow, outer, route)
    elif kind == "template_substitution" and not route:
        flow.follow(site.at(parent.parent), route)
    elif kind == "binary_expression":
        _operate(flow, outer, node, route)
    elif kind == "ternary_expression":
        if child(parent, "condition") != node:
            flow.follow(outer, route)
    elif kind in ACCESSES and child(parent, "object") == node:
        _access(flow, outer, route)
    elif kind == "arguments" or (kind in CALLS and child(parent, "arguments") == node):
        pass_argument(flow, site.at(parent.parent) if kind == "arguments" else outer, node, route)
    elif kind in CALLS and route[:1] == (Mark.RESULT,):
        flow.follow(outer, route[1:])
    elif kind in ("return_statement", "arrow_function") and (function := function_around(node)):
        _return(flow, site.at(function), route)
    elif kind in _UNREAD or (kind == "type_query" and flow.subject.kind == "text"):
        return
    elif not _assign(flow, outer, node, route):
        flow.escape(site)


def _assign(flow: Flow, outer: Site, node: Node, route: Route) -> bool:
    """False if the statement gives the value to nothing."""
    parent, file = outer.node, outer.at(outer.module.root)
    if parent.type in ("variable_declarator", "public_field_definition"):
        flow.bind(outer.at(child(parent, "name")), route)
    elif parent.type in ("required_parameter", "optional_parameter"):
        flow.bind(outer, route)
    elif parent.type.endswith(("assignment_expression", "assignment_pattern")):
        if child(parent, "right") == node:
            flow.bind(outer.at(child(parent, "left")), route)
            if parent.type.endswith("expression"):
                flow.follow(outer, route)
    elif (
        parent.type == "for_in_statement"
        and route[:1] == (Mark.ITEM,)
        and outer.module.text(child(parent, "operator")) == "of"
    ):
        if flow.subject.kind != "item" or route[1:]:
            flow.bind(outer.at(child(parent, "left")), route[1:])
    elif parent.type == "export_specifier":
        flow.bind(file, (exported_name(outer), *route))
    elif parent.type == "export_statement":
        flow.bind(file, ("default", *route) if child(parent, "value") == node else route)
    else:
        return False
    return True


def _enter_object(flow: Flow, site: Site, route: Route) -> None:
    module = site.module
    for entry in children(site.node):
        if module.key(child(entry, "key") or entry) == "strict" and module.text(child(entry, "value")) != "false":
            flow.note(Use("sets", site.at(entry).span, "strict"))
    # Its own methods reach it too.
    if "this." in site.text:
        follow_property(flow, route, [site])
    flow.follow(site, route)


def _spread(flow: Flow, spread: Site, route: Route) -> None:
    container = spread.at(spread.node.parent)
    if container.node.type == "object":
        _enter_object(flow, container, route)
    elif container.node.type == "array":
        flow.follow(container, route)
    elif route[:1] == (Mark.ITEM,) and spread.module.called(holder_of(container.node)) == "push":
        pass_argument(flow, spread.at(holder_of(container.node)), spread.node, route[1:])
    else:
        flow.escape(spread)


def _operate(flow: Flow, site: Site, operand: Node, route: Route) -> None:
    operator = site.module.text(child(site.node, "operator"))
    left, right = child(site.node, "left"), child(site.node, "right")
    other = site.at(right if operand == left else left)
    if operator in ("??", "||", "&&") or (operator == "+" and not route):
        flow.follow(site, route)
    elif operator == "in" and operand == right:
        flow.inside(site, route, constant(other.value()) or Mark.ANY)
    elif operator in ("===", "!==", "==", "!=", "instanceof"):
        if not route and other.text not in ("undefined", "null", '""', "''"):
            flow.depend(site)
    else:
        flow.escape(site)


def _access(flow: Flow, site: Site, route: Route) -> None:
    key = _key_at(site)
    holder = holder_of(site.node)
    is_called = holder.type == "call_expression" and callee_of(holder) == site.node
    if is_called and isinstance(key, str) and call_method(flow, site.at(holder), key, route):
        return
    if holder.type == "assignment_expression" and child(holder, "left") == outermost(site.node):
        flow.note(Use("sets", site.span, key if isinstance(key, str) else ""))
        if route[:1] in ((key,), (Mark.ANY,)):
            flow.note(Use("replaces", site.span))
    elif flow.subject.kind == "item" and route == (Mark.ITEM,) and key != "length":
        flow.depend(site)
    elif (rest := flow.inside(site, route, key)) is not None:
        flow.follow(site, rest)


def _key_at(access: Site) -> str | Mark:
    if access.node.type == "member_expression":
        return access.module.text(child(access.node, "property"))
    index = access.part("index")
    return constant(index) or (Mark.ITEM if isinstance(index, Const) else Mark.ANY)


def _return(flow: Flow, function: Site, route: Route) -> None:
    node = function.node
    is_getter = any(part.type == "get" for part in node.children)
    route = route if is_getter else (Mark.RESULT, *route)
    if returned := child(node, "return_type"):
        note_type(flow, function.at(returned))
    if "generator" in node.type:
        flow.escape(function)
    elif node.type == "function_declaration" or (node.parent and node.parent.type == "class_body"):
        flow.bind(function.at(child(node, "name")), route)
    else:
        flow.follow(function, route)
