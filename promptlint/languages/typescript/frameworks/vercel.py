"""Vercel's AI SDK."""

from msgspec.structs import replace

from promptlint.languages.typescript.framework import Dialect, Maker, ScriptFramework
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import Run
from promptlint.recognize.framework import Sink
from promptlint.schema.walk import Schema


def _closed(schema: Schema) -> Schema:
    return steps.closed(schema) if "properties" in schema else schema


ZOD4 = Dialect(finish=(steps.everywhere(_closed),))

_CALL = Sink(
    calls=("generateText", "streamText"),
    system=("instructions", "system"),
    messages=("messages", "prompt"),
    output=("output", "experimental_output"),
    runs_tools="functions",
)

FRAMEWORK = ScriptFramework(
    name="ai-sdk",
    modules=("ai", "@ai-sdk/"),
    sinks=(
        _CALL,
        replace(_CALL, calls=("generateObject", "streamObject"), output=("schema",)),
        replace(
            _CALL,
            calls=("ToolLoopAgent", "Experimental_Agent"),
            kind="agent",
            runs_tools="all",
            runs=(Run(methods=("generate", "stream"), messages=("messages", "prompt")),),
        ),
    ),
    makers=(Maker(calls=("tool", "dynamicTool"), name=(), schema=("input_schema", "parameters"), named_by_key=True),),
    zod4=ZOD4,
)
