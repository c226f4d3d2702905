"""Follows a value from the name, pattern or property that is given it to the places that read that."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from promptlint.languages.typescript.annotations import has_own_type
from promptlint.languages.typescript.escape.flow import Flow, Mark, Route
from promptlint.languages.typescript.escape.imports import follow_export
from promptlint.languages.typescript.scopes import declaration_of, references_to
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import (
    ACCESSES,
    CLASSES,
    FUNCTIONS,
    ancestors,
    child,
    children,
    contains,
    unwrap,
)

_MODULE_SIGN = re.compile(r"^\s*(?:import|export)\b|\brequire\(|\bmodule\.exports\b", re.MULTILINE)
_NAMES = ("identifier", "shorthand_property_identifier_pattern")


def bind(flow: Flow, target: Site, route: Route) -> None:
    """A whole file as the target stands for the object of its exports."""
    node = unwrap(target.node)
    site, kind = target.at(node), node.type
    if node.parent and (annotation := child(node.parent, "type")):
        note_type(flow, site.at(annotation))
    if kind == "program":
        follow_export(flow, site, route)
    elif kind in _NAMES:
        _bind_name(flow, site, route)
    elif kind in ("required_parameter", "optional_parameter"):
        pattern = site.at(child(node, "pattern"))
        flow.bind(pattern, route)
        if any(part.type in ("accessibility_modifier", "readonly") for part in node.children):
            _bind_member(flow, pattern, (pattern.text, *route))
    elif kind in ("assignment_pattern", "object_assignment_pattern"):
        flow.bind(site.at(child(node, "left")), route)
    elif kind in ("object_pattern", "array_pattern"):
        _destructure(flow, site, route)
    elif kind.endswith("property_identifier"):
        _bind_member(flow, site, (site.text, *route))
    elif kind in ACCESSES:
        _store(flow, site, route)
    else:
        flow.escape(site)


def _bind_name(flow: Flow, site: Site, route: Route) -> None:
    module = site.module
    declaration = declaration_of(module, site.text, site.node)
    if declaration is None:
        flow.escape(site)
        return
    if declaration != site.node:
        # An object that this name was given may go by other names too.
        if route and not _is_assigned(site.node) and not _holds_new_object(declaration):
            flow.escape(site)
        flow.bind(site.at(declaration), route)
        return
    for reference in references_to(module, declaration):
        flow.follow(site.at(reference), route)
    statement = next(
        node
        for node in ancestors(declaration)
        if node.type.endswith(("_declaration", "_statement")) or node.type in (*FUNCTIONS, "program")
    )
    holder = statement.parent
    if holder and holder.type == "export_statement" and not contains(child(statement, "parameters"), declaration):
        name = "default" if any(part.type == "default" for part in holder.children) else site.text
        if holder.parent == module.root:
            flow.bind(site.at(module.root), (name, *route))
        else:
            follow_property(flow, (name, *route), flow.program.mentioning(name))
    elif statement.type == "variable_declaration" and holder and holder.parent and holder.parent.type not in FUNCTIONS:
        # A `var` is seen outside its block.
        flow.escape(site)
    elif holder == module.root and _is_shared_with_other_scripts(flow, site):
        flow.escape(site)
    mentions = module.mentions(site.text) if module.root.has_error else ()
    if any(node.type == "ERROR" for mention in mentions for node in module.ancestors(mention)):
        flow.escape(site)


def _is_shared_with_other_scripts(flow: Flow, name: Site) -> bool:
    """The scripts of one page, unlike modules, see each other's top-level names."""
    if _MODULE_SIGN.search(name.module.source.text):
        return False
    return any(file.module is not name.module for file in flow.program.mentioning(name.text))


def _is_assigned(name: Node) -> bool:
    return name.parent is not None and name.parent.type.endswith(("assignment_expression", "for_in_statement"))


def _holds_new_object(declaration: Node) -> bool:
    value = child(declaration.parent, "value") if declaration.parent else None
    is_declared = declaration.parent is not None and declaration.parent.type == "variable_declarator"
    return is_declared and value is not None and unwrap(value).type in ("object", "array")


def _destructure(flow: Flow, pattern: Site, route: Route) -> None:
    is_array = pattern.node.type == "array_pattern"
    if is_array and flow.subject.kind == "item" and route == (Mark.ITEM,):
        flow.depend(pattern)
    for part in children(pattern.node):
        if part.type == "rest_pattern":
            flow.bind(pattern.at(children(part)[0]), route)
            continue
        key = Mark.ITEM if is_array else pattern.module.key(child(part, "key") or child(part, "left") or part)
        if (rest := flow.inside(pattern.at(part), route, key or Mark.ANY)) is not None:
            flow.bind(pattern.at(child(part, "value") or part), rest)


def _store(flow: Flow, access: Site, route: Route) -> None:
    """As in `owner.key = value`."""
    owner = access.at(unwrap(child(access.node, "object") or access.node))
    key = access.module.text(child(access.node, "property")) or Mark.ANY
    if access.text == "module.exports" or owner.text in ("exports", "module.exports"):
        file, exported = access.at(access.module.root), route if owner.text == "module" else (key, *route)
        flow.bind(file, exported)
        follow_property(flow, exported, [file])
    elif owner.node.type == "this":
        _bind_member(flow, access, (key, *route))
    else:
        flow.bind(owner, (key, *route))


def _bind_member(flow: Flow, site: Site, route: Route) -> None:
    """A class's members are told apart by name alone. Its instances may be passed to anything, unless it is private."""
    name, module = route[0], site.module
    owner = next((node for node in ancestors(site.node) if node.type in CLASSES), None)
    if not isinstance(name, str) or owner is None:
        flow.escape(site)
        return
    declared = [node.parent for node in module.mentions(name) if node.parent and contains(owner, node)]
    modifiers = [
        module.text(part) for node in declared for part in node.children if part.type == "accessibility_modifier"
    ]
    is_private = name.startswith("#") or "private" in modifiers
    follow_property(flow, route, [site.at(owner)] if is_private else flow.program.mentioning(name))
    if not is_private and route[1:2] != (Mark.RESULT,):
        flow.escape(site)


def follow_property(flow: Flow, route: Route, scopes: Iterable[Site]) -> None:
    """Follows each read, inside these nodes, of a property that has the route's first key."""
    for scope in scopes if route and isinstance(route[0], str) else ():
        for mention in scope.module.mentions(str(route[0])):
            parent = mention.parent
            if parent is None or not contains(scope.node, mention):
                continue
            if parent.type == "member_expression" and child(parent, "property") == mention:
                flow.follow(scope.at(child(parent, "object")), route)
            elif "pattern" in parent.type and (parent.type != "pair_pattern" or child(parent, "key") == mention):
                pattern = next((node for node in ancestors(mention) if node.type == "object_pattern"), None)
                if pattern:
                    flow.bind(scope.at(pattern), route)


def note_type(flow: Flow, annotation: Site) -> None:
    """One of the project's own types may insist on a key that would go, or refuse one that would come."""
    subject = flow.subject
    if subject.kind != "key" or not has_own_type(annotation):
        return
    signatures = [
        file.at(node.parent)
        for file in flow.program.mentioning(subject.name)
        for node in file.module.mentions(subject.name)
        if node.parent and node.parent.type == "property_signature"
    ]
    required = [site for site in signatures if not any(part.type == "?" for part in site.node.children)]
    if required or subject.value == "null":
        flow.depend(required[0] if required else annotation)
    elif signatures:
        flow.escape(signatures[0])
