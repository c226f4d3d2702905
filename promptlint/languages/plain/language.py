"""Markdown, text and templates, as the rest of promptlint sees them."""

from typing import TYPE_CHECKING

from promptlint.languages.base import Language
from promptlint.languages.editor import Editor
from promptlint.languages.layout import Layout
from promptlint.project.cache import Cache
from promptlint.project.source import Source

if TYPE_CHECKING:
    from promptlint.languages.trigger_search import TriggerSearch
    from promptlint.project.files import Files
    from promptlint.recognize.facts import FileFacts, FollowUp


class Plain(Language):
    name = "plain"
    suffixes = (".md", ".mdc", ".txt", ".j2", ".jinja", ".jinja2", ".prompt", ".prompty", ".tmpl", ".cursorrules")

    def wants_path(self, path: str, root: str) -> bool:
        from promptlint.languages.plain.selection import may_be_prompt

        return may_be_prompt(path, root)

    def read(
        self, files: "Files", path: str, follow_ups: "tuple[FollowUp, ...]", triggers: "TriggerSearch"
    ) -> "FileFacts":
        from promptlint.languages.plain.reader import read_prompt_file

        return read_prompt_file(files, path)

    def check_syntax(self, source: Source, cache: Cache) -> None:
        """Any text is valid."""

    def layout(self, source: Source) -> Layout:
        from promptlint.languages.plain.layout import plain_layout

        return plain_layout(source)

    def editor(self, source: Source) -> Editor:
        from promptlint.languages.plain.editor import PlainEditor

        return PlainEditor(source)


PLAIN = Plain()
