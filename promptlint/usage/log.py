"""The billed requests of some logs, each once, in one shape whichever log held them."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct, field

from promptlint.project.cache import digest
from promptlint.providers.payload import Definition

TokenCount = Annotated[int, Meta(ge=0, le=10**12)]
SYSTEM_START = 60


class Tokens(Struct, frozen=True, gc=False):
    """No token is in two of these."""

    uncached: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    output: int = 0

    @property
    def written(self) -> int:
        return self.cache_write + self.cache_write_1h

    @property
    def input(self) -> int:
        return self.uncached + self.cache_read + self.cache_write + self.cache_write_1h

    def first(self, count: int) -> "Tokens":
        """How the start of the input was billed. A cache holds a prefix, so reads come first, then writes."""
        read = min(count, self.cache_read)
        hour = min(count - read, self.cache_write_1h)
        write = min(count - read - hour, self.cache_write)
        return Tokens(min(count - read - hour - write, self.uncached), read, write, hour)


class LoggedToolset(Struct, frozen=True, eq=False):
    """The tools that a request carries. Requests with the same tools share one."""

    names: tuple[str, ...]
    definitions: dict[str, Definition]
    """Those that the log spells out."""


class LoggedCall(Struct, kw_only=True, gc=False):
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
    tool_calls: tuple[tuple[str, str], ...] = ()
    """The id and name of each."""
    hides_tool_calls: bool = False
    """It may have called tools that the log does not name."""
    toolset: LoggedToolset | None = None
    """None if the log does not say which tools were sent."""
    system: str = ""
    """The `fingerprint` of its system prompt."""
    is_summary: bool = False
    """It writes the summary for a compaction."""


class Boundary(Struct, frozen=True):
    """The moment at which a history was replaced by a summary."""

    session: str
    thread: str
    time: float
    trigger: str


class UsageLog(Struct):
    calls: dict[str | int, LoggedCall] = {}
    boundaries: set[Boundary] = set()
    folders: dict[str, str] = {}
    """The working directory of each Claude Code session."""
    files: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """How many lines were passed over, by reason."""
    exclusive_inputs: int = 0
    """How many requests had more cached tokens than input tokens, so that the input cannot have included them."""
    _toolsets: dict[str, LoggedToolset] = {}
    _anonymous: int = 0

    def add(self, identity: str | None, call: LoggedCall) -> LoggedCall:
        """Logs repeat a response: for each of its blocks, and again when a session is resumed or forked."""
        self._anonymous += not identity
        known = self.calls.setdefault(identity or self._anonymous, call)
        if known is not call:
            # Output is counted while it streams, so the largest figure is the last.
            if (call.tokens.output, call.tokens.cache_write_1h) > (known.tokens.output, known.tokens.cache_write_1h):
                known.tokens = call.tokens
            known.tool_calls += tuple(tool_call for tool_call in call.tool_calls if tool_call not in known.tool_calls)
            known.hides_tool_calls &= call.hides_tool_calls
            known.toolset = known.toolset or call.toolset
            known.system = known.system or call.system
        return known

    def toolset(self, written: bytes | str, definitions: Iterable[Definition]) -> LoggedToolset:
        """`definitions` is only read the first time that tools are written this way."""
        key = digest(written)
        if key not in self._toolsets:
            loaded = [definition for definition in definitions if not definition.deferred]
            spelt_out = {definition.name: definition for definition in loaded if definition.schema}
            self._toolsets[key] = LoggedToolset(
                tuple(dict.fromkeys(definition.name for definition in loaded)), spelt_out
            )
        return self._toolsets[key]

    def split_input(self, total: int, read: int, written: int, written_1h: int, output: int) -> Tokens:
        """For the logs whose input count includes what was cached."""
        if read + written > total:
            self.exclusive_inputs += 1
            total += read + written
        hour = min(written_1h, written)
        return Tokens(total - read - written, read, written - hour, hour, output)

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
