"""Each provider's call, read as one request."""

import textwrap

import pytest
from discovering import PERSONA, inventory_of, request_of, system_of

from promptlint.languages.registry import LANGUAGES
from promptlint.lint.engine import lint
from promptlint.project.project import Project

SCHEMA = '{"type": "object", "properties": {"city": {"type": "string", "description": "Where"}}}'
FUNCTION = f'"name": "weather", "description": "Get the weather", "parameters": {SCHEMA}'
CLAUDE_TOOL = f'{{"name": "weather", "description": "Get the weather", "input_schema": {SCHEMA}}}'
MESSAGES = '[{"role": "system", "content": TEXT}, {"role": "user", "content": question}]'


@pytest.mark.parametrize(
    ("api", "call"),
    [
        ("anthropic", f'client.beta.messages.stream(model="m-1", system=TEXT, messages=[], tools=[{CLAUDE_TOOL}])'),
        (
            "anthropic",
            f'options = dict(model="m-1", messages=[])\noptions["system"] = [{{"type": "text", "text": TEXT}}]\n'
            f"options.update(tools=[{CLAUDE_TOOL}])\nclient.messages.create(**options)",
        ),
        (
            "openai-chat",
            f'client.chat.completions.create(model="m-1", messages={MESSAGES},'
            f' tools=[{{"type": "function", "function": {{{FUNCTION}}}}}])',
        ),
        (
            "openai-responses",
            f'client.responses.create(model="m-1", instructions=TEXT, input=q,'
            f' tools=[{{"type": "function", {FUNCTION}}}])',
        ),
        (
            "openai-responses",
            f'client.responses.create(model="m-1", input=[{{"role": "developer", "content": TEXT}}],'
            f" tools=[{{{FUNCTION}}}])",
        ),
        (
            "gemini",
            'from google.genai import types\nclient.models.generate_content(model="m-1", contents=q, config='
            f"types.GenerateContentConfig(system_instruction=TEXT,"
            f" tools=[types.Tool(function_declarations=[{{{FUNCTION}}}])]))",
        ),
        (
            "bedrock",
            'client.converse(modelId="m-1", system=[{"text": TEXT}], messages=m, toolConfig={"tools": [{"toolSpec": '
            f'{{"name": "weather", "description": "Get the weather", "inputSchema": {{"json": {SCHEMA}}}}}}}]}})',
        ),
        (
            "anthropic",
            f'import json\nbody = json.dumps({{"anthropic_version": "x", "system": TEXT,'
            f' "messages": [], "tools": [{CLAUDE_TOOL}]}})\n'
            'client.invoke_model(modelId="m-1", body=body)',
        ),
        (
            "litellm",
            f'from litellm import completion\ncompletion("m-1", messages={MESSAGES}, functions=[{{{FUNCTION}}}])',
        ),
        (None, f'ollama.chat(model="m-1", messages={MESSAGES}, tools=[{{{FUNCTION}}}])'),
        (None, f'requests.post(URL, json={{"model": "m-1", "messages": {MESSAGES}, "tools": [{{{FUNCTION}}}]}})'),
    ],
)
def test_reads_model_prompt_and_tools(scratch, api, call):
    inventory = inventory_of(scratch, {"app.py": f"TEXT = {PERSONA!r}\n{call}"})
    (request,), (prompt,), (tool,) = inventory.requests, inventory.prompts, inventory.tools
    assert (request.api, request.model, system_of(request)) == (api, "m-1", PERSONA)
    assert (prompt.name, prompt.evidence, prompt.span.line, prompt.span.column) == ("TEXT", "flow", 1, 8)
    assert request.prompts == (prompt.span,)
    assert [listed.key for listed in request.tools] == [tool.key]
    assert (tool.name, tool.description.literal, tool.at_least) == ("weather", "Get the weather", False)
    assert tool.input_schema == {"type": "object", "properties": {"city": {"type": "string", "description": "Where"}}}


def test_a_text_message_service_is_not_a_model(scratch):
    code = 'client.messages.create(to="+1", body="You are next in line. Always bring your card, never cash.")'
    assert inventory_of(scratch, {"sms.py": code}).requests == ()


