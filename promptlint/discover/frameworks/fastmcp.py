"""FastMCP, the package of that name."""

from promptlint.discover.frameworks.entry import Framework, SchemaStyle, Sink, ToolMaker

FRAMEWORK = Framework(
    name="fastmcp",
    modules=("fastmcp",),
    serves=True,
    sinks=(Sink(calls=("FastMCP",), kind="server", system=("instructions", 1)),),
    makers=(ToolMaker(calls=("tool", "add_tool", "from_function"), function=("fn", "name_or_fn", 0)),),
    style=SchemaStyle(
        description="summary",
        documented_parameters="fallback",
        annotated_text=True,
        titles="none",
        closed=True,
        inline_references=True,
    ),
)
