"""Edits Python source."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from msgspec.structs import asdict

from promptlint.languages.brackets import REACH, BracketEditor, without_strings
from promptlint.languages.editor import StringLiteral
from promptlint.languages.python.edits.long_strings import indented_anyway, moves_to_column_zero, with_text_argument
from promptlint.languages.python.edits.tree import Tree, tree_of
from promptlint.languages.python.quoted import PythonString
from promptlint.languages.splice import NotEditableError, Splice, narrowed, spliced
from promptlint.languages.style import ValueStyle
from promptlint.model import Json, Span

_SPACE_BEFORE_STRING = re.compile(r"\s+(?=[rRfF]{0,2}[\"'])")
_CLOSING_PARENTHESIS = re.compile(r"\s*\)")
_END_OF_CALL = re.compile(r"\s*,?\s*\)")


class PythonStyle(ValueStyle, frozen=True, kw_only=True):
    last_comma = ","

    quote: str = '"'
    is_call: bool = False
    """The outermost entries are keyword arguments."""

    def render_entries(self, entries: Mapping[str, Json], margin: str) -> str:
        if not self.is_call:
            return super().render_entries(entries, margin)
        if not all(key.isidentifier() for key in entries):
            raise NotEditableError
        arguments = [f"{key}={self.render_value(value, margin)}" for key, value in entries.items()]
        return self.separator(margin).join(arguments)

    def render_scalar(self, value: Json) -> str:
        return super().render_scalar(value) if isinstance(value, str) and self.quote == '"' else repr(value)


class PythonEditor(BracketEditor):
    line_comment = "#"

    @property
    def comment_mark(self) -> str:
        return self.line_comment

    def _read_literal(self, start: int, end: int) -> StringLiteral:
        return PythonString(self.source.text[start:end], start)

    def rewrite_literals(self, changes: Mapping[Span, list[Splice]]) -> list[Splice]:
        changes = self._without_lone_punctuation(changes)
        kept = {span: splices for span, splices in changes.items() if spliced(self.literal_at(span).value, splices)}
        emptied = [span for span in changes if span not in kept]
        written = [splice for span, splices in kept.items() for splice in self._rewritten(span, splices)]
        return [*written, *self._without_literals(emptied)]

    def add_text_argument(self, call: Span, keyword: str, text: str) -> list[Splice]:
        return with_text_argument(self._tree, call, keyword, text)

    def _rewritten(self, span: Span, splices: list[Splice]) -> list[Splice]:
        start, end = self.source.offsets(span)
        old = PythonString(self.source.text[start:end], 0)
        new = PythonString(spliced(old.written, old.write(splices)), 0)
        if moves_to_column_zero(old, new):
            return indented_anyway(self._tree, span, old, new)
        return self.literal_at(span).write(splices)

    def _without_lone_punctuation(self, changes: Mapping[Span, list[Splice]]) -> dict[Span, list[Splice]]:
        """What would be left as `"Rows" ". "` becomes `"Rows. "`."""
        result = dict(changes)
        for previous, span in pairwise(changes):
            before, value = self.literal_at(previous).value, self.literal_at(span).value
            between = self.source.text[self.source.offsets(previous)[1] : self.source.offsets(span)[0]]
            left = spliced(value, result[span])
            if not between.strip() and re.fullmatch(r"[.,;]\s*", left):
                result[previous] = [narrowed(0, before, spliced(before, result[previous]) + left)]
                result[span] = [Splice(0, len(value))]
        return result

    @property
    def _tree(self) -> Tree:
        return tree_of(self.source.path, self.source.text)

    def _without_literals(self, literals: list[Span]) -> Iterator[Splice]:
        """An emptied literal goes altogether if it is joined to another, as in `"a" "b"`. Alone, it becomes `""`."""
        text = self.source.text
        runs: list[Splice] = []
        for start, end in map(self.source.offsets, literals):
            is_adjacent = runs and not text[runs[-1].end : start].strip()
            runs.append(Splice(runs.pop().start if is_adjacent else start, end))
        for start, end, _ in runs:
            before = text[max(start - 200, 0) : start]
            if following := _SPACE_BEFORE_STRING.match(text, end):
                yield Splice(start, following.end())
            elif before.rstrip().endswith(("'", '"')):
                yield Splice(start - len(before) + len(before.rstrip()), end)
            else:
                yield Splice(start, end, text[end - 1] * 2)

    def find_parameter_description(self, docstring: str, name: str) -> int:
        label = re.search(rf"(?m)^[ \t*-]*(?::param [^:\n]*)?\b{re.escape(name)}\b[^:\n]*:", docstring)
        return label.end() if label else 0

    def is_plain_data(self, written: str) -> bool:
        if self.line_comment in without_strings(written):
            return False
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.literal_eval(f"({written})")
        except (ValueError, SyntaxError, TypeError):
            return False
        return True

    def style_at(self, container: Span, entry: Splice) -> ValueStyle:
        written = self.source.slice(container)
        return PythonStyle(
            **asdict(super().style_at(container, entry)),
            quote="'" if written.count("'") > written.count('"') else '"',
            is_call=self.source.text[entry.start] not in "'\"{",
        )

    def remove_field_description(self, description: Span, name: str, docstring: str) -> list[Splice]:
        """Only the `description` of a pydantic `Field` that has other arguments can go."""
        # The framework may fall back on the docstring's words.
        if re.search(rf"(?m)^\W*(?:param )?{re.escape(name)}\b", docstring):
            raise NotEditableError
        text = self.source.text
        entry = self.entry_at(description, "description")
        before = text[max(entry.start - REACH, 0) : entry.start]
        # Whatever else takes a description may insist on one.
        if not re.search(r"\bField\((?:[^()]|\([^()]*\))*\Z", before) or text[entry.start] in "'\"":
            raise NotEditableError
        if before.rstrip().endswith("(") and _END_OF_CALL.match(text, entry.end):
            raise NotEditableError
        return self.remove_entries([entry], PythonStyle())

    def remove_items(self, items: Sequence[Span]) -> list[Splice]:
        text = self.source.text
        splices = super().remove_items(items)
        # A tuple of one needs its comma, and an argument of `append` is no item.
        if any(text[start] == "," and _CLOSING_PARENTHESIS.match(text, end) for start, end, _ in splices):
            raise NotEditableError
        return splices
