"""Joins what a variable holds at the ends of several branches.

What the branches share is kept once, so that twenty conditional appends make twenty optional parts
rather than a million alternatives.
"""

from collections.abc import Sequence

from promptlint.text.strings import shared_length
from promptlint.values.types import Entry, Map, Seq, Str, Unusual, Value, choice, concat, once


def merge(values: Sequence[Value], unusual: Unusual | None = None) -> Value:
    values = list(dict.fromkeys(values))
    if len(values) > 1:
        # One branch may have added text to a value that the other left as it was, whatever that is.
        ends = {part for value in values if isinstance(value, Str) for part in (*value.parts[:1], *value.parts[-1:])}
        if all(isinstance(value, Str) or value in ends for value in values):
            return _merge_texts(values, unusual or {})
        lists = [value for value in values if isinstance(value, Seq)]
        if len(lists) == len(values) and len({value.location for value in lists}) == 1:
            return _merge_lists(lists)
        maps = [value for value in values if isinstance(value, Map)]
        if len(maps) == len(values) and len({value.location for value in maps}) == 1:
            return _merge_maps(maps)
    return choice(values, unusual)


def _merge_texts(values: list[Value], unusual: Unusual) -> Value:
    texts = [concat([value]) for value in values]
    head = shared_length(*[text.parts for text in texts])
    tail = shared_length(*[text.parts[head:][::-1] for text in texts])
    ways: list[Value] = [concat(text.parts[head : len(text.parts) - tail]) for text in texts]
    middles = choice(ways, {way: unusual[value] for way, value in zip(ways, values, strict=True) if value in unusual})
    if not head and not tail:
        return middles
    first = texts[0].parts
    return concat((*first[:head], middles, *first[len(first) - tail :]))


def _merge_lists(lists: list[Seq]) -> Seq:
    places = {tuple(item.location for item in value.items) for value in lists}
    if len(places) == 1 and all(value.is_exact for value in lists):
        # The same items, some of which a branch has changed.
        columns = zip(*(value.items for value in lists), strict=True)
        same = tuple(column[0]._replace(value=merge([item.value for item in column])) for column in columns)
        return Seq(same, lists[0].location, lists[0].unordered)
    everywhere = set.intersection(*(set(value.items) for value in lists))
    longest_first = sorted(lists, key=lambda value: -len(value.items))
    items = dict.fromkeys(item for value in longest_first for item in value.items)
    merged = tuple(item if item in everywhere else item._replace(optional=True) for item in items)
    return Seq(merged, lists[0].location, lists[0].unordered)


def _merge_maps(maps: list[Map]) -> Map:
    def merged(key: str, entry: Entry) -> Entry:
        if all(value.entries.get(key) is entry for value in maps):
            return entry
        return Entry(once(lambda: merge([value.get(key) for value in maps])), entry.location)

    entries = {key: entry for value in maps for key, entry in value.entries.items()}
    rest = tuple(dict.fromkeys(rest for value in maps for rest in value.rest))
    return Map({key: merged(key, entry) for key, entry in entries.items()}, maps[0].location, rest)
