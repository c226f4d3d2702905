"""`promptlint usage`. On claude-sonnet-4-6 a million tokens cost $3, read $0.30, written $3.75 and output $15."""

import gzip
import json
import random
import tracemalloc

import pytest
from logs import SONNET, boundary, chat, exchange, iso, lines, message, otlp, span, tokens, tool_calls, turn, usage
from pytest import approx
from samples import tool

from promptlint.usage import reader as logs
from promptlint.usage.formats.claude_code import TranscriptReader

MILLION = 1_000_000


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))


def test_each_kind_of_token_has_its_own_rate(scratch):
    split = {"ephemeral_5m_input_tokens": 3000, "ephemeral_1h_input_tokens": 1000}
    document = usage(scratch, [turn(1, uncached=1000, read=100_000, write=4000, output=200, cache_creation=split)])
    assert tokens(document) == [1000, 100_000, 4000, 200]
    by_rate = {"uncached": 0.003, "cache_read": 0.03, "cache_write": 0.01125 + 0.006, "output": 0.003}
    assert document["totals"]["cost_usd_by_rate"] == approx(by_rate)
    assert document["totals"]["cost_usd"] == approx(sum(by_rate.values()))
    assert document["totals"]["full_rate_cost_usd"] == approx(0.315 + 0.003)


@pytest.mark.parametrize("line", [{"requestId": "req_1"}, {}])
def test_lines_of_one_response_are_one_request(scratch, line):
    parts = [{"output": 9, "calls": ["Read"]}, {"output": 159}, {"output": 9, "calls": ["Edit"]}]
    document = usage(scratch, [turn(1, line=line, **part) for part in parts])
    assert (document["totals"]["requests"], tokens(document)[3], tool_calls(document)) == (
        1,
        159,
        {"Edit": 1, "Read": 1},
    )


def test_what_a_fork_copies_is_billed_once(scratch):
    def history(session):
        return [turn(1, 0, session, uncached=10, calls=["Read"]), boundary(5, session)]

    scratch.write({"logs/a.jsonl": lines(history("a")), "logs/b.jsonl": lines([*history("b"), turn(2, 9, "b")])})
    totals = scratch.run("usage", "logs", "logs/a.jsonl", "--output-format", "json").json["totals"]
    assert [totals[key] for key in ("requests", "uncached_input_tokens", "tool_calls", "compactions")] == [2, 10, 1, 1]


def test_placeholders_are_free_and_advisors_are_not(scratch):
    advisor = {"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": MILLION, "output_tokens": 0}
    answer = turn(2, uncached=1000, iterations=[{"type": "message", "input_tokens": 1000}, advisor])
    document = usage(scratch, [turn(1, model="<synthetic>"), answer, answer])
    assert {each["model"]: each["cost_usd"] for each in document["models"]} == {"claude-opus-4-6": 5, SONNET: 0.003}
    assert document["skipped_lines"] == 0


@pytest.mark.parametrize(
    ("response", "cost"),
    [
        ({"service_tier": "batch"}, 0.15),
        ({"inference_geo": "us"}, 0.33),
        ({"model": "claude-haiku-5-5"}, 0.01),
        ({"model": "claude-haiku-5-5", "uncached": 200_000}, 0.1),
    ],
)
def test_tier_and_length_choose_the_rate(scratch, response, cost):
    record = turn(1, 30 * 86_400, **{"uncached": 100_000, **response})
    assert usage(scratch, [record])["totals"]["cost_usd"] == approx(cost)


def test_price_is_that_of_the_day(scratch):
    days = [turn(day, day * 86_400, model="gemini-3.8-flash", uncached=100_000) for day in (30, 31)]
    assert [each["cost_usd"] for each in usage(scratch, days)["days"]] == approx([0.075, 0.15])
    assert usage(scratch, days, "--since", "2027-01-01")["totals"]["cost_usd"] == approx(0.15)
    assert usage(scratch, days, "--until", "2026-12-31")["totals"]["cost_usd"] == approx(0.075)


def test_unpriced_model_is_named_and_never_free(scratch):
    unknown = turn(1, model="house-model", uncached=500)
    document = usage(scratch, [unknown])
    assert (document["totals"]["cost_usd"], document["unpriced_models"]) == (None, ["house-model"])
    usage(scratch, [unknown, turn(2, uncached=MILLION)])
    text = scratch.run("usage", "log.jsonl").out
    assert "at least $3.00" in text and "No price is known for house-model (1 request)" in text
    scratch.write({"promptlint.toml": f'models.house-model.like = "{SONNET}"'})
    assert usage(scratch, [unknown])["totals"]["cost_usd"] == approx(0.0015)


