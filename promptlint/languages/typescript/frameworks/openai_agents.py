"""OpenAI's Agents SDK."""

from promptlint.languages.typescript.framework import Dialect, Maker, ScriptFramework
from promptlint.languages.typescript.frameworks import openai
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.conventions import Handoffs, Run
from promptlint.recognize.framework import Sink
from promptlint.schema.walk import Schema, subschemas

_KEPT = ("type", "description", "properties", "required", "items", "enum", "const", "anyOf", "oneOf")


def _is_nullable(schema: Schema) -> bool:
    return "null" in schema.get("type", ()) or steps.NULL in schema.get("anyOf", ())


def _optional_in(schema: Schema) -> list[str]:
    properties = schema.get("properties", {}).items()
    return [name for name, inner in properties if name not in schema.get("required", ()) and not _is_nullable(inner)]


def _is_refused(schema: Schema) -> bool:
    is_open = schema.get("additionalProperties", False) is not False
    return is_open or isinstance(schema.get("items"), list) or bool(_optional_in(schema))


def _simplified(schema: Schema) -> Schema:
    is_tuple = isinstance(schema.get("items"), list)
    kept = steps.only(*_KEPT, *(("minItems", "maxItems") if is_tuple else ()))(schema)
    if isinstance(kept.get("type"), list):
        return steps.only("description")(kept) | {"anyOf": [{"type": name} for name in kept["type"]]}
    if kept.get("type") == "integer":
        return kept | {"type": "number"}
    if "properties" not in schema:
        return kept | steps.only("additionalProperties")(schema)
    properties = dict(kept["properties"])
    for name in _optional_in(schema):
        properties[name] = steps.only("description")(properties[name]) | {"anyOf": [properties[name], steps.NULL]}
    return kept | {"properties": properties, "additionalProperties": False}


def _simplified_unless_strict(schema: Schema) -> Schema:
    """What OpenAI's helper refuses goes through a converter of its own, which knows no bounds, formats or defaults."""
    return steps.everywhere(_simplified)(schema) if any(map(_is_refused, subschemas(schema))) else schema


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
            runs=(Run(methods=("run",), agent=(0,), messages=(1,)),),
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
    zod4=Dialect(side="output", finish=(_simplified_unless_strict, *openai.STRICT)),
    strict=True,
)
