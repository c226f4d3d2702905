"""OpenAI's Agents SDK."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
    name="openai-agents",
    modules=("agents",),
    provider="openai",
    sinks=(
        Sink(
            calls=("Agent", "RealtimeAgent"),
            kind="agent",
            api="openai-responses",
            system=("instructions",),
            more_tools=("mcp_servers", "handoffs"),
            tool_choice=("model_settings.tool_choice",),
            output=("output_type",),
        ),
    ),
    makers=(
        ToolMaker(calls=("function_tool", "tool"), name=("name_override",), description=("description_override",)),
        ToolMaker(calls=("FunctionTool",), function=(), schema=("params_json_schema",)),
        ToolMaker(
            calls=("as_tool",),
            function=(),
            name=("tool_name", 0),
            description=("tool_description", 1),
            schema=("parameters",),
        ),
    ),
    style=SchemaStyle(
        description="summary", documented_parameters="preferred", annotated_text=True, root_title="{}_args", closed=True
    ),
)
