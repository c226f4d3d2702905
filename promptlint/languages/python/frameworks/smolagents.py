"""Hugging Face's smolagents."""

from promptlint.recognize.framework import Framework, SchemaStyle, Sink, ToolMaker
from promptlint.recognize.styles import readers, steps

_KEYWORDS = ("type", "properties", "description", "items", "prefixItems", "additionalProperties", "enum", "nullable")

FRAMEWORK = Framework(
    name="smolagents",
    modules=("smolagents",),
    sinks=(
        Sink(
            calls=("CodeAgent", "ToolCallingAgent"),
            kind="agent",
            system=("instructions",),
            tools=("tools", 0),
            model=("model", 1),
            more_tools=("managed_agents", "add_base_tools"),
        ),
    ),
    makers=(ToolMaker(calls=("tool",)),),
    style=SchemaStyle(
        reader=readers.before_args,
        descriptions=("docstring",),
        uses_pydantic=False,
        finish=(
            steps.inlined({}),
            steps.on_properties(steps.null_and_default_as_nullable),
            steps.everywhere(steps.any_as_a_type),
            steps.everywhere(steps.without_open_items),
            steps.everywhere(steps.only(*_KEYWORDS)),
            steps.required_unless_nullable,
        ),
    ),
)
