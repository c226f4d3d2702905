"""Calls that take their arguments from an entry of a data file, or from another object, as a crew's tasks do."""

from typing import NamedTuple

from promptlint.errors import UnreadableError
from promptlint.languages.data.documents import read_document
from promptlint.languages.python.classes import class_attribute
from promptlint.languages.python.frames import Class, Frame, Function
from promptlint.languages.python.signatures import some_instance
from promptlint.model import Span
from promptlint.recognize.arguments import with_keywords
from promptlint.recognize.framework import Configuration
from promptlint.values.tracing import traced
from promptlint.values.types import ABSENT, Call, Entry, Map, Unknown, Value, constant, known, ready


class Configured(NamedTuple):
    call: Call
    covers: list[Span]
    """The table and the other object, which are no requests of their own."""


def configured(call: Call, configuration: Configuration, frame: Frame) -> Configured:
    """The call with the table's keys as keywords, and the object that it names configured in turn."""
    covers = []
    given = call.argument(configuration.argument)
    table = _table(known(given), configuration, frame)
    if table:
        call = with_keywords(call, table.entries | call.keywords.entries)
        covers.append(table.location.span)
    elif given is not ABSENT:
        keywords = Map(call.keywords.entries, call.keywords.location, (*call.keywords.rest, given))
        call = Call(call.name, call.callee, call.arguments, keywords, call.location)
    entry = call.keywords.entries.get(configuration.part)
    if entry and isinstance(part := _named_object(_passed(entry.value()), frame), Call):
        inner = configured(part, Configuration(configuration.argument, configuration.files), frame)
        call = with_keywords(call, {configuration.part: Entry(ready(inner.call), entry.location)})
        call.keywords.rest += inner.call.keywords.rest
        covers += [part.location.span, *inner.covers]
    return Configured(call, covers)


def _passed(value: Value) -> Value:
    """A task is often made by a function that is handed its agent."""
    value = known(value)
    return known(traced(value)) if isinstance(value, Unknown) else value


def _table(value: Value, configuration: Configuration, frame: Frame) -> Map | None:
    """The framework replaces a path in a class attribute by the file's content, so the code reads `path[key]`."""
    if not (isinstance(value, Unknown) and value.owner and value.key):
        return value if isinstance(value, Map) else None
    owner, files = known(value.owner), frame.context.evaluator.files
    name = configuration.files.get(owner.key) if isinstance(owner, Unknown) else constant(owner)
    path = name and files.find(name, value.location.source.path)
    try:
        document = read_document(files.source(path), files.project.cache)[0] if path else None
    except (UnreadableError, IndexError):
        return None
    table = document.get(value.key) if isinstance(document, Map) else None
    return table if isinstance(table, Map) else None


def _named_object(value: Value, frame: Frame) -> Value:
    """A table gives the name of the method that makes it."""
    name, owner = constant(value), frame.statement.scope.scope
    if name is None or owner.keyword != "class":
        return value
    of = Class(owner, frame.context)
    method = class_attribute(of, name, some_instance(of))
    made = frame.context.evaluator.invoke(method, None) if isinstance(method, Function) else None
    return known(made) if made else value
