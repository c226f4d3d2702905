"""What a request is said to weigh, and what is said to be missing from that."""

import json

import pytest
from discovering import PERSONA

CALL = "import openai\n{}\nopenai.OpenAI().chat.completions.create(model='gpt-5.4', messages={}, {})\n"
QUESTION = f"[{{'role': 'user', 'content': {PERSONA!r}}}]"
SCHEMA = {"type": "object", "properties": {"euros": {"type": "number", "description": "With tax."}}}
MODEL = "from pydantic import BaseModel\nclass Quote(BaseModel):\n    euros: float"


def reported(scratch, setup="", messages=QUESTION, more=""):
    scratch.write({"app.py": CALL.format(setup, messages, more)})
    (request,) = scratch.run("report", "--output-format", "json").json["requests"]
    return request


def test_a_request_of_constants_is_a_bare_number(scratch):
    request = reported(scratch)
    assert (request["at_least"], request["unresolved"]) == (False, [])
    assert request["tokens"] == request["split"]["user"]["tokens"] + request["split"]["frame"]["tokens"] > 25


@pytest.mark.parametrize(
    ("messages", "more", "what", "name"),
    [
        ("[{'role': 'user', 'content': input()}]", "", "input", "input()"),
        ("[{'role': 'user', 'content': f'Price of {kit.part}?'}]", "", "value", "kit.part"),
        ("[{'role': 'system', 'content': kit.rules()}]", "", "system", "kit.rules()"),
        ("kit.opening()", "", "messages", "kit.opening()"),
        (QUESTION, "tools=[kit.weather]", "tool", "kit.weather"),
        (QUESTION, "tools=kit.tools()", "tools", "kit.tools()"),
        (QUESTION, "response_format=kit.Quote", "output_schema", "kit.Quote"),
        (QUESTION, "**kit.settings", "arguments", "kit.settings"),
    ],
)
def test_each_unknown_part_is_named_and_opens_the_count(scratch, messages, more, what, name):
    request = reported(scratch, "import kit", messages, more)
    assert request["at_least"]
    assert request["unresolved"] == [{"what": what, "name": name, "path": "app.py", "line": 3}]
    assert scratch.run("--output-format", "json").json["summary"]["requests"][0]["unresolved"] == request["unresolved"]
    assert f"`{name}` (app.py:3)" in scratch.run("report").out


@pytest.mark.parametrize(
    "output",
    [
        "Quote",
        f"{{'type': 'json_schema', 'json_schema': {{'name': 'quote', 'schema': {SCHEMA}}}}}",
        "{'type': 'json_schema', 'json_schema': {'name': 'quote', 'schema': Quote.model_json_schema()}}",
    ],
)
def test_an_output_schema_is_an_estimated_part_of_the_total(scratch, output):
    plain, request = reported(scratch), reported(scratch, MODEL, more=f"response_format={output}")
    schema = request["split"]["output_schema"]
    assert 15 < schema["tokens"] == request["tokens"] - plain["tokens"]
    assert (request["estimated"], request["at_least"]) == (True, False)


def test_json_mode_has_no_schema(scratch):
    request = reported(scratch, more="response_format={'type': 'json_object'}")
    assert (request["split"]["output_schema"]["tokens"], request["at_least"]) == (0, False)


def test_a_frameworks_own_words_stand_apart_from_the_applications(scratch):
    code = f"from smolagents import CodeAgent\nCodeAgent([], instructions={PERSONA!r}).run('Hello.')"
    (request,) = scratch.write({"app.py": code}).run("report", "--output-format", "json").json["requests"]
    assert request["split"]["system"]["tokens"] < 40
    assert request["split"]["framework"]["tokens"] > 1500


def test_files_that_use_a_model_and_give_no_request_are_named(scratch):
    cells = [{"cell_type": "code", "source": ["import anthropic\n", "client.messages.create(**body)"]}]
    scratch.write(
        {
            "found.py": CALL.format("", QUESTION, ""),
            "other_library.py": "import cohere\ncohere.Client().chat(message=text)",
            "route.ts": 'import { streamText } from "ai";\nstreamText({ model });',
            "try.ipynb": json.dumps({"cells": cells}, indent=1),
            "client.py": "import openai\nclient = openai.OpenAI()",
            "own.py": "from agents.planner import Planner\nPlanner().run()",
            "menu.ts": 'import { open } from "./ai";\nopen.create();',
            "node_modules/x/index.js": 'require("openai").chat.completions.create({});',
        }
    )
    listed = scratch.run("--output-format", "json").json["summary"]["not_read"]
    assert [file["path"] for file in listed] == ["other_library.py", "route.ts", "try.ipynb"]
    assert "`cohere`" in listed[0]["reason"]
    assert "3 files use an LLM library and gave no request: other_library.py, route.ts, try.ipynb." in scratch.run().out

    scratch.write({"route.ts": "export const nothing = 1;"})
    assert "2 files use an LLM library" in scratch.run().out
