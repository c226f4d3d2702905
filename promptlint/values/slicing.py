"""A slice of a text or a list, where its bounds are known."""

from promptlint.values.types import Literal, Location, Seq, Str, Unknown, Value, concat


def sliced(value: Value, bounds: slice | None, location: Location) -> Value:
    """`bounds` is None if they are only known at run time."""
    if bounds == slice(None) and isinstance(value, Str | Seq):
        return value
    if isinstance(value, Seq):
        return _sliced_list(value, bounds)
    unknown = Unknown(location, owner=value)
    if not isinstance(value, Str) or bounds is None or bounds.step not in (None, 1):
        return unknown
    certain = _leading(value)
    length = sum(len(part.text) for part in certain)
    if len(certain) == len(value.parts):
        return _cut(certain, *bounds.indices(length)[:2])
    if (bounds.start or 0) < 0 or (bounds.stop or 0) < 0:
        return unknown
    is_within = bounds.stop is not None and bounds.stop <= length
    kept = _cut(certain, bounds.start or 0, bounds.stop if is_within else length)
    return kept if is_within else concat((kept, unknown))


def _leading(text: Str) -> list[Literal]:
    """The literals before the first hole."""
    found = []
    for part in text.parts:
        if not isinstance(part, Literal):
            break
        found.append(part)
    return found


def _cut(parts: list[Literal], start: int, stop: int) -> Str:
    kept = []
    for part in parts:
        kept.append(Literal(part.text[max(start, 0) : max(stop, 0)], part.location, part.origin))
        start, stop = start - len(part.text), stop - len(part.text)
    return concat(kept)


def _sliced_list(value: Seq, bounds: slice | None) -> Seq:
    items = value.items
    if bounds and bounds.step != 0 and value.is_exact:
        return Seq(items[bounds], value.location, value.unordered)
    certain = next((index for index, item in enumerate(items) if item.optional or item.spread), len(items))
    is_forward = bounds and bounds.step is None and 0 <= (bounds.start or 0) <= certain
    if bounds and is_forward and (bounds.stop is None or 0 <= bounds.stop <= certain):
        return Seq(items[bounds], value.location, value.unordered)
    drops_last = bounds and bounds.step is None and not bounds.start and bounds.stop is not None and bounds.stop < 0
    if bounds and drops_last and not any(item.optional or item.spread for item in items[bounds.stop :]):
        return Seq(items[bounds], value.location, value.unordered)
    return Seq(tuple(item._replace(optional=True) for item in items), value.location, value.unordered)
