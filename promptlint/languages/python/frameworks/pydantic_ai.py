"""Pydantic AI."""

from msgspec.structs import replace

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
from promptlint.recognize.conventions import OutputStyle, OwnWords, Run, same_names
from promptlint.recognize.framework import MessageCalls, Sink, ToolMaker
from promptlint.recognize.switch_entries import CacheSetting, DeferSetting, Offer, Place, Switches

_UNTITLED = (steps.without_titles,)
_OUTPUT_TOOL = OutputStyle(sent_as="tool", name="final_result", finish=_UNTITLED, choice="any")

_MARKED_BY: dict[str, Place] = {"tool_definitions": "tools", "instructions": "system", "messages": "request"}
_CAPABILITIES = "pydantic_ai.capabilities"
_SWITCHES = Switches(
    caching=(
        CacheSetting(path="capabilities", made_by="Caching", ttl=("retention", 0), left_out_by={"messages": "request"}),
        *(
            setting
            for settings in ("model_settings", "settings")
            for setting in (
                CacheSetting(path=f"{settings}.cache", ttl=("retention",), left_out_by={"messages": "request"}),
                CacheSetting(path=f"{settings}.anthropic_cache", marks=("request",), when_model="claude"),
                *(
                    CacheSetting(
                        path=f"{settings}.{host}_cache_{part}", marks=(place,), when_model="claude|nova|gemini"
                    )
                    for host in ("anthropic", "bedrock", "openrouter")
                    for part, place in _MARKED_BY.items()
                ),
            )
        ),
    ),
    cache_offers=(
        Offer(
            argument="capabilities",
            code="Caching()",
            code_for_batch="Caching(messages=False)",
            into="list",
            imports=((_CAPABILITIES, "Caching"),),
            needs=("pydantic-ai", "2.85"),
        ),
    ),
    deferring=(DeferSetting(path="capabilities", made_by="ToolSearch", selection="tools"),),
    defer_offers=(
        Offer(
            argument="capabilities",
            code='ToolSearch(tools="all")',
            into="list",
            imports=((_CAPABILITIES, "ToolSearch"),),
            needs=("pydantic-ai", "2.85"),
        ),
    ),
)

FRAMEWORK = PythonFramework(
    name="pydantic-ai",
    modules=("pydantic_ai",),
    sinks=(
        Sink(
            calls=("Agent",),
            kind="agent",
            system=("system_prompt", "instructions"),
            messages=("message_history",),
            model=("model", 0),
            toolsets=("toolsets",),
            memory=("message_history",),
            switches=_SWITCHES,
            more_tools=("mcp_servers", "capabilities"),
            output=("output_type", "result_type"),
            output_styles=(
                OutputStyle(when_inside="NativeOutput", finish=(steps.without_property_titles,)),
                OutputStyle(when_inside="PromptedOutput", sent_as="text", finish=_UNTITLED, tokens=30),
                OutputStyle(when_inside="TextOutput", sent_as="nothing"),
                replace(_OUTPUT_TOOL, when_inside="ToolOutput"),
                _OUTPUT_TOOL,
            ),
            # It tells this model how its own messages to it are marked.
            own_words=(OwnWords(when_model="claude-sonnet-4-6", system_tokens=220),),
            runs=(
                Run(
                    methods=("run", "run_sync", "run_stream", "run_stream_sync", "run_stream_events", "iter"),
                    messages=("user_prompt", 0),
                    settings=same_names(
                        "output_type", "result_type", "model", "instructions", "toolsets", "message_history"
                    ),
                ),
            ),
        ),
    ),
    makers=(
        ToolMaker(calls=("Agent.tool",), takes_context=True),
        ToolMaker(calls=("tool", "tool_plain", "Tool", "add_function"), function=("function", "func", 0)),
        ToolMaker(calls=("Tool.from_schema",), function=(), schema=("json_schema",)),
    ),
    typed_attributes={"RunContext": "deps"},
    prompt_decorators=("system_prompt", "instructions"),
    message_calls=MessageCalls(system=("SystemPromptPart",), user=("UserPromptPart",)),
    history_results=("all_messages",),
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
