"""What a request reads, writes and pays in full in steady use, and on what condition."""

from functools import cached_property, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.conversation import Conversation, Outcome, Sending, Sent, outcome_of, play
from promptlint.cost.layout import Assumption, Layout, Part
from promptlint.cost.prices import Price
from promptlint.cost.prompt_cache import Breakpoint, PromptCache, Reach, Split
from promptlint.model import Prompt, Rate, Span, Tool

# A share of the fixed tokens that is too small to change what their rate is called.
SLIVER = 0.1
ONE_CALL = Conversation(turns=1, user=0)


class Forecast(Struct, frozen=True, kw_only=True, dict=True):
    layout: Layout
    """With the lifetimes that were assumed."""
    reach: Reach
    """That of a request in the middle of a conversation."""
    fixed: Split
    """How the fixed tokens of that request are billed."""
    total: Split
    """All the input of a typical conversation, or of one call, with typical sizes for run-time values."""
    requests: int
    """How many requests `total` is the sum of."""
    dollars: float | None
    """The input of an average one of those. None if the model has no price."""
    condition: str = ""
    """What the rates rest on, as a clause that starts with `if` or `unless`."""

    @property
    def rate(self) -> Rate:
        """What the fixed tokens pay."""
        return self.rate_of(self.fixed)

    @property
    def turns(self) -> int:
        return self.layout.conversation.turns if self.layout.conversation else 1

    def rate_of(self, split: Split) -> Rate:
        # A cache that works in steps leaves the last few tokens over.
        if split.read and split.total - split.read <= max(SLIVER * split.total, self.layout.cache.step):
            return "cache read"
        if split.read > SLIVER * split.total:
            return "partly cached"
        return "cache write" if split.written > split.uncached else "uncached"

    def split_of(self, item: Prompt | Tool) -> Split:
        """How the tokens of a prompt or tool are billed. One that is not always sent is paid in full."""
        split = self._split_by_tool.get(item.key, Split()) if isinstance(item, Tool) else self._split_of_text(item)
        return split if split.total else Split(uncached=1)

    @cached_property
    def _split_by_tool(self) -> dict[tuple[Span, str], Split]:
        splits: dict[tuple[Span, str], Split] = {}
        for start, part in self.layout.placed():
            for key in {tool.key for tool in part.tools}:
                splits[key] = splits.get(key, Split()) + self.reach.split(start, start + part.tokens)
        return splits

    def _split_of_text(self, prompt: Prompt) -> Split:
        split, spans = Split(), {piece.span for piece in prompt.text.pieces}
        for start, part in self.layout.placed():
            length, before = max(sum(len(piece.text) for piece in part.pieces), 1), 0
            for piece in part.pieces:
                after = before + len(piece.text)
                if piece.span in spans:
                    split += self.reach.split(*(start + part.tokens * at // length for at in (before, after)))
                before = after
        return split


def forecast(layout: Layout, unknown: Assumption | None = None) -> Forecast:
    """`unknown` says how values of unknown lifetime are taken. By default, as `Layout.assuming` finds likely."""
    likely = _played(layout.assuming(unknown))
    return replace(likely, condition=_condition(layout, likely))


def as_written(layout: Layout, conversation: Conversation) -> Outcome:
    """A conversation of these sizes from a cold cache, with the layout's own markers, values and window."""
    own, sending = _as_sent(layout.assuming())
    played = replace(conversation, fixed=own.fixed, window=own.window, step=own.step)
    return outcome_of(played, replace(sending, warm_to=0), layout.price)


def _as_sent(layout: Layout) -> tuple[Conversation, Sending]:
    """The conversation to play for a layout in which no lifetime is unknown."""
    placed = list(layout.placed())
    size = sum(part.tokens for part in layout.parts)
    sending = Sending(
        keeping=layout.keeping,
        cache=layout.cache if layout.is_cache_sure else PromptCache(),
        markers=tuple(Breakpoint(start + part.tokens, part.marker == "long") for start, part in placed if part.marker),
        end_marker=layout.end_marker,
        changes_at=next((start for start, part in placed if part.lifetime == "call"), None),
        warm_to=next((start for start, part in placed if part.lifetime != "process"), size),
        added=layout.turn_text + layout.repeated,
        embeds_history=layout.embeds_history,
        late=sum(part.tokens for part in layout.late),
    )
    return replace(layout.conversation or ONE_CALL, fixed=size), sending


def _played(layout: Layout) -> Forecast:
    conversation, sending = _as_sent(layout)
    usual, total, requests, dollars = _billed(conversation, sending, layout.price, layout.conversation is not None)
    end = usual.size - sending.late
    fixed = usual.reach.split(end - layout.turn_text, end) + Split(uncached=_fixed_tokens(layout.late))
    for start, part in layout.placed():
        if part.hole is None:
            fixed += usual.reach.split(start, start + part.tokens)
    return Forecast(
        layout=layout,
        reach=usual.reach,
        fixed=fixed,
        total=total,
        requests=requests,
        dollars=dollars,
    )


@lru_cache(maxsize=256)
def _billed(
    conversation: Conversation, sending: Sending, price: Price | None, has_history: bool
) -> tuple[Sent, Split, int, float | None]:
    """The usual request, all the input, the number of requests and an average one's price. Layouts often share them."""
    requests = list(play(conversation, sending))
    total = sum((sent.reach.split(0, sent.size) for sent in requests), Split())
    dollars = _dollars(conversation, sending, requests, price, has_history) if price else None
    # The first request of a conversation may find the cache cold, and so may the one after a cut.
    later = sorted(requests[1:] or requests, key=lambda sent: min(sent.reach.read_to, conversation.fixed))
    return later[len(later) // 2], total, len(requests), dollars


def _dollars(
    conversation: Conversation, sending: Sending, requests: list[Sent], price: Price, has_history: bool
) -> float:
    """Where a step of the cache falls in a history of assumed sizes is chance, so there half a step is left over."""
    reaches, step = [sent.reach for sent in requests], sending.cache.step
    if step and has_history and sending.changes_at is None:
        exact = play(conversation, replace(sending, cache=replace(sending.cache, step=1)))
        reaches = [Reach(max(sent.reach.read_to - step // 2, 0)) for sent in exact]
    pairs = zip(reaches, requests, strict=True)
    return sum(reach.split(0, sent.size).dollars(price.at(sent.size)) for reach, sent in pairs) / len(requests)


def _fixed_tokens(parts: tuple[Part, ...]) -> int:
    return sum(part.tokens for part in parts if part.hole is None)


def _condition(layout: Layout, likely: Forecast) -> str:
    """Names what is not known wherever the other possibility would give the fixed tokens another rate."""
    if layout.cache.minimum is None or not (layout.is_marked or layout.cache.step or layout.cache.marks_end):
        return ""
    if not layout.is_cache_sure:
        is_better = _played(layout.assuming("stable").counting_on_hits()).fixed.read > 0
        return "unless the provider's cache is hit" if is_better else ""
    pairs = zip(layout.parts, likely.layout.parts, strict=True)
    unknown = [settled for part, settled in pairs if part.lifetime == "unknown"]
    stable = [part for part in unknown if part.lifetime == "process"]
    conditions = []
    if stable and _reads_more(likely, _played(layout.assuming("changing"))):
        conditions.append(_stay_the_same(stable))
    if layout.unseen_history and likely.fixed.read:
        question = Part(section="messages", tokens=1, hole=layout.unseen_history, lifetime="call")
        alone = replace(likely.layout, conversation=None, parts=(*likely.layout.parts, question))
        if _reads_more(likely, _played(alone)):
            conditions.append(f"{layout.unseen_history.label} is a history that only grows")
    if conditions:
        return "if " + " and ".join(conditions)
    changing = [part for part in unknown if part.lifetime == "call"]
    if changing and _reads_more(_played(layout.assuming("stable")), likely):
        return f"unless {_stay_the_same(changing)}"
    return ""


def _reads_more(better: Forecast, worse: Forecast) -> bool:
    return better.fixed.read - worse.fixed.read > max(SLIVER * better.fixed.total, better.layout.cache.step)


def _stay_the_same(parts: list[Part]) -> str:
    names = list(dict.fromkeys(part.hole.label for part in parts if part.hole))
    if len(names) > 2:
        return f"{names[0]} and {len(names) - 1} other values stay the same"
    return f"{names[0]} stays the same" if len(names) == 1 else f"{names[0]} and {names[1]} stay the same"
