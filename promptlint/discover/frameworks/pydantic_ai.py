"""Pydantic AI."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
    name="pydantic-ai",
    modules=("pydantic_ai",),
    sinks=(
        Sink(
            calls=("Agent",),
            kind="agent",
            system=("system_prompt", "instructions"),
            model=("model", 0),
            more_tools=("toolsets", "mcp_servers", "capabilities"),
            output=("output_type", "result_type"),
        ),
    ),
    makers=(ToolMaker(calls=("tool", "tool_plain", "Tool", "add_function"), function=("function", 0)),),
    prompt_decorators=("system_prompt", "instructions"),
    style=SchemaStyle(description="summary", documented_parameters="fallback", titles="models", closed=True),
)
