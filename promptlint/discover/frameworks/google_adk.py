"""Google's Agent Development Kit."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
    name="google-adk",
    modules=("google.adk",),
    provider="gemini",
    sinks=(
        Sink(
            calls=("Agent", "LlmAgent"),
            kind="agent",
            system=("global_instruction", "static_instruction", "instruction"),
            more_tools=("sub_agents",),
            output=("output_schema",),
        ),
    ),
    makers=(ToolMaker(calls=("FunctionTool", "LongRunningFunctionTool"), function=("func", 0)),),
    style=SchemaStyle(injected_names=("tool_context", "input_stream")),
)
