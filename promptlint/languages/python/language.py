"""Python, as the rest of promptlint sees it."""

import io
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from promptlint.errors import UnreadableError
from promptlint.languages.base import Language
from promptlint.languages.editor import Editor
from promptlint.languages.layout import Layout
from promptlint.model import Edit
from promptlint.project.cache import Cache
from promptlint.project.source import Source, is_notebook

if TYPE_CHECKING:
    from promptlint.languages.cells import Cell
    from promptlint.languages.code_editor import CodeEditor
    from promptlint.languages.mentions import Mention
    from promptlint.languages.rereader import Rereader
    from promptlint.languages.trigger_search import TriggerSearch
    from promptlint.languages.triggers import Trigger
    from promptlint.languages.uses import Follower
    from promptlint.project.corpus import Corpus
    from promptlint.project.files import Files
    from promptlint.project.settings import Discovery
    from promptlint.recognize.facts import FileFacts, FollowUp

_TEST_FILE = re.compile(r"(?:test_.*|.*_test|tests|conftest)\.(?:py|ipynb)")


class Python(Language):
    name = "python"
    suffixes = (".py", ".ipynb")
    is_code = True
    package_files = ("__init__.py",)

    def is_test(self, name: str) -> bool:
        return _TEST_FILE.fullmatch(name) is not None

    def encoding_of(self, data: bytes) -> str:
        from tokenize import detect_encoding

        try:
            encoding = detect_encoding(io.BytesIO(data).readline)[0]
        except SyntaxError:
            raise UnreadableError("not valid UTF-8, and it declares no other known encoding") from None
        return encoding

    def source_of(self, path: str, text: str) -> Source:
        if not is_notebook(path):
            return Source(path, text)
        from promptlint.languages.python.notebook.document import code_cells
        from promptlint.languages.python.notebook.script import is_script

        return Source(path, text if is_script(text) else self.script_of(code_cells(text)))

    def script_of(self, cells: "list[Cell]") -> str:
        from promptlint.languages.python.notebook.script import script_of

        return script_of(cells)

    def why_not_edited(self, source: Source, edit: Edit) -> str:
        if not source.cells:
            return ""
        from promptlint.languages.python.notebook.script import why_not_edited

        return why_not_edited(source, edit)

    def edits_in_file(self, file: Source, edits: Iterable[Edit]) -> list[Edit]:
        if not is_notebook(file.path) or file.cells:
            return list(edits)
        from promptlint.languages.python.notebook.document import edits_in_file

        return edits_in_file(file, edits)

    def triggers(self, discovery: "Discovery") -> "tuple[Trigger, ...]":
        from promptlint.languages.python.triggers import python_triggers

        return python_triggers(discovery)

    def library_called(self, data: bytes) -> str:
        from promptlint.languages.python.libraries import library_called

        return library_called(data)

    def mention_of(self, follow_up: "FollowUp") -> "Mention":
        from promptlint.languages.python.mentions import mention_of

        return mention_of(follow_up)

    def read(
        self, files: "Files", path: str, follow_ups: "tuple[FollowUp, ...]", triggers: "TriggerSearch"
    ) -> "FileFacts":
        from promptlint.languages.python.read_file import read_python

        return read_python(files, path, follow_ups, triggers)

    def rereader(self, files: "Files", path: str, triggers: "TriggerSearch") -> "Rereader":
        from promptlint.languages.python.rereader import PythonRereader

        return PythonRereader(files, path, triggers)

    def check_syntax(self, source: Source, cache: Cache) -> None:
        from promptlint.languages.python.syntax import check_syntax

        check_syntax(source, cache)

    def layout(self, source: Source) -> Layout:
        from promptlint.languages.python.layout import python_layout

        return python_layout(source)

    def follower(self, corpus: "Corpus") -> "Follower":
        from promptlint.languages.python.escape.follower import PythonFollower

        return PythonFollower(corpus)

    def editor(self, source: Source) -> Editor:
        from promptlint.languages.python.editor import PythonEditor

        return PythonEditor(source)

    def code_editor(self, files: "Files") -> "CodeEditor":
        from promptlint.languages.python.edits.code_editor import PythonCodeEditor

        return PythonCodeEditor(files)


PYTHON = Python()
