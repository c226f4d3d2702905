"""OpenTelemetry spans in OTLP JSON, with the attributes of the GenAI conventions."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from sys import intern

import msgspec
from msgspec import Raw, Struct

from promptlint.model import Json
from promptlint.usage.formats.claude_code import AGENT
from promptlint.usage.formats.response import ABSENT, seconds, tier_of, toolset_of
from promptlint.usage.log import Boundary, LoggedCall, TokenCount, Tokens, UsageLog

# The present name first, then those that instrumentation used before.
INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
READ = ("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens")
WRITE = (
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
)
WRITE_1H = ("anthropic.usage.cache_creation.ephemeral_1h_input_tokens",)
# The Anthropic SDK records server-side compaction apart, without saying how much of it was cached.
SUMMARY_INPUT = ("anthropic.usage.compaction.input_tokens",)
SUMMARY_OUTPUT = ("anthropic.usage.compaction.output_tokens",)
# Claude Code's own spans. Their input leaves out what was cached.
BARE_COUNTS = ("input_tokens", "cache_read_tokens", "cache_creation_tokens", "output_tokens")
CLAUDE_CODE_PREFIX = "claude_code."
TIER = ("anthropic.response.service_tier", "openai.response.service_tier", "gen_ai.openai.response.service_tier")
FINISH = ("gen_ai.response.finish_reasons", "anthropic.message.stop_reason", "stop_reason")
# The reasons for which a response ends without having called a tool.
PLAIN_ENDINGS = frozenset({"stop", "end_turn", "stop_sequence", "length", "max_tokens", "content_filter", "refusal"})


class _Attribute(Struct):
    key: str
    value: Raw = ABSENT


class _Span(Struct, rename="camel"):
    name: str = ""
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = None
    start_time_unix_nano: str | int = 0
    attributes: list[_Attribute] = []


class _Scope(Struct):
    spans: list[_Span] = []


class _Resource(Struct, rename="camel"):
    scope_spans: list[_Scope] = []


class _Attributes:
    """Each value is decoded only when it is asked for, as most of a span's bytes are messages."""

    def __init__(self, span: _Span) -> None:
        self.written = {attribute.key: attribute.value for attribute in span.attributes if attribute.value}

    def get(self, *keys: str) -> Json:
        for key in keys:
            if key in self.written:
                return _plain(msgspec.json.decode(self.written[key]))
        return None

    def text(self, *keys: str) -> str:
        return intern(str(self.get(*keys) or ""))

    def count(self, keys: tuple[str, ...]) -> int:
        count: int = msgspec.convert(self.get(*keys) or 0, TokenCount, strict=False)
        return count

    def objects(self, key: str) -> list[dict[str, Json]] | None:
        """A list that is either structured or JSON inside a string. None if it is absent or was cut short."""
        value = self.get(key)
        try:
            value = msgspec.json.decode(value) if isinstance(value, str) else value
        except msgspec.DecodeError:
            return None
        return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else None


