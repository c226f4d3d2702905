"""Reads a docstring as a framework would, and keeps track of where its words are written."""

import inspect
import re
from collections.abc import Callable
from typing import NamedTuple

from promptlint.languages.python.flow import value_at_end
from promptlint.languages.python.frames import Class, Function
from promptlint.languages.python.framework import SchemaStyle
from promptlint.languages.python.signatures import docstring_of
from promptlint.languages.python.styles.sections import Docstring
from promptlint.model import Piece, Text
from promptlint.values.export import to_text
from promptlint.values.strings import shrink
from promptlint.values.types import ABSENT, Value, is_none


class Documentation(NamedTuple):
    whole: Text | None
    description: Text
    parameters: dict[str, Text]


UNDOCUMENTED = Documentation(None, Text(), {})

_CALL_OR_DOC = re.compile(r"\(|(?:\.\w+)?\.__doc__")


def written_docstring(subject: Value) -> Value | None:
    return docstring_of(subject.statement, subject.context) if isinstance(subject, Function | Class) else None


def final_docstring(subject: Function | Class) -> Value | None:
    """After any `function.__doc__ = …` beside the definition."""
    name, block = f"{subject.statement.name}.__doc__", subject.statement.parent
    if block and name in block.outline.code and block.writers(name):
        assigned = value_at_end(name, block, subject.context)
        if assigned is not ABSENT and not is_none(assigned):
            return assigned
    return written_docstring(subject)


def as_compiled(docstring: str) -> str:
    """Python 3.13 and later strip the common indentation when they compile a docstring."""
    first, *rest = docstring.expandtabs().split("\n")
    margin = min((len(line) - len(line.lstrip(" ")) for line in rest if line.strip()), default=len(docstring))
    return "\n".join([first.lstrip(" "), *(line[margin:] for line in rest)])


def cleaned(docstring: str) -> str:
    return inspect.cleandoc(docstring).rstrip()


def read_docstring(
    docstring: Value | None, style: SchemaStyle, prepare: Callable[[str], str] = cleaned, has_return_type: bool = False
) -> Documentation:
    whole = to_text(docstring) if docstring else Text()
    if not docstring or not whole.pieces:
        return Documentation(None, whole, {})
    text = prepare(whole.literal)
    descriptions = style.reader(Docstring(text, style.dialect, has_return_type))
    # Words that a reader has moved about are put down to the literal that holds most of the text.
    span = max(whole.pieces, key=lambda piece: len(piece.text)).span
    if len(whole.parts) > 1 and descriptions.description.strip() == text.strip():
        description = to_text(shrink(docstring, prepare))
    else:
        description = (
            Text((Piece(descriptions.description, span), *whole.holes)) if descriptions.description else Text()
        )
    return Documentation(
        whole, description, {name: Text.of(words, span) for name, words in descriptions.parameters.items()}
    )


def serves_people(function: Function, docstring: str, *, is_decorated: bool) -> bool:
    """Whether a tool's function is also a plain one, which is called, tested or documented as such."""
    if not is_decorated or ">>>" in docstring:
        return True
    name, outline = function.statement.name, function.statement.outline
    code = outline.code
    return any(
        code.endswith(("help(", "getdoc("), 0, offset)
        or (not code.endswith("def ", 0, offset) and _CALL_OR_DOC.match(code, offset + len(name)))
        for offset in outline.mentions(name, 0, len(code))
    )
