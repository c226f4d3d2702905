"""Judges what an edit did to a request: to the words that it sends, and to its bill."""

import re
from collections import Counter
from collections.abc import Iterable

from promptlint.cost.forecast import forecast
from promptlint.cost.layout import Assumption
from promptlint.cost.scale import Scale
from promptlint.model import HOLE, Request, Stretch, Text, marked
from promptlint.providers.marking import BLANK

# Turning a string into blocks changes the framing by a few tokens.
NOISE = 1.01


def texts_of(request: Request) -> list[Text]:
    """A history is left out, as it is only a stand-in for messages that cannot be seen."""
    return [
        *request.system,
        *(block for message in request.messages if not message.is_history for block in message.blocks),
    ]


def sends_the_same(old: Request, new: Request, cut: Iterable[Stretch] = ()) -> bool:
    """Whether it has all the words and values that it had, in any order, but for those that were to be cut."""
    gone = _words(marked(stretch.text)[stretch.start : stretch.end] for stretch in cut)
    expected, sent = _words(map(marked, texts_of(old))) - gone, _words(map(marked, texts_of(new)))
    if any(message.is_history for message in old.messages):
        # What could not be seen before may now show as a value.
        sent[HOLE] = min(sent[HOLE], expected[HOLE])
    return expected == sent


def may_mark_no_text(old: Request, new: Request) -> bool:
    """A wrapper that now makes a marked block is refused whenever this caller gives it anything but words."""

    def own_markers(request: Request) -> int:
        return sum(marker.on == "system" and not marker.switch for marker in request.cache_markers)

    is_text = bool(old.system) and all(text.slot and text.literal.strip() for text in old.system[-1:])
    return own_markers(new) > own_markers(old) and not is_text and not any(text.slot for text in old.system[:-1])


class Bills:
    """Compares a request with what it has become."""

    def __init__(self, old: Scale, new: Scale) -> None:
        self._old, self._new = old, new

    def is_lower(self, old: Request, new: Request) -> bool:
        costs = (self._compared(old, new, "stable"), self._compared(old, new, "changing"))
        return any(after < before for before, after in costs)

    def may_be_higher(self, old: Request, new: Request) -> bool:
        """Whichever way the values of unknown lifetime turn out."""
        if old.repetition.kind == "once" and len(new.cache_markers) > len(old.cache_markers):
            return not self._old.target(old).cache.explicit_mode
        costs = (self._compared(old, new, "stable"), self._compared(old, new, "changing"))
        return any(after > NOISE * before for before, after in costs)

    def _compared(self, old: Request, new: Request, unknown: Assumption) -> tuple[float, float]:
        turns = max(self._old.forecast(old).turns, self._new.forecast(new).turns)
        return _cost(self._old, old, turns, unknown), _cost(self._new, new, turns, unknown)


def _cost(scale: Scale, request: Request, turns: int, unknown: Assumption) -> float:
    """A model with no price is judged by the rates that are usual."""
    steady = forecast(scale.layout(request).counting_on_hits().lasting(turns), unknown)
    total = steady.total
    return total.uncached + 0.1 * total.read + 1.25 * total.written if steady.dollars is None else steady.dollars


def _words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in re.findall(rf"{HOLE}|[^\s{HOLE}]+", text) if word != BLANK)
