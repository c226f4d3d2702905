"""Anthropic's SDK and its tool decorators."""

from msgspec.structs import replace

from promptlint.languages.python.framework import DescriptionArgument, Option, PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OutputStyle
from promptlint.recognize.framework import Sink, ToolMaker

_MESSAGES = Sink(
    calls=("messages.create", "messages.stream", "messages.parse", "messages.with_raw_response.create"),
    api="anthropic",
    system=("system",),
    messages=("messages",),
    more_tools=("mcp_servers",),
    output=("output_format", "output_config.format"),
    output_styles=(OutputStyle(finish=(steps.objects_closed,)),),
    requires=("model", "messages"),
)

FRAMEWORK = PythonFramework(
    name="anthropic",
    modules=("anthropic",),
    provider="anthropic",
    sinks=(_MESSAGES, replace(_MESSAGES, calls=("messages.tool_runner",), runs_tools="all")),
    makers=(ToolMaker(calls=("beta_tool", "beta_async_tool"), schema=("input_schema",)),),
    description_argument=DescriptionArgument(),
    style=SchemaStyle(
        reader=readers.before_reference_sections,
        descriptions=("field", "docstring"),
        variadics="open",
        finish=(steps.closed,),
        options=(Option("strict", True, {"strict": True}),),
    ),
)
