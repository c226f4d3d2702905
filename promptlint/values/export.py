"""Turns evaluated values into the model's `Text` and into JSON."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from promptlint.model import Cause, Hole, Json, Lifetime, Piece, Span, Text, pointer
from promptlint.values.types import (
    ABSENT,
    MAX_TEXT_LENGTH,
    Choice,
    Const,
    Literal,
    Location,
    Map,
    Seq,
    Str,
    TagMark,
    TextOrigin,
    TooLargeError,
    Unknown,
    Value,
    concat,
    known,
    leaves,
    location_of,
)

MAX_JSON_VALUES = 100_000
MAX_JSON_DEPTH = 64
# In characters. Between options that differ by less, it is not worth finding out which is the usual one.
_MUCH_LONGER = 100

Pick = Callable[..., Any]
"""`min` or `max`: whether the shortest or the longest option of each choice is taken."""


class Worded(str):
    """A string in a schema that remembers where it was written, however the schema is rearranged."""

    text: Text

    def __new__(cls, text: Text) -> "Worded":
        self = super().__new__(cls, text.literal)
        self.text = text
        return self


class Timing(NamedTuple):
    lifetime: Lifetime = "unknown"
    cause: Cause = "other"


UNTIMED = Timing()

Timer = Callable[[Value], Timing]
"""Tells how long a run-time value stays the same."""


def as_usually_sent(value: Value) -> Value:
    """The text with holes for the options that only a setting or a failure leads to, where a longer one is usual."""
    if isinstance(value, Str):
        parts = tuple(map(as_usually_sent, value.parts))
        return value if parts == value.parts else concat(parts)
    if not isinstance(value, Choice):
        return value
    longest = max((option.length for option in value.options if isinstance(option, Str)), default=0)
    location, tests = location_of(value), value.unusual or {}

    def sent(option: Value) -> Value:
        is_short = isinstance(option, Str) and option.length + _MUCH_LONGER <= longest
        return (
            Unknown(location)
            if location and is_short and option in tests and tests[option]()
            else as_usually_sent(option)
        )

    ways = tuple(map(sent, value.options))
    return value if ways == value.options else Choice(ways, value.trace)


def to_text(value: Value, only: TextOrigin | None = None, pick: Pick = min, timer: Timer | None = None) -> Text:
    """What is certainly sent: the shortest option of each choice. With `only`, text of other origins is a hole."""
    parts: list[Piece | Hole] = []
    last: Piece | Hole | None = None
    for part in _certain(value, only, pick):
        if isinstance(part, _Gap):
            part = _as_hole(part, timer)
        if isinstance(part, TagMark):
            last = None
        elif isinstance(part, Piece) and isinstance(last, Piece) and last.span == part.span:
            last = parts[-1] = Piece(last.text + part.text, part.span)
        elif isinstance(part, Hole) or part.text:
            parts.append(last := part)
    return Text(tuple(parts))


class _Gap(NamedTuple):
    """A hole that may not end up in the text, and so is not yet worth timing."""

    source: str
    location: Location
    value: Value


def _as_hole(gap: _Gap, timer: Timer | None) -> Hole:
    """A choice of texts is named after the clock that some of them hold."""
    timing = timer(gap.value) if timer else UNTIMED
    if timer and isinstance(gap.value, Choice) and timing.cause == "clock":
        clocks = (location_of(leaf) for leaf in leaves(gap.value) if timer(leaf) == ("call", "clock"))
        if clock := next(filter(None, clocks), None):
            return Hole(" ".join(clock.text[:200].split()), clock.span, *timing)
        timing = timing._replace(cause="other") if timing.lifetime == "unknown" else timing
    return Hole(gap.source, gap.location.span, *timing)


def _certain(value: Value, only: TextOrigin | None, pick: Pick) -> Iterator[Piece | Hole | _Gap | TagMark]:
    if isinstance(value, TagMark):
        yield value
    elif isinstance(value, Literal):
        if only in (None, value.origin):
            yield Piece(value.text, value.location.span)
        elif value.text.strip():
            yield Hole(value.origin.name, value.location.span)
    elif isinstance(value, Str):
        for part in value.parts:
            yield from _certain(part, only, pick)
    elif isinstance(value, Choice):
        ways = [list(_certain(option, only, pick)) for option in value.options if isinstance(option, Str)]
        yield from pick(
            ways, key=lambda way: sum(len(part.text) for part in way if isinstance(part, Piece)), default=()
        )
        if location := location_of(value):
            yield _Gap("…", location, value)
    elif location := location_of(value):
        yield _Gap(" ".join(location.text[:200].split()), location, value)


def sure_words(value: Value) -> str:
    """As `to_text(value).literal`, without the cost of finding where each part is written."""
    if isinstance(value, Str):
        return "".join(map(sure_words, value.parts))
    if isinstance(value, Choice):
        return min((sure_words(option) for option in value.options if isinstance(option, Str)), key=len, default="")
    return value.text if isinstance(value, Literal) else ""


class JsonExport:
    """Leaves out what is unknown, and notes where each value is written."""

    def __init__(self) -> None:
        self.places: dict[str, Location] = {}
        self.is_partial = False
        self._budget = MAX_JSON_VALUES
        self._characters = 0

    def convert(self, value: Value, path: str = "") -> Json:
        """`ABSENT` if nothing is known of it."""
        self._budget -= 1
        if self._budget < 0 or path.count("/") > MAX_JSON_DEPTH:
            raise TooLargeError(f"a schema is past the limit of {MAX_JSON_VALUES:,} values or {MAX_JSON_DEPTH} levels")
        if isinstance(value, Choice):
            self.is_partial = True
            value = ABSENT if ABSENT in value.options else known(value)
        if isinstance(value, Const):
            return value if value is ABSENT else value.value
        if isinstance(value, Map):
            self.is_partial |= bool(value.rest)
            self.places[path] = value.location
            children = {
                key: self._child(entry.value(), entry.location, path + pointer(key))
                for key, entry in value.entries.items()
            }
            return {key: child for key, child in children.items() if child is not ABSENT}
        if isinstance(value, Seq):
            self.is_partial |= not value.is_exact
            self.places[path] = value.location
            items: list[Json] = []
            for item in value.items:
                if not (item.optional or item.spread):
                    child = self._child(item.value, item.location, path + pointer(len(items)))
                    items += [] if child is ABSENT else [child]
            return items
        if lengths := [len(leaf.text) for leaf in leaves(value) if isinstance(leaf, Literal)]:
            self._characters += sum(lengths)
            if self._characters > MAX_TEXT_LENGTH:
                raise TooLargeError(f"a schema is past the limit of {MAX_TEXT_LENGTH:,} characters")
            if path.endswith("/description"):
                return Worded(to_text(value))
            if isinstance(value, Str) and all(isinstance(part, Literal) for part in value.parts):
                return "".join([part.text for part in value.parts if isinstance(part, Literal)])
        return self.convert_other(value, path)

    def convert_other(self, value: Value, path: str) -> Json:
        self.is_partial = True
        return ABSENT

    def spans(self) -> dict[str, Span]:
        return {path: location.span for path, location in self.places.items()}

    def _child(self, value: Value, location: Location, path: str) -> Json:
        child = self.convert(value, path)
        if child is not ABSENT:
            self.places.setdefault(path, location)
        return child


def split_texts(schema: Json, texts: dict[str, Text], path: str = "") -> Json:
    """The schema with plain strings; the text behind each `Worded` goes into `texts`."""
    if isinstance(schema, dict):
        return {key: split_texts(child, texts, path + pointer(key)) for key, child in schema.items()}
    if isinstance(schema, list):
        return [split_texts(child, texts, f"{path}/{index}") for index, child in enumerate(schema)]
    if isinstance(schema, Worded):
        texts[path] = schema.text
        return schema.text.literal
    return schema
