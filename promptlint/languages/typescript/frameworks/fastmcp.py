"""The `fastmcp` package."""

from promptlint.languages.typescript.framework import Dialect, Maker, ScriptFramework
from promptlint.languages.typescript.frameworks.vercel import ZOD4
from promptlint.recognize.framework import Sink

FRAMEWORK = ScriptFramework(
    name="fastmcp",
    modules=("fastmcp",),
    serves=True,
    sinks=(Sink(calls=("FastMCP",), kind="server", system=("instructions",), tools=()),),
    makers=(Maker(calls=("addTool",), schema=("parameters",), is_method=True),),
    zod3=Dialect(refers=True),
    zod4=ZOD4,
)
