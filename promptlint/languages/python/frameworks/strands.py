"""Strands Agents."""

from promptlint.languages.python.framework import DescriptionArgument, PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Sink, ToolMaker

FRAMEWORK = PythonFramework(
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
    description_paths=('tool_spec["description"]',),
    description_argument=DescriptionArgument(),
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
