"""Takes the stretches that change out of the template literal in which a text is put together."""

from collections.abc import Sequence
from typing import NamedTuple

from promptlint.languages.splice import NotEditableError, Splice, margin_at
from promptlint.languages.style import Code
from promptlint.languages.typescript.edits.draft import Draft
from promptlint.languages.typescript.edits.strings import SUBSTITUTION, Template, literal_of
from promptlint.languages.typescript.scopes import declaration_of, references_to
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import child, children, holder_of
from promptlint.model import Piece, Stretch


class Lifted(NamedTuple):
    template: Site
    literal: Template
    body: str
    """What was taken out, as it is written in a template."""


def lift(draft: Draft, text: Site, stretches: Sequence[Stretch]) -> Lifted:
    template = _template_of(text)
    literal = literal_of(template.module, template.node)
    if type(literal) is not Template or len({id(stretch.text) for stretch in stretches}) != 1:
        raise NotEditableError("what changes is not written in one plain template literal")
    cuts = [_find(literal.value, stretch) for stretch in stretches]
    bodies = []
    for start, end, _ in cuts:
        words = literal.value[start:end]
        inner = literal.written_range(end - len(words.lstrip()), start + len(words.rstrip()))
        bodies.append(template.source.text[slice(*inner)])
        draft.replace(template, *literal.written_range(start, end))
    return Lifted(template, literal, literal.escaped("\n\n").join(bodies))


def move_last(draft: Draft, text: Site, stretches: Sequence[Stretch]) -> None:
    template, literal, body = lift(draft, text, stretches)
    end = template.node.end_byte - 1
    draft.replace(template, end, end, literal.escaped("\n\n") + body)


def split_off(draft: Draft, text: Site, stretches: Sequence[Stretch]) -> Code:
    """An expression for what was taken out. It is still worked out where, and so when, it was."""
    template, _, body = lift(draft, text, stretches)
    if template.node == text.node:
        return Code(f"`{body}`")
    name, statement = (
        f"{text.text}_TAIL" if text.text.isupper() else f"{text.text}Tail",
        holder_of(holder_of(template.node)),
    )
    if text.module.mentions(name):
        raise NotEditableError
    ending = ";" if template.at(statement).text.endswith(";") else ""
    line = f"\n{margin_at(text.source.text, statement.start_byte)}const {name} = `{body}`{ending}"
    draft.replace(template, statement.end_byte, statement.end_byte, line)
    return Code(name)


def _template_of(text: Site) -> Site:
    """The text itself, or the value of a constant that nothing else reads."""
    module = text.module
    if text.node.type == "template_string":
        return text
    name = declaration_of(module, text.text, text.node)
    declarator = name.parent if name else None
    value = child(declarator, "value") if declarator and declarator.type == "variable_declarator" else None
    if name is None or value is None or value.type != "template_string":
        raise NotEditableError("what changes is not written in one plain template literal")
    statement = holder_of(holder_of(value))
    is_alone = len(children(statement)) == 1 and holder_of(statement).type in ("program", "statement_block")
    if not is_alone or references_to(module, name) != [text.node]:
        raise NotEditableError(f"other code may read `{text.text}`")
    return text.at(value)


def _find(value: str, stretch: Stretch) -> Splice:
    written = "".join(part.text if isinstance(part, Piece) else SUBSTITUTION for part in stretch.parts)
    if stretch.is_last and value.rstrip().endswith(written.rstrip()):
        start = len(value.rstrip()) - len(written.rstrip())
    elif not stretch.before and value.startswith(written):
        start = 0
    elif value.count(written) == 1:
        start = value.index(written)
    else:
        raise NotEditableError("what changes is not written in one plain template literal")
    return Splice(start, min(start + len(written), len(value)))
