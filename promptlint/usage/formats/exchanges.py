"""JSON Lines of requests and responses: together on a line, one after the other, or in the files of a batch."""

from sys import intern

import msgspec
from msgspec import Raw, Struct

from promptlint.model import Json
from promptlint.project.cache import digest
from promptlint.usage.formats.response import ABSENT, BATCH, Response, record, seconds, toolset_of
from promptlint.usage.log import LoggedCall, LoggedToolset, Tokens, UsageLog, fingerprint

MAX_WRAPPERS = 4


class _Layer(Struct):
    """A request, a response, or what a logger wrapped around them."""

    request: Raw = ABSENT
    response: Raw = ABSENT
    request_body: Raw = ABSENT
    response_body: Raw = ABSENT
    body: Raw = ABSENT
    params: Raw = ABSENT
    result: Raw = ABSENT
    message: Raw = ABSENT
    custom_id: str | None = None
    session_id: str | int | None = None
    conversation_id: str | int | None = None
    timestamp: str | float | None = None
    time: str | float | None = None
    created: str | float | None = None
    created_at: str | float | None = None
    model: str | None = None
    usage: Raw = ABSENT
    messages: list[Raw] | None = None
    input: list[Raw] | str | None = None
    system: Raw = ABSENT
    instructions: Raw = ABSENT
    tools: Raw = ABSENT
    functions: Raw = ABSENT
    previous_response_id: str | None = None


class _Turn(Struct):
    role: str = ""
    content: Raw = ABSENT


class _Asked(Struct, gc=False):
    """What is kept of a request until its response comes."""

    model: str
    toolset: LoggedToolset
    system: str
    session: str
    time: float | None


class ExchangeReader:
    def __init__(self, log: UsageLog) -> None:
        self._log = log
        self._layer = msgspec.json.Decoder(_Layer).decode
        self._asked: dict[str | None, _Asked] = {}
        self._answered: dict[str, LoggedCall] = {}
        self._session_of_opening: dict[str, str] = {}
        self._conversations = 0

    def read(self, line: bytes) -> bool:
        """Whether the line holds a request, or a response with its usage."""
        found = self._unwrap(line, MAX_WRAPPERS)
        layers = [layer for layer, _ in found]
        if not layers:
            return False
        custom_id = layers[0].custom_id
        named = next((str(name) for layer in layers if (name := layer.session_id or layer.conversation_id)), "")
        times = (seconds(layer.timestamp or layer.time or layer.created or layer.created_at) for layer in layers)
        time = next(filter(None, times), None)
        request = next((layer for layer in layers if layer.messages or layer.input), None)
        answer = next(((layer, data) for layer, data in reversed(found) if _is_given(layer.usage)), None)
        if request:
            self._asked[custom_id] = self._request(request, named, time)
            if custom_id in self._answered and not answer:
                _attach(self._asked.pop(custom_id), self._answered.pop(custom_id))
        if answer is None:
            return request is not None
        response = msgspec.json.decode(answer[1], type=Response, strict=False)
        if response.usage is None or (response.usage.input_tokens is None and response.usage.prompt_tokens is None):
            return False
        call = LoggedCall(
            model="", tokens=Tokens(), time=time, session=intern(named), tier=(BATCH,) if custom_id else ()
        )
        if custom_id in self._asked:
            _attach(self._asked.pop(custom_id), call)
        elif _is_given(answer[0].tools):
            # OpenAI's Responses API repeats the request's tools and instructions.
            _attach(self._request(answer[0], named, time), call)
        elif custom_id:
            self._answered[custom_id] = call
        call.session = call.session or self._new_session()
        record(response, call, self._log)
        return True

    def end_file(self) -> None:
        self._asked.pop(None, None)

    def _unwrap(self, data: bytes | Raw, depth: int) -> list[tuple[_Layer, bytes | Raw]]:
        """The object and those that it wraps, outermost first. A body may be JSON inside a string."""
        if _starts_with(data, b'"{'):
            data = msgspec.json.decode(data, type=str).encode()
        if depth == 0 or not _starts_with(data, b"{"):
            return []
        layer = self._layer(data)
        requests = layer.request, layer.request_body, layer.params, layer.body
        inner = (*requests, layer.response, layer.response_body, layer.result, layer.message)
        return [(layer, data), *(found for wrapped in inner if wrapped for found in self._unwrap(wrapped, depth - 1))]

    def _request(self, request: _Layer, named: str, time: float | None) -> _Asked:
        turns = request.messages or request.input or []
        system = _text(request.system) or _text(request.instructions)
        opening, is_first = turns if isinstance(turns, str) else "", True
        for index, written in enumerate(() if isinstance(turns, str) else turns):
            turn = msgspec.json.decode(written, type=_Turn)
            if turn.role not in ("system", "developer"):
                later = (msgspec.json.decode(later_turn, type=_Turn).role for later_turn in turns[index + 1 :])
                opening, is_first = _text(turn.content), all(role == "user" for role in later)
                break
            system = system or _text(turn.content)
        system = intern(fingerprint(system))
        if earlier := self._log.calls.get(request.previous_response_id or ""):
            named = named or earlier.session
        if not named:
            # With no id to go by, a request continues the last conversation that opened with the same message.
            key = digest(system, opening)
            if is_first or key not in self._session_of_opening:
                self._session_of_opening[key] = self._new_session()
            named = self._session_of_opening[key]
        tools = next((bytes(given) for given in (request.tools, request.functions) if _is_given(given)), b"[]")
        return _Asked(request.model or "", toolset_of(tools, self._log), system, intern(named), time)

    def _new_session(self) -> str:
        self._conversations += 1
        return f"conversation {self._conversations}"


def _attach(asked: _Asked, call: LoggedCall) -> None:
    call.toolset, call.system = asked.toolset, asked.system
    call.model = call.model or asked.model
    call.session = call.session or asked.session
    call.time = call.time or asked.time


def _starts_with(data: bytes | Raw, start: bytes) -> bool:
    return memoryview(data)[: len(start)].tobytes() == start


def _is_given(value: Raw) -> bool:
    return bool(value) and not _starts_with(value, b"null")


def _text(content: Raw) -> str:
    """That of a string or of a list of blocks, which a moving cache marker does not change."""
    value: Json = msgspec.json.decode(content) if content else ""
    if isinstance(value, list):
        return "".join([str(block.get("text", "")) for block in value if isinstance(block, dict)])
    return value if isinstance(value, str) else ""
