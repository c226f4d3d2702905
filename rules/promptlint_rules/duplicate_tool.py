from collections.abc import Iterator

from promptlint.model import Finding, Scope, Tool
from promptlint.rule import Context, Example, Rule
from promptlint_rules._shared import file_and_line

EXPLANATION = """
Providers refuse a request in which two tools have one name, and a framework that lets it pass can call only one of
them. Rename one, or take it out of the list.

Tools on different branches are no duplicates. For a server it is a hint, since the two may never be registered
together.
"""


def check(context: Context) -> Iterator[Finding]:
    reported: set[object] = set()
    for request in context.inventory.requests:
        first: dict[str, Tool] = {}
        for tool in request.tools:
            if tool.name not in first:
                first[tool.name] = tool
            elif tool.key not in reported:
                reported.add(tool.key)
                count = context.scale.tool(tool, context.scale.target(request))
                is_same = first[tool.name].key == tool.key
                holder = "server" if request.kind == "server" else "request"
                other = () if is_same else (f"the other is at {file_and_line(first[tool.name].span)}",)
                yield context.finding(
                    tool,
                    "hint" if request.kind == "server" else "error",
                    f"two tools in one {holder} are named `{tool.name}`",
                    span=request.listed_at.get(tool.name, request.span) if is_same else tool.name_span or tool.span,
                    count=count,
                    saving=count.tokens,
                    cost=None,
                    notes=(*other, f"brought together at {file_and_line(request.span)}"),
                    help="rename one, or take it out of the list",
                    scope=Scope(suppressed_at=(request.span,)),
                )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, listed, tool

    lists = f"SHOP = {listed([tool('find')])}\nDEPOT = {listed([tool('find', 'Look up a parcel.')])}"
    yield Example(
        title="Two lists have a tool named `find`",
        files={"agent.py": call("tools=SHOP + DEPOT", lists, "handle(reply)")},
        flagged=True,
    )
    yield Example(
        title="Only one of the lists is sent",
        files={"agent.py": call("tools=SHOP if input() else DEPOT", lists, "handle(reply)")},
        flagged=False,
    )


RULE = Rule(
    name="duplicate-tool",
    summary="Two tools in one request have the same name",
    explanation=EXPLANATION,
    check=check,
    is_about_size=False,
    examples=examples,
)
