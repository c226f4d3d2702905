"""What `promptlint usage` says of tools' results, cache misses and what to change.

On claude-sonnet-4-6 a million tokens cost $3, read $0.30, written $3.75 and written for an hour $6.
"""

import html

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from logs import SONNET, boundary, chat, iso, lines, message, otlp, span, turn, usage
from pytest import approx
from samples import prose, tool

RULES = prose(200)
TOOLS = [tool("find"), tool("read")]
MARK = {"cache_control": {"type": "ephemeral"}}
MISS = (3.75 - 0.3) / 1e6


def dialogue(questions):
    said = [(f"private question {number}", f"private answer {number}") for number in range(questions)]
    texts = [text for pair in said for text in pair][:-1]
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def ask(number, *, at=None, system=RULES, tools=TOOLS, messages=None, model=SONNET, **counts):
    request = {"model": model, "system": system, "tools": tools, "messages": messages or dialogue(number)}
    return {"timestamp": iso(at or 10 * number), "request": request, "response": message(number, model=model, **counts)}


def ask_openai(number, model, messages, total, read=0, write=0):
    counts = {"prompt_tokens": total, "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": write}}
    response = {"id": f"c{number}", "model": model, "choices": [{"message": {}}], "usage": counts}
    return {"timestamp": iso(10 * number), "request": {"model": model, "messages": messages}, "response": response}


def warm():
    return [ask(1, write=4000), ask(2, read=4000, write=20)]


def results(document):
    return {entry["name"]: (entry["result_tokens"], entry["result_cost_usd"]) for entry in document["tools"]}


def answered(number, **texts):
    """The messages that a response with these calls, and their results, add to a history."""
    blocks = [{"type": "tool_result", "tool_use_id": f"{name}_{number}", "content": texts[name]} for name in texts]
    return [
        {"role": "assistant", "content": message(number, calls=texts)["content"]},
        {"role": "user", "content": blocks},
    ]


def test_a_result_is_written_once_and_then_read(scratch):
    session = [
        turn(1, 0, write=10_000, calls=["Read"], output=100),
        turn(2, 10, read=10_000, write=5100, calls=["Clock"], output=20),
        turn(3, 20, read=15_100, write=30),
        turn(4, 30, read=15_130, write=900),
    ]
    assert results(usage(scratch, session)) == {
        "Read": (5000, approx(5000 * (3.75 + 0.3 + 0.3) / 1e6)),
        "Clock": (10, approx(10 * (3.75 + 0.3) / 1e6)),
    }
    compacted = usage(scratch, [*session[:2], boundary(15), turn(3, 20, write=9000), turn(4, 30, read=9000)])
    assert results(compacted) == {"Read": (5000, approx(5000 * 3.75 / 1e6)), "Clock": (0, 0)}


def test_results_that_come_together_share_by_their_size(scratch):
    def user(content):
        return {"type": "user", "sessionId": "s1", "message": {"role": "user", "content": content}}

    blocks = answered(1, Read="x" * 12_000, Clock="12:00")[1]["content"]
    records = [turn(1, uncached=1000, calls=["Read", "Clock"]), *(user([block]) for block in blocks)]
    found = results(usage(scratch, [*records, user("y" * 4000), turn(2, 5, uncached=5000)]))
    assert found["Read"][0] == approx(3000, rel=0.02) and found["Clock"][0] < 20


def test_a_result_that_is_cut_from_the_history_stops_costing(scratch):
    first = [*dialogue(1), *answered(1, find="x" * 2000)]
    cleared = [*dialogue(1), *answered(1, find="[cleared]"), *answered(2, read="y" * 400)]
    records = [
        ask(1, uncached=4000, calls=["find"]),
        ask(2, messages=first, uncached=4500, calls=["read"]),
        ask(3, messages=cleared, uncached=4120),
    ]
    found = results(usage(scratch, records))
    assert found["find"] == (500, approx(500 * 3 / 1e6)) and found["read"][0] == approx(110, rel=0.1)


def test_results_in_openais_two_apis(scratch):
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "find"}
    output = {"type": "function_call_output", "call_id": "c1", "output": "x" * 3000}

    def respond(number, tokens, request, items):
        counts = {"input_tokens": tokens, "output_tokens": 10, "input_tokens_details": {}}
        return {"request": request, "response": {"id": f"r{number}", "output": items, "usage": counts}}

    first = respond(1, 100, {"model": "gpt-5.5", "input": "hi"}, [call])
    for request in (
        {"input": [{"role": "user", "content": "hi"}, call, output]},
        {"input": [output], "previous_response_id": "r1"},
    ):
        document = usage(scratch, [first, respond(2, 910, {"model": "gpt-5.5", **request}, [])])
        assert (results(document), len(document["sessions"])) == ({"find": (800, approx(0.004))}, 1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.tuples(*[st.integers(0, 9000)] * 3, st.integers(0, 50), st.integers(0, 2)), min_size=1, max_size=12))
