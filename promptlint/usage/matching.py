"""Matches logged requests with the requests in the source, by their tools and the start of their system prompt."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from promptlint.model import Inventory, Piece, Request
from promptlint.model.usage import Conversations, RequestUsage, UsageMatch
from promptlint.project.project import Project
from promptlint.usage.cached_summary import summarize_logs
from promptlint.usage.log import fingerprint
from promptlint.usage.summary import RequestGroup

# Code changes while logs are written, so the lists need only have most of their tools in common.
LEAST_OVERLAP = 0.6


def match_logs(project: Project, inventory: Inventory) -> UsageMatch | None:
    """None if the project names no logs."""
    summary = summarize_logs(project)
    if summary is None:
        return None
    senders = [request for request in inventory.requests if request.kind != "server"]
    systems = [_fingerprint(request) for request in senders]
    matched: dict[int, list[int]] = {}
    for number, group in enumerate(summary.groups):
        scores = [_likeness(group, request, system) for request, system in zip(senders, systems, strict=True)]
        best = max(scores, default=0)
        chosen = [index for index, score in enumerate(scores) if score == best and score > 0]
        # Without the list that was sent, a conversation that fits two different lists tells nothing of either.
        if group.tools is not None or len({_names(senders[index]) for index in chosen}) == 1:
            for index in chosen:
                matched.setdefault(index, []).append(number)
    by_request = {}
    matched_groups: set[int] = set()
    for index, numbers in matched.items():
        groups = [summary.groups[number] for number in numbers]
        # Requests of which nothing is known could be another program's, unless others show that this one is logged.
        if any(
            group.tools or group.usage.calls or (group.system and group.system == systems[index]) for group in groups
        ):
            by_request[senders[index].span, senders[index].name] = _merge(groups, senders[index])
            matched_groups.update(numbers)
    return UsageMatch(
        requests=summary.requests,
        matched=sum(summary.groups[number].usage.requests for number in matched_groups),
        skipped_lines=summary.skipped_lines,
        by_request=by_request,
        session=summary.session,
    )


def _likeness(group: RequestGroup, request: Request, system: str) -> float:
    """Zero if the request cannot be what sent the group."""
    always = _names(request)
    possible = always | {tool.name for tool in request.optional_tools if not tool.deferred}
    same_system = bool(system) and system == group.system
    if group.tools is None:
        fits = request.more_tools or group.usage.calls.keys() <= possible | {tool.name for tool in request.tools}
        is_other = system and group.system and not same_system and not group.usage.calls
        shares_a_tool = not group.usage.calls or bool(group.usage.calls.keys() & possible)
        return 1 + same_system if fits and shares_a_tool and not is_other else 0
    sent = set(group.tools)
    if not sent:
        return 1 if same_system and not always else 0
    unexplained = set() if request.more_tools else sent - possible
    shared = len(sent & possible)
    overlap = shared / (shared + len(unexplained) + len(always - sent) or 1)
    # Of two requests that could both have sent the list, the one that names more of it is likelier.
    return overlap + shared / len(sent) + same_system if overlap >= LEAST_OVERLAP else 0


def _names(request: Request) -> frozenset[str]:
    return frozenset(tool.name for tool in request.tools if not tool.deferred)


def _fingerprint(request: Request) -> str:
    start = ""
    for part in (part for text in request.system for part in text.parts):
        if not isinstance(part, Piece):
            break
        start += part.text
    return fingerprint(start)


def _merge(groups: Sequence[RequestGroup], request: Request) -> RequestUsage:
    parts = [group.usage for group in groups]
    sent: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    needs: Counter[tuple[str, ...]] = Counter()
    for part in parts:
        sent.update(dict.fromkeys(_names(request), part.requests) if part.inferred else part.sent)
        calls.update(part.calls)
        needs.update({conversations.tools: conversations.number for conversations in part.conversations})
    sums = ("requests", "cache_reads", "cache_writes", "with_tool_calls")
    return replace(
        max(parts, key=lambda part: part.requests),
        **{name: sum(getattr(part, name) for part in parts) for name in sums},
        sent=dict(sent),
        calls=dict(calls),
        conversations=tuple(Conversations(*need) for need in needs.items()),
        hides_tool_calls=any(part.hides_tool_calls for part in parts),
        inferred=any(part.inferred for part in parts),
    )
