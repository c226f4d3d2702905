"""Hugging Face's smolagents."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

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
    style=SchemaStyle(description="summary", documented_parameters="preferred", titles="none", inline_references=True),
)
