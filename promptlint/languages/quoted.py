"""A string in quotes, with backslash escapes: what it holds, and how to change that in the same style."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import ClassVar

from promptlint.languages.editor import StringLiteral
from promptlint.languages.splice import NotEditableError, Splice, spliced

_OPENING = re.compile(r"""([A-Za-z]{0,2})(\"\"\"|'''|"|'|`)""")
_ESCAPE = re.compile(
    r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|\n[ \t\n]*|.)", re.S
)
_NAMED_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", '"': '"', "'": "'"}


class QuotedString(StringLiteral):
    """Each language's subclass says where its strings differ."""

    keeps_unknown_escapes: ClassVar[bool] = False
    """`\\d` is two characters, and not `d`."""
    continuation_drops_margin: ClassVar[bool] = False
    """A backslash at the end of a line takes the white space after it too."""

    def __init__(self, written: str, start: int) -> None:
        opening = _OPENING.match(written)
        if opening is None:
            raise NotEditableError
        self.written, self._start = written, start
        self.prefix, self.quote = opening[1].lower(), opening[2]
        self._body_start = opening.end()
        self._parts = list(self._stretches(self._body_start, len(written) - len(self.quote)))
        texts = [text for text, _, _ in self._parts]
        self.value = "".join(texts)
        self._part_ends = list(accumulate(map(len, texts)))

    @property
    def is_raw(self) -> bool:
        """Whether a backslash stands for itself."""
        return False

    @property
    def is_ascii_only(self) -> bool:
        """Whether other characters are to be written as escapes."""
        return False

    def write(self, splices: list[Splice]) -> list[Splice]:
        inside = [Splice(*self._range_inside(start, end), self.escaped(text)) for start, end, text in splices]
        new = spliced(self.written, inside)
        if not self.fits_in_quotes(new[self._body_start : -len(self.quote)]):
            raise NotEditableError
        if type(self)(new, 0).value != spliced(self.value, splices):
            raise NotEditableError
        return [Splice(self._start + start, self._start + end, text) for start, end, text in inside]

    def written_range(self, start: int, end: int) -> tuple[int, int]:
        """Where in the file a stretch of the value is written."""
        first, last = self._range_inside(start, end)
        return self._start + first, self._start + last

    def _range_inside(self, start: int, end: int) -> tuple[int, int]:
        if start < end:
            return self._written_at(start)[0], self._written_at(end - 1)[1]
        place = self._written_at(start - 1)[1] if start else self._body_start
        return place, place

    def _written_at(self, index: int) -> tuple[int, int]:
        """The start and end of one character of the value. An escape takes several characters to write one."""
        part = bisect_right(self._part_ends, index)
        (text, first, last), left = self._parts[part], self._part_ends[part] - index
        return first + len(text) - left, last - left + 1

    def fits_in_quotes(self, body: str) -> bool:
        """False if the body holds the closing quotes, or runs into them with a last quote or backslash."""
        unescaped = without_escapes(body)
        return self.quote not in unescaped and not unescaped.endswith(("\\", self.quote[0]))

    def _stretches(self, start: int, end: int) -> Iterator[tuple[str, int, int]]:
        """Each plain run and each escape: its value, and the offsets at which it is written."""
        written = self.written
        for escape in () if self.is_raw else _ESCAPE.finditer(written, start, end):
            yield written[start : escape.start()], start, escape.start()
            start, code = escape.end(), escape[0][1:]
            if code[0] == "\n":
                start = escape.end() if self.continuation_drops_margin else escape.start() + 2
            elif len(code) > 1:
                meant = json.loads(f'"{escape[0]}"') if code[0] == "u" else chr(min(int(code[1:], 16), 0x10FFFF))
                yield meant, escape.start(), start
            elif code in _NAMED_ESCAPES or not self.keeps_unknown_escapes:
                yield _NAMED_ESCAPES.get(code, code), escape.start(), start
            else:
                start = escape.start()
        yield written[start:end], start, end

    def escaped(self, text: str) -> str:
        is_long = len(self.quote) == 3
        if self.is_raw:
            if "\n" in text and not is_long:
                raise NotEditableError
            return text
        lines = [json.dumps(line, ensure_ascii=self.is_ascii_only)[1:-1] for line in text.split("\n")]
        if "\n\t" in self.written:
            # A string that is indented with tabs goes on being so.
            lines = [re.sub(r"^(?:\\t)+", lambda tabs: tabs[0].replace("\\t", "\t"), line) for line in lines]
        escaped = ("\n" if is_long else "\\n").join(lines)
        if self.quote == '"' or '"""' in text:
            return escaped
        escaped = escaped.replace('\\"', '"')
        return escaped.replace("'", "\\'") if self.quote == "'" or "'''" in text else escaped


def without_escapes(body: str) -> str:
    return re.sub(r"(?s)\\.", "_", body)
