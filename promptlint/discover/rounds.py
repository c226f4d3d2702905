"""Reads the files that are worth it, then follows their leads until there are no new ones."""

from collections.abc import Iterable
from functools import partial

import msgspec

from promptlint.cache import digest
from promptlint.discover.files import Files
from promptlint.discover.scan import Scanner
from promptlint.discover.sightings import FieldLead, Lead, Sightings
from promptlint.discover.survey import Survey, mentions, survey
from promptlint.discover.tasks import Task, perform
from promptlint.discover.workers import run_all
from promptlint.project import Progress
from promptlint.walk import DATA_SUFFIXES

MAX_ROUNDS = 5
FILES_PER_WORKER = 1000
TASKS_PER_WORKER = 40


class Surveys(msgspec.Struct):
    by_path: dict[str, Survey] = {}
    names: set[str] = set()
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
        everything, followed = list(found), set[Lead]()
        for _ in range(MAX_ROUNDS):
            leads = [
                lead for lead in dict.fromkeys(lead for each in found for lead in each.leads) if lead not in followed
            ]
            followed.update(leads)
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
        job = partial(survey, files=files, scanner=self._scanner, names=old.names)
        known = old.by_path | dict(zip(stale, run_all(job, stale, FILES_PER_WORKER), strict=True))
        return self._survey_table.put(self._settings_key, Surveys({path: known[path] for path in paths}, old.names))

    def _tasks_for(self, leads: list[Lead]) -> list[Task]:
        by_path = self.surveys.by_path
        if new_names := sorted({lead.name for lead in leads} - self.surveys.names):
            paths = [path for path in by_path if path.lower().endswith((".py", *DATA_SUFFIXES))]
            job = partial(mentions, files=self._files, names=new_names)
            for path, names in zip(paths, run_all(job, paths, FILES_PER_WORKER), strict=True):
                by_path[path].mentions += names
            self.surveys.names.update(new_names)
            self._survey_table.put(self._settings_key, self.surveys)
        by_name: dict[str, list[Lead]] = {}
        for lead in leads:
            by_name.setdefault(lead.name, []).append(lead)
        tasks = [
            Task(path, tuple(lead for name in sorted(each.mentions) for lead in _for_file(path, by_name.get(name, ()))))
            for path, each in by_path.items()
            if each.mentions and leads
        ]
        return [task for task in tasks if task.leads]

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


def _for_file(path: str, leads: Iterable[Lead]) -> list[Lead]:
    if path.lower().endswith(".py"):
        return list(leads)
    return [lead for lead in leads if isinstance(lead, FieldLead) and not lead.owner]
