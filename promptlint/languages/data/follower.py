"""Where a subject lies in a data file, and what other data refers to it: YAML aliases and `$ref`."""

import os
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from promptlint.errors import UnreadableError
from promptlint.languages.data.documents import read_document
from promptlint.languages.uses import Follower, Steps, Subject, Use
from promptlint.model import Span, pointer_steps
from promptlint.values.types import Location, Map, Seq, Value


class _Document:
    def __init__(self, values: list[Value]) -> None:
        self.ways: dict[Span, list[Steps]] = defaultdict(list)
        """An alias stands for the value at its anchor, so that value can be reached in several ways."""
        self.spans: dict[Steps, Span] = {}
        self.references: list[tuple[str, Span]] = []
        self.identifiers: set[str] = set()
        for value in values:
            if isinstance(value, Map | Seq):
                self._add(value, value.location, ())

    def _add(self, value: Value, location: Location, steps: Steps) -> None:
        span = self.spans[steps] = location.span
        self.ways[span].append(steps)
        if isinstance(value, Map):
            for key, entry in value.entries.items():
                self._add(entry.value(), entry.location, (*steps, key))
        elif isinstance(value, Seq):
            for index, item in enumerate(value.items):
                self._add(item.value, item.location, (*steps, index))
        elif steps[-1:] == ("$ref",):
            # These start from the top of their own schema, and the trims keep them whole.
            if not (reference := location.text.strip("\"'")).startswith(
                ("#/$defs/", "#/definitions/", "#/properties/")
            ):
                self.references.append((reference, span))
        elif steps[-1:] == ("$id",):
            self.identifiers.add(location.text.strip("\"'#").rpartition("/")[2])


class DataFollower(Follower):
    def uses(self, subject: Subject) -> list[Use]:
        document = self._document(subject.span.path)
        ways = self.steps_to(subject)
        # A merge key repeats the entries of an object, and not the object.
        entry = document.spans.get(ways[0]) if ways else None
        is_aliased = len(ways) > 1 or (entry is not None and len(document.ways[entry]) > 1)
        return [Use("escapes", subject.span, "a YAML alias")] if is_aliased else []

    def steps_to(self, subject: Subject) -> list[Steps]:
        ways = self._document(subject.span.path).ways.get(subject.span, [])
        return [(*steps, subject.name) for steps in ways] if subject.kind == "key" else ways

    def names_of(self, path: str) -> set[str]:
        return super().names_of(path) | self._document(path).identifiers

    def uses_of_file(self, subject: Subject, steps: Steps, names: set[str]) -> list[Use]:
        paths = {path for name in names if name for path in self.corpus.mentioning(name)}
        paths |= {subject.span.path} & set(self.corpus.paths)
        paths &= set(self.corpus.mentioning("$ref"))
        return [use for path in sorted(paths) for use in self._references(path, subject, steps, names)]

    def _references(self, path: str, subject: Subject, steps: Steps, names: set[str]) -> Iterator[Use]:
        wanted = [str(step) for step in steps]
        for reference, span in self._document(path).references:
            address, _, fragment = reference.partition("#")
            if os.path.basename(address) in names if address else path == subject.span.path and fragment:
                target = pointer_steps(unquote(fragment))
                if subject.kind == "item" and target[: len(wanted) - 1] == wanted[:-1] and len(target) >= len(wanted):
                    yield Use("looks up", span)
                elif target[: len(wanted)] == wanted:
                    yield Use("looks up" if subject.kind == "key" else "escapes", span)
                elif wanted[: len(target)] == target:
                    yield Use("escapes", span)

    def _document(self, path: str) -> _Document:
        def read() -> _Document:
            try:
                return _Document(read_document(self.corpus.source(path), self.corpus.project.cache))
            except UnreadableError:
                return _Document([])

        return self.corpus.once(path, read)
