"""Operations on text that has holes in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from string import Formatter

from promptlint.values.types import (
    EMPTY,
    Call,
    Choice,
    Const,
    Item,
    Literal,
    Location,
    Str,
    TextOrigin,
    Unknown,
    Value,
    choice,
    concat,
    literal,
    map_options,
)

_HOLE = "\ufffc"


Fill = Callable[[str], Value | None]
"""Gives the value for a placeholder's name or position, if that is known."""


class Placeholder(Location):
    """The location of a placeholder such as `{name}`: its own text, and the span of the literal around it."""

    __slots__ = ("_inside", "_text", "source")

    def __init__(self, text: str, inside: Location) -> None:
        self.source = inside.source
        self._text = text
        self._inside = inside

    @property
    def offsets(self) -> tuple[int, int]:
        return self._inside.offsets

    @property
    def text(self) -> str:
        return self._text


def as_text(value: Value, location: Location, origin: TextOrigin) -> Value:
    """`str(value)`. Anything but text and numbers stays as it is, and so becomes a hole."""

    def convert(option: Value) -> Value:
        if isinstance(option, Const):
            return Unknown(location) if option.value is None else literal(str(option.value), location, origin)
        return option

    return map_options(value, convert)


def optional(value: Value) -> Value:
    return choice((value, EMPTY))


def rewrite(value: Value, change: Callable[[Literal], Iterable[Value]]) -> Value:
    """Replaces each literal, on every branch."""
    if isinstance(value, Choice):
        return map_options(value, lambda option: rewrite(option, change))
    if not isinstance(value, Str):
        return value
    return concat(
        new for part in value.parts for new in (change(part) if isinstance(part, Literal) else (rewrite(part, change),))
    )


def substitute(value: Value, pattern: re.Pattern[str], fill: Callable[[re.Match[str]], Value | str | None]) -> Value:
    """Replaces each match by a value, by plain text, or (for None) by a hole."""

    def change(part: Literal) -> Iterator[Value]:
        done = 0
        for match in pattern.finditer(part.text):
            yield Literal(part.text[done : match.start()], part.location, part.origin)
            yield _filled(fill(match), match[0], part)
            done = match.end()
        yield Literal(part.text[done:], part.location, part.origin) if done else part

    return rewrite(value, change)


def format_braces(template: Value, fill: Fill) -> Value:
    """Fills `{name}` and `{}` fields, as `str.format` and the template classes modelled on it do."""
    positions = count()

    def change(part: Literal) -> Iterator[Value]:
        try:
            fields = list(Formatter().parse(part.text))
        except ValueError:
            yield part
            return
        for text, name, spec, conversion in fields:
            yield Literal(text, part.location, part.origin)
            if name is not None:
                value = fill(name or str(next(positions)))
                # A run-time value stays what it is, unless a format of dates leaves out the minutes.
                is_kept = isinstance(value, Unknown | Call) and ("%" not in (spec or "") or "%M" in (spec or ""))
                yield _filled(value if is_kept or not (spec or conversion) else None, f"{{{name}}}", part)

    return rewrite(template, change)


def join(separator: Value, items: Iterable[Item]) -> Str:
    parts: list[Value] = []
    is_started = False
    for item in items:
        if item.optional or item.spread:
            text = concat((separator, item.value) if is_started else (item.value, separator))
            parts.append(Choice((text, EMPTY), is_repeat=item.spread))
        else:
            parts += (separator, item.value) if is_started else (item.value,)
            is_started = True
    return concat(parts)


def shrink(value: Value, operation: Callable[[str], str]) -> Value:
    """Applies an operation that only deletes characters, such as `strip` or `dedent`, across the parts."""
    if isinstance(value, Choice):
        return map_options(value, lambda option: shrink(option, operation))
    if not isinstance(value, Str):
        return value
    result = operation("".join([part.text if isinstance(part, Literal) else _HOLE for part in value.parts]))
    if len(value.parts) == 1 and isinstance(only := value.parts[0], Literal):
        return literal(result, only.location, only.origin)
    parts: list[Value] = []
    done = 0
    for part in value.parts:
        start = done
        for character in part.text if isinstance(part, Literal) else _HOLE:
            done += result.startswith(character, done)
        parts.append(
            Literal(result[start:done], part.location, part.origin) if isinstance(part, Literal) and part.text else part
        )
    return concat(parts) if done == len(result) else value


def _filled(value: Value | str | None, placeholder: str, inside: Literal) -> Value:
    """What takes a placeholder's position in a literal: plain text, a value, or for None a hole."""
    if isinstance(value, str):
        return Literal(value, inside.location, inside.origin)
    if value is None:
        return Unknown(Placeholder(placeholder, inside.location))
    return as_text(value, inside.location, inside.origin)
