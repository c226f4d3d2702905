"""An agent's settings as plain data."""

from promptlint.model import Json
from promptlint.values.types import Const, Map, Seq, Value, constant

# Settings are shallow, and the limit ends YAML aliases that hold each other.
MAX_DEPTH = 6
FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def plain_data(documents: list[Value]) -> dict[str, Json]:
    """A file's first document. Empty if that is no table."""
    return table(next((_plain(document, MAX_DEPTH, {}) for document in documents), None))


def table(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def strings(value: Json) -> list[str]:
    """For a setting that is one string or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str)]


def flag(value: Json) -> bool | None:
    """Claude Code takes several words for true and false. None if it is none of them."""
    return FLAGS.get(str(value).strip().lower())


def merged(base: dict[str, Json], override: dict[str, Json]) -> dict[str, Json]:
    """Tables are merged and lists joined. Any other value is overridden."""
    result = base | override
    for key in base.keys() & override.keys():
        if isinstance(base[key], dict) and isinstance(override[key], dict):
            result[key] = merged(base[key], override[key])
        elif isinstance(base[key], list) and isinstance(override[key], list):
            result[key] = base[key] + override[key]
    return result


def _plain(value: Value, depth: int, done: dict[Value, Json]) -> Json:
    if value not in done:
        if isinstance(value, Map) and depth:
            done[value] = {key: _plain(entry.value(), depth - 1, done) for key, entry in value.entries.items()}
        elif isinstance(value, Seq) and depth:
            done[value] = [_plain(item.value, depth - 1, done) for item in value.items]
        else:
            done[value] = value.value if isinstance(value, Const) else constant(value)
    return done[value]
