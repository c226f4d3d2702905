from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.model import Change, Defer, Finding, Overlap, Request, Scope, Span, Tool, Withheld
from promptlint.rule import Context, Example, Rule, Target, heaviest, plural, shorten
from promptlint_rules._logs import LOG_LIMITS, low_need, sample_of
from promptlint_rules._shared import WORTHWHILE_DOLLARS, file_and_line, grade, grade_money

EXPLANATION = """
Every tool in a request is paid for on every turn, although most turns call one tool or none. A long list also makes
the model worse at choosing.

Give each flow only the tools that it needs, or let the provider load tools on demand (`defer_loading` with tool
search). Keep the list the same within a conversation, since changing it invalidates the cache. For a server, let its
users switch on the groups of tools that they need.

More than 5 tools, or 1,500 tokens of them, is a hint. Over 10,000 tokens is a warning. Tools that the request or its
framework defers, and tools that are sent on some paths only, do not count. Requests that send the same list get one
finding.

With logs (`--usage`), it also fires when at most half of the tools serve 70% of conversations, and names them; that
is a warning once it is worth $10 a month. Where under 60% of requests call a tool and no structured output is needed,
it suggests a plain-text protocol. A recorded server whose tools its agent defers is only a hint.

From 10 tools or 10,000 tokens, the unsafe fix turns on the framework's own tool search. In a call to Claude or with
OpenAI Agents it adds the search tool and defers all but three: the most called, or without logs the first.
"""

ALWAYS_LOADED = 3
# Below both, a search costs more in extra turns than it saves.
SEARCH_FROM_TOOLS = 10
SEARCH_FROM_TOKENS = 10_000


def check(context: Context) -> Iterator[Finding]:
    scale, limits = context.scale, context.limits
    senders: dict[frozenset[tuple[Span, str]], list[Request]] = {}
    for request in context.inventory.requests:
        if keys := frozenset(tool.key for tool in request.tools if not tool.deferred):
            senders.setdefault(keys, []).append(request)

    for keys, requests in senders.items():
        request, *others = sorted(requests, key=lambda sender: sender.kind == "server")
        if request.kind == "server" and _is_deferred_by_its_client(request, context):
            continue
        count, need = scale.request(request).tools, low_need(request, context)
        if count.tokens > limits["always-on-tokens-warning"]:
            limit = f"{limits['always-on-tokens-warning']:,} tokens"
        elif count.tokens > limits["always-on-tokens"]:
            limit = f"{limits['always-on-tokens']:,} tokens"
        elif len(keys) > limits["always-on-tools"]:
            limit = plural(limits["always-on-tools"], "tool")
        elif need:
            limit = ""
        else:
            continue
        target = scale.target(request)
        notes = [
            f"heaviest: {heaviest((tool.name, scale.tool_up_front(tool, target).tokens) for tool in request.tools)}"
        ]
        if others:
            notes.append(f"the same list is sent in {plural(len(others), 'other place')}")
        tools, is_deferred = plural(len(keys), "tool"), False
        if request.kind == "server":
            message = (
                f"`{request.name}` serves {tools}: {count} tokens on every request of a client that loads them all"
            )
            advice = "let users switch on only the groups of tools that they need, or merge similar tools"
            if recorded := [server for server in context.inventory.servers if server.snapshot == request.span.path]:
                advice = "switch on only the groups of its tools that you need, or let your agent defer them"
                if is_deferred := all(server.deferred for server in recorded):
                    notes.append(f"{recorded[0].agent} starts with only their names")
        else:
            message = f"`{request.name}` sends {tools}, {count} tokens, on every request"
            advice = _advice(request, target)
            notes += _flows(requests)
            if scale.is_cached(request):
                notes.append("they are cached, so keep the list the same within a conversation")
        rare = _rarely_needed(request, context) if _can_defer(request, target) else []
        # OpenAI still shows a deferred function's name and description.
        saving = sum(
            scale.tool(tool, target).tokens - scale.tool_up_front(replace(tool, deferred=True), target).tokens
            for tool in rare
        )
        if saving:
            notes.append(f"deferring {plural(len(rare), 'tool')} saves {saving:,} tokens, less the search tool's")
        is_worth_deferring = len(request.tools) >= SEARCH_FROM_TOOLS or saving >= SEARCH_FROM_TOKENS
        can_fix = request.defer_switch or (target.tool_search and target.tool_search.search_tool)
        changes, withheld = (
            _deferring(request, rare, saving, others) if rare and can_fix and is_worth_deferring else ((), ())
        )
        severity = grade(count, limits["always-on-tokens-warning"], sure=not is_deferred)
        if need:
            notes += need.notes
            if need.spare:
                rare, saving = need.spare, need.saving
                severity = severity if severity == "warning" else grade_money(context, scale.cost(saving, request))
        finding = context.finding(
            request,
            severity,
            f"{message}, but {need.reason}" if need else f"{message} (limit {limit})",
            span=request.arguments.get("tools", request.span),
            count=count,
            notes=tuple(notes),
            help=advice,
            saving=saving,
            changes=changes,
            scope=Scope(
                suppressed_at=(*request.listed_at.values(), *(other.span for other in others)),
                parts=tuple(tool.span for tool in request.tools),
            ),
            overlap=Overlap(covers=tuple(("*", *tool.key) for tool in rare)),
        )
        yield replace(finding, withheld=withheld)


