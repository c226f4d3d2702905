"""The interface through which a file is changed. Fixes say what to change, and an editor knows how it is written."""

from collections.abc import Mapping, Sequence

from promptlint.languages.splice import NotEditableError, Splice
from promptlint.model import Json, Span
from promptlint.project.source import Source


class StringLiteral:
    """A string as it is written in a file."""

    value: str
    """Escapes are resolved. The placeholders of a template stand as written."""

    def write(self, splices: list[Splice]) -> list[Splice]:
        """Turns splices of the value into splices of the file. Raises `NotEditableError`."""
        raise NotImplementedError

    def escape_placeholders(self, words: str, placeholders: Sequence[str]) -> str:
        """Keeps new words from being formatted. Beside the placeholder `{name}`, a `{` may have to be `{{`."""
        return words


class Editor:
    """Works out splices of one file, in the style of the text around them. It writes nothing.

    An edit that cannot be made with confidence raises `NotEditableError`. Every edit does so here, so a language
    overrides only what it supports.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self._literals: dict[Span, StringLiteral] = {}

    # Strings

    def literal_at(self, span: Span) -> StringLiteral:
        if span not in self._literals:
            self._literals[span] = self._read_literal(*self.source.offsets(span))
        return self._literals[span]

    def _read_literal(self, start: int, end: int) -> StringLiteral:
        raise NotEditableError

    def rewrite_literals(self, changes: Mapping[Span, list[Splice]]) -> list[Splice]:
        """`changes` gives each literal, in source order, the splices of its value."""
        return [splice for span, splices in changes.items() for splice in self.literal_at(span).write(splices)]

    def add_text_argument(self, call: Span, keyword: str, text: str) -> list[Splice]:
        """Gives a call or a decorator one more keyword argument."""
        raise NotEditableError

    def find_parameter_description(self, docstring: str, name: str) -> int:
        """The offset after a parameter's label, such as `city (str):`, or 0 if the docstring has none."""
        return 0

    # Objects and calls

    def edit_object(
        self, container: Span, values: Mapping[str, Span], dropped: Sequence[str], put: Mapping[str, Json]
    ) -> list[Splice]:
        """Drops some keys and sets others. `values` says where the object's present values are."""
        raise NotEditableError

    def remove_field_description(self, description: Span, name: str, docstring: str) -> list[Splice]:
        """Takes the description off the parameter `name`, whose schema a framework generates from code."""
        raise NotEditableError

    # Lists

    def remove_items(self, items: Sequence[Span]) -> list[Splice]:
        """They are items of one list, in which at least one other stays."""
        raise NotEditableError

    # The whole file

    @property
    def comment_mark(self) -> str | None:
        """What starts a comment line, or None if the file cannot take one."""
        return None

    def is_strictly_valid(self) -> bool:
        """False for a fault that our own parser forgives and others do not, such as a trailing comma in JSON."""
        return True
