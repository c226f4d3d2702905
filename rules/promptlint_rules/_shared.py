"""Judgements and phrases that several rules have in common."""

from promptlint.model import Count, Severity, Tool
from promptlint.tokens.scale import Scale


def grade(count: Count, limit: int, *, sure: bool = True) -> Severity:
    """An estimate that is over the limit by less than its own error may not be over it at all."""
    return "warning" if sure and count.exceeds(limit) else "hint"


def is_ours_to_trim(tool: Tool) -> bool:
    """A deferred tool is paid for only when it is loaded, and a recorded one is someone else's to edit."""
    return not (tool.deferred or tool.snapshot)


def when_sent(tool: Tool, scale: Scale) -> str:
    """The words that follow a tool's weight. Empty when we cannot tell."""
    if tool.deferred:
        return " once loaded"
    calls = [request for request in scale.requests_of(tool) if request.kind != "server"]
    return " on every request" if any(each.key == tool.key for call in calls for each in call.tools) else ""
