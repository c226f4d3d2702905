"""Finds the earlier request that a logged request carries on, and how their messages differ."""

from collections.abc import Hashable, Sequence
from itertools import islice
from operator import attrgetter
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

from promptlint.model import Json
from promptlint.usage.log import OTHER_CONTENT, Comparison, LoggedCall
from promptlint.usage.texts import common_end, common_start

MARKER_KEYS = ("cache_control", "prompt_cache_breakpoint", "cachePoint")
# A marker moves from turn to turn, and a string becomes a block in order to carry it. Neither changes what is cached.
UNBILLED_KEYS = frozenset({*MARKER_KEYS, "type"})
# These hold a tool's own data, in which any key may stand.
OPAQUE_KEYS = frozenset({"input", "args", "response"})
RESULT_KEYS = frozenset({"tool_use_id", "tool_call_id", "output", "functionResponse", "function_response"})
REMEMBERED = 50_000
REMEMBERED_OPENINGS = 256
# A system prompt of this size tells which call site a request came from. Without one, the first message must.
TELLING_SYSTEM = 2000
TELLING_EDGE = 200
RECENT_TURNS = 200
# One message, such as "yes", ends many conversations, so those before it must agree too.
AGREEING_TURNS = 4
MOST_CANDIDATES = 100
Value = TypeVar("Value")


class Turn(Struct, frozen=True, gc=False):
    """One message, less its words."""

    digest: int
    role: str
    size: int
    results: tuple[tuple[str, int], ...]
    """The call's id and the size of each result that it holds."""


class Messages(Struct, gc=False):
    """Those of one request, after the system prompt."""

    turns: list[Turn]
    opening: str
    """The text of the first, if no reply comes after it."""
    previous_response: LoggedCall | None
    """The provider holds the history up to this."""


class _Sent(Struct, gc=False):
    call: LoggedCall
    turns: list[Turn]


class Conversations:
    def __init__(self) -> None:
        self._turns: dict[Hashable, Turn] = {}
        self._by_ending: dict[Hashable, list[_Sent]] = {}
        self._by_start: dict[Hashable, _Sent] = {}
        self._by_prompt: dict[Hashable, LoggedCall] = {}
        self._by_opening: dict[Hashable, tuple[LoggedCall, str]] = {}

    def turns(self, messages: Sequence[Raw]) -> list[Turn]:
        """A history is sent again and again, but each message of it is decoded once."""
        keys = list(map(hash, map(bytes, messages)))
        known = map(self._turns.get, keys)
        return [turn or self._learn(keys[index], messages[index]) for index, turn in enumerate(known)]

    def _learn(self, key: int, message: Raw) -> Turn:
        return remember(self._turns, key, _turn(message))

    def compare(self, call: LoggedCall, messages: Messages) -> Comparison:
        """`call.session` is what the log calls the session, if anything."""
        turns, size = messages.turns, _size(messages.turns)
        if previous := messages.previous_response:
            previous.results = _results(turns)
            return Comparison(previous=previous, continues=True)
        is_first = all(turn.role == "user" and not turn.results for turn in turns)
        starts = [(call.session, turn.digest) for turn in turns[:1]]
        # In a named session, the same prompt is enough to tell a history that has changed at both ends.
        starts += [(call.session, call.prompt.family if call.prompt else 0)] if call.session else []
        earlier = None if is_first else self._carried_on(call.session, turns, starts)
        sent = _Sent(call, turns)
        if turns:
            ending = call.session, turns[-1].digest
            (self._by_ending.get(ending) or remember(self._by_ending, ending, [])).append(sent)
        for start in starts:
            remember(self._by_start, start, sent)
        names = frozenset(call.toolset.names if call.toolset else ())
        site = call.model, names, call.prompt.family if call.prompt else 0
        alike = self._by_prompt.get(site)
        remember(self._by_prompt, site, call)
        if earlier:
            return _continuation(earlier, turns, size)
        comparison = Comparison(previous=alike, size=size)
        if not call.prompt or call.prompt.size < TELLING_SYSTEM:
            self._compare_openings(call, site, messages.opening, comparison)
        return comparison

    def _carried_on(self, session: str, turns: list[Turn], starts: Sequence[Hashable]) -> _Sent | None:
        """The request that ended where this one goes on, else the last that started as it does."""
        for end in range(len(turns), max(len(turns) - RECENT_TURNS, 0), -1):
            waiting = self._by_ending.get((session, turns[end - 1].digest), [])
            for index in reversed(range(len(waiting))[-MOST_CANDIDATES:]):
                overlap = min(end, len(waiting[index].turns), AGREEING_TURNS)
                if waiting[index].turns[-overlap:] == turns[end - overlap : end]:
                    return waiting.pop(index)
        return next((self._by_start[start] for start in starts if start in self._by_start), None)

    def _compare_openings(self, call: LoggedCall, site: Hashable, opening: str, comparison: Comparison) -> None:
        """Instructions may stand in the first message, before or after what changes."""
        if len(opening) < TELLING_SYSTEM:
            return
        for edge in (opening[:TELLING_EDGE], opening[-TELLING_EDGE:]):
            if known := self._by_opening.get((site, edge)):
                alike, text = known
                start = common_start(text, opening)
                repeated = start + common_end(text[start:], opening[start:])
                if repeated > comparison.repeated:
                    comparison.previous, comparison.unchanged, comparison.repeated = alike, start, repeated
            remember(self._by_opening, (site, edge), (call, opening), REMEMBERED_OPENINGS)


