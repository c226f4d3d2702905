"""`optimize`, with the real SDK against a local stand-in."""

import itertools
import json
import signal
import subprocess
import sys
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import agent_with, call, prose, tool
from stand_in import StandIn, honest, message

from promptlint.optimize.parts import split_parts, without

REFUND, FRENCH, NO_ENGLISH = "Refunds are paid within 30 days.", "Answer in French, at all times.", "Never use English."
PARAGRAPHS = ["You are a support agent.", REFUND, prose(6), FRENCH, "Be kind to everyone.", NO_ENGLISH]
PROMPT = "\n\n".join(PARAGRAPHS)
TASKS = [{"input": "refund please", "contains": "30 days"}, {"input": "language test", "equals": "Bonjour"}]
BEST = f"{REFUND}\n\n{NO_ENGLISH}"


def source(prompt):
    return call("system=PROMPT", f'PROMPT = """{prompt}"""')


@pytest.fixture(autouse=True)
def server(monkeypatch):
    stand_in = StandIn()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", stand_in.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    yield stand_in
    stand_in.shutdown()
    stand_in.server_close()


@pytest.fixture
def optimize(scratch):
    scratch.write({"agent.py": source(PROMPT)})

    def run(*arguments, tasks=TASKS, address="agent.py", output="json"):
        scratch.write({"tasks.jsonl": "".join(json.dumps(task) + "\n" for task in tasks)})
        return scratch.run("optimize", address, "--tasks", "tasks.jsonl", "--output-format", output, *arguments)

    return run


def verdict_of(outcome, title):
    [section] = [each for each in outcome.json["sections"] if each["title"].startswith(title)]
    return section["verdict"]


def lacking(words, answer):
    return lambda body: honest(body) if words in body.get("system", "") else answer


def test_exactly_what_the_answers_depend_on_is_kept(scratch, optimize, server):
    outcome = optimize()
    assert (outcome.code, outcome.json["text"]) == (0, BEST)
    assert [each["task"] for each in outcome.json["sections"]] == [None, "task 1", None, None, None, "task 2"]
    assert [body["system"] for body in server.seen[:4]] == [PROMPT] * 4
    assert "Orders from" not in server.seen[4]["system"] and FRENCH in server.seen[4]["system"]
    assert outcome.json["spent"]["usd"] == pytest.approx(server.dollars)
    assert (scratch.path / "agent.py").read_text() == source(PROMPT)


def test_apply_writes_it_and_pays_for_nothing_twice(scratch, optimize, server):
    shown = optimize(output="text").out
    assert "task 1: lacks `30 days`" in shown and "-Be kind to everyone." in shown
    scratch.write({"agent.py": source(PROMPT).replace("\n", "\r\n").encode()})
    server.seen.clear()
    assert optimize("--apply").json["written"] == ["agent.py"]
    assert (scratch.path / "agent.py").read_bytes() == source(BEST).replace("\n", "\r\n").encode()
    assert server.seen == []


def test_a_needed_section_loses_its_idle_paragraphs(scratch, optimize):
    prompt = f"# Role\nBe kind.\n\n{prose(3)}\n\n# Money\n{prose(2)}\n\n{REFUND}\n\n# Tongue\n{FRENCH}\n"
    scratch.write(
        {"p.yaml": "system_prompt: |\n" + "".join(f"  {line}".rstrip() + "\n" for line in prompt.splitlines())}
    )
    assert optimize("--apply", address="p.yaml").code == 0
    expected = f"system_prompt: |\n  # Money\n  {REFUND}\n\n  # Tongue\n  {FRENCH}\n"
    assert (scratch.path / "p.yaml").read_text() == expected


def test_tags_stay_around_what_is_kept(scratch, optimize):
    scratch.write({"agent.py": source(f"<rules>\n{REFUND}\n\nBe kind.\n</rules>\n\n<more>\n{prose(2)}\n</more>")})
    assert optimize(tasks=TASKS[:1]).json["text"] == f"<rules>\n{REFUND}\n</rules>"


def test_placeholders_are_filled_and_kept(scratch, optimize, server):
    scratch.write({"agent.py": source(f"Serve {{shop}}.\n\n{PROMPT}").replace('= """', '= f"""')})
    assert "no value for `shop`" in optimize().err and server.seen == []
    outcome = optimize("--apply", "--value", "shop=Acme", tasks=[TASKS[0] | {"values": {"shop": "Zed"}}, TASKS[1]])
    assert {body["system"].split("\n")[0] for body in server.seen} == {"Serve Acme.", "Serve Zed."}
    assert f'f"""Serve {{shop}}.\n\n{BEST}"""' in (scratch.path / "agent.py").read_text(), outcome.err


