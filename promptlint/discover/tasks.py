"""One unit of discovery: a file read on its own, or read again for the leads that other files gave."""

import sys

from promptlint.discover.scan import is_prompt_place
from promptlint.discover.sightings import FieldLead, Lead, Sightings, WrapperLead
from promptlint.discover.survey import Reading
from promptlint.errors import UnreadableError
from promptlint.model import Span, Unreadable
from promptlint.walk import DATA_SUFFIXES

# A value that is built up in many steps takes several Python frames for each.
_RECURSION_LIMIT = 6000


def perform(reading: Reading, path: str, leads: tuple[Lead, ...]) -> Sightings:
    usual_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual_limit, _RECURSION_LIMIT))
    reading.files.consulted, reading.files.broken = {}, {}
    try:
        sightings = _read(reading, path, leads)
    except UnreadableError as error:
        sightings = Sightings(unreadable=[_unreadable(path, error)])
    finally:
        sys.setrecursionlimit(usual_limit)
    sightings.consulted = reading.files.consulted
    return sightings


def _read(reading: Reading, path: str, leads: tuple[Lead, ...]) -> Sightings:
    # Each reader is loaded only if some file needs it.
    if path.lower().endswith(".py"):
        return _read_python(reading, path, leads)
    if path.lower().endswith(".ipynb"):
        raise UnreadableError("notebooks are not read; export it as a script")
    if path.lower().endswith(DATA_SUFFIXES):
        from promptlint.discover.data.reader import DataReader

        return DataReader(reading.files, path, leads).read()
    from promptlint.discover.data.prompt_files import read_prompt_file

    return read_prompt_file(reading.files, path)


def _read_python(reading: Reading, path: str, leads: tuple[Lead, ...]) -> Sightings:
    from promptlint.discover.python.modules import outline_of
    from promptlint.discover.python.selection import statements_storing, triggered_statements

    outline = outline_of(reading.files, path)
    fields = [lead for lead in leads if isinstance(lead, FieldLead)]
    if leads:
        statements = statements_storing(outline, fields)
    else:
        statements = triggered_statements(outline, reading.scanner, is_prompt_place(path, reading.files.project.root))
    is_named = path in reading.files.project.named_files
    if not (statements or is_named or len(fields) < len(leads)):
        return Sightings()

    from promptlint.discover.python.reader import PythonReader
    from promptlint.discover.python.syntax import check_syntax
    from promptlint.discover.python.wrappers import follow_wrapper

    reader = PythonReader(reading.files, path, fields)
    for statement in statements:
        reader.read(statement)
    for lead in leads:
        if isinstance(lead, WrapperLead):
            follow_wrapper(reader, outline, lead)
    sightings = reader.sightings
    is_ours = not leads and (is_named or sightings.prompts or sightings.tools)
    faults = reading.files.broken
    for suspect in sorted({*faults, *([path] if is_ours else [])}):
        try:
            check_syntax(reading.files.source(suspect))
        except UnreadableError as error:
            faults[suspect] = error
    sightings.unreadable += [_unreadable(suspect, faults[suspect]) for suspect in sorted(faults)]
    return sightings


def _unreadable(path: str, error: UnreadableError) -> Unreadable:
    return Unreadable(Span(path, error.line, error.column, error.line, error.column), str(error))
