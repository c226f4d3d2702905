"""Why the cache missed, and what to change, in words. None of them comes from a conversation."""

from promptlint.model import Span
from promptlint.output.escape import display_path
from promptlint.text.wording import plural, shorten
from promptlint.usage.changes import Change
from promptlint.usage.differences import Difference, Reason
from promptlint.usage.log import LoggedCall
from promptlint.usage.misses import CacheMiss
from promptlint.usage.results import RESULT_CAP

NAMED_TOOLS = 3
HAPPENED: dict[Reason, str] = {
    "expired": "the cache had expired",
    "model": "the model changed",
    "tools reordered": "the tools changed places",
    "tools changed": "the tools changed",
    "system": "the system prompt differed",
    "history edited": "the history was edited",
    "history shrank": "the history shrank",
    "late fixed text": "fixed text came after text that differed",
    "no breakpoint": "the only breakpoint came after text that differed",
    "unknown": "the log shows no cause",
}
CURES: dict[Reason, str] = {
    "model": "keep to one model within a conversation",
    "tools reordered": "send the tools in a fixed order",
    "tools changed": "keep the tools the same within a conversation",
    "system": "move what changes in the system prompt{place} into the latest message",
    "history edited": "only append to the history, and cut it seldom, in large steps",
    "history shrank": "only append to the history, and cut it seldom, in large steps",
    "late fixed text": "put the fixed text of the first message before what changes",
    "no breakpoint": "put a cache breakpoint at the end of the fixed text",
}


def describe_miss(miss: CacheMiss) -> str:
    difference, happened = miss.difference, HAPPENED[miss.difference.reason]
    if difference.reason == "expired":
        return f"{happened} after {duration(miss.lifetime)}"
    if difference.reason == "model":
        return f"{happened} from {difference.old_model} to {miss.call.model}"
    if difference.tools:
        return f"{happened}: {_listed(difference.tools)}"
    if difference.message:
        return f"{happened} from message {difference.message:,}"
    place = prompt_position(miss.call, difference)
    return f"{happened} at line {place[0]:,}, column {place[1]:,}" if place else happened


def describe_change(change: Change) -> str:
    requests = plural(change.times, "request")
    if change.kind == "cap-results":
        longer = plural(change.times, "longer result")
        return f"Cap the results of {change.tools[0]} at {RESULT_CAP:,} tokens ({longer})."
    if change.kind == "remove-tools":
        return f"Remove or defer {plural(change.times, 'tool')} that got no call: {_listed(change.tools)}."
    if change.kind == "longer-lifetime":
        return f"Cache for an hour: {requests} came after the cache had expired, but within that."
    if change.kind == "start-afresh":
        return f"After a long pause, start a new session: {requests} paid for an old history in full."
    cure = _cure(change)
    if change.kind == "stop-misses":
        return f"{cure[0].upper()}{cure[1:]}: {requests} missed the cache."
    first = f"{cure[0].upper()}{cure[1:]}, and cache" if cure else "Cache"
    return f"{first} what is sent again: {requests} paid for it in full."


def prompt_position(call: LoggedCall, difference: Difference) -> tuple[int, int] | None:
    """The line and column in the system prompt as it was sent."""
    if difference.offset is None or call.prompt is None:
        return None
    text, offset = call.prompt.text, difference.offset
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


def source_line(span: Span | None) -> str:
    return f"{display_path(span.path)}:{span.where}" if span else ""


def duration(seconds: float) -> str:
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.0f} h" if seconds < 172_800 else f"{seconds / 86_400:.0f} days"


def _cure(change: Change) -> str:
    if change.difference is None or change.call is None:
        return ""
    place = prompt_position(change.call, change.difference)
    return CURES[change.difference.reason].format(place=f", at its line {place[0]:,}," if place else "")


def _listed(names: tuple[str, ...]) -> str:
    shown = ", ".join(shorten(name, 40) for name in names[:NAMED_TOOLS])
    return f"{shown} and {len(names) - NAMED_TOOLS:,} more" if len(names) > NAMED_TOOLS else shown
