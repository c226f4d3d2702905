from collections.abc import Iterator

from promptlint.model import Change, Finding, Overlap, Text, Tool
from promptlint.rule import Context, Example, Rule, heaviest, plural
from promptlint_rules._shared import grade, is_ours_to_trim, saving_of, warning_size, when_sent

EXPLANATION = """
A tool's description is sent with every request that offers the tool, whether or not the model calls it. Docstrings
are the usual cause of a long one: their examples, `Returns` and `Raises` sections were written for programmers.

Say what the tool does, when to use it and what to beware of. Three or four sentences usually do. The unsafe fix
drops examples, `Returns` and `Raises` sections and repeats, and keeps every warning.

It is a hint for a deferred tool, which is paid for only once it is loaded, for a tool recorded from someone
else's server, and up to one and a half times the default limit. Tools that share one description get one finding.
"""


def check(context: Context) -> Iterator[Finding]:
    scale, limit = context.scale, context.limits["tool-description"]
    sharing: dict[Text, list[Tool]] = {}
    for tool in context.inventory.tools:
        if tool.description.pieces:
            sharing.setdefault(tool.description, []).append(tool)
    for description, (tool, *others) in sharing.items():
        target = scale.target(tool)
        count = scale.text(description, target)
        if count.tokens <= limit:
            continue
        notes = []
        if len(sections := scale.sections(description, target)) > 1:
            notes.append(
                f"heaviest sections: {heaviest((section.title, section.count.tokens) for section in sections)}"
            )
        if others:
            notes.append(f"shared with {plural(len(others), 'other tool')}")
        changes = tuple(change for sharer in (tool, *others) for change in _shortening(context, sharer))
        yield context.finding(
            tool,
            grade(count, warning_size(context, "tool-description"), sure=is_ours_to_trim(tool)),
            f"the description of `{tool.name}` is {count} tokens{when_sent(tool, scale)} (limit {limit:,})",
            span=max(description.pieces, key=lambda piece: len(piece.text)).span,
            count=count,
            saving=saving_of(changes),
            changes=changes,
            notes=tuple(notes),
            help=f"cut {count.tokens - limit:,} tokens; keep what the tool does, when to use it and any warnings",
            overlap=Overlap(covers=(("redundant-description", *tool.key),)),
        )


def _shortening(context: Context, tool: Tool) -> list[Change]:
    unsafe = [result for result in context.trims.tool(tool, "wording") if not result.safe]
    return [result.as_change(tool, f"Drop {', '.join(result.labels)}") for result in unsafe]


def tokens_to_cut(tool: Tool, context: Context) -> int:
    """What this rule asks to cut from the tool in this run, which other rules need not ask for again."""
    if RULE.name not in context.selected:
        return 0
    description = context.scale.text(tool.description, context.scale.target(tool))
    return max(description.tokens - context.limits["tool-description"], 0)


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import listed, prose, tool

    def server(docstring: str) -> dict[str, str]:
        header = 'from mcp.server.fastmcp import FastMCP\n\nmcp = FastMCP("orders")\n\n\n@mcp.tool()\n'
        return {"server.py": f'{header}def find_order(number: str) -> str:\n    """{docstring}"""\n'}

    yield Example(title="A long docstring", files=server(f"Find an order.\n\n{prose(16, 4)}\n    "), flagged=True)
    yield Example(
        title="A long description in JSON", files={"tools.json": listed([tool("find", prose(16))])}, flagged=True
    )
    yield Example(title="A short docstring", files=server("Find an order by its number."), flagged=False)
    yield Example(
        title="A long docstring on a function that is no tool",
        files={"orders.py": f'def find_order(number):\n    """Find an order.\n\n{prose(16, 4)}\n    """\n'},
        flagged=False,
    )


RULE = Rule(
    name="verbose-tool-description",
    summary="A tool's description is over 200 tokens",
    explanation=EXPLANATION,
    check=check,
    limits={"tool-description": 200},
    examples=examples,
)
