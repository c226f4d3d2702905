"""Removes, replaces and adds the entries of a dict, a mapping, a call or a list.

Discovery's parsers say where each value stands. Only its key and the commas beside it are looked for here, which
also proves that the value is written in that place, and is not a constant's or an anchor's.
"""

import ast
import re
import warnings
from collections.abc import Sequence

from promptlint.fix.render import Style, render_entries, separator
from promptlint.fix.splice import NotEditableError, Splice, line_start, margin_at, syntax_of
from promptlint.model import Json, Span
from promptlint.project.source import Source

# How far before its value a key is looked for.
REACH = 400

_COMMA = re.compile(r"\s*,[ \t]*")
_JOINT = re.compile(r"\s*,?\s*")
_CLOSING = re.compile(r"\s*\)")
_STRING = re.compile(r"""(?s)"(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'""")


def entry_at(source: Source, value: Span, key: str) -> Splice:
    """From the start of the key to the end of the value. Raises `NotEditableError`."""
    text = source.text
    start, end = source.offsets(value)
    name = re.escape(key)
    spelt = rf"""(?:"{name}"|'{name}'|(?<![\w$"'.-]){name})"""
    found = re.compile(rf"{spelt}\s*[:=]\s*(\(\s*)?\Z").search(text, max(start - REACH, 0), start)
    closing = found and found[1] and _CLOSING.match(text, end)
    if not found or (found[1] and not closing) or syntax_of(source.path) == "toml":
        raise NotEditableError
    # YAML's null can be written as nothing, which is then placed at whatever follows.
    end = _past_code(text, end) if start == end else end
    return Splice(found.start(), closing.end() if closing else end)


def require_plain_data(source: Source, value: Span) -> None:
    """What is written anew, or dropped, must take no comment, constant or anchor with it."""
    written, syntax = source.slice(value), syntax_of(source.path)
    marks = {"python": "#", "yaml": r"(?m)(?:^|[\s\[{,])(?:#|[&*!]\w)"}.get(syntax, "/")
    if re.search(marks, _STRING.sub("_", written)):
        raise NotEditableError
    if syntax == "python":
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.literal_eval(f"({written})")
        except (ValueError, SyntaxError, TypeError):
            raise NotEditableError from None


def style_at(source: Source, container: Span, entry: Splice) -> Style:
    text, syntax = source.text, syntax_of(source.path)
    start, end = source.offsets(container)
    written = text[start:end]
    starts_line = not _before(text, entry.start).strip()
    if syntax == "yaml" and not re.match(r"(?:[&!]\S+\s+)*[{\[]", written):
        steps = re.findall(r"(?m)^( *)[\w$].*:\n\1( +)\w", text[max(start - REACH, 0) : start + REACH])
        return Style(syntax=syntax, layout="block", step=steps[0][1] if steps else "  ")
    outer, inner = margin_at(text, start), margin_at(text, entry.start)
    return Style(
        syntax=syntax,
        layout="expanded" if starts_line else "inline",
        step=(inner.removeprefix(outer) if inner.startswith(outer) else "") or "    ",
        quote="'" if written.count("'") > written.count('"') else '"',
        keywords=syntax == "python" and text[entry.start] not in "'\"{",
        tight=re.match(r'"[^"]*":\S', text[entry.start : entry.end]) is not None,
        expands_lists=syntax == "json" and not re.search(r'\["', text[max(start - REACH, 0) : end + REACH]),
    )


def has_comment(text: str, entry: Splice) -> bool:
    return re.match(r",?[ \t]*(?:#|//)", text[entry.end : entry.end + REACH]) is not None


def replaced(text: str, entry: Splice, entries: dict[str, Json], style: Style) -> Splice:
    return Splice(entry.start, entry.end, render_entries(entries, style, _margin(text, entry, style)))


def added_before(text: str, entry: Splice, entries: dict[str, Json], style: Style) -> Splice:
    margin = _margin(text, entry, style)
    return Splice(entry.start, entry.start, render_entries(entries, style, margin) + separator(style, margin))


def added_after(text: str, entry: Splice, entries: dict[str, Json], style: Style) -> Splice:
    """Before the entry instead, if a comment follows it that would otherwise change its owner."""
    if has_comment(text, entry):
        return added_before(text, entry, entries, style)
    margin = _margin(text, entry, style)
    return Splice(entry.end, entry.end, separator(style, margin) + render_entries(entries, style, margin))


def removed(source: Source, entries: Sequence[Splice], *, is_block: bool = False) -> list[Splice]:
    """They are entries or items of one container, in which at least one other stays."""
    text = source.text
    runs: list[Splice] = []
    for start, end, _ in sorted(entries):
        is_adjacent = runs and _JOINT.fullmatch(text, runs[-1].end, start)
        runs.append(Splice(runs.pop().start if is_adjacent else start, end))
    return [_out_of_block(text, run) if is_block else _out_of_brackets(text, run) for run in runs]


def _out_of_brackets(text: str, run: Splice) -> Splice:
    start, end, _ = run
    if comma := _COMMA.match(text, end):
        end = comma.end()
        if not text.startswith(("\n", "}", "]", ")"), end):
            return Splice(start, end)
        is_alone = not _before(text, start).strip() and text[end] == "\n"
        return Splice(line_start(text, start), end + 1) if is_alone else Splice(_past_code(text, start), end)
    previous = _past_code(text, start)
    # A comment before it may end in a comma too.
    if text[previous - 1] != "," or re.search("#|//", _STRING.sub("_", _before(text, previous))):
        raise NotEditableError
    return Splice(previous - 1, end)


def _out_of_block(text: str, run: Splice) -> Splice:
    start, end, _ = run
    rest = re.compile(r"[ \t]*(#.*)?(\n[ \t]*)?").match(text, end)
    assert rest
    if rest[1]:
        return Splice(start, rest.start(1))
    if _before(text, start).strip():
        # It follows a list's dash, where the next entry now goes.
        return Splice(start, rest.end())
    return Splice(max(line_start(text, start) - 1, 0), rest.start(2) if rest[2] else rest.end())


def _margin(text: str, entry: Splice, style: Style) -> str:
    return " " * len(_before(text, entry.start)) if style.layout == "block" else margin_at(text, entry.start)


def _before(text: str, offset: int) -> str:
    """The line as far as the offset, within reach: a minified file is one line."""
    return text[max(offset - REACH, 0) : offset].rpartition("\n")[2]


def _past_code(text: str, offset: int) -> int:
    while offset and text[offset - 1].isspace():
        offset -= 1
    return offset
