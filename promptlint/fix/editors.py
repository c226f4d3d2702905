"""Finds the editor for each file."""

from promptlint.languages.editor import Editor
from promptlint.languages.registry import LANGUAGES
from promptlint.languages.splice import NotEditableError
from promptlint.project.project import Project
from promptlint.project.source import Source


def editor_for(source: Source) -> Editor | None:
    """None if the suffix is unknown or its language has no editor. Such a file is never changed."""
    language = LANGUAGES.get(source.path)
    return language.editor(source) if language else None


class Editors(dict[str, Editor]):
    """By path. A look-up raises `NotEditableError` if the file has no editor, or `UnreadableError`."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def __missing__(self, path: str) -> Editor:
        editor = editor_for(self._project.source(path))
        if editor is None:
            raise NotEditableError("promptlint does not edit this kind of file")
        return self.setdefault(path, editor)
