"""Tells the comments of a file from its strings, in each syntax that has comments."""

import io
import os
import re
import tokenize
import warnings
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from promptlint.project.source import MAX_DEPTH, TOO_DEEP, Source

Stretch = tuple[int, int]


class Layout(Struct):
    comments: list[Stretch] = []
    """Offsets."""
    strings: list[Stretch] = []
    """Offsets. A `#` inside one is text, and so is a line added there."""
    blocks: list[Stretch] = []
    """The first and last lines of what reads as one thing: a statement, a bracket, a key with its value."""
    broken: bool = False
    """It could not be read to the end."""


def layout_of(source: Source) -> Layout:
    return _READERS.get(suffix_of(source.path), _prose)(source)


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _python(source: Source) -> Layout:
    layout = Layout(broken=True)
    brackets: list[int] = []
    formatted: list[int] = []
    statement = None
    with suppress(tokenize.TokenError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        for token in tokenize.generate_tokens(io.StringIO(source.text).readline):
            kind, line = tokenize.tok_name[token.type], token.start[0]
            if kind in ("INDENT", "DEDENT", "NL", "ENDMARKER"):
                continue
            start = source.offset(line, token.start[1] + 1)
            if kind == "COMMENT":
                layout.comments.append((start, start + len(token.string)))
                continue
            statement = statement or line
            if kind == "NEWLINE":
                layout.blocks.append((statement, line))
                statement = None
            elif kind == "STRING":
                layout.strings.append((start, start + len(token.string)))
            elif kind.endswith("STRING_START"):
                formatted.append(start)
            elif kind.endswith("STRING_END"):
                layout.strings.append((formatted.pop(), start + len(token.string)))
            elif kind == "OP" and token.string in ("(", "[", "{"):
                brackets.append(line)
            elif kind == "OP" and token.string in (")", "]", "}") and brackets:
                layout.blocks.append((brackets.pop(), line))
        layout.broken = False
    return layout


def _yaml(source: Source) -> Layout:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.tokens import (
        FlowMappingEndToken,
        FlowMappingStartToken,
        FlowSequenceEndToken,
        FlowSequenceStartToken,
        ScalarToken,
    )

    text = source.text
    layout = Layout(blocks=_indented_blocks(source.lines))
    depth = 0
    try:
        for token in YAML(typ="safe", pure=True).scan(text):
            depth += isinstance(token, FlowMappingStartToken | FlowSequenceStartToken)
            depth -= isinstance(token, FlowMappingEndToken | FlowSequenceEndToken)
            if depth > MAX_DEPTH:
                raise ValueError(TOO_DEEP)
            if isinstance(token, ScalarToken):
                start, end = token.start_mark.index, token.end_mark.index
                if token.style in ("|", ">"):
                    # The line with the `|` may end in a comment.
                    start += len(text[start:end].partition("\n")[0])
                layout.strings.append((start, end))
    # ruamel lets the others through, for an impossible escape or version.
    except (YAMLError, ValueError, OverflowError, AssertionError):
        layout.broken = True
        return layout
    comment = re.compile(r"(?<!\S)#.*")
    position = 0
    for start, end in [*layout.strings, (len(text), len(text))]:
        layout.comments += [match.span() for match in comment.finditer(text, position, start)]
        position = end
    return layout


def _indented_blocks(lines: list[str]) -> list[Stretch]:
    blocks = []
    unclosed: list[tuple[float, int]] = []
    previous = 0
    for number, line in enumerate(lines, 1):
        content = line.lstrip()
        if not content or content.startswith("#"):
            continue
        # The items of a list belong to their key even when they are not indented under it.
        depth = len(line) - len(content) + 0.5 * content.startswith("- ")
        while unclosed and unclosed[-1][0] >= depth:
            blocks.append((unclosed.pop()[1], previous))
        unclosed.append((depth, number))
        previous = number
    return blocks + [(first, previous) for _, first in unclosed]


def _lexed(source: Source, string: str, comment: str) -> Layout:
    layout = Layout()
    for match in re.finditer(f"(?P<comment>{comment})|{string}", source.text, re.DOTALL | re.MULTILINE):
        (layout.comments if match["comment"] else layout.strings).append(match.span())
    return layout


_QUOTED = r'"(?:[^"\\\n]|\\.)*+"?'


def _toml(source: Source) -> Layout:
    multiline = r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}' + r"|'''(?:[^']|'(?!''))*+'{0,5}"
    return _lexed(source, rf"{multiline}|{_QUOTED}|'[^'\n]*'?", r"#[^\n]*")


def _json(source: Source) -> Layout:
    return _lexed(source, _QUOTED, r"//[^\n]*|/\*.*?(?:\*/|\Z)")


def _prose(source: Source) -> Layout:
    """HTML and Jinja comments, except where Markdown shows them as code."""
    fence = r"^[ \t]*(?P<fence>```+|~~~+).*?(?:^[ \t]*(?P=fence)|\Z)"
    return _lexed(source, rf"{fence}|`[^`\n]+`", r"<!--.*?(?:-->|\Z)|\{#-?\s*promptlint:[^\n]*")


_READERS: dict[str, Callable[[Source], Layout]] = {
    ".py": _python,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".toml": _toml,
    ".json": _json,
    ".jsonc": _json,
}
