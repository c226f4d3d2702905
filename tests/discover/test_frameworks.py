"""Which tools are found, and how the framework and its version change them. No framework is installed."""

from textwrap import dedent

import pytest

from promptlint.discover.run import discover
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.registry import LANGUAGES
from promptlint.project.project import Project

FUNCTION = '''
def find(query: str, limit: int = 5):
    """Find a product.

    Args:
        query: What to look for.
    """
'''
FASTMCP = "from fastmcp import FastMCP\nserver = FastMCP('shop')\n@server.tool" + FUNCTION
MCP = "from mcp.server.fastmcp import FastMCP\nserver = FastMCP('shop')\n@server.tool()" + FUNCTION


@pytest.fixture
def read(scratch):
    def read(source, files=None):
        scratch.write({"app.py": dedent(source).encode(), **(files or {})})
        project = Project.open(file_types=LANGUAGES)
        inventory = discover(project)
        project.cache.save()
        return inventory

    return read


@pytest.mark.parametrize(
    ("usage", "keeps_args", "parameter"),
    [
        ("from langchain_core.tools import tool\n@tool", True, None),
        ("from langchain_core.tools import tool\n@tool(parse_docstring=True)", False, "What to look for."),
        ("from agents import function_tool\n@function_tool", False, "What to look for."),
        ("from anthropic import beta_tool\n@beta_tool", False, "What to look for."),
        ("from strands import tool\n@tool", False, "What to look for."),
        ("from crewai.tools import tool\n@tool('Find a Product')", True, None),
    ],
)
def test_where_the_args_section_goes(read, usage, keeps_args, parameter):
    [tool] = read(usage + FUNCTION).tools
    assert ("Args:" in tool.description.literal) == keeps_args
    assert tool.input_schema["properties"]["query"].get("description") == parameter
    assert {piece.span for text in tool.texts.values() for piece in text.pieces} <= {tool.docstring.pieces[0].span}


@pytest.mark.parametrize(("options", "required"), [("", ["query", "limit"]), ("(strict_mode=False)", ["query"])])
def test_strict_mode(read, options, required):
    [tool] = read(f"from agents import function_tool\n@function_tool{options}{FUNCTION}").tools
    assert (tool.input_schema["required"], tool.strict) == (required, not options)


@pytest.mark.parametrize(
    ("files", "keeps_args", "is_estimated"),
    [
        ({}, False, True),
        ({"requirements.txt": "fastmcp==2.14.7  # pinned"}, True, False),
        ({"requirements.txt": "# fastmcp==2.0\nnot-fastmcp==2.0\nFastMCP>=4"}, False, False),
        ({"requirements.txt": "fastmcp>=2"}, False, True),
        ({"pyproject.toml": '[project]\ndependencies = ["fastmcp[tasks]>=2.3,<3"]'}, True, False),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nfastmcp = "^2.3"'}, True, False),
        (
            {"requirements.txt": "fastmcp>=2", "uv.lock": '[[package]]\nname = "fastmcp"\nversion = "3.1.0"'},
            True,
            False,
        ),
        ({"shop-1.dist-info/METADATA": "Requires-Dist: fastmcp (<4.0.0,>=3.2.4)"}, False, False),
    ],
)
def test_the_version_comes_from_the_requirements(read, files, keeps_args, is_estimated):
    [tool] = read(FASTMCP, files).tools
    assert ("Args:" in tool.description.literal, tool.estimated) == (keeps_args, is_estimated)


def test_a_new_lock_file_is_not_hidden_by_the_cache(read):
    assert "Args:" not in read(FASTMCP).tools[0].description.literal
    locked = read(FASTMCP, {"uv.lock": '[[package]]\nname = "fastmcp"\nversion = "2.1.0"'})
    assert "Args:" in locked.tools[0].description.literal


@pytest.mark.parametrize(
    ("files", "is_indented", "is_estimated"),
    [
        ({}, False, True),
        ({".python-version": "3.12"}, True, False),
        ({".python-version": "3.13.1"}, False, False),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.10"'}, True, True),
    ],
)
def test_a_raw_docstring_is_indented_before_python_3_13(read, files, is_indented, is_estimated):
    [tool] = read(MCP, files).tools
    assert ("\n    Args:" in tool.description.literal, tool.estimated) == (is_indented, is_estimated)


def test_excluded_arguments(read):
    [tool] = read(FASTMCP.replace("server.tool", "server.tool(exclude_args=['limit'])")).tools
    assert list(tool.input_schema["properties"]) == ["query"]


