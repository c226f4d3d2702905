"""OpenAI's SDK, and the many clients that copy its interface."""

from msgspec.structs import replace

from promptlint.languages.typescript.framework import Dialect, Maker, ScriptFramework
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Sink
from promptlint.schema.walk import Schema


def _all_required(schema: Schema) -> Schema:
    return schema | {"required": list(schema["properties"])} if "properties" in schema else schema


def _any_of(schema: Schema) -> Schema:
    return {"anyOf" if key == "oneOf" else key: value for key, value in schema.items()}


def _without_empty_required(schema: Schema) -> Schema:
    return steps.without("required")(schema) if schema.get("required") == [] else schema


STRICT = (steps.everywhere(_all_required), steps.everywhere(_any_of))

_CHAT = Sink(
    calls=("chat.completions.create", "chat.completions.parse", "chat.completions.stream", "createChatCompletion"),
    api="openai-chat",
    messages=("messages",),
    tools=("tools", "functions"),
    tool_choice=("tool_choice", "function_call"),
    output=("response_format",),
    requires=("messages",),
)

FRAMEWORK = ScriptFramework(
    name="openai",
    modules=("openai", "groq-sdk", "together-ai"),
    provider="openai",
    sinks=(
        _CHAT,
        replace(_CHAT, calls=("chat.completions.runTools",), runs_tools="all"),
        Sink(
            calls=("responses.create", "responses.parse", "responses.stream"),
            api="openai-responses",
            system=("instructions",),
            messages=("input",),
            memory=("previous_response_id", "conversation"),
            sends_instructions=True,
            output=("text.format",),
            requires=("model",),
        ),
        Sink(
            calls=("assistants.create",), kind="agent", api="openai-chat", system=("instructions",), requires=("model",)
        ),
    ),
    makers=(Maker(calls=("zodFunction", "zodResponsesFunction"), schema=("parameters",)),),
    zod3=Dialect(
        is_heavier_if_reused=True,
        has_nullable_keyword=True,
        finish=(*STRICT, steps.everywhere(_without_empty_required)),
    ),
    zod4=Dialect(side="output", finish=STRICT),
    strict=True,
)
