"""Pydantic AI."""

from promptlint.languages.python.framework import (
    DescriptionArgument,
    Option,
    PythonFramework,
    Release,
    SchemaStyle,
    ToolsetMaker,
)
from promptlint.languages.python.prompt_triggers import PROMPT_OR_TEXT, sending_triggers
from promptlint.languages.python.styles import readers
from promptlint.languages.triggers import Trigger
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import MessageCalls, Sink, ToolMaker

FRAMEWORK = PythonFramework(
    name="pydantic-ai",
    modules=("pydantic_ai",),
    sinks=(
        Sink(
            calls=("Agent",),
            kind="agent",
            system=("system_prompt", "instructions"),
            model=("model", 0),
            toolsets=("toolsets",),
            more_tools=("mcp_servers", "capabilities"),
            output=("output_type", "result_type"),
        ),
    ),
    makers=(
        ToolMaker(calls=("Agent.tool",), takes_context=True),
        ToolMaker(calls=("tool", "tool_plain", "Tool", "add_function"), function=("function", "func", 0)),
        ToolMaker(calls=("Tool.from_schema",), function=(), schema=("json_schema",)),
    ),
    prompt_decorators=("system_prompt", "instructions"),
    message_calls=MessageCalls(system=("SystemPromptPart",), user=("UserPromptPart",)),
    run_methods=("run", "run_sync", "run_stream"),
    toolsets=(ToolsetMaker("FunctionToolset", ("tools", 0)),),
    triggers=(
        Trigger("@", r"[\w.]*(?:tool_plain|system_prompt|instructions\b)"),
        Trigger("system", r"promptpart\("),
        Trigger("userpromptpart(", "", PROMPT_OR_TEXT),
        *sending_triggers(".run", "run_sync", "stream"),
    ),
    description_argument=DescriptionArgument(since="1.10"),
    style=SchemaStyle(
        reader=readers.prose_and_returns_as_xml,
        descriptions=("field", "docstring"),
        attribute_docstrings=True,
        field_as_default="optional",
        variadics="open",
        injected_types=("RunContext",),
        finish=(steps.closed, steps.lone_model_flattened, steps.without_property_titles),
        options=(
            Option("strict", True, {"strict": True}),
            *(Option("docstring_format", name, {"dialect": name}) for name in ("google", "numpy", "sphinx")),
        ),
    ),
    distributions=("pydantic-ai", "pydantic-ai-slim"),
    releases=(Release("2", {"reader": readers.first_text_and_returns_as_xml}),),
)
