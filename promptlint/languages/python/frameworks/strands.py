"""Strands Agents."""

from promptlint.languages.python.framework import DescriptionArgument, PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OutputStyle, Run, same_names
from promptlint.recognize.framework import Sink, ToolMaker

_DEFAULT_MODEL = "global.anthropic.claude-sonnet-4-6"
_RUN_SETTINGS = same_names("structured_output_model")
_STRUCTURED = ("structured_output", "structured_output_async")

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
            output=("structured_output_model", "output_model"),
            output_styles=(OutputStyle(sent_as="tool", finish=(steps.inlined({}),), tokens=45),),
            messages=("messages",),
            default_model=_DEFAULT_MODEL,
            runs=(
                Run(methods=("invoke_async", "stream_async"), messages=("prompt", 0), settings=_RUN_SETTINGS),
                Run(methods=_STRUCTURED, messages=("prompt", 1), settings={"output_model": ("output_model", 0)}),
                Run(methods=(), agent=("()",), messages=("prompt", 0), settings=_RUN_SETTINGS),
            ),
        ),
    ),
    default_models={"BedrockModel": _DEFAULT_MODEL},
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
