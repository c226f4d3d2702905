"""The heuristics that all languages share: what a text is by its name, place and wording, when no flow shows it."""

import re
from typing import NamedTuple

from promptlint.model import Evidence, Role
from promptlint.recognize.personas import PERSONA
from promptlint.values.types import Location

# Whole keywords and keys that mean "system prompt" wherever they stand.
SYSTEM_NAME = re.compile(
    r"(?!(?:supports?|skip|use|has|is|include|enable|preserve|merge)_)"
    r"(?:\w*_)?(?:system|sys|developer)_?(?:prompt|message|msg|instruction)s?(?:_?"
    r"(?:template|text|str|suffix|prefix|additions?|sections?|fragments?))?"
    r"|system_?(?:template|content)",
    re.I,
)
USER_NAME = re.compile(r"(?:\w*_)?(?:user|human)_?(?:prompt|message|msg|template)(?:_?template)?", re.I)

# Names that many unrelated things have, so that reading one says nothing about the others.
_COMMON_NAMES = frozenset(
    [
        "body",
        "code",
        "content",
        "context",
        "data",
        "default",
        "description",
        "details",
        "error",
        "format",
        "goal",
        "id",
        "input",
        "instruction",
        "instructions",
        "item",
        "key",
        "label",
        "message",
        "messages",
        "msg",
        "name",
        "output",
        "prefix",
        "prompt",
        "prompts",
        "query",
        "question",
        "reason",
        "response",
        "result",
        "role",
        "source",
        "summary",
        "suffix",
        "system",
        "task",
        "template",
        "text",
        "title",
        "type",
        "url",
        "user",
        "value",
    ]
)

_PROMPT_WORDS = frozenset(["prompt", "prompts", "instruction", "instructions", "persona", "preamble", "backstory"])
_WEAK_PROMPT_WORDS = frozenset(
    ["template", "role", "guidelines", "rules", "message", "msg", "content", "text", "reminder"]
)
_USER_WORDS = frozenset(["user", "human", "question", "reply", "input"])
_OTHER_WORDS = frozenset(
    ["description", "desc", "help", "doc", "docs", "error", "warning", "usage", "example", "examples", "sample", "test"]
) | {"placeholder", "tooltip"}

_OPENING = re.compile(rf"(?:\A|\n)[\W\d_]*(?:(?:role|persona|identity|system)\W+)?(?:{PERSONA})", re.I)
_ADDRESS = re.compile(r"\s*You (?!are|have|can|must|need|should|will|may|did|were|asked)[a-z]+ ")
_ORDERS = re.compile(
    r"\b(?:you (?:must|should|will|are|have|can|may)|your (?:task|job|goal|role|response|answer|output)|do not|don't"
    r"|never|always|respond|answer|reply|return|output|summari[sz]e|analy[sz]e|extract|generate|classify|provide|write"
    r"|follow|use|ensure|given|be|keep|help|translate|rewrite|evaluate|decide|determine|identify|explain|describe"
    r"|create|convert|review|rate|only|make sure|debes|responde|eres|nunca|siempre)\b|你|请"
)
_CODE = re.compile(
    r"\s*(?:SELECT\s|INSERT\s|UPDATE\s\w+\sSET|CREATE\s|MATCH\s*\(|<!(?i:doctype)|<html"
    r"|<\?xml|#!|import \w+\n|[\[{]\s*\")"
)
_MARK = r"\s*promptlint: *(user-)?prompt\b"
_NOTICE = re.compile(
    r"\W*(?:error|invalid|failed|cannot|could not|unknown|warning|usage|no \w+ (?:found|with))\b", re.I
)
_INPUT = re.compile(
    r"\{\s*\w*(?:query|question|input|text|content|messages|task|request|code|statements|history)\w*\s*\}"
)
_PROMPT_LIKE = re.compile(r"prompt|template|instruction|_messages?$|_prefix|_reply", re.I)
_WORD = re.compile(r"[^\W\d_]{2,}")
_IDEOGRAPH = re.compile("[\u3040-\u9fff]")


class Verdict(NamedTuple):
    role: Role
    evidence: Evidence
    reason: str


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_distinctive(name: str) -> bool:
    """Whether two attributes or keys of this name, anywhere in a project, are likely to be the same thing."""
    return name.strip("_").lower() not in _COMMON_NAMES and ("_" in name.strip("_") or len(name) > 8)


def may_name_a_prompt(name: str) -> bool:
    return _PROMPT_LIKE.search(name) is not None


