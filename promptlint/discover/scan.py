"""The byte scan: which files, and which places in them, are worth a parser's time."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from ahocorasick_rs import BytesAhoCorasick, Implementation

from promptlint.languages.data.triggers import DATA_TRIGGERS
from promptlint.languages.python.frameworks import frameworks
from promptlint.languages.python.prompt_triggers import PROMPT_TRIGGERS
from promptlint.languages.python.tool_triggers import TOOL_TRIGGERS
from promptlint.languages.triggers import Trigger
from promptlint.project.globs import Globs
from promptlint.project.project import Project
from promptlint.project.walk import DATA_SUFFIXES
from promptlint.recognize.framework import Framework

PROMPT_SUFFIXES = (".prompt", ".prompty")

# How far past its word a pattern may look. Without a limit, one endless word would take quadratic time.
REACH = 600

# An API's description has all the same words.
_SPECIFICATION = r"""operationid["']?\s*:"""

_DOCUMENT = re.compile(
    r"(?i)(?:readme|changelog|licen[sc]e|contributing|index|skill|claude|agents|gemini|requirements)\b"
)
_DOCUMENT_FOLDERS = frozenset({"doc", "docs", ".github", ".claude", ".cursor", "blog", "_posts"})
_TEMPLATE_FOLDERS = frozenset({"agent", "agents", "templates"})
_PROMPT_FILE = re.compile(r"(?i)prompt|persona(?!l)|instruction|(?<![a-z])system\.(?!py)")
_PROMPT_FOLDER = re.compile(r"(?i)(?:\w+[_-])?(?:prompts?|personas?|instructions)(?:[_-]\w+)?")


class Triggers:
    """Finds the words of many triggers in one pass, and tries each pattern only where its word stands."""

    def __init__(self, triggers: Iterable[Trigger]) -> None:
        by_word: dict[str, list[Trigger]] = {}
        for trigger in triggers:
            by_word.setdefault(trigger.word, []).append(trigger)
        self._triggers = list(by_word.values())
        self._matchers: dict[int, re.Pattern[bytes]] = {}
        self._words = BytesAhoCorasick([word.encode() for word in by_word], implementation=Implementation.DFA)

    def hits(self, lowered: bytes) -> Iterator[tuple[int, Trigger]]:
        matchers = self._matchers
        for word, start, end in self._words.find_matches_as_indexes(lowered, overlapping=True):
            if word not in matchers:
                matchers[word] = compiled("|".join(f"(?:{trigger.rest})" for trigger in self._triggers[word]))
            if matchers[word].match(lowered, end, end + REACH):
                for trigger in self._triggers[word]:
                    if compiled(trigger.rest).match(lowered, end, end + REACH) and _holds_any(trigger.beside, lowered):
                        yield start, trigger


class Scanner:
    def __init__(self, project: Project) -> None:
        discovery = project.settings.discovery
        self._root = project.root
        self._declared = Globs(project.root, discovery.prompt_files)
        keys = [Trigger(key.lower(), r"""["']?\s*[:=]""") for key in discovery.prompt_keys if key]
        decorators = [Trigger(name.rpartition(".")[2].lower() or "@", r"\b") for name in discovery.tool_decorators]
        calls = [trigger for entry in frameworks(discovery) for trigger in _call_triggers(entry)]
        python = (*PROMPT_TRIGGERS, *TOOL_TRIGGERS, *keys, *decorators, *calls)
        self._python = Triggers(python)
        self._primary = Triggers(trigger for trigger in python if not trigger.is_secondary)
        self._data = Triggers((*DATA_TRIGGERS, *keys))

    def wants_path(self, path: str) -> bool:
        """Whether a file is read for its name and place alone."""
        if path.lower().endswith(PROMPT_SUFFIXES) or self._declared.matches(path):
            return True
        *folders, name = path.removeprefix(self._root).split(os.sep)
        if name.lower().endswith((".py", *DATA_SUFFIXES)):
            return is_prompt_place(path, self._root)
        is_template = name.lower().endswith((".j2", ".jinja", ".jinja2")) or not _TEMPLATE_FOLDERS.isdisjoint(
            folders[-2:]
        )
        is_document = _DOCUMENT.match(name) or not _DOCUMENT_FOLDERS.isdisjoint(folders)
        return (is_template or is_prompt_place(path, self._root)) and not is_document

    def wants(self, path: str, lowered: bytes) -> bool:
        if path.lower().endswith(".py"):
            return any(self._primary.hits(lowered))
        if not path.lower().endswith(DATA_SUFFIXES):
            return False
        is_specification = compiled(_SPECIFICATION).search(lowered) and b"responses" in lowered
        return not is_specification and any(self._data.hits(lowered))

    def hits(self, lowered: bytes) -> Iterator[tuple[int, Trigger]]:
        """In Python source."""
        return self._python.hits(lowered)


def _call_triggers(entry: Framework) -> Iterator[Trigger]:
    """A call is a framework's if its keywords say so, or if the file imports the framework."""
    imports = tuple({f"{verb} {name.partition('.')[0]}": None for name in entry.modules for verb in ("import", "from")})
    calls = [(call, sink.requires) for sink in entry.sinks for call in sink.calls]
    for call, keywords in calls + [(call, None) for maker in entry.makers for call in maker.calls]:
        word = call.lower() + "("
        is_a_call = rf"(?<!\w.{{{len(word)}}})(?<!def .{{{len(word)}}})"
        if imports:
            yield Trigger(word, is_a_call, beside=imports)
        if keywords is not None:
            yield Trigger(word, is_a_call, rf"\*\*|{keywords[0]}=" if keywords else "")


@lru_cache(maxsize=32)
def _holds_any(words: tuple[str, ...], lowered: bytes) -> bool:
    return not words or any(word.encode() in lowered for word in words)


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def is_prompt_place(path: str, root: str) -> bool:
    """Whether the file or one of the two folders above it is named for prompts."""
    steps = path.removeprefix(os.path.dirname(root)).split(os.sep)
    return bool(_PROMPT_FILE.search(steps[-1])) or any(_PROMPT_FOLDER.fullmatch(step) for step in steps[-3:-1])