def tool(name, more=""):
    return f'{{"name": "{name}", "description": "Does it", "input_schema": {{"type": "object"}}{more}}}'


def test_tells_tools_that_are_always_sent_from_the_rest(scratch):
    code = f"""
        def ask(admin, extra):
            tools = [{tool("a")}]
            if admin:
                tools.append({tool("b")})
            client.messages.create(model="m", messages=[], tools=tools + extra)
    """
    request = request_of(scratch, {"app.py": code})
    assert ([t.name for t in request.tools], [t.name for t in request.optional_tools]) == (["a"], ["b"])
    assert request.more_tools


def test_reads_cache_markers(scratch):
    marker = '"cache_control": {"type": "ephemeral", "ttl": "1h"}'
    code = f"""client.messages.create(model="m", tools=[{tool("a")}, {tool("b", ", " + marker)}],
        system=[{{"type": "text", "text": "Fixed part", {marker}}}, {{"type": "text", "text": tail}}], messages=[])"""
    request = request_of(scratch, {"app.py": code})
    assert [(marker.on, marker.index, marker.ttl) for marker in request.cache_markers] == [
        ("tools", 1, "1h"),
        ("system", 0, "1h"),
    ]
    assert system_of(request) == "Fixed part|?"


@pytest.mark.parametrize(
    ("written", "mode", "names"),
    [
        ('"none"', "none", ()),
        ('"required"', "any", ()),
        ('{"type": "any"}', "any", ()),
        ('{"type": "tool", "name": "a"}', "named", ("a",)),
        ('{"type": "function", "function": {"name": "a"}}', "named", ("a",)),
        ('{"type": "allowed_tools", "mode": "auto", "tools": [{"type": "function", "name": "a"}]}', "auto", ("a",)),
        ('{"type": "tool", "name": picked}', "unknown", ()),
        ('"none" if last else "auto"', "unknown", ()),
    ],
)
def test_reads_tool_choice(scratch, written, mode, names):
    code = f'client.messages.create(model="m", messages=[], tools=[{tool("a")}], tool_choice={written})'
    choice = request_of(scratch, {"app.py": code}).tool_choice
    assert (choice.mode, choice.names) == (mode, names)


def test_a_wrapper_is_read_once_for_each_caller(scratch):
    files = {
        "llm.py": """
            def send(text, question, model="gpt-4o"):
                messages = [{"role": "system", "content": text}, {"role": "user", "content": question}]
                return client.chat.completions.create(model=model, messages=messages)
            def ask(text):
                return send(text, "?")
        """,
        "one.py": 'from llm import send\nsend("Sort the letters.", q, model="gpt-5")',
        "two.py": 'import llm\nllm.ask("Count the letters.")',
    }
    found = [(r.span.path[-6:], r.model, system_of(r)) for r in inventory_of(scratch, files).requests]
    assert found == [("one.py", "gpt-5", "Sort the letters."), ("two.py", "gpt-4o", "Count the letters.")]


def test_a_wrapper_class_takes_its_prompt_from_its_constructor(scratch):
    files = {
        "bot.py": """
            class Bot:
                def __init__(self, words):
                    self.words = words
                def reply(self):
                    return client.messages.create(model="m", messages=[], system=self.words)
        """,
        "use.py": """
            from bot import Bot
            sorter = Bot("Sort the letters.")
            class Counter(Bot):
                def __init__(self):
                    super().__init__("Count the letters.")
        """,
    }
    assert [system_of(r) for r in inventory_of(scratch, files).requests] == ["Sort the letters.", "Count the letters."]


def dispatch_of(scratch, handling, helpers=""):
    body = "".join(f"    {line}\n" for line in handling.strip().splitlines())
    call = f'client.messages.create(model="m", messages=messages, tools=[{tool("a")}, {tool("b")}, {tool("c")}])'
    scratch.write({"app.py": f"{helpers}\ndef ask(messages):\n    response = {call}\n{body}"})
    (request,) = lint(Project.open(use_cache=False, file_types=LANGUAGES)).inventory.requests
    return request.dispatch


EACH = 'for block in response.content:\n    if block.type != "tool_use":\n        continue\n'
CHAIN = '    if block.name == "a":\n        one(block.input)\n    elif block.name == "b":\n        two(**block.input)\n'


