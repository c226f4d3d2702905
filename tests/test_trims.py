"""The trims, on generated schemas in each syntax and on the cases that are known to go wrong."""

import ast
import io
import json
from pprint import pformat

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import walk_tree

import promptlint
from promptlint import trim_tools
from promptlint.fix.texts import differences
from promptlint.languages.splice import spliced
from promptlint.lint.apply_fixes import fix_all
from promptlint.lint.selection import Selection
from promptlint.text.outline import EXAMPLES
from promptlint.trim.sections import without_sections

CLAUDE = "claude-sonnet-4-6"
NAMES = st.sampled_from(["title", "type", "description", "default", "properties", "user_id"])
WORDS = st.sampled_from(
    [
        "The user id",
        "\n    Indented\n      twice.\n    ",
        "Kept.\n\n\n",
        "Rows: at most 9 (default: 3)",
        'It\'s "café" # 1  \n\n\n\tNever\\guess.',
        "Optional. A {name}, or 50%",
    ]
)
LEAVES = st.sampled_from(
    [
        {"type": "string", "minLength": 0},
        {"type": "string", "enum": ["a", "no"]},
        {"type": "integer", "minimum": 1, "default": 3},
        {"type": "number", "maximum": 1.5},
        {"type": "null", "default": None},
        {"const": "a"},
        {"const": "b"},
        {"not": {}},
        {"$ref": "#/$defs/Point"},
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 1.5, 2, "", "a", "b", "no"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=4,
)


@st.composite
def objects(draw, inner):
    properties = {}
    for name in draw(st.lists(NAMES, unique=True, min_size=1, max_size=3)):
        notes = draw(st.fixed_dictionaries({}, optional={"title": st.just(name.title()), "description": WORDS}))
        properties[name] = notes | draw(inner)
    required = draw(st.lists(st.sampled_from(list(properties)), unique=True, max_size=1))
    openness = draw(st.fixed_dictionaries({}, optional={"additionalProperties": st.booleans()}))
    return {"type": "object", "properties": properties, "required": required, **openness}


def nested(inner):
    unions = st.builds(
        lambda key, branches: {key: branches},
        st.sampled_from(["anyOf", "oneOf"]),
        st.lists(inner, min_size=1, max_size=3),
    )
    return unions | objects(inner) | st.builds(lambda items: {"type": "array", "items": items, "minItems": 0}, inner)


DEFINITIONS = {"$defs": {"Point": {"title": "Point", "type": "array", "maxItems": 1}, "Spare": {"type": "string"}}}
SCHEMAS = objects(st.recursive(LEAVES, nested, max_leaves=4)).map(
    lambda schema: json.loads(json.dumps(schema | DEFINITIONS))
)


def as_yaml(data, flow):
    """Unless it is in flow style, texts of several lines are blocks and null is left blank."""
    yaml, stream, data = YAML(typ="safe" if flow else "rt", pure=True), io.StringIO(), json.loads(json.dumps(data))
    if not flow:
        walk_tree(data)
    yaml.default_flow_style, yaml.width = flow, 40
    yaml.dump(data, stream)
    return stream.getvalue()


def trimmed(schema, description="Find.", model=CLAUDE, **options):
    [tool] = trim_tools([{"name": "find", "description": description, "input_schema": schema}], model=model, **options)
    return tool


@given(SCHEMAS, st.lists(st.dictionaries(NAMES, VALUES, max_size=3), min_size=8, max_size=8))
def test_safe_trims_accept_the_same_arguments_and_settle(schema, arguments):
    new = trimmed(schema)["input_schema"]
    assert list(new["properties"]) == list(schema["properties"])
    assert trimmed(new)["input_schema"] == new
    for name, old in schema["properties"].items():
        before, after = (
            Draft202012Validator(root).evolve(schema=node)
            for root, node in ((schema, old), (new, new["properties"][name]))
        )
        for value in [*arguments, *(value for call in arguments for value in call.values())]:
            assert before.is_valid(value) == after.is_valid(value)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(schema=SCHEMAS, is_compact=st.booleans(), unsafe=st.booleans())
def test_each_syntax_is_fixed_to_the_same_definition(scratch, schema, is_compact, unsafe):
    tools = [{"name": "find", "description": "Find.", "input_schema": schema}]
    written = {
        "tools.json": (json.dumps(tools, indent=None if is_compact else 2), json.loads),
        "tools.yaml": (as_yaml(tools, is_compact), YAML(typ="safe", pure=True).load),
        "tools.py": (
            f"TOOLS = {pformat(tools, width=200 if is_compact else 50)}",
            lambda text: ast.literal_eval(text[8:]),
        ),
    }
    results = []
    for name, (text, read) in written.items():
        result = promptlint.check(name, sources={name: text}, model=CLAUDE, cache=False, select="redundant-*")
        left = fix_all(result, Selection(select=("redundant-*",)), unsafe=unsafe).result
        assert not [fix for finding in left.findings for fix in finding.fixes if fix.safe or unsafe]
        results.append(read(left.project.source(str(scratch.path / name)).text))
    assert results[0] == results[1] == results[2] != tools
    assert unsafe or results[0] == trim_tools(tools, model=CLAUDE)


@given(st.text("ab \n.", max_size=30), st.text("ab \n.", max_size=30))
def test_differences_turn_one_text_into_the_other(old, new):
    assert spliced(old, differences(old, new)) == new


def test_parameters_named_like_keywords_survive():
    names = ["title", "type", "description", "default", "properties"]
    schema = {"properties": {name: {"title": name.title(), "type": "string"} for name in names}, "required": names}
    assert trimmed(schema, unsafe=True)["input_schema"] == {
        "properties": {name: {"type": "string"} for name in names},
        "required": names,
    }


def test_definition_that_is_used_often_stays_and_so_do_its_siblings():
    properties = {f"p{n}": {"$ref": "#/$defs/Big"} for n in range(5)} | {"last": {"$ref": "#/$defs/Big", "maxItems": 2}}
    schema = {"properties": properties, "$defs": {"Big": {"type": "array", "items": {"enum": list("abcdef")}}}}
    assert trimmed(schema, unsafe=True)["input_schema"] == schema


def test_repeats_are_shared_and_types_listed_only_where_that_is_welcome():
    address = {"type": "object", "properties": {f"line_{n}": {"type": "string"} for n in range(8)}}
    nullable = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    schema = {"properties": {"home": address, "work": address, "depot": address, "note": nullable}}
    on_claude = trimmed(schema)["input_schema"]
    assert on_claude["$defs"] == {"home": address} and on_claude["properties"]["note"] == {"type": ["string", "null"]}
    assert (
        trimmed(schema, model=None)["input_schema"] == trimmed(schema, model="gemini-2.5-pro")["input_schema"] == schema
    )


def test_nodes_that_references_point_into_stay_put():
    schema = {"properties": {"a": {"anyOf": [{"type": "string"}]}, "b": {"$ref": "#/properties/a/anyOf/0"}}}
    assert trimmed(schema, unsafe=True)["input_schema"] == schema


@pytest.mark.parametrize(
    ("keywords", "old", "new"),
    [
        ({"default": 10, "maximum": 50}, "Rows to show (default 10, max 50).", "Rows to show."),
        ({"default": 10}, "Rows to show (default: 100).", None),
        ({"default": 10}, "Rows to show. Defaults to 10.5 on Sundays.", None),
        ({"default": 1}, "Rows to show. Default is true.", None),
        ({"default": "asc"}, "Order. Default: ASC.", None),
        ({"enum": ["asc", "desc"]}, "Direction of the sort ('asc' or 'desc').", "Direction of the sort."),
        ({"enum": ["asc", "desc"]}, "Direction: asc, desc, or anything else.", None),
        ({"enum": ["asc", "desc"]}, "Direction of the sort, either desc or asc.", "Direction of the sort."),
        ({"enum": ["asc", "desc"]}, "Direction of the sort, can be asc or desc or empty.", None),
        ({"enum": ["asc", "desc"]}, "Direction of the sort, either desc or desc.", None),
        ({"default": 10}, "Rows to show. Defaults to 10 if omitted.", "Rows to show."),
        ({"default": 10}, "Rows to show. Defaults to 10 if omitted on Sundays.", None),
        ({}, "Optional: Kubernetes selector", "Kubernetes selector"),
        ({"minimum": 1, "maximum": 5}, "Stars (1-5)", "Stars"),
        ({}, "Optional if a city is given", None),
        ({}, "Optional dependencies to install", None),
    ],
)
def test_prose_goes_only_where_the_schema_says_the_same(keywords, old, new):
    schema = trimmed({"properties": {"x": {**keywords, "description": old}}})["input_schema"]
    assert schema["properties"]["x"]["description"] == (new or old)


def test_an_example_goes_whole_or_stays():
    steps = '1. Create one:\n{\n    "id": 1\n}\n\n2. List them:\n{\n    "all": true\n}'
    assert (
        without_sections(f"Manage graphs.\n\nExamples:\n\n{steps}\n\nIt is slow.", EXAMPLES)
        == "Manage graphs.\n\nIt is slow."
    )
    unclear = "Manage graphs.\n\nExamples:\n\n1. Create one:\ngraph create 1"
    assert without_sections(unclear, EXAMPLES) == unclear


def test_dropped_sections_leave_their_warnings():
    description = "Delete a file.\n\nRaises:\n    KeyError: if absent.\n    OSError: this cannot be undone."
    description += "\n\nReturns:\n    Its size."
    assert (
        trimmed({}, description, unsafe=True)["description"]
        == "Delete a file.\n\nRaises:\n    OSError: this cannot be undone."
    )


def test_trim_tools_keeps_each_shape_and_leaves_its_input_alone():
    def shapes(schema):
        fields = {"name": "find", "description": "Find."}
        return [
            {**fields, "input_schema": schema, "cache_control": {"type": "ephemeral"}},
            {"type": "function", "function": {**fields, "parameters": schema}},
            {"toolSpec": {**fields, "inputSchema": {"json": schema}}},
            {"function_declarations": [{**fields, "parameters": schema}]},
            {"type": "web_search"},
        ]

    given_tools = shapes({"title": "find", "type": "object"})
    assert trim_tools(given_tools) == shapes({"type": "object"})
    assert given_tools == shapes({"title": "find", "type": "object"})
    with pytest.raises(promptlint.PromptlintError, match="list of dicts"):
        trim_tools([print])


def test_a_tool_that_takes_any_arguments_still_says_so():
    anything = {"type": "object", "properties": {}, "additionalProperties": True}
    named = {"type": "object", "properties": {"city": {"type": "string"}}}
    tools = [
        {"name": "run", "description": "Runs it.", "input_schema": anything},
        {"name": "find", "description": "Finds it.", "input_schema": named | {"additionalProperties": True}},
    ]
    run, find = trim_tools(tools, model=CLAUDE, unsafe=True)
    assert run["input_schema"]["additionalProperties"] is True
    assert find["input_schema"] == named
