"""Finds HTML and Jinja comments, except where Markdown shows them as code."""

import re

from promptlint.languages.layout import Layout
from promptlint.project.source import Source
from promptlint.text.markdown import code_blocks

_COMMENT_OR_CODE = re.compile(r"(?P<comment><!--.*?(?:-->|\Z)|\{#-?\s*promptlint:[^\n]*)|`[^`\n]+`", re.DOTALL)


def plain_layout(source: Source) -> Layout:
    text = source.text
    layout = Layout(strings=list(code_blocks(text)))
    position = 0
    for block_start, block_end in [*layout.strings, (len(text), len(text))]:
        matches = _COMMENT_OR_CODE.finditer(text, position, block_start)
        layout.comments += [match.span() for match in matches if match["comment"]]
        position = block_end
    return layout
