"""The name of the model that a value stands for."""

import re
from collections.abc import Container, Iterator

from promptlint.values.tracing import traced
from promptlint.values.types import ABSENT, Call, Map, Seq, Unknown, Value, choice, constant, field, known, options

_MODEL_NAME_KEYS = (
    "model",
    "model_id",
    "model_name",
    "modelId",
    "id",
    "deployment_name",
    "azure_deployment",
    "ai_model_id",
)
# AG2 tries the models of this list in order.
_FALLBACKS_KEY = "config_list"
_MAX_DEPTH = 8


def model_name(value: Value, may_trace: bool = True, aliases: Container[str] = ()) -> str | None:
    """A name, or the name inside a framework's object for the model. None unless one model is the default."""
    written = set(_names(value, 0))
    if len(written) == 1 and None not in written:
        return written.pop()
    names = set(_names(traced(value), 0, may_trace=True) if may_trace else ()) - {None}
    if len(names) == 1 and names <= _modes(value, aliases):
        names = set()
    # Where the callers differ, the default that is written here stands if one of them takes it.
    names = names if len(names) == 1 else (written - {None}) & (names or written)
    return names.pop() if len(names) == 1 else None


def other_model_names(value: Value, name: str, aliases: Container[str]) -> tuple[str, ...]:
    """Those that some callers pass in place of the default `name`, as for a fallback."""
    if set(_names(value, 0)) == {name}:
        return ()
    others = {other for other in _names(traced(value), 0, may_trace=True) if other and other != name}
    return tuple(sorted(others - _modes(value, aliases)))


def _modes(value: Value, aliases: Container[str]) -> set[str]:
    """Among several values that callers pass, a bare word such as `mock` is more likely tested for than sent."""
    words = [constant(way) or "" for way in options(traced(value))]
    return {word for word in words if len(words) > 1 and word.isalpha() and word not in aliases}


def _names(value: Value, depth: int, may_trace: bool = False) -> Iterator[str | None]:
    """One for each thing that the value may be, with None where that has no known name."""
    for option in options(value):
        if depth > _MAX_DEPTH:
            yield None
        elif isinstance(option, Call | Map):
            inner = _inner(option)
            is_named = inner is not ABSENT
            if not is_named and isinstance(option, Call) and re.search("(?i)model|chat|llm|from_provider", option.name):
                inner = option.argument(0)
            for name in _names(traced(inner) if may_trace else inner, depth + 1, may_trace):
                # `models.get("reviewer")` gives a role; a model's own name has a version or a provider in it.
                yield name if name and (is_named or re.search(r"[\d:/]", name)) else None
        else:
            name = constant(option)
            yield name if name and " " not in name and "{" not in name else None


def _inner(value: Call | Map) -> Value:
    """What it is given as its model, or else the object whose method made it."""
    inner = field(value, *_MODEL_NAME_KEYS)
    if inner is ABSENT and isinstance(listed := known(field(value, _FALLBACKS_KEY)), Seq) and listed.items:
        return listed.items[0].value
    if inner is not ABSENT or isinstance(value, Map):
        return inner
    owners = (callee.owner for callee in options(value.callee()) if isinstance(callee, Unknown))
    return choice(owner for owner in owners if isinstance(owner, Call))
