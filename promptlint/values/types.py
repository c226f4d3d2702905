"""What an expression or a data node is known to be. Python, YAML, JSON and TOML all evaluate to these."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from promptlint.errors import UnreadableError
from promptlint.model import Span
from promptlint.project.source import Source

MAX_TEXT_LENGTH = 4_000_000
MAX_TEXT_PARTS = 20_000
MAX_ITEMS = 20_000
MAX_OPTIONS = 64


class TooLargeError(UnreadableError):
    """A value grew past a limit, as constants that double each other do."""


class Location:
    """Where something is written. Working out a span is slow, so it waits until one is needed."""

    __slots__ = ()
    source: Source

    @property
    def offsets(self) -> tuple[int, int]:
        raise NotImplementedError

    @property
    def span(self) -> Span:
        return self.source.span(*self.offsets)

    @property
    def definition_around(self) -> "Location | None":
        """The call or dict of which this is one argument or value among several, in code."""
        return None

    @property
    def text(self) -> str:
        start, end = self.offsets
        return self.source.text[start:end]


class Range(Location, Struct, eq=False):
    source: Source
    start: int
    end: int

    @property
    def offsets(self) -> tuple[int, int]:
        return self.start, self.end


class TextOrigin(Struct, frozen=True):
    """One separately written text. All the literals that share an origin make one `Prompt`."""

    name: str
    identity: Hashable
    is_template: bool = False
    """It comes from a file of data or text, whose placeholders some code must fill."""
    owner: str = ""
    """The class of which it is an attribute."""


class Value(Struct, eq=False):
    pass


Lazy = Callable[[], Value]


def once(compute: Lazy) -> Lazy:
    """Most arguments and dict values are never looked at, so each is evaluated when it first is."""
    result: list[Value] = []

    def force() -> Value:
        if not result:
            result.append(compute())
        return result[0]

    return force


def ready(value: Value) -> Lazy:
    return lambda: value


class Const(Value, eq=False):
    value: bool | int | float | None


NONE = Const(None)
ABSENT = Const(None)
"""A key or argument that is not there."""


class Parameter(NamedTuple):
    """A parameter that no known call has bound. Callers may pass a prompt for it."""

    name: str
    called_as: str
    path: str
    offset: int


class Unknown(Value, eq=False):
    """A run-time value, or something from outside the project."""

    location: Location
    dotted: str = ""
    """Its full name if it comes from an import or the builtins, such as `openai.OpenAI.chat`."""
    key: str = ""
    """The attribute or key by which it was read."""
    owner: Value | None = None
    """What it was read from."""
    parameter: Parameter | None = None
    index: Lazy | None = None
    """What stood in the brackets, if it is `owner[index]`."""
    kind: Lazy | None = None
    """Its annotation."""
    trace: Lazy | None = None
    """See `tracing.traced`."""


class Literal(Value, eq=False):
    """Text from one string literal; always part of a `Str`."""

    text: str
    location: Location
    origin: TextOrigin


class TagMark(Literal, eq=False):
    """Empty text where a template's tag stood. It keeps apart two pieces that are not adjacent in their literal."""


class Str(Value, eq=False):
    """Literals, with any other value in between as a hole or a choice. Make one with `concat`."""

    parts: tuple[Value, ...] = ()
    length: int = 0
    size: int = 0


EMPTY = Str()


Unusual = Mapping[Value, Callable[[], bool]]
"""For some options of a choice, a test of whether it is left out when the user sets nothing and nothing fails."""


class Choice(Value, eq=False):
    """One of these, depending on a branch. Make one with `choice`."""

    options: tuple[Value, ...]
    trace: Lazy | None = None
    unusual: Unusual | None = None
    """A test may search the project, so ask only where much depends on it."""
    is_repeat: bool = False
    """It is no branch: its first option stands there once for each item of a list that is not known."""


class Item(NamedTuple):
    value: Value
    location: Location
    optional: bool = False
    spread: bool = False
    """`value` stands for any number of items that we cannot list."""


