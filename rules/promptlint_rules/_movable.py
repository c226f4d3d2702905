"""What has to move with a value for its text to keep its sense, and whether the wording depends on the order."""

import re

from promptlint.model import HOLE, Hole, Piece, Stretch, Text, marked

# More words than this around a value are instructions of their own, and no label for it.
LONGEST_LABEL = 240

_SENTENCE_END = r"(?<=[.!?]) +(?=[^\sa-z])|\n(?![ \t]*[a-z])|(?<=[.!?:>" + HOLE + r"])[ \t]*\n"
_OPENER = r"""(?:<[\w-]+[^<>\n]*>|```\w*|\"\"\"|-{3,}[^\n]*|={3,}[^\n]*|\#{1,6} [^\n]+|[^\n.]{1,80}:\**)"""
_CLOSER = r"""(?:</[\w-]+>|```|\"\"\"|-{3,}[^\n]*|={3,}[^\n]*)"""
_OPENERS_BEFORE = rf"(?m)(?:^[ \t]*{_OPENER}[ \t]*\n+){{1,3}}[ \t]*\Z"
_CLOSERS_AFTER = rf"(?m)(?:\s*\n[ \t]*{_CLOSER}[ \t]*$){{1,3}}"
_POINTS_BACK = (
    r"(?i)\babove\b(?! (?:all|an?|the|\w+ (?:hundred|thousand))\b| [\d$€£])|\b(?:preceding|foregoing|aforementioned)\b"
    r"|\b(?:you(?: have|'ve)? just (?:read|seen)|at the (?:top|start) of (?:this|the) (?:prompt|message))\b"
)
_POINTS_ON = r"(?i)\b(?:below|following|follows|next)\b"
_NUMBERED = r"\s*(?:\d+[.)]|Step \d)"


def offsets_of(text: Text) -> list[tuple[int, Hole]]:
    """Each hole, with its offset in the marked text."""
    offsets, offset = [], 0
    for part in text.parts:
        offsets += [(offset, part)] if isinstance(part, Hole) else []
        offset += len(part.text) if isinstance(part, Piece) else 1
    return offsets


def stretches_around(text: Text, offsets: list[int]) -> list[Stretch]:
    """For each value, its sentence with its label and tags, and the white space that would be left over."""
    written = marked(text)
    ranges: list[tuple[int, int]] = []
    for start, end in (_unit(written, offset) for offset in offsets):
        if ranges and not written[ranges[-1][1] : start].strip():
            start = ranges.pop()[0]
        ranges.append((start, end))
    return [Stretch(text, *with_spacing(written, start, end)) for start, end in ranges]


def tail_from(text: Text, offset: int) -> Stretch:
    """All from the start of the value's sentence, or of its label."""
    written = marked(text)
    start, _ = _unit(written, offset)
    return Stretch(text, len(written[:start].rstrip()), len(written))


def why_order_matters(moved: list[Stretch], passed: str) -> str | None:
    """`passed` is the fixed text that the stretches would be put behind."""
    for stretch in moved:
        words = marked(stretch.text)[stretch.start : stretch.end]
        if (
            len(" ".join(words.split())) > LONGEST_LABEL
            or re.match(_NUMBERED, words)
            or re.match(r"\s*You(?: are|'re) an? ", words)
        ):
            return "the value stands in an instruction, which would have to be reworded"
        if pointer := re.search(_POINTS_ON, words.rpartition(HOLE)[2]):
            return f'the words beside the value say "{pointer[0]}", so their place matters'
    is_only_time = all(part.volatile for stretch in moved for part in stretch.parts if isinstance(part, Hole))
    for pointer in re.finditer(_POINTS_BACK, passed):
        around = passed[max(pointer.start() - 40, 0) : pointer.end() + 20]
        if not is_only_time or re.search(r"(?i)\b(?:time|date|id)", around):
            return f'the fixed text says "{pointer[0]}", so the order matters'
    if passed.rstrip().endswith(":"):
        return "the text ends with a cue for the answer, which has to stay last"
    return None


def _unit(written: str, offset: int) -> tuple[int, int]:
    line = written.rfind("\n\n", 0, offset) + 1
    start = max(
        [line + 1 if line else 0, *(end.end() for end in re.compile(_SENTENCE_END).finditer(written, line, offset + 1))]
    )
    following = re.compile(_SENTENCE_END).search(written, offset + 1)
    start, end = min(start, offset), following.start() if following else len(written)
    words = re.sub(r"</?[\w-]+>", "", written[start:end])
    closers = re.compile(_CLOSERS_AFTER).match(written, end)
    ends_section = closers or re.compile(r"[ \t]*(?:\n\s*\n|\s*\Z)").match(written, end)
    openers = re.compile(_OPENERS_BEFORE).search(written, max(start - 300, 0), start)
    if openers and (ends_section or not re.search(r"\w", words)):
        start = openers.start()
        is_enclosed = closers and re.match(r"""(?s).*?^[ \t]*(?:<|```|\"\"\"|---|===)""", openers[0], re.M)
        end = closers.end() if closers and is_enclosed else end
    return start, end


def with_spacing(written: str, start: int, end: int) -> tuple[int, int]:
    """Of the white space on either side, the wider stays. At the start or the end of the text, none does."""
    first, last = len(written[:start].rstrip()), len(written) - len(written[end:].lstrip())
    if last == len(written):
        return first, last
    if first and written.count("\n", first, start) < written.count("\n", end, last):
        return first, end
    return start, last
