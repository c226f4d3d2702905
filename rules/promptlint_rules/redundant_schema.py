from collections.abc import Iterator
from copy import deepcopy

from msgspec.structs import replace

from promptlint.model import Count, Finding, Json, Tool
from promptlint.rule import Context, Example, Rule, Trimmed, plural, shorten, subschemas
from promptlint_rules._shared import WORTHWHILE_SAVING, is_ours_to_trim
from promptlint_rules._trims import redundant_tool

EXPLANATION = """
Schema generators write much that a model has no use for: a `title` that repeats each name, `$schema`, definitions
that nothing refers to, a union where a type would do. Claude is billed for all of it.

The safe fix drops what changes nothing. The unsafe one also drops what seldom matters: the null branch and empty
default of an optional parameter, and `additionalProperties: false` outside strict mode. A keyword that is free on the
tool's provider is no finding. It is a warning once the safe fix saves 50 tokens.

What a framework generates is not in the source, so the tools that are sent together get one hint with its cheapest
cure: a release that writes no titles, `SkipJsonSchema[None]` in place of `None`, or `promptlint.trim_tools`.
In zod 4 it is `.meta()`, which drops a format's long pattern and an integer's safe bounds, and still validates.

A subschema that is spelt out several times moves to `$defs` if the tool goes only to Claude. Elsewhere it is a hint
with no fix, since not every client of a server follows a `$ref`, and other providers bill each use in full.
"""

# In tokens. Its cure is made by hand, so less is not worth a hint.
LEAST_GENERATED = 20
NULL_UNIONS = "null for optional parameters"
ZOD_FORMATS = ("email", "uuid", "date", "date-time")
# In characters. The author's own pattern is seldom longer, and zod's always is.
SHORT_PATTERN = 60
SAFE_INTEGER = 2**53 - 1


def check(context: Context) -> Iterator[Finding]:
    generated: dict[object, list[tuple[Tool, list[Trimmed]]]] = {}
    converted: dict[object, list[Tool]] = {}
    for tool in context.inventory.tools:
        if tool.has_guessed_schema:
            continue
        results = context.trims.tool(tool, "schema")
        if results and tool.is_written_as_data:
            yield redundant_tool(context, tool, results, "schema")
        elif tool.is_converted_as_sent and not tool.is_written_as_data:
            converted.setdefault(_group_of(context, tool), []).append(tool)
        elif results and is_ours_to_trim(tool):
            generated.setdefault(_group_of(context, tool), []).append((tool, results))
        yield from _repeated(context, tool, results[-1].schema if results else tool.input_schema)
    for group in generated.values():
        yield from _generated(context, group)
    for tools in converted.values():
        yield from _added_by_zod(context, tools)


def _group_of(context: Context, tool: Tool) -> object:
    return tuple(request.span for request in context.scale.requests_of(tool)) or tool.span.path, tool.framework


def _added_by_zod(context: Context, tools: list[Tool]) -> Iterator[Finding]:
    """`$schema` and `additionalProperties` come from the library, and nothing in the source takes them out."""
    keys: dict[str, None] = {}
    savings = []
    for tool in tools:
        lighter = deepcopy(tool.input_schema)
        for schema in subschemas(lighter):
            for key in [key for key in schema if _is_added_by_zod(schema, key)]:
                keys[key] = None
                del schema[key]
        if lighter != tool.input_schema:
            saved = context.scale.tool(tool).tokens - context.scale.tool(replace(tool, input_schema=lighter)).tokens
            savings += [(tool, saved)] if saved > 0 else []
    saving = sum(saved for _, saved in savings)
    unset = ", ".join(f"{key}: undefined" for key in keys)
    if saving >= LEAST_GENERATED:
        yield context.finding(
            savings[0][0],
            "hint",
            f"the schemas generated for {plural(len(savings), 'tool')} have {saving:,} needless tokens",
            count=sum((context.scale.tool(tool) for tool, _ in savings), Count()),
            saving=saving,
            cost=context.scale.cost(saving, savings[0][0]),
            notes=("zod 4 writes a pattern beside a format, and bounds for every integer",),
            help=f"end those types with `.meta({{ {unset} }})`; they still validate",
        )


