"""Google's Agent Development Kit."""

from msgspec.structs import replace

from promptlint.languages.python.framework import PythonFramework, Release, SchemaStyle
from promptlint.languages.python.frameworks.litellm import INJECTING, INJECTION_POINTS
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import Handoffs, OutputStyle, OwnWords, Run
from promptlint.recognize.framework import Sink, ToolMaker
from promptlint.recognize.switch_entries import CacheSetting, Switches

_AS_GEMINI_SCHEMA = (
    steps.inlined({}),
    steps.without_titles,
    steps.everywhere(steps.without_open_items),
    steps.everywhere(steps.without("additionalProperties")),
    steps.everywhere(steps.null_default_as_nullable),
    steps.everywhere(steps.upper_case_type),
    steps.empty_if_no_properties,
)

FRAMEWORK = PythonFramework(
    name="google-adk",
    modules=("google.adk",),
    provider="gemini",
    sinks=(
        Sink(
            calls=("Agent", "LlmAgent"),
            # It is set on the `App` that holds the agents. Gemini caches without markers.
            switches=Switches(
                caching=(
                    CacheSetting(path="context_cache_config", is_global=True, when_model="claude"),
                    INJECTION_POINTS,
                ),
                cache_offers=(replace(INJECTING, calls=("LiteLlm",)),),
            ),
            kind="agent",
            system=("global_instruction", "static_instruction", "instruction"),
            placeholders=True,
            output=("output_schema",),
            output_styles=(OutputStyle(finish=steps.GEMINI_RESPONSE),),
            default_model="gemini-3.5-flash",
            own_words=(
                OwnWords(system_tokens=11, repeats=("name",)),
                OwnWords(when_given=("description",), system_tokens=7, repeats=("description",)),
            ),
            handoffs=Handoffs(
                arguments=("sub_agents",),
                tool_name="transfer_to_agent",
                parameter="agent_name",
                tool_tokens=68,
                system_tokens=88,
                system_tokens_each=11,
                family=("disallow_transfer_to_parent", "disallow_transfer_to_peers"),
            ),
            runs=(Run(methods=("run", "run_async", "run_debug"), messages=("new_message", "user_messages", 0)),),
            holders=("Runner", "InMemoryRunner", "App"),
        ),
    ),
    makers=(
        ToolMaker(calls=("FunctionTool", "LongRunningFunctionTool"), function=("func", 0)),
        ToolMaker(
            calls=("AgentTool",),
            function=(),
            name=("agent.name", "0.name"),
            description=("agent.description", "0.description"),
            fixed_schema={"type": "object", "properties": {"request": {"type": "string"}}, "required": ["request"]},
        ),
    ),
    style=SchemaStyle(
        injected_names=("tool_context", "input_stream"),
        injected_types=("ToolContext", "CallbackContext", "Context"),
        root_title="{}Params",
        finish=(steps.empty_if_no_properties,),
    ),
    distributions=("google-adk",),
    releases=(Release("2", {"raw_docstring": True, "finish": _AS_GEMINI_SCHEMA}),),
)