def test_a_part_is_sent_with_the_rest_of_its_prompt(scratch, optimize, server):
    parts = f'MAIN = """{prose(9)}\n{REFUND}\n\n"""\nEXTRA = """{prose(4)}\n\n{FRENCH}"""'
    scratch.write({"agent.py": call("system=MAIN + EXTRA", parts)})
    assert optimize("--apply", address="agent.py:EXTRA").json["text"] == FRENCH
    assert all(REFUND in body["system"] for body in server.seen)
    assert f'EXTRA = """{FRENCH}"""' in (scratch.path / "agent.py").read_text()


def test_a_judge_sees_past_wording_and_noisy_tasks_are_left_out(optimize, server):
    numbers = itertools.count()

    def reworded(body):
        asked, answer = body["messages"][0]["content"], honest(body)
        if "<candidate>" not in asked:
            answer["content"][0]["text"] += f"{'#' * (asked != 'dice')}{next(numbers)}"
        return answer

    server.answer = reworded
    outcome = optimize(tasks=["refund please", "language test", "dice", {"input": "hours", "contains": "18:00"}])
    assert outcome.json["text"] == BEST
    assert [each["task"] for each in outcome.json["left_out"]] == ["task 3", "task 4"]


def test_a_judge_that_gives_no_verdict_keeps_the_section(optimize, server):
    server.answer = lambda body: message("Hard to say") if "<candidate>" in str(body) else honest(body)
    assert verdict_of(optimize(tasks=["refund please"]), "Refunds") == "inconclusive"


def test_a_cut_that_passed_by_luck_is_undone(optimize, server):
    asked = itertools.count()
    server.answer = lambda body: message("30 days" if REFUND in body["system"] or next(asked) == 0 else "No")
    outcome = optimize(tasks=TASKS[:1])
    assert REFUND in outcome.json["text"] and "Orders" not in outcome.json["text"]
    assert verdict_of(outcome, "Refunds") == "inconclusive"


def test_tasks_that_show_nothing(optimize):
    assert "holds to none of the tasks" in optimize(tasks=[{"input": "hi", "equals": "Bye"}]).err
    assert "they test too little" in optimize(tasks=[{"input": "hi", "equals": "Hello"}], output="text").out


@pytest.mark.parametrize(("stop_reason", "verdict"), [("refusal", "needed"), ("max_tokens", "inconclusive")])
def test_a_refusal_or_a_truncated_reply_is_no_pass(optimize, server, stop_reason, verdict):
    server.answer = lacking("Be kind", message("30 days", stop_reason))
    outcome = optimize(tasks=TASKS[:1])
    assert verdict_of(outcome, "Be kind") == verdict and "Be kind" in outcome.json["text"]


def test_rate_limits_are_waited_out(optimize, server):
    numbers = itertools.count()
    server.answer = lambda body: (429, 529, honest(body))[next(numbers) % 3]
    assert optimize("--concurrency", 1).json["text"] == BEST


@pytest.mark.parametrize(
    ("failure", "wait", "words"),
    [
        (429, "0", "(429)"),
        (429, "3600", "in 3600 s"),
        (500, "0", "500: trouble"),
        (401, "0", "(401)"),
        ([], "0", "not a"),
    ],
)
def test_a_failure_never_counts_as_not_needed(scratch, optimize, server, failure, wait, words):
    server.answer, server.retry_after = lacking("Be kind", failure), wait
    outcome = optimize("--apply")
    assert (outcome.code, verdict_of(outcome, "Be kind")) == (2, "untested") and words in outcome.err
    assert (scratch.path / "agent.py").read_text() == source(PROMPT)
    server.answer = honest
    assert optimize().json["text"] == BEST


def test_concurrent_calls_cannot_overshoot_the_cap(scratch, optimize, server):
    server.output_tokens = 1024
    server.answer = lambda body: time.sleep(0.02) or honest(body)
    tasks = [{"input": f"refund {number}", "contains": "30 days"} for number in range(16)]
    outcome = optimize("--apply", "--max-cost", 0.1, "--concurrency", 16, tasks=tasks)
    assert outcome.code == 1 and "--max-cost $0.10" in outcome.err
    assert 0.07 < server.dollars <= 0.1
    assert (scratch.path / "agent.py").read_text() == source(PROMPT)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_loses_no_reply(scratch, optimize, server):
    whole = optimize("--no-cache").json["spent"]["calls"]
    server.seen.clear()
    reached = threading.Event()

    def slowly(body):
        if len(server.seen) == 7:
            reached.set()
            time.sleep(0.5)
        return honest(body)

    server.answer = slowly
    command = [sys.executable, "-m", "promptlint", "optimize", "agent.py", "--tasks", "tasks.jsonl", "--apply"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job inherits an ignored SIGINT.
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes) as process:
        assert reached.wait(60)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 130 and "untested" in out and "Traceback" not in err
    assert (scratch.path / "agent.py").read_text() == source(PROMPT)
    assert optimize().json["text"] == BEST and len(server.seen) == whole