def test_bad_lines_are_skipped_and_counted(scratch):
    bad = [{"level": "info"}, 7, turn(2, uncached=-5), turn(3, uncached="many"), {"resourceSpans": 1}]
    data = lines([turn(1, uncached=10), *bad]) + b"\n\xff\n" + b'{"request":' * 100_000 + b"\n" + lines([turn(4)])[:90]
    document = usage(scratch, data)
    assert (document["totals"]["requests"], document["skipped_lines"]) == (1, 8)


def test_overlong_line_is_skipped(scratch, monkeypatch):
    monkeypatch.setattr(logs, "MAX_RECORD_BYTES", 1000)
    document = usage(scratch, [turn(1), turn(2, line={"padding": "x" * 5000}), turn(3)])
    assert (document["totals"]["requests"], document["skipped_lines"]) == (2, 1)


def test_log_as_people_save_it(scratch):
    records = [turn(1, uncached=10, line={"text": "half a character: \ud83d"}), turn(2, uncached=5)]
    indented = "\n".join(json.dumps(each, indent=2) for each in records).encode()
    for data in (
        b"\xef\xbb\xbf" + lines(records).replace(b"\n", b"\r\n"),
        json.dumps([records[1], turn(1, uncached=10)]).encode(),
        indented,
    ):
        document = usage(scratch, data)
        assert (tokens(document)[0], document["skipped_lines"]) == (15, 0)
    scratch.write(
        {"log.jsonl.gz": gzip.compress(lines(records)), "wide.jsonl": lines(records).decode().encode("utf-16")}
    )
    assert "2 requests" in scratch.run("usage", "log.jsonl.gz").out
    assert "UTF-16" in scratch.run("usage", "wide.jsonl").err


def test_refusals(scratch):
    scratch.write({"notes.jsonl": "hello\n", "log.jsonl": lines([turn(1)])})
    for arguments, cause in (
        (["missing.jsonl"], "no such log"),
        (["notes.jsonl"], "no billed request"),
        (["log.jsonl", "-o", "log.jsonl"], "would overwrite"),
        ([], "no Claude Code transcripts"),
    ):
        outcome = scratch.run("usage", *arguments)
        assert outcome.code == 2 and cause in outcome.err


def test_default_is_the_configured_logs_then_claude_codes(scratch):
    scratch.write({"../home/projects/-work/s1.jsonl": lines([turn(1)]), "logs/a.jsonl": lines([turn(1), turn(2)])})
    assert scratch.run("usage").out.startswith("1 request ")
    assert scratch.write({"promptlint.toml": 'usage = ["logs/*.jsonl"]'}).run("usage").out.startswith("2 requests ")


def test_sessions_rereading_and_growth(scratch):
    long = [
        turn(1, 0, write=10_000, calls=["Read"]),
        turn(2, 10, read=10_000, write=2000, calls=["Read"]),
        turn(3, 20, read=12_000, write=4000),
        turn(4, 30, read=16_000),
        turn(5, 15, write=2000, line={"isSidechain": True, "agentId": "a1"}),
    ]
    document = usage(scratch, [turn(6, session="short", uncached=1000), *long])
    first, second = document["sessions"]
    assert (first["id"], first["requests"], second["id"]) == ("s1", 5, "short")
    assert (first["context_tokens"], first["growth_per_request"]) == ([10_000, 12_000, 16_000, 16_000], 2000)
    assert document["reread"] == {"requests": 2, "input_tokens": 22_000, "cost_usd": approx(0.0066)}
    assert document["longest_sessions"]["share_of_cost"] == approx(first["cost_usd"] / (first["cost_usd"] + 0.003))


def test_resumption_after_the_cache_expired(scratch):
    start = [turn(1, 0, write=10_000), turn(2, 60, read=10_000, write=90_000)]
    [event] = usage(scratch, [*start, turn(3, 4000, write=100_000)])["events"]
    assert (event["kind"], event["warm"], event["idle_seconds"]) == ("resumption", False, 3940)
    assert (event["cost_usd"], event["cost_if_cleared_usd"]) == approx((0.375, 0.0375))
    hour = turn(2, 60, read=10_000, write=90_000, cache_creation={"ephemeral_1h_input_tokens": 90_000})
    assert usage(scratch, [start[0], hour, turn(3, 2000, read=100_000)])["events"] == []


