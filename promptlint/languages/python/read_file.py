"""Reads one Python file: picks the statements that matter, and hands those to the reader."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from promptlint.errors import UnreadableError
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.selection import statements_storing, triggered_statements
from promptlint.languages.trigger_search import TriggerSearch
from promptlint.model import Unreadable
from promptlint.project.files import Files
from promptlint.recognize.facts import FieldFollowUp, FileFacts, FollowUp, WrapperFollowUp
from promptlint.recognize.prompt_paths import is_prompt_path


class Part(NamedTuple):
    """For reading only some of a file."""

    messages: list[Statement]
    """Those in which to look for JSON."""
    other_tools: set[str]


def read_python(files: Files, path: str, follow_ups: tuple[FollowUp, ...], triggers: TriggerSearch) -> FileFacts:
    outline = outline_of(files, path)
    fields = [follow_up for follow_up in follow_ups if isinstance(follow_up, FieldFollowUp)]
    if follow_ups:
        statements = statements_storing(outline, fields)
    else:
        statements = triggered_statements(outline, triggers, is_prompt_path(path, files.project.root, is_code=True))
    if not (statements or path in files.project.named_files or len(fields) < len(follow_ups)):
        return FileFacts()
    return read_statements(files, path, statements, follow_ups)


def read_statements(
    files: Files,
    path: str,
    statements: list[Statement],
    follow_ups: tuple[FollowUp, ...] = (),
    part: Part | None = None,
) -> FileFacts:
    # Only now is libcst worth loading.
    from promptlint.languages.python.json_dumps import DumpFinder, statements_with_messages
    from promptlint.languages.python.reader import PythonReader
    from promptlint.languages.python.wrapper_finding import with_siblings_covered, without_needless
    from promptlint.languages.python.wrappers import follow_wrappers

    outline = outline_of(files, path)
    reader = PythonReader(files, path, [one for one in follow_ups if isinstance(one, FieldFollowUp)])
    for statement in statements:
        reader.read(statement)
    follow_wrappers(reader, outline, [one for one in follow_ups if isinstance(one, WrapperFollowUp)])
    facts = reader.facts
    usual = {request.span for request in facts.requests}
    facts.requests += [replace(request, model=None) for request in reader.unusual_requests if request.span not in usual]
    part = part or Part(statements_with_messages(outline) if not follow_ups or facts.requests else [], set())
    facts.json_dumps = DumpFinder(reader.evaluator, part.other_tools).find(outline, facts, part.messages)
    facts.follow_ups = with_siblings_covered(without_needless(facts.follow_ups))
    # A file where we found something is checked whole. Any other, only if a part that was needed did not parse.
    is_checked_whole = not follow_ups and (path in files.project.named_files or facts.prompts or facts.tools)
    facts.unreadable += _syntax_errors(files, reader.evaluator.broken, [path] if is_checked_whole else [])
    return facts


def _syntax_errors(files: Files, broken: Mapping[str, UnreadableError], also: list[str]) -> list[Unreadable]:
    """Python's own message and position are better than those of the statement that failed, if it has any."""
    from promptlint.languages.python.syntax import check_syntax

    errors = dict(broken)
    for path in sorted({*broken, *also}):
        try:
            check_syntax(files.source(path), files.project.cache)
        except UnreadableError as error:
            errors[path] = error
    return [files.unreadable(path, errors[path]) for path in sorted(errors)]
