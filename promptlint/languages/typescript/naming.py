"""What a text or a function is called, going by where it is written."""

import os

from tree_sitter import Node

from promptlint.languages.typescript.scopes import ASSIGNMENTS, declaration_of
from promptlint.languages.typescript.syntax import (
    CALLS,
    CLASSES,
    FUNCTIONS,
    Module,
    ancestors,
    callee_of,
    child,
    contains,
    function_around,
    holder_of,
)
from promptlint.values.types import TextOrigin

_NAME_FIELDS = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "pair": "key",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
    "object_assignment_pattern": "left",
    "assignment_pattern": "left",
    **dict.fromkeys(ASSIGNMENTS, "left"),
}
# What these are given is part of the text around them.
_TEXT_CALLS = ("dedent", "stripIndent", "outdent", "join", "concat", "map", "filter", "raw")


def name_given_by(module: Module, holder: Node) -> str:
    """The variable, key or attribute to which a declaration or assignment gives a value."""
    target = child(holder, _NAME_FIELDS[holder.type]) if holder.type in _NAME_FIELDS else None
    if target and target.type == "member_expression":
        target = child(target, "property")
    return module.key(target) if target and ("identifier" in target.type or target.type == "string") else ""


def function_name(module: Module, function: Node) -> str:
    return module.key(child(function, "name")) or name_given_by(module, holder_of(function))


def enclosing_name(module: Module, node: Node) -> str:
    """That of the nearest named function around a node, with its class, or else of its variable or file."""
    variable = ""
    for parent in ancestors(node):
        if parent.type in FUNCTIONS and (name := function_name(module, parent)):
            owner = parent.parent and parent.parent.parent
            is_method = owner is not None and owner.type in CLASSES
            return f"{function_name(module, owner)}.{name}" if owner and is_method else name
        if parent.type == "variable_declarator":
            variable = name_given_by(module, parent)
    return variable or os.path.basename(module.path).partition(".")[0]


def text_holder(module: Module, node: Node) -> Node:
    """The declaration, property, `return` or call to which a literal belongs."""
    for parent in module.ancestors(node):
        if parent.type in _NAME_FIELDS or parent.type.endswith("_statement"):
            return parent
        if parent.type in FUNCTIONS:
            taker = holder_of(holder_of(parent))
            if not (taker.type in CALLS and module.called(taker) in _TEXT_CALLS):
                return parent
        elif parent.type == "arguments" and module.called(call := holder_of(parent)) not in _TEXT_CALLS:
            return call
    return node


def origin_of(module: Module, node: Node) -> TextOrigin:
    if node.type == "string" and holder_of(node).type == "array" and " " not in module.text(node):
        # A list of single words is data, even where it is joined into a prompt.
        return TextOrigin("", (module.path, node.start_byte))
    holder = text_holder(module, node)
    name, identity = name_given_by(module, holder), holder.start_byte
    if holder.type in CALLS:
        is_added = module.called(holder) in ("push", "unshift")
        variable = child(callee_of(holder), "object") if is_added else None
        argument = next(
            (part for part in (child(holder, "arguments") or holder).children if contains(part, node)), node
        )
        identity = argument.start_byte
    else:
        variable = child(holder, "left") if holder.type == "augmented_assignment_expression" else None
    # What is added to a variable is one text with what it started as.
    if variable and (declaration := declaration_of(module, module.text(variable), variable)):
        name, identity = module.text(variable), declaration.start_byte
    if holder.type in FUNCTIONS or holder.type == "return_statement":
        function = holder if holder.type in FUNCTIONS else function_around(holder)
        name = function_name(module, function) if function else ""
    if name in ("", "content", "text", "system", "instructions", "prompt") and holder.type != "variable_declarator":
        name = enclosing_name(module, holder)
    return TextOrigin(name, (module.path, identity))
