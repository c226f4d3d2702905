"""The byte scan: which files, and which places in them, are worth a parser's time."""

import os
import re
from collections.abc import Iterator
from functools import cache

from promptlint.discover.frameworks import frameworks
from promptlint.discover.frameworks.entry import Framework
from promptlint.discover.triggers import Trigger
from promptlint.discover.triggers.data import DATA_TRIGGERS
from promptlint.discover.triggers.prompts import PROMPT_TRIGGERS
from promptlint.discover.triggers.tools import TOOL_TRIGGERS
from promptlint.globs import Globs
from promptlint.project import Project
from promptlint.walk import DATA_SUFFIXES

PROMPT_SUFFIXES = (".prompt", ".prompty")

# An API's description has all the same words.
_SPECIFICATION = r"""operationid["']?\s*:"""

_DOCUMENT = re.compile(
    r"(?i)(?:readme|changelog|licen[sc]e|contributing|index|skill|claude|agents|gemini|requirements)\b"
)
_DOCUMENT_FOLDERS = frozenset({"doc", "docs", ".github", ".claude", ".cursor", "blog", "_posts"})
_TEMPLATE_FOLDERS = frozenset({"agent", "agents", "templates"})
_PROMPT_FILE = re.compile(r"(?i)prompt|persona(?!l)|instruction|(?<![a-z])system\.(?!py)")
_PROMPT_FOLDER = re.compile(r"(?i)(?:\w+[_-])?(?:prompts?|personas?|instructions)(?:[_-]\w+)?")
# Words that many triggers share.
_GATES = (b"sys", b"tool", b"message", b"complet", b"respons", b"model", b"schema", b"converse", b"agent", b"chat")


class Scanner:
    def __init__(self, project: Project) -> None:
        discovery = project.settings.discovery
        self._root = project.root
        self._declared = Globs(project.root, discovery.prompt_files)
        keys = [Trigger(key.lower(), r"""["']?\s*[:=]""") for key in discovery.prompt_keys]
        decorators = [Trigger(name.rpartition(".")[2].lower(), r"\b") for name in discovery.tool_decorators]
        entries = frameworks(discovery)
        untraced = [
            (call, sink.requires)
            for e in entries
            for sink in e.sinks
            if sink.requires is not None
            for call in sink.calls
        ]
        calls = [_call_trigger(call, keywords) for call, keywords in untraced]
        python = (*PROMPT_TRIGGERS, *TOOL_TRIGGERS, *keys, *decorators, *calls)
        self._python = _by_word(python)
        self._primary = _by_word(tuple(trigger for trigger in python if not trigger.is_secondary))
        self._data = _by_word((*DATA_TRIGGERS, *keys))
        # Any other call is a framework's only if the file imports that, or if a keyword above gives it away.
        self._imported: dict[bytes, list[Framework]] = {}
        for entry in entries:
            for module in entry.modules:
                self._imported.setdefault(module.partition(".")[0].encode(), []).append(entry)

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
            return any(self.hits(lowered, primary=True))
        if not path.lower().endswith(DATA_SUFFIXES):
            return False
        return any(_hits(self._data, lowered)) and not (
            compiled(_SPECIFICATION).search(lowered) and b"responses" in lowered
        )

    def hits(self, lowered: bytes, primary: bool = False) -> Iterator[tuple[int, Trigger]]:
        """In Python source."""
        yield from _hits(self._primary if primary else self._python, lowered)
        imported = {*compiled(r"import (\w+)").findall(lowered), *compiled(r"from (\w+)").findall(lowered)}
        for module in sorted(imported & self._imported.keys()):
            for entry in self._imported[module]:
                calls = [call for sink in entry.sinks for call in sink.calls]
                calls += [call for maker in entry.makers for call in maker.calls]
                yield from _hits(_by_word(tuple(_call_trigger(call, ()) for call in calls)), lowered)


def _call_trigger(call: str, keywords: tuple[str, ...]) -> Trigger:
    word = call.lower() + "("
    return Trigger(
        word, rf"(?<!\w{re.escape(word)})(?<!def {re.escape(word)})", rf"\*\*|{keywords[0]}=" if keywords else ""
    )


@cache
def _by_word(triggers: tuple[Trigger, ...]) -> dict[bytes, list[Trigger]]:
    """One quick search for a word then spares most files all the patterns that start with it."""
    grouped: dict[bytes, list[Trigger]] = {}
    for trigger in triggers:
        word = trigger.word.encode()
        grouped.setdefault(next((gate for gate in _GATES if gate in word), word), []).append(trigger)
    return grouped


def _hits(grouped: dict[bytes, list[Trigger]], lowered: bytes) -> Iterator[tuple[int, Trigger]]:
    for word, triggers in grouped.items():
        for trigger in triggers if word in lowered else ():
            for match in _pattern(trigger).finditer(lowered):
                yield match.start(), trigger


@cache
def _pattern(trigger: Trigger) -> re.Pattern[bytes]:
    return re.compile(re.escape(trigger.word.encode()) + trigger.rest.encode())


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def is_prompt_place(path: str, root: str) -> bool:
    """Whether the file or one of the two folders above it is named for prompts."""
    steps = path.removeprefix(os.path.dirname(root)).split(os.sep)
    return bool(_PROMPT_FILE.search(steps[-1])) or any(_PROMPT_FOLDER.fullmatch(step) for step in steps[-3:-1])
