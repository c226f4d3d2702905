"""`optimize` on OpenAI-compatible servers, and on unsafe fixes, with the real SDK against a local stand-in."""

import json

import pytest
from stand_in import StandIn, honest, message

REFUND = "Refunds are paid within 30 days."
TASKS = [{"input": "refund please", "contains": "30 days"}]
WORDY = "This tool allows you to {}. Please note that it is important to give the number."


@pytest.fixture(autouse=True)
def server(monkeypatch):
    stand_in = StandIn()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{stand_in.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "made-up-org")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield stand_in
    stand_in.shutdown()
    stand_in.server_close()


def program(model="gpt-5.5", api="chat", tools=()):
    sent = "[{'role': 'system', 'content': PROMPT}, {'role': 'user', 'content': question}]"
    method = f"chat.completions.create(messages={sent}" if api == "chat" else f"responses.create(input={sent}"
    schema = {"type": "object", "properties": {"id": {"type": "integer"}}}
    functions = [{"name": name, "description": WORDY.format(what), "parameters": schema} for name, what in tools]
    listed = [{"type": "function", "function": function} for function in functions]
    return (
        f'from openai import OpenAI\nPROMPT = """You are a support agent for a shop.\n\n{REFUND}"""\n'
        f"TOOLS = {json.dumps(listed, indent=4)}\n"
        f"def ask(question):\n    return OpenAI().{method}, model={model!r}{', tools=TOOLS' if tools else ''})\n"
    )


def optimize(scratch, source, *arguments, tasks=TASKS):
    scratch.write({"agent.py": source, "tasks.json": json.dumps(tasks)})
    return scratch.run("optimize", "agent.py", "--tasks", "tasks.json", "--output-format", "json", *arguments)


@pytest.mark.parametrize(("api", "limit"), [("chat", "max_completion_tokens"), ("responses", "max_output_tokens")])
def test_openai_is_called_through_the_api_of_the_call_site(scratch, server, api, limit):
    outcome = optimize(scratch, program(api=api))
    assert (outcome.code, outcome.json["text"], server.seen[0][limit]) == (0, REFUND, 1024)
    billed = sum(5 * usage["input_tokens"] + 30 * usage["output_tokens"] for usage in server.billed) / 1e6
    assert outcome.json["spent"]["usd"] == pytest.approx(billed)
    assert server.headers_seen[0]["authorization"] == "Bearer made-up-key"
    server.answer = lambda body: honest(body) if "support" in body["system"] else message("30 days", "max_tokens")
    assert optimize(scratch, program(api=api), "--no-cache").json["sections"][0]["verdict"] == "inconclusive"


def test_a_named_server_gets_the_name_as_written_and_no_other_key(scratch, server, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    local, url = program("Qwen/Qwen3-8B"), f"{server.url}/v1"
    assert "--base-url" in optimize(scratch, local).err and server.seen == []
    outcome = optimize(scratch, local, "--base-url", url)
    assert (outcome.json["text"], outcome.json["spent"]["usd"]) == (REFUND, None) and "500 calls" in outcome.err
    assert (server.seen[0]["model"], server.seen[0]["max_tokens"]) == ("Qwen/Qwen3-8B", 1024)
    assert "made-up" not in str(server.headers_seen)
    monkeypatch.setenv("LOCAL_KEY", "local-key")
    optimize(scratch, local, "--base-url", url, "--api-key-env", "LOCAL_KEY", "--no-cache")
    assert server.headers_seen[-1]["authorization"] == "Bearer local-key"


def test_a_model_with_no_price_has_a_cap_on_calls(scratch, server):
    local = program("house-model")
    assert "use --max-calls" in optimize(scratch, local, "--max-cost", 1).err
    outcome = optimize(scratch, local, "--max-calls", 3, "--apply", tasks=[*TASKS, "a", "b", "c", "d"])
    assert (outcome.code, len(server.seen)) == (1, 3) and "--max-calls 3" in outcome.err
    assert (scratch.path / "agent.py").read_text() == local


def test_gemini_needs_its_own_key(scratch, server, monkeypatch):
    for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    assert "set GEMINI_API_KEY" in optimize(scratch, program("gemini-3.8-flash")).err and server.seen == []


@pytest.mark.parametrize(("failure", "words"), [(401, "check OPENAI_API_KEY"), (500, "500: trouble"), ([], "not a")])
def test_a_failure_stops_the_run(scratch, server, failure, words):
    server.answer = lambda body: failure
    outcome = optimize(scratch, program())
    assert outcome.code == 2 and words in outcome.err


def test_a_task_with_earlier_tool_calls_is_converted(scratch, server):
    turns = [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "find", "input": {"id": 7}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "refund due"}]},
    ]
    assert optimize(scratch, program(), tasks=[{"input": turns, "contains": "30 days"}]).code == 0
    _, called, result = server.seen[0]["messages"]
    assert called["tool_calls"][0]["function"] == {"name": "find", "arguments": '{"id": 7}'}
    assert result == {"role": "tool", "tool_call_id": "t", "content": "refund due"}


def test_only_the_unsafe_fixes_that_hold_are_written(scratch, server):
    def picky(body):
        """Once `refund` is reworded, it is still chosen, but called with another id."""
        asked, described = body["messages"][-1]["content"], {tool["name"]: tool for tool in body["tools"]}
        answer = message("", "tool_use", asked)
        if asked == "refund" and described[asked]["description"] != WORDY.format("refund an order"):
            answer["content"][0]["input"] = {"id": 8}
        return answer

    server.answer = picky
    source = program(tools=[("find", "find a parcel"), ("refund", "refund an order"), ("track", "track a van")])
    tasks = [{"input": name, "tool": name} for name in ("find", "refund")]
    assert optimize(scratch, source, "--unsafe-fixes", "--dry-run", tasks=tasks).code == 0 and server.seen == []
    outcome = optimize(scratch, source, "--unsafe-fixes", "--apply", tasks=tasks)
    fixes = {fix["subject"]: fix for fix in outcome.json["fixes"]}
    assert [fixes[name]["verdict"] for name in ("find", "refund", "track")] == ["held", "broke", "untested"]
    assert '{"id": 8}' in fixes["refund"]["reason"] and "no task calls" in fixes["track"]["reason"]
    written = (scratch.path / "agent.py").read_text()
    kept = [WORDY.format(what) in written for what in ("find a parcel", "refund an order", "track a van")]
    assert kept == [False, True, True]


def test_a_model_with_no_known_cache_gets_its_edit(scratch):
    assert optimize(scratch, program("house-model"), "--apply").json["written"] == ["agent.py"]
