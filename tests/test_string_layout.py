"""A fix leaves strings laid out as a person would write them, and a docstring that people read whole."""

import importlib.util
import runpy
from textwrap import dedent

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import prose

import promptlint

UNSAFE = ("--fix", "--unsafe-fixes", "--model", "claude-sonnet-4-6")
RULES = prose(11).splitlines()


def fixed(scratch, source, *flags):
    outcome = scratch.write({"a.py": source.encode()}).run(*(flags or UNSAFE))
    assert outcome.code in (0, 1), outcome.err
    return (scratch.path / "a.py").read_text()


def builder(prefix, opening, lines, closing, margin="        "):
    body = opening + "\n".join(margin + line if line else "" for line in lines).lstrip(" " if not opening else "")
    head = '"""Builds it."""\n\nimport os\n\n\ndef build(user):\n'
    return f'{head}    system_prompt = {prefix}"""{body}{closing}"""\n    return system_prompt\n'


def built(scratch, user="Ann"):
    return runpy.run_path(str(scratch.path / "a.py"))["build"](user)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    prefix=st.sampled_from(["", "f"]),
    opening=st.sampled_from(["", "\n"]),
    closing=st.sampled_from(["", "\n    "]),
    extra=st.lists(st.sampled_from(["", "- Item", "  - Nested", 'Say "hi".', "Help {user}.", "C:\\\\x"]), max_size=2),
)
def test_an_indented_prompt_loses_its_margin_and_stays_indented(scratch, prefix, opening, closing, extra):
    lines = ["You are a support agent.", *RULES[:4], *extra, *RULES[4:]]
    scratch.write({"a.py": builder(prefix, opening, lines, closing).encode()})
    before = built(scratch, "Ann\n  and Bo")
    after = fixed(scratch, builder(prefix, opening, lines, closing))
    assert all(line.startswith("    ") for line in after.partition("def build(user):\n")[2].splitlines() if line)
    expected = before.replace("\n        ", "\n").replace("\n\n\n", "\n\n")
    assert built(scratch, "Ann\n  and Bo").strip() == expected.strip()


def test_dedent_is_imported_once_and_where_it_belongs(scratch):
    source = builder("", "\n", ["You are a support agent.", *RULES], "\n    ")
    source += source.partition("import os\n")[2].replace("build", "other").replace("support", "sales")
    wrapped = source.replace('= """', '= dedent("""').replace('    """\n', '    """)\n')
    assert fixed(scratch, source) == wrapped.replace("import os\n", "import os\nfrom textwrap import dedent\n")


def test_a_long_f_string_is_left_with_the_reason(scratch):
    source = builder("f", "\n", ["You help {user}.", *prose(20).splitlines()], "\n    ")
    assert fixed(scratch, source) == source
    assert "column 0" in scratch.run("--diff", "--unsafe-fixes").err


def test_a_full_stop_is_not_left_as_a_literal_of_its_own(scratch):
    source = """
        TOOLS = [{"name": "find", "description": "Find.", "input_schema": {"properties": {"group": {
            "default": "everyone",
            "description": "Group to search "
                           "(default: everyone). "
                           "Ignored in the cloud.",
        }}}}]
    """
    after = fixed(scratch, dedent(source), *UNSAFE)
    assert '"Group to search. "\n' in after and '". "' not in after


DOCSTRING = '''
    """Find the shops of a town. Never guess the town.

    Returns:
        The names of the shops, in the order of their distance from the centre.

    Example:
        >>> find("Oslo")
        ['Berg', 'Dahl', 'Lund']
    """
    return ["Berg", "Dahl", "Lund"]
'''
SHORT = "Find the shops of a town. Never guess the town."
MAKERS = {
    "langchain_core": ("from langchain_core.tools import tool\n\n@tool", "find.description"),
    "strands": ("from strands import tool\n\n@tool(name='find')  # listed", "find.tool_spec['description']"),
    "mcp": (
        "from mcp.server import MCPServer\n\nserver = MCPServer('a')\n\n@server.tool(\n    name='find',\n)",
        "__import__('asyncio').run(server.list_tools())[0].description",
    ),
    "pydantic_ai": (
        "from pydantic_ai import Agent\n\nagent = Agent('test')\n\n@agent.tool_plain",
        "agent._function_toolset.tools['find'].description",
    ),
}