def _is_added_by_zod(schema: dict[str, Json], key: str) -> bool:
    if key == "pattern":
        return schema.get("format") in ZOD_FORMATS and len(schema[key]) > SHORT_PATTERN
    return key in ("minimum", "maximum") and schema[key] in (SAFE_INTEGER, -SAFE_INTEGER)


def _generated(context: Context, group: list[tuple[Tool, list[Trimmed]]]) -> Iterator[Finding]:
    """Of what an unsafe trim takes, only the null unions count, since they have a cure in the source."""
    counted = [
        (tool, useful[-1])
        for tool, results in group
        if (useful := [result for result in results if result.safe or NULL_UNIONS in result.labels])
    ]
    saving = sum(trimmed.saving for _, trimmed in counted)
    if saving < LEAST_GENERATED:
        return
    first = counted[0][0]
    labels = list(dict.fromkeys(label for _, trimmed in counted for label in trimmed.labels))
    cures = [first.title_cure] if first.title_cure else []
    if NULL_UNIONS in labels:
        cures.append("annotate optional parameters as `T | SkipJsonSchema[None]` (from pydantic.json_schema)")
    if not cures or (not first.title_cure and any(results[0].safe for _, results in group)):
        cures.append("pass the definitions through `promptlint.trim_tools` before they are sent")
    yield context.finding(
        first,
        "hint",
        f"the schemas generated for {plural(len(counted), 'tool')} have {saving:,} needless tokens",
        count=sum((context.scale.tool(tool) for tool, _ in counted), Count()),
        saving=saving,
        cost=context.scale.cost(saving, first),
        notes=(", ".join(labels),),
        help="; ".join(cures),
    )


def _repeated(context: Context, tool: Tool, schema: dict[str, Json]) -> Iterator[Finding]:
    """What the trims have left spelt out more than once."""
    text, names = context.trims.repeated_subschema(schema)
    if not names:
        return
    copies = context.scale.text(text, context.scale.target(tool)).tokens * (len(names) - 1)
    if copies >= context.limits["worthwhile-saving"]:
        yield context.finding(
            tool,
            "hint",
            f"`{tool.name}` spells out one subschema {len(names)} times, and the copies are about {copies:,} tokens",
            count=context.scale.tool(tool).part(copies),
            notes=(f"the same in: {shorten(', '.join(names), 80)}",),
            help="describe its fields in the first copy only, or take one list of such values",
        )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import listed

    def catalog(**schema: Json) -> dict[str, str]:
        tool = {"name": "find", "description": "Find an order.", "input_schema": {"type": "object", **schema}}
        return {"tools.json": listed([tool])}

    dialect = catalog(**{"$schema": "http://json-schema.org/draft-07/schema#"})
    titled = catalog(properties={"order_id": {"title": "Order Id", "type": "string"}})
    yield Example(title="A title that repeats the name", files=titled, flagged=True)
    address = {"type": "object", "properties": {f"line_{number}": {"type": "string"} for number in range(8)}}
    thrice = {"type": "object", "properties": dict.fromkeys(("home", "work", "depot"), address)}
    yield Example(
        title="A server spells out one object three times",
        files={"tools.json": listed([{"name": "ship", "description": "Ship a parcel.", "inputSchema": thrice}])},
        flagged=True,
    )
    server = 'import { z } from "zod/v4";\n\nserver.tool("find", "Find an order.", { id: z.uuid()META }, find);\n'
    yield Example(title="zod's pattern for a UUID", files={"server.ts": server.replace("META", "")}, flagged=True)
    cured = server.replace("META", ".meta({ pattern: undefined })")
    yield Example(title="The same without it", files={"server.ts": cured}, flagged=False)
    yield Example(title="`$schema`", files=dialect, flagged=True)
    yield Example(
        title="`$schema` on OpenAI, where it is free",
        files=dialect | {"promptlint.toml": 'model = "gpt-5.4"\n'},
        flagged=False,
    )
    yield Example(
        title="A parameter named `title`", files=catalog(properties={"title": {"type": "string"}}), flagged=False
    )
    yield Example(
        title="A title that says more than the name",
        files=catalog(properties={"since": {"title": "Earliest day of purchase", "type": "string"}}),
        flagged=False,
    )


RULE = Rule(
    name="redundant-schema",
    summary="A tool's schema has billed keywords that add nothing",
    explanation=EXPLANATION,
    check=check,
    limits=WORTHWHILE_SAVING,
    examples=examples,
)