def test_a_dry_run_needs_no_key_and_sends_nothing(optimize, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    outcome = optimize("--dry-run", output="text")
    assert outcome.code == 0 and "6 cuts on 2 tasks takes up to 18 calls and about $" in outcome.err
    assert "set ANTHROPIC_API_KEY" in optimize().err and server.seen == []


def test_another_providers_prompt_is_sent_only_when_asked(scratch, optimize, server):
    scratch.write({"agent.py": source(PROMPT).replace("claude-sonnet-4-6", "gpt-4o")})
    assert "set OPENAI_API_KEY" in optimize().err and server.seen == []
    assert optimize("--model", "claude-haiku-4-5").json["text"] == BEST


@pytest.mark.parametrize(
    ("concise", "verdict"),
    [
        ("⟦1⟧: within 30 days.", "kept"),
        ("Refunds within 30 days.", "placeholder"),
        ("⟦1⟧: refunds.", "task 1 broke"),
        (f"⟦1⟧: within 30 days. {prose(3)}", "no shorter"),
    ],
    ids=["good", "placeholder", "broken", "longer"],
)
def test_rewrite(scratch, optimize, server, concise, verdict):
    before = source(f"You work for {{shop}}. Please bear in mind: {REFUND}").replace('= """', '= f"""')
    server.answer = lambda body: message(f"<concise>{concise}</concise>") if "<original>" in str(body) else honest(body)
    scratch.write({"agent.py": before})
    outcome = optimize("--rewrite", "--apply", "--value", "shop=Acme", tasks=TASKS[:1])
    assert verdict in outcome.json["rewrite"]
    after = source("{shop}: within 30 days.").replace('= """', '= f"""')
    assert (scratch.path / "agent.py").read_text() == (after if verdict == "kept" else before)


def test_a_tools_description(scratch, optimize, server):
    scratch.write({"agent.py": agent_with([tool("find", f"{prose(3)}\n\nUse it for parcels."), tool("refund")])})
    assert "say which one" in optimize().err
    task = {"input": "parcels", "tool": "find", "schema": {"required": ["id"]}, "equals": {"id": 7}}
    assert optimize("--apply", address="agent.py:find", tasks=[task]).code == 0
    assert (scratch.path / "agent.py").read_text() == agent_with([tool("find", "Use it for parcels."), tool("refund")])
    assert {len(body["tools"]) for body in server.seen} == {2}


@pytest.mark.parametrize(
    ("holds", "breaks"),
    [
        ("pattern: '\"days\": \\d+'", "pattern: '^days'"),
        ("contains: [days, 30]", "contains: [days, 2027-01-02]"),
        ("excludes: sorry", "excludes: days"),
        ("equals: {days: 30}", "equals: null"),
        ("schema: {required: [days]}", "schema: {type: array}"),
        ("tool: false", "tool: find"),
    ],
)
def test_expectations_in_yaml(scratch, optimize, server, holds, breaks):
    server.answer = lambda body: message('{"days": 30}')
    scratch.write({"t.yaml": f"\ufeff- input: hi\r\n  {holds}\r\n- input: hi\r\n  name: odd\r\n  {breaks}\r\n"})
    assert [each["task"] for each in optimize("--tasks", "t.yaml").json["left_out"]] == ["odd"]


def test_a_remote_schema_is_not_fetched(optimize, server):
    server.answer = lambda body: message("{}")
    assert "leads outside it" in optimize(tasks=[{"input": "hi", "schema": {"$ref": f"{server.url}/s.json"}}]).err


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.jsonl", '{"input": "a"}\n{', "t.jsonl:2: not valid JSON"),
        ("t.jsonl", '{"input": "a", "contain": "b"}', "did you mean `contains`"),
        ("t.jsonl", '{"input": "a", "pattern": "("}', "not a regular expression"),
        ("t.jsonl", '{"input": "a", "schema": {"type": 1}}', "not a JSON Schema"),
        ("t.json", '[{"equals": "a"}]', "task 1 has no `input`"),
        ("t.yaml", "- input: [{role: user, content: [{type: image}]}]", "cost of an image"),
        ("t.yaml", "- input: [", "not valid YAML"),
        ("t.yaml", "input: a", "expected a list"),
        ("t.yaml", "", "found 0"),
    ],
)
def test_bad_tasks_are_named(scratch, optimize, server, name, content, words):
    scratch.write({name: content})
    outcome = optimize("--tasks", name)
    assert outcome.code == 2 and words in outcome.err and server.seen == []


@given(
    st.lists(st.sampled_from(["# H\n", "\n", "\n\n", "  one ", "two\n", "<a>\n", "</a>\n", "Rules:\n"])), st.randoms()
)
def test_a_cut_takes_the_words_of_its_parts_and_no_others(chunks, random):
    text = "".join(chunks)
    chosen = [part for top in split_parts(text) for part in (top, *top.inner) if random.random() < 0.4]
    left = "".join(c for at, c in enumerate(text) if not any(part.start <= at < part.end for part in chosen))
    assert without(text, chosen).split() == left.split()
