"""Codex's rollouts: a line for each item of a session, with its usage in one of two forms."""

from sys import intern

import msgspec
from msgspec import Raw, Struct, field

from promptlint.usage.formats.response import ABSENT, seconds, tier_of
from promptlint.usage.log import OTHER_CONTENT, Boundary, LoggedCall, TokenCount, Tokens, UsageLog

AGENT = "Codex"


class _Usage(Struct, frozen=True, gc=False):
    """The input includes both kinds of cached token, and the output includes the reasoning."""

    input_tokens: TokenCount = 0
    cached_input_tokens: TokenCount = 0
    cache_write_input_tokens: TokenCount = 0
    output_tokens: TokenCount = 0

    def since(self, earlier: "_Usage") -> "_Usage":
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(earlier), strict=True)
        return _Usage(*(max(now - then, 0) for now, then in pairs))


class _Counts(Struct, gc=False):
    total_token_usage: _Usage | None = None
    last_token_usage: _Usage | None = None


class Payload(Struct, gc=False):
    """The fields of all the kinds of line that are read."""

    type: str | None = None
    id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    cwd: str | None = None
    model: str | None = None
    service_tier: str | None = None
    response_id: str | None = None
    usage: _Usage | None = None
    info: _Counts | None = None
    call_id: str | None = None
    name: str | None = None
    role: str | None = None
    content: Raw = ABSENT
    output: Raw = ABSENT


class _Entry(Struct, gc=False):
    call: LoggedCall
    response_id: str | None
    counts: _Counts | None
    """What tells a request of the older form from any other of its session."""


class _Rollout(Struct):
    session: str
    has_name: bool = False
    model: str = ""
    tier: tuple[tuple[str, str], ...] = ()
    total: _Usage = _Usage()
    has_records: bool = False
    entries: list[_Entry] = []
    compactions: list[tuple[Boundary, object]] = []
    tool_calls: list[tuple[str, str]] = []
    """Those of the response whose usage is yet to come."""
    results: dict[str, int] = field(default_factory=dict)


class RolloutReader:
    def __init__(self, log: UsageLog) -> None:
        self._log = log
        self._rollouts: list[_Rollout] = []
        self._current: _Rollout | None = None
        self._parents: dict[str, str] = {}

    def read(self, kind: str, payload: Payload, timestamp: str | float | None, file: str) -> None:
        if self._current is None:
            self._current = _Rollout(intern(file))
            self._rollouts.append(self._current)
        rollout = self._current
        if kind == "response_item":
            _item(rollout, payload)
        elif kind == "turn_context":
            rollout.model, rollout.tier = intern(payload.model or rollout.model), tier_of(payload.service_tier)
        elif kind == "event_msg" and payload.type == "token_count" and payload.info:
            self._token_count(rollout, payload.info, timestamp)
        elif kind == "token_usage_record" and payload.usage:
            self._record(rollout, payload, payload.usage, timestamp)
        elif kind == "session_meta" and payload.id:
            self._session(rollout, payload, payload.id)
        elif kind == "compacted" and (time := seconds(timestamp)):
            last = rollout.entries[-1] if rollout.entries else None
            after = last and (last.response_id or last.call.tokens)
            rollout.compactions.append((Boundary(rollout.session, "", time, ""), after or time))

    @property
    def is_open(self) -> bool:
        """The file is a rollout, whose other kinds of line are bookkeeping."""
        return self._current is not None

    def end_file(self) -> None:
        self._current = None

    def finish(self) -> None:
        """A fork replays the requests of its parent, under new times, so parents are entered first."""
        lineages = {rollout.session: self._lineage(rollout.session) for rollout in self._rollouts}
        compactions: dict[object, Boundary] = {}
        for rollout in sorted(self._rollouts, key=lambda rollout: len(lineages[rollout.session])):
            root = lineages[rollout.session][-1]
            self._log.agents[rollout.session] = AGENT
            for entry in rollout.entries:
                self._log.add(entry.response_id or (f"{root} {entry.counts}" if entry.counts else None), entry.call)
            for boundary, after in rollout.compactions:
                compactions.setdefault((root, after), boundary)
        self._log.boundaries.update(compactions.values())

    def _session(self, rollout: _Rollout, payload: Payload, name: str) -> None:
        parent = payload.forked_from_id or payload.parent_thread_id
        if rollout.has_name and name != rollout.session and name not in self._lineage(rollout.session):
            if rollout.entries:
                # Rollouts that were joined into one file.
                self._current = rollout = _Rollout(name)
                self._rollouts.append(rollout)
            else:
                self._parents.setdefault(rollout.session, name)
        if parent:
            self._parents.setdefault(name, parent)
        if not rollout.has_name:
            rollout.session, rollout.has_name = intern(name), True
            self._log.folders.setdefault(name, payload.cwd or "")

    def _lineage(self, session: str) -> list[str]:
        found = {session: None}
        while (session := self._parents.get(session, session)) not in found:
            found[session] = None
        return list(found)

    def _token_count(self, rollout: _Rollout, counts: _Counts, timestamp: str | float | None) -> None:
        """The older form. It is written again and again, and also beside the newer one."""
        total, before = counts.total_token_usage, rollout.total
        if rollout.has_records or total == before:
            return
        rollout.total = total or before
        usage = counts.last_token_usage or rollout.total.since(before)
        if usage.input_tokens or usage.output_tokens:
            rollout.entries.append(_Entry(self._call(rollout, usage, timestamp), None, counts if total else None))

    def _record(self, rollout: _Rollout, payload: Payload, usage: _Usage, timestamp: str | float | None) -> None:
        last = rollout.entries[-1] if rollout.entries else None
        if last and not rollout.has_records and last.call.tokens == self._tokens(usage):
            last.response_id = payload.response_id
        elif not (last and payload.response_id and last.response_id == payload.response_id):
            rollout.model = payload.model or rollout.model
            rollout.entries.append(_Entry(self._call(rollout, usage, timestamp), payload.response_id, None))
        rollout.has_records = True

    def _call(self, rollout: _Rollout, usage: _Usage, timestamp: str | float | None) -> LoggedCall:
        call = LoggedCall(
            model=rollout.model,
            tokens=self._tokens(usage),
            time=seconds(timestamp),
            session=rollout.session,
            tier=rollout.tier,
            tool_calls=tuple(rollout.tool_calls),
            results=rollout.results,
        )
        rollout.tool_calls, rollout.results = [], {}
        return call

    def _tokens(self, usage: _Usage) -> Tokens:
        return self._log.split_input(
            usage.input_tokens, usage.cached_input_tokens, usage.cache_write_input_tokens, 0, usage.output_tokens
        )


def _item(rollout: _Rollout, item: Payload) -> None:
    kind = item.type or ""
    latest = rollout.entries[-1].call.results if rollout.entries else None
    if kind.endswith("_call"):
        call_id = item.call_id or str(len(rollout.tool_calls))
        rollout.tool_calls.append((call_id, intern(item.name or kind.removesuffix("_call"))))
    elif kind.endswith("_output") and item.call_id:
        # A quick tool answers before the usage of the response that called it is written.
        is_early = any(call_id == item.call_id for call_id, _ in rollout.tool_calls)
        (rollout.results if is_early or latest is None else latest)[item.call_id] = len(item.output)
    elif kind == "message" and item.role != "assistant" and latest is not None:
        latest[OTHER_CONTENT] = latest.get(OTHER_CONTENT, 0) + len(item.content)
