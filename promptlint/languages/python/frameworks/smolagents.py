"""Hugging Face's smolagents."""

from promptlint.languages.python.framework import PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Sink, ToolMaker

_KEYWORDS = ("type", "properties", "description", "items", "prefixItems", "additionalProperties", "enum", "nullable")

FRAMEWORK = PythonFramework(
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
    own_format=True,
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
