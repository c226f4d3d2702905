"""What a file must hold to be worth reading again for a follow-up."""

from typing import NamedTuple

from promptlint.recognize.facts import FieldFollowUp

# Given a string of some length, a block of YAML, a line of words, or a name that may stand for a prompt.
_STORES_TEXT = (
    r"""["']?(?:\s*:[^=\n]{0,60})?\s*[:=][\s(\[]*(?:(?:[\w.]+\(\s*(?:default=)?\(?\s*)?[rf]*(?:"{3}|'{3}|["'][^"'\n]{20})"""
    r"""|[|>]|[A-Z]\w* (?:[a-z]+ ){3}|[\w.]*(?:[A-Z]{4}|prompt|reminder|instruction|template))"""
)


class Mention(NamedTuple):
    """A word, at which a pattern matches."""

    word: str
    pattern: str
    beside: tuple[str, ...] = ()
    """One of these must stand in the file too."""


def field_mention(field: FieldFollowUp) -> Mention:
    """Text stored under the field's name, as in `name = "..."` or `name: |`."""
    pattern = rf"{field.name}(?<!\w{field.name}){_STORES_TEXT}"
    return Mention(field.name, pattern, (field.owner,) if field.owner else ())
