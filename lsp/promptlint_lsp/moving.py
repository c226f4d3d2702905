"""Carries all that was found over an edit, by moving each of its spans."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from promptlint.model import Span
from promptlint.project.source import Source
from promptlint_lsp.positions import Point

T = TypeVar("T")

_PLAIN_TYPES = frozenset({str, int, float, bool, type(None)})
_JSON_FIELDS = frozenset({"input_schema", "schema"})


class UnclearError(Exception):
    """Only a full check can tell what the edit does."""


class _Change(NamedTuple):
    start: Point
    end: Point
    new_end: Point


class Moving:
    grows_at_ends = False
    """Whether text that is typed right after a span becomes part of it."""

    def __init__(self, old: Source, new: Source, changes: Iterable[tuple[int, int, int, int]]) -> None:
        """Each change has its start and end in the old text, and in the new."""
        self._source = new
        self._changes = [
            _Change(old.position(start), old.position(end), new.position(new_end)) for start, end, _, new_end in changes
        ]
        self._starts = [change.start for change in self._changes]
        self.places = [old.span_at(*change.start, *change.end) for change in self._changes]
        """What the edit replaces."""
        self._done: dict[int, tuple[object, Any]] = {}

    def __call__(self, value: T) -> T:
        """Any data of the model, as it is after the edit. What does not change stays the same object."""
        result: T = self._apply(value)
        return result

    def _apply(self, value: Any) -> Any:
        kind = type(value)
        if kind is tuple or kind is list:
            items = self._each(value)
            return value if items is None else kind(items)
        if kind is dict:
            keys, values = self._each([*value]), self._each([*value.values()])
            return dict(zip(keys or value, values or value.values(), strict=True)) if keys or values else value
        if kind is Span:
            return self._moved(value)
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
        return replace(old, **fields) if fields else old

    def _moved(self, span: Span) -> Span:
        if span.path != self._source.path or not self._starts or span.end_line < self._starts[0][0]:
            return span
        start, end = (span.line, span.column), (span.end_line, span.end_column)
        new_start, new_end = self._point(start, True), self._point(end, self.grows_at_ends or start == end)
        if (new_start, new_end) == (start, end) and not span.cell:
            return span
        return self._source.span_at(*new_start, *new_end)

    def _point(self, point: Point, follows_insertion: bool) -> Point:
        index = bisect_right(self._starts, point) - 1
        if index >= 0 and point == self._starts[index]:
            index -= not (follows_insertion and point == self._changes[index].end)
        if index < 0:
            return point
        _, (end_line, end_column), (new_line, new_column) = self._changes[index]
        line, column = max(point, (end_line, end_column))
        return line + new_line - end_line, column + (new_column - end_column if line == end_line else 0)
