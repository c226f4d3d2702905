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
        self._matchers: dict[int, re.Pattern[bytes]] = {}
        self._words = WordSearch(by_word)

    def hits(self, lowered: bytes) -> Iterator[tuple[int, Trigger]]:
        """Each trigger that matches in a file's lower-cased bytes, with its offset."""
        has_beside: dict[tuple[str, ...], bool] = {(): True}
        matchers = self._matchers
        for word, start, end in self._words.find(lowered):
            if word not in matchers:
                matchers[word] = compiled("|".join(f"(?:{trigger.rest})" for trigger in self._triggers[word]))
            if matchers[word].match(lowered, end, end + REACH):
                for trigger in self._triggers[word]:
                    if not compiled(trigger.rest).match(lowered, end, end + REACH):
                        continue
                    if trigger.beside not in has_beside:
                        has_beside[trigger.beside] = any(other.encode() in lowered for other in trigger.beside)
                    if has_beside[trigger.beside]:
                        yield start, trigger


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())
