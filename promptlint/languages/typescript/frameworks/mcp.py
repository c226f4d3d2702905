"""The official MCP SDK, version 1. Its low-level server lists its tools as data."""

from promptlint.languages.typescript.framework import Dialect, Maker, ScriptFramework
from promptlint.recognize.framework import Sink

FRAMEWORK = ScriptFramework(
    name="mcp",
    modules=("@modelcontextprotocol/sdk", "@modelcontextprotocol/ext-apps", "mcp-handler"),
    serves=True,
    sinks=(Sink(calls=("McpServer", "Server"), kind="server", system=("1.instructions", "instructions"), tools=()),),
    makers=(
        Maker(
            calls=("registerTool",),
            name=(0,),
            description=("1.description",),
            schema=("1.inputSchema",),
            is_method=True,
        ),
        Maker(calls=("tool",), name=(0,), description=(1,), schema=(2,), is_method=True, has_overloads=True),
        Maker(calls=("registerAppTool",), name=(1,), description=("2.description",), schema=("2.inputSchema",)),
    ),
    zod3=Dialect(refers=True),
)