def test_a_toolset_joins_its_agent(read):
    inventory = read('''
        from pydantic_ai import Agent, FunctionToolset

        def first(a: int):
            """The first."""

        shop = FunctionToolset([first])

        @shop.tool_plain
        def second(b: int):
            """The second."""

        agent = Agent("openai:gpt-5", toolsets=[shop])

        @agent.tool
        def third(ctx, c: int):
            """The third."""
    ''')
    [request] = inventory.requests
    assert [list(tool.input_schema["properties"]) for tool in request.tools] == [["a"], ["b"], ["c"]]
    assert not request.more_tools
    assert len(inventory.tools) == 3


def test_an_in_process_server_joins_its_agent(read):
    inventory = read("""
        from claude_agent_sdk import ClaudeAgentOptions, create_sdk_mcp_server, tool

        @tool("add", "Add two numbers.", {"a": int, "b": float})
        async def add(arguments): ...

        sums = create_sdk_mcp_server("sums", tools=[add])
        options = ClaudeAgentOptions(mcp_servers={"sums": sums, "git": {"command": "git-server"}})
    """)
    [agent] = [request for request in inventory.requests if request.kind == "agent"]
    assert [tool.input_schema["required"] for tool in agent.tools] == [["a", "b"]]
    assert agent.more_tools


def test_an_agent_as_a_tool(read):
    [tool] = read("""
        from agents import Agent
        helper = Agent(name="helper").as_tool("translate", "Translate the text to French.")
    """).tools
    assert (tool.name, tool.input_schema["required"], tool.strict, tool.partial) == (
        "translate",
        ["input"],
        True,
        False,
    )


def test_low_level_list_tools(read):
    [tool] = read("""
        from mcp.server import Server
        from mcp.types import Tool
        from pydantic import BaseModel

        class Status(BaseModel):
            path: str

        server = Server("git")

        @server.list_tools()
        async def list_tools():
            return [Tool(name="status", description="Show the status.", inputSchema=Status.model_json_schema())]
    """).tools
    assert (tool.served, tool.input_schema["title"], tool.input_schema["required"]) == (True, "Status", ["path"])


HOME_MADE = {
    "registered class": """
        @register_tool("find")
        class Finder(Base):
            description = "Find a product."
            parameters = [{"name": "query", "type": "string", "required": True}]
    """,
    "class named by its base": '''
        class Tool:
            def get_name(self):
                return type(self).__name__.removesuffix("Tool").lower()

        class FindTool(Tool):
            def apply(self, query: str):
                """Find a product."""
    ''',
    "class with a factory": """
        from pydantic import BaseModel
        from sdk import ToolDefinition

        class Query(BaseModel):
            query: str

        class FindTool(ToolDefinition[Query, str]):
            @classmethod
            def create(cls):
                return [cls(name="find", description="Find a product.", input_model=Query)]
    """,
    "toolkit": '''
        class Shop(Toolkit):
            def __init__(self, search=True):
                tools = []
                if search:
                    tools.append(self.find)
                super().__init__(name="shop", tools=tools)

            def find(self, run: ShopContext, query: str):
                """Find a product."""
    ''',
    "toolkit that registers": '''
        class Shop(Toolkit):
            def __init__(self):
                self.register(self.find)

            def find(self, query: str):
                """Find a product."""
    ''',
    "listed methods": '''
        class Shop:
            def get_tools(self):
                return [self.find]

            def find(self, query: str):
                """Find a product."""
    ''',
    "action described by position": """
        @registry.action("Find a product")
        def find(query: str): ...
    """,
    "function for a model": '''
        @kernel_function
        def find(query: str):
            """Find a product."""
    ''',
    "specification": """
        spec = ToolSpec(name="find", desc="Find a product.", parameters=[Parameter(name="query", type="string")])
    """,
    "wrapped": '''
        from functools import wraps
        from fastmcp import FastMCP

        def logged(function):
            @wraps(function)
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs)
            return wrapper

        def find(query: str):
            """Find a product."""

        FastMCP("shop").add_tool(logged(find))
    ''',
}


@pytest.mark.parametrize("shape", HOME_MADE)
def test_tools_by_shape(read, shape):
    [tool] = read(HOME_MADE[shape]).tools
    assert (tool.name, list(tool.input_schema["properties"]), tool.estimated) == ("find", ["query"], True)
    assert tool.description.literal.startswith("Find a product")


