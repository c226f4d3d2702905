"""Prompts and tools in YAML, JSON and TOML, at their exact places."""

import json

import pytest
from discovering import PERSONA, inventory_of, prompts_of, request_of, system_of

from promptlint.project.source import Source

SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "description": "Où"}}}


def written(span):
    with open(span.path, encoding="utf-8-sig") as file:
        return Source(span.path, file.read()).slice(span)


@pytest.mark.parametrize(
    ("name", "before", "scalar", "after"),
    [
        ("a.yaml", "é: 1\nbot:\n  system_prompt: ", f">-\n    {PERSONA}", "\n\n# next\nother: 1\n"),
        ("a.yml", "a: 1\n---\nmessages:\n- role: system\n  content: ", f'"{PERSONA}"', "\n"),
        ("a.YAML", "key: !ENV x\nsystem_prompt: ", PERSONA, "  # why\n"),
        ("a.json", '{"é": 1,\n\t"systemPrompt": ', f'"{PERSONA}"', "}"),
        ("a.jsonc", '// note\n{"system_prompt": /* here */ ', f'"{PERSONA}"', ",}"),
        (
            "a.toml",
            '["a b".c]\n"k" = "v" # it\'s\nsystem = ',
            f"'''\n{PERSONA}'''",
            '\nuser = "Answer {{ this }} now please"',
        ),
    ],
)
@pytest.mark.parametrize("saved", [str.encode, lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()])
def test_finds_a_prompt_at_its_scalar(scratch, name, before, scalar, after, saved):
    (prompt,) = inventory_of(scratch, {name: saved(before + scalar + after)}).prompts
    assert (prompt.text.literal, written(prompt.span)) == (PERSONA, scalar)


def test_an_agent_in_yaml_is_a_request(scratch):
    text = f"""
        shared: &shared
          model: gpt-4o
        bot:
          <<: *shared
          system_prompt: "{PERSONA} It is {{{{ day }}}}."
          tools:
            - name: weather
              description: Get the weather
              parameters: {json.dumps(SCHEMA)}
    """
    request = request_of(scratch, {"agent.yaml": text})
    assert (request.name, request.model, system_of(request)) == ("bot", "gpt-4o", f"{PERSONA} It is ?.")
    assert [tool.input_schema for tool in request.tools] == [SCHEMA]


def test_a_tools_list_result_is_a_servers_catalog(scratch):
    tool = {"name": "weather", "description": "Get it", "inputSchema": SCHEMA, "outputSchema": {"type": "string"}}
    request = request_of(
        scratch, {"list.json": json.dumps({"result": {"tools": [tool]}}, indent=2, ensure_ascii=False)}
    )
    (found,) = request.tools
    assert (request.kind, found.served, found.output_schema) == ("server", True, {"type": "string"})
    assert json.loads(written(found.span)) == tool
    assert written(found.places["/properties/city/type"]) == '"string"'
    assert written(found.texts["/properties/city/description"].pieces[0].span) == '"Où"'


def test_a_crew_has_a_goal_and_a_backstory(scratch):
    text = "sorter:\n  goal: Put all the letters in order\n  backstory: You have sorted letters for years\n"
    assert set(prompts_of(scratch, {"agents.yaml": text})) == {"goal", "backstory"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "api.yaml",
            f"paths:\n  /a:\n    post:\n      operationId: a\n      system_prompt: {PERSONA}\n      responses: {{}}",
        ),
        ("job.yaml", "name: build\ndescription: Builds it all\nparameters:\n  - name: level\n    type: string\n"),
        ("pipeline.json", '{"name": "x", "description": "Trains a model", "parameters": {"rate": 0.1}}'),
        ("os.json", '{"system": "a very old Linux machine", "prompt": "user at host in folder"}'),
        ("train.json", json.dumps([{"messages": [{"role": "system", "content": PERSONA}]}] * 50)),
    ],
)
def test_leaves_other_data_alone(scratch, name, text):
    inventory = inventory_of(scratch, {name: text})
    assert (inventory.prompts, inventory.tools, inventory.unreadable) == ((), (), ())


@pytest.mark.parametrize(
    ("name", "text", "reason", "line"),
    [
        ("a.yaml", f"a: 1\nsystem_prompt: [{PERSONA}\nb: }}", "invalid YAML", 3),
        ("a.json", f'{{"system_prompt": "{PERSONA}"\n"b": 1}}', "invalid JSON", 2),
        ("a.toml", f'system_prompt = "{PERSONA}"\nb = = 1', "invalid TOML", 2),
        ("a.json", f'{{"system_prompt": "{PERSONA}", "b": ' + "[" * 5000, "limit", 1),
        ("a.yaml", f"system_prompt: {PERSONA}\nb: " + "[" * 5000, "nest", 2),
        ("a.yaml", f"system_prompt: {PERSONA} \xe9".encode("latin-1"), "UTF-8", 1),
    ],
    ids=range(6),
)
def test_names_what_is_wrong_with_a_file(scratch, name, text, reason, line):
    (unreadable,) = inventory_of(scratch, {name: text}).unreadable
    assert reason in unreadable.reason
    assert unreadable.span.line == line


def test_aliases_that_multiply_are_refused(scratch):
    levels = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
    for use in (
        "name: t\ndescription: A tool\ninput_schema: {type: object, enum: *a30}",
        "role: system\ncontent: *a30",
    ):
        inventory = inventory_of(scratch, {"a.yaml": levels + use})
        assert inventory.tools == ()
        assert all("limit" in each.reason for each in inventory.unreadable)


@pytest.mark.parametrize(("prompts", "found"), [(1, 0), (20, 20)])
def test_a_record_that_reads_like_a_prompt_counts_only_among_others_that_do(scratch, prompts, found):
    texts = [f"{PERSONA} You work in shop {number}. {PERSONA}" for number in range(prompts)]
    texts += [f"Frame {number} is made of steel." for number in range(30 - prompts)]
    files = {"records.json": json.dumps([{"id": number, "prompt": text} for number, text in enumerate(texts)])}
    assert len(inventory_of(scratch, files).prompts) == found


def test_the_records_that_code_goes_through_are_no_prompts(scratch):
    code = """
        import json
        for case in json.load(open("cases.json")):
            client.messages.create(model="claude-sonnet-4-6", messages=[], system=case["text"])
    """
    cases = [{"text": f"Frame {number} is made of steel, and comes in blue."} for number in range(30)]
    assert prompts_of(scratch, {"app.py": code, "cases.json": json.dumps(cases)}) == {}
    assert len(inventory_of(scratch, {"app.py": code, "cases.json": json.dumps(cases[:3])}).prompts) == 3
