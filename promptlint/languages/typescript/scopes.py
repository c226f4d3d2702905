"""Which declaration a name refers to, and what is written to it."""

from collections.abc import Iterator

from tree_sitter import Node

from promptlint.languages.typescript.syntax import (
    ACCESSES,
    CLASSES,
    FUNCTIONS,
    WRAPPERS,
    Module,
    ancestors,
    child,
    children,
    holder_of,
    parameters_of,
    walk,
)

ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
CHANGING_METHODS = ("push", "unshift", "splice", "shift", "pop", "set", "add", "delete", "clear", "sort", "reverse")

_BLOCKS = frozenset({"program", "statement_block", "switch_body", "for_statement", "for_in_statement", "catch_clause"})
_SCOPES = _BLOCKS | FUNCTIONS
_NAMED = FUNCTIONS | CLASSES | {"enum_declaration"}


def declaration_of(module: Module, name: str, at: Node) -> Node | None:
    """The node at which the name is introduced. None for a global."""
    if at.type != "identifier" or module.text(at) != name:
        return _find_declaration(module, name, at)
    if at not in module.declarations:
        module.declarations[at] = _find_declaration(module, name, at)
    return module.declarations[at]


def _find_declaration(module: Module, name: str, at: Node) -> Node | None:
    for scope in (at, *module.ancestors(at)):
        if scope.type in _SCOPES:
            if scope not in module.declared:
                module.declared[scope] = {module.text(node): node for node in reversed(list(_introduced(scope)))}
            if found := module.declared[scope].get(name):
                return found
    return None


def scope_of(declaration: Node) -> Node:
    owner = declaration.parent
    is_own_name = owner is not None and owner.type in FUNCTIONS and child(owner, "name") == declaration
    start = owner if owner and is_own_name else declaration
    return next((parent for parent in ancestors(start) if parent.type in _SCOPES), start)


def _introduced(scope: Node) -> Iterator[Node]:
    if scope.type in FUNCTIONS:
        for parameter in parameters_of(scope):
            yield from _bound_by(parameter)
    elif scope.type == "for_in_statement":
        yield from _bound_by(child(scope, "left") if child(scope, "kind") else None)
    elif scope.type == "catch_clause":
        yield from _bound_by(child(scope, "parameter"))
    else:
        for statement in scope.named_children:
            yield from _declared_by(statement)


def _declared_by(statement: Node) -> Iterator[Node]:
    kind = statement.type
    if kind in ("export_statement", "switch_case", "switch_default", "ERROR"):
        for inner in statement.named_children:
            yield from _declared_by(inner)
    elif kind in ("lexical_declaration", "variable_declaration"):
        for declarator in children(statement):
            yield from _bound_by(child(declarator, "name"))
    elif kind in _NAMED and (name := child(statement, "name")):
        yield name
    elif kind == "import_statement":
        for node in walk(statement, stop_at=frozenset({"import_specifier"})):
            if node.type == "import_specifier":
                yield child(node, "alias") or child(node, "name") or node
            elif node.type == "identifier":
                yield node


def _bound_by(pattern: Node | None) -> Iterator[Node]:
    if pattern is None:
        return
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield pattern
    elif pattern.type in ("object_pattern", "array_pattern", "rest_pattern"):
        for inner in children(pattern):
            yield from _bound_by(inner)
    else:
        yield from _bound_by(child(pattern, "pattern") or child(pattern, "left") or child(pattern, "value"))


def references_to(module: Module, declaration: Node) -> list[Node]:
    """In its own file."""
    name, scope = module.text(declaration), scope_of(declaration)
    return [
        node
        for node in module.mentions_in(name, scope)
        if node.type in ("identifier", "shorthand_property_identifier")
        and node != declaration
        and declaration_of(module, name, node) == declaration
    ]


def write_through(module: Module, reference: Node) -> Node | None:
    """The assignment or call that changes the variable, or something in it, at this mention of it."""
    node = reference
    while (parent := node.parent) and (
        parent.type in WRAPPERS or (parent.type in ACCESSES and child(parent, "object") == node)
    ):
        node = parent
    if parent is None:
        return None
    if parent.type in (*ASSIGNMENTS, "update_expression"):
        return parent if child(parent, "right") != node else None
    if parent.type == "call_expression" and node != reference:
        return parent if module.called(parent) in CHANGING_METHODS else None
    call = holder_of(parent)
    is_target = parent.type == "arguments" and children(parent)[0] == node
    return call if is_target and module.text(child(call, "function")) == "Object.assign" else None
