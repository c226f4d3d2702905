"""What providers refuse of a request's tools, and the near misses that they accept."""

import json

import pytest
from jsonschema import Draft7Validator

OBJECT = {"type": "object", "properties": {}, "additionalProperties": False}
BARE_ARRAY = {"type": "object", "properties": {"tags": {"type": "array"}}}
FORCED = ', tool_choice={"type": "any"}'


def tool(name="find", schema=OBJECT, key="input_schema", **fields):
    return {"name": name, "description": "Find an order.", key: schema, **fields}


def strict(count):
    return [tool(f"find_{number}", strict=True) for number in range(count)]


def with_list(least):
    tags = {"type": "array", "items": {"type": "string"}, "minItems": least}
    return [tool(schema=OBJECT | {"properties": {"tags": tags}}, strict=True)]


def claude(model, tools, more=""):
    return f'import anthropic\nprint(anthropic.Anthropic().messages.create(model="{model}", tools={tools!r}{more}))'


def gemini(key):
    tools = [{"function_declarations": [tool(schema=BARE_ARRAY, key=key)]}]
    call = (
        f'genai.Client().models.generate_content(model="gemini-2.5-flash", contents="a", config={{"tools": {tools}}})'
    )
    return f"from google import genai\nprint({call})"


PROGRAMS = {
    "21 strict tools": (claude("claude-sonnet-4-6", strict(21)), True),
    "20 strict tools": (claude("claude-sonnet-4-6", strict(20)), False),
    "21 strict tools on 5.6": (claude("claude-sonnet-5-6", strict(21)), False),
    "21 strict tools on a model that we do not know": (claude("claude-fable-5-2", strict(21)), False),
    "a strict list of two or more": (claude("claude-sonnet-4-6", with_list(2)), True),
    "a strict list of one or more": (claude("claude-sonnet-4-6", with_list(1)), False),
    "no type at the root": (claude("claude-sonnet-4-6", [tool(schema={"properties": {}})]), True),
    "forced on Opus 5.5": (claude("claude-opus-5-5", [tool()], FORCED), True),
    "forced on Fable 5.2": (claude("claude-fable-5-2", [tool()], FORCED), True),
    "forced on Haiku 5.5": (claude("claude-haiku-5-5", [tool()], FORCED), False),
    "forced on an alias": (claude("claude-sonnet-latest", [tool()], FORCED), False),
    "deferred on Opus 4.1": (claude("claude-opus-4-1", [tool(), tool("track", defer_loading=True)]), True),
    "deferred on Opus 4.5": (claude("claude-opus-4-5", [tool(), tool("track", defer_loading=True)]), False),
    "a bare array on Claude": (claude("claude-sonnet-4-6", [tool(schema=BARE_ARRAY)]), False),
    "a bare array on Gemini": (gemini("parameters"), True),
    "a bare array in Gemini's JSON Schema": (gemini("parameters_json_schema"), False),
}


@pytest.mark.parametrize(("source", "is_refused"), PROGRAMS.values(), ids=PROGRAMS)
def test_only_what_is_surely_refused_is_an_error(scratch, source, is_refused):
    findings = scratch.write({"app.py": source}).findings("--select", "invalid-tool")
    assert [finding["severity"] for finding in findings] == (["error"] if is_refused else [])


@pytest.mark.parametrize(("instructions", "description", "findings"), [(2100, 9, 1), (9, 2100, 1), (2000, 2000, 0)])
def test_what_a_client_may_cut_is_a_hint(scratch, instructions, description, findings):
    source = f"""
        from fastmcp import FastMCP

        server = FastMCP("shop", instructions="{"a" * instructions}")

        @server.tool
        def find(number: str) -> str:
            "{"b" * description}"
        """
    found = scratch.write({"server.py": source}).findings("--select", "invalid-tool")
    assert [finding["severity"] for finding in found] == ["hint"] * findings


ODD_VALUES = (None, True, 0, 1.5, "", "string", "str", [], ["a"], ["a", "a"], [1], [{}], {}, {"a": {}}, {"a": 1})
USUAL_KEYWORDS = (
    *("type", "enum", "required", "properties", "anyOf", "default", "description", "title", "format", "pattern"),
    *("minimum", "maximum", "items", "additionalProperties"),
)


def test_a_schema_is_refused_just_when_jsonschema_refuses_it(scratch):
    schemas = [
        {"type": "object", "properties": {"field": {keyword: value}}}
        for keyword in USUAL_KEYWORDS
        for value in ODD_VALUES
    ]
    tools = [tool(f"tool_{index}", schema) for index, schema in enumerate(schemas)]
    findings = scratch.write({"tools.json": json.dumps({"tools": tools})}).findings("--select", "invalid-tool")
    meta_schema = Draft7Validator(Draft7Validator.META_SCHEMA)
    refused = {one["name"] for one in tools if not meta_schema.is_valid(one["input_schema"])}
    assert 0 < len(refused) < len(tools)
    assert {finding["subject"] for finding in findings} == refused
