"""Finds the comments, strings, statements and brackets of a Python file."""

import io
import tokenize
import warnings
from contextlib import suppress

from promptlint.languages.layout import Layout
from promptlint.project.source import Source


def python_layout(source: Source) -> Layout:
    layout = Layout(is_broken=True)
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
        layout.is_broken = False
    commented = {source.position(start)[0] for start, _ in layout.comments}
    layout.continuation_lines = [
        number + 1 for number, line in enumerate(source.lines, 1) if line.endswith("\\") and number not in commented
    ]
    return layout
