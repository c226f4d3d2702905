from collections.abc import Iterator

from promptlint.model import Finding, Request, Span
from promptlint.rule import Context, Example, Rule
from promptlint.wording import heaviest, plural
from promptlint_rules._shared import grade

EXPLANATION = """
Every tool in a request is paid for on every turn, although most turns call one tool or none. A long list also makes
the model worse at choosing.

Give each flow only the tools that it needs, or let the provider load tools on demand (`defer_loading` with tool
search). Keep the list the same within a conversation, since changing it invalidates the cache. For a server, let its
users switch on the groups of tools that they need.

More than 5 tools, or 1,500 tokens of them, is a hint. Over 10,000 tokens is a warning. Deferred tools, and tools
that are sent on some paths only, do not count. Requests that send the same list get one finding.
"""


def check(context: Context) -> Iterator[Finding]:
    scale, limits = context.scale, context.limits
    senders: dict[frozenset[tuple[Span, str]], list[Request]] = {}
    for request in context.inventory.requests:
        if keys := frozenset(tool.key for tool in request.tools if not tool.deferred):
            senders.setdefault(keys, []).append(request)

    for keys, requests in senders.items():
        request, *others = sorted(requests, key=lambda each: each.kind == "server")
        count = scale.request(request).tools
        if count.tokens > limits["always-on-tokens-warning"]:
            limit = f"{limits['always-on-tokens-warning']:,} tokens"
        elif count.tokens > limits["always-on-tokens"]:
            limit = f"{limits['always-on-tokens']:,} tokens"
        elif len(keys) > limits["always-on-tools"]:
            limit = plural(limits["always-on-tools"], "tool")
        else:
            continue
        target = scale.target(request)
        notes = [f"heaviest: {heaviest((t.name, scale.tool_up_front(t, target).tokens) for t in request.tools)}"]
        if others:
            notes.append(f"the same list is sent in {plural(len(others), 'other place')}")
        tools = plural(len(keys), "tool")
        if request.kind == "server":
            message = (
                f"`{request.name}` serves {tools}: {count} tokens on every request of a client that loads them all"
            )
            advice = "let users switch on only the groups of tools that they need, or merge similar tools"
        else:
            message = f"`{request.name}` sends {tools}, {count} tokens, on every request"
            advice = "give each flow only the tools that it needs, or defer the rarely used ones"
        yield Finding(
            severity=grade(count, limits["always-on-tokens-warning"]),
            message=f"{message} (limit {limit})",
            span=request.arguments.get("tools", request.span),
            owner=request.span,
            also_at=(*request.listed_at.values(), *(other.span for other in others)),
            subject=request.name,
            count=count,
            cost=scale.cost(count.tokens, request),
            notes=tuple(notes),
            help=advice,
        )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, listed, tool

    def agent(source: str) -> dict[str, str]:
        return {"agent.py": call("tools=TOOLS", f"TOOLS = {source}", "handle(reply)")}

    tools = [
        tool(f"find_{what}") for what in ["order", "parcel", "invoice", "refund", "claim", "coupon", "store", "stock"]
    ]
    deferred = listed(tools[:2]) + " + " + listed(tools[2:]).replace('{"name"', '{"defer_loading": True, "name"')
    yield Example(title="Eight tools on every request", files=agent(listed(tools)), flagged=True)
    yield Example(title="Three small tools", files=agent(listed(tools[:3])), flagged=False)
    yield Example(title="Eight tools, of which six are deferred", files=agent(deferred), flagged=False)


RULE = Rule(
    name="always-on-tools",
    summary="A request always sends many tools, or many tokens of them",
    explanation=EXPLANATION,
    check=check,
    limits={"always-on-tools": 5, "always-on-tokens": 1500, "always-on-tokens-warning": 10_000},
    examples=examples,
)
