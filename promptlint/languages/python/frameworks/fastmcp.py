"""FastMCP, the package of that name."""

from promptlint.languages.python.framework import DescriptionArgument, PythonFramework, Release, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.languages.triggers import Trigger
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Sink, ToolMaker

_UNTITLED = (steps.inlined(), steps.without_titles, steps.titled_if_only_a_default)

FRAMEWORK = PythonFramework(
    name="fastmcp",
    modules=("fastmcp",),
    serves=True,
    sinks=(Sink(calls=("FastMCP",), kind="server", system=("instructions", 1)),),
    makers=(
        ToolMaker(
            calls=("tool", "add_tool", "from_function"), function=("fn", "name_or_fn", 0), hidden=("exclude_args",)
        ),
    ),
    mount_methods=("mount", "import_server"),
    triggers=(Trigger("mount(", "", "(?i)mcp|server", beside=("fastmcp", "mcp.mount(")),),
    description_argument=DescriptionArgument(),
    style=SchemaStyle(
        reader=readers.before_stock_sections,
        descriptions=("field", "annotated", "docstring"),
        injected_types=("Context", "Depends", "CurrentContext", "CurrentFastMCP", "CurrentAccessToken", "Progress"),
        finish=(
            steps.everywhere(steps.without_generated_titles),
            steps.everywhere(steps.without_class_title),
            steps.titled_if_only_a_default,
            steps.inlined(),
            steps.closed,
        ),
    ),
    distributions=("fastmcp", "fastmcp-slim"),
    releases=(
        Release("3", {"reader": readers.whole, "finish": (*_UNTITLED, steps.everywhere(steps.not_closed))}),
        Release("3.2.4", {"reader": readers.whole, "finish": (*_UNTITLED, steps.closed)}),
        Release("4", {"reader": readers.first_text_if_parameters, "finish": (*_UNTITLED, steps.closed)}),
    ),
)
