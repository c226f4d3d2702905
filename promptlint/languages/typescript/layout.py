"""Finds the comments, strings, statements and brackets of a file."""

from promptlint.errors import UnreadableError
from promptlint.languages.layout import Layout
from promptlint.languages.typescript.syntax import STRINGS, Module, walk

_BLOCKS = ("object", "array", "arguments", "pair", "lexical_declaration", "variable_declaration", "call_expression")
_STATEMENTS = ("expression_statement", "return_statement", "export_statement", "public_field_definition")


def script_layout(module: Module) -> Layout:
    layout, source = Layout(), module.source
    for node in walk(module.root):
        offsets = node.start_byte, node.end_byte
        if node.type == "comment":
            layout.comments.append(offsets)
        elif node.type in STRINGS or node.type == "jsx_text":
            layout.strings.append(offsets)
        elif node.type in _BLOCKS or node.type in _STATEMENTS:
            layout.blocks.append((source.position(offsets[0])[0], source.position(offsets[1])[0]))
    layout.is_broken = module.root.has_error
    return layout


def check_syntax(module: Module) -> None:
    if module.root.has_error:
        node = module.root
        while inner := next((part for part in node.children if part.has_error), None):
            node = inner
        raise UnreadableError("not valid TypeScript or JavaScript", *module.source.position(node.start_byte))
