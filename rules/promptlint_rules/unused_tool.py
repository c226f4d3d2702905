import re
from collections.abc import Iterator

from promptlint.model import Change, Count, Finding, Overlap, Request, Scope, Tool, Unlist
from promptlint.rule import Context, Example, Rule, Scale, heaviest, plural
from promptlint_rules._logs import LOG_LIMITS, is_never_called
from promptlint_rules._shared import file_and_line

EXPLANATION = """
A tool that can never run is still paid for on every request, and the model may waste a turn calling it.

The rule fires when the code that dispatches tool calls has no branch for the tool, when `tool_choice` rules it out,
or when nothing reads the response's tool calls. Remove the tool from the list, or handle it. The unsafe fix
takes it out of the list and leaves its definition, unless that is written in the list.

With logs (`--usage`), it also fires for a tool that was sent on 100 requests or more, in at least 10 conversations,
and never called. That is a hint if the logs do not list the tools that were sent.

Without logs, it is silent unless all the code that can see the reply is known: in callers, subclasses and other
modules, in `else` branches and in tables of handlers. It is always silent for a server's tools, which others call; for
a tool that carries structured output, a final answer or the model's thoughts, and so needs no handler; when the model
must call some tool, since each is then an answer; and for a list that is kept whole so that a cache stays valid.
"""

# Patterns, not compiled, since most runs never need them.
ANSWER_NAME = (
    r"(?:\w+_)?(?:finish(?:ed)?|done|think|final_?\w*|structured_?\w*)"
    r"|(?:finish|respond|answer)\w*|submit|stop|exit|end|terminate|complete|reply|response|output|result|no_?op"
    r"|(?:submit|return|give|provide|report|record|emit|format)_?(?:answer|result|response|output)s?"
    r"|(?:task|mark|attempt|research)_?complet\w+|(?:end|complete)_?(?:task|turn|conversation)"
)
ANSWER_DESCRIPTION = r"\bfinal (?:answer|response|result|output)|\bstructured (?:output|response)"

NO_BRANCH = "the dispatcher has no branch for {it}"
RULED_OUT = "`tool_choice` rules {it} out"
NEVER_READ = "nothing reads the model's tool calls"
NEVER_CALLED = "logs show no call"


def check(context: Context) -> Iterator[Finding]:
    senders: dict[object, list[Request]] = {}
    causes: dict[object, tuple[str, list[Tool]]] = {}
    for request in context.inventory.requests:
        idle: dict[tuple[str, str], list[Tool]] = {}
        for tool in request.tools:
            if (reason := _why_unused(tool, request, context)) and not _is_kept_on_purpose(tool, request, context):
                # A missing branch or call is a cause of its own. The other causes cover all their tools at once.
                idle.setdefault((reason, tool.name if reason in (NO_BRANCH, NEVER_CALLED) else ""), []).append(tool)
        for (reason, _), tools in idle.items():
            key = (reason, *(tool.key for tool in tools))
            causes[key] = reason, tools
            senders.setdefault(key, []).append(request)
    for cause, (reason, tools) in causes.items():
        yield _finding(reason, tools, senders[cause], context.scale)


def _finding(reason: str, tools: list[Tool], requests: list[Request], scale: Scale) -> Finding:
    request, first = requests[0], tools[0]
    counts = [scale.tool(tool, scale.target(request)) for tool in tools]
    count = sum(counts, Count())
    needed_nowhere = [tool for tool in tools if len(scale.requests_of(tool)) == len(requests)]
    listed_at = [request.listed_at[tool.name] for tool in tools if tool.name in request.listed_at]
    subject, it = (f"`{first.name}` is", "it") if len(tools) == 1 else (f"{len(tools)} tools are", "them")

    notes = []
    if len(tools) == 1 and needed_nowhere:
        span, owner = first.name_span or first.span, first.span
        notes.append(f"sent at {file_and_line(request.span)}")
    else:
        span, owner = request.arguments.get("tools", request.span), request.span
    if len(tools) > 1:
        notes.append(
            heaviest([(tool.name, weight.tokens) for tool, weight in zip(tools, counts, strict=True)], shown=10)
        )
    if request.dispatch and reason == NO_BRANCH:
        notes.append(f"dispatched at {file_and_line(request.dispatch.span)}")
    if len(requests) > 1:
        notes.append(f"also unused in {plural(len(requests) - 1, 'other request')}")
    message = f"{subject} {count} tokens on every request, but {reason.format(it=it)}"
    advice = f"leave {it} out of the request" + ("" if reason == RULED_OUT else ", or handle the calls")
    logged = scale.logged(request) if reason == NEVER_CALLED else None
    if logged:
        message = f"{subject} {count} tokens, sent on {plural(logged.sent[first.name], 'request')}, never called"
        advice = "leave it out of the request, or load it on demand"
        if logged.inferred:
            notes.append("the logs do not list the tools, so it is taken to have been sent")
    return Finding(
        severity="hint" if logged and logged.inferred else "warning",
        message=message,
        span=span,
        owner=owner,
        subject=first.name if len(tools) == 1 else request.name,
        count=count,
        saving=count.tokens,
        cost=scale.cost(count.tokens, first if needed_nowhere == [first] else request),
        notes=("; ".join(notes),) if notes else (),
        help=advice,
        removable=tuple(listed_at) if len(needed_nowhere) == len(tools) else (),
        changes=_unlisting(tools, requests, count.tokens),
        scope=Scope(suppressed_at=(*listed_at, *(sender.span for sender in requests), *(tool.span for tool in tools))),
        overlap=Overlap(removes=tuple(tool.key for tool in needed_nowhere)),
    )


