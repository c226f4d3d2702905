"""JSON Lines of requests and responses: together on a line, one after the other, streamed, or in a batch's files."""

import re
from collections.abc import Hashable
from sys import intern

import msgspec
from msgspec import Raw, Struct, field

from promptlint.usage.formats.conversations import MARKER_KEYS, Conversations, Messages, remember, text_of
from promptlint.usage.formats.response import ABSENT, BATCH, Response, record, seconds, toolset_of
from promptlint.usage.formats.streams import ANTHROPIC_EVENTS, CHAT_CHUNK, Stream, read_event
from promptlint.usage.log import NO_TOKENS, LoggedCall, LoggedPrompt, LoggedToolset, UsageLog

MAX_WRAPPERS = 4
SYSTEM_ROLES = ("system", "developer")
_STREAMED_DATA = re.compile(rb"^data: ?(\{.*)$", re.MULTILINE)
_NULL = Raw(b"null")
_GEMINI_COUNTS = re.compile(b"prompt_?[tT]oken")
_MARKERS = [key.encode() for key in MARKER_KEYS]


class _Config(Struct):
    """Where Gemini's SDK takes the rest of a request."""

    system_instruction: Raw = ABSENT
    tools: Raw = ABSENT


class _Layer(Struct):
    """A request, a response, an event, or what a logger wrapped around them."""

    # It holds most of a line's bytes, so it is decoded in the same pass.
    request: "_Layer | str | list[Raw] | float | None" = None
    response: Raw = ABSENT
    request_body: Raw = ABSENT
    response_body: Raw = ABSENT
    body: Raw = ABSENT
    params: Raw = ABSENT
    result: Raw = ABSENT
    message: Raw = ABSENT
    event: Raw = ABSENT
    events: Raw = ABSENT
    chunk: Raw = ABSENT
    chunks: Raw = ABSENT
    data: Raw = ABSENT
    custom_id: str | None = None
    session_id: str | int | None = None
    conversation_id: str | int | None = None
    timestamp: str | float | None = None
    time: str | float | None = None
    created: str | float | None = None
    created_at: str | float | None = None
    id: Raw = ABSENT
    type: str | None = None
    object: str | None = None
    model: str | None = None
    usage: Raw = ABSENT
    usage_metadata: Raw = ABSENT
    camel_usage_metadata: Raw = field(default=ABSENT, name="usageMetadata")
    candidates: Raw = ABSENT
    messages: list[Raw] | None = None
    input: list[Raw] | str | None = None
    contents: Raw = ABSENT
    system: Raw = ABSENT
    instructions: Raw = ABSENT
    system_instruction: Raw = ABSENT
    camel_system_instruction: Raw = field(default=ABSENT, name="systemInstruction")
    config: _Config | str | None = None
    tools: Raw = ABSENT
    functions: Raw = ABSENT
    previous_response_id: str | None = None

    @property
    def is_gemini(self) -> bool:
        # LangChain's messages have a `usage_metadata` of another shape.
        counts = self.camel_usage_metadata or self.usage_metadata
        return bool(self.candidates or (counts and _GEMINI_COUNTS.search(bytes(counts))))

    @property
    def is_event(self) -> bool:
        return self.type in ANTHROPIC_EVENTS or self.object == CHAT_CHUNK or self.is_gemini


Unwrapped = list[tuple[_Layer, bytes | Raw]]


class _Asked(Struct, gc=False):
    """What is kept of a request until its response comes."""

    model: str
    toolset: LoggedToolset
    prompt: LoggedPrompt | None
    marks_system: bool
    messages: Messages
    session: str
    time: float | None


class _Streaming(Struct):
    stream: Stream
    call: LoggedCall
    asked: _Asked | None


