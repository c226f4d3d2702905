"""Google's Gen AI SDK, and the two that came before it."""

from promptlint.languages.typescript.framework import ScriptFramework
from promptlint.recognize.framework import Sink

FRAMEWORK = ScriptFramework(
    name="gemini",
    modules=("@google/genai", "@google/generative-ai", "@google-cloud/vertexai"),
    provider="gemini",
    sinks=(
        Sink(
            calls=("models.generateContent", "models.generateContentStream", "chats.create"),
            api="gemini",
            remembering=("chats.create",),
            system=("config.system_instruction",),
            messages=("contents", "history"),
            tools=("config.tools",),
            tool_choice=("config.tool_config.function_calling_config",),
            output=("config.response_schema", "config.response_json_schema"),
            requires=("model",),
        ),
        Sink(
            calls=("getGenerativeModel",),
            kind="agent",
            api="gemini",
            system=("system_instruction",),
            output=("generation_config.response_schema",),
            has_tool_loop=False,
            requires=("model",),
        ),
    ),
)