@pytest.mark.parametrize("package", MAKERS)
def test_a_docstring_with_a_doctest_stays_and_the_framework_sends_less(scratch, package):
    head, sent = MAKERS[package]
    assert DOCSTRING in fixed(scratch, f"{head}\ndef find(town: str) -> list:{DOCSTRING}")
    [tool] = promptlint.check(scratch.path).inventory.tools
    assert tool.description.literal == SHORT
    if importlib.util.find_spec(package):
        assert eval(sent, runpy.run_path("a.py")) == SHORT


def test_a_plain_function_keeps_its_docstring_and_a_long_description_is_wrapped(scratch):
    docstring = DOCSTRING.replace("town.\n", f"town.\n\n    {RULES[0]} {RULES[1]}\n").replace(">>> ", "")
    docstring = docstring.replace("centre.", "centre, " + "and then by their names, " * 3)
    head = f"from langchain_core.tools import StructuredTool\n\ndef find(town: str):{docstring}\n"
    after = fixed(scratch, f"{head}tool = StructuredTool.from_function(find)\n")
    added = after.removeprefix(head).splitlines()
    assert added[:3] == ["tool = StructuredTool.from_function(", "    find,", "    description=("]
    assert max(map(len, added)) <= 88
    assert promptlint.check(scratch.path).inventory.tools[0].description.literal == f"{SHORT}\n\n{RULES[0]} {RULES[1]}"


def test_a_release_without_the_argument_does_not_get_it(scratch):
    scratch.write({"requirements.txt": "langchain-core==0.2.10\n"})
    assert "description=" not in fixed(scratch, f"{MAKERS['langchain_core'][0]}\ndef find(town: str):{DOCSTRING}")


def test_a_doctest_that_is_run_is_not_dropped(scratch):
    source = f"import doctest\nfrom google.adk import Agent\n\ndef find(town: str):{DOCSTRING}\n"
    source += "agent = Agent(name='a', model='gemini-2.5-flash', tools=[find])\n"
    assert fixed(scratch, source) == source
    assert ">>>" not in fixed(scratch, source.replace("import doctest\n", ""))


def test_waste_that_a_framework_generates_is_counted_with_its_cure(scratch):
    source = """
        from mcp.server.fastmcp import FastMCP

        server = FastMCP("shops")

        @server.tool()
        def find(town: str, street: str | None = None, owner: str | None = None):
            '''Find shops.'''
    """
    [finding] = scratch.write({"a.py": source}).findings("--model", "claude-sonnet-4-6")
    assert finding["saving"] > 30 and finding["saving_usd_per_1000_requests"] > 0
    assert "mcp 2.4" in finding["help"] and "SkipJsonSchema" in finding["help"]


def test_an_indented_description_keeps_its_lines(scratch):
    body = "".join(f"        {rule}\n" for rule in RULES)
    source = f'TOOL = {{\n    "name": "find",\n    "description": """\n{body}    """,\n    "input_schema": {{}},\n}}\n'
    wrapped = source.replace(': """', ': dedent("""').replace('""",', '""").strip(),')
    assert fixed(scratch, source) == f"from textwrap import dedent\n\n{wrapped}"


def test_a_few_words_are_cut_in_the_docstring_itself(scratch):
    head = 'from strands import tool\n\n@tool\ndef find():\n    """Find shops.'
    tail = '"""\n\nprint(find())\n'
    assert fixed(scratch, f"{head}\n\n    Returns:\n        Their names.\n    {tail}") == head + tail
