"""Finds the sections with a given title in a docstring, a description or a prompt, and their entries."""

import re
from collections.abc import Iterator

from msgspec import Struct

from promptlint.text.markdown import LIST_ITEM, OPENING_TAG, indent_of, markdown_heading, marked_lines
from promptlint.text.strings import with_same_ending

EXAMPLES = (
    r"(?:(?:usage|code|query|prompt|call|common|basic|advanced|more|some|few[- ]shot|good|bad) )?"
    r"(?:examples?|ejemplos?)"
    r"(?: [\w #/-]{1,30})?(?: ?\(.{1,70}\))?|sample (?:usage|calls?|quer(?:y|ies))"
)
RETURNS = (
    r"returns?(?: values?| format| type)?|yields?|raises?|throws|exceptions|error responses|devuelve|retorna"
    r"|(?:output|response|result) (?:format|structure|interpretation)"
)
ARGUMENTS = r"args|arguments|parameters|params|keyword arg(?:ument)?s|argumentos|parámetros"
SPEAKER = r"user|human|customer|assistant|agent|ai|bot|claude|you|input|output|question|answer|usuario|asistente"

_KNOWN_LABEL = rf"(?i)(?:{ARGUMENTS}|{RETURNS}|notes?|see also)"
_UNDERLINE = r"\s*(?:-{3,}|={3,})\s*"


class Heading(Struct, frozen=True):
    title: str
    level: int = 0
    """Of a Markdown or underlined heading. Zero for a label such as `Returns:`."""
    length: int = 1
    """In lines."""
    runs_on: bool = False
    """The content starts on the same line."""


class SectionLines(Struct, frozen=True):
    """By line: the heading stands from `start` to `body`, and the content from there to `end`."""

    start: int
    body: int
    end: int


class ProseOutline:
    def __init__(self, text: str) -> None:
        self._text = text
        marked = list(marked_lines(text))
        self.lines = [line for line, _ in marked]
        self._is_code = [is_code for _, is_code in marked]

    def sections(self, title: str) -> Iterator[SectionLines]:
        """The sections whose title matches the pattern."""
        index = 0
        while index < len(self.lines):
            heading = self._heading(index)
            if heading and re.fullmatch(title, heading.title, re.IGNORECASE):
                section = SectionLines(
                    index, index + (0 if heading.runs_on else heading.length), self._end(index, heading)
                )
                yield section
                index = section.end
            else:
                index += 1

    def items(self, section: SectionLines) -> list[range]:
        """The entries of a section: a code block, or a line with those that continue it."""
        filled = [index for index in range(section.body, section.end) if self.lines[index].strip()]
        margin = min((indent_of(self.lines[index]) for index in filled), default=0)
        starts = [
            index
            for index in filled
            if index == filled[0]
            or (indent_of(self.lines[index]) == margin and not (self._is_code[index] and self._is_code[index - 1]))
        ]
        return [range(start, end) for start, end in zip(starts, [*starts[1:], section.end], strict=False)]

    def text_of(self, lines: range) -> str:
        return "\n".join(self.lines[lines.start : lines.stop])

    def without(self, dropped: set[int]) -> str:
        """The text without these lines, and with no doubled blank line where they stood."""
        if not dropped:
            return self._text
        kept: list[str] = []
        for index, line in enumerate(self.lines):
            is_doubled = not line.strip() and index - 1 in dropped and not (kept and kept[-1].strip())
            if index not in dropped and not is_doubled:
                kept.append(line)
        return with_same_ending(self._text, "\n".join(kept))

    def _heading(self, index: int) -> Heading | None:
        line = self.lines[index].strip()
        if self._is_code[index] or not line:
            return None
        if heading := markdown_heading(line):
            level, title = heading
            return Heading(title, level)
        if len(line) < 60 and re.fullmatch(_UNDERLINE, "".join(self.lines[index + 1 : index + 2])):
            return Heading(line.strip("*: "), 1, 2)
        if (match := re.fullmatch(OPENING_TAG, line)) and "-" not in match[1]:
            return Heading(match[1].replace("_", " "))
        if match := re.match(r":(returns?|rtype|raises?|yields?)\b[^:]*:", line):
            return Heading("returns" if match[1] == "rtype" else match[1], runs_on=True)
        if match := re.fullmatch(r"(?:\*\*)?([A-ZÁÉ][^:*.]{1,90})(?::\*\*|\*\*:|:|\*\*$)(?:\s+(\S.*))?", line):
            return Heading(match[1].strip(), runs_on=bool(match[2]))
        return None

    def _end(self, start: int, heading: Heading) -> int:
        lines, margin = self.lines, indent_of(self.lines[start])
        if tag := re.fullmatch(r"\s*<(\w+).*>\s*", lines[start]):
            return next((at + 1 for at in range(start, len(lines)) if f"</{tag[1]}>" in lines[at]), start + 1)
        end = start + heading.length
        is_indented = None
        for index in range(end, len(lines)):
            line = lines[index]
            if not line.strip():
                continue
            is_deeper = indent_of(line) > margin
            is_indented = is_deeper if is_indented is None else is_indented
            is_within_code = self._is_code[index] and self._is_code[index - 1]
            if not (is_deeper or is_within_code):
                other = self._heading(index)
                if heading.level:
                    is_label = (
                        other and not other.level and not other.runs_on and re.fullmatch(_KNOWN_LABEL, other.title)
                    )
                    if is_label or (other and 0 < other.level <= heading.level):
                        break
                elif is_indented or indent_of(line) < margin or not self._continues(index, end, start, heading, other):
                    break
            end = index + 1
        return end

    def _continues(self, index: int, end: int, start: int, heading: Heading, other: Heading | None) -> bool:
        """Whether a line at the margin still belongs to a label. When in doubt it does not, and so is kept."""
        line, previous = self.lines[index], self.lines[end - 1]
        if self._is_code[index]:
            return True
        if re.fullmatch(EXAMPLES, heading.title, re.IGNORECASE):
            is_doctest = line.lstrip().startswith(">>>") or (
                index == end and previous.lstrip().startswith((">>>", "..."))
            )
            if is_doctest or (other and re.fullmatch(SPEAKER, other.title, re.IGNORECASE)):
                return True
        if other or line.lstrip().startswith(":"):
            return False
        if end == start + 1 and not heading.runs_on:
            return True
        # Data that is written without a fence has its outermost brackets at the margin.
        if line.lstrip().startswith(("}", "]")) or (line.lstrip()[0] in "{[" and previous.rstrip().endswith(":")):
            return True
        if re.match(LIST_ITEM, line):
            return index == end or bool(re.match(LIST_ITEM, previous)) or previous.strip() in ("}", "]")
        is_wrapped = not re.search(r"[.!?`]\s*$", previous) and not re.match(LIST_ITEM, previous)
        return index == end and is_wrapped
