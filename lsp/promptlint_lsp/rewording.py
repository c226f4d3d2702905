"""Carries a few typed words into all that was found, without reading any code again."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Json, Piece, Span, Tool, pointer_steps
from promptlint.project.project import Project
from promptlint.project.source import Source
from promptlint_lsp.positions import Point, shared_ends

T = TypeVar("T")

# In characters: how much text beside the edit must be found again in what is sent.
MOST_CONTEXT = 40
LEAST_CONTEXT = 8
# What means the same in every kind of literal and template.
_WORDS = re.compile(r"[\w \n,.;!?()/*-]*")
# Between double quotes, these are only text too.
_QUOTED_MARKS = str.maketrans("", "", "':")
# A brace that opens before the edit, or closes after it, stays in the context: no text that is sent has a placeholder.
_BEFORE = re.compile(r"""[^"'}]*\Z""")
_AFTER = re.compile(r"""[^"'{\\]*""")
_BEFORE_IN_LINE = re.compile(r"(?:.*(?:\\.|[:\n]))?\s*(.*)", re.S)
_PLAIN_TYPES = frozenset({str, int, float, bool, type(None)})
_JSON_FIELDS = frozenset({"input_schema", "schema"})


class UnclearError(Exception):
    """Only a full check can tell what the edit does."""


class Rewording:
    """An edit inside one literal. Raises `UnclearError` for any other."""

    def __init__(self, project: Project, new: Source, sent: list[Piece]) -> None:
        """`project` is as it was before the edit. `sent` are its pieces of text that reach a model."""
        old = project.source(new.path)
        start, kept = shared_ends(old.text, new.text)
        end, new_end = len(old.text) - kept, len(new.text) - kept
        self.span = old.span(start, end)
        self._new_end = new.position(new_end)
        pieces = [piece for piece in sent if piece.span.contains(self.span)]
        literals = {piece.span for piece in pieces}
        if len(literals) != 1:
            raise UnclearError
        (self._literal,) = literals
        first, last = old.offsets(self._literal)
        written, removed, typed = old.text[first:last], old.text[start:end], new.text[start:new_end]
        changed = (removed + typed).translate(_QUOTED_MARKS if written.endswith('"') else {})
        if not _WORDS.fullmatch(changed) or ("\n" in changed and old.cells):
            raise UnclearError
        before = old.text[max(first, start - MOST_CONTEXT) : start]
        wide, narrow = _contexts(before, old.text[end : min(last, end + MOST_CONTEXT)])
        if _is_copied(removed.join(narrow), [piece for piece in sent if piece.span != self._literal], project):
            raise UnclearError
        for left, right in (wide, narrow):
            self._old, self._new = left + removed + right, left + typed + right
            # A line break is only text where another was seen to be.
            keeps_lines = "\n" not in changed or "\n" in left + right
            is_distinct = left.strip() and len(self._old) >= LEAST_CONTEXT and written.count(self._old) == 1
            if keeps_lines and is_distinct and _is_sent_as_written(self._old, pieces):
                break
        else:
            raise UnclearError
        self._done: dict[int, tuple[object, Any]] = {}

    def __call__(self, value: T) -> T:
        """Any data of the model, as it is after the edit. What does not change stays the same object."""
        result: T = self._apply(value)
        return result

    def _apply(self, value: Any) -> Any:
        kind = type(value)
        if kind is Span:
            return self._moved(value)
        if kind is tuple or kind is list:
            items = self._each(value)
            return value if items is None else kind(items)
        if kind is dict:
            keys, values = self._each([*value]), self._each([*value.values()])
            return dict(zip(keys or value, values or value.values(), strict=True)) if keys or values else value
        if not isinstance(value, Struct):
            return value
        if id(value) not in self._done:
            self._done[id(value)] = value, self._rebuilt(value)
        return self._done[id(value)][1]

    def _each(self, items: tuple[Any, ...] | list[Any]) -> list[Any] | None:
        """None if none of them changes."""
        changed = None
        for index, item in enumerate(items):
            if type(item) not in _PLAIN_TYPES and item and (new := self._apply(item)) is not item:
                changed = changed or list(items)
                changed[index] = new
        return changed

    def _rebuilt(self, old: Struct) -> Struct:
        fields = {}
        for name in old.__struct_fields__:
            value = getattr(old, name)
            is_plain = type(value) in _PLAIN_TYPES or (name in _JSON_FIELDS and type(value) is dict)
            if not is_plain and value and (changed := self._apply(value)) is not value:
                fields[name] = changed
        new = replace(old, **fields) if fields else old
        if isinstance(old, Piece) and old.span == self._literal:
            return replace(new, text=old.text.replace(self._old, self._new))
        if isinstance(old, Tool) and "texts" in fields:
            schema = old.input_schema
            for path, text in old.texts.items():
                if any(piece.span == self._literal for piece in text.pieces):
                    schema = self._in_schema(schema, pointer_steps(path))
            return replace(new, input_schema=schema)
        return new

    def _in_schema(self, node: Json, steps: list[str]) -> Json:
        if not steps and isinstance(node, str):
            return node.replace(self._old, self._new)
        if steps and isinstance(node, dict) and steps[0] in node:
            return node | {steps[0]: self._in_schema(node[steps[0]], steps[1:])}
        if steps and isinstance(node, list):
            return [self._in_schema(item, steps[1:]) if str(at) == steps[0] else item for at, item in enumerate(node)]
        raise UnclearError

    def _moved(self, span: Span) -> Span:
        line = self.span.end_line
        if span.end_line < line or span.line > line == self._new_end[0] or span.path != self.span.path:
            return span
        start, end = (span.line, span.column), (span.end_line, span.end_column)
        new_start, new_end = self._point(start), self._point(end)
        if (new_start, new_end) == (start, end):
            return span
        return Span(span.path, *new_start, *new_end, span.cell, span.lines_above)

    def _point(self, point: Point) -> Point:
        (line, column), edit, (new_line, new_column) = point, self.span, self._new_end
        if point < (edit.end_line, edit.end_column):
            return point
        return line + new_line - edit.end_line, column + (new_column - edit.end_column if line == edit.end_line else 0)


def _contexts(before: str, after: str) -> Iterator[tuple[str, str]]:
    """The text on each side of an edit: across lines, and then without what `dedent` or a docstring's reader drops."""
    left, right = _BEFORE.search(before), _AFTER.match(after)
    in_line = left and _BEFORE_IN_LINE.fullmatch(left[0])
    assert left and right and in_line
    yield left[0], right[0]
    yield in_line[1], right[0].partition("\n")[0]


def _is_copied(context: str, others: list[Piece], project: Project) -> bool:
    """Whether code puts it into a text that is placed elsewhere, as `json.dumps` does."""
    holding = (piece.span for piece in others if context in piece.text)
    return any(context not in project.source(span.path).slice(span) for span in holding)


def _is_sent_as_written(context: str, pieces: list[Piece]) -> bool:
    """Whether some piece has it, and none has it in another layout or case."""
    squeezed = _squeezed(context)
    holding = [piece.text for piece in pieces if squeezed in _squeezed(piece.text)]
    return bool(holding) and all(context in text for text in holding)


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()
