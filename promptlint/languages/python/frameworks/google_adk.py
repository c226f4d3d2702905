"""Google's Agent Development Kit."""

from promptlint.languages.python.framework import PythonFramework, Release, SchemaStyle
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Sink, ToolMaker

_AS_GEMINI_SCHEMA = (
    steps.inlined({}),
    steps.without_titles,
    steps.everywhere(steps.without_open_items),
    steps.everywhere(steps.without("additionalProperties")),
    steps.everywhere(steps.null_default_as_nullable),
    steps.everywhere(steps.upper_case_type),
    steps.empty_if_no_properties,
)

FRAMEWORK = PythonFramework(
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
    style=SchemaStyle(
        injected_names=("tool_context", "input_stream"),
        injected_types=("ToolContext", "CallbackContext", "Context"),
        root_title="{}Params",
        finish=(steps.empty_if_no_properties,),
    ),
    distributions=("google-adk",),
    releases=(Release("2", {"raw_docstring": True, "finish": _AS_GEMINI_SCHEMA}),),
)
