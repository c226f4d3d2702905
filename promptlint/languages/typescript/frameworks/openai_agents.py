"""OpenAI's Agents SDK."""

from promptlint.languages.typescript.framework import Maker, ScriptFramework
from promptlint.languages.typescript.frameworks import openai
from promptlint.recognize.conventions import Handoffs
from promptlint.recognize.framework import Sink

FRAMEWORK = ScriptFramework(
    name="openai-agents",
    modules=("@openai/agents", "@openai/agents-core", "@openai/agents-realtime"),
    provider="openai",
    sinks=(
        Sink(
            calls=("Agent", "RealtimeAgent", "Agent.create"),
            kind="agent",
            api="openai-responses",
            system=("instructions",),
            sends_instructions=True,
            more_tools=("mcp_servers",),
            tool_choice=("model_settings.tool_choice",),
            output=("output_type",),
            handoffs=Handoffs(
                arguments=("handoffs",),
                tool_name="transfer_to_{}",
                description=("handoff_description",),
                tool_tokens=10,
                wrapper="handoff",
                wrapped=(0,),
                new_name=("1.toolNameOverride",),
                new_description=("1.toolDescriptionOverride",),
            ),
        ),
    ),
    makers=(
        Maker(calls=("tool",), schema=("parameters",)),
        Maker(calls=("asTool",), name=("tool_name",), description=("tool_description",), schema=("parameters",)),
    ),
    zod3=openai.FRAMEWORK.zod3,
    zod4=openai.FRAMEWORK.zod4,
    strict=True,
)
