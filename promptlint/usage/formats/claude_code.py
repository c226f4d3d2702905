"""Claude Code's transcripts: a line for each block of each message, and many lines of bookkeeping."""

from sys import intern

import msgspec
from msgspec import Raw, Struct

from promptlint.usage.formats.conversations import text_of
from promptlint.usage.formats.response import ABSENT, Response, Usage, record, seconds, tool_calls_of, toolset_of
from promptlint.usage.log import NO_TOKENS, OTHER_CONTENT, Boundary, LoggedCall, LoggedPrompt, LoggedToolset, UsageLog

AGENT = "Claude Code"
# The lines of bookkeeping that do not name their session.
SESSIONLESS_TYPES = frozenset({"summary", "file-history-snapshot", "file-history-delta", "api-request-blob"})
PLACEHOLDER_MODEL = "<synthetic>"


class _Compaction(Struct, rename="camel"):
    trigger: str = ""
    pre_tokens: int | None = None


class _Shape(Struct):
    tools: Raw = ABSENT
    system: Raw = ABSENT


class TranscriptLine(Struct, rename="camel"):
    type: str | None = None
    subtype: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    request_id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    message: Response | str | None = None
    attachment: Raw = ABSENT
    compact_metadata: _Compaction | None = None
    shape: _Shape | None = None
    shape_hash: str | None = None


Shape = tuple[LoggedToolset | None, LoggedPrompt | None]
NO_SHAPE: Shape = None, None
Thread = tuple[str, str]


class ReadAlone(Struct, kw_only=True):
    """What some lines gave to a reader that knew nothing of those before them."""

    calls: dict[str, LoggedCall]
    latest: list[tuple[Thread, str]]
    usage: Usage | None
    folders: dict[str, str]
    boundaries: list[tuple[tuple[float, int | None], Boundary]]
    unanswered: set[Thread]
    exclusive_inputs: int

    def __reduce__(self) -> tuple[object, ...]:
        # Pickling each request takes several times as long.
        return _unpacked, (msgspec.msgpack.encode(self),)


def _unpacked(packed: bytes) -> ReadAlone:
    return msgspec.msgpack.decode(packed, type=ReadAlone)