def test_compaction_costs_its_summary_and_the_new_start(scratch):
    before = [turn(1, 0, write=10_000), turn(2, 60, read=10_000, write=90_000)]
    summary = turn(3, 90, read=100_000, output=2000, line={"isSidechain": True, "agentId": "acompact-1"})
    [event] = usage(scratch, [*before, summary, boundary(91), turn(4, 95, read=8000, write=6000)])["events"]
    assert (event["context_before"], event["context_after"], event["warm"]) == (100_000, 14_000, True)
    assert (event["cost_usd"], event["cost_if_cleared_usd"]) == approx((0.06 + 0.0024 + 0.0225, 0.0024 + 0.0075))
    [late] = usage(scratch, [*before, boundary(9000), turn(4, 9001, write=14_000)])["events"]
    assert (late["warm"], late["estimated"], late["cost_usd"]) == (False, True, approx(0.3 + 0.0525))


def test_never_called_tool_costs_its_weight_at_the_rate_of_the_prefix(scratch):
    tools = [tool("find"), tool("refund"), {**tool("rare"), "defer_loading": True}]
    shape = {"type": "api-request-shape", "sessionId": "s1", "shapeHash": "h", "shape": {"tools": tools}}
    copy = {"type": "api-request-blob", "sessionId": "s1", "message": message(9, uncached=MILLION)}
    document = usage(scratch, [shape, copy, turn(1, write=2000, calls=["find"]), turn(2, 5, read=2000)])
    find, refund = document["tools"]
    assert (find["never_called"], refund["never_called"], refund["sent"], tokens(document)[0]) == (False, True, 2, 0)
    assert refund["cost_usd"] == approx(refund["tokens"] * (3.75 + 0.3) / MILLION)


def test_openai_input_includes_what_was_cached(scratch):
    function = {"name": "find", "parameters": {"type": "object"}}
    request = {"messages": [{"role": "user", "content": "hi"}], "tools": [{"type": "function", "function": function}]}
    completion = {
        "id": "c1",
        "model": "gpt-5.5",
        "choices": [{"message": {"tool_calls": [{"id": "1", "type": "function", "function": function}]}}],
        "usage": {"prompt_tokens": 2000, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 1500}},
    }
    details = {"cached_tokens": 100, "cache_write_tokens": 800}
    response = {
        "id": "r1",
        "model": "gpt-6.2-sol",
        "tools": [{"type": "function", **function, "name": name} for name in ("find", "refund")],
        "output": [{"type": "function_call", "call_id": "2", "name": "find"}],
        "usage": {"input_tokens": 1000, "output_tokens": 3, "input_tokens_details": details},
    }
    document = usage(scratch, [request, completion, response, {**response, "id": "r2", "previous_response_id": "r1"}])
    assert (tokens(document), tool_calls(document)) == ([700, 1700, 1600, 13], {"find": 3, "refund": 0})
    assert (document["tools"][0]["sent"], len(document["sessions"]), document["skipped_lines"]) == (3, 2, 0)


def test_batch_files_are_paired_and_priced_as_a_batch(scratch):
    request = {"custom_id": "a", "params": exchange(1, [tool("refund")])["request"]}
    result = {"custom_id": "a", "timestamp": iso(0), "result": {"message": message(1, uncached=100_000)}}
    for records in ([request, result], [result, request]):
        document = usage(scratch, records)
        assert (document["totals"]["cost_usd"], tool_calls(document)) == (approx(0.15), {"refund": 0})


def test_requests_that_share_an_opening_are_one_conversation(scratch):
    first, other, second = exchange(1, []), exchange(2, []), exchange(3, [])
    second["request"]["messages"] = [*first["request"]["messages"], {"role": "assistant", "content": "and?"}]
    second["response"] = json.dumps(second["response"])
    assert sorted(each["requests"] for each in usage(scratch, [first, other, second])["sessions"]) == [1, 2]


def test_agent_span_does_not_double_its_children(scratch):
    agent = span(1, chat(113, **{"operation.name": "invoke_agent", "response.id": "last"}))
    children = [span(3, chat(56), parent=2), span(4, chat(57, **{"response.id": "last"}), parent=1)]
    document = usage(scratch, [otlp(agent, *children), otlp(span(2, {}, parent=1)), otlp(*children)])
    assert (document["totals"]["requests"], tokens(document)[0]) == (2, 113)
    assert tokens(usage(scratch, [otlp(agent)]))[0] == 113


def test_span_input_includes_the_cache_unless_it_cannot(scratch):
    cached = {"usage.cache_read.input_tokens": 128_955, "usage.cache_creation.input_tokens": 1253}
    inclusive, exclusive = (usage(scratch, [otlp(span(1, chat(count, **cached)))]) for count in (130_213, 5))
    assert tokens(inclusive) == tokens(exclusive) == [5, 128_955, 1253, 0]
    assert not inclusive["notes"] and "taken to exclude" in exclusive["notes"][0]


