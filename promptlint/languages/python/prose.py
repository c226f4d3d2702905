"""Tells code that builds a prompt from code that only passes requests around, by the words in its strings."""

import re

from promptlint.languages.python.outline import Statement, per_statement
from promptlint.languages.python.selection import is_shown_to_people
from promptlint.values.types import (
    Str,
    Value,
    wording,
)

PROSE_LENGTH = 40
_LONG_STRING = re.compile(f'"~{{{PROSE_LENGTH},}}')
_WORDS = re.compile(r"\w\w,? \w|[^\0-\x7f]{4}")
_DESCRIPTION = re.compile(r"""["']description["']\s*:""")
_LOADS_TEXT = re.compile(r"\.(?:render|get_template|read_text)\(")


def is_prose(value: Value) -> bool:
    return isinstance(value, Str) and value.length >= PROSE_LENGTH and _WORDS.search(wording(value)) is not None


@per_statement
def holds_prose(function: Statement) -> bool:
    """A long string of its own, one that it loads, or a description that it hands on, as a tool's class does."""
    outline = function.outline
    if _LOADS_TEXT.search(outline.code, function.header_end, function.end):
        return True
    if _DESCRIPTION.search(outline.source.text, function.header_end, function.end):
        return True
    for string in _LONG_STRING.finditer(outline.code, function.header_end, function.end):
        statement = outline.statement_at(string.start())
        if statement is None or statement.is_bare_string or is_shown_to_people(statement):
            continue
        is_for_errors = any(block.keyword == "except" for block in statement.ancestors())
        if not is_for_errors and _WORDS.search(outline.source.text, *string.span()):
            return True
    return False
