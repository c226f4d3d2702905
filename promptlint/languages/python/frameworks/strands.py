"""Strands Agents."""

from promptlint.languages.python.framework import DescriptionArgument, PythonFramework, SchemaStyle
from promptlint.languages.python.styles import readers
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import OutputStyle, Run, same_names
from promptlint.recognize.framework import Sink, ToolMaker
from promptlint.recognize.switch_entries import CacheSetting, Offer, Switches

_DEFAULT_MODEL = "global.anthropic.claude-sonnet-4-6"
_RUN_SETTINGS = same_names("structured_output_model")
_STRUCTURED = ("structured_output", "structured_output_async")

_SWITCHES = Switches(
    caching=(
        CacheSetting(
            path="cache_config",
            left_out_by={"tools_ttl": "tools", "system_prompt_ttl": "system", "messages_ttl": "request"},
        ),
        CacheSetting(path="cache_prompt", marks=("system",)),
        CacheSetting(path="cache_tools", marks=("tools",)),
    ),
    cache_offers=(
        Offer(
            argument="cache_config",
            code='CacheConfig(strategy="auto")',
            imports=(("strands.models", "CacheConfig"),),
            needs=("strands-agents", "1.72"),
            calls=("BedrockModel", "AnthropicModel", "LiteLLMModel"),
        ),
        # A model that is given by its name, or not at all, is Bedrock's.
        Offer(
            argument="model",
            code='BedrockModel(model_id=..., cache_config=CacheConfig(strategy="auto"))',
            imports=(("strands.models", "BedrockModel"), ("strands.models", "CacheConfig")),
            needs=("strands-agents", "1.72"),
            when_class=("BedrockModel",),
        ),
    ),
)

FRAMEWORK = PythonFramework(
    name="strands",
    modules=("strands",),
    provider="bedrock",
    sinks=(
        Sink(
            calls=("Agent",),
            kind="agent",
            system=("system_prompt",),
            model=("model", 0),
            output=("structured_output_model", "output_model"),
            output_styles=(OutputStyle(sent_as="tool", finish=(steps.inlined({}),), tokens=45),),
            messages=("messages",),
            memory=("session_manager",),
            remembering=("Agent",),
            switches=_SWITCHES,
            default_model=_DEFAULT_MODEL,
            runs=(
                Run(methods=("invoke_async", "stream_async"), messages=("prompt", 0), settings=_RUN_SETTINGS),
                Run(methods=_STRUCTURED, messages=("prompt", 1), settings={"output_model": ("output_model", 0)}),
                Run(methods=(), agent=("()",), messages=("prompt", 0), settings=_RUN_SETTINGS),
            ),
        ),
    ),
    default_models={"BedrockModel": _DEFAULT_MODEL},
    makers=(ToolMaker(calls=("tool",), schema=("inputSchema",), hidden=("context",)),),
    description_paths=('tool_spec["description"]',),
    description_argument=DescriptionArgument(),
    style=SchemaStyle(
        reader=readers.all_but_args,
        descriptions=("field", "annotated", "docstring"),
        placeholder="Parameter {}",
        injected_names=("agent", "tool_context"),
        finish=(
            steps.null_dropped_if_optional,
            steps.without("title", "additionalProperties"),
            steps.on_properties(steps.without("title", "additionalProperties")),
            steps.on_properties(steps.string_if_untyped),
            steps.always_lists_required,
        ),
    ),
)
