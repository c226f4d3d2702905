"""The interface through which a fix changes what a program sends, across the files that put a request together."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from promptlint.languages.splice import NotEditableError
from promptlint.model import Edit, Json, Slot, Span, Switch
from promptlint.model.stretch import Stretch
from promptlint.providers.marking import Marking


class BlockEdit(Struct, frozen=True, kw_only=True):
    """Ends a text with a cache marker, and sends what changes in it as a further block."""

    slot: Slot
    marking: Marking
    is_marked: bool = False
    """It has its marker already."""
    changing: tuple[Stretch, ...] = ()
    """In order. They are stretches of this text, or of those before it."""
    may_be_whole_input: bool = False
    """It is the user's, so a string may stand for the whole list of messages."""
    caller: Span | None = None
    """The call to the wrapper that the slot is in, if it is in one."""
    spares_wrapper: bool = False
    """The blocks must be made by that caller, since they do not suit the others."""


class CodeEditor:
    """It gathers the edits of one fix, and writes nothing. Every edit raises `NotEditableError` unless overridden."""

    def edits(self) -> list[Edit]:
        """All that was asked for, laid out in the style of each file."""
        raise NotEditableError

    def may_have(self, path: str, distribution: str, version: str) -> bool:
        """False if the project that holds the file pins the package below that version."""
        raise NotEditableError

    # Arguments and items

    def turn_on(self, switch: Switch) -> None:
        raise NotEditableError

    def add_arguments(self, beside: Span, added: Mapping[str, Json]) -> None:
        """Adds them to the call, or the body of a request, of which `beside` is an argument's value."""
        raise NotEditableError

    def add_to_definition(self, definition: Span, added: Mapping[str, Json]) -> None:
        """Adds entries to an object that is written out in place, or arguments to a function's decorator."""
        raise NotEditableError

    def add_item(self, items: Span, item: Json, *, first: bool = False) -> None:
        """Adds it to the list that is passed there. A list that has a name stays as it is."""
        raise NotEditableError

    def remove_marker(self, marker: Span) -> None:
        raise NotEditableError

    # Texts

    def mark_block(self, edit: BlockEdit) -> None:
        raise NotEditableError

    def mark_newest_message(self, messages: Span, marking: Marking) -> None:
        """Has each call send a copy of the list whose last block is marked."""
        raise NotEditableError("it takes no marker that moves along with a conversation")

    def send_as_first_message(self, instructions: Span, messages: Span, *, is_text: bool | None) -> None:
        """Makes an argument the developer's message. `is_text`: whether `messages` is a string, if that is known."""
        raise NotEditableError

    def move_last(self, changing: Sequence[Stretch], slot: Slot | None) -> None:
        """Moves the stretches to the end of the text that is handed over at `slot`."""
        raise NotEditableError

    def move_to_input(self, changing: Sequence[Stretch], given: Span, *, is_text: bool | None) -> None:
        """Moves the stretches to the end of the input that an agent is run on, which is a string or a list."""
        raise NotEditableError

    def move_to_history(self, changing: Sequence[Stretch], place: Span, request: Span, *, takes_dicts: bool) -> None:
        """Appends the stretches as a message of their own: after `History.asks`, or before `History.argument`."""
        raise NotEditableError

    def cut(self, stretches: Sequence[Stretch]) -> None:
        raise NotEditableError

    def append_once(self, appended: Span) -> None:
        """A message that each turn appends is dropped if the list has it already, and else starts the list."""
        raise NotEditableError

    def compact_json(self, call: Span, *, unindent: bool, unescape: bool) -> None:
        raise NotEditableError