def test_results_never_cost_more_than_the_input(scratch, counts):
    records = [
        turn(number, number, uncached=uncached, read=read, write=write, output=output, calls=["a", "b"][:calls])
        for number, (uncached, read, write, output, calls) in enumerate(counts)
    ]
    document = usage(scratch, records)
    input_cost = document["totals"]["cost_usd"] - document["totals"]["cost_usd_by_rate"]["output"]
    assert 0 <= sum(cost for _, cost in results(document).values()) <= input_cost + 1e-7


@pytest.mark.parametrize(
    ("change", "cause", "words"),
    [
        ({"at": 2000}, "expired", "after 5 min"),
        ({"model": "claude-sonnet-4-5"}, "model", f"from {SONNET} to claude-sonnet-4-5"),
        ({"tools": TOOLS[::-1]}, "tools", "changed places"),
        ({"tools": [*TOOLS, tool("refund")]}, "tools", "changed: refund"),
        ({"tools": [tool("find", "Other words."), TOOLS[1]]}, "tools", "changed: find"),
        ({"system": RULES.replace("\n", "\nSee: private. ", 1)}, "system", "at line 2, column 1"),
        ({"messages": dialogue(3)[2:]}, "history", "from message 1"),
        ({"messages": [*dialogue(1), {"role": "assistant", "content": "?"}, *dialogue(3)[2:]]}, "history", "message 2"),
        ({}, "unknown", "no cause"),
    ],
)
def test_each_cause_of_a_miss(scratch, change, cause, words):
    [miss] = usage(scratch, [*warm(), ask(3, write=4040, **change)])["cache_misses"]
    assert (miss["cause"], miss["session"]) == (cause, "conversation 1") and words in miss["message"]
    assert miss["cost_usd"] == approx(4020 * MISS, rel=0.01)


def test_what_is_no_miss(scratch):
    def marked(number):
        *earlier, last = dialogue(number)
        return [*earlier, {"role": "user", "content": [{"type": "text", "text": last["content"], **MARK}]}]

    moving = [ask(1, messages=marked(1), write=4000), ask(2, messages=marked(2), read=4000, write=900)]
    next_day = ask(3, at=86_400, messages=dialogue(1), write=4000)
    other_agent = ask(4, system="Be brief. " * 900, tools=[], messages=dialogue(1), write=3000)
    for records in (
        [*moving, next_day, other_agent],
        [{**record, "session_id": "a"} for record in (*moving, other_agent)],
    ):
        document = usage(scratch, records)
        assert (document["cache_misses"], document["nothing_cached"]) == ([], False)
    # A moving marker is no edit, so it is not blamed for a miss either.
    [miss] = usage(scratch, [*moving, ask(3, messages=marked(3), write=4920)])["cache_misses"]
    assert miss["cause"] == "unknown"


def test_misses_in_a_log_without_messages(scratch):
    start = [turn(1, 0, write=20_000), turn(2, 10, read=20_000, write=30_000)]

    def causes(*records):
        return [miss["cause"] for miss in usage(scratch, [*start, *records])["cache_misses"]]

    assert causes(turn(3, 20, model="claude-opus-4-6", write=50_100)) == ["model"]
    assert causes(turn(3, 20, read=20_000, write=15_000)) == ["history"]
    assert causes(turn(3, 20, model="claude-haiku-4-5", uncached=300), turn(4, 30, read=50_000)) == []
    assert causes(boundary(15), turn(3, 20, write=30_000)) == []


def test_a_free_cache_that_a_clock_keeps_cold(scratch):
    def clocked(number):
        return [{"role": "system", "content": f"It is 10:0{number}. {RULES}"}, *dialogue(number)]

    document = usage(scratch, [ask_openai(number, "gpt-5.4", clocked(number), 4000) for number in (1, 2, 3)])
    assert [miss["cause"] for miss in document["cache_misses"]] == ["system", "system"]
    assert document["cache_misses"][0]["system_prompt"] == {"line": 1, "column": 11}
    assert document["nothing_cached"] and len(document["sessions"]) == 1


def test_a_server_that_reports_no_cache_is_not_accused(scratch):
    messages = [[{"role": "system", "content": RULES}, *dialogue(number)] for number in (1, 2)]
    records = [ask_openai(number, "gpt-5.4", sent, 4000) for number, sent in enumerate(messages)]
    assert usage(scratch, records)["cache_misses"] == []


def test_one_off_calls_that_write_and_never_read(scratch):
    def review(number, **counts):
        messages = [{"role": "developer", "content": RULES}, {"role": "user", "content": f"review {number}"}]
        return ask_openai(number, "gpt-6.1-sol", messages, 4000, **counts)

    document = usage(scratch, [review(number, write=4000) for number in range(4)])
    assert len(document["cache_misses"]) == 3 and "breakpoint" in document["changes"][0]["message"]
    assert document["changes"][0]["saving_usd"] == approx(3 * 4000 * 2.4 / 1e6, rel=0.01)
    cured = [review(0, write=3990), *(review(number, read=3990, write=10) for number in (1, 2))]
    assert usage(scratch, cured)["changes"] == []


