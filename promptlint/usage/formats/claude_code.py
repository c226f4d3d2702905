"""Claude Code's transcripts: a line for each block of each message, and many lines of bookkeeping."""

from sys import intern

import msgspec
from msgspec import Raw, Struct

from promptlint.usage.formats.response import ABSENT, Response, record, seconds, toolset_of
from promptlint.usage.log import Boundary, LoggedCall, LoggedToolset, Tokens, UsageLog

# The lines of bookkeeping that do not name their session.
SESSIONLESS_TYPES = frozenset({"summary", "file-history-snapshot", "file-history-delta", "api-request-blob"})
PLACEHOLDER_MODEL = "<synthetic>"


class _Compaction(Struct, rename="camel"):
    trigger: str = ""
    pre_tokens: int | None = None


class _Shape(Struct):
    tools: Raw = ABSENT


class TranscriptLine(Struct, rename="camel"):
    type: str | None = None
    subtype: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    request_id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    message: Raw = ABSENT
    compact_metadata: _Compaction | None = None
    shape: _Shape | None = None
    shape_hash: str | None = None


class TranscriptReader:
    def __init__(self, log: UsageLog) -> None:
        self._log = log
        self._decode = msgspec.json.Decoder(Response, strict=False).decode
        self._shapes: dict[str | None, LoggedToolset] = {}
        self._sent: dict[tuple[str, str], LoggedToolset | None] = {}
        self._boundaries: dict[object, Boundary] = {}

    def read(self, line: TranscriptLine, file: str) -> bool:
        """Whether the line is a transcript's."""
        if not (line.type and line.session_id) and line.type != "assistant":
            return line.type in SESSIONLESS_TYPES
        session = intern(line.session_id or file)
        thread = intern(line.agent_id or ("subagent" if line.is_sidechain else ""))
        if line.type == "assistant":
            return bool(line.message) and self._response(line, session, thread)
        if line.type == "api-request-shape" and line.shape and line.shape.tools:
            toolset = toolset_of(bytes(line.shape.tools), self._log)
            self._sent[session, thread] = self._shapes[line.shape_hash] = toolset
        elif line.type == "api-request":
            self._sent[session, thread] = self._shapes.get(line.shape_hash)
        elif line.subtype == "compact_boundary" and (time := seconds(line.timestamp)):
            trigger = line.compact_metadata.trigger if line.compact_metadata else ""
            # A fork copies the line under a new session and uuid, but keeps its time and the size of its history.
            identity = time, line.compact_metadata and line.compact_metadata.pre_tokens
            boundary = self._boundaries.setdefault(identity, Boundary(session, thread, time, trigger))
            self._log.boundaries.add(boundary)
        return True

    def _response(self, line: TranscriptLine, session: str, thread: str) -> bool:
        response = self._decode(line.message)
        if response.usage is None or response.model == PLACEHOLDER_MODEL:
            return response.model == PLACEHOLDER_MODEL
        call = LoggedCall(
            model="",
            tokens=Tokens(),
            time=seconds(line.timestamp),
            session=session,
            thread=thread,
            toolset=self._sent.get((session, thread)),
            is_summary=thread.startswith("acompact"),
        )
        record(response, call, self._log, line.request_id)
        self._log.folders.setdefault(session, line.cwd or "")
        return True