@pytest.mark.parametrize(
    ("handling", "helpers"),
    [
        (EACH + CHAIN, ""),
        ("return response", "def loop():\n    response = ask([])\n" + textwrap.indent(EACH + CHAIN, "    ")),
        (EACH + CHAIN + '    else:\n        raise ValueError(f"Unknown tool {block.name}")', ""),
        (
            EACH
            + '    match block.name:\n        case "a" | "b":\n            one()\n        case _:\n            pass',
            "",
        ),
        (EACH + "    TABLE[block.name](**block.input)", 'TABLE = {"a": one, "b": two}'),
        (
            EACH + '    print(f"Calling {block.name}")\n    run(block.name, block.input)',
            'def run(name, given):\n    if name in ("a", "b"):\n        return one(given)\n    return "unknown tool"',
        ),
    ],
)
def test_resolves_a_dispatcher(scratch, handling, helpers):
    assert dispatch_of(scratch, handling, helpers).handled == ("a", "b")


@pytest.mark.parametrize(
    ("handling", "helpers"),
    [
        (EACH + "    getattr(tools, block.name)(**block.input)", ""),
        (EACH + '    getattr(tools, f"do_{block.name}")()', ""),
        (EACH + CHAIN + "    else:\n        three(block.input)", ""),
        (
            EACH
            + CHAIN
            + "    else:\n        try:\n            three(block.input)\n        except ValueError:\n            pass",
            "",
        ),
        (EACH + CHAIN + "    elsewhere(block)", ""),
        (EACH + CHAIN + '    elif block.name.startswith("c"):\n        three()', ""),
        (EACH + "    TABLE.get(block.name, fallback)()", 'TABLE = {"a": one, "b": two}'),
        (EACH + "    TABLE[block.name]()", 'TABLE = {"a": one, "b": two}\ndef add(f):\n    TABLE[f.__name__] = f'),
        (EACH + '    if block.name == "a":\n        print("searching")', ""),
        (EACH + CHAIN + "    three(block.input)", ""),
        ("return response", ""),
        ("return response.content", ""),
        ("self.last = response\nprint(response.content[0].text)", ""),
    ],
)
def test_gives_no_verdict_on_dispatch_that_it_cannot_follow(scratch, handling, helpers):
    assert dispatch_of(scratch, handling, helpers) is None


def test_sees_that_only_the_text_is_read(scratch):
    assert not dispatch_of(scratch, "return response.content[0].text.strip()").reads_calls


SEND = 'client.messages.create(model="m", messages={})'
TURN = 'history.append({"role": "user", "content": input()})'


@pytest.mark.parametrize(
    ("loop", "passed", "after", "bounded"),
    [
        ("while True", "history", "pass", False),
        ("for _ in range(50)", "[first, *history]", "pass", False),
        ("for _ in range(5)", "history", "pass", True),
        ("while True", "history[-8:]", "pass", True),
        ("while True", "history", "del history[:-8]", True),
        ("while True", "history", "history = history[-8:]", True),
        ("while True", "history", "history = shorten(history)", True),
        ("while True", "history", "shorten(history)", True),
        ("while True", "summarize(history)", "pass", True),
    ],
)
def test_sees_whether_a_history_is_bounded(scratch, loop, passed, after, bounded):
    code = f"history = []\n{loop}:\n    {TURN}\n    {SEND.format(passed)}\n    {after}"
    assert request_of(scratch, {"app.py": code}).history.bounded is bounded


def test_a_list_made_anew_for_each_call_is_no_history(scratch):
    code = f"while True:\n    history = []\n    {TURN}\n    {SEND.format('history')}"
    assert request_of(scratch, {"app.py": code}).history is None


def test_a_low_level_server_has_the_tools_that_its_package_defines(scratch):
    files = {
        "pkg/server.py": 'from mcp.server import Server\napp = Server("notes")',
        "pkg/tools.py": """
            from mcp.types import Tool
            class Handler:
                def __init__(self, name):
                    self.name = name
            class Lister(Handler):
                def __init__(self):
                    super().__init__("list_notes")
                def describe(self):
                    return Tool(name=self.name, description="Lists the notes", inputSchema={"type": "object"})
        """,
    }
    request = request_of(scratch, files)
    assert (request.name, [tool.name for tool in request.tools]) == ("notes", ["list_notes"])


