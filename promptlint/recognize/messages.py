"""Messages and their content, in each provider's and framework's shape."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from promptlint.model import CacheMarker, Role, Slot, Span
from promptlint.providers.shapes import MARKER_KEYS
from promptlint.recognize.classify import gives_instructions
from promptlint.recognize.collector import Collector
from promptlint.recognize.framework import MessageCalls
from promptlint.text.strings import camel_case
from promptlint.values import strings, templates
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Const,
    Location,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    field,
    fields_of,
    is_none,
    known,
    location_of,
    options,
    with_options,
    wording,
)

_ROLES: dict[str, Role] = {"system": "system", "developer": "system", "user": "user", "human": "user"}
_REPLY_ROLES = ("assistant", "ai", "model")
_CONTENT_KEYS = ("content", "parts", "text", "blocks", "contents", "append", "template")
_MAX_NESTING = 6
_UNREAD = "?"


class Block(NamedTuple):
    text: Value
    is_optional: bool = False
    marker: Value = ABSENT
    """The cache marker that follows it."""
    slot: Slot | None = None
    """Where it is written, if it is a block in a list."""


class Message(NamedTuple):
    role: Role
    content: Value
    marker: Value = ABSENT
    place: Location | None = None
    """Where its content is written."""


def as_message(value: Value, calls: MessageCalls, may_be_filled: bool = True) -> Message | None:
    """In a pair such as `("system", "Hi {name}")` the text is a template, unless it goes straight to a model."""
    if isinstance(value, Seq) and len(value.items) == 2:
        first, content = value.items[0].value, value.items[1].value
        role = _ROLES.get(constant(first) or "")
        place = value.items[1].location
        return Message(role, _of_pair(content, may_be_filled), place=place) if role else None
    fields = value.keywords if isinstance(value, Call) else value
    if not isinstance(fields, Map):
        return None
    if "role" in fields.entries:
        role, content = _role_of(fields.get("role")), field(fields, *_CONTENT_KEYS)
        if role is None or content is ABSENT:
            return None
        if isinstance(content, Choice):
            # A message needs content, so where there is none the code does not get as far as sending it.
            content = choice((option for option in content.options if not is_none(option)), content.unusual)
        return Message(role, content, cache_marker(fields), _content_place(fields))
    if not isinstance(value, Call):
        return None
    is_template = value.name in calls.template_methods
    class_name = value.location.text.partition(f".{value.name}")[0].rpartition(".")[2] if is_template else value.name
    if role := calls.role_of(class_name):
        content = value.argument("content", "template", "prompt", 0)
        if is_template:
            return Message(role, strings.format_braces(content, lambda name: None))
        return Message(role, content, place=value.arguments[0].location if value.arguments else _content_place(fields))
    if value.name.endswith("Message") and len(value.arguments) == 2 and (role := _role_of(value.argument(0))):
        return Message(role, value.argument(1))
    return None


def _content_place(fields: Map) -> Location | None:
    return next((fields.entries[key].location for key in _CONTENT_KEYS if key in fields.entries), None)


def is_string(value: Value) -> bool:
    return all(isinstance(option, Str) for option in options(value))


def _of_pair(text: Value, may_be_filled: bool) -> Value:
    return strings.format_braces(text, lambda name: None) if may_be_filled else text


def as_reply(value: Value, calls: MessageCalls, may_be_filled: bool) -> Value | None:
    """The content of a message that is written for the model to have said, as in an example."""
    if isinstance(value, Seq) and len(value.items) == 2:
        is_reply = constant(value.items[0].value) in _REPLY_ROLES
        return _of_pair(value.items[1].value, may_be_filled) if is_reply else None
    if isinstance(value, Call) and value.name in calls.assistant:
        return value.argument("content", 0)
    return field(value, *_CONTENT_KEYS) if constant(field(value, "role")) in _REPLY_ROLES else None


def _role_of(value: Value) -> Role | None:
    """`"system" if supported else "user"` is a system message. An SDK's enum goes by its member's name."""
    names = [
        option.key if isinstance(option, Unknown) and option.key.isupper() else constant(option)
        for option in options(value)
    ]
    roles = {_ROLES.get((name or "").lower()) for name in names}
    return "system" if "system" in roles else "user" if roles == {"user"} else None


def cache_marker(value: Value) -> Value:
    """If it is there on some paths only, a choice with `ABSENT`."""
    marker = field(value, *MARKER_KEYS)
    return provider_marker(value) if all(map(is_none, options(marker))) else marker


def provider_marker(value: Value) -> Value:
    """The marker in the AI SDK's `providerOptions`, which has the settings of each provider under its name."""
    settings = field(value, "providerOptions")
    for way in options(settings):
        for name in way.entries if isinstance(way, Map) else ():
            marker = field(field(settings, name), *MARKER_KEYS, *map(camel_case, MARKER_KEYS))
            if not all(map(is_none, options(marker))):
                return marker
    return ABSENT


