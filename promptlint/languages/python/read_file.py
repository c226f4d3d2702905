"""Reads one Python file: picks the statements that matter, and hands those to the reader."""

from promptlint.errors import UnreadableError
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.selection import statements_storing, triggered_statements
from promptlint.languages.trigger_search import TriggerSearch
from promptlint.project.files import Files
from promptlint.project.source import unreadable_file
from promptlint.recognize.facts import FieldFollowUp, FileFacts, FollowUp, WrapperFollowUp
from promptlint.recognize.prompt_paths import is_prompt_path


def read_python(files: Files, path: str, follow_ups: tuple[FollowUp, ...], triggers: TriggerSearch) -> FileFacts:
    outline = outline_of(files, path)
    fields = [follow_up for follow_up in follow_ups if isinstance(follow_up, FieldFollowUp)]
    if follow_ups:
        statements = statements_storing(outline, fields)
    else:
        statements = triggered_statements(outline, triggers, is_prompt_path(path, files.project.root, is_code=True))
    is_named = path in files.project.named_files
    if not (statements or is_named or len(fields) < len(follow_ups)):
        return FileFacts()

    # Only now is libcst worth loading.
    from promptlint.languages.python.reader import PythonReader
    from promptlint.languages.python.syntax import check_syntax
    from promptlint.languages.python.wrappers import follow_wrapper

    reader = PythonReader(files, path, fields)
    for statement in statements:
        reader.read(statement)
    for follow_up in follow_ups:
        if isinstance(follow_up, WrapperFollowUp):
            follow_wrapper(reader, outline, follow_up)
    facts = reader.facts
    is_ours = not follow_ups and (is_named or facts.prompts or facts.tools)
    faults = dict(files.broken)
    for suspect in sorted({*faults, *([path] if is_ours else [])}):
        try:
            check_syntax(files.source(suspect), files.project.cache)
        except UnreadableError as error:
            faults[suspect] = error
    facts.unreadable += [unreadable_file(suspect, faults[suspect]) for suspect in sorted(faults)]
    return facts
