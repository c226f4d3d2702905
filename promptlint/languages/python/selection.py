"""Picks the statements of a Python file that the scan's hits, or the follow-ups from other files, fall in."""

import re

from promptlint.languages.python.mentions import mention_of
from promptlint.languages.python.outline import Outline, Statement, per_statement
from promptlint.languages.trigger_search import TriggerSearch
from promptlint.languages.triggers import Trigger
from promptlint.recognize.facts import FieldFollowUp
from promptlint.text.strings import offsets_of

# A function with more is a general-purpose API, whose callers pass prompts by keywords that we know.
MAX_WRAPPER_PARAMETERS = 12

_FOR_PEOPLE = re.compile(
    r"(?:print|[\w.]*(?:\([\w.]*\))?\.(?:debug|info|warning|warn|error|exception|echo|print|std\w+\.write))\("
)
# As in `print(model.invoke(prompt))`.
_DOES_WORK = re.compile(r"=|\*\*|\.(?!format\(|join\(|get\()\w+\(")
_PASSED_ON = re.compile(r"\b(\w+)=\1\b")
_OWN_NAMES = re.compile("PROMPT|SYSTEM|INSTRUCTION|TOOL")
_WORDS = re.compile(r"\w \w|[^\0-\x7f]{4}")
_LONG = 6000
_SOME_TEXT = re.compile(r'"~{24}')


def triggered_statements(outline: Outline, triggers: TriggerSearch, in_prompt_place: bool) -> list[Statement]:
    data = outline.source.text.encode(errors="replace").lower()
    is_ascii = outline.source.text.isascii()
    chosen: dict[Statement, None] = {}
    tried: set[tuple[Statement, Trigger]] = set()
    byte_offset = offset = 0
    for hit, trigger in sorted(triggers.hits(data)):
        offset += hit - byte_offset if is_ascii else len(data[byte_offset:hit].decode(errors="replace"))
        byte_offset = hit
        if outline.code[offset] == " ":
            # Of comments, only our own marker counts. It may stand on the line above or after the statement.
            if data.startswith(b"promptlint:", hit):
                chosen |= dict.fromkeys(_beside(outline, offset))
            continue
        statement = outline.statement_at(offset)
        if statement is None or statement in chosen or (statement, trigger) in tried or statement.is_bare_string:
            continue
        tried.add((statement, trigger))
        if _fits(trigger, statement):
            # A schema that is an attribute makes its class worth a look.
            is_setting = statement.scope.keyword == "class" and statement.code.startswith(("args_schema", "parameters"))
            chosen |= dict.fromkeys([statement, statement.scope] if is_setting else [statement])
    if in_prompt_place:
        chosen |= dict.fromkeys(statements_with_text(outline))
    wanted = {statement.decorated for statement in chosen if not _is_not_worth_parsing(statement)}
    return sorted(wanted, key=lambda statement: statement.start)


def speaks_to_people(statement: Statement) -> bool:
    shown = _FOR_PEOPLE.match(statement.code)
    return statement.keyword == "raise" or bool(shown and not _DOES_WORK.search(statement.code, shown.end()))


def is_shown_to_people(statement: Statement) -> bool:
    """Its own strings are, whatever else it may do."""
    return statement.keyword == "raise" or _FOR_PEOPLE.match(statement.code) is not None


def _is_not_worth_parsing(statement: Statement) -> bool:
    """It speaks to people, has no words, or hands a general-purpose API's many arguments to the next layer."""
    code, function = statement.code, statement.scope
    if speaks_to_people(statement):
        return True
    if len(code) > _LONG and not _OWN_NAMES.search(code):
        # A long table or call is slow to parse, and without a sentence in it there is nothing to find.
        return not any(code[match.start()] == "~" for match in _WORDS.finditer(statement.text))
    is_general = function.keyword == "def" and len(function.parameters) > MAX_WRAPPER_PARAMETERS
    return (
        is_general
        and len(_PASSED_ON.findall(code)) >= 4
        and not (_SOME_TEXT.search(code) or _OWN_NAMES.search(function.outline.code, function.start, function.end))
    )


def _fits(trigger: Trigger, statement: Statement) -> bool:
    around = ((statement.scope, trigger.function), (statement.outline.module, trigger.file))
    is_own_match = not trigger.statement or re.search(trigger.statement, statement.text) is not None
    return is_own_match and all(_holds(scope, pattern) for scope, pattern in around if pattern)


@per_statement
def _holds(scope: Statement, pattern: str) -> bool:
    return re.search(pattern, scope.outline.source.text[scope.start : scope.end]) is not None


def statements_with_text(outline: Outline) -> list[Statement]:
    found = (outline.statement_at(match.start()) for match in _SOME_TEXT.finditer(outline.code))
    return [
        statement
        for statement in found
        if statement and statement.keyword in ("", "return") and not statement.is_bare_string
    ]


def statements_mentioning(outline: Outline, name: str) -> list[Statement]:
    found = map(outline.statement_at, outline.mentions(name, 0, len(outline.code)))
    return [
        statement for statement in dict.fromkeys(found) if statement and statement.keyword not in ("import", "from")
    ]


def _beside(outline: Outline, offset: int) -> list[Statement]:
    code = outline.code
    before = code[code.rfind("\n", 0, offset) + 1 : offset].rstrip()
    beside = (
        code.rfind("\n", 0, offset) + len(before)
        if before
        else offset + len(code[offset:]) - len(code[offset:].lstrip())
    )
    statement = outline.statement_at(beside)
    return [statement] if statement else []


def statements_storing(outline: Outline, follow_ups: list[FieldFollowUp]) -> list[Statement]:
    """Those that store text under one of the names, or return it from a function of that name."""
    text, chosen = outline.source.text, list[Statement | None]()
    for follow_up in follow_ups:
        pattern = re.compile(mention_of(follow_up).pattern)
        for offset in offsets_of(follow_up.name, text):
            statement = outline.statement_at(offset) if pattern.match(text, offset) else None
            if statement and statement.name == follow_up.name:
                chosen += [inner for inner in statement.descendants() if inner.keyword == "return"]
            else:
                chosen.append(statement)
    return sorted(
        {statement for statement in chosen if statement and not statement.is_bare_string},
        key=lambda statement: statement.start,
    )
