"""The byte scan: which files, and which places in them, are worth a parser's time.

It only chooses. A pattern here may match too much, but whatever it passes over is never seen.
Patterns are matched against lower-cased bytes and start with a fixed word, which is what makes them quick.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from promptlint.discover.frameworks import frameworks
from promptlint.discover.frameworks.entry import Framework
from promptlint.globs import Globs
from promptlint.project import Project
from promptlint.walk import DATA_SUFFIXES

PROMPT_SUFFIXES = (".prompt", ".prompty")

_NOT_A_ROLE = r"(?!\w+ing\b|\w+ed (?:to|in|as)\b|(?:not|about|now|currently|already|sure|free|able|on|in|out)\b)"
_PERSONAS = {
    "you": rf"(?:(?: are|'re| will act as| act as) {_NOT_A_ROLE}|r (?:role|job) is )",
    "act as ": "an? ",
    "eres ": "(?:una?|el|la) ",
    "你是": r"[^\"'\n]{12}",
}
PERSONA = "|".join(word + rest for word, rest in _PERSONAS.items())

_GETS = r"""(?:["']\s*:|(?:["']\])?\s*(?::[^=\n]{0,80})?\+?=(?!=))"""
# The value starts with a string of some length, perhaps inside a few calls, brackets or fallbacks.
# The value starts with a string of some length, perhaps inside a few calls, brackets or fallbacks.
_GETS_TEXT = (
    rf"""\w*{_GETS}[\s(\[]*+(?:[^\n"']{{0,60}}?|[^\n]{{0,60}}(?:\.join\(| or |["'],))[\s(\[]*+"""
    r"""[rfu]{0,2}(?:"{3}|'{3}|"[^"\n]{20}|'[^'\n]{20}|["'][^\n]*["'],?\n\s*f?["'])"""
)
_ROLE_IS = r"""["']?\s*[:=]\s*(?:["']|[\w.]+\.)"""
_SOME_TEXT = r"""(?:"{3}|'{3}|"[^"\n]{40}|'[^'\n]{40})"""
_PROMPT_OR_TEXT = rf"(?i)prompt|template|instruction|{_SOME_TEXT}"
_NAMES_A_TOOL = r"""name(?:["']\s*:|=)\s*(?:f?["']|_?[A-Z]|self\.|cls\.)"""
_NOT_PASSED_ON = r"(?!\s*(?:none|system|instructions?)\s*[,)}\n])"


class Trigger(NamedTuple):
    word: str
    rest: str
    statement: str = ""
    """Must also match the text of the statement, in its own letter case."""
    function: str = ""
    """Must also match the text of the function, or module, around it."""
    is_secondary: bool = False
    """Too common to open a file for; it counts in a file that another trigger has opened."""


_PYTHON = (
    # Messages.
    Trigger("role", rf"""(?:{_ROLE_IS}(?:system|developer)\b|["']?\s*[:=]\s*[\w.]*system\w*,|{_ROLE_IS}\w+["'] if )"""),
    Trigger(
        "role",
        rf"""{_ROLE_IS}(?:user|human)["']?,\s*["']?content["']?\s*[:=]\s*[^\n]{{0,60}}?(?:prompt|template|instruction|{_SOME_TEXT})""",
    ),
    Trigger("role", rf"{_ROLE_IS}(?:user|human)\b", _PROMPT_OR_TEXT, is_secondary=True),
    Trigger(
        "role", rf"{_ROLE_IS}(?:user|human)\b", function=r"""(?i)role\W+(?:\w+\.)?system\b|system=""", is_secondary=True
    ),
    Trigger(
        "system",
        r"""["'],(?<=[( ]["']system["'],)\s*(?:\w*(?:prompt|system|instr)|[rf]*["'][^\n"']* |["']{3})""",
        r"""\(\s*["']system["'],""",
    ),
    Trigger("system", r"\s*,(?<=role\.system,)"),
    Trigger("system", r"(?:message|promptpart|messageprompttemplate\.from_template)\("),
    Trigger("human", r"""(?:message\w*(?:\.\w+)?\(|["']\s*,)"""),
    Trigger("user", r"""(?:(?:message|promptpart)\(|_prompt=|["']\s*,\s*\w*(?:prompt|template))""", _PROMPT_OR_TEXT),
    *(
        Trigger(
            f"{method}(",
            r"""\s*(?:\w+,\s*)?(?:\w+=)?(?:[\w.]*(?:prompt|template|instruction)|[rf]*["'])""",
            r"(?i)llm|model|agent|chain|chat|runner|template",
        )
        for method in ("invoke", ".run", "run_sync", "stream", "generate_content", "from_template")
    ),
    # Keywords and keys that take a prompt, and names that are given some text.
    Trigger(
        "sys",
        r"""(?:tem)?_?(?:prompt|message|msg|instruction|template|content)s?(?:_template|_suffix|_prefix)?(?:=|["']\s*:)(?!\s*(?:none|true|false))""",
    ),
    Trigger(
        "sys",
        r"(?:tem)?_?(?:prompt|instruction)s?\w*\s*(?::[^=\n]{0,80})?\+?=\s*\(?\s*[\w.]*(?:prompt|template|load|read|path)",
    ),
    Trigger("sys", rf"(?:tem|_){_GETS_TEXT}", _SOME_TEXT + r"""|["'],?\n\s*f?["']"""),
    Trigger(
        "system",
        rf"""(?:=(?<![\w.]system=)|["']\s*:){_NOT_PASSED_ON}""",
        r"(?i)model|llm|messages|tools|prompt|user|agent|chat",
    ),
    Trigger("prompt", _GETS_TEXT, r"""["'][^"'\n]+ [^"'\n]+ [^"'\n]+ |"{3}|'{3}"""),
    Trigger("prompt", r"lint: *(?:user-)?prompt\b"),
    Trigger("instruction", rf"""s?(?:=|["']\s*:){_NOT_PASSED_ON}""", r"(?i)model|llm|tools|agent|assistant|mcp|chat"),
    Trigger("instruction", _GETS_TEXT),
    Trigger("backstory", _GETS),
    *(Trigger(word, rf"""\s*=[\s(]*f?{_SOME_TEXT}""") for word in ("role", "persona", "preamble")),
    *(Trigger(word, rest) for word, rest in _PERSONAS.items()),
    # Tools and their servers.
    Trigger(
        "@",
        r"[\w.]*(?:tool\b|tool_plain|system_prompt|instructions\b|(?:function|action|register|skill|command|capability)\([^@]{0,300}?desc)",
    ),
    Trigger("class ", r"\w*(?:tool\b|\([\w.,\s\[\]]*tool\b)"),
    Trigger("args_schema", _GETS),
    Trigger("tool", r"""s=\[\s*[a-z_][\w.]*\s*[,\]]"""),
    Trigger(
        "tool",
        r"(?:_plain|spec|def|definition|schema|param|info|metadata|\.from_\w+)?\(\s*[\w\"']",
        r"""(?:\b|add_|register_)[Tt]ool(?:_plain)?\((?:[\w.]+\)|(?:fn|func|function)=)|Tool\.from_|description=|[Tt]ool\w*\(\s*["']""",
    ),
    Trigger("parameters", r"""(?:_json_schema)?(?:["']\s*:|=)""", _NAMES_A_TOOL),
    Trigger("input", r"""_?schema(?:["']\s*:|=)""", _NAMES_A_TOOL),
    Trigger("function", r"""["']\s*[:,]\s*\{?\s*["']name["']\s*:\s*["']""", "description"),
    Trigger("mount(", "", "(?i)mcp|server"),
    # Request bodies.
    Trigger("messages", r"""["']\s*:""", "model|anthropic_version", r"""["'](?:system|tools)["']""", is_secondary=True),
    Trigger("tool", r"""s["']\s*:\s*(?:\[\s*\w|\w+_tools|tools\b|tool_)""", r"""["']model["']"""),
)

# After a key: a block of text, a list, an anchor or alias, or a line of several words.
_TEXT_FOLLOWS = r"""\w*["']?[ \t]*[:=]\s*(?:[|>&*\[-]|"{3}|'{3}|(?:[^\s{]{1,40} ){2}|["']?[\x80-\xff]{9})"""
_DATA = (
    *(Trigger(word, _TEXT_FOLLOWS) for word in ("system", "prompt", "instruction", "backstory", "persona", "preamble")),
    Trigger("role", r"""["']?\s*[:=]\s*["']?(?:system|developer)\b"""),
    Trigger("input", r"""_?schema["']?\s*(?:[:=]\s*[{*&a-z]|\])"""),
    Trigger("parameters", r"""["']?\s*(?:[:=]\s*(?:\{|\n\s*\w|[*&])|(?<=\.parameters)\])"""),
    Trigger("prompt", r"lint: *(?:user-)?prompt"),
    *(Trigger(word, rest) for word, rest in _PERSONAS.items()),
)
# An API's description has all the same words.
_SPECIFICATION = r"""operationid["']?\s*:"""

_DOCUMENT = re.compile(
    r"(?i)(?:readme|changelog|licen[sc]e|contributing|index|skill|claude|agents|gemini|requirements)\b"
)
_DOCUMENT_FOLDERS = frozenset({"doc", "docs", ".github", ".claude", ".cursor", "blog", "_posts"})
_PROMPT_FILE = re.compile(r"(?i)prompt|persona(?!l)|instruction|(?<![a-z])system\.(?!py)")
_PROMPT_FOLDER = re.compile(r"(?i)(?:\w+[_-])?(?:prompts?|personas?|instructions)(?:[_-]\w+)?")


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
        self._python = _by_word((*_PYTHON, *keys, *decorators, *calls))
        self._primary = _by_word(
            (*(trigger for trigger in _PYTHON if not trigger.is_secondary), *keys, *decorators, *calls)
        )
        self._data = _by_word((*_DATA, *keys))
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
        is_template = name.lower().endswith((".j2", ".jinja", ".jinja2")) or "agents" in folders[-2:]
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


_GATES = (b"sys", b"tool", b"message", b"complet", b"respons", b"model", b"schema", b"converse", b"agent", b"chat")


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
