"""Judgements and phrases that several rules have in common."""

import math
import os
from collections.abc import Iterable

from promptlint.model import Change, Cost, Count, Prompt, Request, Severity, Span, Tool
from promptlint.rule import Context, Scale

WORTHWHILE_SAVING = {"worthwhile-saving": 50}
WORTHWHILE_DOLLARS = {"worthwhile-dollars": 10}


def grade(count: Count, limit: int, *, sure: bool = True) -> Severity:
    """An estimate that is over the limit by less than its own error may not be over it at all."""
    return "warning" if sure and count.exceeds(limit) else "hint"


def warning_size(context: Context, key: str, times: float = 1.5) -> int:
    """The size past which a finding about this limit warns. Ours is a rule of thumb, but the user's own is exact."""
    limit = context.limits[key]
    return limit if key in context.settings.limits else math.ceil(limit * times) - 1


def saving_of(changes: Iterable[Change]) -> int:
    """Tokens over a limit are no saving. Only a change that we can name has one."""
    return sum(change.saving for change in changes)


def grade_saving(context: Context, saving: Count, item: Prompt | Tool) -> Severity:
    """Redundancy warns from a worthwhile saving, on something that is surely sent and paid for in full."""
    is_sure = is_ours_to_trim(item) if isinstance(item, Tool) else item.evidence != "wording"
    return grade(saving, context.limits["worthwhile-saving"] - 1, sure=is_sure and not context.scale.is_cached(item))


def grade_money(context: Context, saved: Cost | None) -> Severity:
    """Advice becomes a warning once traffic or logs show that it is worth real money each month."""
    return "warning" if saved and (saved.per_month or 0) >= max(context.limits["worthwhile-dollars"], 0.01) else "hint"


def file_and_line(span: Span) -> str:
    return f"{os.path.basename(span.path)}:{span.where}"


def is_ours_to_trim(tool: Tool) -> bool:
    """A deferred tool is paid for only when it is loaded, and a recorded one is someone else's to edit."""
    return not (tool.deferred or tool.snapshot)


def when_sent(tool: Tool, scale: Scale) -> str:
    """The words that follow a tool's weight. Empty when we cannot tell."""
    if tool.deferred:
        return " once loaded"
    calls = [request for request in scale.requests_of(tool) if request.kind != "server"]
    return " on every request" if any(sent.key == tool.key for call in calls for sent in call.tools) else ""


def parts_of(item: Prompt | Tool | Request) -> tuple[Span, ...]:
    """Where all that makes up its weight is written, one place for each file."""
    if isinstance(item, Request):
        spans = [piece.span for text in item.system for piece in text.pieces]
        spans += [span for tool in item.tools for span in (tool.span, *parts_of(tool))]
    else:
        texts = [item.whole or item.text] if isinstance(item, Prompt) else [item.description, *item.texts.values()]
        spans = [piece.span for text in texts for piece in text.pieces]
    return tuple({span.path: span for span in spans}.values())
