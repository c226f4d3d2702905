"""OpenAI's Agents SDK."""

from msgspec.structs import replace

from promptlint.languages.python.framework import DescriptionArgument, Option, PythonFramework, SchemaStyle
from promptlint.languages.python.frameworks.litellm import INJECTING, INJECTION_POINTS
from promptlint.languages.python.prompt_triggers import sending_triggers
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import Handoffs, OutputStyle, Run
from promptlint.recognize.framework import Sink, ToolMaker
from promptlint.recognize.switch_entries import Offer, Switches

_SWITCHES = Switches(
    caching=(replace(INJECTION_POINTS, path=f"model_settings.extra_args.{INJECTION_POINTS.path}"),),
    cache_offers=(
        Offer(
            argument="model_settings",
            code=f'ModelSettings(extra_args={{"{INJECTING.argument}": {INJECTING.code}}})',
            code_for_batch=f'ModelSettings(extra_args={{"{INJECTING.argument}": {INJECTING.code_for_batch}}})',
            imports=(("agents", "ModelSettings"),),
            when_class=("LitellmModel",),
            when_model="claude",
        ),
    ),
    defer_offers=(
        Offer(
            argument="tools",
            code="ToolSearchTool()",
            into="list",
            imports=(("agents", "ToolSearchTool"),),
            needs=("openai-agents", "0.30"),
            when_class=("OpenAIResponsesModel",),
            when_model="^gpt",
        ),
    ),
)

FRAMEWORK = PythonFramework(
    name="openai-agents",
    modules=("agents",),
    provider="openai",
    sinks=(
        Sink(
            calls=("Agent", "RealtimeAgent"),
            kind="agent",
            api="openai-responses",
            system=("instructions",),
            sends_instructions=True,
            switches=_SWITCHES,
            memory=("session", "previous_response_id", "conversation_id"),
            more_tools=("mcp_servers",),
            tool_choice=("model_settings.tool_choice",),
            output=("output_type",),
            output_styles=(
                OutputStyle(when_inside="AgentOutputSchema", name="final_output"),
                OutputStyle(name="final_output", finish=(steps.openai_strict,)),
            ),
            default_model="gpt-5.6-luna",
            handoffs=Handoffs(
                arguments=("handoffs",),
                tool_name="transfer_to_{}",
                description=("handoff_description",),
                tool_tokens=10,
                wrapper="handoff",
                wrapped=("agent", 0),
                new_name=("tool_name_override",),
                new_description=("tool_description_override",),
            ),
            runs=(
                Run(
                    methods=("run", "run_sync", "run_streamed"),
                    agent=("starting_agent", 0),
                    messages=("input", 1),
                    settings={"model": ("run_config.model",)},
                ),
            ),
        ),
    ),
    makers=(
        ToolMaker(calls=("function_tool", "tool"), name=("name_override",), description=("description_override",)),
        ToolMaker(calls=("FunctionTool",), function=(), schema=("params_json_schema",)),
        ToolMaker(
            calls=("as_tool",),
            function=(),
            name=("tool_name", 0),
            description=("tool_description", 1),
            schema=("parameters",),
            wraps_owner=True,
            fixed_schema={
                "description": "Default input schema for agent-as-tool calls.",
                "properties": {"input": {"title": "Input", "type": "string"}},
                "required": ["input"],
                "title": "AgentAsToolInput",
                "type": "object",
                "additionalProperties": False,
            },
        ),
    ),
    run_methods=("run", "run_sync"),
    history_results=("to_input_list",),
    prompt_prefixers=("prompt_with_handoff_instructions",),
    typed_attributes={"RunContextWrapper": "context"},
    runner_classes=("Runner",),
    triggers=sending_triggers(".run", "run_sync"),
    description_argument=DescriptionArgument("description_override"),
    style=SchemaStyle(
        reader=readers.first_text,
        descriptions=("docstring", "annotated", "field"),
        variadics="collected",
        injected_types=("RunContextWrapper", "ToolContext"),
        root_title="{}_args",
        finish=(steps.openai_strict,),
        strict=True,
        options=(
            Option("strict_mode", False, {"finish": (), "strict": False}),
            Option("strict_json_schema", False, {"finish": (), "strict": False}),
            Option("use_docstring_info", False, {"reader": readers.nothing}),
            *(Option("docstring_style", name, {"dialect": name}) for name in ("google", "numpy", "sphinx")),
        ),
    ),
)
