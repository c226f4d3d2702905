"""Code that is easily misread, and the model that is assumed where none is named."""

import sys

import pytest
from discovering import CALL, PERSONA, inventory_of, prompts_of, request_of, system_of

import promptlint


def test_a_very_long_sum_of_equal_strings(scratch):
    code = "text = " + " + ".join(['"Go. "'] * 900) + "\n" + CALL.format("text")
    assert system_of(request_of(scratch, {"app.py": code})) == "Go. " * 900


@pytest.mark.skipif(sys.version_info < (3, 12), reason="older Pythons refuse it")
def test_an_f_string_may_reuse_its_quotes(scratch):
    code = 'text = f"Answer in {";".join(["en", "es"])} only."\n' + CALL.format("text")
    assert system_of(request_of(scratch, {"app.py": code})) == "Answer in en;es only."


def test_a_file_that_shares_a_name_with_an_argument_is_not_the_prompt(scratch):
    code = 'def build_prompt(topic): return f"Talk of {topic}."\n' + CALL.format('build_prompt("bikes")')
    assert system_of(request_of(scratch, {"app.py": code, "docs/bikes.md": PERSONA})) == "Talk of bikes."


def test_a_word_such_as_help_does_not_undo_a_prompts_name(scratch):
    code = f"SYSTEM_PROMPT_HELP_LINE = {PERSONA!r}\nPROMPT_HELP = 'Give the prompt that you want to use here.'"
    assert list(prompts_of(scratch, {"prompts.py": code})) == ["SYSTEM_PROMPT_HELP_LINE"]


def test_a_quoted_key_in_an_indented_toml_header(scratch):
    toml = """
        [[tools]]
        name = "find"
        description = "Finds a frame."
          [tools.input_schema]
          type = "object"
          [tools.input_schema.properties."frame-id"]
          enum = [
            ["a"],
            ["b"]
          ]
    """
    (tool,) = inventory_of(scratch, {"tools.toml": toml}).tools
    assert tool.input_schema["properties"] == {"frame-id": {"enum": [["a"], ["b"]]}}


def test_a_decorator_applied_by_a_call_makes_one_tool(scratch):
    code = """
        from fastmcp import FastMCP
        def oil(chain: str):
            "Oils a chain."
        FastMCP("shop").tool(name="shop_oil")(oil)
    """
    assert [tool.name for tool in inventory_of(scratch, {"app.py": code}).tools] == ["shop_oil"]


def test_the_docstring_of_a_tool_that_the_provider_defines_is_not_sent(scratch):
    code = """
        class EditorTool(BaseTool):
            "Edits the files of the workshop."
            name = "editor"
            def definition(self):
                return {"type": "text_editor_20250728", "name": self.name}
            def run(self, path: str): ...
    """
    assert inventory_of(scratch, {"app.py": code}).tools == ()


def test_the_assumed_model_is_the_one_that_the_project_uses_with_that_api(scratch):
    call = f'client.chat.completions.create(model={{}}, messages=[{{{{"role": "system", "content": {PERSONA!r}}}}}])\n'
    others = 2 * (CALL.format(repr(PERSONA)) + "\n")
    scratch.write({"app.py": call.format("input()") + call.format("'gpt-4o-mini'") + others})
    result = promptlint.check()
    target = result.scale.target(result.inventory.requests[0])
    assert (target.model, target.assumed) == ("gpt-4o-mini", True)
