"""Reading from and writing to lists and dicts. A write makes a new value; the old one stays as it was."""

from collections.abc import Callable, Sequence

from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Const,
    Entry,
    Item,
    Location,
    Map,
    Range,
    Seq,
    Str,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    field,
    is_none,
    items_of,
    map_options,
    once,
    options,
    ready,
)

MOST_RECORDS = 20


def key_of(value: Value) -> str | None:
    """Numbers become text, as they do in JSON."""
    return str(value.value) if isinstance(value, Const) else constant(value)


def item_at(container: Value, index: Value, location: Location) -> Value:
    """`ABSENT` for a key that is certainly not there."""
    if isinstance(container, Choice):
        return map_options(container, lambda option: ABSENT if is_none(option) else item_at(option, index, location))
    keys = [key_of(option) for option in options(index)]
    if isinstance(container, Map):
        if None in keys:
            keys = [*container.entries, None]
        elsewhere = Unknown(location, key=keys[0] or "", owner=container) if container.rest else ABSENT
        return choice(container.get(key) if key in container.entries else elsewhere for key in keys if key is not None)
    if isinstance(container, Seq):
        position = index.value if isinstance(index, Const) else None
        if (
            isinstance(position, int)
            and container.is_exact
            and -len(container.items) <= position < len(container.items)
        ):
            return container.items[position].value
        end = (
            container.items[position] if isinstance(position, int) and position in (0, -1) and container.items else None
        )
        if end and not (end.optional or end.spread):
            return end.value
        return any_item(container, location)
    if isinstance(container, Call) and keys[0] in container.keywords.entries:
        return container.argument(keys[0] or "")
    item = Unknown(location, key=(keys[0] or "") if len(keys) == 1 else "", owner=container, index=ready(index))
    if isinstance(container, Unknown):
        item.dotted = container.dotted
    return item


def any_item(container: Value, location: Location) -> Value:
    """What a loop variable holds: a choice among the items."""
    items = items_of(container, location)
    # Code that goes through messages tells them apart by role, which we would not.
    if any(field(item.value, "role") is not ABSENT for item in items):
        return Unknown(location)
    if is_data_set(container):
        return Unknown(location)
    return choice(map(one_of, items)) if items else Unknown(location)


def is_data_set(value: Value) -> bool:
    """A long list of records in a data file, such as documents or test cases."""
    if not isinstance(value, Seq) or len(value.items) <= MOST_RECORDS:
        return False
    return all(isinstance(item.value, Map) and type(item.value.location) is Range for item in value.items)


def one_of(item: Item) -> Value:
    """The item's value, or one of the items that it stands for."""
    return Unknown(item.location, owner=item.value) if item.spread else item.value


def add(left: Value, right: Value, location: Location) -> Value:
    sides = [*options(left), *options(right)]
    if any(isinstance(side, Seq) for side in sides):
        unordered = next((side.unordered for side in sides if isinstance(side, Seq) and side.unordered), None)
        origin = left.location if isinstance(left, Seq) else location
        return Seq((*items_of(left, location), *items_of(right, location)), origin, unordered)
    if any(isinstance(side, Const) and not is_none(side) for side in sides):
        if isinstance(left, Const) and isinstance(right, Const) and None not in (left.value, right.value):
            return Const((left.value or 0) + (right.value or 0))
        return Unknown(location)
    # With both sides unknown it may be text or a list; as text it still shows where its parts come from.
    return concat((left, right))


def updated(target: Map, other: Value) -> Map:
    """`{**target, **other}`. A key that only some branches add may be `ABSENT`."""
    maps = [option for option in options(other) if isinstance(option, Map)]
    unknown = tuple(option for option in options(other) if not (isinstance(option, Map) or is_none(option)))

    def entry(key: str, written: Entry) -> Entry:
        if isinstance(other, Map):
            return written
        ways = [way if isinstance(way, Map) and key in way.entries else target for way in options(other)]
        return Entry(once(lambda: choice(way.get(key) for way in ways)), written.location)

    entries = {key: entry(key, written) for option in maps for key, written in option.entries.items()}
    rest = (*target.rest, *unknown, *(rest for option in maps for rest in option.rest))
    return Map(target.entries | entries, target.location, rest)


def opened(value: Value, location: Location) -> Value:
    """The list or dict with unknown further items, for when code that we do not follow may add to it."""

    def widen(option: Value) -> Value:
        if isinstance(option, Seq):
            return Seq(
                (*option.items, Item(Unknown(location), location, spread=True)), option.location, option.unordered
            )
        return (
            Map(option.entries, option.location, (*option.rest, Unknown(location)))
            if isinstance(option, Map)
            else option
        )

    return map_options(value, widen)


def change_at(value: Value, path: Sequence[Value], change: Callable[[Value], Value], location: Location) -> Value:
    """The value after `change` is made to `value[path[0]][path[1]]…`."""
    if not path:
        return change(value)
    if isinstance(value, Choice):
        return map_options(value, lambda option: change_at(option, path, change, location))
    index = path[0]
    if isinstance(value, Seq) and isinstance(index, Const) and isinstance(index.value, int) and value.is_exact:
        items = list(value.items)
        if -len(items) <= index.value < len(items):
            item = items[index.value]
            items[index.value] = item._replace(value=change_at(item.value, path[1:], change, location))
        return Seq(tuple(items), value.location, value.unordered)
    key = key_of(index)
    if isinstance(value, Seq | Str) or key is None:
        return opened(value, location)
    target = value if isinstance(value, Map) else Map({}, getattr(value, "location", location), (value,))
    if isinstance(value, Call) and value.name[:1].isupper() and value.keywords.entries and not value.arguments:
        # A typed dict, such as an SDK's `TextBlockParam(text=…)`.
        target = Map(value.keywords.entries, value.location, value.keywords.rest)
    changed = Entry(once(lambda: change_at(item_at(target, index, location), path[1:], change, location)), location)
    return Map(target.entries | {key: changed}, target.location, target.rest)
