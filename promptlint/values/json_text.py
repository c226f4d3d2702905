"""The text that serializing a value as JSON gives, with holes for what is not known."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from promptlint.values.export import MAX_JSON_DEPTH
from promptlint.values.strings import optional, rewrite
from promptlint.values.types import (
    ABSENT,
    Const,
    Literal,
    Location,
    Map,
    Seq,
    Str,
    TextOrigin,
    Unknown,
    Value,
    concat,
    options,
)


class JsonWriter(NamedTuple):
    location: Location
    """The call that serializes. All the text is placed there, since no literal holds it as it is sent."""
    origin: TextOrigin
    indent: str | None
    separators: tuple[str, str]
    """After an item, and after a key."""
    ensure_ascii: bool
    sort_keys: bool
    as_python: bool = False
    """With single quotes, `True` and `None`, as `repr` writes them."""

    def text_of(self, value: Value, depth: int = 0) -> Str:
        return concat(self._parts(value, depth))

    def _parts(self, value: Value, depth: int) -> Iterator[Value]:
        if isinstance(value, Const):
            yield self._literal(repr(value.value) if self.as_python else json.dumps(value.value))
        elif isinstance(value, Str):
            quote = self._literal("'" if self.as_python else '"')
            yield from (quote, rewrite(value, self._escaped), quote)
        elif depth >= MAX_JSON_DEPTH:
            yield Unknown(self.location)
        elif isinstance(value, Map):
            entries = [(key, value.get(key)) for key in (sorted(value.entries) if self.sort_keys else value.entries)]
            members = [self._entry(key, entry, depth + 1) for key, entry in entries if entry is not ABSENT]
            yield from self._enclosed("{}", [*members, *value.rest], depth)
        elif isinstance(value, Seq):
            texts = [self.text_of(item.value, depth + 1) for item in value.items]
            is_sure = [not (item.optional or item.spread) for item in value.items]
            members = [text if sure else optional(text) for text, sure in zip(texts, is_sure, strict=True)]
            yield from self._enclosed("[]", members, depth)
        else:
            yield rewrite(value, self._escaped)

    def _entry(self, key: str, value: Value, depth: int) -> Value:
        written = self._literal(self._quoted(key) + self.separators[1])
        text = concat((written, self.text_of(value, depth)))
        return optional(text) if ABSENT in options(value) else text

    def _enclosed(self, brackets: str, members: list[Value], depth: int) -> Iterator[Value]:
        if not members:
            yield self._literal(brackets)
            return
        for index, member in enumerate(members):
            yield self._literal((self.separators[0] if index else brackets[0]) + self._new_line(depth + 1))
            yield member
        yield self._literal(self._new_line(depth) + brackets[1])

    def _new_line(self, depth: int) -> str:
        return "" if self.indent is None else "\n" + self.indent * depth

    def _escaped(self, part: Literal) -> list[Value]:
        return [self._literal(self._quoted(part.text)[1:-1])]

    def _quoted(self, text: str) -> str:
        return repr(text) if self.as_python else json.dumps(text, ensure_ascii=self.ensure_ascii)

    def _literal(self, text: str) -> Literal:
        return Literal(text, self.location, self.origin)
