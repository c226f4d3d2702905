"""The billed requests of some logs, each once, in one shape whichever log held them."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct, field

from promptlint.project.cache import digest
from promptlint.providers.payload import Definition

TokenCount = Annotated[int, Meta(ge=0, le=10**12)]
SYSTEM_START = 60
HOUR = 3600
# The characters of system prompts that are held, to tell where two of them differ.
KEPT_TEXT = 16 * 2**20
# In `LoggedCall.results`, what the history gained besides the results of tools.
OTHER_CONTENT = ""


class Tokens(Struct, frozen=True, gc=False, array_like=True):
    """No token is in two of these."""

    uncached: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_long: int = 0
    """Written for the longer lifetime, which costs more."""
    output: int = 0

    @property
    def written(self) -> int:
        return self.cache_write + self.cache_write_long

    @property
    def cached(self) -> int:
        return self.cache_read + self.cache_write + self.cache_write_long

    @property
    def input(self) -> int:
        return self.uncached + self.cache_read + self.cache_write + self.cache_write_long

    def first(self, count: int) -> "Tokens":
        """How the start of the input was billed. A cache holds a prefix, so reads come first, then writes."""
        if count <= self.cache_read:
            return Tokens(0, count)
        rest, long = count - self.cache_read, self.cache_write_long
        if rest <= long:
            return Tokens(0, self.cache_read, 0, rest)
        if rest - long <= self.cache_write:
            return Tokens(0, self.cache_read, rest - long, long)
        return Tokens(min(rest - long - self.cache_write, self.uncached), self.cache_read, self.cache_write, long)


NO_TOKENS = Tokens()


class LoggedToolset(Struct, frozen=True, eq=False):
    """The tools that a request carries. Requests with the same tools share one."""

    names: tuple[str, ...]
    definitions: dict[str, Definition]
    """Those that the log spells out."""
    size: int
    """In characters, as are all sizes here."""


class LoggedPrompt(Struct, frozen=True, gc=False):
    """A system prompt. Requests with the same one share this."""

    family: int
    """The same for prompts that are filled in from one template: a digest of the longest sentence."""
    size: int
    fingerprint: str
    text: str
    """Never printed or stored. Empty once `KEPT_TEXT` is used up."""


class Comparison(Struct, kw_only=True):
    """How a request's messages compare with those of the earlier request whose cache it could have used."""

    previous: "LoggedCall | None" = None
    continues: bool = False
    """It carries on that request's conversation. Otherwise the two only start alike."""
    size: int = 0
    """Of all its messages."""
    unchanged: int = 0
    """The size of the start that the two have in common."""
    repeated: int = 0
    """The size of all that they have in common, wherever it stands."""
    edited: int | None = None
    """The number of the first message that was changed or taken out, from 1."""
    dropped_results: frozenset[str] = frozenset()
    marks_system: bool = False
    """The system prompt ends a cached prefix."""


class LoggedCall(Struct, kw_only=True, gc=False, array_like=True):
    """One billed request."""

    model: str
    tokens: Tokens
    time: float | None = None
    """In seconds since 1970."""
    session: str = ""
    thread: str = ""
    """Tells apart the histories within a session, such as those of subagents. Empty for the main one."""
    tier: tuple[tuple[str, str], ...] = ()
    """What chooses other rates than the standard ones, in the price table's terms."""
    us_only: bool = False
    long_lifetime: int = HOUR
    """In seconds, that of `Tokens.cache_write_long`."""
    tool_calls: tuple[tuple[str, str], ...] = ()
    """The id and name of each."""
    hides_tool_calls: bool = False
    """It may have called tools that the log does not name."""
    results: dict[str, int] | None = None
    """The size of what came back, by the id of the tool call. None if the log has no messages."""
    reply_size: int = 0
    unfinished: bool = False
    """The output was counted before the reply had ended."""
    toolset: LoggedToolset | None = None
    """None if the log does not say which tools were sent."""
    prompt: LoggedPrompt | None = None
    comparison: Comparison | None = None
    """None if the log does not hold the request's messages."""
    is_summary: bool = False
    """It writes the summary for a compaction."""

    def add_tool_calls(self, tool_calls: tuple[tuple[str, str], ...], size: int) -> None:
        if added := [tool_call for tool_call in tool_calls if tool_call not in self.tool_calls]:
            self.tool_calls += tuple(added)
            self.reply_size += size