def is_prose(text: str, at_least: int = 4) -> bool:
    sample = text[:2000]
    if not sample.isascii() and len(_IDEOGRAPH.findall(sample)) >= 2 * at_least:
        return True
    has_words = len(sample.split(maxsplit=at_least)) >= at_least and len(_WORD.split(sample, at_least)) > at_least
    return has_words and not _CODE.match(sample)


def gives_instructions(text: str) -> bool:
    """Agents also use the system role for notices, such as "Stopped: too many steps". Those are no prompts."""
    if _NOTICE.match(text):
        return False
    orders = count_imperatives(text)
    # A notice is usually about some run-time value, and short.
    is_fixed = "{}" not in text and is_prose(text, 6)
    return is_fixed or len(text) >= 300 or orders >= (1 if len(text) < 120 else 2) or _OPENING.search(text) is not None


def addresses_a_model(name: str, text: str) -> bool:
    """For a project with no other sign of one, where a "system message" may well be a notice for people."""
    is_named_so = not _PROMPT_WORDS.isdisjoint(words_in(name))
    return is_named_so or bool(_OPENING.search(text) or _ADDRESS.match(text)) or count_imperatives(text) >= 3


def count_imperatives(text: str) -> int:
    return len(set(_ORDERS.findall(text[:4000].lower())))


def classify_text(
    name: str, text: str, *, in_prompt_place: bool, is_local: bool = False, has_inputs: bool = False
) -> Verdict | None:
    """`in_prompt_place`: its file, folder or class is named for prompts.

    `is_local`: it stands in a function. `has_inputs`: it is built there around run-time values.
    """
    if not is_prose(text):
        return None
    has_persona = bool(_OPENING.search(text[:300]) or (in_prompt_place and _ADDRESS.match(text)))
    if _names_something_else(name, has_persona):
        return None
    words, imperatives = set(words_in(name)), count_imperatives(text)
    if words & {"system", "sys"} and not words & _USER_WORDS:
        is_plain = words & {"prompt", "prompts", "instruction", "instructions"} or (
            SYSTEM_NAME.fullmatch(name) and len(text) >= 150
        )
        is_likely = words & _WEAK_PROMPT_WORDS or words_in(name)[-1] == "system" or in_prompt_place
        if (is_plain and (imperatives or len(text) >= 100)) or (
            is_likely and (has_persona or imperatives >= (1 if in_prompt_place else 2))
        ):
            return Verdict("system", "name", "named a system prompt")
    is_named = bool(words & _PROMPT_WORDS)
    if words & _USER_WORDS and not has_persona:
        return Verdict("user", "name", "named a user prompt") if is_named and imperatives else None
    is_placed = is_named or in_prompt_place or bool(words & _WEAK_PROMPT_WORDS)
    if has_persona and (len(text) >= 40 if is_named else imperatives >= (2 if is_placed else 3)):
        if has_inputs or _INPUT.search(text):
            return Verdict("user", "wording", "gives the model a role, but is built around each call's input")
        return Verdict("system", "wording", "opens by giving the model a role")
    if words_in(name)[-1:] in (["role"], ["persona"], ["preamble"]) and imperatives and len(text) >= 100:
        return Verdict("system", "wording", "named for the model's role, and gives it orders")
    is_long = imperatives >= 3 and len(text) >= 200
    outer_words = (*words_in(name)[:1], *words_in(name)[-1:])
    if "instructions" in outer_words and is_long and not (is_local or _INPUT.search(text)):
        return Verdict("system", "wording", "named as standing instructions")
    if is_named and is_long:
        return Verdict("user", "wording", "named a prompt, but nothing shows that it is a system prompt")
    return None


def _names_something_else(name: str, has_persona: bool) -> bool:
    """`PROMPT_HELP` is about a prompt. `SYSTEM_PROMPT_HELP_DESK` is one, if it reads like one."""
    words = words_in(name)
    if _OTHER_WORDS.isdisjoint(words) or SYSTEM_NAME.fullmatch(name):
        return False
    return not has_persona or _PROMPT_WORDS.isdisjoint(words) or not {"example", "examples", "sample"}.isdisjoint(words)


def marked_role(location: Location, comment_start: str) -> Role | None:
    """What a `promptlint: prompt` comment says: on the line above a text, on its first, or after its end."""
    span, lines = location.span, location.source.lines
    above = lines[span.line - 2] if span.line > 1 and lines[span.line - 2].lstrip().startswith(comment_start) else ""
    mark = re.search(
        re.escape(comment_start) + _MARK, "\n".join((above, lines[span.line - 1], lines[span.end_line - 1]))
    )
    return mark and ("user" if mark[1] else "system")
