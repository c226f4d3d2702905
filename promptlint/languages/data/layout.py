"""Tells the comments of YAML, TOML and JSON from their strings."""

import re

from promptlint.languages.layout import Layout, Stretch
from promptlint.project.source import MAX_DEPTH, TOO_DEEP, Source

_QUOTED = r'"(?:[^"\\\n]|\\.)*+"?'


def yaml_layout(source: Source) -> Layout:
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
        layout.is_broken = True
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
        depth = len(line) - len(content) + (0.5 if content.startswith("- ") else 0)
        while unclosed and unclosed[-1][0] >= depth:
            blocks.append((unclosed.pop()[1], previous))
        unclosed.append((depth, number))
        previous = number
    return blocks + [(first, previous) for _, first in unclosed]


def _layout_by_patterns(source: Source, string: str, comment: str) -> Layout:
    """For a syntax in which two regular expressions can tell strings from comments."""
    layout = Layout()
    for match in re.finditer(f"(?P<comment>{comment})|{string}", source.text, re.DOTALL | re.MULTILINE):
        (layout.comments if match["comment"] else layout.strings).append(match.span())
    return layout


def toml_layout(source: Source) -> Layout:
    multiline = r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}' + r"|'''(?:[^']|'(?!''))*+'{0,5}"
    return _layout_by_patterns(source, rf"{multiline}|{_QUOTED}|'[^'\n]*'?", r"#[^\n]*")


def json_layout(source: Source) -> Layout:
    return _layout_by_patterns(source, _QUOTED, r"//[^\n]*|/\*.*?(?:\*/|\Z)")