def test_nothing_cached_and_what_caching_would_have_saved(scratch):
    document = usage(scratch, [ask(number, uncached=3980 + 20 * number) for number in (1, 2, 3)])
    cached = usage(scratch, [*warm(), ask(3, read=4020, write=20)])
    change = document["changes"][0]
    assert (document["nothing_cached"], document["cache_misses"], change["kind"]) == (True, [], "cache")
    assert change["saving_usd"] == approx(document["totals"]["cost_usd"] - cached["totals"]["cost_usd"])
    short = [ask(number, system="Be brief.", tools=[], uncached=100 * number) for number in (1, 2, 3)]
    assert usage(scratch, short)["changes"] == []


@pytest.mark.parametrize(("template", "advice"), [("{}\n" + RULES, "Put the fixed text"), (RULES + "\n{}", "Cache")])
def test_instructions_in_the_first_message(scratch, template, advice):
    documents = [[{"role": "user", "content": template.format(f"{number} claim " * 60)}] for number in range(4)]
    records = [ask(number, system="", tools=[], messages=sent, uncached=4200) for number, sent in enumerate(documents)]
    [change] = usage(scratch, records)["changes"]
    assert change["message"].startswith(advice)


def test_an_hour_is_advised_only_where_it_pays(scratch):
    def kinds(gaps):
        records = [turn(number, at, write=50_000) for number, at in enumerate(gaps)]
        return {change["kind"]: change["saving_usd"] for change in usage(scratch, records)["changes"]}

    assert kinds([0, 600, 1200])["longer-lifetime"] == approx(50_000 * (3 * 3.75 - 6 - 2 * 0.3) / 1e6)
    assert "longer-lifetime" not in kinds([0, 600, 9000, 19_000, 29_000])


def test_changes_are_ranked_by_money(scratch):
    session = [
        turn(1, 0, write=1000, calls=["Fetch"]),
        turn(2, 9, read=1000, write=10_000),
        turn(3, 9000, write=11_000),
    ]
    changes = usage(scratch, session)["changes"]
    assert [(change["kind"], change["tools"]) for change in changes] == [
        ("cap-results", ["Fetch"]),
        ("start-afresh", []),
    ]
    assert [change["saving_usd"] for change in changes] == approx([8000 * 7.5 / 1e6, 10_000 * 3.75 / 1e6])


@pytest.mark.parametrize("output_format", ["text", "json", "markdown", "html"])
def test_the_line_in_the_source_is_named_and_the_prompt_is_not_shown(scratch, output_format):
    source = f'''import anthropic
from datetime import datetime

def reply(user, history):
    system = f"""You serve {{user}}.
{RULES}
It is {{datetime.now()}}."""
    anthropic.Anthropic().messages.create(model="{SONNET}", max_tokens=9, system=system, messages=history)
'''
    records = [ask(n, system=f"You serve private.\n{RULES}\nIt is 10:0{n}.", tools=[], write=4000) for n in (1, 2)]
    scratch.write({"agent.py": source, "log.jsonl": lines(records)})
    shown = scratch.run("usage", "log.jsonl", "--output-format", output_format)
    assert "private" not in shown.out and RULES[:30] not in shown.out and "Move what changes" in shown.out
    line = 7 + RULES.count("\n")
    if output_format == "json":
        assert [shown.json["cache_misses"][0][key] for key in ("path", "line")] == ["agent.py", line]
    else:
        assert f"agent.py:{line}" in html.unescape(shown.out)


def test_spans_show_a_changed_system_prompt(scratch):
    def sent(number):
        system = [{"type": "text", "content": f"{RULES} {number}"}]
        return span(
            number, chat(4000, **{"usage.cache_write.input_tokens": 4000, "system_instructions": system}), at=number
        )

    [miss] = usage(scratch, [otlp(sent(1), sent(2))])["cache_misses"]
    assert miss["cause"] == "system"


def test_a_compaction_at_the_end_counts_as_a_lower_bound(scratch):
    document = usage(scratch, [turn(1, 0, write=100_000), boundary(20)])
    [event] = document["events"]
    assert (event["cost_usd"], event["at_least"], document["totals"]["at_least"]) == (approx(0.03), True, True)
    assert "1 compaction (0 cold) cost at least $0.030" in scratch.run("usage", "log.jsonl").out
    assert not usage(scratch, [turn(1, write=100)])["totals"]["at_least"]


def test_a_long_call_is_not_taken_for_a_long_result(scratch):
    def session(arguments, result):
        first = turn(1, 0, write=1000, calls=["Write"], output=5)
        first["message"]["stop_reason"] = None
        first["message"]["content"][0]["input"] = {"content": arguments}
        answer = {"type": "user", "sessionId": "s1", "message": answered(1, Write=result)[1]}
        return usage(scratch, [first, answer, turn(2, 9, read=1000, write=9000)])

    assert results(session("x" * 27_000, "The file is written."))["Write"][0] < 40
    emptied = session("", "")
    assert emptied["changes"] == [] and "the result includes its call" in emptied["notes"][1]