class ExchangeReader:
    def __init__(self, log: UsageLog) -> None:
        self._log = log
        self._layer = msgspec.json.Decoder(_Layer).decode
        self._response = msgspec.json.Decoder(Response, strict=False).decode
        self._conversations = Conversations()
        self._asked: dict[str | None, _Asked] = {}
        self._answered: dict[str, LoggedCall] = {}
        self._prompts: dict[Hashable, tuple[LoggedPrompt | None, bool]] = {}
        self._streams: dict[str, _Streaming] = {}
        """The latest of each session."""
        self._uncounted: dict[str, _Streaming | None] = {}
        """By id, the streams whose usage has not come yet."""
        self._sessions = 0

    def read(self, line: bytes) -> bool:
        """Whether the line holds a request, a response with its usage, or a streamed event."""
        return self._read(self._unwrap(line, MAX_WRAPPERS))

    def read_if_untyped(self, line: bytes) -> bool:
        """The lines of the other formats have a `type`, or nothing that is read here."""
        try:
            layer = self._layer(line)
        except msgspec.ValidationError:
            return False
        return layer.type is None and self._read(self._with_inner(layer, line, MAX_WRAPPERS))

    def _read(self, found: Unwrapped) -> bool:
        named, time, request, answer, events = "", None, None, None, []
        for layer, data in found:
            if not named and (name := layer.session_id or layer.conversation_id):
                named = intern(str(name))
            if not time and (written := layer.timestamp or layer.time or layer.created or layer.created_at):
                time = seconds(written)
            if request is None and (layer.messages or layer.input or _is_given(layer.contents)):
                request = layer
            if layer.is_event:
                events.append((layer, data))
            elif data and _is_given(layer.usage):
                answer = layer, data
        custom_id = found[0][0].custom_id if found else None
        if self._streams and (request or answer):
            self._end_stream(named)
        if request:
            self._asked[custom_id] = self._request(request, named, time)
            if custom_id in self._answered and not (answer or events):
                self._attach(self._asked.pop(custom_id), self._answered.pop(custom_id))
        call = LoggedCall(model="", tokens=NO_TOKENS, time=time, session=named, tier=(BATCH,) if custom_id else ())
        if events:
            self._read_events(events, call, custom_id)
            return True
        if answer is None:
            return request is not None or self._is_progress(found)
        response = self._response(answer[1])
        if response.usage is None or not response.usage.counts_input:
            return False
        asked = self._asked.pop(custom_id, None)
        if not asked and _is_given(answer[0].tools):
            # OpenAI's Responses API repeats the request's tools and instructions.
            asked = self._request(answer[0], named, time)
        elif custom_id and not asked:
            self._answered[custom_id] = call
        self._enter(response, call, asked)
        return True

    def end_file(self) -> None:
        for session in list(self._streams):
            self._end_stream(session)
        self._asked.pop(None, None)

    def finish(self) -> None:
        self._log.streams_without_usage += sum(identity not in self._log.calls for identity in self._uncounted)

    def _unwrap(self, data: bytes | Raw, depth: int) -> Unwrapped:
        """The object and those that it wraps, outermost first. A body may be JSON, or a stream, inside a string."""
        start = memoryview(data)[:1].tobytes() if depth else b""
        if start == b"{":
            return self._with_inner(self._layer(data), data, depth)
        parts: list[bytes] | list[Raw] = []
        if start == b"[":
            parts = msgspec.json.decode(data, type=list[Raw])
        elif start == b'"':
            parts = _documents_in(msgspec.json.decode(data, type=str))
        return [found for part in parts for found in self._unwrap(part, depth - (start == b"["))]

    def _with_inner(self, layer: _Layer, data: bytes | Raw, depth: int) -> Unwrapped:
        found = [(layer, data)]
        if layer.type in ANTHROPIC_EVENTS and not layer.data:
            return found
        if isinstance(layer.request, _Layer):
            found += self._with_inner(layer.request, ABSENT, depth - 1)
        elif isinstance(layer.request, str) and layer.request.startswith("{"):
            found += self._unwrap(layer.request.encode(), depth - 1)
        requests = layer.request_body, layer.params, layer.body
        answers = layer.response, layer.response_body, layer.result, layer.message
        events = layer.event, layer.events, layer.chunk, layer.chunks, layer.data
        for wrapped in filter(None, (*requests, *answers, *events)):
            found += self._unwrap(wrapped, depth - 1)
        return found

    def _is_progress(self, found: Unwrapped) -> bool:
        """An event of OpenAI's Responses API. The last one holds the whole response, so the others can be left."""
        kinds = [layer.type for layer, _ in found if layer.type and layer.type.startswith("response.")]
        if "response.created" in kinds:
            identities = (layer.id for layer, _ in found if layer.object == "response" and layer.id)
            self._uncounted.update({str(msgspec.json.decode(identity)): None for identity in identities})
        return bool(kinds)

    def _read_events(self, events: Unwrapped, call: LoggedCall, custom_id: str | None) -> None:
        session = call.session
        for layer, data in events:
            piece = read_event(data, is_gemini=layer.is_gemini)
            if session in self._streams and not self._streams[session].stream.goes_on_with(piece):
                self._end_stream(session)
            if session not in self._streams:
                if not (piece.response.id or piece.response.usage or layer.is_gemini):
                    continue
                # The chunks of responses that stream at the same time alternate.
                self._streams[session] = self._uncounted.pop(piece.response.id or "", None) or _Streaming(
                    Stream(), msgspec.structs.replace(call), self._asked.pop(custom_id, None)
                )
            self._streams[session].stream.add(piece)
            if piece.is_last:
                self._end_stream(session)

    def _end_stream(self, session: str) -> None:
        if streaming := self._streams.pop(session, None):
            response = streaming.stream.response
            if response.usage and response.usage.counts_input:
                streaming.call.unfinished = not streaming.stream.has_final_counts
                self._enter(response, streaming.call, streaming.asked)
            elif response.id:
                self._uncounted[response.id] = streaming

    def _enter(self, response: Response, call: LoggedCall, asked: _Asked | None) -> None:
        if known := self._log.calls.get(response.id or ""):
            call.session = known.session
            if asked:
                call.toolset, call.prompt = asked.toolset, asked.prompt
        elif asked:
            call.model = response.model or ""
            self._attach(asked, call)
        call.session = call.session or self._new_session()
        record(response, call, self._log)

    def _request(self, request: _Layer, named: str, time: float | None) -> _Asked:
        written = _messages_of(request)
        turns = self._conversations.turns(written)
        leading = next((index for index, turn in enumerate(turns) if turn.role not in SYSTEM_ROLES), len(turns))
        config = request.config if isinstance(request.config, _Config) else _Config()
        gemini = request.system_instruction, request.camel_system_instruction, config.system_instruction
        system = [*filter(_is_given, (request.system, request.instructions, *gemini)), *written[:leading]]
        key = hash(tuple(map(bytes, system)))
        prompt, is_marked = self._prompts.get(key) or remember(self._prompts, key, self._prompt(system))
        opening = text_of(msgspec.json.decode(written[leading])) if len(turns) == leading + 1 else ""
        messages = Messages(turns[leading:], opening, self._log.calls.get(request.previous_response_id or ""))
        tools = next(map(bytes, filter(_is_given, (request.tools, request.functions, config.tools))), b"[]")
        return _Asked(request.model or "", toolset_of(tools, self._log), prompt, is_marked, messages, named, time)

    def _prompt(self, system: list[Raw]) -> tuple[LoggedPrompt | None, bool]:
        text = "".join([text_of(msgspec.json.decode(part)) for part in system])
        return self._log.prompt(text), any(marker in part for part in map(bytes, system) for marker in _MARKERS)

    def _attach(self, asked: _Asked, call: LoggedCall) -> None:
        call.toolset, call.prompt = asked.toolset, asked.prompt
        call.model = call.model or asked.model
        call.session = call.session or asked.session
        call.time = call.time or asked.time
        call.comparison = comparison = self._conversations.compare(call, asked.messages)
        comparison.marks_system = asked.marks_system
        if not call.session and comparison.previous and comparison.continues:
            call.session = comparison.previous.session

    def _new_session(self) -> str:
        self._sessions += 1
        return f"conversation {self._sessions}"


def _messages_of(request: _Layer) -> list[Raw]:
    if _is_given(request.contents):
        is_list = _starts_with(request.contents, b"[")
        return msgspec.json.decode(request.contents, type=list[Raw]) if is_list else [request.contents]
    given = request.messages or request.input or []
    return [Raw(msgspec.json.encode(given))] if isinstance(given, str) else given


def _documents_in(text: str) -> list[bytes]:
    """A JSON object, or the data of server-sent events."""
    return [text.encode()] if text.startswith("{") else _STREAMED_DATA.findall(text.encode())


def _starts_with(data: bytes | Raw, start: bytes) -> bool:
    return memoryview(data)[: len(start)].tobytes() == start


def _is_given(value: Raw) -> bool:
    return bool(value) and value != _NULL
