"""What rules conclude from logs. Too small a sample gives no verdict."""

from collections.abc import Collection
from typing import NamedTuple

from promptlint.model import Request, RequestUsage, Tool
from promptlint.rule import Context

LOG_LIMITS = {"logged-requests": 100, "logged-conversations": 10}
MOST_CONVERSATIONS = 0.7
# Below this share of requests with a tool call, the definitions mostly go to waste.
SELDOM = 0.6
# The rarest combinations of tools cannot change which subset serves most conversations.
COMBINATIONS_TRIED = 100


def sample_of(request: Request, context: Context) -> RequestUsage | None:
    """The request's logs, if they are enough to judge its tools by."""
    logged, limits = context.scale.logged(request), context.limits
    if logged is None or logged.hides_tool_calls or logged.requests < limits["logged-requests"]:
        return None
    return logged if logged.conversation_count >= limits["logged-conversations"] else None


def is_never_called(name: str, request: Request, context: Context) -> bool:
    logged = sample_of(request, context)
    sent = logged.sent.get(name, 0) if logged else 0
    return logged is not None and sent >= max(context.limits["logged-requests"], 1) and name not in logged.calls


def serving_subset(logged: RequestUsage, names: Collection[str], share: float) -> tuple[list[str], float]:
    """A few of the tools that are all that this share of the conversations call, and the share that they do serve."""
    ranked = sorted(logged.conversations, key=lambda group: -group.number)
    needs = [(frozenset(group.tools).intersection(names), group.number) for group in ranked]

    def served(tools: frozenset[str]) -> int:
        return sum(number for need, number in needs if need <= tools)

    chosen: frozenset[str] = frozenset()
    while (so_far := served(chosen)) < share * logged.conversation_count or not chosen:
        options = [need for need, _ in needs if not need <= chosen][:COMBINATIONS_TRIED]
        if not options:
            break
        # The combination that serves the most further conversations for each tool that it adds.
        gains = [(served(chosen | need) - so_far) / len(need - chosen) for need in options]
        chosen |= options[gains.index(max(gains))]
    return sorted(chosen, key=lambda name: (-logged.calls[name], name)), so_far / logged.conversation_count


class LowNeed(NamedTuple):
    """What logs show of how little a request needs its tools."""

    reason: str
    """Ends a sentence that says how many tools are sent."""
    notes: list[str]
    spare: list[Tool]
    """The tools that most conversations do without."""
    saving: int
    """On the average request, if those conversations were sent only the others."""


def low_need(request: Request, context: Context) -> LowNeed | None:
    logged, scale = sample_of(request, context), context.scale
    if logged is None:
        return None
    # A tool that is newer than the logs has had no chance to be called.
    tools = [tool for tool in request.tools if 2 * logged.sent.get(tool.name, 0) > logged.requests]
    subset, share = serving_subset(logged, {tool.name for tool in tools}, MOST_CONVERSATIONS)
    reasons, notes, spare = [], [], []
    if subset and 2 * len(subset) <= len(tools) and len(tools) - len(subset) > 1:
        spare = [tool for tool in tools if tool.name not in subset]
        serve = f"{len(subset)} of {len(tools)} tools {'serves' if len(subset) == 1 else 'serve'} {share:.0%}"
        reasons.append(f"{serve} of conversations")
        notes.append(f"{serve} of {logged.conversation_count:,} logged conversations: {', '.join(subset)}")
    calling = logged.with_tool_calls / logged.requests
    if 0 < calling < SELDOM and not _needs_structure(request):
        reasons.append(f"only {calling:.0%} of requests call one")
        weight = scale.request(request)
        notes.append(
            f"{calling:.0%} of {logged.requests:,} logged requests call a tool; a plain-text protocol (a line in the "
            f"prompt for each, and a reply that you parse) would replace {weight.tools + weight.preamble} tokens"
        )
    saving = share * sum(scale.tool(tool, scale.target(request)).tokens for tool in spare)
    return LowNeed(reasons[0], notes, spare, round(saving)) if reasons else None


def _needs_structure(request: Request) -> bool:
    is_strict = any(tool.strict for tool in request.tools)
    return request.structured_output or is_strict or request.tool_choice.mode != "auto"
