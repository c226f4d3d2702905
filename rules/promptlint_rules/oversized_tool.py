from collections.abc import Iterator

from promptlint.model import Count, Finding
from promptlint.rule import Context, Example, Rule, heaviest, plural
from promptlint_rules import verbose_tool_description
from promptlint_rules._shared import grade, is_ours_to_trim, warning_size, when_sent

EXPLANATION = """
A tool's whole definition, schema included, is sent with every request that offers it. One tool with dozens of
parameters, long enums or deeply nested objects can outweigh the system prompt.

The finding names the heaviest parameters. Drop those that the model never needs to set, shorten their descriptions,
or split off the rare uses into a tool that is sent only when needed.

A tool that is over the limit only because of its description is left to `verbose-tool-description`. An output schema
is not counted, since the providers' SDKs do not forward it. It is a warning from one and a half times the default
limit, or past a limit that you set, but not for a deferred tool or one recorded from someone else's server.
"""


def check(context: Context) -> Iterator[Finding]:
    scale, limit = context.scale, context.limits["tool"]
    for tool in context.inventory.tools:
        count = scale.tool(tool)
        if count.tokens <= limit:
            continue
        rest = count - Count(verbose_tool_description.tokens_to_cut(tool, context))
        if rest.tokens <= limit:
            continue
        parameters = [(parameter.name, parameter.count.tokens) for parameter in scale.parameters(tool)]
        notes = [f"heaviest of {plural(len(parameters), 'parameter')}: {heaviest(parameters)}"] if parameters else []
        yield context.finding(
            tool,
            grade(rest, warning_size(context, "tool"), sure=is_ours_to_trim(tool)),
            f"`{tool.name}` is {count} tokens{when_sent(tool, scale)} (limit {limit:,})",
            notes=tuple(notes),
            help=f"cut {rest.tokens - limit:,} tokens: drop or shorten parameters, or split off the rare uses",
        )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import listed, prose, tool

    yield Example(
        title="A tool with sixty parameters",
        files={"tools.json": listed([tool("search", parameters=60)])},
        flagged=True,
    )
    yield Example(
        title="A tool with five parameters",
        files={"tools.json": listed([tool("search", parameters=5)])},
        flagged=False,
    )
    yield Example(
        title="A tool whose only fault is a long description",
        files={"tools.json": listed([tool("search", prose(60))])},
        flagged=False,
    )
    small, large = tool("search")["input_schema"], tool("search", parameters=60)["input_schema"]
    yield Example(
        title="A small tool with a large output schema",
        files={
            "tools.json": listed(
                [{"name": "find", "description": "Find.", "inputSchema": small, "outputSchema": large}]
            )
        },
        flagged=False,
    )


RULE = Rule(
    name="oversized-tool",
    summary="A tool's definition is over 800 tokens",
    explanation=EXPLANATION,
    check=check,
    limits={"tool": 800},
    examples=examples,
)
