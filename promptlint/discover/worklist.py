"""Reads the files that are worth it, then follows their leads until there are no new ones."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import closing

import msgspec

from promptlint.discover.first_pass import ScanContext, ScanResult, search, survey
from promptlint.discover.read_file import perform
from promptlint.discover.workers import Workers
from promptlint.project.cache import digest
from promptlint.project.files import Files
from promptlint.project.project import Progress
from promptlint.project.walk import DATA_SUFFIXES
from promptlint.recognize.facts import FieldFollowUp, FileFacts, FollowUp, Mention, WrapperFollowUp

MAX_ROUNDS = 5
# One adapter for each provider makes many leads that would all find the same callers.
MOST_ALIKE = 3
FILES_PER_WORKER = 600
TASKS_PER_WORKER = 20
# With this many files to read, there will be something to weigh.
MANY_TASKS = 100

Tasks = Mapping[str, tuple[FollowUp, ...]]
"""The files to read, each with the leads to read it for, or with none to read it on its own."""


class Surveys(msgspec.Struct):
    by_path: dict[str, ScanResult] = {}
    searched: set[Mention] = set()
    """What each survey's `mentions` has been searched for."""


class Worklist:
    def __init__(
        self, files: Files, settings_key: str, progress: Progress | None, prepare: Callable[[], object] | None = None
    ) -> None:
        self._files = files
        self._settings_key = settings_key
        self._progress = progress
        self._prepare = prepare
        self._workers = Workers(ScanContext(files), len(files.project.files))
        self._survey_table = files.project.cache.table("surveys", Surveys)
        self._sighting_table = files.project.cache.table("sightings", FileFacts)
        self.surveys = self._survey_table.get(settings_key) or Surveys()

    def run(self) -> list[FileFacts]:
        with closing(self._workers):
            self._survey()
            named = self._files.project.named_files
            found = self._perform(
                {path: () for path, each in self.surveys.by_path.items() if each.is_wanted or path in named}
            )
            everything = list(found)
            followed: dict[Hashable, set[FollowUp]] = {}
            for _ in range(MAX_ROUNDS):
                found = self._perform(self._tasks_for(_new_leads(found, followed)))
                everything += found
            return everything

    def _survey(self) -> None:
        files, old = self._files, self.surveys
        paths = files.project.files
        stale = [path for path in paths if path not in old.by_path or old.by_path[path].stamp != files.stamp(path)]
        if stale or len(paths) != len(old.by_path):
            inputs = dict.fromkeys(stale, tuple(sorted(old.searched)))
            known = old.by_path | self._workers.run(survey, inputs, FILES_PER_WORKER)
            self.surveys = Surveys({path: known[path] for path in paths}, old.searched)
            self._survey_table.put(self._settings_key, self.surveys)

    def _tasks_for(self, follow_ups: list[FollowUp]) -> Tasks:
        by_mention: dict[Mention, list[FollowUp]] = {}
        by_path: dict[str, dict[FollowUp, None]] = {}
        for follow_up in follow_ups:
            by_mention.setdefault(follow_up.mention, []).append(follow_up)
            if isinstance(follow_up, WrapperFollowUp):
                by_path.setdefault(follow_up.path, {})[follow_up] = None
        self._search(by_mention.keys() - self.surveys.searched)
        for path, each in self.surveys.by_path.items() if follow_ups else ():
            for mention in sorted(each.mentions):
                for follow_up in by_mention.get(mention, ()):
                    if path.lower().endswith(".py") or (isinstance(follow_up, FieldFollowUp) and not follow_up.owner):
                        by_path.setdefault(path, {})[follow_up] = None
        return {path: tuple(by_path[path]) for path in sorted(by_path) if path in self.surveys.by_path}

    def _search(self, mentions: set[Mention]) -> None:
        if mentions:
            paths = [path for path in self.surveys.by_path if path.lower().endswith((".py", *DATA_SUFFIXES))]
            inputs = dict.fromkeys(paths, tuple(sorted(mentions)))
            for path, found in self._workers.run(search, inputs, FILES_PER_WORKER).items():
                self.surveys.by_path[path].mentions += found
            self.surveys.searched |= mentions
            self._survey_table.put(self._settings_key, self.surveys)

    def _perform(self, tasks: Tasks) -> list[FileFacts]:
        files, table = self._files, self._sighting_table
        keys = {
            path: digest(
                self._settings_key, path, msgspec.msgpack.encode((follow_ups, path in files.project.named_files))
            )
            for path, follow_ups in tasks.items()
        }
        known = {path: each for path, key in keys.items() if (each := table.get(key)) and files.agree(each.consulted)}
        pending = {path: follow_ups for path, follow_ups in tasks.items() if path not in known}
        meanwhile = self._prepare if len(pending) >= MANY_TASKS else None
        for path, facts in self._workers.run(perform, pending, TASKS_PER_WORKER, self._progress, meanwhile).items():
            known[path] = table.put(keys[path], facts)
        return [known[path] for path in tasks]


def _new_leads(found: list[FileFacts], followed: dict[Hashable, set[FollowUp]]) -> list[FollowUp]:
    follow_ups = []
    # A wrapper that sends a request tells more about its callers than one that only builds a message.
    for follow_up in (
        follow_up for each in sorted(found, key=lambda each: not each.requests) for follow_up in each.follow_ups
    ):
        alike = followed.setdefault(follow_up.kind, set())
        if follow_up not in alike and len(alike) < MOST_ALIKE:
            alike.add(follow_up)
            follow_ups.append(follow_up)
    return follow_ups
