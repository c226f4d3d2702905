"""Strands Agents."""

from promptlint.recognize.framework import Framework, SchemaStyle, Sink, ToolMaker
from promptlint.recognize.styles import readers, steps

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
    makers=(ToolMaker(calls=("tool",), schema=("inputSchema",), hidden=("context",)),),
    style=SchemaStyle(
        reader=readers.all_but_args,
        descriptions=("field", "annotated", "docstring"),
        placeholder="Parameter {}",
        injected_names=("agent", "tool_context"),
        finish=(
            steps.null_dropped_if_optional,
            steps.without("title", "additionalProperties"),
            steps.on_properties(steps.without("title", "additionalProperties")),
            steps.on_properties(steps.string_if_untyped),
            steps.always_lists_required,
        ),
    ),
)
