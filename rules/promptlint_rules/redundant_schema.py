from collections.abc import Iterator

from promptlint.model import Count, Finding, Json, Tool
from promptlint.rule import Context, Example, Rule, Trimmed, plural
from promptlint_rules._shared import WORTHWHILE_SAVING
from promptlint_rules._trims import redundant_tool

EXPLANATION = """
Schema generators write much that a model has no use for: a `title` that repeats each name, `$schema`, definitions
that nothing refers to, a union where a type would do. Claude is billed for all of it.

The safe fix drops what changes nothing. The unsafe one also drops what seldom matters: the null branch and empty
default of an optional parameter, and `additionalProperties: false` outside strict mode. A keyword that is free on the
tool's provider is no finding. It is a warning once the safe fix saves 50 tokens.

What a framework generates is not in the source, so those tools get one hint for each file. Pass their definitions
through `promptlint.trim_tools` instead.
"""


def check(context: Context) -> Iterator[Finding]:
    generated: dict[str, list[tuple[Tool, Trimmed]]] = {}
    for tool in context.inventory.tools:
        if tool.has_guessed_schema or not (results := context.trims.tool(tool, "schema")):
            continue
        if tool.is_written_as_data:
            yield redundant_tool(context, tool, results, "schema")
        elif results[0].safe:
            generated.setdefault(tool.span.path, []).append((tool, results[0]))

    for group in generated.values():
        first, saving = group[0][0], sum(trimmed.saving for _, trimmed in group)
        if saving >= context.limits["worthwhile-saving"]:
            yield context.finding(
                first,
                "hint",
                f"the schemas generated for {plural(len(group), 'tool')} have {saving:,} needless tokens",
                count=sum((context.scale.tool(tool) for tool, _ in group), Count()),
                saving=saving,
                cost=context.scale.cost(saving, first),
                notes=(", ".join(dict.fromkeys(label for _, trimmed in group for label in trimmed.labels)),),
                help="pass the definitions through `promptlint.trim_tools` before they are sent",
            )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import listed

    def catalog(**schema: Json) -> dict[str, str]:
        tool = {"name": "find", "description": "Find an order.", "input_schema": {"type": "object", **schema}}
        return {"tools.json": listed([tool])}

    dialect = catalog(**{"$schema": "http://json-schema.org/draft-07/schema#"})
    titled = catalog(properties={"order_id": {"title": "Order Id", "type": "string"}})
    yield Example(title="A title that repeats the name", files=titled, flagged=True)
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
