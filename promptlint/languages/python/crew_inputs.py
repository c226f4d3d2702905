"""The values with which a group of tasks is started, and which fill the placeholders in their texts."""

from collections.abc import Iterator

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.expressions import calls_to
from promptlint.languages.python.frames import Frame, Site
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.selection import statements_mentioning
from promptlint.recognize.arguments import first_given, lookup
from promptlint.recognize.framework import Starts
from promptlint.values.types import Call, Entry, Map, Value, items_of, known, options

# Past this, the project is a library of crews.
MAX_FILES = 60


def inputs_of(task: Call, starts: Starts, frame: Frame) -> Map | None:
    """None unless the task's group is started with written inputs in one place only."""
    given = [
        known(first_given(start, starts.inputs))
        for start in _starts(starts, frame)
        if _holds(known(lookup(start, "self")), task, starts, frame)
    ]
    if len(given) != 1 or not isinstance(inputs := given[0], Map):
        return None
    kept = {key: entry for key, entry in inputs.entries.items() if not _is_example(entry)}
    return Map(kept, inputs.location)


def _is_example(entry: Entry) -> bool:
    """A text that is typed into the inputs stands for the user's, as in a new crew's `main.py`."""
    return isinstance(entry.location, Site) and isinstance(entry.location.node, cst.BaseString)


def _starts(starts: Starts, frame: Frame) -> Iterator[Call]:
    evaluator = frame.context.evaluator
    for method in starts.methods:
        paths = evaluator.files.mentioning(method)
        for path in paths if len(paths) <= MAX_FILES else ():
            try:
                for statement in statements_mentioning(outline_of(evaluator.files, path), method):
                    evaluator.renew_budget()
                    yield from (call for call, _ in calls_to(method, statement, evaluator.root))
            except UnreadableError:
                continue


def _holds(group: Value, task: Call, starts: Starts, frame: Frame) -> bool:
    """It lists the task, or is made by the class whose methods make the tasks."""
    if not isinstance(group, Call):
        return False
    listed = [
        way for item in items_of(first_given(group, starts.members), task.location) for way in options(item.value)
    ]
    if made := [way for way in listed if isinstance(way, Call)]:
        return any(way.location.span == task.location.span for way in made)
    owner = frame.statement.scope.scope
    is_in_file = group.location.source.path == task.location.source.path
    return owner.keyword == "class" and is_in_file and owner.start <= group.location.offsets[0] < owner.end
