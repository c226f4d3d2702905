"""LlamaIndex."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
    name="llama-index",
    modules=("llama_index",),
    sinks=(
        Sink(
            calls=("FunctionAgent", "ReActAgent", "CodeActAgent", "from_tools", "from_tools_or_functions"),
            kind="agent",
            system=("system_prompt",),
            tools=("tools", 0),
            model=("llm",),
            output=("output_cls",),
        ),
    ),
    makers=(
        ToolMaker(calls=("FunctionTool.from_defaults",), function=("fn", "async_fn", 0), schema=("fn_schema",)),
        ToolMaker(calls=("ToolMetadata", "QueryEngineTool.from_defaults"), function=(), schema=("fn_schema",)),
    ),
    style=SchemaStyle(documented_parameters="fallback", annotated_text=True),
)
