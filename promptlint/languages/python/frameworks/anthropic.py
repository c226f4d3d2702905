"""Anthropic's SDK and its tool decorators."""

from promptlint.recognize.framework import Framework, Option, SchemaStyle, Sink, ToolMaker
from promptlint.recognize.styles import readers, steps

FRAMEWORK = Framework(
    name="anthropic",
    modules=("anthropic",),
    provider="anthropic",
    sinks=(
        Sink(
            calls=("messages.create", "messages.stream", "messages.parse", "messages.tool_runner"),
            api="anthropic",
            system=("system",),
            messages=("messages",),
            more_tools=("mcp_servers",),
            output=("output_format", "output_config.format"),
            requires=("model", "messages"),
        ),
    ),
    makers=(ToolMaker(calls=("beta_tool", "beta_async_tool"), schema=("input_schema",)),),
    style=SchemaStyle(
        reader=readers.before_reference_sections,
        descriptions=("field", "docstring"),
        variadics="open",
        finish=(steps.closed,),
        options=(Option("strict", True, {"strict": True}),),
    ),
)
