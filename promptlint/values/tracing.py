"""Looks past a value that is not known where it is used, to where it comes from."""

from collections.abc import Iterator

from promptlint.values.types import (
    Call,
    Choice,
    Entry,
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


def traced(value: Value) -> Value:
    """The value as the project runs when its user sets nothing.

    Parameters and attributes hold what the project's callers pass, and settings their defaults. That takes a search
    of the project, so ask only when the plain value does not tell.
    """
    if isinstance(value, Unknown | Call | Choice) and value.trace:
        return value.trace()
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
    """The unbound parameters that the value holds or is read from, as `request` in `request.prompt.strip()`."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if isinstance(value, Unknown):
            if value.parameter:
                yield value.parameter
            elif value.owner is not None and not isinstance(value.owner, Call):
                pending.append(value.owner)
        elif isinstance(value, Str | Choice):
            pending += value.parts if isinstance(value, Str) else value.options
        elif isinstance(value, Seq):
            pending += [item.value for item in value.items]
        elif isinstance(value, Map):
            pending += [*value.rest, *(entry.value() for entry in value.entries.values())]
        elif isinstance(value, Call):
            pending += [value.callee(), value.keywords, *(argument.value() for argument in value.arguments)]
