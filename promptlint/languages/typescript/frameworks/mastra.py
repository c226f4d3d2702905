"""Mastra, which sends through Vercel's AI SDK."""

from promptlint.languages.typescript.framework import Maker, ScriptFramework
from promptlint.languages.typescript.frameworks.vercel import ZOD4
from promptlint.recognize.framework import Sink

FRAMEWORK = ScriptFramework(
    name="mastra",
    modules=("@mastra/",),
    sinks=(
        Sink(
            calls=("Agent",),
            kind="agent",
            system=("instructions",),
            more_tools=("agents", "workflows"),
            memory=("memory",),
        ),
        Sink(calls=("MCPServer",), kind="server", system=("instructions",)),
    ),
    makers=(Maker(calls=("createTool",), name=("id",), schema=("input_schema",), named_by_key=True),),
    zod4=ZOD4,
)