class Seq(Value, eq=False):
    items: tuple[Item, ...]
    location: Location
    unordered: Location | None = None
    """The set that decides its order."""

    def __post_init__(self) -> None:
        if len(self.items) > MAX_ITEMS:
            self.items = (*self.items[:MAX_ITEMS], Item(Unknown(self.location), self.location, spread=True))

    @property
    def is_exact(self) -> bool:
        return not any(item.optional or item.spread for item in self.items)


class Entry(Struct, frozen=True):
    value: Lazy
    location: Location


class Map(Value, eq=False):
    entries: dict[str, Entry]
    location: Location
    rest: tuple[Value, ...] = ()
    """Unknown sources of further keys."""

    def get(self, key: str) -> Value:
        entry = self.entries.get(key)
        return entry.value() if entry else ABSENT


class Call(Value, eq=False):
    """The result of a call that is not followed inside, such as an SDK's object or a class's instance."""

    name: str
    """The last name in the callee, as written."""
    callee: Lazy
    arguments: tuple[Entry, ...]
    keywords: Map
    location: Location
    trace: Lazy | None = None

    def argument(self, *names: str | int) -> Value:
        """The first that is given of these keywords or positions."""
        for name in names:
            if isinstance(name, int) and name < len(self.arguments):
                return self.arguments[name].value()
            if name in self.keywords.entries:
                return self.keywords.entries[name].value()
        return ABSENT


class Serialized(Str, eq=False):
    """JSON text that a call such as `json.dumps` makes of a list or dict."""

    call: Call | None = None


def literal(text: str, location: Location, origin: TextOrigin) -> Str:
    return Str((Literal(text, location, origin),), len(text), 1)


def concat(values: Iterable[Value]) -> Str:
    parts: list[Value] = []
    length = size = 0
    for value in values:
        parts += value.parts if isinstance(value, Str) else (value,)
        for option in options(value):
            if isinstance(option, Str):
                length, size = length + option.length, size + option.size
            else:
                length, size = length + len(getattr(option, "text", "")), size + 1
        if length > MAX_TEXT_LENGTH or size > MAX_TEXT_PARTS:
            raise TooLargeError(
                f"builds a text past the limit of {MAX_TEXT_LENGTH:,} characters or {MAX_TEXT_PARTS:,} parts"
            )
    return Str(tuple(parts), length, size)


def options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is Choice else (value,)


def choice(values: Iterable[Value], unusual: Unusual | None = None) -> Value:
    values = list(values)
    if len(values) == 1 and type(values[0]) is not Choice:
        return values[0]
    flat: list[Value] = []
    for value in values:
        flat += value.options if type(value) is Choice else (value,)
    distinct = list(dict.fromkeys(flat))
    if len(distinct) > MAX_OPTIONS:
        location = next(filter(None, map(location_of, distinct)), None)
        distinct[MAX_OPTIONS:] = [Unknown(location)] if location else []
    if not distinct:
        return ABSENT
    if len(distinct) == 1:
        return distinct[0]
    has_text = Str in map(type, distinct)
    return Choice(tuple(distinct), unusual=_by_option(values, unusual or {}) if has_text else None)


def _by_option(values: list[Value], unusual: Unusual) -> Unusual | None:
    """An option that is reached in several ways is taken as usual."""
    if not (unusual or any(isinstance(value, Choice) and value.unusual for value in values)):
        return None
    tests: dict[Value, list[Callable[[], bool]]] = {}
    for value in values:
        inner = (value.unusual or {}) if isinstance(value, Choice) else {}
        for option in options(value):
            tests[option] = [] if option in tests else list(filter(None, (unusual.get(value), inner.get(option))))
    return {option: partial(_any_holds, own) for option, own in tests.items() if own}


def _any_holds(tests: list[Callable[[], bool]]) -> bool:
    return any(test() for test in tests)


def map_options(value: Value, change: Callable[[Value], Value]) -> Value:
    """Applies a change to each option of a choice, or else to the value itself."""
    return with_options(value, list(map(change, value.options))) if type(value) is Choice else change(value)


