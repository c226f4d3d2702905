"""Dicts, lists and classes' schemas as they come out in a text."""

from promptlint.languages.python.frames import Frame
from promptlint.languages.python.schemas import SchemaExport, schema_owner
from promptlint.model import Json
from promptlint.values.json_text import JsonWriter
from promptlint.values.types import Call, Const, Entry, Item, Location, Map, Seq, Unknown, Value, literal, ready


def as_data(value: Value, frame: Frame) -> Value:
    """The dict that `Model.model_json_schema()` returns. Any other value stays as it is."""
    if not isinstance(value, Call) or schema_owner(value) is None:
        return value
    export, location = SchemaExport(), value.location
    data = _value_of(export.convert(value), location, frame)
    return Map(data.entries, location, (Unknown(location),)) if export.is_partial and isinstance(data, Map) else data


def as_shown(value: Value, location: Location, frame: Frame) -> Value:
    """`str(value)` for a dict or list that is written out. An empty one is mostly filled by code that we do not see."""
    data = as_data(value, frame)
    is_list = isinstance(data, Seq) and data.is_exact and data.items and data.location.text.startswith("[")
    if not (is_list or (isinstance(data, Map) and data.entries)):
        return value
    return JsonWriter(location, frame.origin, None, (", ", ": "), False, False, as_python=True).text_of(data)


def _value_of(data: Json, location: Location, frame: Frame) -> Value:
    if isinstance(data, dict):
        return Map({key: Entry(ready(_value_of(data[key], location, frame)), location) for key in data}, location)
    if isinstance(data, list):
        return Seq(tuple(Item(_value_of(item, location, frame), location) for item in data), location)
    return literal(str(data), location, frame.origin) if isinstance(data, str) else Const(data)
