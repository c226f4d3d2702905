"""Finds triggers in a file's bytes, far faster than any parser could read it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from promptlint.languages.triggers import Trigger
from promptlint.languages.word_search import WordSearch

# How far past its word a pattern may look. Without a limit, one endless word would take quadratic time.
REACH = 600


class TriggerSearch:
    """Finds the words of many triggers in one pass, and tries each pattern only where its word stands."""

    def __init__(self, triggers: Iterable[Trigger]) -> None:
        by_word: dict[str, list[Trigger]] = {}
        for trigger in triggers:
            by_word.setdefault(trigger.word, []).append(trigger)
        self._triggers = list(by_word.values())
        self.has_triggers = bool(by_word)
        self._words = WordSearch(by_word)

    def hits(self, lowered: bytes) -> Iterator[tuple[int, Trigger]]:
        """Each trigger that matches in a file's lower-cased bytes, with its offset."""
        has_beside: dict[tuple[str, ...], bool] = {(): True}
        # By word, its triggers less those that this file has been found to lack the company for.
        left: dict[int, list[tuple[Trigger, re.Pattern[bytes]]]] = {}
        for word, start, end in self._words.find(lowered):
            if word not in left:
                left[word] = [(trigger, compiled(trigger.rest)) for trigger in self._triggers[word]]
            for trigger, rest in left[word]:
                if rest.match(lowered, end, end + REACH):
                    if trigger.beside not in has_beside:
                        has_beside[trigger.beside] = any(other.encode() in lowered for other in trigger.beside)
                    if has_beside[trigger.beside]:
                        yield start, trigger
                    else:
                        left[word] = [pair for pair in left[word] if pair[0] is not trigger]


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())
