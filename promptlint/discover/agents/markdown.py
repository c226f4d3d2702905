"""The parts of a Markdown file that agents treat specially: front matter, comments and imports."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from promptlint.discover.agents.settings import plain_data
from promptlint.errors import UnreadableError
from promptlint.languages.data.documents import parse_document
from promptlint.model import Json, Piece, Span, Text
from promptlint.project.source import Source
from promptlint.text.front_matter import read_front_matter
from promptlint.text.markdown import CodeFences

Stretch = tuple[int, int]

_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)[^\n]{1,1000}?(?<!`)\1(?!`)")
_IMPORT = re.compile(r"(?<![^\s*])@((?:[^\s\\#*]|\\ )+)")


class Field(NamedTuple):
    value: Json
    span: Span


class Markdown:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.body_start, self._fields = read_front_matter(source.text)

    def field(self, name: str) -> Field | None:
        """Each is read alone, since agents accept much that is not YAML, such as `globs: *.ts`."""
        field = self._fields.get(name)
        if field is None:
            return None
        written = self.source.text[field.value_start : field.end].rstrip()
        span = self.source.span(field.value_start, field.value_start + len(written))
        words = " ".join(written.split())
        if written.lstrip()[:1] not in ("|", ">", "'", '"', "[", "-"):
            flag = words.partition(" #")[0].lower()
            return Field(flag == "true" if flag in ("true", "false") else words, span)
        try:
            documents = parse_document(Source("field.yaml", self.source.text[field.start : field.end]))
            return Field(plain_data(documents).get(name), span)
        except UnreadableError:
            return Field(words, span)

    def value(self, name: str) -> Json:
        field = self.field(name)
        return field.value if field else None

    def whole(self) -> Text:
        return self._text([(0, len(self.source.text))])

    def body(self) -> Text:
        return self._text([(self.body_start, len(self.source.text))])

    def without_comments(self) -> Text:
        """The body, less the HTML comments that start a line outside code."""
        kept, position = [], self.body_start
        for kind, start, end in self._blocks():
            if kind == "comment":
                kept.append((position, start))
                position = end
        return self._text([*kept, (position, len(self.source.text))])

    def imports(self) -> Iterator[str]:
        """What follows each `@` outside code and comments."""
        for kind, start, end in self._blocks():
            if kind == "prose" and "@" in (line := self.source.text[start:end]):
                yield from (path.replace("\\ ", " ") for path in _IMPORT.findall(_CODE_SPAN.sub("`", line)))

    def _blocks(self) -> Iterator[tuple[str, int, int]]:
        """Each line as `prose` or `code`, but each `comment` whole."""
        text, start, fences = self.source.text, self.body_start, CodeFences()
        last_closer = text.rfind("-->")
        while start < len(text):
            end = text.find("\n", start) + 1 or len(text)
            line = text[start:end]
            if fences.is_code(line):
                yield "code", start, end
            elif re.match(r" {0,3}<!--", line) and start < last_closer:
                end = text.find("-->", start) + len("-->")
                end += text.startswith("\n", end)
                yield "comment", start, end
            else:
                yield "prose", start, end
            start = end

    def _text(self, stretches: Iterable[Stretch]) -> Text:
        source = self.source
        return Text(tuple(Piece(source.text[a:b], source.span(a, b)) for a, b in stretches if source.text[a:b].strip()))


def first_characters(text: Text, limit: int) -> Text:
    """The start of a text whose pieces are stretches of a file."""
    kept = []
    for piece in text.pieces:
        if len(piece.text) > limit:
            lines, span = piece.text[:limit].split("\n"), piece.span
            end_column = len(lines[-1]) + (span.column if len(lines) == 1 else 1)
            piece = Piece(
                piece.text[:limit], Span(span.path, span.line, span.column, span.line + len(lines) - 1, end_column)
            )
        if piece.text:
            kept.append(piece)
        limit -= len(piece.text)
    return Text(tuple(kept))


def first_bytes(text: Text, limit: int) -> Text:
    return first_characters(text, len(text.literal.encode(errors="replace")[: max(limit, 0)].decode(errors="ignore")))
