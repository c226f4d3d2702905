import re
from collections.abc import Iterator
from functools import partial

from promptlint.model import Finding, Json, Span, Tool, pointer
from promptlint.rule import Context, Example, Rule, Target, shorten, subschemas, transform

EXPLANATION = """
One bad definition makes the provider refuse the whole request.

The rule checks that a schema which is written out as data is valid JSON Schema. For a tool that is sent straight to a
provider, it also checks what that provider documents: the length and characters of the name, a union at the root, and
the demands of strict mode.

It is an error for a tool that a call sends or an MCP server lists. Elsewhere it is a hint, since other code may
convert the definition first.
"""

UNIONS = ("anyOf", "oneOf", "allOf")
PYTHON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}


def check(context: Context) -> Iterator[Finding]:
    scale = context.scale
    for tool in context.inventory.tools:
        calls = [request for request in scale.requests_of(tool) if request.kind == "call" and request.api]
        # A gateway may convert the definition, and an API that several makers share has no limits of its own.
        providers = {
            target.provider.name: target
            for call in calls
            if (target := scale.target(call)).api == call.api and target.provider_known
        }
        faults: list[tuple[str, Span | None]] = [
            (f"{target.provider.title} {fault}", None)
            for _, target in sorted(providers.items())
            for fault in _refusals(tool, target)
        ]
        if tool.has_plain_schema and not tool.partial:
            fault, path = context.remember(
                "validity", tuple[str, str], tool.input_schema, partial(_fault, tool.input_schema)
            )
            faults += [(fault, tool.places.get(path))] if fault else []
        if faults:
            yield context.finding(
                tool,
                "error" if (calls or tool.served) and not tool.snapshot else "hint",
                f"`{tool.name}` is not valid: {faults[0][0]}",
                span=faults[0][1] or tool.name_span or tool.span,
                cost=None,
                notes=tuple(fault for fault, _ in faults[1:]),
            )


def _refusals(tool: Tool, target: Target) -> Iterator[str]:
    limits = target.provider.tool_limits
    if limits.name_pattern and not re.fullmatch(limits.name_pattern, tool.name, re.ASCII):
        yield "does not allow the characters or the length of this name"
    if not tool.is_written_as_data or tool.partial:
        return
    schema = tool.input_schema
    refuses_union = limits.root_union == "refused" or (limits.root_union == "refused when strict" and tool.strict)
    if refuses_union and (union := next((key for key in UNIONS if key in schema), None)):
        yield f"does not allow `{union}` at the root of a schema"
    if not tool.strict:
        return
    nodes = list(subschemas(schema))
    objects = [node for node in nodes if node.get("type") == "object" and isinstance(node.get("properties"), dict)]
    if keyword := next((key for node in nodes for key in limits.strict_refuses if key in node), None):
        yield f"does not allow `{keyword}` in strict mode"
    if limits.strict_closes_objects and any(node.get("additionalProperties") is not False for node in objects):
        yield "needs `additionalProperties: false` on every object in strict mode"
    optional = [
        name for node in objects for name in node["properties"] if f"{name!r}" not in repr(node.get("required"))
    ]
    if optional and limits.strict_requires_all:
        yield f"needs every property in `required` in strict mode, and `{optional[0]}` is not"


def _fault(schema: dict[str, Json]) -> tuple[str, str]:
    """What is wrong, and a pointer to where. Empty if nothing is."""
    from jsonschema import Draft7Validator
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for

    # Draft 7 takes the array form of `items` too, and is checked many times faster than the later drafts.
    dialect = validator_for(schema, Draft7Validator) if "draft-0" in str(schema.get("$schema")) else Draft7Validator
    error = best_match(dialect(dialect.META_SCHEMA).iter_errors(transform(schema, _as_draft_7)))
    if error:
        path = pointer(*error.absolute_path)
        reason = error.message
        if path.endswith("/type") and isinstance(error.instance, str) and not path.endswith("/properties/type"):
            meant = PYTHON_TYPES.get(error.instance.lower())
            reason = f"`{error.instance}` is not a JSON Schema type"
            if meant:
                reason += f"; write `{meant}`"
        elif path.endswith("/required") and isinstance(error.instance, bool):
            reason = "`required` is a list of names on the object, not a flag on each property"
        return f"at `{path or '/'}`, {shorten(reason, 100)}", path
    for node in subschemas(schema):
        group, _, name = str(node.get("$ref")).removeprefix("#/").partition("/")
        if group in ("$defs", "definitions") and re.fullmatch(r"\w+", name) and name not in schema.get(group, {}):
            return f"nothing is defined at `{node['$ref']}`", ""
    return "", ""


def _as_draft_7(node: dict[str, Json], site: object) -> Json:
    """Gemini spells types in capitals, and the later drafts define things under `$defs`."""
    kind = node.get("type")
    node = node | {"type": kind.lower()} if isinstance(kind, str) and kind.isupper() else node
    return node | {"definitions": node["$defs"]} if "$defs" in node else node


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call

    def agent(name: str = "find", **region: Json) -> dict[str, str]:
        tool = {
            "name": name,
            "description": "Find an order.",
            "input_schema": {"type": "object", "properties": {"region": region}},
        }
        return {"agent.py": call(f"tools=[{tool!r}]", after="handle(reply)")}

    yield Example(title="A Python type in a schema", files=agent(type="str"), flagged=True)
    yield Example(title="`required` on the property itself", files=agent(type="string", required=True), flagged=True)
    yield Example(title="A dot in a name sent to Claude", files=agent("orders.find", type="string"), flagged=True)
    yield Example(title="A keyword of the author's own", files=agent(type="string", widget="map"), flagged=False)


RULE = Rule(
    name="invalid-tool",
    summary="A provider would refuse a tool's definition",
    explanation=EXPLANATION,
    check=check,
    is_about_size=False,
    examples=examples,
)
