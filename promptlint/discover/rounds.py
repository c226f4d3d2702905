"""Reads the files that are worth it, then follows their leads until there are no new ones."""

from collections.abc import Hashable
from functools import partial

import msgspec

from promptlint.cache import digest
from promptlint.discover.files import Files
from promptlint.discover.scan import Scanner
from promptlint.discover.sightings import FieldLead, Lead, Mention, Sightings, WrapperLead
from promptlint.discover.survey import MentionFinder, Survey, survey
from promptlint.discover.tasks import Task, perform
from promptlint.discover.workers import run_all
from promptlint.project import Progress
from promptlint.walk import DATA_SUFFIXES

MAX_ROUNDS = 5
# One adapter for each provider makes many leads that would all find the same callers.
MOST_ALIKE = 3
FILES_PER_WORKER = 1000
TASKS_PER_WORKER = 40


class Surveys(msgspec.Struct):
    by_path: dict[str, Survey] = {}
    searched: set[Mention] = set()
    """What each survey's `mentions` has been searched for."""


class Rounds:
    def __init__(self, files: Files, settings_key: str, progress: Progress | None) -> None:
        self._files = files
        self._settings_key = settings_key
        self._progress = progress
        self._scanner = Scanner(files.project)
        self._survey_table = files.project.cache.table("surveys", Surveys)
        self._sighting_table = files.project.cache.table("sightings", Sightings)
        self.surveys = self._survey()

    def run(self) -> list[Sightings]:
        named = self._files.project.named_files
        found = self._perform(
            [Task(path) for path, each in self.surveys.by_path.items() if each.is_wanted or path in named]
        )
        everything = list(found)
        followed: dict[Hashable, set[Lead]] = {}
        for _ in range(MAX_ROUNDS):
            leads = []
            # A wrapper that sends a request tells more about its callers than one that only builds a message.
            for lead in (lead for each in sorted(found, key=lambda each: not each.requests) for lead in each.leads):
                alike = followed.setdefault(lead.kind, set())
                if lead not in alike and len(alike) < MOST_ALIKE:
                    alike.add(lead)
                    leads.append(lead)
            found = self._perform(self._tasks_for(leads))
            everything += found
        return everything

    def _survey(self) -> Surveys:
        files = self._files
        old = self._survey_table.get(self._settings_key) or Surveys()
        paths = files.project.files
        stale = [path for path in paths if path not in old.by_path or old.by_path[path].stamp != files.stamp(path)]
        if not stale and len(paths) == len(old.by_path):
            return old
        job = partial(survey, files=files, scanner=self._scanner, finder=MentionFinder(old.searched))
        known = old.by_path | dict(zip(stale, run_all(job, stale, FILES_PER_WORKER), strict=True))
        return self._survey_table.put(self._settings_key, Surveys({path: known[path] for path in paths}, old.searched))

    def _tasks_for(self, leads: list[Lead]) -> list[Task]:
        by_mention: dict[Mention, list[Lead]] = {}
        by_path: dict[str, dict[Lead, None]] = {}
        for lead in leads:
            by_mention.setdefault(lead.mention, []).append(lead)
            if isinstance(lead, WrapperLead):
                by_path.setdefault(lead.path, {})[lead] = None
        self._search(by_mention.keys() - self.surveys.searched)
        for path, each in self.surveys.by_path.items() if leads else ():
            for mention in sorted(each.mentions):
                for lead in by_mention.get(mention, ()):
                    if path.lower().endswith(".py") or (isinstance(lead, FieldLead) and not lead.owner):
                        by_path.setdefault(path, {})[lead] = None
        return [Task(path, tuple(by_path[path])) for path in sorted(by_path) if path in self.surveys.by_path]

    def _search(self, mentions: set[Mention]) -> None:
        if mentions:
            finder = MentionFinder(mentions)
            for path, each in self.surveys.by_path.items():
                if path.lower().endswith((".py", *DATA_SUFFIXES)):
                    each.mentions += finder.search_file(path, self._files)
            self.surveys.searched |= mentions
            self._survey_table.put(self._settings_key, self.surveys)

    def _perform(self, tasks: list[Task]) -> list[Sightings]:
        files = self._files
        keys = [
            digest(self._settings_key, msgspec.msgpack.encode((task, task.path in files.project.named_files)))
            for task in tasks
        ]
        results = {key: each for key in keys if (each := self._sighting_table.get(key)) and files.agree(each.consulted)}
        pending = {key: task for key, task in zip(keys, tasks, strict=True) if key not in results}
        job = partial(perform, files=files, scanner=self._scanner)
        for key, sightings in zip(pending, run_all(job, list(pending.values()), TASKS_PER_WORKER), strict=True):
            results[key] = self._sighting_table.put(key, sightings)
            if self._progress:
                self._progress(len(results), len(tasks))
        return [results[key] for key in keys]