class TranscriptReader:
    def __init__(self, log: UsageLog) -> None:
        self._log = log
        self._shapes: dict[str | None, Shape] = {}
        self._sent: dict[Thread, Shape] = {}
        self._latest: dict[Thread, LoggedCall] = {}
        self._usage: Usage | None = None
        self._boundaries: dict[tuple[float, int | None], Boundary] = {}
        self._unanswered: set[Thread] = set()
        """Those in which a user's line came before any response."""

    def read_alone(self) -> ReadAlone | None:
        """None if the lines have tools or a system prompt, which requests share, or a response without an id."""
        calls = {identity: call for identity, call in self._log.calls.items() if isinstance(identity, str)}
        if self._sent or len(calls) < len(self._log.calls):
            return None
        identities = {id(call): identity for identity, call in calls.items()}
        return ReadAlone(
            calls=calls,
            latest=[(thread, identities[id(call)]) for thread, call in self._latest.items()],
            usage=self._usage,
            folders=self._log.folders,
            boundaries=list(self._boundaries.items()),
            unanswered=self._unanswered,
            exclusive_inputs=self._log.exclusive_inputs,
        )

    def take_in(self, alone: ReadAlone) -> bool:
        """Only if reading its lines now would give the same, which it does not for a fork's copies, say."""
        log, latest = self._log, dict(alone.latest)
        if (
            not log.calls.keys().isdisjoint(alone.calls.keys())
            or any(thread in self._latest for thread in alone.unanswered)
            or any(thread in self._sent for thread in latest)
        ):
            return False
        log.calls.update(alone.calls.items())
        log.exclusive_inputs += alone.exclusive_inputs
        log.boundaries.update(self._boundaries.setdefault(*identified) for identified in alone.boundaries)
        for session in [session for session in alone.folders if session not in log.agents]:
            log.agents[session], log.folders[session] = AGENT, alone.folders[session]
        self._latest |= {thread: alone.calls[identity] for thread, identity in latest.items()}
        self._usage = alone.usage or self._usage
        return True

    def read(self, line: TranscriptLine, file: str) -> bool:
        """Whether the line is a transcript's."""
        if not (line.type and line.session_id) and line.type != "assistant":
            # The line that ends `claude -p` repeats the sum of the responses before it.
            is_sum = line.type == "result" and (file, "") in self._latest
            return is_sum or line.type in SESSIONLESS_TYPES
        session = line.session_id or file
        thread = line.agent_id or ("subagent" if line.is_sidechain else "")
        if line.type == "assistant":
            return isinstance(line.message, Response) and self._response(line, line.message, session, thread)
        if line.type in ("user", "attachment"):
            if caller := self._latest.get((session, thread)):
                _note_results(line, caller)
            else:
                self._unanswered.add((session, thread))
        elif line.type == "api-request-shape" and line.shape:
            self._sent[session, thread] = self._shapes[line.shape_hash] = self._shape(line.shape)
        elif line.type == "api-request":
            self._sent[session, thread] = self._shapes.get(line.shape_hash, NO_SHAPE)
        elif line.subtype == "compact_boundary" and (time := seconds(line.timestamp)):
            trigger = line.compact_metadata.trigger if line.compact_metadata else ""
            # A fork copies the line under a new session and uuid, but keeps its time and the size of its history.
            identity = time, line.compact_metadata.pre_tokens if line.compact_metadata else None
            boundary = self._boundaries.setdefault(identity, Boundary(session, thread, time, trigger))
            self._log.boundaries.add(boundary)
        return True

    def _shape(self, shape: _Shape) -> Shape:
        toolset = toolset_of(bytes(shape.tools), self._log) if shape.tools else None
        return toolset, self._log.prompt(text_of(msgspec.json.decode(shape.system))) if shape.system else None

    def _response(self, line: TranscriptLine, response: Response, session: str, thread: str) -> bool:
        if response.usage is None or response.model == PLACEHOLDER_MODEL:
            return response.model == PLACEHOLDER_MODEL
        key, size = (session, thread), 0
        for block in response.content if isinstance(response.content, list) else ():
            size += len(block.input) + len(block.text)
        known = self._log.calls.get(response.id or "")
        if known and response.usage == self._usage and known is self._latest.get(key):
            # One more block of the response on the line before, which is half of all lines.
            known.add_tool_calls(tool_calls_of(response), size)
            known.unfinished &= response.stop_reason is None
            return True
        toolset, prompt = self._sent.get(key, NO_SHAPE)
        call = LoggedCall(
            model="",
            tokens=NO_TOKENS,
            time=seconds(line.timestamp),
            session=intern(session),
            thread=intern(thread),
            reply_size=size,
            unfinished=response.stop_reason is None,
            toolset=toolset,
            prompt=prompt,
            is_summary=thread.startswith("acompact"),
        )
        self._latest[key], self._usage = record(response, call, self._log, line.request_id), response.usage
        if session not in self._log.agents:
            self._log.agents[session], self._log.folders[session] = AGENT, line.cwd or ""
        return True


def _note_results(line: TranscriptLine, caller: LoggedCall) -> None:
    # What a fork has copied was noted when its own session was read.
    if not caller.tool_calls or (caller.results and caller.session != line.session_id):
        return
    results = caller.results = caller.results or {}
    content = line.message.content if isinstance(line.message, Response) else line.message
    other = len(line.attachment)
    if isinstance(content, list):
        for block in content:
            if block.tool_use_id:
                results[block.tool_use_id] = len(block.content)
            other += len(block.text)
    elif content:
        other += len(content)
    if other:
        results[OTHER_CONTENT] = results.get(OTHER_CONTENT, 0) + other