def _why_unused(tool: Tool, request: Request, context: Context) -> str | None:
    if reason := _why_idle(tool, request):
        return reason
    is_uncalled = not tool.deferred and is_never_called(tool.name, request, context)
    return NEVER_CALLED if is_uncalled and not _carries_the_answer(tool, request) else None


def _why_idle(tool: Tool, request: Request) -> str | None:
    if request.kind == "server" or tool.served or tool.deferred:
        return None
    if _is_ruled_out(tool, request):
        return RULED_OUT
    dispatch = request.dispatch
    if dispatch is None or _carries_the_answer(tool, request):
        return None
    if not dispatch.reads_calls:
        return NEVER_READ
    # Code that names none of these tools must be handling them in some other way.
    if tool.name not in dispatch.handled and any(other.name in dispatch.handled for other in request.tools):
        return NO_BRANCH
    return None


def _is_ruled_out(tool: Tool, request: Request) -> bool:
    choice = request.tool_choice
    return choice.mode == "none" or (bool(choice.names) and tool.name not in choice.names)


def _carries_the_answer(tool: Tool, request: Request) -> bool:
    mode = request.tool_choice.mode
    return bool(
        mode == "named"
        or mode == "any"
        or re.fullmatch(ANSWER_NAME, tool.name.replace("-", "_"), re.IGNORECASE)
        or re.search(ANSWER_DESCRIPTION, tool.description.literal, re.IGNORECASE)
    )


def _is_kept_on_purpose(tool: Tool, request: Request, context: Context) -> bool:
    """Taking the tool out would break a cache, or orphan the calls to it in a shared history."""
    scale = context.scale
    users = [
        sender
        for sender in scale.requests_of(tool)
        if sender.kind != "server" and not _why_unused(tool, sender, context)
    ]
    if _is_ruled_out(tool, request) and (request.cache_markers or (users and request.tool_choice.mode != "named")):
        return True
    return bool(users) and any(sender.cache_markers or scale.is_cached(sender) for sender in (request, *users))


def _unlisting(tools: list[Tool], requests: list[Request], saving: int) -> tuple[Change, ...]:
    """Never of a whole list, since providers refuse an empty one, or `tool_choice` without one."""
    names = tuple(tool.name for tool in tools)
    if any(len(request.tools) == len(tools) for request in requests):
        return ()
    more = ", …" if len(names) > 3 else ""
    title = f"Take {', '.join(f'`{name}`' for name in names[:3])}{more} out of the list"
    return tuple(
        Change(title=title, safe=False, action=Unlist(request, names), saving=0 if index else saving)
        for index, request in enumerate(requests)
    )


def examples() -> Iterator[Example]:
    from promptlint_rules._samples import call, listed, tool

    def agent(second_tool: str, after: str, arguments: str = "") -> dict[str, str]:
        tools = f"TOOLS = {listed([tool('find_order'), tool(second_tool, 'Close the case.')])}"
        return {"agent.py": call(f"tools=TOOLS{arguments}", tools, after)}

    loop = 'for block in reply.content:\n    if block.type == "tool_use":\n'
    one_branch = f'{loop}        if block.name == "find_order":\n            print(block.input)'
    both_branches = f'{one_branch}\n        elif block.name == "refund":\n            print("refunded")'
    forced = ', tool_choice={"type": "tool", "name": "find_order"}'
    read_input = "print(reply.content[0].input)"
    yield Example(title="No branch handles `refund`", files=agent("refund", one_branch), flagged=True)
    yield Example(title="`tool_choice` forces another tool", files=agent("refund", read_input, forced), flagged=True)
    yield Example(title="Only the text is read", files=agent("refund", "print(reply.content[0].text)"), flagged=True)
    yield Example(title="Each tool has a branch", files=agent("refund", both_branches), flagged=False)
    yield Example(
        title="Dispatch is dynamic",
        files=agent("refund", f"{loop}        globals()[block.name](**block.input)"),
        flagged=False,
    )
    yield Example(title="The tool carries the final answer", files=agent("final_answer", one_branch), flagged=False)
    yield Example(
        title="The list is kept whole for the cache",
        files=agent("refund", read_input, forced + ', cache_control={"type": "ephemeral"}'),
        flagged=False,
    )


RULE = Rule(
    name="unused-tool",
    summary="A tool is sent, but can never run or is never called",
    explanation=EXPLANATION,
    check=check,
    limits=LOG_LIMITS,
    examples=examples,
)