def with_options(old: Choice, new: list[Value]) -> Value:
    """The same choice, with a new value for each option."""
    if old.is_repeat:
        return Choice(tuple(new), is_repeat=True) if {*map(type, new)} == {Str} else choice(new)
    if not old.unusual:
        return choice(new)
    pairs = zip(old.options, new, strict=True)
    return choice(new, {after: old.unusual[before] for before, after in pairs if before in old.unusual})


def is_none(value: Value) -> bool:
    return isinstance(value, Const) and value.value is None


def known(value: Value) -> Value:
    """The only concrete option of a choice, such as the default in `given or "default"`. Otherwise the value itself."""
    if type(value) is not Choice:
        return value
    telling = [option for option in value.options if not (isinstance(option, Unknown) or is_none(option))]
    plain = [option for option in telling if not isinstance(option, Call)] or telling
    return plain[0] if len(plain) == 1 else value


def constant(value: Value) -> str | None:
    """The text, if all of it is certain."""
    if not isinstance(value, Str):
        return None
    if len(value.parts) == 1:
        return value.parts[0].text if isinstance(value.parts[0], Literal) else None
    texts = [part.text for part in value.parts if isinstance(part, Literal)]
    return "".join(texts) if len(texts) == len(value.parts) else None


def leaves(value: Value) -> Iterator[Value]:
    """Every literal and hole that a text can hold, on any branch."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Str):
            pending += value.parts[::-1]
        elif isinstance(value, Choice):
            pending += value.options[::-1]
        else:
            yield value


def wording(value: Value) -> str:
    """The text of every branch, with `{}` for each hole. It serves to classify the text."""
    return "".join([leaf.text if isinstance(leaf, Literal) else "{}" for leaf in leaves(value)])


def location_of(value: Value) -> Location | None:
    return next((location for leaf in leaves(value) if (location := getattr(leaf, "location", None))), None)


def fields_of(value: Value) -> Map | None:
    """A dict's entries or a call's keywords, since SDKs accept `{"role": …}` and `Message(role=…)` alike."""
    value = known(value)
    if isinstance(value, Call):
        return value.keywords
    return value if isinstance(value, Map) else None


def field(value: Value, *keys: str) -> Value:
    """The first of these keys that the dict or object has."""

    def read(option: Value) -> Value:
        fields = fields_of(option)
        return next((fields.get(key) for key in keys if key in fields.entries), ABSENT) if fields else ABSENT

    return map_options(value, read)


def items_of(value: Value, location: Location) -> tuple[Item, ...]:
    """What iterating over it gives. Items on only some branches are optional."""
    if isinstance(value, Seq):
        return value.items
    if isinstance(value, Map):
        keys = [
            Item(literal(key, entry.location, TextOrigin(key, entry)), entry.location)
            for key, entry in value.entries.items()
        ]
        return (*keys, *(Item(rest, location, spread=True) for rest in value.rest))
    if isinstance(value, Choice):
        branches = [items_of(option, location) for option in value.options]
        # A caller may pass something else, but the default is what the project itself sends.
        listed = [
            {item.value for item in branch if not item.optional}
            for branch, option in zip(branches, value.options, strict=True)
            if not (isinstance(option, Unknown) and option.parameter)
        ]
        merged = {item.value: item for branch in branches for item in branch}
        return tuple(item._replace(optional=not all(item.value in sure for sure in listed)) for item in merged.values())
    return () if is_none(value) else (Item(value, location, spread=True),)


def truth(value: Value) -> bool | None:
    """Whether it counts as true in a condition; None if that is not known."""
    if isinstance(value, Const):
        return bool(value.value)
    if isinstance(value, Str):
        if any(isinstance(part, Literal) and part.text for part in value.parts):
            return True
        return False if constant(value) == "" else None
    if isinstance(value, Seq):
        if any(not (item.optional or item.spread) for item in value.items):
            return True
        return None if value.items else False
    if isinstance(value, Map):
        return None if value.rest else bool(value.entries)
    if isinstance(value, Choice):
        truths = set(map(truth, value.options))
        return truths.pop() if len(truths) == 1 else None
    return None
