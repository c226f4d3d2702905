"""Works out which of yesterday's prompts, tools and requests are which of today's."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise

from promptlint.model.difference import Difference, Weighed

# The share of their word pairs that two texts have in common, from which one is taken for an edit of the other.
ALIKE = 0.5
ALIKE_WITH_ONE_NAME = 0.2
# A word pair that more texts than this have tells none of them apart, and would make the search quadratic.
COMMONPLACE = 30

Pool = dict[int, Weighed]


def compare(before: Sequence[Weighed], after: Sequence[Weighed]) -> list[Difference]:
    """Everything on either side appears once, whether or not it changed."""
    old, new = dict(enumerate(before)), dict(enumerate(after))
    pairs = [
        *_pair_equal(old, new, lambda item: (item.span.path, item.name, item.text)),
        *_pair_equal(old, new, lambda item: (item.name, item.text)),
        *_pair_equal(old, new, lambda item: (item.span.path, item.name), only_pair=True),
        *_pair_alike(old, new),
        *_pair_equal(old, new, lambda item: (item.span.path, item.name)),
        # The model knows a tool by its name, wherever it is written.
        *_pair_equal(old, new, lambda item: item.name if item.kind == "tool" else id(item), only_pair=True),
    ]
    gone = [Difference(item, None) for item in old.values()]
    return [*pairs, *gone, *(Difference(None, item) for item in new.values())]


def _pair_equal(
    old: Pool, new: Pool, key: Callable[[Weighed], Hashable], only_pair: bool = False
) -> Iterator[Difference]:
    """Takes them out of the pools, in source order. With `only_pair`, not where there is a choice."""
    groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, pool in enumerate((old, new)):
        for index, item in pool.items():
            groups[item.kind, key(item)][side].append(index)
    for olds, news in groups.values():
        if not only_pair or len(olds) == len(news) == 1:
            yield from (Difference(old.pop(a), new.pop(b)) for a, b in zip(olds, news, strict=False))


def _pair_alike(old: Pool, new: Pool) -> Iterator[Difference]:
    if not (old and new):
        return
    old_phrases = {index: _phrases(item) for index, item in old.items()}
    holders: dict[Hashable, list[int]] = defaultdict(list)
    for index, phrases in old_phrases.items():
        for phrase in phrases:
            holders[phrase].append(index)
    scored = []
    for b, item in new.items():
        phrases = _phrases(item)
        telling = (holders[phrase] for phrase in phrases if len(holders[phrase]) <= COMMONPLACE)
        for a, _ in Counter(index for indexes in telling for index in indexes).most_common(COMMONPLACE):
            share = 2 * len(phrases & old_phrases[a]) / (len(phrases) + len(old_phrases[a]))
            has_name = old[a].name == item.name
            if share >= (ALIKE_WITH_ONE_NAME if has_name else ALIKE):
                scored.append((-share, not has_name, old[a].span.path != item.span.path, a, b))
    for *_, a, b in sorted(scored):
        if a in old and b in new:
            yield Difference(old.pop(a), new.pop(b))


def _phrases(item: Weighed) -> set[Hashable]:
    text = item.text
    if item.kind == "tool":
        # Every schema has these words.
        text = re.sub(r'"(type|object|properties|required|description|title|string)"', "", text)
    return {(item.kind, *pair) for pair in pairwise(["", *re.findall(r"\w+", text)])}
