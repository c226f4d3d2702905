"""One unit of discovery: a file read on its own, or read again for the leads that other files gave."""

import sys
from typing import NamedTuple

from promptlint.discover.files import Files
from promptlint.discover.scan import Scanner, is_prompt_place
from promptlint.discover.sightings import FieldLead, Lead, Sightings, WrapperLead
from promptlint.errors import UnreadableError
from promptlint.model import Span, Unreadable
from promptlint.walk import DATA_SUFFIXES

# A value that is built up in many steps takes several Python frames for each.
_RECURSION_LIMIT = 6000


class Task(NamedTuple):
    path: str
    leads: tuple[Lead, ...] = ()


def perform(task: Task, files: Files, scanner: Scanner) -> Sightings:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    files.consulted = {}
    try:
        sightings = _read(task, files, scanner)
    except UnreadableError as error:
        sightings = Sightings(unreadable=[_unreadable(task.path, error)])
    sightings.consulted = files.consulted
    return sightings


def _read(task: Task, files: Files, scanner: Scanner) -> Sightings:
    # Each reader is loaded only if some file needs it.
    if task.path.lower().endswith(".py"):
        return _read_python(task, files, scanner)
    if task.path.lower().endswith(DATA_SUFFIXES):
        from promptlint.discover.data.reader import DataReader

        return DataReader(files, task.path, task.leads).read()
    from promptlint.discover.data.prompt_files import read_prompt_file

    return read_prompt_file(files, task.path)


def _read_python(task: Task, files: Files, scanner: Scanner) -> Sightings:
    from promptlint.discover.python.modules import outline_of
    from promptlint.discover.python.selection import statements_storing, triggered_statements

    outline = outline_of(files, task.path)
    fields = [lead for lead in task.leads if isinstance(lead, FieldLead)]
    if task.leads:
        statements = statements_storing(outline, fields)
    else:
        statements = triggered_statements(outline, scanner, is_prompt_place(task.path, files.project.root))
    is_named = task.path in files.project.named_files
    if not (statements or is_named or len(fields) < len(task.leads)):
        return Sightings()

    from promptlint.discover.python.reader import PythonReader
    from promptlint.discover.python.syntax import check_syntax
    from promptlint.discover.python.wrappers import follow_wrapper

    reader = PythonReader(files, task.path, fields)
    for statement in statements:
        reader.read(statement)
    for lead in task.leads:
        if isinstance(lead, WrapperLead):
            follow_wrapper(reader, outline, lead)
    sightings = reader.sightings
    if reader.is_broken or (not task.leads and (is_named or sightings.prompts or sightings.tools)):
        try:
            check_syntax(outline.source)
        except UnreadableError as error:
            sightings.unreadable.append(_unreadable(task.path, error))
    return sightings


def _unreadable(path: str, error: UnreadableError) -> Unreadable:
    return Unreadable(Span(path, error.line, error.column, error.line, error.column), str(error))
