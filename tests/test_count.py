import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from promptlint.cost.counter import has_ctok

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL = {"name": "get_weather", "description": "Get the weather.", "input_schema": SCHEMA}
FUNCTION = {"name": "get_weather", "description": "Get the weather.", "parameters": SCHEMA}
HELLO = [{"role": "user", "content": "Hello"}]
CLAUDE = {"model": "claude-sonnet-4-6", "messages": HELLO}


def count(scratch, data, *options):
    outcome = scratch.write({"in.json": json.dumps(data)}).run("count", "in.json", "--output-format", "json", *options)
    assert outcome.code == 0, outcome.err
    return outcome.json["counts"][0]


def text_tokens(scratch, text, model):
    scratch.write({"in.txt": text.encode()})
    return scratch.run("count", "in.txt", "--model", model, "--output-format", "json").json["counts"][0]["tokens"]


def test_a_one_word_request_is_its_frame_and_one_token(scratch):
    assert count(scratch, CLAUDE)["tokens"] == 7 + 1
    assert count(scratch, {"model": "gpt-4o", "messages": HELLO})["tokens"] == 4 + 3 + 1
    assert count(scratch, {"model": "gpt-5.4", "input": "Hello"})["tokens"] == 4 + 2 + 1
    assert count(scratch, {"model": "gemini-2.5-flash", "contents": [{"parts": [{"text": "Hello"}]}]})["tokens"] == 2


def test_only_a_count_without_the_vocabulary_is_an_estimate(scratch):
    assert count(scratch, CLAUDE)["estimated"] is not has_ctok()
    assert not count(scratch, CLAUDE, "--model", "gpt-4o")["estimated"]
    assert count(scratch, CLAUDE, "--model", "gemini-2.5-pro")["estimated"]


def test_the_preamble_is_paid_once_however_many_tools(scratch):
    one, ten = count(scratch, [TOOL]), count(scratch, [TOOL] * 10)
    assert one["split"]["preamble"]["tokens"] == ten["split"]["preamble"]["tokens"] == 497
    assert ten["tokens"] == 497 + 10 * one["tools"][0]["tokens"]


def test_a_forced_choice_has_the_longer_preamble(scratch):
    forced = count(scratch, CLAUDE | {"tools": [TOOL], "tool_choice": {"type": "any"}})
    assert forced["split"]["preamble"]["tokens"] == 589


def test_openai_tools_are_counted_as_typescript(scratch):
    block = (
        "# Tools\n\n## functions\n\nnamespace functions {\n\n// Get the weather.\n"
        "type get_weather = (_: { city: string }) => any;\n\n} // namespace functions"
    )
    body = {"model": "gpt-4o", "messages": HELLO, "tools": [{"type": "function", "function": FUNCTION}]}
    assert count(scratch, body)["tokens"] == 8 + 3 + text_tokens(scratch, block, "gpt-4o")


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "function", "function": FUNCTION}],
        [{"type": "function", **FUNCTION}],
        [{"functionDeclarations": [FUNCTION]}],
        {"toolConfig": {"tools": [{"toolSpec": {**FUNCTION, "inputSchema": {"json": SCHEMA}}}]}},
        {"result": {"tools": [{**TOOL, "outputSchema": {"description": "long " * 5000}}]}},
    ],
)
def test_every_shape_of_a_tool_weighs_the_same(scratch, tools):
    assert count(scratch, tools, "--model", "claude-sonnet-4-6")["tokens"] == count(scratch, [TOOL])["tokens"]


def test_a_deferred_tool_is_free_on_claude_and_shows_its_description_on_openai(scratch):
    tools = [TOOL, TOOL | {"defer_loading": True}]
    assert count(scratch, tools)["tools"][1]["tokens"] == 0
    loaded, deferred = count(scratch, tools, "--model", "gpt-5.4")["tools"]
    assert 0 < deferred["tokens"] < loaded["tokens"]


WORDS = "word " * 1000


@pytest.mark.parametrize(
    "turns",
    [
        {
            "messages": [
                {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "f", "arguments": WORDS}}]},
                {"role": "tool", "content": WORDS},
            ]
        },
        {
            "messages": [
                {"role": "assistant", "content": [{"type": "tool_use", "name": "f", "input": {"a": WORDS}}]},
                {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": WORDS}]}]},
            ]
        },
        {
            "input": [
                {"type": "function_call", "name": "f", "arguments": WORDS},
                {"type": "function_call_output", "output": WORDS},
            ]
        },
        {
            "contents": [
                {"parts": [{"functionCall": {"name": "f", "args": {"a": WORDS}}}]},
                {"parts": [{"functionResponse": {"name": "f", "response": {"a": WORDS}}}]},
            ]
        },
    ],
)
def test_tool_calls_and_results_are_counted_as_estimates(scratch, turns):
    counted = count(scratch, turns, "--model", "gpt-4o")
    assert 2000 < counted["tokens"] < 2060
    assert counted["estimated"]
    assert not counted["at_least"]