def _is_deferred_by_its_client(server: Request, context: Context) -> bool:
    """A server that the project makes for an agent of its own has no other client."""
    clients = [request for request in context.scale.requests_of(server.tools[0]) if request.kind != "server"]
    served = {tool.key for tool in server.tools}
    return bool(clients) and all(served <= {tool.key for tool in client.tools if tool.deferred} for client in clients)


def _advice(request: Request, target: Target) -> str:
    if request.defer_switch and target.facts.searches_tools:
        return f"load the rarely used ones on demand with `{request.defer_switch.written}`, or give each flow its own"
    if target.tool_search is None or request.kind == "agent":
        return "give each flow only the tools that it needs, the same ones throughout a conversation"
    how = target.tool_search.how
    return f"load the rarely used ones on demand with {how}, which keeps the cache, or give each flow its own subset"


def _can_defer(request: Request, target: Target) -> bool:
    if request.defer_switch:
        return target.facts.searches_tools and not target.assumed
    return request.kind == "call" and request.api == target.api and not target.assumed and bool(target.tool_search)


def _rarely_needed(request: Request, context: Context) -> list[Tool]:
    """All but the most called tools or, without logs, all but the first: authors list the main tools first."""
    calls = logged.calls if (logged := sample_of(request, context)) else {}
    loaded = [tool for tool in request.tools if not tool.deferred]
    if request.defer_switch and not request.defer_switch.is_search_tool:
        return loaded
    # A deferred tool cannot carry a cache marker.
    marked = {
        request.tools[marker.index].name
        for marker in request.cache_markers
        if marker.on == "tools" and marker.index < len(request.tools)
    }
    by_need = sorted(loaded, key=lambda tool: (tool.name not in marked, -calls.get(tool.name, 0)))
    return by_need[ALWAYS_LOADED:]


def _flows(requests: list[Request]) -> list[str]:
    """Where the code shows that a request uses only some of the list."""
    notes = []
    for request in requests:
        named = request.tool_choice.names or (request.dispatch.handled if request.dispatch else ())
        used = [tool.name for tool in request.tools if tool.name in named]
        if 0 < len(used) < len(request.tools) and len(requests) > 1:
            notes.append(f"the request at {file_and_line(request.span)} uses only {shorten(', '.join(used), 80)}")
    return notes[:3]


def _deferring(
    request: Request, rare: list[Tool], saving: int, others: list[Request]
) -> tuple[tuple[Change, ...], tuple[Withheld, ...]]:
    action = Defer(request, tuple(tool.name for tool in rare))
    change = Change(title=f"Load {plural(len(rare), 'tool')} on demand", safe=False, action=action, saving=saving)
    is_one_by_one = request.defer_switch is None or request.defer_switch.is_search_tool
    obstacles = {
        "a tool is forced, or may be by an argument that cannot be read": request.tool_choice.mode != "auto"
        or request.more_arguments,
        "not all of its tools can be read, so it may have a search already": is_one_by_one
        and (request.more_tools or request.optional_tools),
        "other requests send the same tools": others,
    }
    reason = next((reason for reason, applies in obstacles.items() if applies), None)
    return ((), (Withheld.of(change, reason),)) if reason else ((change,), ())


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
    limits={
        "always-on-tools": 5,
        "always-on-tokens": 1500,
        "always-on-tokens-warning": 10_000,
        **LOG_LIMITS,
        **WORTHWHILE_DOLLARS,
    },
    examples=examples,
)
