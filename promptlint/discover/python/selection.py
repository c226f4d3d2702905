"""Picks the statements of a Python file that the scan's hits, or the leads from other files, fall in."""

import re

from promptlint.discover.python.outline import Outline, Statement
from promptlint.discover.scan import Scanner, Trigger

_SOME_TEXT = re.compile(r'"~{24}')


def triggered_statements(outline: Outline, scanner: Scanner, in_prompt_place: bool) -> list[Statement]:
    # One byte for each character, so that offsets hold.
    text = outline.source.text
    lowered = text.replace("你是", "\1\1").encode("latin-1", "replace").lower()
    chosen: dict[Statement, None] = {}
    tried: set[tuple[Statement, Trigger]] = set()
    for offset, trigger in scanner.hits(lowered):
        if outline.code[offset] == " ":
            # Of comments, only our own marker counts. It may stand on the line above or after the statement.
            if lowered.startswith(b"promptlint:", offset):
                chosen |= dict.fromkeys(_beside(outline, offset))
            continue
        statement = outline.statement_at(offset)
        if statement is None or statement in chosen or (statement, trigger) in tried or statement.is_bare_string:
            continue
        tried.add((statement, trigger))
        if trigger.needs_text and not _SOME_TEXT.search(statement.code):
            continue
        if re.search(trigger.statement.encode(), lowered[statement.start : statement.header_end]):
            chosen[statement] = None
            if statement.scope.keyword == "class" and b"schema" in trigger.pattern.encode():
                chosen[statement.scope] = None
    if in_prompt_place:
        chosen |= dict.fromkeys(statements_with_text(outline))
    return sorted({statement.decorated for statement in chosen}, key=lambda statement: statement.start)


def statements_with_text(outline: Outline) -> list[Statement]:
    found = (outline.statement_at(match.start()) for match in _SOME_TEXT.finditer(outline.code))
    return [each for each in found if each and each.keyword in ("", "return") and not each.is_bare_string]


def statements_mentioning(outline: Outline, name: str) -> list[Statement]:
    found = map(outline.statement_at, outline.mentions(name, 0, len(outline.code)))
    return [each for each in dict.fromkeys(found) if each and each.keyword not in ("import", "from")]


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


def statements_storing(outline: Outline, names: list[str]) -> list[Statement]:
    """Those that assign one of the names, pass it as a keyword or key, or return from a function of that name."""
    chosen: list[Statement | None] = []
    for name in names:
        for match in re.finditer(
            rf"""{re.escape(name)}(?:["']\s*:|\s*(?::[^=\n]{{0,80}})?=(?!=)|(\())""", outline.source.text
        ):
            statement = outline.statement_at(match.start())
            if statement and match[1] and statement.name == name:
                chosen += [inner for inner in statement.descendants() if inner.keyword == "return"]
            elif not match[1]:
                chosen.append(statement)
    return sorted({each for each in chosen if each and not each.is_bare_string}, key=lambda each: each.start)
