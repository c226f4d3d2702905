"""Splits a docstring into the tool's description and its parameters'."""

import inspect
from typing import NamedTuple

from promptlint.discover.export import to_text
from promptlint.discover.frameworks.entry import SchemaStyle
from promptlint.discover.values import Value
from promptlint.model import Text


class Documentation(NamedTuple):
    whole: Text | None
    description: Text
    parameters: dict[str, Text]


def read_docstring(docstring: Value | None, style: SchemaStyle) -> Documentation:
    whole = docstring and to_text(docstring)
    if not whole or not whole.pieces:
        return Documentation(None, Text(), {})
    span = whole.pieces[0].span
    cleaned = inspect.cleandoc(whole.literal)
    if style.description == "whole" and style.documented_parameters == "ignored":
        return Documentation(whole, Text.of(cleaned, span), {})
    from docstring_parser import ParseError, parse

    try:
        parsed = parse(cleaned)
    except (ParseError, IndexError):
        return Documentation(whole, Text.of(cleaned, span), {})
    parameters = {each.arg_name: Text.of(each.description, span) for each in parsed.params if each.description}
    description = cleaned if style.description == "whole" else (parsed.description or "").strip()
    return Documentation(whole, Text.of(description, span), parameters)
