"""Codex rollouts, Gemini's responses, streamed events and Claude Code's spans."""

import json

import pytest
from logs import SONNET, chat, exchange, iso, lines, message, otlp, span, tokens, tool_calls, usage
from pytest import approx
from samples import tool

from promptlint.usage.reader import zstd


def item(kind, at=0, **payload):
    return {"timestamp": iso(at), "type": kind, "payload": payload}


def opening(name, **about):
    return [item("session_meta", id=name, cwd="/shop", **about), item("turn_context", model="gpt-6.1-sol")]


def counts(given, cached=0, output=0):
    return {"input_tokens": given, "cached_input_tokens": cached, "output_tokens": output}


def token_count(at, total, last):
    return item("event_msg", at, type="token_count", info={"total_token_usage": total, "last_token_usage": last})


FIRST, SECOND, BOTH = counts(1000, 0, 10), counts(1500, 1000, 20), counts(2500, 1000, 30)
OLDER_FORM = [
    item("event_msg", type="token_count", info=None),
    item("response_item", type="function_call", name="shell", call_id="c1"),
    token_count(1, FIRST, FIRST),
    item("response_item", type="function_call_output", call_id="c1", output="x" * 2000),
    token_count(2, FIRST, FIRST),
    token_count(3, BOTH, SECOND),
]


def test_codex_counts_only_when_its_total_moves(scratch):
    compaction = [token_count(4, BOTH, counts(0)), item("compacted", 4), item("world_state", type="new")]
    document = usage(scratch, [*opening("a"), *OLDER_FORM, *compaction])
    assert (tokens(document), document["skipped_lines"], document["totals"]["compactions"]) == (
        [1500, 1000, 0, 30],
        0,
        1,
    )
    assert [(entry["name"], entry["result_tokens"]) for entry in document["tools"]] == [("shell", 490)]
    assert [(entry["id"], entry["folder"]) for entry in document["sessions"]] == [("a", "/shop")]
    only_totals = [token_count(1, FIRST, None), token_count(2, BOTH, None)]
    assert tokens(usage(scratch, [*opening("a"), *only_totals])) == tokens(document)


@pytest.mark.parametrize("order", [1, -1])
def test_codex_writes_both_forms_and_is_billed_once(scratch, order):
    records = [item("token_usage_record", response_id=f"r{n}", usage=used) for n, used in enumerate((FIRST, SECOND))]
    pairs = zip(records, (token_count(1, FIRST, FIRST), token_count(2, BOTH, SECOND)), strict=True)
    document = usage(scratch, [*opening("a"), *(line for pair in pairs for line in pair[::order]), records[0]])
    assert (document["totals"]["requests"], tokens(document)) == (2, [1500, 1000, 0, 30])


def test_a_codex_fork_replays_its_parent(scratch, monkeypatch):
    own = token_count(9, counts(4500, 1000, 30), counts(2000))
    replay = [line | {"timestamp": iso(8)} for line in OLDER_FORM]
    fork = [*opening("b", forked_from_id="a"), *opening("a"), *replay, own]
    scratch.write({"codex/archived_sessions/rollout-b.jsonl.zst": zstd.compress(lines(fork))})
    for name in "ac":
        scratch.write({f"codex/sessions/2026/12/01/rollout-{name}.jsonl": lines([*opening(name), *OLDER_FORM])})
    monkeypatch.setenv("CODEX_HOME", str(scratch.path / "codex"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch.path / "none"))
    sessions = scratch.run("usage", "--output-format", "json").json["sessions"]
    assert {entry["id"]: entry["requests"] for entry in sessions} == {"a": 2, "b": 1, "c": 2}
    outcome = scratch.write({"broken.jsonl.zst": "no frame"}).run("usage", "broken.jsonl.zst")
    assert outcome.code == 2 and "broken.jsonl.zst" in outcome.err


