"""The official MCP SDK: `FastMCP` in 1.x, `MCPServer` in 2.x, and the low-level `Server`."""

from promptlint.languages.python.framework import DescriptionArgument, PythonFramework, Release, SchemaStyle
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Sink, ToolMaker

_UPGRADE = "require mcp 2.4 or later, which generates no titles"

FRAMEWORK = PythonFramework(
    name="mcp",
    modules=("mcp", "mcp_types"),
    serves=True,
    sinks=(Sink(calls=("FastMCP", "MCPServer", "Server"), kind="server", system=("instructions",)),),
    makers=(
        ToolMaker(calls=("tool", "add_tool", "Tool.from_function"), function=("fn", 0)),
        ToolMaker(calls=("Tool",), function=(), schema=("inputSchema", "input_schema")),
    ),
    description_argument=DescriptionArgument(),
    style=SchemaStyle(
        raw_docstring=True,
        untyped_as_text=True,
        variadics="plain",
        injected_types=("Context",),
        finish=(steps.everywhere(steps.without_generated_titles),),
    ),
    distributions=("mcp",),
    releases=(Release("2.4", {"root_title": "{}Arguments", "finish": (), "title_cure": _UPGRADE}),),
    versions_by_import={"mcp.server.fastmcp": "<2", "mcp.server.FastMCP": "<2"},
)
