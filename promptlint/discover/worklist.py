"""Reads the files that are worth it, then reads for their follow-ups until there are no new ones."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import closing
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from promptlint.discover.read_file import read_file
from promptlint.discover.scan import Scanner, ScanResult
from promptlint.discover.workers import Workers
from promptlint.languages.mentions import Mention
from promptlint.languages.registry import LANGUAGES
from promptlint.project.cache import digest
from promptlint.project.project import Progress
from promptlint.project.source import size_of
from promptlint.project.stamps import FileStamps
from promptlint.recognize.facts import FileFacts, FollowUp, WrapperFollowUp

MAX_ROUNDS = 5
# One adapter for each provider makes many follow-ups that would all find the same callers.
MAX_OF_A_KIND = 3
MAX_OF_A_NAME = 16
# A method that more files define converts between APIs, and is not called with prompts.
MAX_ADAPTERS = 12
# A wrapper whose name stands in more files is a general-purpose API: only callers that hold prompts are read.
MAX_CALLING_FILES = 30
# So many callers mean a library of layered APIs, where only direct callers are read.
MAX_FILES_IN_A_ROUND = 200
# Roughly, to read a file that is full of tools.
SECONDS_PER_BYTE = 2e-6

Tasks = Mapping[str, tuple[FollowUp, ...]]
"""The files to read, each with the follow-ups to read it for, or with none to read it on its own."""


class _ProjectScan(msgspec.Struct):
    by_path: dict[str, ScanResult] = {}
    searched: dict[str, set[Mention]] = {}
    """By language, the mentions that its files have been searched for."""
    by_word: dict[str, list[str]] = {}
    """As `FileStamps.by_word`."""


class WorklistResult(NamedTuple):
    facts: list[FileFacts]
    scans: Mapping[str, ScanResult]


class Worklist:
    def __init__(self, stamps: FileStamps, settings_key: str, progress: Progress | None) -> None:
        self._stamps = stamps
        self._project = project = stamps.project
        self._settings_key = settings_key
        self._progress = progress
        self._workers = Workers(Scanner(stamps), len(project.files), is_alone=project.is_read_alone)
        self._scan_table = project.cache.table("scans", _ProjectScan)
        self._facts_table = project.cache.table("facts", FileFacts)

    def run(self, on_libraries: Callable[[set[str]], None] | None = None) -> WorklistResult:
        with closing(self._workers):
            scan, named = self._scan(), self._project.named_files
            if on_libraries:
                on_libraries({file.library for file in scan.by_path.values() if file.library})
            latest = self._read({path: () for path, file in scan.by_path.items() if file.is_wanted or path in named})
            all_facts = list(latest)
            followed: dict[Hashable, set[FollowUp]] = {}
            for _ in range(MAX_ROUNDS):
                follow_ups = _new_follow_ups(latest, followed)
                if not follow_ups:
                    break
                latest = self._read(self._tasks_for(follow_ups, scan))
                all_facts += latest
            for by_word in self._workers.ask_the_others(Scanner.files_by_word):
                self._stamps.by_word |= by_word
            if not self._stamps.by_word.keys() <= scan.by_word.keys():
                scan.by_word |= self._stamps.by_word
                self._scan_table.put(self._settings_key, scan)
            return WorklistResult(all_facts, scan.by_path)

    def _scan(self) -> _ProjectScan:
        """Scans the files that changed since the cached scan."""
        old = self._scan_table.get(self._settings_key) or _ProjectScan()
        paths, stamp = self._project.files, self._stamps.stamp
        stale = [path for path in paths if path not in old.by_path or old.by_path[path].stamp != stamp(path)]
        self._stamps.recall(old.by_word, stale)
        if not stale and len(paths) == len(old.by_path):
            return old
        searched = {name: tuple(sorted(mentions)) for name, mentions in old.searched.items()}
        inputs = {path: searched.get(LANGUAGES.read_as(path).name, ()) for path in stale}
        known = old.by_path | self._workers.run(Scanner.scan, inputs)
        scan = _ProjectScan({path: known[path] for path in paths}, old.searched)
        return self._scan_table.put(self._settings_key, scan)

    def _tasks_for(self, follow_ups: list[FollowUp], scan: _ProjectScan) -> Tasks:
        by_language: dict[str, dict[Mention, list[FollowUp]]] = {language.name: {} for language in LANGUAGES}
        by_path: dict[str, dict[FollowUp, None]] = {}
        for follow_up in follow_ups:
            languages = list(LANGUAGES)
            if isinstance(follow_up, WrapperFollowUp):
                # A function is called from its own file, or from another in its language.
                by_path.setdefault(follow_up.path, {})[follow_up] = None
                languages = [LANGUAGES.read_as(follow_up.path)]
            for language in languages:
                if mention := language.mention_of(follow_up):
                    by_language[language.name].setdefault(mention, []).append(follow_up)
        self._search({name: set(by_mention) for name, by_mention in by_language.items()}, scan)
        counts = Counter(mention for file in scan.by_path.values() for mention in file.mentions)
        for path, file in scan.by_path.items():
            for mention in sorted(file.mentions):
                for follow_up in by_language[LANGUAGES.read_as(path).name].get(mention, ()):
                    if not isinstance(follow_up, WrapperFollowUp) or counts[mention] <= MAX_CALLING_FILES:
                        by_path.setdefault(path, {})[follow_up] = None
                    elif file.is_wanted:
                        by_path.setdefault(path, {})[_without_chain(follow_up)] = None
        tasks = {path: tuple(by_path[path]) for path in sorted(by_path) if path in scan.by_path}
        if len(tasks) > MAX_FILES_IN_A_ROUND:
            return {path: tuple(dict.fromkeys(map(_without_chain, own))) for path, own in tasks.items()}
        return tasks

    def _search(self, wanted: dict[str, set[Mention]], scan: _ProjectScan) -> None:
        """Extends the scan to the mentions, by language, that it has not looked for yet."""
        new = {name: tuple(sorted(mentions - scan.searched.get(name, set()))) for name, mentions in wanted.items()}
        if not any(new.values()):
            return
        inputs = {path: mentions for path in scan.by_path if (mentions := new[LANGUAGES.read_as(path).name])}
        for path, found in self._workers.run(Scanner.find_mentions, inputs).items():
            scan.by_path[path].mentions += found
        for name, mentions in new.items():
            scan.searched.setdefault(name, set()).update(mentions)
        self._scan_table.put(self._settings_key, scan)

    def _read(self, tasks: Tasks) -> list[FileFacts]:
        table, named = self._facts_table, self._project.named_files
        keys = {
            path: digest(self._settings_key, path, msgspec.msgpack.encode((follow_ups, path in named)))
            for path, follow_ups in tasks.items()
        }
        known = {
            path: facts
            for path, key in keys.items()
            if (facts := table.get(key)) and self._stamps.agree(facts.consulted)
        }
        pending = {path: follow_ups for path, follow_ups in tasks.items() if path not in known}
        expected = {path: size_of(path) * SECONDS_PER_BYTE for path in pending}
        for path, facts in self._workers.run(read_file, pending, self._progress, expected).items():
            known[path] = table.put(keys[path], facts)
        return [known[path] for path in tasks]


def _without_chain(follow_up: FollowUp) -> FollowUp:
    return replace(follow_up, may_chain=False) if isinstance(follow_up, WrapperFollowUp) else follow_up


def _has_shorter_way(wrapper: WrapperFollowUp, followed: Iterable[FollowUp]) -> bool:
    """Whether its callers were read already, as they are for a function that retries itself or can also stream."""
    return any(
        isinstance(other, WrapperFollowUp)
        and (other.path, other.function) == (wrapper.path, wrapper.function)
        and other.depth < wrapper.depth
        and other.is_sent
        and other.may_chain >= wrapper.may_chain
        and set(other.parameters) >= set(wrapper.parameters)
        for other in followed
    )


def _new_follow_ups(latest: list[FileFacts], followed: dict[Hashable, set[FollowUp]]) -> list[FollowUp]:
    """Those not yet in `followed`, to which they are added."""
    new = []
    defined_in = Counter(
        name
        for name, _ in {
            (one.name, one.path) for facts in latest for one in facts.follow_ups if isinstance(one, WrapperFollowUp)
        }
    )
    # A wrapper that sends a request tells more about its callers than one that only builds a message.
    for facts in sorted(latest, key=lambda facts: not facts.requests):
        for follow_up in facts.follow_ups:
            if isinstance(follow_up, WrapperFollowUp) and _has_shorter_way(follow_up, followed.get(follow_up.name, ())):
                continue
            if isinstance(follow_up, WrapperFollowUp) and defined_in[follow_up.name] > MAX_ADAPTERS:
                followed.setdefault((follow_up.name, "adapter"), set())
            if (follow_up.name, "adapter") in followed:
                continue
            alike = followed.setdefault(follow_up.kind, set())
            namesakes = followed.setdefault(follow_up.name, set())
            if follow_up not in alike and len(alike) < MAX_OF_A_KIND and len(namesakes) < MAX_OF_A_NAME:
                alike.add(follow_up)
                namesakes.add(follow_up)
                new.append(follow_up)
    return new
