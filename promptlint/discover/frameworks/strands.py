"""Strands Agents."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
    name="strands",
    modules=("strands",),
    provider="bedrock",
    sinks=(
        Sink(
            calls=("Agent",),
            kind="agent",
            system=("system_prompt",),
            model=("model", 0),
            output=("structured_output_model",),
        ),
    ),
    makers=(ToolMaker(calls=("tool",), schema=("inputSchema",)),),
    style=SchemaStyle(
        documented_parameters="fallback", annotated_text=True, titles="none", injected_names=("agent", "tool_context")
    ),
)