LOOK_ALIKES = {
    "abstract base": 'class BaseSearchTool(Tool):\n    def run(self):\n        """Run the search."""',
    "exception": 'class Broken(ToolError, BaseTool):\n    name = "x"\n    description = "It went wrong."',
    "tracing": '@trace_tool("find")\ndef find():\n    """Find a product."""',
    "admin action": 'from django.contrib import admin\n@admin.action(description="Mark as sold")\ndef sell(rows): ...',
    "renamed adapter": 'def call():\n    """Call the remote tool."""\ncall.__name__ = remote()\nFunctionTool(call)',
}


@pytest.mark.parametrize("shape", LOOK_ALIKES)
def test_look_alikes(read, shape):
    assert not read(LOOK_ALIKES[shape]).tools


@pytest.mark.parametrize(
    ("server", "requirement", "has_titles"),
    [
        ("fastmcp import FastMCP", "mcp", True),
        ("mcpserver import MCPServer as FastMCP", "mcp==2.3.0", True),
        ("mcpserver import MCPServer as FastMCP", "mcp>=2.4", False),
    ],
)
def test_the_import_tells_the_version_before_the_requirements_do(read, server, requirement, has_titles):
    files = {"requirements.txt": requirement, ".python-version": "3.13"}
    [tool] = read(MCP.replace("fastmcp import FastMCP", server), files).tools
    assert ("title" in tool.input_schema["properties"]["query"], tool.estimated) == (has_titles, False)


@pytest.mark.parametrize(
    "usage",
    [
        "from fastmcp.tools import tool",
        "from langchain_core.tools import tool",
        "from agents import function_tool as tool",
        "from crewai.tools import tool",
        "from smolagents import tool",
        "from strands import tool",
    ],
)
def test_odd_models_and_docstrings_do_not_stop_a_framework(read, usage):
    inventory = read(f'''
        {usage}
        from enum import Enum
        from typing import Annotated, Literal, NamedTuple, Optional, Union
        from pydantic import BaseModel, Field, RootModel, conlist

        class Empty(Enum): ...
        class Names(RootModel[list[str]]): ...
        class Pair(NamedTuple):
            left: "Pair"
        class Odd(BaseModel):
            model_config = {{"json_schema_extra": {{"properties": 3, "anyOf": [True], "description": None}}}}
            a: Annotated[int, Field(json_schema_extra={{"enum": 3, "type": ["a"]}})] | str

        @tool
        def act(a: Empty, b: Names, c: Pair, d: Odd, e: Literal, f: Union, g: Optional, h: conlist(), i: ""):
            """Args:

            Returns
            -------
            :param:
            """

        @tool(args_schema=Names)
        def other():
            """Do it."""
    ''')
    assert [tool.partial for tool in inventory.tools][:1] == [True]
    assert not inventory.unreadable


def test_a_description_that_callers_may_override(read):
    [tool] = read("""
        from crewai.tools import BaseTool

        class Find(BaseTool):
            name: str = "Find a Product"
            description: str = "Look for a product."

            def __init__(self, description=None):
                if description:
                    self.description = description

            def _run(self, query: str): ...
    """).tools
    assert (tool.name, tool.description.literal) == ("find_a_product", "Look for a product.")


@pytest.mark.parametrize("make", from_all_frameworks(lambda framework: framework.message_calls.system))
def test_each_entry_s_system_message_is_read_into_a_request(read, make):
    text = "You are a careful assistant who answers briefly."
    [request] = read(f'client.chat.completions.create(model="gpt-5", messages=[{make}("{text}")])').requests
    assert [block.literal for block in request.system] == [text]


@pytest.mark.parametrize(("method", "is_traced"), [("create", True), ("tool_runner", False)])
def test_a_dispatcher_is_looked_for_unless_the_sdk_runs_the_tools(read, method, is_traced):
    source = f"""
        tools = [dict(name="find", description="Find a product.", input_schema=dict(type="object"))]
        reply = client.messages.{method}(model="claude-sonnet-4-6", messages=[], tools=tools)
        print(reply.content[0].text)
    """
    [request] = read(source).requests
    assert (request.reply_at is not None) == is_traced


@pytest.mark.parametrize(("module", "own_format"), [("smolagents", True), ("strands", False)])
def test_a_tool_says_whether_its_framework_has_a_format_of_its_own(read, module, own_format):
    [tool] = read(f"from {module} import tool\n@tool{FUNCTION}").tools
    assert tool.own_format == own_format
