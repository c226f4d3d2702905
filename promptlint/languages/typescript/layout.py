"""Finds the comments, strings, statements and brackets of a file."""

import re
from collections.abc import Iterator
from itertools import islice

from promptlint.errors import UnreadableError
from promptlint.languages.layout import Layout
from promptlint.languages.typescript.syntax import STRINGS, Module, walk
from promptlint.model import Unreadable
from promptlint.project.source import Source

_BLOCKS = ("object", "array", "arguments", "pair", "lexical_declaration", "variable_declaration", "call_expression")
_STATEMENTS = ("expression_statement", "return_statement", "export_statement", "public_field_definition")
_CONFLICT = re.compile(r"^<{7} .*", re.M)
_CLOSING = (")", "]", "}")
_MAX_REPAIRS = 5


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


def sure_error(module: Module) -> Unreadable | None:
    """The grammar also fails on some valid code, but never so that one bracket more or less would mend it."""
    if not module.root.has_error:
        return None
    source, text = module.source, module.source.text
    for marker in _CONFLICT.finditer(text):
        around = module.node_at(marker.start(), marker.start() + 1)
        if around.type not in ("string_fragment", "comment", *STRINGS):
            return Unreadable(source.span(*marker.span()), "it has a merge conflict")
    for start, end, bracket in islice(_repairs(module), _MAX_REPAIRS):
        if not Module(Source(module.path, f"{text[:start]}{bracket}{text[end:]}")).root.has_error:
            reason = f"a `{bracket.strip()}` is missing" if bracket else f"nothing opens this `{text[start:end]}`"
            return Unreadable(source.span(start, end), reason)
    return None


def _repairs(module: Module) -> Iterator[tuple[int, int, str]]:
    """Where a bracket may be put in or taken out."""
    pending = [module.root]
    while pending:
        node = pending.pop()
        pending += [inner for inner in reversed(node.children) if inner.has_error]
        if node.is_missing and node.type in _CLOSING:
            yield node.start_byte, node.start_byte, node.type
        elif node.is_error and module.text(node) in _CLOSING:
            yield node.start_byte, node.end_byte, ""
    end = len(module.source.text)
    yield from ((end, end, f"\n{bracket}") for bracket in _CLOSING)
