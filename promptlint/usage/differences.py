"""What a request has in common with an earlier one, and the first thing in it that differs."""

from typing import Literal

from msgspec import Struct

from promptlint.usage.log import Comparison, LoggedCall, LoggedPrompt, LoggedToolset
from promptlint.usage.texts import common_start, repeated_size

Cause = Literal["expired", "model", "tools", "system", "history", "unknown"]
Reason = Literal[
    "expired",
    "model",
    "tools reordered",
    "tools changed",
    "system",
    "history edited",
    "history shrank",
    "late fixed text",
    "no breakpoint",
    "unknown",
]
CAUSES: dict[Reason, Cause] = {
    "expired": "expired",
    "model": "model",
    "tools reordered": "tools",
    "tools changed": "tools",
    "system": "system",
    "history edited": "history",
    "history shrank": "history",
    "late fixed text": "history",
    "no breakpoint": "history",
    "unknown": "unknown",
}
# The range of characters to a token in real text. Outside it, the log has shortened the text or holds images.
DENSEST, SPARSEST = 2, 6
LEAST_LATE_TEXT = 1000


class Difference(Struct, frozen=True):
    reason: Reason
    offset: int | None = None
    """In the system prompt, that of the first character that differs."""
    tools: tuple[str, ...] = ()
    """Those that came, went or were changed."""
    message: int | None = None
    """The number of the first message that differs."""
    old_model: str = ""


def first_difference(old: LoggedCall, new: LoggedCall) -> Difference | None:
    """In the order in which providers cache a request."""
    if old.model != new.model:
        return Difference("model", old_model=old.model)
    if old.toolset and new.toolset and (difference := _tools_difference(old.toolset, new.toolset)):
        return difference
    # A log with messages also shows that there was no system prompt.
    if old.prompt is not new.prompt and ((old.prompt and new.prompt) or new.comparison):
        has_texts = old.prompt and new.prompt and old.prompt.text and new.prompt.text
        return Difference("system", common_start(_text(old), _text(new)) if has_texts else None)
    comparison = new.comparison
    if comparison is None:
        return Difference("history shrank") if new.tokens.input < old.tokens.input else None
    if comparison.edited:
        return Difference("history edited", message=comparison.edited)
    return Difference("late fixed text") if comparison.repeated - comparison.unchanged >= LEAST_LATE_TEXT else None


class Overlaps:
    """Estimates in tokens, from the sizes of the parts and the provider's count of the whole."""

    def __init__(self) -> None:
        self._fixed_shares: dict[int, float] = {}

    def repeated(self, old: LoggedCall, new: LoggedCall, *, in_place: bool = False) -> int:
        """How much of the new request the old one held too. `in_place` stops at the first message that differs."""
        comparison, most = new.comparison, min(old.tokens.input, new.tokens.input)
        if comparison is None or (comparison.continues and old.prompt is new.prompt and not comparison.edited):
            return most
        prompt_size = new.prompt.size if new.prompt else 0
        size = (new.toolset.size if new.toolset else 0) + prompt_size + comparison.size
        new_size = prompt_size - self._repeated_prompt(old.prompt, new.prompt) + _new_messages(comparison, in_place)
        density = min(max(size / (new.tokens.input or 1), DENSEST), SPARSEST)
        repeated = min(new.tokens.input - new_size / density, most)
        # Nothing but the text links two conversations, so there must be enough of it.
        return max(round(repeated if comparison.continues else min(repeated, (size - new_size) / DENSEST)), 0)

    def _repeated_prompt(self, old: LoggedPrompt | None, new: LoggedPrompt | None) -> int:
        if old is None or new is None or old is new:
            return new.size if new and old else 0
        is_known = old.family == new.family and new.family in self._fixed_shares
        if old.text and new.text and not is_known:
            share = min(repeated_size(old.text, new.text) / new.size, 1)
            if old.family == new.family:
                self._fixed_shares[new.family] = share
            return round(new.size * share)
        return round(new.size * self._fixed_shares[new.family]) if is_known else 0


def _new_messages(comparison: Comparison, in_place: bool) -> int:
    return comparison.size - (comparison.unchanged if in_place else comparison.repeated)


def _text(call: LoggedCall) -> str:
    return call.prompt.text if call.prompt else ""


def _tools_difference(old: LoggedToolset, new: LoggedToolset) -> Difference | None:
    if old is new:
        return None
    changed = set(old.names).symmetric_difference(new.names)
    changed.update(name for name, tool in new.definitions.items() if old.definitions.get(name, tool) != tool)
    if changed:
        return Difference("tools changed", tools=tuple(sorted(changed)))
    return Difference("tools reordered") if old.names != new.names else None
