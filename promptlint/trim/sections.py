"""Drops sections of a docstring, a description or a prompt."""

import re
from itertools import islice

from promptlint.model.fix import HOLE
from promptlint.text.markdown import LIST_ITEM, indent_of
from promptlint.text.outline import ProseOutline
from promptlint.trim.prose import has_warning


def without_sections(text: str, title: str) -> str:
    """Drops the sections whose title matches the pattern, unless one opens the text.

    Entries that hold a warning or a run-time value stay, under their heading.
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
        needed = [item for item in items if HOLE in (entry := outline.text_of(item)) or has_warning(entry)]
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
