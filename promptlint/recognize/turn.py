"""The text of a request's first turn: its system blocks and the messages that follow."""

from typing import Literal

from msgspec.structs import replace

from promptlint.model import CacheMarker, Message, Slot, Span, Text
from promptlint.recognize.collector import Collector
from promptlint.recognize.framework import MessageCalls
from promptlint.recognize.messages import (
    Block,
    add_content,
    as_message,
    as_reply,
    blocks_of,
    cache_marker,
    is_string,
    marker_at,
)
from promptlint.values.export import as_usually_sent, to_text
from promptlint.values.templates import with_holes_in_files
from promptlint.values.types import (
    Call,
    Choice,
    Item,
    Location,
    Map,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    fields_of,
    items_of,
    known,
    location_of,
    options,
)


class Turn:
    def __init__(self, collector: Collector, location: Location, may_be_filled: bool = False) -> None:
        """`location` is the call's, and stands in for a value that has none.

        `may_be_filled`: what is called may treat a text as a template.
        """
        self._may_be_filled = may_be_filled
        self._collector = collector
        self._location = location
        self.system: list[Text] = []
        self.messages: list[Message] = []
        self.prompts: list[Span] = []
        self.markers: list[CacheMarker] = []

    def read_system(
        self, content: Value, reason: str, is_optional: bool = False, place: Location | None = None
    ) -> None:
        """`place` is where the content is handed over."""
        blocks, prompts = add_content(self._collector, content, "system", reason, is_sent=True)
        self.prompts += prompts
        for block in _placed(blocks, content, place):
            self.system += self._texts(block._replace(is_optional=is_optional or block.is_optional), place)
            self._mark("system", len(self.system) - 1, block.marker)

    def read_user(self, content: Value, reason: str, place: Location | None = None) -> None:
        blocks, prompts = add_content(self._collector, content, "user", reason, is_sent=True)
        self.prompts += prompts
        self._add_message("user", _placed(blocks, content, place), location_of(content) or self._location, place)

    def read_messages(self, listed: Value, argument: Location) -> None:
        """A list of messages, or a text, which is the user's one message."""
        if isinstance(known(listed), Str) or is_string(listed) or _is_annotated_as_text(listed):
            self.read_user(listed, "sent as the user's message", argument)
            return
        if isinstance(listed, Map):
            # One message, or the variables of a template that we do not see. Its keys are no messages.
            listed = Seq((Item(listed, argument),), argument)
        if isinstance(listed, Choice) and not any(isinstance(option, Seq) for option in listed.options):
            listed = known(listed)
        items = items_of(with_one_opening(listed, self._collector.hooks.message_calls), self._location)
        # Beside a bare text, as in `[page, RULES]`, a value is another part of what the user says.
        are_parts = any(isinstance(item.value, Str) for item in items)
        for item in items:
            if are_parts and isinstance(item.value, Unknown) and not (item.optional or item.spread):
                self.read_user(item.value, "sent as the user's message")
            else:
                self._read_item(item, argument)

    def read_input(self, given: Value, argument: Location) -> None:
        """What an agent is run on: a text, a message or a list of messages."""
        if isinstance(made := known(given), Call | Map) and as_message(made, self._collector.hooks.message_calls):
            self._read_item(Item(made, argument), argument)
        elif any(isinstance(option, Seq) for option in options(given)):
            self.read_messages(given, argument)
        else:
            self.read_user(given, "the input of an agent", argument)

    def _read_item(self, item: Item, argument: Location) -> None:
        calls, ways = self._collector.hooks.message_calls, options(item.value)
        messages = [message for way in ways if (message := as_message(way, calls, self._may_be_filled))]
        is_sure = not (item.optional or item.spread)
        place = messages[0].place if len(messages) == len(ways) == 1 else None
        if system := [message.content for message in messages if message.role == "system"]:
            self.read_system(choice(system), "sent as a system message", not is_sure or len(system) < len(ways), place)
            self._mark("system", len(self.system) - 1, messages[0].marker)
        elif is_sure and len(messages) == len(ways):
            self.read_user(choice(message.content for message in messages), "sent as a user message", place)
            self._mark("messages", len(self.messages) - 1, messages[0].marker)
        elif is_sure and (reply := as_reply(item.value, calls, self._may_be_filled)) is not None:
            self._add_message("assistant", list(blocks_of(reply, self._collector)), item.location, item.location)
            self._mark("messages", len(self.messages) - 1, cache_marker(item.value))
        elif is_sure and (isinstance(item.value, Str) or _is_part(item.value)):
            self.read_user(item.value, "sent as the user's message")
        else:
            self._collector.tracker.follow_unknowns(item.value, None)
            self._add_unseen(item, argument)
            for message in messages[:1]:
                for marker in (
                    message.marker,
                    *(block.marker for block in blocks_of(message.content, self._collector)),
                ):
                    self._mark("messages", len(self.messages) - 1, marker)

    def _add_message(
        self, role: Literal["user", "assistant"], blocks: list[Block], location: Location, place: Location | None
    ) -> None:
        texts: list[Text] = []
        for block in blocks:
            texts += self._texts(block, place)
            markers = marker_at("messages", len(self.messages), block.marker, self._location)
            self.markers += [replace(marker, block=max(len(texts) - 1, 0)) for marker in markers]
        self.messages.append(Message(role, tuple(texts), location.span))

    def _add_unseen(self, item: Item, argument: Location) -> None:
        """Messages that are unknown, or sent on some paths only. Those that follow each other are one entry."""
        if not (self.messages and self.messages[-1].is_history):
            value = item.value
            is_named = isinstance(value, Unknown) and bool(value.parameter or value.key or value.dotted)
            text = to_text(value if is_named else Unknown(argument))
            # How long it stays the same tells a question from a history, where an API takes either.
            timed = to_text(value, timer=self._collector.hooks.timing_of)
            if len(timed.parts) == len(timed.holes) == 1:
                text = Text((replace(text.holes[0], lifetime=timed.holes[0].lifetime, cause=timed.holes[0].cause),))
            self.messages.append(Message("user", (text,), text.holes[0].span, is_history=True))

    def _texts(self, block: Block, place: Location | None) -> list[Text]:
        """The block's text, unless it only carries a marker."""
        sent_from = "" if self._may_be_filled else (place or self._location).source.path
        text = with_holes_in_files(block.text, self._collector.files, sent_from)
        location = location_of(text)
        if location is None:
            return []
        if block.is_optional:
            return [to_text(Unknown(location))]
        return [replace(to_text(as_usually_sent(text), timer=self._collector.hooks.timing_of), slot=block.slot)]

    def _mark(self, on: Literal["system", "messages"], index: int, marker: Value) -> None:
        self.markers += marker_at(on, index, marker, self._location)


