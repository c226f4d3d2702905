import os
import re
from collections.abc import Iterator

from promptlint.model import Finding, Request, Span, Tool
from promptlint.rule import Context, Example, Rule
from promptlint.tokens.scale import Scale
from promptlint.wording import plural

EXPLANATION = """
A tool that can never run is still paid for on every request, and the model may waste a turn calling it.

The rule fires when the code that dispatches tool calls has no branch for the tool, when `tool_choice` rules it out,
or when nothing reads the response's tool calls. Remove the tool from the list, or handle it.

It is silent when dispatch is dynamic, unresolved or a framework's job; for a server's tools, which others call; for
a tool that carries structured output, a final answer or the model's thoughts, and so needs no handler; and for a list
that is kept whole so that a cache stays valid.
"""

# Patterns, not compiled, since most runs never need them.
ANSWER_NAME = (
    r"(?:\w+_)?(?:finish(?:ed)?|done|think|final_?\w*|structured_?\w*)"
    r"|(?:finish|respond|answer)\w*|submit|stop|exit|end|terminate|complete|reply|response|output|result|no_?op"
    r"|(?:submit|return|give|provide|report|record|emit|format)_?(?:answer|result|response|output)s?"
    r"|(?:task|mark|attempt|research)_?complet\w+|(?:end|complete)_?(?:task|turn|conversation)"
)
ANSWER_DESCRIPTION = r"\bfinal (?:answer|response|result|output)|\bstructured (?:output|response)"


def check(context: Context) -> Iterator[Finding]:
    scale = context.scale
    idle: dict[tuple[Span, str], list[tuple[Tool, Request, str]]] = {}
    for request in context.inventory.requests:
        for tool in request.tools:
            if (reason := _why_idle(tool, request)) and not _is_kept_on_purpose(tool, request, scale):
                idle.setdefault(tool.key, []).append((tool, request, reason))

    for (tool, request, reason), *others in idle.values():
        count = scale.tool(tool, scale.target(request))
        listed_at = request.listed_at.get(tool.name, request.span)
        senders = len(scale.requests_of(tool))
        everywhere = len(others) + 1 == senders
        notes = [f"sent by the request at {_place(request.span)}"]
        if others:
            notes[0] += f", and unused in {plural(len(others), 'other request')}"
        # Where other requests do need the tool, the fault is in this request and not in the definition.
        own_place = listed_at if request.span.contains(listed_at) else request.arguments.get("tools", request.span)
        yield Finding(
            severity="warning",
            message=f"`{tool.name}` is {count} tokens on every request, but {reason}",
            span=(tool.name_span or tool.span) if everywhere else own_place,
            owner=tool.span if everywhere else request.span,
            removes_owner=everywhere,
            also_at=(listed_at, request.span, tool.span),
            subject=tool.name,
            count=count,
            saving=count.tokens,
            cost=scale.cost(count.tokens, tool if senders == 1 else request),
            notes=tuple(notes),
            help="leave it out of the request" + ("" if _is_ruled_out(tool, request) else ", or handle its calls"),
            removable=(listed_at,) if everywhere and tool.name in request.listed_at else (),
        )


def _why_idle(tool: Tool, request: Request) -> str | None:
    if request.kind == "server" or tool.served or tool.deferred:
        return None
    if _is_ruled_out(tool, request):
        return "`tool_choice` rules it out"
    dispatch = request.dispatch
    if dispatch is None or _carries_the_answer(tool, request):
        return None
    if not dispatch.reads_calls:
        return "nothing reads the model's tool calls"
    # Code that names none of these tools must be handling them in some other way.
    if tool.name not in dispatch.handled and any(each.name in dispatch.handled for each in request.tools):
        return f"the dispatcher at {_place(dispatch.span)} has no branch for it"
    return None


def _is_ruled_out(tool: Tool, request: Request) -> bool:
    choice = request.tool_choice
    return choice.mode == "none" or (bool(choice.names) and tool.name not in choice.names)


def _carries_the_answer(tool: Tool, request: Request) -> bool:
    mode = request.tool_choice.mode
    return bool(
        mode == "named"
        or (mode == "any" and not (request.dispatch and request.dispatch.handled))
        or re.fullmatch(ANSWER_NAME, tool.name.replace("-", "_"), re.IGNORECASE)
        or re.search(ANSWER_DESCRIPTION, tool.description.literal, re.IGNORECASE)
    )


def _is_kept_on_purpose(tool: Tool, request: Request, scale: Scale) -> bool:
    """Taking the tool out would break a cache, or orphan the calls to it in a shared history."""
    users = [other for other in scale.requests_of(tool) if other.kind != "server" and not _why_idle(tool, other)]
    if _is_ruled_out(tool, request) and (request.cache_markers or (users and request.tool_choice.mode != "named")):
        return True
    return bool(users) and any(each.cache_markers or scale.is_cached(each) for each in (request, *users))


def _place(span: Span) -> str:
    return f"{os.path.basename(span.path)}:{span.line}"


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
    summary="A tool is sent, but can never run",
    explanation=EXPLANATION,
    check=check,
    examples=examples,
)