def marker_at(
    on: Literal["tools", "system", "messages", "request"], index: int, marker: Value, around: Location
) -> list[CacheMarker]:
    """The marker, if there is one."""
    present = [way for way in options(marker) if not is_none(way)]
    if not present:
        return []
    span = (location_of(known(marker)) or around).span
    lifetimes = _lifetimes(choice(present))
    if _UNREAD in lifetimes:
        lifetimes = _lifetimes(traced(choice(present)))
    is_known = len(lifetimes) == 1 and _UNREAD not in lifetimes
    ttl = lifetimes.pop() if is_known else None
    is_optional = len(present) < len(options(marker))
    return [CacheMarker(on, max(index, 0), span, ttl, is_ttl_known=is_known, is_optional=is_optional)]


def _lifetimes(marker: Value) -> set[str | None]:
    """Each `ttl` that it can have. None is the provider's default."""
    found: set[str | None] = set()
    for way in (way for way in options(marker) if not is_none(way)):
        fields = fields_of(way)
        if (
            fields is None
            or (fields.rest and "ttl" not in fields.entries)
            or (isinstance(way, Call) and not fields.entries)
        ):
            found.add(_UNREAD)
        else:
            found |= {None if is_none(ttl) else constant(ttl) or _UNREAD for ttl in options(fields.get("ttl"))}
    return found


def blocks_of(content: Value, collector: Collector, depth: int = 0) -> Iterator[Block]:
    """The text blocks of a system prompt or of a message's content."""
    content = collector.hooks.result_of(content)
    if isinstance(content, Const) or depth > _MAX_NESTING:
        return
    if isinstance(content, Choice):
        ways = [list(blocks_of(option, collector, depth + 1)) for option in content.options]
        marker = next((block.marker for way in ways for block in way if block.marker is not ABSENT), ABSENT)
        texts = [concat(_sent(block) for block in way) if len(way) != 1 else _sent(way[0]) for way in ways]
        yield Block(with_options(content, texts), marker=marker)
    elif isinstance(content, Seq):
        for item in content.items:
            for block in blocks_of(item.value, collector, depth + 1):
                yield block._replace(is_optional=block.is_optional or item.optional or item.spread)
    elif (inner := _inner_content(content, collector)) is not None:
        place = _content_place(content) if isinstance(content, Map) else None
        if isinstance(content, Map) and place and is_string(inner):
            [block] = blocks_of(inner, collector)
            yield block._replace(slot=Slot(place.span, content.location.span))
        else:
            yield from blocks_of(inner, collector, depth + 1)
        if (marker := cache_marker(content)) is not ABSENT:
            yield Block(Str(), marker=marker)
    else:
        yield Block(content)


def _sent(block: Block) -> Value:
    return strings.optional(block.text) if block.is_optional else block.text


def _inner_content(value: Value, collector: Collector) -> Value | None:
    if isinstance(value, Map):
        # An image or a document has no text, but is paid for.
        is_other = value.entries.keys().isdisjoint(_CONTENT_KEYS) and value.entries.keys() - set(MARKER_KEYS)
        return Unknown(value.location) if is_other else field(value, *_CONTENT_KEYS)
    if not isinstance(value, Call):
        return None
    calls = collector.hooks.message_calls
    if message := as_message(value, calls):
        return message.content
    if value.name in calls.chat_template_methods or (value.name in calls.chat_templates and value.arguments):
        listed = value.argument(0)
        messages = [as_message(item.value, calls) for item in listed.items] if isinstance(listed, Seq) else []
        return concat(message.content for message in messages if message and message.role == "system")
    if value.name in collector.hooks.template_makers:
        return templates.with_holes(value.argument(0, "template"), collector.files)
    fields = fields_of(value)
    if fields and any(word in value.name for word in ("Text", "Part", "Content", "Block", "from_text")):
        return value.argument(*_CONTENT_KEYS, 0)
    return None


def add_content(
    collector: Collector, content: Value, role: Role, reason: str, *, is_sent: bool = False
) -> tuple[list[Block], list[Span]]:
    """Records the prompts in it. Its blocks are judged together, as the parts of one prompt.

    `is_sent`: it stands in a request, so it counts whatever it says.
    """
    blocks = list(blocks_of(content, collector))
    whole = _sent(blocks[0]) if len(blocks) == 1 else concat(map(_sent, blocks))
    if role == "system" and not is_sent:
        collector.tracker.follow_unknowns(whole, role)
        whole = choice(option for option in options(whole) if gives_instructions(wording(option)))
    return blocks, collector.add_prompt(whole, role, "flow", reason)
