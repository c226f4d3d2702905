"""The interface through which everything else reads, checks and edits a file, whatever it is written in."""

from promptlint.project.cache import Cache
from promptlint.project.file_types import FileType
from promptlint.project.source import Source


class Language(FileType):
    """Each package's `language.py` has a subclass.

    Every run imports those modules, so a method imports its parser only when it is called.
    """

    name: str

    def check_syntax(self, source: Source, cache: Cache) -> None:
        """Raises `UnreadableError` if the file does not parse."""
        raise NotImplementedError
