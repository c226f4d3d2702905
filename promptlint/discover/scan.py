"""The byte scan: which files, and which places in them, are worth a parser's time.

It only chooses. A pattern here may match far too much, but whatever it passes over is never seen.
Patterns are matched against lower-cased bytes and start with a fixed word, which is what makes them quick.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from promptlint.discover.frameworks import frameworks
from promptlint.globs import Globs
from promptlint.project import Project
from promptlint.walk import DATA_SUFFIXES

_NOT_A_ROLE = (
    r"(?!\w+ing\b|not |about |now |currently |already |logged |signed |sure |free |allowed |able |authenticated )"
)
_PERSONAS = (
    rf"you(?: are|'re| will act as| act as) {_NOT_A_ROLE}",
    r"act as an? ",
    r"eres (?:una?|el|la) ",
)
PERSONA = "|".join((*_PERSONAS, r"your (?:role|job) is ", "你是"))

_ASSIGNED = r"""\w*["']?\]?\s*(?::[^=\n]{0,80})?\+?=(?!=)"""
_KEYED = r"""\w*["']\s*:"""


class Trigger(NamedTuple):
    pattern: str
    statement: str = ""
    """Must also match the statement's lower-cased text."""
    needs_text: bool = False
    """The statement must also hold a string of some length."""


_PYTHON = (
    Trigger(
        r"""system(?:["']\s*[,)}\n:]|\b(?<=\.system)|\s*=(?!=))""",
        r"""role|["']\s*,\s*[^"'\s]|["']\s*,\s*["'].{0,40} |system\s*=|"system":|'system':|message""",
    ),
    Trigger(r"""developer["']\s*[,}\n]""", "role|\\("),
    Trigger(
        rf"sys(?:tem)?_?(?:prompt|message|msg|instruction|template|content)(?:{_ASSIGNED}|{_KEYED}|\w*(?:\.\w+)?\()"
    ),
    Trigger(rf"system(?:{_ASSIGNED}|{_KEYED})", needs_text=True),
    Trigger(r"""role["']?\s*[:=]\s*(?:["']|[\w.]+\.)(?:user|human)\b"""),
    Trigger(r"""human(?:message\w*(?:\.\w+)?\(|["']\s*,)"""),
    Trigger(r"""user(?:(?:message|promptpart)\(|_prompt\s*=(?!=)|["']\s*,\s*\w*(?:prompt|template))"""),
    Trigger(rf"prompt(?:{_ASSIGNED}|{_KEYED})", needs_text=True),
    Trigger(
        r"prompt(?:template(?:\.\w+)?\(|\w*[,).])",
        r"\.(?:a?invoke|run|run_sync|a?stream|generate_content|from_template)\(|template\(",
    ),
    Trigger(r"prompt(?:lint: *(?:user-)?prompt\b)"),
    Trigger(rf"instruction(?:s?=|{_KEYED})"),
    Trigger(rf"instruction{_ASSIGNED}", needs_text=True),
    Trigger(r"instructions\n(?<=\.instructions\n)|system_prompt\n", "@"),
    Trigger(rf"backstory(?:{_ASSIGNED}|{_KEYED})"),
    *(Trigger(persona) for persona in (*_PERSONAS, r"your (?:role|job) is ", "你是", "\1\1")),
    Trigger(
        r"tool(?:s?=|s\"\s*:|\w*\s*[(\n]|\.from_)",
        r"\A@|\Aclass |tools?=|tools\"|tool(?:spec|def\w*|param|metadata)?(?:_plain)?\(|tool\.from_",
    ),
    Trigger(r"""description(?:["']\s*:|=)""", r"""\A@|parameters["'=]|input_?schema["'=]|["']function["']"""),
    Trigger(r"""schema(?<=[_t]schema)(?:["']\s*:|\s*(?::[^=\n]{0,80})?=(?!=))""", r"input_?schema|args_schema"),
    Trigger(r"""messages(?:["']\s*:|=)""", "model"),
    Trigger(r"mount\(|import_server\(", "mcp|server"),
)
_DATA = (
    r"""system\w*["']?\s*[:=]|system["']?\s*[,}\n]""",
    r"""prompt\w*["']?\s*[:=]""",
    r"""instructions?["']?\s*[:=]""",
    r"""backstory["']?\s*[:=]""",
    r"""input_?schema["']?\s*[:=]""",
    r"""parameters["']?\s*[:=]\s*(?:\{|\n\s*(?!-)\w|\*)""",
    r"""promptlint: *(?:user-)?prompt""",
    *_PERSONAS,
    "你是",
)
PROMPT_SUFFIXES = (".prompt", ".prompty")
_DOCUMENT = re.compile(
    r"(?:readme|changelog|licen[sc]e|contributing|index|skill|claude|agents|gemini|requirements)\b", re.I
)
_DOCUMENT_FOLDERS = frozenset({"doc", "docs", ".github", ".claude", ".cursor", "blog", "_posts"})
_PROMPT_PLACE = re.compile(r"prompt|persona|instruction|(?<![a-z])system(?![a-z])", re.I)


class Scanner:
    def __init__(self, project: Project) -> None:
        discovery = project.settings.discovery
        self._root = project.root
        self._declared = Globs(project.root, discovery.prompt_files)
        entries = frameworks(discovery)
        calls = {call for entry in entries for sink in entry.sinks for call in sink.calls}
        calls |= {call for entry in entries for maker in entry.makers for call in maker.calls}
        keys = tuple(Trigger(re.escape(key.lower()) + r"""["']?\s*[:=]""") for key in discovery.prompt_keys)
        decorators = (Trigger(re.escape(name.rpartition(".")[2].lower()) + r"\b") for name in discovery.tool_decorators)
        self._python = (*_PYTHON, *keys, *decorators)
        self._data = (*_DATA, *(key.pattern for key in keys))
        # A call can only be a framework's if the file, or the keywords that the scan looks for anyway, say so.
        self._calls = tuple(sorted(f"{call.lower()}(".encode() for call in calls if not call.lower().endswith("tool")))
        self._own_calls = tuple(f"{sink.call.rpartition('.')[2].lower()}(".encode() for sink in discovery.sinks)

    def wants_path(self, path: str) -> bool:
        """Whether a file is read for its name and place alone."""
        if path.lower().endswith(PROMPT_SUFFIXES) or self._declared.matches(path):
            return True
        *folders, name = path.removeprefix(self._root).split(os.sep)
        if name.lower().endswith((".py", *DATA_SUFFIXES)):
            return is_prompt_place(path, self._root)
        is_template = name.lower().endswith((".j2", ".jinja", ".jinja2")) or "agents" in folders[-2:]
        is_document = _DOCUMENT.match(name) or not _DOCUMENT_FOLDERS.isdisjoint(folders)
        return (is_template or is_prompt_place(path, self._root)) and not is_document

    def wants(self, path: str, lowered: bytes) -> bool:
        name = path.lower()
        if name.endswith(".py"):
            return any(self.hits(lowered))
        if name.endswith(DATA_SUFFIXES):
            return any(_compiled(pattern).search(lowered) for pattern in self._data)
        return False

    def hits(self, lowered: bytes) -> Iterator[tuple[int, Trigger]]:
        for trigger in self._python:
            for match in _compiled(trigger.pattern).finditer(lowered):
                yield match.start(), trigger
        is_about_models = _compiled("model|agent|mcp|tool|llm|messages").search(lowered)
        for call in self._calls if is_about_models else self._own_calls:
            offset = -1
            while (offset := lowered.find(call, offset + 1)) >= 0:
                yield offset, _ANYWHERE


_ANYWHERE = Trigger("")


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def is_prompt_place(path: str, root: str) -> bool:
    """Whether the file or one of the two folders above it is named for prompts."""
    steps = path.removeprefix(os.path.dirname(root)).split(os.sep)
    return bool(_PROMPT_PLACE.search(steps[-1])) or any(_PROMPT_FOLDER.fullmatch(step) for step in steps[-3:-1])


_PROMPT_FOLDER = re.compile(r"(?:\w+[_-])?(?:prompts?|personas?|instructions)(?:[_-]\w+)?", re.I)
