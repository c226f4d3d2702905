"""Looks past a value that is not known where it is used, to where it comes from."""

from collections.abc import Iterator

from promptlint.values.types import (
    Call,
    Choice,
    Entry,
    Lazy,
    Map,
    Parameter,
    Seq,
    Str,
    Unknown,
    Value,
    concat,
    map_options,
    once,
)

_MAX_CONTENTS = 2000
# An object with more is the whole state of a general-purpose API, handed from layer to layer.
_MAX_FIELDS = 20


def traced(value: Value) -> Value:
    """The value as the project runs when its user sets nothing.

    Parameters and attributes hold what the project's callers pass, and settings their defaults. That takes a search
    of the project, so ask only when the plain value does not tell.
    """
    trace: Lazy | None = getattr(value, "trace", None)
    if trace:
        return trace()
    if isinstance(value, Choice):
        return map_options(value, traced)
    if isinstance(value, Str):
        parts = tuple(map(traced, value.parts))
        return value if parts == value.parts else concat(parts)
    if isinstance(value, Seq):
        items = tuple(item._replace(value=traced(item.value)) for item in value.items)
        return value if items == value.items else Seq(items, value.location, value.unordered)
    if isinstance(value, Map):
        return Map({key: _traced_entry(entry) for key, entry in value.entries.items()}, value.location, value.rest)
    return value


def _traced_entry(entry: Entry) -> Entry:
    return Entry(once(lambda: traced(entry.value())), entry.location)


def parameters_in(value: Value) -> Iterator[Parameter]:
    """The unbound parameters that the value holds or is read from, as `request` in `request.prompt`."""
    for part in contents_of(value):
        while isinstance(part, Unknown) and part.owner is not None and _is_part_of_owner(part):
            part = part.owner
        if isinstance(part, Unknown) and part.parameter:
            yield part.parameter


def _is_part_of_owner(value: Unknown) -> bool:
    """An item, a slice or a field. A key of a dict is left out: too many functions hand their dicts around."""
    if not value.key:
        return True
    is_item_or_parameter = isinstance(value.owner, Unknown) and not value.owner.key
    return is_item_or_parameter and (value.index is None or value.key in ("role", "content"))


def _may_keep_arguments(call: Call) -> bool:
    """A class and its methods may, as may the project's functions. What a library's function does with them is lost."""
    if len(call.keywords.entries) > _MAX_FIELDS:
        return False
    if call.name[:1].isupper() or call.name == "dumps":
        return True
    callee = call.callee()
    if isinstance(callee, Unknown) and isinstance(callee.owner, Call) and not callee.dotted:
        # A method that the project's class leaves to its subclasses, or has from a library's.
        return True
    return not isinstance(callee, Unknown) or ("." in callee.dotted and not callee.dotted.islower())


def contents_of(value: Value) -> Iterator[Value]:
    """The value and all that is in it: parts, options, items, entries, and a call's arguments."""
    pending = [value]
    seen: set[Value] = set()
    while pending and len(seen) < _MAX_CONTENTS:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        yield value
        if isinstance(value, Str | Choice):
            pending += reversed(value.parts if isinstance(value, Str) else value.options)
        elif isinstance(value, Seq):
            pending += [item.value for item in reversed(value.items)]
        elif isinstance(value, Map):
            pending += [*value.rest, *(entry.value() for entry in value.entries.values())]
        elif isinstance(value, Call) and _may_keep_arguments(value):
            pending += [value.keywords, *(argument.value() for argument in value.arguments)]
            pending += [callee.owner] if isinstance(callee := value.callee(), Unknown) and callee.owner else []
        elif isinstance(value, Unknown) and isinstance(value.owner, Choice):
            pending.append(value.owner)
