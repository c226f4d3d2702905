"""What code does to a short name, as when a base class turns `ReadFileTool` into `read_file`."""

import re

from promptlint.languages.python.frames import Frame
from promptlint.values.types import Call, Const, Item, Location, Seq, Value, constant, literal

_NAME = re.compile(r"\w{1,64}")
# A pattern from the linted code could take exponential time, unless it repeats little and never a group.
_MOST_REPEATS = 3
_LONGEST_PATTERN = 80
_REPEAT = re.compile(r"[*+{]|(?<!\()\?")
_REPEATED_GROUP = re.compile(r"\)[*+{]")


def _short_name(value: Value) -> str | None:
    text = constant(value)
    return text if text and _NAME.fullmatch(text) else None


def letters_of(value: Value, frame: Frame, location: Location) -> Value:
    """A name as the list of its letters; any other value as it is."""
    name = _short_name(value)
    if name is None:
        return value
    return Seq(tuple(Item(literal(letter, location, frame.origin), location) for letter in name), location)


def has_case(receiver: Value, call: Call, frame: Frame) -> Value | None:
    """`isupper` and `islower`."""
    name = _short_name(receiver)
    return None if name is None else Const(getattr(name, call.name)())


def substituted_name(call: Call, frame: Frame) -> Value | None:
    """`re.sub(pattern, replacement, name)`."""
    pattern, replacement, name = constant(call.argument(0)), constant(call.argument(1)), _short_name(call.argument(2))
    if pattern is None or replacement is None or name is None or len(call.arguments) > 3 or call.keywords.entries:
        return None
    if len(pattern) > _LONGEST_PATTERN or len(_REPEAT.findall(pattern)) > _MOST_REPEATS:
        return None
    if _REPEATED_GROUP.search(pattern) or len(replacement) > _LONGEST_PATTERN:
        return None
    try:
        return literal(re.sub(pattern, replacement, name), call.location, frame.origin)
    except (re.error, IndexError, OverflowError):
        return None
