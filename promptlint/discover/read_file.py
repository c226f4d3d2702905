"""One unit of discovery: a file read on its own, or read again for the leads that other files gave."""

import sys

from promptlint.discover.first_pass import ScanContext
from promptlint.discover.scan import is_prompt_place
from promptlint.errors import UnreadableError
from promptlint.model import Span, Unreadable
from promptlint.project.walk import DATA_SUFFIXES
from promptlint.recognize.facts import FieldFollowUp, FileFacts, FollowUp, WrapperFollowUp

# A value that is built up in many steps takes several Python frames for each.
_RECURSION_LIMIT = 6000


def perform(reading: ScanContext, path: str, follow_ups: tuple[FollowUp, ...]) -> FileFacts:
    usual_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual_limit, _RECURSION_LIMIT))
    reading.files.consulted, reading.files.broken = {}, {}
    try:
        facts = _read(reading, path, follow_ups)
    except UnreadableError as error:
        facts = FileFacts(unreadable=[_unreadable(path, error)])
    finally:
        sys.setrecursionlimit(usual_limit)
    facts.consulted = reading.files.consulted
    return facts


def _read(reading: ScanContext, path: str, follow_ups: tuple[FollowUp, ...]) -> FileFacts:
    # Each reader is loaded only if some file needs it.
    if path.lower().endswith(".py"):
        return _read_python(reading, path, follow_ups)
    if path.lower().endswith(".ipynb"):
        raise UnreadableError("notebooks are not read; export it as a script")
    if path.lower().endswith(DATA_SUFFIXES):
        from promptlint.languages.data.reader import DataReader

        return DataReader(reading.files, path, follow_ups).read()
    from promptlint.languages.plain.reader import read_prompt_file

    return read_prompt_file(reading.files, path)


def _read_python(reading: ScanContext, path: str, follow_ups: tuple[FollowUp, ...]) -> FileFacts:
    from promptlint.languages.python.modules import outline_of
    from promptlint.languages.python.selection import statements_storing, triggered_statements

    outline = outline_of(reading.files, path)
    fields = [follow_up for follow_up in follow_ups if isinstance(follow_up, FieldFollowUp)]
    if follow_ups:
        statements = statements_storing(outline, fields)
    else:
        statements = triggered_statements(outline, reading.scanner, is_prompt_place(path, reading.files.project.root))
    is_named = path in reading.files.project.named_files
    if not (statements or is_named or len(fields) < len(follow_ups)):
        return FileFacts()

    from promptlint.languages.python.reader import PythonReader
    from promptlint.languages.python.syntax import check_syntax
    from promptlint.languages.python.wrappers import follow_wrapper

    reader = PythonReader(reading.files, path, fields)
    for statement in statements:
        reader.read(statement)
    for follow_up in follow_ups:
        if isinstance(follow_up, WrapperFollowUp):
            follow_wrapper(reader, outline, follow_up)
    facts = reader.facts
    is_ours = not follow_ups and (is_named or facts.prompts or facts.tools)
    faults = reading.files.broken
    for suspect in sorted({*faults, *([path] if is_ours else [])}):
        try:
            check_syntax(reading.files.source(suspect), reading.files.project.cache)
        except UnreadableError as error:
            faults[suspect] = error
    facts.unreadable += [_unreadable(suspect, faults[suspect]) for suspect in sorted(faults)]
    return facts


def _unreadable(path: str, error: UnreadableError) -> Unreadable:
    return Unreadable(Span(path, error.line, error.column, error.line, error.column), str(error))
