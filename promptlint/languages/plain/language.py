"""Markdown, text and templates, as the rest of promptlint sees them."""

from promptlint.languages.base import Language
from promptlint.project.cache import Cache
from promptlint.project.source import Source


class Plain(Language):
    name = "plain"
    suffixes = (".md", ".mdc", ".txt", ".j2", ".jinja", ".jinja2", ".prompt", ".prompty", ".tmpl", ".cursorrules")

    def check_syntax(self, source: Source, cache: Cache) -> None:
        """Any text is valid."""


PLAIN = Plain()
