"""The one reader of front matter: the fields between two `---` lines at the start of a file."""

import re
from typing import NamedTuple

_BLOCK = r"---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)"
_FIELD = r"(?m)^([\w-]+)[ \t]*:[ \t]*(.*(?:\n(?![\w-]+[ \t]*:|#).*)*)"


class FrontMatterField(NamedTuple):
    """Offsets in the text."""

    start: int
    value_start: int
    end: int


class FrontMatter(NamedTuple):
    end: int
    fields: dict[str, FrontMatterField]


def read_front_matter(text: str) -> FrontMatter:
    """It ends at 0 if there is none. The values are not parsed, since much front matter is not valid YAML."""
    block = re.match(_BLOCK, text) if text.startswith("---") else None
    if block is None:
        return FrontMatter(0, {})
    fields = re.compile(_FIELD).finditer(text, *block.span(1))
    return FrontMatter(block.end(), {field[1]: FrontMatterField(field.start(), *field.span(2)) for field in fields})


def body_start(text: str) -> int:
    """Where a prompt file's own text starts. A prompt may open with a rule, so only a field makes it front matter."""
    matter = read_front_matter(text)
    opens_with_field = any(field.start == text.index("\n") + 1 for field in matter.fields.values())
    return matter.end if opens_with_field else 0
