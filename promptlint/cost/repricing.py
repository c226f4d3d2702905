"""Why a request costs more or less than an earlier version of it, apart from its text."""

from collections.abc import Iterator

from msgspec.structs import replace

from promptlint.cost.forecast import Forecast
from promptlint.cost.layout import Assumption
from promptlint.cost.scale import Scale
from promptlint.model import History, Request
from promptlint.model.difference import Repricing
from promptlint.text.wording import plural

# A smaller share of the tokens or of the cost is rounding, such as a cache that works in steps.
NOTICEABLE = 0.02


def reprice(scale: Scale, old: Request, new: Request) -> Repricing | None:
    """None if the cost is the same, is not known, or has changed only with the text."""
    if old == new or "server" in (old.kind, new.kind):
        return None
    before, after = _forecasts(scale, old, new, None)
    if not (before.dollars and after.dollars) or abs(after.dollars / before.dollars - 1) <= NOTICEABLE:
        return None
    reasons = [
        *_model_reasons(scale, old, new),
        *_cache_reasons(before, after, is_history_alike=_describe(old.history) == _describe(new.history)),
        *_history_reasons(old.history, new.history),
        *_deferral_reasons(old, new),
    ]
    if not reasons:
        return None
    added = _text_added(scale, old, new)
    growth = _growth(before, after, added)
    # A value of unknown lifetime may be harmless, and a model that is no longer named may be the same one.
    is_doubtful = scale.target(old).assumed != scale.target(new).assumed or not _is_comparable(old.history, new.history)
    return Repricing(
        before=1000 * before.dollars,
        after=1000 * after.dollars,
        growth=growth,
        sure_growth=0 if is_doubtful else min(growth, _growth(*_forecasts(scale, old, new, "stable"), added)),
        reason="; ".join(reasons),
    )


def _forecasts(scale: Scale, old: Request, new: Request, unknown: Assumption | None) -> tuple[Forecast, Forecast]:
    turns = max(scale.forecast(old).turns, scale.forecast(new).turns)
    return scale.forecast(old, unknown=unknown, turns=turns), scale.forecast(new, unknown=unknown, turns=turns)


def _text_added(scale: Scale, old: Request, new: Request) -> int:
    """The tokens that it would have gained on its old model, with the same tools deferred."""
    was_deferred = {tool.name: tool.deferred for tool in old.tools}
    tools = tuple(replace(tool, deferred=was_deferred.get(tool.name, tool.deferred)) for tool in new.tools)
    as_before = replace(new, model=old.model, api=old.api, tools=tools)
    return scale.request(as_before).total.tokens - scale.request(old).total.tokens


def _growth(before: Forecast, after: Forecast, added: int) -> float:
    """As a share of what the old request would cost with the added text, at the rate that its text paid."""
    price, fixed = before.layout.price, before.fixed
    if not (price and before.dollars and after.dollars):
        return 0
    rates = price.at(fixed.total)
    per_token = fixed.dollars(rates) / fixed.total if fixed.total else rates.dollars(uncached=1)
    return after.dollars / (before.dollars + max(added, 0) * per_token) - 1


def _model_reasons(scale: Scale, old: Request, new: Request) -> Iterator[str]:
    before, after = scale.target(old), scale.target(new)
    if before.model != after.model:
        yield f"it was on {before.model}, and is now on {after.model}"


def _cache_reasons(before: Forecast, after: Forecast, *, is_history_alike: bool) -> Iterator[str]:
    """Text that was added or cut changes how much is read, or how much is not, but never both."""
    margin = max(NOTICEABLE * before.fixed.total, before.layout.cache.step)
    more_read = after.fixed.read - before.fixed.read
    more_unread = after.fixed.total - before.fixed.total - more_read
    if (before.fixed.read and not after.fixed.read) or (more_read < -margin and more_unread > margin):
        left = f"only {after.fixed.read:,} are" if after.fixed.read else "none are"
        yield f"{before.fixed.read:,} of its tokens were read from the cache, and now {left}"
    elif (after.fixed.read and not before.fixed.read) or (more_read > margin and more_unread < -margin):
        yield f"{after.fixed.read:,} of its tokens are now read from the cache"
    elif (before.rate == "cache write") != (after.rate == "cache write"):
        state = "now" if after.rate == "cache write" else "no longer"
        yield f"it is {state} written to the cache and never read"
    elif is_history_alike and _reads_history(before) != _reads_history(after):
        yield f"its history is {'now' if _reads_history(after) else 'no longer'} read from the cache"


def _reads_history(forecast: Forecast) -> bool:
    fixed = forecast.fixed
    history = forecast.total.total - fixed.total * forecast.requests
    return forecast.requests > 1 and 2 * (forecast.total.read - fixed.read * forecast.requests) > history


def _history_reasons(old: History | None, new: History | None) -> Iterator[str]:
    if _describe(old) != _describe(new):
        yield f"it sent {_describe(old)}, and now sends {_describe(new)}"


def _describe(history: History | None) -> str:
    if history is None:
        return "no history"
    size = plural(history.size, "message") if history.size else "messages"
    kept = {
        "nothing": f"a history of up to {history.max_turns} turns" if history.bounded else "the whole history",
        "window": f"the last {size}",
        "steps": f"a history cut in steps at {size}" if history.size else "a history cut in steps",
        "summary": "a history that is summarised",
        "unknown": "a history whose bound is not known",
    }[history.drops]
    if history.embeds_itself:
        return f"{kept}, which each turn embeds again"
    return f"{kept}, with the system prompt added on each turn" if history.repeats_system else kept


def _is_comparable(old: History | None, new: History | None) -> bool:
    """A call that became a conversation does another job, and one that we cannot follow may still be bounded."""
    if old is None or new is None:
        return new is None
    return new.drops != "unknown" or old.drops == "unknown"


def _deferral_reasons(old: Request, new: Request) -> Iterator[str]:
    was_deferred = {tool.name: tool.deferred for tool in old.tools}
    changed = [tool for tool in new.tools if was_deferred.get(tool.name, tool.deferred) != tool.deferred]
    for is_deferred, state in ((False, "no longer"), (True, "now")):
        if number := sum(tool.deferred == is_deferred for tool in changed):
            yield f"{plural(number, 'tool')} {'is' if number == 1 else 'are'} {state} deferred"
