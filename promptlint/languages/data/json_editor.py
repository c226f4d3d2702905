"""Edits JSON, with or without comments."""

import json

from msgspec.structs import asdict

from promptlint.languages.brackets import REACH, BracketEditor, without_strings
from promptlint.languages.editor import StringLiteral
from promptlint.languages.quoted import QuotedString
from promptlint.languages.splice import Splice
from promptlint.languages.style import ValueStyle, is_flat
from promptlint.model import Json, Span


class JsonString(QuotedString):
    @property
    def is_ascii_only(self) -> bool:
        return "\\u" in self.written


class JsonStyle(ValueStyle, frozen=True, kw_only=True):
    expands_lists: bool = False
    """Even a list of words has one item on each line."""

    def stays_on_one_line(self, value: Json) -> bool:
        return isinstance(value, list) and is_flat(value) and not self.expands_lists


class JsonEditor(BracketEditor):
    line_comment = "//"

    @property
    def comment_mark(self) -> str | None:
        return self.line_comment if self.source.path.lower().endswith(".jsonc") else None

    def _read_literal(self, start: int, end: int) -> StringLiteral:
        return JsonString(self.source.text[start:end], start)

    def is_plain_data(self, written: str) -> bool:
        return "/" not in without_strings(written)

    def style_at(self, container: Span, entry: Splice) -> ValueStyle:
        start, end = self.source.offsets(container)
        nearby = self.source.text[max(start - REACH, 0) : end + REACH]
        return JsonStyle(**asdict(super().style_at(container, entry)), expands_lists='["' not in nearby)

    def is_strictly_valid(self) -> bool:
        try:
            json.loads(self.source.text)
        except ValueError:
            return False
        return True
