"""How each real framework is given a function, and how to read back what it would send. No client is made."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    module: str
    setup: str
    usage: str
    """A decorator, or a statement in which `FUNCTION` stands for the function's name."""
    sent: Callable
    """From the module's names and the made tool, to its name, description and schema."""


def _from_mcp(tool):
    wire = tool.model_dump(by_alias=True)
    return wire["name"], wire["description"], wire["inputSchema"]


def mcp_sent(names, made):
    return _from_mcp(asyncio.run(names["server"].list_tools())[0])


def fastmcp_sent(names, made):
    server = names["server"]
    tools = (
        asyncio.run(server.list_tools()) if hasattr(server, "list_tools") else asyncio.run(server.get_tools()).values()
    )
    return _from_mcp(next(iter(tools)).to_mcp_tool())


def _from_openai(function):
    return function["name"], function.get("description"), function["parameters"]


def langchain_sent(names, made):
    from langchain_core.utils.function_calling import convert_to_openai_tool

    return _from_openai(convert_to_openai_tool(made)["function"])


def pydantic_ai_sent(names, made):
    tool = next(iter(names["toolset"].tools.values())) if "toolset" in names else made
    return tool.name, tool.description, tool.tool_def.parameters_json_schema


def agents_sent(names, made):
    return made.name, made.description, made.params_json_schema


def anthropic_sent(names, made):
    wire = made.to_dict()
    return wire["name"], wire["description"], wire["input_schema"]


def claude_sent(names, made):
    from claude_agent_sdk import _build_input_schema

    return made.name, made.description, _build_input_schema(made)


def _from_google(declaration):
    wire = declaration.model_dump(mode="json", exclude_none=True, by_alias=True)
    return wire["name"], wire.get("description"), wire.get("parametersJsonSchema") or wire.get("parameters") or {}


def adk_sent(names, made):
    return _from_google(made._get_declaration())


def genai_sent(names, made):
    from types import SimpleNamespace

    from google.genai import _transformers

    return _from_google(_transformers.t_tool(SimpleNamespace(vertexai=False), made).function_declarations[0])


def llama_sent(names, made):
    return _from_openai(made.metadata.to_openai_tool(skip_length_check=True)["function"])


def smolagents_sent(names, made):
    from smolagents.models import get_tool_json_schema

    return _from_openai(get_tool_json_schema(made)["function"])


def strands_sent(names, made):
    from strands.tools.tools import normalize_tool_spec

    spec = normalize_tool_spec(made.tool_spec)
    return spec["name"], spec["description"], spec["inputSchema"]["json"]


def autogen_sent(names, made):
    return _from_openai(made.schema)


def crewai_sent(names, made):
    from crewai.utilities.agent_utils import convert_tools_to_openai_schema

    return _from_openai(convert_tools_to_openai_schema([made])[0][0]["function"])


_MCP = "from mcp.server.mcpserver import MCPServer\nserver = MCPServer('shop')"
_MCP_1 = "from mcp.server.fastmcp import FastMCP\nserver = FastMCP('shop')"
_FASTMCP = "from fastmcp import FastMCP\nserver = FastMCP('shop')"
_LANGCHAIN = "from langchain_core.tools import StructuredTool, tool"
_PYDANTIC_AI = "from pydantic_ai import FunctionToolset\ntoolset = FunctionToolset()"
_AGENTS = "from agents import function_tool"
# Read by promptlint, and never called.
_GENAI = "def ask(client):\n    client.models.generate_content(model='m', config={'tools': [made]})"

CASES = {
    "mcp": Case("mcp.server.mcpserver", _MCP, "@server.tool()", mcp_sent),
    "fastmcp": Case("fastmcp", _FASTMCP, "@server.tool", fastmcp_sent),
    "langchain": Case("langchain_core", _LANGCHAIN, "@tool", langchain_sent),
    "langchain-parsed": Case(
        "langchain_core", _LANGCHAIN, "@tool(parse_docstring=True, error_on_invalid_docstring=False)", langchain_sent
    ),
    "langchain-factory": Case(
        "langchain_core", _LANGCHAIN, "made = StructuredTool.from_function(FUNCTION, name='other')", langchain_sent
    ),
    "pydantic-ai": Case("pydantic_ai", _PYDANTIC_AI, "@toolset.tool_plain", pydantic_ai_sent),
    "openai-agents": Case("agents", _AGENTS, "@function_tool", agents_sent),
    "openai-agents-loose": Case("agents", _AGENTS, "@function_tool(strict_mode=False)", agents_sent),
    "openai-agents-undocumented": Case("agents", _AGENTS, "@function_tool(use_docstring_info=False)", agents_sent),
    "anthropic": Case("anthropic", "from anthropic import beta_tool", "@beta_tool", anthropic_sent),
    "google-adk": Case(
        "google.adk", "from google.adk.tools import FunctionTool", "made = FunctionTool(FUNCTION)", adk_sent
    ),
    "google-genai": Case("google.genai", _GENAI, "made = FUNCTION", genai_sent),
    "llama-index": Case(
        "llama_index.core",
        "from llama_index.core.tools import FunctionTool",
        "made = FunctionTool.from_defaults(FUNCTION)",
        llama_sent,
    ),
    "smolagents": Case("smolagents", "from smolagents import tool", "@tool", smolagents_sent),
    "strands": Case("strands", "from strands import tool", "@tool", strands_sent),
    "autogen": Case(
        "autogen_core",
        "from autogen_core.tools import FunctionTool",
        "made = FunctionTool(FUNCTION, description='Does one job in the shop.')",
        autogen_sent,
    ),
}
# These cannot share an environment with the rest. They run wherever they are installed.
APART = {
    "mcp-1": Case("mcp.server.fastmcp.server", _MCP_1, "@server.tool()", mcp_sent),
    "crewai": Case("crewai", "from crewai.tools import tool", "@tool", crewai_sent),
}
