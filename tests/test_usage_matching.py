"""`check --usage` and `report --usage`: what logs add to what the source shows."""

import os

import pytest
from logs import chat, exchange, lines, otlp, span
from pytest import approx
from samples import LONG, call, listed, tool

DAY = 86_400
PAIR = [tool("find"), tool("refund")]
EIGHT = [tool(f"find_{number}", parameters=8) for number in range(8)]


def agent(tools, arguments="", before=""):
    return call(f"tools=TOOLS{arguments}", f"TOOLS = {listed(tools)}\n{before}", "handle(reply)")


def traffic(tools, calls_of, requests=200, seconds=2 * DAY, first=0, **more):
    """Conversations of one request each, spread evenly."""
    more = more or {"uncached": 1000}
    return lines(
        exchange(first + number, tools, seconds * number / (requests - 1), calls=calls_of(number), **more)
        for number in range(requests)
    )


def finds(number):
    return ["find"]


def found(scratch, rule):
    return scratch.findings("--usage", "log.jsonl", "--select", rule)


def test_never_called_tool_is_priced_at_the_logged_traffic(scratch):
    scratch.write({"agent.py": agent(PAIR), "log.jsonl": traffic(PAIR, finds)})
    assert scratch.findings() == []
    [finding] = found(scratch, "unused-tool")
    assert (finding["subject"], finding["severity"]) == ("refund", "warning")
    assert "sent on 200 requests, never called" in finding["message"] and "a month" in finding["message"]
    assert finding["cost"]["usd_per_month"] == approx(finding["tokens"] * 3e-6 * 100 * 30)
    assert "Matched 200 of 200 logged requests" in scratch.run("--usage", "log.jsonl").out


def test_cache_hits_lower_the_price(scratch):
    log = traffic(PAIR, finds, 150, read=2000) + traffic(PAIR, finds, 50, first=150, write=2000)
    [finding] = found(scratch.write({"agent.py": agent(PAIR), "log.jsonl": log}), "unused-tool")
    assert finding["cost"]["usd_per_1000_requests"] == approx(finding["tokens"] * (0.75 * 0.3 + 0.25 * 3.75) / 1000)


def test_an_hour_of_logs_gives_no_month(scratch):
    scratch.write({"agent.py": agent(PAIR), "log.jsonl": traffic(PAIR, finds, seconds=3600)})
    assert [each["cost"]["usd_per_month"] for each in found(scratch, "unused-tool")] == [None]


SILENT = {
    "too few requests": traffic(PAIR, finds, 99),
    "one call is enough": traffic(PAIR, lambda number: ["find" if number else "refund"]),
    "the tool is newer than the log": traffic(PAIR[:1], finds),
    "another program's log": traffic([tool("refund"), *EIGHT], lambda number: []),
    "one conversation": lines(
        [
            otlp(
                *(
                    span(n, chat(9, **{"tool.definitions": PAIR, "response.finish_reasons": ["stop"]}))
                    for n in range(1, 201)
                )
            )
        ]
    ),
    "calls are not recorded": lines(
        otlp(span(1, chat(9, **{"tool.definitions": PAIR}), trace=str(n))) for n in range(200)
    ),
}


@pytest.mark.parametrize("case", SILENT)
def test_no_verdict(scratch, case):
    assert found(scratch.write({"agent.py": agent(PAIR), "log.jsonl": SILENT[case]}), "unused-tool") == []


def test_each_request_gets_its_own_traffic(scratch):
    other = [tool("refund"), tool("escalate"), tool("close")]
    log = traffic(PAIR, finds) + traffic(other, lambda number: ["refund", "close"], 400, first=200)
    scratch.write({"front.py": agent(PAIR), "back.py": agent(other), "log.jsonl": log})
    findings = found(scratch, "unused-tool")
    assert [(each["path"], each["subject"]) for each in findings] == [("back.py", "escalate"), ("front.py", "refund")]
    assert [each["cost"]["tokens_per_day"] / each["tokens"] for each in findings] == [200, 100]


def test_request_without_tools_is_known_by_its_system_prompt(scratch):
    log = traffic([], lambda number: [], system=LONG, uncached=1000)
    [finding] = found(
        scratch.write({"a.py": call("system=P", f'P = """{LONG}"""'), "log.jsonl": log}), "oversized-prompt"
    )
    assert finding["cost"]["tokens_per_day"] == 100 * finding["tokens"]


def test_subset_that_serves_most_conversations(scratch):
    def needs(number):
        return ["find_3", "find_5"][: 1 + number % 2] if number < 140 else [f"find_{n}" for n in range(8)]

    [finding] = found(scratch.write({"agent.py": agent(EIGHT), "log.jsonl": traffic(EIGHT, needs)}), "always-on-tools")
    assert "2 of 8 tools serve 70% of 200 logged conversations: find_3, find_5" in finding["notes"]
    assert finding["saving"] == approx(0.7 * 0.75 * finding["tokens"], rel=0.02)
    assert not any("plain-text" in note for note in finding["notes"])


def test_plain_text_protocol_where_tools_are_seldom_needed(scratch):
    scratch.write({"agent.py": agent(PAIR), "log.jsonl": traffic(PAIR, lambda n: ["find", "refund"] * (n % 5 == 0))})
    [finding] = found(scratch, "always-on-tools")
    assert finding["severity"] == "hint" and "20%" in finding["message"]
    assert any("plain-text protocol" in note for note in finding["notes"])
    schema = ', output_config={"format": {"type": "json_schema", "schema": {"type": "object"}}}'
    assert found(scratch.write({"agent.py": agent(PAIR, schema)}), "always-on-tools") == []


def test_config_key_follows_the_log_as_it_grows(scratch, monkeypatch):
    scratch.write({"src/agent.py": agent(PAIR), "promptlint.toml": 'usage = ["logs"]'})
    assert "logs: no such log" in scratch.run().err
    assert "unused-tool" in scratch.write({"logs/a.jsonl": traffic(PAIR, finds)}).rules()
    scratch.write({"logs/b.jsonl": lines([exchange(999, PAIR, calls=["refund"])])})
    monkeypatch.chdir(os.path.join(scratch.path, "src"))
    assert "unused-tool" not in scratch.rules()


def test_report_shows_source_and_bill_together(scratch):
    scratch.write({"agent.py": agent(PAIR), "log.jsonl": traffic(PAIR, finds)})
    document = scratch.run("report", "--usage", "log.jsonl", "--output-format", "json").json
    assert {each["name"]: each["logged_calls"] for each in document["tools"]} == {"find": 200, "refund": 0}
    assert (document["requests"][0]["logged_requests"], document["usage"]["totals"]["cost_usd"]) == (200, approx(0.6))
    for output_format in ("text", "markdown", "html"):
        assert (
            "Tools never called" in scratch.run("report", "--usage", "log.jsonl", "--output-format", output_format).out
        )
