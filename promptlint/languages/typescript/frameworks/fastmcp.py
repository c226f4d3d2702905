"""The `fastmcp` package."""

from promptlint.languages.typescript.framework import Dialect, Maker, ScriptFramework
from promptlint.recognize.framework import Sink
from promptlint.schema.walk import Schema


def _closed_along_properties(schema: Schema) -> Schema:
    """Even a record is closed, but not an object in an array or a union."""
    properties = {
        name: _closed_along_properties(inner) if inner.get("type") == "object" else inner
        for name, inner in schema.get("properties", {}).items()
    }
    return schema | {"additionalProperties": False} | ({"properties": properties} if properties else {})


FRAMEWORK = ScriptFramework(
    name="fastmcp",
    modules=("fastmcp",),
    serves=True,
    sinks=(Sink(calls=("FastMCP",), kind="server", system=("instructions",), tools=()),),
    makers=(Maker(calls=("addTool",), schema=("parameters",), is_method=True),),
    zod3=Dialect(refers=True, finish=(_closed_along_properties,)),
    zod4=Dialect(finish=(_closed_along_properties,)),
)
