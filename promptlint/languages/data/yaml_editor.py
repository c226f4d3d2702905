"""Edits YAML, both in brackets and in indented blocks."""

import re
from collections.abc import Sequence

from msgspec.structs import asdict

from promptlint.languages.brackets import REACH, BracketEditor, without_strings
from promptlint.languages.data.yaml_scalar import YamlScalar
from promptlint.languages.editor import StringLiteral
from promptlint.languages.quoted import QuotedString
from promptlint.languages.splice import NotEditableError, Splice, line_start
from promptlint.languages.style import ValueStyle, is_flat
from promptlint.model import Json, Span

_ANCHORS_AND_TAGS = re.compile(r"(?:[&!]\S+\s+)*")
_DASH = re.compile(r" *(-\s+)\Z")
_REST_OF_LINE = re.compile(r"[ \t]*(#.*)?(\n[ \t]*)?")


class FlowStyle(ValueStyle, frozen=True, kw_only=True):
    def render_scalar(self, value: Json) -> str:
        if isinstance(value, str) and _needs_no_quotes(value):
            return value
        # YAML 1.1 takes `1e-05` for a string.
        return re.sub(r"^(-?\d+)e", r"\1.0e", super().render_scalar(value))


class BlockStyle(FlowStyle, frozen=True, kw_only=True):
    def separator(self, margin: str) -> str:
        return f"\n{margin}"

    def render_entry(self, key: str, value: Json, margin: str) -> str:
        if not _needs_block(value):
            return super().render_entry(key, value, margin)
        return f"{self.render_scalar(key)}:\n{margin}{self.step}{self._render_block(value, margin + self.step)}"

    def render_value(self, value: Json, margin: str = "") -> str:
        return FlowStyle().render_value(value)

    def _render_block(self, value: Json, margin: str) -> str:
        if not _needs_block(value):
            return self.render_value(value)
        if isinstance(value, dict):
            return self.render_entries(value, margin)
        return f"\n{margin}".join("- " + self._render_block(item, margin + "  ") for item in value)


class YamlEditor(BracketEditor):
    line_comment = "#"

    @property
    def comment_mark(self) -> str:
        return self.line_comment

    def _read_literal(self, start: int, end: int) -> StringLiteral:
        text = self.source.text
        start = self._after_anchors_and_tags(start, end)
        if text.startswith('"', start) and "\n" not in text[start:end]:
            return QuotedString(text[start:end], start)
        return YamlScalar(text, start, end)

    def is_plain_data(self, written: str) -> bool:
        return not re.search(r"(?m)(?:^|[\s\[{,])(?:#|[&*!]\w)", without_strings(written))

    def style_at(self, container: Span, entry: Splice) -> ValueStyle:
        text = self.source.text
        start, end = self.source.offsets(container)
        if text.startswith(("{", "["), self._after_anchors_and_tags(start, end), end):
            return FlowStyle(**asdict(super().style_at(container, entry)))
        steps = re.findall(r"(?m)^( *)[\w$].*:\n\1( +)\w", text[max(start - REACH, 0) : start + REACH])
        return BlockStyle(step=steps[0][1] if steps else "  ")

    def margin_of(self, entry: Splice, style: ValueStyle) -> str:
        if isinstance(style, BlockStyle):
            # The dash of a list item counts as indentation.
            return " " * len(self.line_before(entry.start))
        return super().margin_of(entry, style)

    def remove_items(self, items: Sequence[Span]) -> list[Splice]:
        text = self.source.text
        with_dashes = []
        for start, end in map(self.source.offsets, items):
            if not (dash := _DASH.match(text, line_start(text, start), start)):
                return super().remove_items(items)
            if re.search(r"(?m)(?:^|\s)#", text[start:end]):
                raise NotEditableError("a comment inside it would go too")
            with_dashes.append(Splice(dash.start(1), end))
        return self.remove_entries(with_dashes, BlockStyle())

    def remove_entries(self, entries: Sequence[Splice], style: ValueStyle) -> list[Splice]:
        if isinstance(style, BlockStyle):
            return [self._without_block_run(run) for run in self.adjacent_runs(entries)]
        return super().remove_entries(entries, style)

    def _without_block_run(self, run: Splice) -> Splice:
        text = self.source.text
        start, end, _ = run
        rest = _REST_OF_LINE.match(text, end)
        assert rest
        if rest[1]:
            return Splice(start, rest.start(1))
        if self.line_before(start).strip():
            # It follows a list's dash, where the next entry now goes.
            return Splice(start, rest.end())
        return Splice(max(line_start(text, start) - 1, 0), rest.start(2) if rest[2] else rest.end())

    def _after_anchors_and_tags(self, start: int, end: int) -> int:
        properties = _ANCHORS_AND_TAGS.match(self.source.text, start, end)
        return properties.end() if properties else start


def _needs_block(value: Json) -> bool:
    return bool(value) and (isinstance(value, dict) or (isinstance(value, list) and not is_flat(value)))


def _needs_no_quotes(text: str) -> bool:
    """Whether it is read as this very string without quotes, by YAML 1.1 too, in a block or in brackets."""
    is_simple = re.fullmatch(r"[A-Za-z$_][\w$./()' -]*(?<! )", text)
    return bool(is_simple) and text.lower() not in ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
