import re
from collections.abc import Iterator
from functools import partial

from promptlint.model import Count, Finding, Json, Request, Severity, Span, Tool, pointer
from promptlint.rule import Context, Example, Rule, Target, shorten, subschemas, transform

EXPLANATION = """
One bad definition makes the provider refuse the whole request.

The rule checks that a schema which is written out as data is valid JSON Schema. For a tool that is sent straight to a
provider, it also checks what that provider documents: the length and characters of the name, the root of the schema,
an array without `items` (OpenAI and Gemini), and the demands of strict mode. Of a request to Claude it checks the
number of strict tools, a forced tool on the models that refuse one, and deferred tools on those before 4.5.

It is an error for a tool that a call sends or an MCP server lists. Elsewhere it is a hint, since other code may
convert the definition first. What only some of a server's clients refuse or cut is a hint too: an array without
`items`, and a description or instructions past 2,048 characters, where some versions of Claude Code stop reading.
"""

CLIENT_CUT = 2048
UNIONS = ("anyOf", "oneOf", "allOf")
PYTHON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
USUAL_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("description", "title", "format", "pattern"), (str,)),
    **dict.fromkeys(("minimum", "maximum"), (int, float)),
    **dict.fromkeys(("items", "additionalProperties"), (dict, bool)),
}


def check(context: Context) -> Iterator[Finding]:
    scale = context.scale
    for request in context.inventory.requests:
        yield from _refused_requests(request, context)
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
                assumes_as_written=True,
                notes=tuple(fault for fault, _ in faults[1:]),
            )
        elif tool.served and not tool.snapshot:
            yield from _at_risk_with_clients(tool, context)


def _refused_requests(request: Request, context: Context) -> Iterator[Finding]:
    """What a model refuses of a request's tools together. A gateway or a framework may mend any of it."""
    target = context.scale.target(request)
    facts, strict = target.facts, [tool for tool in request.tools if tool.strict]

    def finding(severity: Severity, message: str, argument: str, advice: str) -> Finding:
        span = request.arguments.get(argument, request.span)
        return context.finding(request, severity, message, span=span, count=Count(), cost=None, help=advice)

    if request.kind == "server" and (length := sum(len(text.literal) for text in request.system)) > CLIENT_CUT:
        message = f"the instructions of `{request.name}` have {length:,} characters, and Claude Code may cut them"
        yield finding("hint", f"{message} at {CLIENT_CUT:,}", "instructions", "put what matters most first")
    if request.kind != "call" or request.api != target.api or target.assumed or not target.provider_known:
        return
    if facts.most_strict_tools is not None and len(strict) > facts.most_strict_tools:
        message = f"`{request.name}` has {len(strict)} strict tools, and {target.model} takes {facts.most_strict_tools}"
        yield finding("error", message, "tools", "keep `strict` for the tools whose arguments must be exact")
    if facts.refuses_forced_tool and request.tool_choice.mode in ("any", "named"):
        advice = "let the model choose, or ask for structured output"
        yield finding("error", f"{target.model} refuses a `tool_choice` that forces a call", "tool_choice", advice)
    search, has_deferred = target.provider.tool_search, any(tool.deferred for tool in request.tools)
    if search and search.api == request.api and not facts.searches_tools and has_deferred:
        message = f"{target.model} has no tool search, so it refuses deferred tools"
        yield finding("error" if facts.confirmed else "hint", message, "tools", "use a later model, or load them all")


def _at_risk_with_clients(tool: Tool, context: Context) -> Iterator[Finding]:
    """An MCP server's clients can be anyone."""
    if (length := len(tool.description.literal)) > CLIENT_CUT:
        message = f"the description of `{tool.name}` has {length:,} characters, and Claude Code may cut it"
        yield context.finding(
            tool, "hint", f"{message} at {CLIENT_CUT:,}", cost=None, help="put what matters most first"
        )
    elif tool.has_plain_schema and not tool.partial and _has_array_without_items(tool.input_schema):
        message = f"`{tool.name}` has an array without `items`, which clients on OpenAI and Gemini refuse"
        yield context.finding(tool, "hint", message, cost=None, help="say what the array holds")


def _has_array_without_items(schema: dict[str, Json]) -> bool:
    def is_array(kind: Json) -> bool:
        return kind in ("array", "ARRAY") or (isinstance(kind, list) and "array" in kind)

    # A union or a reference may bring the `items`.
    enough = ("items", "prefixItems", "$ref", *UNIONS)
    return any(is_array(node.get("type")) and not any(key in node for key in enough) for node in subschemas(schema))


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
    if (
        limits.needs_root_type
        and "type" not in schema
        and tool.has_plain_schema
        and tool.provider == target.provider.name
    ):
        yield 'needs `"type": "object"` at the root of a schema'
    if limits.arrays_need_items and not tool.raw_schema and _has_array_without_items(schema):
        yield "needs `items` on every array"
    if not tool.strict:
        return
    nodes = list(subschemas(schema))
    objects = [node for node in nodes if node.get("type") == "object" and isinstance(node.get("properties"), dict)]
    if keyword := next((key for node in nodes for key in limits.strict_refuses if key in node), None):
        yield f"does not allow `{keyword}` in strict mode"
    least = [node["minItems"] for node in nodes if isinstance(node.get("minItems"), int)]
    if limits.strict_min_items is not None and max(least, default=0) > limits.strict_min_items:
        yield f"does not allow `minItems` over {limits.strict_min_items} in strict mode"
    if limits.strict_closes_objects and any(node.get("additionalProperties") is not False for node in objects):
        yield "needs `additionalProperties: false` on every object in strict mode"
    optional = [
        name for node in objects for name in node["properties"] if f"{name!r}" not in repr(node.get("required"))
    ]
    if optional and limits.strict_requires_all:
        yield f"needs every property in `required` in strict mode, and `{optional[0]}` is not"


def _fault(schema: dict[str, Json]) -> tuple[str, str]:
    """What is wrong, and a pointer to where. Empty if nothing is."""
    if all(_is_plainly_valid(*entry) for node in subschemas(schema) for entry in node.items()):
        return "", ""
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


def _is_plainly_valid(keyword: str, value: Json) -> bool:
    """The usual keywords in their usual forms. Most schemas have no others, and are spared the slow jsonschema."""
    if keyword in ("enum", "required"):
        is_names = isinstance(value, list) and all(isinstance(name, str) for name in value)
        return is_names and len(set(value)) == len(value) and (bool(value) or keyword == "required")
    if keyword == "properties":
        return isinstance(value, dict) and all(isinstance(child, dict) for child in value.values())
    if keyword == "anyOf":
        return isinstance(value, list) and bool(value) and all(isinstance(child, dict) for child in value)
    if keyword == "type":
        return value in ("null", *PYTHON_TYPES.values())
    return keyword == "default" or type(value) in USUAL_TYPES.get(keyword, ())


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
    forced = agent(type="string")["agent.py"].replace("tools=", 'tool_choice={"type": "any"}, tools=')
    yield Example(title="A forced tool on Sonnet 5.5", files={"agent.py": forced.replace("4-6", "5-5")}, flagged=True)
    yield Example(title="A forced tool on Sonnet 4.6", files={"agent.py": forced}, flagged=False)
    yield Example(title="A keyword of the author's own", files=agent(type="string", widget="map"), flagged=False)


RULE = Rule(
    name="invalid-tool",
    summary="A provider would refuse a tool's definition",
    explanation=EXPLANATION,
    check=check,
    is_about_size=False,
    examples=examples,
)
