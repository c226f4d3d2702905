"""Starts a trace at a subject that is written in TypeScript, or at each place where TypeScript names its file."""

import os

from promptlint.languages.typescript.catalog import framework_of
from promptlint.languages.typescript.escape.dispatch import dispatch_of
from promptlint.languages.typescript.escape.flow import Flow, Mark, Program, Route
from promptlint.languages.typescript.escape.imports import follow_import, specifiers_in
from promptlint.languages.typescript.escape.trace import run
from promptlint.languages.typescript.frameworks import built_in
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import STRINGS, holder_of, walk
from promptlint.languages.uses import Follower, Steps, Subject, Use
from promptlint.model import Dispatch, Span
from promptlint.project.allowance import TooFarError
from promptlint.project.corpus import Corpus
from promptlint.values.types import TooLargeError


class ScriptFollower(Follower):
    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        self._program = Program(corpus)

    def uses(self, subject: Subject) -> list[Use]:
        file, flow = self._program.file(subject.span.path), Flow(self._program, subject)
        if file is None:
            return [Use("escapes", subject.span)]
        site = file.at(file.module.node_at(*file.source.offsets(subject.span)))
        if subject.kind == "item":
            flow.follow(site.at(holder_of(site.node)), (Mark.ITEM,))
        else:
            flow.follow(site, _last_step(subject))
        return self._finish(flow)

    def uses_of_file(self, subject: Subject, steps: Steps, names: set[str]) -> list[Use]:
        flow, (folder, name) = Flow(self._program, subject), os.path.split(subject.span.path)
        stem, suffix = os.path.splitext(name)
        keys: Route = tuple(step if isinstance(step, str) else Mark.ITEM for step in steps)
        route = (*keys, *(_last_step(subject) if subject.kind == "object" else ()))
        in_file: Route = (Mark.FILE, Mark.JSON, *route) if route else (Mark.FILE,)
        # `require` takes the path of a JSON file without its suffix.
        bare = [f"/{stem}{quote}" for quote in "'\""] if suffix == ".json" else []
        for file in self._program.mentioning(name, *bare):
            imported = {specifier.node for specifier in specifiers_in(file)}
            for site in _strings_with(file, name, *bare):
                if site.node in imported:
                    follow_import(flow, site, route)
                elif name in site.text:
                    flow.follow(site, in_file)
        # As in `readdirSync("tools")` and `tools/${name}.json`.
        guessing = {path for word in ("readdir", f"*{suffix}", f"}}{suffix}") for path in self.corpus.mentioning(word)}
        guessing &= set(self.corpus.mentioning(os.path.basename(folder)))
        for file in filter(None, map(self._program.file, sorted(guessing))):
            for site in _strings_with(file, os.path.basename(folder)):
                flow.follow(site, in_file)
        return self._finish(flow)

    def dispatch(self, call: Span) -> Dispatch | None:
        return dispatch_of(self._program, call)

    def imports_a_framework(self) -> bool:
        for package in sorted({package for entry in built_in() for package in entry.modules}):
            for file in self._program.mentioning(f'"{package}', f"'{package}"):
                if any(framework_of(specifier.text[1:-1]) for specifier in specifiers_in(file)):
                    return True
        return False

    def _finish(self, flow: Flow) -> list[Use]:
        try:
            run(flow)
        except (RecursionError, TooLargeError):
            flow.note(Use("escapes", flow.subject.span))
        except TooFarError:
            flow.note(Use("unfollowed", flow.subject.span))
        self._program.note_evaluated_files()
        return [*flow.uses, *flow.unread()]


def _last_step(subject: Subject) -> Route:
    return () if subject.kind == "text" else (subject.name if subject.kind == "key" else Mark.ANY,)


def _strings_with(file: Site, *words: str) -> list[Site]:
    strings = (file.at(node) for node in walk(file.node) if node.type in STRINGS)
    return [site for site in strings if any(word in site.text for word in words)]
