"""What a rule wants changed, and the source edits that do it."""

from collections.abc import Iterable

from msgspec import Struct

from promptlint.model.json_dump import JsonDump
from promptlint.model.prompt import Prompt
from promptlint.model.request import CacheMarker, History, Request, Switch
from promptlint.model.stretch import Stretch
from promptlint.model.text import Hole, Piece, Span, Text
from promptlint.model.tool import Json, Tool

HOLE = "\ufffc"
"""Stands for a run-time value in a text that is being changed."""


def marked(text: Text) -> str:
    """The text with `HOLE` for each of its holes."""
    return "".join([part.text if isinstance(part, Piece) else HOLE for part in text.parts])


class Redefine(Struct, frozen=True):
    """Gives a tool this description and this schema. Their texts keep each `HOLE`."""

    tool: Tool
    description: str
    schema: dict[str, Json]
    keeps_docstring: bool = False
    """The description is written in the tool's `description_slot`."""


class Reword(Struct, frozen=True):
    """Gives a prompt this text, which keeps each `HOLE`."""

    prompt: Prompt
    text: str
    whole: bool = False
    """The text stands for `Prompt.whole`."""

    @property
    def old(self) -> Text:
        return (self.whole and self.prompt.whole) or self.prompt.text


class Unlist(Struct, frozen=True):
    """Takes tools out of a request's list."""

    request: Request
    names: tuple[str, ...]


class Defer(Struct, frozen=True):
    """Has the provider load these tools of a request on demand."""

    request: Request
    names: tuple[str, ...]


class MarkCache(Struct, frozen=True):
    """Has the provider cache the start of a request. By default that is its tools and its system prompt."""

    request: Request
    prefix: bool = True
    """Whether a marker is put after the fixed text."""
    last: Text | None = None
    """The last block of that text, if it is not the last of `Request.system`."""
    changing: tuple[Stretch, ...] = ()
    """What has to leave that block, or those before it, for a new block after the marker."""
    to_turn: tuple[Stretch, ...] = ()
    """What leaves the system prompt for the user's turn, and so is stored in the history."""
    history: bool = False
    """Whether the end of the conversation is marked too."""
    switch: Switch | None = None
    """The framework's setting to turn on."""
    dropped: tuple[CacheMarker, ...] = ()
    """Markers that would be written and never read."""
    spares_wrapper: bool = False
    """The project's wrapper is left as it is, and only the call to it changes."""


class MoveLast(Struct, frozen=True):
    """Moves what changes to the end of a text, for a provider that caches any unchanged start."""

    request: Request
    changing: tuple[Stretch, ...]
    last: Text | None
    """None stands for the user's turn: the input that an agent is run on, or else the history."""
    is_stored: bool = True
    """Without this, a turn's new message follows the history in that one call."""


class Cut(Struct, frozen=True):
    """Takes stretches out of a request's texts, with the values in them."""

    request: Request
    stretches: tuple[Stretch, ...]


class SendOnce(Struct, frozen=True):
    """Has a history hold the system prompt once, where each turn appended it again."""

    request: Request


class Compact(Struct, frozen=True):
    """Writes JSON without indentation and escapes."""

    dump: JsonDump


RequestAction = Unlist | Defer | MarkCache | MoveLast | Cut | SendOnce
Action = Redefine | Reword | Compact | RequestAction


def turn_place(history: History, moved: Iterable[Stretch]) -> Span | None:
    """Where they can join the history. A count of calls has to be told before each, and a time once a turn."""
    is_time = all(part.volatile for stretch in moved for part in stretch.parts if isinstance(part, Hole))
    return (history.asks if is_time else None) or (history.argument if history.is_sent_itself else None)


def moved_to_turn(action: Action) -> tuple[Stretch, ...]:
    if isinstance(action, MoveLast) and action.last is None:
        return action.changing
    return action.to_turn if isinstance(action, MarkCache) else ()


def subject_of(action: Action) -> Tool | Prompt | Request | JsonDump:
    if isinstance(action, Redefine):
        return action.tool
    if isinstance(action, Compact):
        return action.dump
    return action.prompt if isinstance(action, Reword) else action.request


class Change(Struct, frozen=True, kw_only=True):
    """A rule's proposal, in terms of the model. `promptlint.fix` turns it into a `Fix`.

    A finding's changes are alternatives, except that those with one title make one fix together.
    """

    title: str
    safe: bool
    action: Action
    saving: int = 0
    """Tokens on each request."""

    @property
    def keeps_words(self) -> bool:
        """The model reads the same words in the same order, so only the bill changes."""
        if isinstance(self.action, MarkCache):
            stays = all(stretch.is_last and stretch.text is self.action.last for stretch in self.action.changing)
            return stays and not self.action.to_turn
        return isinstance(self.action, Compact)


class Withheld(Struct, frozen=True, kw_only=True):
    """A change that is not made."""

    title: str
    reason: str
    """A clause that can follow "not fixed:", such as `the file is generated`."""
    safe: bool = False
    keeps_words: bool = False

    @classmethod
    def of(cls, change: "Change | Fix", reason: str) -> "Withheld":
        return cls(title=change.title, reason=reason, safe=change.safe, keeps_words=change.keeps_words)


class Edit(Struct, frozen=True):
    span: Span
    replacement: str


class Fix(Struct, frozen=True, kw_only=True):
    """Its edits are planned, not yet proved: see `promptlint.fix.verify`."""

    title: str
    safe: bool
    edits: tuple[Edit, ...]
    actions: tuple[Action, ...]
    """What the edits should bring about, which is as much of the changes as can be written."""
    saving: int = 0
    keeps_words: bool = False
    is_promoted: bool = False
    """It is safe only because `extend-safe-fixes` says so."""
    is_provisional: bool = False
    """The search for code that it would break was cut short, and has to be finished before it is made."""
