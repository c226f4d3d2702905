"""The places that a value has reached, and how it gets from a name or a property to the code that reads that."""

from enum import Enum
from typing import NamedTuple

from tree_sitter import Node

from promptlint.errors import UnreadableError
from promptlint.languages.typescript.catalog import Catalog
from promptlint.languages.typescript.evaluator import Evaluator
from promptlint.languages.typescript.sites import Site
from promptlint.languages.uses import Subject, Use
from promptlint.model import Span
from promptlint.project.corpus import Corpus
from promptlint.project.files import Files


class Mark(Enum):
    """The steps of a route that are not keys."""

    ITEM = "an item of an array"
    ANY = "a key that is not known"
    RESULT = "what a function returns"
    ZOD = "somewhere in a zod type, or in the JSON Schema that is made of it"
    HELD = "kept by a framework's object"
    JSON = "in JSON text"
    FILE = "in the file at this path"


Route = tuple[str | Mark, ...]
"""Where in the value of an expression the subject lies. Empty if the value is the subject, or a text that holds it."""


def is_named(route: Route) -> bool:
    """False if a framework was given the value by position, so that it may keep it under any name."""
    return any(isinstance(step, str) for step in route)


class Program:
    """The project's files, read so that the corpus knows what an answer rests on."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.evaluator = Evaluator(Files(corpus.project))
        self.catalog = Catalog(corpus.project.settings.discovery)

    def file(self, path: str) -> Site | None:
        try:
            self.corpus.source(path)
            return self.evaluator.file(path)
        except UnreadableError:
            self.corpus.consulted.unread.add(path)
            return None

    def mentioning(self, *words: str) -> list[Site]:
        paths = {path for word in words for path in self.corpus.mentioning(word)}
        return [file for path in sorted(paths) if (file := self.file(path))]

    def note_evaluated_files(self) -> None:
        """The evaluator remembers values, so any file that it has ever read may bear on an answer."""
        self.corpus.consulted.paths.update(self.evaluator.files.consulted.keys() & self.corpus.paths)


class State(NamedTuple):
    site: Site
    route: Route
    is_target: bool = False
    """The node is a name or a pattern that is given the value, and not an expression that has it."""


class Flow:
    """The work that is left in following one subject, and the uses that were found."""

    def __init__(self, program: Program, subject: Subject) -> None:
        self.program = program
        self.subject = subject
        self.pending: list[State] = []
        self.uses: dict[Use, None] = {}
        self._seen: set[tuple[str, Node, Route, bool]] = set()

    def follow(self, site: Site, route: Route) -> None:
        self._add(State(site, route))

    def bind(self, target: Site, route: Route) -> None:
        self._add(State(target, route, is_target=True))

    def _add(self, state: State) -> None:
        key = state.site.module.path, state.site.node, state.route, state.is_target
        if key not in self._seen:
            self._seen.add(key)
            self.pending.append(state)

    def escape(self, site: Site) -> None:
        self.uses[Use("escapes", site.span)] = None

    def depend(self, site: Site) -> None:
        self.uses[Use("looks up", site.span)] = None

    def note(self, use: Use) -> None:
        self.uses[use] = None

    def inside(self, site: Site, route: Route, key: str | Mark) -> Route | None:
        """The route that is left once the code at `site` has read this key. None if it leads elsewhere."""
        if not route:
            self.escape(site)
            return None
        step, rest = route[0], route[1:]
        if step is Mark.ZOD:
            if key != "description":
                return route
        elif step is Mark.HELD:
            if key is Mark.ANY or not is_named(rest):
                return route
            # Frameworks keep what they are given under its own name, at any depth.
            return self.inside(site, rest[rest.index(key) :], key) if key in rest else None
        elif step in (Mark.JSON, Mark.FILE):
            self.escape(site)
            return None
        elif step != key and Mark.ANY not in (step, key):
            return None
        if not rest:
            return self._arrive(site, by_name=key is not Mark.ANY and key is not Mark.ITEM)
        return rest

    def _arrive(self, site: Site, by_name: bool) -> Route | None:
        if self.subject.kind == "text":
            self.note(Use("takes", site.span))
            return ()
        if self.subject.kind == "key" and by_name:
            self.depend(site)
        elif self.subject.kind == "key":
            self.escape(site)
        return None

    def unread(self) -> list[Use]:
        return [Use("escapes", Span(path)) for path in sorted(self.program.corpus.consulted.unread)]