class SpanReader:
    def __init__(self, log: UsageLog) -> None:
        self._log = log
        self._decode = msgspec.json.Decoder(list[_Resource]).decode
        # A span goes by the hash of its ids, since one entry is kept for every span in the log.
        self._parents: dict[int, int] = {}
        self._billed: dict[int, tuple[str | None, LoggedCall]] = {}
        self._summaries: dict[int, Tokens] = {}
        self._conversations: dict[str, str] = {}
        self._claude_code_traces: set[str] = set()
        self._tool_runs: dict[int, tuple[str, float, str, str]] = {}

    def read(self, resource_spans: Raw) -> None:
        for resource in self._decode(resource_spans):
            for scope in resource.scope_spans:
                for span in scope.spans:
                    self._span(span)

    def finish(self) -> None:
        """A trace's spans can be in any order and any file, so they are only related to each other at the end."""
        self._drop_sums()
        calls = {key: call for key, (identity, call) in self._billed.items() if self._log.add(identity, call) is call}
        self._name_hidden_tool_calls(sorted(calls.values(), key=lambda call: call.time or 0))
        for call in calls.values():
            call.session = self._conversations.get(call.session, call.session)
        self._log.agents |= {self._conversations.get(trace, trace): AGENT for trace in self._claude_code_traces}
        for key, tokens in self._summaries.items():
            if key in calls:
                self._add_summary(calls[key], tokens)

    def _add_summary(self, call: LoggedCall, tokens: Tokens) -> None:
        thread = f"{call.thread} compaction"
        summary = LoggedCall(
            model=call.model, tokens=tokens, time=call.time, session=call.session, thread=thread, is_summary=True
        )
        self._log.add(None, summary)
        self._log.summaries_without_cache_counts += 1
        if call.time:
            self._log.boundaries.add(Boundary(call.session, call.thread, call.time, "server"))

    def _span(self, span: _Span) -> None:
        trace, key = span.trace_id, hash((span.trace_id, span.span_id))
        if span.parent_span_id:
            self._parents[key] = hash((trace, span.parent_span_id))
        is_claude_code = span.name.startswith(CLAUDE_CODE_PREFIX)
        if not (is_claude_code or any(attribute.key.startswith("gen_ai.") for attribute in span.attributes)):
            return
        attributes, trace = _Attributes(span), intern(trace)
        time = seconds(msgspec.convert(span.start_time_unix_nano, int, strict=False) / 1e9)
        conversation = attributes.text("gen_ai.conversation.id", "session.id")
        if conversation:
            self._conversations.setdefault(trace, conversation)
        if is_claude_code:
            self._claude_code_traces.add(trace)
        if span.name == f"{CLAUDE_CODE_PREFIX}tool" or attributes.get("gen_ai.operation.name") == "execute_tool":
            name = attributes.text("gen_ai.tool.name", "tool_name")
            call_id = attributes.get("gen_ai.tool.call.id", "tool_use_id")
            self._tool_runs[key] = trace, time or 0, str(call_id or span.span_id), name
        elif any(name in attributes.written for name in (*INPUT, *OUTPUT, BARE_COUNTS[0])):
            response_id = attributes.get("gen_ai.response.id", "request_id")
            key = key if span.span_id else len(self._billed)
            self._billed[key] = response_id and str(response_id), self._call(attributes, trace, time)
            if SUMMARY_INPUT[0] in attributes.written:
                self._summaries[key] = Tokens(attributes.count(SUMMARY_INPUT), output=attributes.count(SUMMARY_OUTPUT))

    def _tokens(self, attributes: _Attributes) -> Tokens:
        if any(name in attributes.written for name in INPUT + OUTPUT):
            return self._log.split_input(*map(attributes.count, (INPUT, READ, WRITE, WRITE_1H, OUTPUT)))
        uncached, read, written, output = (attributes.count((name,)) for name in BARE_COUNTS)
        return Tokens(uncached, read, written, 0, output)

    def _call(self, attributes: _Attributes, trace: str, time: float | None) -> LoggedCall:
        model = attributes.text("gen_ai.response.model", "gen_ai.request.model", "model")
        output = attributes.objects("gen_ai.output.messages")
        endings = attributes.get(*FINISH) or [None]
        ended_plainly = all(str(ending).lower() in PLAIN_ENDINGS for ending in _listed(endings))
        tools = attributes.objects("gen_ai.tool.definitions")
        return LoggedCall(
            model=model,
            tokens=self._tokens(attributes),
            time=time,
            session=trace,
            thread=attributes.text("gen_ai.agent.name", "agent_id"),
            tier=tier_of(attributes.text(*TIER) or None, attributes.text("speed")),
            tool_calls=tuple(
                (str(part.get("id") or index), intern(str(part.get("name"))))
                for index, part in enumerate(_parts(output or ()))
                if part.get("type") in ("tool_call", "server_tool_call")
            ),
            hides_tool_calls=not output and not ended_plainly,
            toolset=None if tools is None else toolset_of(msgspec.json.encode(tools), self._log),
            prompt=self._log.prompt(_system_text(attributes)),
        )

    def _drop_sums(self) -> None:
        """An agent's span repeats the usage of the requests under it."""
        nearest: dict[int, int | None] = {}
        sums = set()
        for key, (_, call) in self._billed.items():
            ancestor = self._billed_ancestor(key, nearest)
            if ancestor is None or ancestor == key:
                continue
            sums.add(ancestor)
            outer = self._billed[ancestor][1]
            call.toolset, call.prompt = call.toolset or outer.toolset, call.prompt or outer.prompt
            # Two layers of instrumentation around one request each record what the other leaves out.
            if call.hides_tool_calls and (outer.tokens.input, outer.tokens.output) == (
                call.tokens.input,
                call.tokens.output,
            ):
                call.tool_calls, call.hides_tool_calls = outer.tool_calls, outer.hides_tool_calls
        for key in sums:
            del self._billed[key]

    def _billed_ancestor(self, key: int, nearest: dict[int, int | None]) -> int | None:
        passed = []
        step = self._parents.get(key)
        while step is not None and step not in self._billed and step not in nearest:
            nearest[step] = None
            passed.append(step)
            step = self._parents.get(step)
        found = None if step is None else nearest.get(step, step)
        nearest.update(dict.fromkeys(passed, found))
        return found

    def _name_hidden_tool_calls(self, calls: list[LoggedCall]) -> None:
        """Where messages are not recorded, a tool's own span tells what the request before it called."""
        by_trace: dict[str, list[LoggedCall]] = {}
        for call in calls:
            by_trace.setdefault(call.session, []).append(call)
        named = []
        for trace, time, call_id, name in self._tool_runs.values():
            if in_trace := by_trace.get(trace):
                before = bisect_right(in_trace, time, key=lambda call: call.time or 0)
                caller = in_trace[max(before - 1, 0)]
                if caller.hides_tool_calls or not caller.tool_calls:
                    named.append((caller, (call_id, name)))
        for caller, tool_call in named:
            caller.tool_calls += () if tool_call in caller.tool_calls else (tool_call,)
        # In a trace that has spans for its tools, a request that none follows called none.
        for trace in {run[0] for run in self._tool_runs.values()}:
            for call in by_trace.get(trace, ()):
                call.hides_tool_calls = False


def _plain(value: Json) -> Json:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict) or not value:
        return None
    kind, inner = next(iter(value.items()))
    if not isinstance(inner, dict):
        return inner
    items = _listed(inner.get("values", []))
    if kind == "kvlistValue":
        return {str(item.get("key")): _plain(item.get("value")) for item in items if isinstance(item, dict)}
    return [_plain(item) for item in items] if kind == "arrayValue" else inner


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _parts(messages: Iterable[dict[str, Json]]) -> Iterator[dict[str, Json]]:
    return (part for message in messages for part in _listed(message.get("parts")) if isinstance(part, dict))


def _system_text(attributes: _Attributes) -> str:
    parts = attributes.objects("gen_ai.system_instructions")
    if parts is None:
        first = (attributes.objects("gen_ai.input.messages") or [])[:1]
        parts = list(_parts([message for message in first if message.get("role") in ("system", "developer")]))
    return "".join([str(part.get("content") or "") for part in parts])