def _is_part(value: Value) -> bool:
    """Gemini takes parts, and contents without a role, for the user's."""
    if isinstance(value, Call) and value.name in ("Part", "from_text"):
        return "text" in value.keywords.entries
    fields = fields_of(value)
    return fields is not None and fields.entries.keys() == {"parts"}


def _is_annotated_as_text(value: Value) -> bool:
    kind = value.kind() if isinstance(value, Unknown) and value.kind else None
    return isinstance(kind, Unknown) and kind.dotted == "builtins.str"


def _placed(blocks: list[Block], content: Value, place: Location | None) -> list[Block]:
    """Content that is a plain string is one block, which stands where the content does."""
    return [block._replace(slot=Slot(place.span)) for block in blocks] if place and is_string(content) else blocks


def with_one_opening(listed: Value, calls: MessageCalls) -> Value:
    """Several lists that each open with a system message always send one of those."""
    lists = [option for option in options(listed) if isinstance(option, Seq) and option.items]
    firsts = [option.items[0] for option in lists]
    is_system = [
        not item.optional and (message := as_message(item.value, calls)) and message.role == "system" for item in firsts
    ]
    if (
        len(lists) == 1
        and all(is_system)
        and set(options(listed)) <= {lists[0], *(item.value for item in lists[0].items if item.spread)}
    ):
        # A history that is given a system message unless it has one.
        return lists[0]
    if len(lists) == len(options(listed)) == 2 and sum(map(bool, is_system)) == 1:
        opening, other = (firsts[0], lists[1]) if is_system[0] else (firsts[1], lists[0])
        if other.items[0].spread and getattr(other.items[0].value, "parameter", None):
            # The caller's history, or else a new one with a system message.
            return Seq((opening, *other.items), other.location)
    if len(lists) < 2 or len(lists) < len(options(listed)) or not all(is_system):
        return listed
    opening = firsts[0]._replace(value=choice(item.value for item in firsts))
    return choice(Seq((opening, *option.items[1:]), option.location) for option in lists)
