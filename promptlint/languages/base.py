"""The interface through which everything else reads, checks and edits a file, whatever it is written in."""

from typing import TYPE_CHECKING

from promptlint.languages.editor import Editor
from promptlint.languages.layout import Layout
from promptlint.project.cache import Cache
from promptlint.project.file_types import FileType
from promptlint.project.source import Source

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


class Language(FileType):
    """Each package's `language.py` has a subclass.

    Every run imports those modules, so a method imports its parser only when it is called.
    """

    name: str
    has_structure: bool = False
    """Whether its files are data, into which code and other data can reach by keys."""
    next_line_comments: tuple[str, ...] = ()
    """How other tools' comments start which have to stay directly above their line."""
    embedded_in: tuple[str, ...] = ()
    """The suffixes of files that are not read, but hold code which can import its files."""

    def wants_path(self, path: str, root: str) -> bool:
        """Whether a file is read for its name and folder alone."""
        from promptlint.recognize.prompt_paths import is_prompt_path

        return is_prompt_path(path, root, is_code=self.is_code)

    def triggers(self, discovery: "Discovery") -> "tuple[Trigger, ...]":
        """The signs, in a file's bytes, that it is worth reading. With none, its bytes are not searched."""
        return ()

    def rules_out(self, lowered: bytes) -> bool:
        """Whether a file with these lower-cased bytes only looks as if it held prompts or tools."""
        return False

    def library_called(self, data: bytes) -> str:
        """The LLM library through which a file with these bytes seems to call a model, or an empty string."""
        return ""

    def mention_of(self, follow_up: "FollowUp") -> "Mention | None":
        """What a file must hold to be read again for this follow-up. None if no file of this language can matter."""
        return None

    def read(
        self, files: "Files", path: str, follow_ups: "tuple[FollowUp, ...]", triggers: "TriggerSearch"
    ) -> "FileFacts":
        """What the file shows on its own or, given follow-ups, what it shows about them. Raises `UnreadableError`.

        Other files are opened through `files`, so that the cache knows what the result depends on.
        """
        raise NotImplementedError

    def rereader(self, files: "Files", path: str, triggers: "TriggerSearch") -> "Rereader | None":
        """For a file that is open in an editor. Without one, each edit to its code takes a full check."""
        return None

    def script_of(self, cells: "list[Cell]") -> str:
        """The text that a notebook with these code cells is read as, if the language has notebooks."""
        raise NotImplementedError

    def check_syntax(self, source: Source, cache: Cache) -> None:
        """Raises `UnreadableError` if the file does not parse."""
        raise NotImplementedError

    def layout(self, source: Source) -> Layout:
        """Where the file's comments are, so that suppressions can be read."""
        raise NotImplementedError

    def follower(self, corpus: "Corpus") -> "Follower":
        """Tells what its files do with a value that a fix would change. Without one of its own, no fix is safe."""
        from promptlint.languages.uses import Follower

        return Follower(corpus)

    def editor(self, source: Source) -> Editor | None:
        """Without an editor, a file gets no fix and no suppression comment."""
        return None

    def code_editor(self, files: "Files") -> "CodeEditor | None":
        """Without one, no fix changes what the code sends: only texts and schemas are trimmed."""
        return None