def test_an_image_makes_the_count_a_lower_bound(scratch):
    image = {"type": "image", "source": {"data": "A" * 9999}}
    counted = count(scratch, CLAUDE | {"messages": [{"role": "user", "content": [image]}]})
    assert (counted["tokens"], counted["at_least"]) == (7, True)


def test_json_lines_on_stdin_give_one_count_each(scratch):
    lines = "\n".join(json.dumps(CLAUDE | {"model": model}) for model in ("gpt-4o", "gpt-4", "mystery"))
    counts = scratch.spawn("count", "--output-format", "json", input=lines).json["counts"]
    assert [each["counter"] for each in counts] == ["o200k_base", "cl100k_base", "estimate from o200k_base"]
    assert counts[2]["cost"] is None


def test_line_endings_and_a_byte_order_mark_change_nothing(scratch):
    assert text_tokens(scratch, "\ufeffOne\r\nTwo\r\n", "gpt-4o") == text_tokens(scratch, "One\nTwo\n", "gpt-4o") == 4


def test_special_tokens_and_unbroken_megabytes_are_just_text(scratch):
    assert text_tokens(scratch, "<|endoftext|>", "gpt-4o") == 7
    assert text_tokens(scratch, "a" * 2**20, "gpt-4o") == 2**20 // 8
    assert text_tokens(scratch, " " * 2**20, "gpt-4o") > 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'{"messages": [\n}', "a.json:2: not valid JSON"),
        ("a.jsonl", b'{"input": "hi"}\n[1]\n', "a.jsonl:2: not a request body"),
        ("a.json", b"[" * 200_000, "nested too deeply"),
        ("a.txt", b"caf\xe9", "not valid UTF-8"),
    ],
    ids=["syntax", "shape", "depth", "encoding"],
)
def test_bad_input_is_named(scratch, name, content, message):
    outcome = scratch.write({name: content}).run("count", name)
    assert outcome.code == 2
    assert message in outcome.err


def test_the_config_overrides_model_facts(scratch):
    scratch.write({"promptlint.toml": 'model = "ours"\n[models.ours]\nlike = "claude-opus-4-5"\npreamble = 100'})
    counted = count(scratch, [TOOL])
    assert counted["split"]["preamble"]["tokens"] == 100
    assert counted["cost"]["usd_per_1000_requests"] == pytest.approx(counted["tokens"] * 5 / 1000)


@pytest.fixture
def server(monkeypatch):
    """A stand-in for count_tokens that bills 300, 50 for each tool, and `status` and `hang` as set."""
    released = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            stand_in.seen.append((self.path, body))
            if stand_in.hang:
                released.wait()
                return
            reply = {"input_tokens": 300 + 50 * len(body.get("tools", ())), "error": {"message": "no such model"}}
            self.send_response(stand_in.status)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after", "3600")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    stand_in = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    stand_in.seen, stand_in.status, stand_in.hang = [], 200, False
    threading.Thread(target=stand_in.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{stand_in.server_port}")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    yield stand_in
    released.set()
    stand_in.shutdown()
    stand_in.server_close()


def test_the_api_count_is_shown_beside_ours(scratch, server):
    counted = count(scratch, CLAUDE | {"max_tokens": 5, "tools": [TOOL] * 10}, "--api")
    assert counted["api_tokens"] == 800
    assert server.seen == [("/v1/messages/count_tokens", CLAUDE | {"tools": [TOOL] * 10})]
    assert "800 tokens by Anthropic's API" in scratch.run("count", "in.json", "--api").out


def test_the_api_count_of_a_tool_list_leaves_out_the_request_around_it(scratch, server):
    assert count(scratch, [TOOL] * 2, "--api")["api_tokens"] == 100


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("no key", "set ANTHROPIC_API_KEY"),
        (401, "refused the API key (401)"),
        (429, "try again in 3600 s"),
        (404, "404: no such model"),
        ("hang", "did not answer within 0.2 s"),
    ],
)
def test_an_api_failure_is_one_line(scratch, server, monkeypatch, trouble, message):
    if trouble == "no key":
        monkeypatch.delenv("ANTHROPIC_API_KEY")
    server.status, server.hang = trouble, trouble == "hang"
    timeout = 0.2 if server.hang else 30
    outcome = scratch.write({"a.txt": "Hello"}).run("count", "a.txt", "--api", "--timeout", timeout)
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err
    assert "in a.txt" in outcome.out


def test_another_providers_request_is_never_sent(scratch, server):
    scratch.write({"a.jsonl": json.dumps(CLAUDE) + "\n" + json.dumps(CLAUDE | {"model": "gpt-4o"})})
    assert "Claude models only" in scratch.run("count", "a.jsonl", "--api").err
    assert server.seen == []