class Boundary(Struct, frozen=True):
    """The moment at which a history was replaced by a summary."""

    session: str
    thread: str
    time: float
    trigger: str


class UsageLog(Struct):
    calls: dict[str | int, LoggedCall] = {}
    boundaries: set[Boundary] = set()
    agents: dict[str, str] = {}
    """For each session of a coding agent, which agent that is."""
    folders: dict[str, str] = {}
    """The working directory of each of those."""
    files: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """How many lines were passed over, by reason."""
    exclusive_inputs: int = 0
    """How many requests had more cached tokens than input tokens, so that the input cannot have included them."""
    streams_without_usage: int = 0
    summaries_without_cache_counts: int = 0
    _toolsets: dict[int, LoggedToolset] = {}
    _prompts: dict[int, LoggedPrompt] = {}
    _latest_family: tuple[str, int] = ("", 0)
    """Its longest sentence and its size. Looking for that is quicker than splitting a prompt."""
    _kept_text: int = 0
    _anonymous: int = 0

    def add(self, identity: str | None, call: LoggedCall) -> LoggedCall:
        """Logs repeat a response: for each of its blocks, and again when a session is resumed or forked."""
        self._anonymous += not identity
        known = self.calls.setdefault(identity or self._anonymous, call)
        if known is not call:
            # Output is counted while it streams, so the largest figure is the last.
            new, old = call.tokens, known.tokens
            if (new.output, new.cache_write_long) > (old.output, old.cache_write_long):
                known.tokens = new
            known.add_tool_calls(call.tool_calls, call.reply_size)
            known.hides_tool_calls &= call.hides_tool_calls
            known.unfinished &= call.unfinished
            known.toolset = known.toolset or call.toolset
            known.prompt = known.prompt or call.prompt
        return known

    def toolset(self, written: bytes, definitions: Iterable[Definition]) -> LoggedToolset:
        """`definitions` is only read the first time that tools are written this way."""
        key = hash(written)
        if key not in self._toolsets:
            loaded = [definition for definition in definitions if not definition.deferred]
            spelt_out = {definition.name: definition for definition in loaded if definition.schema}
            names = tuple(dict.fromkeys(definition.name for definition in loaded))
            self._toolsets[key] = LoggedToolset(names, spelt_out, len(written))
        return self._toolsets[key]

    def prompt(self, text: str) -> LoggedPrompt | None:
        key = hash(text)
        if text and key not in self._prompts:
            self._kept_text += len(text)
            longest, size = self._latest_family
            if longest not in text or abs(len(text) - size) > size // 10:
                longest = max(sentences(text), key=len)
                self._latest_family = longest, len(text)
            kept = text if self._kept_text <= KEPT_TEXT else ""
            self._prompts[key] = LoggedPrompt(hash(longest), len(text), fingerprint(text), kept)
        return self._prompts.get(key)

    def split_input(self, total: int, read: int, written: int, written_long: int, output: int) -> Tokens:
        """For the logs whose input count includes what was cached."""
        if read + written > total:
            self.exclusive_inputs += 1
            total += read + written
        long = min(written_long, written)
        return Tokens(total - read - written, read, written - long, long, output)

    def keep_between(self, start: float, end: float) -> None:
        """Requests that have no time go too."""
        self.calls = {key: call for key, call in self.calls.items() if call.time and start <= call.time < end}
        self.boundaries = {boundary for boundary in self.boundaries if start <= boundary.time < end}

    def threads(self) -> dict[tuple[str, str], list[LoggedCall]]:
        """The calls of each history, by session and thread, in the order made."""
        threads: dict[tuple[str, str], list[LoggedCall]] = {}
        for call in self.calls.values():
            threads.setdefault((call.session, call.thread), []).append(call)
        for calls in threads.values():
            if all(call.time is not None for call in calls):
                calls.sort(key=lambda call: call.time or 0)
        return threads


def fingerprint(system: str) -> str:
    """Recognises a system prompt by how it starts, without keeping its words. Empty if it is too short to tell."""
    start = "".join(system[: 10 * SYSTEM_START].split())[:SYSTEM_START]
    return digest(start) if len(start) == SYSTEM_START else ""


def sentences(text: str) -> list[str]:
    """Roughly: a line ends one too."""
    return text.replace(". ", ".\n").split("\n")