def remember(table: dict[Hashable, Value], key: Hashable, value: Value, limit: int = REMEMBERED) -> Value:
    """A table that is full forgets its older half."""
    if len(table) >= limit:
        for old in list(islice(table, limit // 2)):
            del table[old]
    table[key] = value
    return value


def text_of(content: Json) -> str:
    """That of a string, of a message, or of a list of blocks."""
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content") or content.get("parts"))
    if isinstance(content, list):
        return "".join(map(text_of, content))
    return content if isinstance(content, str) else ""


def _continuation(earlier: _Sent, turns: list[Turn], size: int) -> Comparison:
    old = earlier.turns
    comparison = Comparison(previous=earlier.call, continues=True, size=size)
    if turns[: len(old)] == old:
        added = turns[len(old) :]
        comparison.unchanged = comparison.repeated = size - _size(added)
    else:
        kept = next((index for index, pair in enumerate(zip(old, turns, strict=False)) if pair[0] != pair[1]), None)
        known, present = set(old), set(turns)
        added = [turn for turn in turns if turn not in known]
        comparison.edited = (len(turns) if kept is None else kept) + 1
        comparison.unchanged, comparison.repeated = _size(turns[:kept]), size - _size(added)
        dropped = (turn for turn in old if turn not in present)
        comparison.dropped_results = frozenset(call_id for turn in dropped for call_id, _ in turn.results)
    earlier.call.results = _results(added)
    return comparison


def _size(turns: list[Turn]) -> int:
    return sum(map(attrgetter("size"), turns))


def _results(added: list[Turn]) -> dict[str, int]:
    sizes = {OTHER_CONTENT: 0}
    for turn in added:
        for call_id, size in turn.results:
            sizes[call_id] = sizes.get(call_id, 0) + size
        if turn.role in ("user", "system", "developer"):
            sizes[OTHER_CONTENT] += turn.size - sum(size for _, size in turn.results)
    return sizes


def _turn(written: Raw) -> Turn:
    message: Json = msgspec.json.decode(written)
    if not isinstance(message, dict):
        message = {"role": "user", "content": message}
    role = str(message.pop("role", None) or ("user" if "parts" in message else ""))
    words: list[str] = []
    results: list[tuple[str, int]] = []
    _gather(message, words, results)
    return Turn(hash((role, *words)), role, sum(map(len, words)), tuple(results))


def _gather(part: dict[str, Json], words: list[str], results: list[tuple[str, int]]) -> None:
    """Adds the values in a message or a block, and the results among them."""
    start = len(words)
    for key, value in part.items():
        if value is None or key in UNBILLED_KEYS:
            continue
        if key in OPAQUE_KEYS or not isinstance(value, list | dict):
            words.append(value if isinstance(value, str) else str(value))
            continue
        for item in value if isinstance(value, list) else (value,):
            if isinstance(item, dict):
                _gather(item, words, results)
            else:
                words.append(str(item))
    if not RESULT_KEYS.isdisjoint(part) and (call_id := _answered_call(part)):
        results.append((str(call_id), sum(map(len, words[start:]))))


def _answered_call(part: dict[str, Json]) -> Json:
    """A result is a message of its own for OpenAI, and a block for the others. Gemini's may go by the tool's name."""
    if isinstance(answer := part.get("functionResponse") or part.get("function_response"), dict):
        return answer.get("id") or answer.get("name")
    return part.get("tool_use_id") or part.get("tool_call_id") or part.get("call_id")
