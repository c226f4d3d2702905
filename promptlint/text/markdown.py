"""The one reader of the marks in prose: code fences, headings, tags and list items."""

import re
from collections.abc import Iterator

# Patterns, not compiled, since a warm run never needs them.
LIST_ITEM = r"\s*(?:[-*•+]|\d+[.)])\s"
OPENING_TAG = r"<([A-Za-z][\w-]*)(?: [^<>\n]*)?>"
SENTENCE_END = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<!vs\.)(?<!\d\.)[ ]+(?=[^\sa-z])"
_FENCE = r"`{3,}(?=[^`]*$)|~{3,}"


class CodeFences:
    """Follows code fences through the lines of a text, at any indentation.

    A block ends at a fence of the same mark that is at least as long and names no language. Unlike in CommonMark,
    other text may follow it, since frameworks append a closing tag such as `</summary>` to a description's last line.
    """

    def __init__(self) -> None:
        self._opening = ""

    @property
    def is_open(self) -> bool:
        return bool(self._opening)

    def is_code(self, line: str) -> bool:
        """Takes the next line. The fences count as code too."""
        stripped = line.strip()
        fence = re.match(_FENCE, stripped) if stripped.startswith(("```", "~~~")) else None
        if not self._opening:
            self._opening = fence[0] if fence else ""
            return self.is_open
        if fence and fence[0].startswith(self._opening) and not stripped[fence.end() :].lstrip()[:1].isalnum():
            self._opening = ""
        return True


def marked_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a code block."""
    fences = CodeFences()
    return ((line, fences.is_code(line)) for line in text.split("\n"))


def code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each code block, fences included. One that is never closed runs to the end."""
    fences, start, offset = CodeFences(), 0, 0
    for line in text.split("\n"):
        if not fences.is_open:
            start = offset
        if fences.is_code(line) and not fences.is_open:
            yield start, offset + len(line)
        offset += len(line) + 1
    if fences.is_open:
        yield start, len(text)


def markdown_heading(line: str) -> tuple[int, str] | None:
    """The level and title of a stripped line: `## Rules:` gives `(2, "Rules")`."""
    match = re.match(r"(#{1,6}) +(\S.*)", line)
    return (len(match[1]), match[2].strip("#*: ")) if match else None


def split_sentences(text: str) -> list[str]:
    """Its sentences, stripped. A line break ends one too."""
    return [sentence.strip() for sentence in re.split(rf"\n|{SENTENCE_END}", text)]


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
