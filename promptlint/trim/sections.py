"""Drops sections of a docstring, a description or a prompt."""

import re
from itertools import islice

from promptlint.model.fix import HOLE
from promptlint.text.markdown import LIST_ITEM, indent_of
from promptlint.text.outline import ARGUMENTS, EXAMPLES, RETURNS, ProseOutline
from promptlint.trim.essentials import has_warning

# In characters. An example of one line up to this length shows a form better than words could.
SHORT_EXAMPLE = 60

# What to do with a result, which the model needs before it calls.
_ADVICE = (
    r"(?i)(?:^|[.;:,-] +|\b(?:then|to|can|should) )(?:use|call|pass|poll|retry)\b"
    r"|\b(?:be (?:used|passed)|for use (?:in|with)|you)\b"
)


def has_summary(text: str) -> bool:
    """Whether anything stands outside its reference sections."""
    outline = ProseOutline(text)
    sections = outline.sections(f"{ARGUMENTS}|{RETURNS}|{EXAMPLES}")
    return bool(outline.without({index for section in sections for index in range(section.start, section.end)}).strip())


def without_sections(text: str, title: str) -> str:
    """Drops the sections whose title matches the pattern, unless one opens the text.

    Entries that hold a warning, a run-time value or advice on what to do next stay, under their heading.
    """
    outline = ProseOutline(text)
    dropped: set[int] = set()
    for section in outline.sections(title):
        is_opening = not any(line.strip() for line in islice(outline.lines, section.start))
        # An indented one belongs to a parameter, whose form it may be alone in showing.
        if is_opening or section.body == section.end or indent_of(outline.lines[section.start]):
            continue
        # It has ended too early, and what its last line introduces would be left behind.
        if section.end > section.start + 1 and outline.lines[section.end - 1].rstrip().endswith(":"):
            continue
        items = outline.items(section)
        needed = [item for item in items if _is_needed(outline.text_of(item), title)]
        if title == EXAMPLES and _is_short(outline.text_of(range(section.start, section.end))):
            continue
        if not needed:
            dropped.update(range(section.start, section.end))
        elif section.body > section.start and not outline.lines[section.start].lstrip().startswith("<"):
            # A wrapped sentence is several entries, and must not be cut in two.
            is_whole = [
                re.match(rf"{LIST_ITEM}|\s*(?:```|[\w.]+(?: \(.*\))?:)", outline.lines[item.start]) for item in items
            ]
            if all(is_whole):
                dropped.update(index for item in items if item not in needed for index in item)
    return outline.without(dropped)


def _is_needed(entry: str, title: str) -> bool:
    return HOLE in entry or has_warning(entry) or (title == RETURNS and re.search(_ADVICE, entry.strip()) is not None)


def _is_short(section: str) -> bool:
    return len(section) <= SHORT_EXAMPLE and "\n" not in section
