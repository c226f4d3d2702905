"""Tools and prompts that exist only as entries in a project's own data files."""

import pytest
from discovering import inventory_of, prompts_of

LISTED = """
    toolsets:
      shop:
        tools:
          - name: find_bike
            description: Finds a bicycle by its frame number.
            command: "shop find {{ frame }}"
          - name: list_bikes
            description: Lists every bicycle in stock.
            command: shop list
"""
BY_NAME = """
    tools:
      find_bike:
        docstring: Finds a bicycle by its frame number.
        arguments:
          - {name: frame, type: string, description: The number under the pedals., required: true}
"""
MODE = "Read the code and propose a plan for the change. Do not edit any file until the team has approved the plan."


def test_commands_with_placeholders_are_tools_whose_weight_is_a_lower_bound(scratch):
    tools = inventory_of(scratch, {"shop.yaml": LISTED}).tools
    assert [(tool.name, tool.description.literal, tool.at_least, tool.has_guessed_schema) for tool in tools] == [
        ("find_bike", "Finds a bicycle by its frame number.", True, True),
        ("list_bikes", "Lists every bicycle in stock.", False, True),
    ]


def test_a_table_by_name_gives_its_declared_arguments(scratch):
    (tool,) = inventory_of(scratch, {"shop.yaml": BY_NAME}).tools
    assert (tool.name, tool.input_schema["required"]) == ("find_bike", ["frame"])
    assert tool.input_schema["properties"] == {
        "frame": {"type": "string", "description": "The number under the pedals."}
    }


def test_toml_tables_are_read_too(scratch):
    text = '[[tools]]\nname = "find"\ndescription = "Finds a bicycle."\ncommand = "shop find {{ frame }}"\n'
    assert [tool.name for tool in inventory_of(scratch, {"shop.toml": text}).tools] == ["find"]


def test_an_agent_in_the_same_file_sends_them(scratch):
    text = f"    system_prompt: {MODE}\n    tools:\n" + LISTED.partition("tools:\n")[2]
    (request,) = inventory_of(scratch, {"agent.yaml": text}).requests
    assert [tool.name for tool in request.tools] == ["find_bike", "list_bikes"]


@pytest.mark.parametrize(
    "entry",
    [
        "command: ruff check\n    args: [--fix]",
        'url: "https://example.com/{{ version }}/ruff.tar.gz"',
        'run: "ruff check ${{ inputs.path }}"',
    ],
)
def test_a_list_of_programs_holds_no_tools(scratch, entry):
    text = f"tools:\n  - name: ruff\n    description: Lints Python code.\n    {entry}\n"
    assert inventory_of(scratch, {"dev.yaml": text}).tools == ()


def test_the_prompt_of_a_file_that_chooses_tools_is_a_system_prompt(scratch):
    assert prompts_of(scratch, {"plan.yml": f"prompt: {MODE}\nexcluded_tools: [edit]\n"}) == {"prompt": MODE}


def test_the_prompt_of_a_test_case_is_not(scratch):
    assert prompts_of(scratch, {"case.yml": f"prompt: {MODE}\nexpected_tools: [read]\n"}) == {}
