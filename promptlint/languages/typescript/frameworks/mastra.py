"""Mastra, which sends through Vercel's AI SDK."""

from msgspec.structs import replace

from promptlint.languages.typescript.framework import Dialect, Maker, ScriptFramework
from promptlint.languages.typescript.frameworks.vercel import ZOD4
from promptlint.recognize.conventions import Run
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
            runs=(Run(methods=("generate", "stream")),),
        ),
        Sink(calls=("MCPServer",), kind="server", system=("instructions",)),
    ),
    makers=(Maker(calls=("createTool",), name=("id",), schema=("input_schema",), named_by_key=True),),
    zod3=Dialect(is_rewritten=True),
    zod4=replace(ZOD4, is_rewritten=True),
)