def test_tool_call_in_a_message_and_in_a_span_is_one_call(scratch):
    output = [{"role": "assistant", "parts": [{"type": "tool_call", "id": "t1", "name": "find"}]}]
    listed = {"tool.definitions": [{"type": "function", "name": name} for name in ("find", "refund")]}
    ran = span(2, {"operation.name": "execute_tool", "tool.name": "find"}, at=1)
    for recorded in ({"output.messages": output}, {"output.messages": json.dumps(output)}, {}):
        document = usage(scratch, [otlp(span(1, chat(10, **listed, **recorded)), ran)])
        assert tool_calls(document) == {"find": 1, "refund": 0}
        assert (document["tools"][1]["never_called"], document["tools"][1]["cost_usd"]) == (True, None)
    blind = usage(scratch, [otlp(span(1, chat(10, **listed, **{"response.finish_reasons": ["tool_calls"]})))])
    assert not any(each["never_called"] for each in blind["tools"])


@pytest.mark.parametrize("output_format", ["text", "json", "markdown", "html"])
def test_no_conversation_text_and_no_markup_from_the_log(scratch, output_format):
    name = "<img src=x>\x1b[2J"
    records = [exchange(1, [tool("find", "private manual")], system="private rules " * 9, calls=[name], uncached=9)]
    records += [turn(number, number * 86_400, name, uncached=10 * number) for number in (2, 3)]
    text = scratch.write({"log.jsonl": lines(records)}).run("usage", "log.jsonl", "--output-format", output_format).out
    assert "find" in text and "private" not in text
    assert output_format == "html" or "\x1b" not in text
    assert output_format in ("text", "json") or "<img" not in text
    assert output_format != "html" or text.count("<svg") == 2


def test_memory_does_not_grow_with_the_bytes(scratch):
    bulk = {"type": "user", "sessionId": "s1", "message": {"content": "x" * 100_000}}
    scratch.write({"log.jsonl": lines(record for number in range(200) for record in (bulk, turn(number)))})
    tracemalloc.start()
    log = logs.read_logs(["log.jsonl"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(log.calls) == 200 and peak < 3 * 2**20


def test_another_models_prices_are_declared(scratch):
    document = usage(scratch, [turn(1, uncached=100_000)], "--model", "claude-opus-4-6")
    assert document["totals"]["cost_usd"] == approx(0.5) and "claude-opus-4-6" in document["notes"][0]


def answer(number, session, size):
    block = {"type": "tool_result", "tool_use_id": f"Read_{number}", "content": "x" * size}
    return {"type": "user", "sessionId": session, "timestamp": iso(number), "message": {"content": [block]}}


@pytest.mark.parametrize("seed", range(8))
def test_transcripts_that_are_read_in_stretches_give_the_same(scratch, monkeypatch, seed):
    chance, earlier = random.Random(seed), []
    for file in range(4):
        session = f"s{file}"
        records = [{**record, "sessionId": session} for record in earlier[: chance.choice([0, 0, 20])]]
        for number in range(100 * file, 100 * file + 30):
            own = chance.choice([session] * 9 + ["s0"])
            counts = {"at": number, "session": own, "read": number % 100 * 900, "write": 900}
            records += [turn(number, output=5, **counts), turn(number, output=80, calls=["Read"], **counts)]
            records += chance.choice([[]] * 30 + [[boundary(number, own)], [{"odd": 1}], [exchange(f"x{number}", [])]])
            records.append(answer(number, chance.choice([own] * 9 + ["s0"]), chance.randrange(3000)))
        scratch.write({f"logs/{session}.jsonl": lines(earlier := records)})
    whole = scratch.run("usage", "logs", "--output-format", "json", "--all").out

    taken, take_in = [], TranscriptReader.take_in
    monkeypatch.setattr(TranscriptReader, "take_in", lambda *given: taken.append(take_in(*given)) or taken[-1])
    monkeypatch.setattr("promptlint.usage.reader.SHARED_FROM_BYTES", 0)
    monkeypatch.setattr("promptlint.usage.bill.MANY_REQUESTS", 1)
    monkeypatch.setattr("promptlint.usage.stretches.USUAL_SIZE", 9000)
    monkeypatch.setattr("promptlint.usage.stretches.WINDOW", 8000)
    assert scratch.run("usage", "logs", "--output-format", "json", "--all").out == whole
    assert set(taken) == {True, False}
