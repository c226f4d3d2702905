"""Asks every language what its files do with a subject. Tests and excluded files count: they run too."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from promptlint.languages.base import Language
from promptlint.languages.registry import LANGUAGES
from promptlint.languages.uses import EVERYWHERE, FAR, Follower, Steps, Subject, Use
from promptlint.model import Dispatch, Span
from promptlint.project.allowance import Allowance, TooFarError
from promptlint.project.corpus import Corpus
from promptlint.project.file_types import FileType, FileTypes
from promptlint.project.neighbours import Neighbours, neighbours_of
from promptlint.project.project import Project
from promptlint.project.stamps import stem_of
from promptlint.project.walk import Walker

T = TypeVar("T")


class _OtherCode(Language):
    """Code that we cannot read. If it names a data file, it may do anything with it."""

    name = "other code"
    suffixes = (".vue", ".svelte", ".astro", ".go", ".rs", ".java", ".kt", ".cs", ".rb", ".php", ".swift")


_OTHER_CODE = _OtherCode()


class ProjectUses:
    """Answers are cached, and only a language whose files have changed in a way that matters is loaded."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._corpora: dict[Language, Corpus] = {}
        self._followers: dict[Language, Follower] = {}
        self._known: dict[tuple[Subject, float], list[Use]] = {}

    def of(self, subject: Subject, reach: float = EVERYWHERE) -> list[Use]:
        if (subject, reach) not in self._known:
            unsearched = [] if self._neighbours.is_complete else [Use("unfollowed", subject.span)]
            self._known[subject, reach] = [*self._find(subject, reach), *unsearched]
        return self._known[subject, reach]

    def dispatch(self, call: Span) -> Dispatch | None:
        language = LANGUAGES.read_as(call.path)
        found = self._corpus(language).remember(
            repr(call),
            tuple[Dispatch | None],
            lambda: (self._within(FAR, call, language, lambda follower: follower.dispatch(call), None),),
        )
        return found[0]

    def imports_a_framework(self) -> bool:
        return any(self._imports_a_framework(language) for language in self._files if language.is_code)

    def _imports_a_framework(self, language: Language) -> bool:
        return self._corpus(language).remember("imports", bool, lambda: self._follower(language).imports_a_framework())

    def _find(self, subject: Subject, reach: float) -> list[Use]:
        path = subject.span.path
        own = LANGUAGES.read_as(path)
        if own.is_code:
            found = self._search(own, subject, reach, lambda follower: follower.uses(subject))
            return [*found, *self._embedded_importers(own, path)]
        uses: list[Use] = []
        ways: list[Steps] = [()]
        names = {os.path.basename(path)}
        if own.has_structure:
            uses, ways, names = self._corpus(own).remember(
                repr(subject), tuple[list[Use], list[Steps], set[str]], lambda: self._place(own, subject)
            )
        readers = [language for language in self._files if language is _OTHER_CODE or language.is_code]
        readers += [language for language in self._files if language.has_structure and own.has_structure]
        return [
            *uses,
            *(use for steps in ways for other in readers for use in self._loads(other, subject, reach, steps, names)),
        ]

    def _embedded_importers(self, language: Language, path: str) -> list[Use]:
        if not language.embedded_in:
            return []
        folder, name = os.path.split(path)
        stem = stem_of(name)
        found = self._corpus(_OTHER_CODE).mentioning(f"/{os.path.basename(folder) if stem == 'index' else stem}")
        return [Use("escapes", Span(other)) for other in found if other.endswith(language.embedded_in)]

    def _place(self, language: Language, subject: Subject) -> tuple[list[Use], list[Steps], set[str]]:
        follower = self._follower(language)
        return follower.uses(subject), follower.steps_to(subject), follower.names_of(subject.span.path)

    def _loads(self, language: Language, subject: Subject, reach: float, steps: Steps, names: set[str]) -> list[Use]:
        def search(follower: Follower) -> list[Use]:
            return follower.uses_of_file(subject, steps, names)

        return self._search(language, subject, reach, search, (steps, sorted(names)))

    def _search(
        self,
        language: Language,
        subject: Subject,
        reach: float,
        search: Callable[[Follower], list[Use]],
        key: object = None,
    ) -> list[Use]:
        return self._corpus(language).remember(
            repr((subject, reach, key)),
            list[Use],
            lambda: self._within(reach, subject.span, language, search, [Use("unfollowed", subject.span)]),
        )

    def _within(self, reach: float, start: Span, language: Language, ask: Callable[[Follower], T], unknown: T) -> T:
        corpus = self._corpus(language)
        corpus.allowance = Allowance(reach, free=start.path)
        try:
            return ask(self._follower(language))
        except TooFarError:
            return unknown
        finally:
            corpus.allowance = Allowance()

    def _follower(self, language: Language) -> Follower:
        if language not in self._followers:
            self._followers[language] = language.follower(self._corpus(language))
        return self._followers[language]

    def _corpus(self, language: Language) -> Corpus:
        if language not in self._corpora:
            # The config adds sinks and decorators.
            name = repr((language.name, self._project.settings.discovery))
            self._corpora[language] = Corpus(self._project, name, self._files.get(language, []))
        return self._corpora[language]

    @cached_property
    def _files(self) -> dict[Language, list[str]]:
        project = self._project
        # A later entry wins, so a suffix that gains a language of its own leaves the first.
        languages: FileTypes[Language] = FileTypes([_OTHER_CODE, *LANGUAGES], _OTHER_CODE)
        kinds: FileTypes[FileType] = languages
        walker = Walker(project.config, kinds, project.cache, lists_all=True)
        found = {*project.files, *self._neighbours.loose_files}
        for top in self._neighbours.trees:
            found.update(walker.walk(top).files)
        files: dict[Language, list[str]] = {}
        for path in sorted(found):
            if language := languages.get(path):
                files.setdefault(language, []).append(path)
        return files

    @cached_property
    def _neighbours(self) -> Neighbours:
        return neighbours_of(self._project)
