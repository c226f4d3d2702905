"""A provider is one module, its cache policy is the same for every rule, and each wire shape reads alike everywhere."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from discovering import inventory_of

import promptlint
from promptlint.providers.registry import PROVIDERS
from promptlint.providers.target import resolve
from promptlint.providers.wire import read_body

NEW_PROVIDER = """
from promptlint.providers.makers import openai
from promptlint.providers.provider import ModelFacts, Provider, ToolLimits

PROVIDER = Provider(
    name="acme",
    title="Acme",
    brand="Anvil",
    price_id=None,
    default_model="anvil-1",
    families={"anvil": {(1, 0): ModelFacts("o200k_base", "gpt-4")}},
    name_patterns=(("anvil", r"anvil-(?P<major>\\d)"),),
    shapes=openai.PROVIDER.shapes,
    shares_apis=True,
    renderer=openai.PROVIDER.renderer,
    tool_limits=ToolLimits(name_pattern="[a-z]{1,4}"),
)
"""

SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "title": "City"}}}
FIELDS = {"name": "weather", "description": "Gets the weather."}
SHAPES = {
    "anthropic": ({**FIELDS, "input_schema": SCHEMA}, "anthropic"),
    "chat": ({"type": "function", "function": {**FIELDS, "parameters": SCHEMA}}, "openai"),
    "chat, named twice": ({"type": "function", "name": "x", "function": {**FIELDS, "parameters": SCHEMA}}, "openai"),
    "responses": ({"type": "function", **FIELDS, "parameters": SCHEMA}, "openai"),
    "gemini": ({"functionDeclarations": [{**FIELDS, "parametersJsonSchema": SCHEMA}]}, None),
    "bedrock": ({"toolSpec": {**FIELDS, "inputSchema": {"json": SCHEMA}}}, "bedrock"),
    "mcp": ({**FIELDS, "inputSchema": SCHEMA}, None),
    "with a handler": ({**FIELDS, "parameters": SCHEMA, "function": "get_weather"}, None),
}


def test_a_new_provider_is_one_file(scratch, tmp_path):
    copy = tmp_path / "copy"
    shutil.copytree(Path(promptlint.__file__).parent, copy / "promptlint")
    tool = SHAPES["chat"][0]
    call = f'openai.OpenAI().chat.completions.create(model="anvil-1", messages=[], tools=[{tool!r}])'
    scratch.write({"agent.py": f"import openai\n\n{call}\n"})
    assert scratch.findings("--select", "invalid-tool") == []

    (copy / "promptlint/providers/makers/acme.py").write_text(NEW_PROVIDER)
    command = [sys.executable, "-m", "promptlint", "check", str(scratch.path), "--select", "invalid-tool"]
    done = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    assert "Acme does not allow the characters or the length of this name" in done.stdout, done.stderr


@pytest.mark.parametrize("provider", PROVIDERS.values(), ids=repr)
def test_a_providers_default_model_is_one_of_its_own(provider):
    target = resolve(provider.default_model)
    assert target.provider is provider
    assert target.facts.confirmed


@pytest.mark.parametrize(
    ("model", "api", "has_search"),
    [
        ("claude-sonnet-4-6", "anthropic", True),
        ("claude-3-7-sonnet-latest", "anthropic", False),
        ("gpt-5.4", "openai-responses", True),
        ("gpt-6.2-sol", "openai-responses", True),
        ("gpt-5.2", "openai-responses", False),
        ("gpt-5.4", "openai-chat", False),
        ("llama-4", "openai-responses", False),
    ],
)
def test_tool_search_depends_on_the_model_and_the_api(model, api, has_search):
    assert (resolve(model, api).tool_search is not None) == has_search


@pytest.mark.parametrize(
    ("options", "is_automatic"),
    [(None, True), ({"ttl": "30m"}, True), ({"mode": "implicit"}, True), ({"mode": "explicit"}, False)],
)
def test_prices_and_rules_agree_on_when_openai_caches_unasked(scratch, options, is_automatic):
    setting = f", prompt_cache_options={options}" if options else ""
    source = f"""
        import openai
        from datetime import datetime

        RULES = "Answer every question about an order politely. " * 200
        client = openai.OpenAI()

        def stamped():
            client.responses.create(model="gpt-5.6", instructions=f"{{datetime.now()}} {{RULES}}", input="a"{setting})

        def chat():
            history = []
            while True:
                history.append({{"role": "user", "content": input()}})
                reply = client.responses.create(model="gpt-5.6", instructions=RULES, input=history{setting})
                history.append({{"role": "assistant", "content": reply.output_text}})
        """
    scratch.write({"agent.py": source})
    findings = {finding["rule"]: finding for finding in scratch.findings()}
    rates = {request["cost"]["rate"] for request in scratch.run("report", "--output-format", "json").json["requests"]}
    outcomes = scratch.run("simulate", "--request", "chat").out.splitlines()
    quoted = findings["unbounded-history"]["message"].partition("cost ")[2].split()[0]
    history = "full history, cached" if is_automatic else "full history, uncached"

    assert ("cache-buster" in findings) == is_automatic
    assert ("cache read" in rates) == is_automatic
    assert quoted in next(line for line in outcomes if history in line)


@pytest.mark.parametrize(("tool", "provider"), SHAPES.values(), ids=SHAPES)
def test_a_tool_reads_alike_in_source_in_json_and_at_run_time(scratch, tool, provider):
    call = f'litellm.completion(model="gpt-4o", messages=[], tools=[{tool!r}])'
    [found] = inventory_of(scratch, {"agent.py": f"import litellm\n\n{call}\n"}).tools
    [parsed] = read_body([tool]).payload.tools
    [trimmed] = promptlint.trim_tools([tool])

    assert (found.name, found.input_schema, found.provider) == ("weather", SCHEMA, provider)
    assert (parsed.name, parsed.schema) == ("weather", SCHEMA)
    assert json.dumps(trimmed) == json.dumps(tool).replace(', "title": "City"', "")


def test_a_parameter_called_json_is_not_bedrocks_wrapper(scratch):
    parameters = {"json": {"type": "string"}, "url": {"type": "string"}}
    tool = {"name": "post", "description": "Posts a body.", "parameters": parameters}
    [found] = inventory_of(scratch, {"tools.py": f"TOOLS = [{tool!r}]\n"}).tools
    assert (found.provider, found.input_schema["properties"]) == (None, parameters)


@pytest.mark.parametrize(
    ("body", "api"),
    [
        ({"system": "a", "messages": []}, "anthropic"),
        ({"modelId": "a", "system": [], "messages": []}, "bedrock"),
        ({"contents": []}, "gemini"),
        ({"input": "a"}, "openai-responses"),
        ({"messages": [], "tools": [SHAPES["chat"][0]]}, "openai-chat"),
        ({"messages": []}, None),
    ],
)
def test_a_bodys_keys_tell_its_api(body, api):
    assert read_body(body).api == api
