"""JSON with positions. Comments and trailing commas are allowed, as editors' config files have them."""

import json
import re

from promptlint.errors import UnreadableError
from promptlint.project.source import MAX_DEPTH, TOO_DEEP, Source
from promptlint.values.types import Const, Entry, Item, Map, Range, Seq, TextOrigin, Value, literal, ready

_TOKEN = re.compile(r'(?:\s++|//[^\n]*+|/\*.*?\*/)*+("(?:[^"\\]++|\\.)*+"|["/].*|[-+.\w]+|.|\Z)', re.S)
_DECODER = json.JSONDecoder(strict=False)
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(source: Source) -> list[Value]:
    parser = _Parser(source)
    documents = []
    while parser.token:
        documents.append(parser.value("", 0)[0])
    return documents


def without_comments(text: str) -> str:
    """Standard JSON, on the same lines: the comments and trailing commas are left out."""
    kept: list[str] = []
    for match in _TOKEN.finditer(text):
        if match[1] in ("]", "}") and kept and kept[-1].endswith(","):
            kept[-1] = kept[-1].removesuffix(",")
        kept.append("\n" * text.count("\n", match.start(), match.start(1)) + " " + match[1])
    return "".join(kept)


class _Parser:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._tokens = _TOKEN.finditer(source.text)
        self.token, self._start, self._end = "", 0, 0
        self._advance()

    def _advance(self) -> None:
        if match := next(self._tokens, None):
            self.token, (self._start, self._end) = match[1], match.span(1)

    def _fault(self, message: str) -> UnreadableError:
        return UnreadableError(f"invalid JSON: {message}", *self._source.position(self._start))

    def _expect(self, token: str) -> None:
        if self.token != token:
            raise self._fault(f"expected `{token}`")
        self._advance()

    def _scalar(self) -> str | bool | int | float | None:
        token = self.token
        if len(token) > 1 and token[0] == '"' and "\\" not in token:
            return token[1:-1]
        try:
            scalar: str | bool | int | float | None = _DECODER.decode(token)
        except ValueError:
            raise self._fault("expected a value") from None
        return _SURROGATE.sub("\ufffd", scalar) if isinstance(scalar, str) else scalar

    def value(self, name: str, depth: int) -> tuple[Value, Range]:
        start, closer = self._start, {"{": "}", "[": "]"}.get(self.token)
        if closer is None:
            scalar, location = self._scalar(), Range(self._source, start, self._end)
            self._advance()
            if isinstance(scalar, str):
                return literal(scalar, location, TextOrigin(name, location, is_template=True)), location
            return Const(scalar), location
        if depth > MAX_DEPTH:
            raise UnreadableError(TOO_DEEP, *self._source.position(start))
        entries, items = {}, []
        self._advance()
        while self.token != closer:
            if closer == "]":
                items.append(Item(*self.value(name, depth + 1)))
            elif self.token.startswith('"'):
                key = str(self._scalar())
                self._advance()
                self._expect(":")
                value, location = self.value(name if key in ("content", "text") and name else key, depth + 1)
                entries[key] = Entry(ready(value), location)
            else:
                raise self._fault("expected a key in double quotes")
            if self.token != closer:
                self._expect(",")
        location = Range(self._source, start, self._end)
        self._advance()
        return (Seq(tuple(items), location) if closer == "]" else Map(entries, location)), location
