"""Cuts a prompt into the sections that its author would recognise."""

import re
from collections.abc import Callable, Iterator

from promptlint.text.markdown import OPENING_TAG, CodeFences, markdown_heading

Start = tuple[int, str]
"""Where a section starts, and its title."""

TITLE_LENGTH = 40
# A first line that only names its section: a heading, an opening tag or a label.
_TITLE_LINE = rf"\s*(?:#{{1,6}} [^\n]*|{OPENING_TAG}|[^\n]{{1,44}}(?::|\*\*)|[A-Z ]{{4,40}})[ \t]*\n"


def split_sections(text: str) -> list[tuple[str, int, int]]:
    """The title, start and end of each section. Together they cover the text."""
    if not text.strip():
        return []
    lines = list(_prose_lines(text))
    finders: list[Callable[[list[Start]], list[Start]]] = [_headings, _tags, _labels, _paragraphs]
    first = len(text) - len(text.lstrip())
    candidates = []
    for find in finders:
        starts = find(lines)
        if not starts or starts[0][0] > first:
            starts.insert(0, (0, _opening_words(text)))
        ends = [start for start, _ in starts[1:]] + [len(text)]
        offsets = [0, *ends[:-1]]
        sections = list(zip([title for _, title in starts], offsets, ends, strict=True))
        largest = max(end - start for _, start, end in sections)
        # A way of cutting that leaves nearly everything in one piece explains nothing.
        if largest < 0.85 * len(text):
            return sections
        candidates.append(sections)
    return next((sections for sections in candidates if len(sections) > 1), candidates[0])


def section_body(text: str, start: int, end: int) -> tuple[int, int]:
    """The start and end of a section less its heading or tags."""
    heading = re.match(_TITLE_LINE, text[start:end])
    if not heading:
        return start, end
    closing = text.rfind(f"</{heading[1]}>", start, end) if heading[1] else -1
    body = text[start + heading.end() : end]
    first = end - len(body) + body.rfind("\n", 0, len(body) - len(body.lstrip())) + 1
    return first, max(first, text.rfind("\n", start, closing) + 1) if closing >= 0 else end


def _prose_lines(text: str) -> Iterator[Start]:
    """Each line with its offset, stripped, leaving out the insides of code fences."""
    offset, fences = 0, CodeFences()
    for line in text.split("\n"):
        if not fences.is_open:
            yield offset, line.strip()
        fences.is_code(line)
        offset += len(line) + 1


def _headings(lines: list[Start]) -> list[Start]:
    found = [(at, *heading) for at, line in lines if (heading := markdown_heading(line))]
    # A lone top heading is the document's title, so go down to the first level that divides it.
    levels = sorted(level for _, level, _ in found)
    depth = levels[1] if len(levels) > 1 else 6
    return [(at, _shorten(title)) for at, level, title in found if level <= depth]


def _tags(lines: list[Start]) -> list[Start]:
    closed_at = {name: at for at, line in lines for name in re.findall(r"</([\w-]+)>", line)}
    starts: list[Start] = []
    inside, after = "", False
    for at, line in lines:
        if not inside and line:
            opening = re.match(OPENING_TAG, line)
            if opening and closed_at.get(opening[1], -1) >= at:
                inside = opening[1]
                starts.append((at, f"<{_shorten(inside)}>"))
            elif after:
                starts.append((at, _opening_words(line)))
            after = False
        if inside and f"</{inside}>" in line:
            inside, after = "", True
    return starts


def _labels(lines: list[Start]) -> list[Start]:
    """Lines such as `Output format:`, `**Rules**` and `EXAMPLES`."""
    starts = []
    for at, line in lines:
        title = line.strip("*=: ")
        marked = line.rstrip("*").endswith(":") or (line.startswith("**") and line.endswith("**"))
        capitals = title.isupper() and len(title) > 3 and title.replace(" ", "").isalpha()
        if (marked or capitals) and title[:1].isupper() and len(title) <= TITLE_LENGTH:
            starts.append((at, _shorten(title)))
    return starts


def _paragraphs(lines: list[Start]) -> list[Start]:
    previous = ["", *(line for _, line in lines)]
    return [
        (at, _opening_words(line)) for (at, line), before in zip(lines, previous, strict=False) if line and not before
    ]


def _opening_words(text: str) -> str:
    return _shorten(text.lstrip("#*- \t\n").partition("\n")[0].rstrip("*: ")) or "(start)"


def _shorten(marked_up: str) -> str:
    title = marked_up.replace("**", "")
    return title if len(title) <= TITLE_LENGTH else title[:TITLE_LENGTH].rsplit(" ", 1)[0].rstrip(",.;:") + "…"
