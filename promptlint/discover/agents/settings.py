"""An agent's settings as plain data."""

from promptlint.model import Json
from promptlint.values.types import Const, Map, Seq, Value, constant

# Settings are shallow, and the limit ends YAML aliases that hold each other.
MAX_DEPTH = 6


def plain_data(documents: list[Value]) -> dict[str, Json]:
    """A file's first document. Empty if that is no table."""
    return table(next((_plain(document, MAX_DEPTH, {}) for document in documents), None))


def table(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def strings(value: Json) -> list[str]:
    """For a setting that is one string or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str)]


def _plain(value: Value, depth: int, done: dict[Value, Json]) -> Json:
    if value not in done:
        if isinstance(value, Map) and depth:
            done[value] = {key: _plain(entry.value(), depth - 1, done) for key, entry in value.entries.items()}
        elif isinstance(value, Seq) and depth:
            done[value] = [_plain(item.value, depth - 1, done) for item in value.items]
        else:
            done[value] = value.value if isinstance(value, Const) else constant(value)
    return done[value]