def test_gemini_bills_thinking_as_output(scratch):
    rest = {
        "modelVersion": "gemini-3.1-pro-preview",
        "candidates": [{"content": {"parts": [{"functionCall": {"name": "find"}}]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": 9000,
            "cachedContentTokenCount": 5000,
            "candidatesTokenCount": 10,
            "thoughtsTokenCount": 90,
        },
    }
    sdk = {
        "model_version": "gemini-3.1-pro-preview",
        "candidates": [{"content": {"parts": [{"text": "hi", "function_call": None}]}, "finish_reason": "STOP"}],
        "usage_metadata": {
            "prompt_token_count": 9600,
            "cached_content_token_count": 9000,
            "thoughts_token_count": None,
        },
    }
    question = {"role": "user", "parts": [{"text": "hi"}]}
    later = [question, {"role": "model", "parts": []}, {"parts": [{"function_response": {"name": "find"}}]}]
    config = {"tools": [{"function_declarations": [{"name": name, "parameters": {}} for name in ("find", "refund")]}]}
    records = [{"request": {"contents": "hi", "config": config}, "response": rest}]
    document = usage(scratch, [*records, {"request": {"contents": later, "config": config}, "response": sdk}])
    assert (tokens(document), tool_calls(document)) == ([4600, 14_000, 0, 100], {"find": 1, "refund": 0})
    assert (document["tools"][0]["result_tokens"], len(document["sessions"])) == (500, 1)
    assert document["totals"]["cost_usd_by_rate"]["output"] == approx(100 * 12 / 1e6)
    assert usage(scratch, [rest, rest])["totals"]["requests"] == 2
    used = {"total_input_tokens": 900, "total_cached_tokens": 400, "total_output_tokens": 5, "total_thought_tokens": 7}
    assert tokens(usage(scratch, [{"id": "i", "model": "gemini-4-neon", "usage": used}])) == [500, 400, 0, 12]


def anthropic_events(number):
    return [
        {"type": "message_start", "message": message(number, uncached=100, read=900, output=1) | {"content": []}},
        {"type": "content_block_start", "content_block": {"type": "tool_use", "id": "t", "name": "find"}},
        {"type": "ping"},
        {"type": "content_block_delta", "delta": {"type": "input_json_delta", "partial_json": "{}"}},
        {"type": "message_delta", "usage": {"output_tokens": 40, "input_tokens": None}},
        {"type": "message_stop"},
    ]


def chat_events(number):
    frame = {"id": f"c{number}", "object": "chat.completion.chunk", "model": "gpt-5.5", "usage": None}
    parts = [{"id": "t", "function": {"name": "find"}}, {"function": {"arguments": "{}"}}]
    used = {"prompt_tokens": 1000, "completion_tokens": 40, "prompt_tokens_details": {"cached_tokens": 900}}
    return [*(frame | {"choices": [{"delta": {"tool_calls": [part]}}]} for part in parts), frame | {"usage": used}]


def responses_events(number):
    frame = {"id": f"r{number}", "object": "response", "model": "gpt-5.5", "usage": None}
    used = {"input_tokens": 1000, "output_tokens": 40, "input_tokens_details": {"cached_tokens": 900}}
    whole = frame | {"usage": used, "output": [{"type": "function_call", "name": "find"}]}
    return [
        {"type": "response.created", "response": frame},
        {"type": "response.output_text.delta", "delta": "hi"},
        {"type": "response.completed", "response": whole},
    ]


def gemini_events(number):
    def chunk(output, **candidate):
        used = {"promptTokenCount": 1000, "cachedContentTokenCount": 900, "candidatesTokenCount": output}
        return {"modelVersion": "gemini-4-neon", "candidates": [candidate], "usageMetadata": used}

    return [chunk(5, content={"parts": [{"functionCall": {"name": "find"}}]}), chunk(40, finishReason="STOP")]


def server_sent(events):
    return "".join(f"event: x\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events) + "data: [DONE]\n\n"


@pytest.mark.parametrize("events_of", [anthropic_events, chat_events, responses_events, gemini_events])
def test_a_stream_is_one_request_however_it_is_logged(scratch, events_of):
    streams, request = [events_of(1), events_of(2)], exchange(1, [tool("find")])["request"]
    for log in (
        [event for events in streams for event in events],
        [{"session_id": "s", "event": event} for events in streams for event in events],
        [line for events in streams for line in (request, *events)],
        [{"request": request, "response": events} for events in streams],
        [{"request": request, "response": server_sent(events)} for events in streams],
        "".join(map(server_sent, streams)).encode(),
    ):
        document = usage(scratch, log)
        assert (tokens(document), tool_calls(document)) == ([200, 1800, 0, 80], {"find": 2})
        assert (document["totals"]["requests"], document["skipped_lines"], document["notes"]) == (2, 0, [])


def test_streams_that_alternate_or_break_off(scratch):
    alternating = usage(scratch, [event for pair in zip(chat_events(1), chat_events(2), strict=True) for event in pair])
    assert (tokens(alternating), tool_calls(alternating), alternating["notes"]) == ([200, 1800, 0, 80], {"find": 2}, [])
    document = usage(scratch, [*anthropic_events(1)[:2], *chat_events(2)[:2], *responses_events(3)[:2]])
    assert (tokens(document), document["totals"]["at_least"]) == ([100, 900, 0, 1], True)
    assert "output is a lower bound" in document["notes"][0] and "2 streamed responses" in document["notes"][1]


def test_the_sum_that_ends_a_headless_run_is_not_billed_again(scratch):
    response = message(1, uncached=100)
    records = [{"type": "assistant", "message": response}, {"type": "result", "usage": response["usage"]}]
    assert tokens(usage(scratch, records)) == [100, 0, 0, 0]


def test_claude_codes_own_spans(scratch):
    def own(number, name, **attributes):
        return span(number, attributes | {"session.id": "s"}, at=number, prefix="") | {"name": f"claude_code.{name}"}

    first = own(1, "llm_request", model=SONNET, input_tokens=9000, cache_creation_tokens=2000, output_tokens=10)
    second = own(3, "llm_request", model=SONNET, input_tokens=9500, cache_read_tokens=2000)
    document = usage(scratch, [otlp(first, own(2, "tool", tool_name="Read"), own(4, "tool.execution"), second)])
    assert (tokens(document), document["sessions"][0]["id"]) == ([18_500, 2000, 2000, 10], "s")
    assert [(entry["name"], entry["calls"], entry["result_tokens"]) for entry in document["tools"]] == [
        ("Read", 1, 490)
    ]


def test_compaction_that_a_span_records_apart(scratch):
    sent = span(1, chat(1000))
    sent["attributes"] += span(1, {"input_tokens": 99_000, "output_tokens": 200}, prefix="anthropic.usage.compaction.")[
        "attributes"
    ]
    document = usage(scratch, [otlp(sent), otlp(sent)])
    assert (tokens(document), document["totals"]["compactions"]) == ([100_000, 0, 0, 200], 1)


@pytest.mark.parametrize(
    ("model", "cost"), [("gpt-6.2-sol", 0.03 * 2.5 + 0.07 * 4), ("gpt-6.1-terra", 0.03 * 1.25 + 0.07 * 2.5)]
)
def test_twelve_hour_writes(scratch, model, cost):
    details = {"cache_write_tokens": 100_000, "cache_write_tokens_details": {"ttl_12h_tokens": 70_000}}
    response = {
        "timestamp": iso(0),
        "model": model,
        "usage": {"input_tokens": 100_000, "input_tokens_details": details},
    }
    totals = usage(scratch, [response])["totals"]
    assert (totals["cost_usd"], totals["cache_write_12h_tokens"], totals["cache_write_1h_tokens"]) == (
        approx(cost),
        70_000,
        0,
    )
