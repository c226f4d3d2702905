"""Anthropic's SDK."""

from msgspec.structs import replace

from promptlint.languages.typescript.framework import DRAFT_2020, Dialect, Maker, ScriptFramework
from promptlint.recognize.framework import Sink

_MESSAGES = Sink(
    calls=("messages.create", "messages.stream", "messages.parse"),
    api="anthropic",
    system=("system",),
    messages=("messages",),
    more_tools=("mcp_servers",),
    output=("output_format", "output_config.format"),
    requires=("model", "messages"),
)

FRAMEWORK = ScriptFramework(
    name="anthropic",
    modules=("@anthropic-ai/sdk", "@anthropic-ai/bedrock-sdk", "@anthropic-ai/vertex-sdk", "@anthropic-ai/foundry-sdk"),
    provider="anthropic",
    sinks=(_MESSAGES, replace(_MESSAGES, calls=("messages.toolRunner",), runs_tools="all")),
    makers=(Maker(calls=("betaZodTool", "betaTool"), schema=("input_schema",)),),
    zod4=Dialect(draft=DRAFT_2020, side="output", defines=True),
)