def test_a_tool_registered_on_one_branch_is_optional(scratch):
    code = """
        from fastmcp import FastMCP
        app = FastMCP("notes")
        @app.tool
        def read(): "Reads a note."
        if may_write:
            @app.tool
            def write(): "Writes a note."
    """
    request = request_of(scratch, {"app.py": code})
    assert ([t.name for t in request.tools], [t.name for t in request.optional_tools]) == (["read"], ["write"])


def test_a_class_is_a_tool_by_its_shape(scratch):
    code = """
        class Run(Skill):
            name = "run"
            description = "Runs a command."
            parameters = {"type": "object", "properties": {"line": {"type": "string"}}}
            def execute(self): ...
    """
    (found,) = inventory_of(scratch, {"app.py": code}).tools
    assert (found.name, list(found.input_schema["properties"])) == ("run", ["line"])


def test_a_history_kept_on_an_object_still_opens_with_its_system_message(scratch):
    code = f"""
        class Bot:
            def __init__(self):
                self.history = [{{"role": "system", "content": "Be brief."}}]
            def reset(self):
                self.history = [{{"role": "system", "content": "Be brief again."}}]
            def ask(self):
                self.{TURN}
                {SEND.format("self.history")}
    """
    request = request_of(scratch, {"app.py": code})
    assert (system_of(request), request.history.bounded) == ("Be brief.?", False)


def test_streamlit_keeps_its_history_between_runs(scratch):
    passed = '[{"role": m["role"], "content": m["content"]} for m in st.session_state.history]'
    code = f'if "history" not in st.session_state:\n    st.session_state.history = []\nst.session_state.{TURN}\n'
    assert request_of(scratch, {"app.py": code + SEND.format(passed)}).history.bounded is False


def test_a_tool_built_by_a_helper_is_placed_at_the_call(scratch):
    code = """
        def define(name, words):
            return {"name": name, "description": words, "input_schema": {"type": "object"}}
        TOOLS = [
            define("read", "Reads a note."),
            define("write", "Writes a note."),
        ]
    """
    assert [(t.name, t.span.line) for t in inventory_of(scratch, {"app.py": code}).tools] == [("read", 4), ("write", 5)]


def test_a_tool_converted_to_another_shape_is_one_tool(scratch):
    converted = '[{"name": t["name"], "description": t["description"], "parameters": t["input_schema"]} for t in TOOLS]'
    code = f'TOOLS = [{CLAUDE_TOOL}]\nclient.responses.create(model="m", input=q, tools={converted})'
    assert [(t.name, t.span.line) for t in inventory_of(scratch, {"app.py": code}).tools] == [("weather", 1)]


def test_a_subclass_of_an_agent_is_a_request(scratch):
    code = """
        from agents import Agent
        class Planner(Agent):
            def __init__(self, settings):
                super().__init__(model=settings.model("planner"), instructions="Plan the {}.".format(settings.what))
    """
    request = request_of(scratch, {"app.py": code})
    assert (request.framework, request.model, system_of(request)) == ("openai-agents", None, "Plan the ?.")


def test_a_tool_spec_has_a_tool_for_each_method_that_it_names(scratch):
    code = """
        from llama_index.core.tools.tool_spec.base import BaseToolSpec
        class Notes(BaseToolSpec):
            spec_functions = ["read"]
            def read(self, title: str): "Reads a note."
            def helper(self): "Not a tool."
    """
    assert [tool.name for tool in inventory_of(scratch, {"app.py": code}).tools] == ["read"]


def test_a_decorator_that_builds_definitions_makes_tools_whatever_it_is_called(scratch):
    code = """
        def register(function):
            TOOLS.append({"description": function.__doc__, "parameters": describe(function)})
        def command(function):
            MENU.append(function)
        @register
        def read(title: str): "Reads a note."
        @command
        def leave(): "Ends the program."
    """
    assert [tool.name for tool in inventory_of(scratch, {"app.py": code}).tools] == ["read"]
