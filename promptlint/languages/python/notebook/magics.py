"""Turns the IPython syntax of a cell into Python, line for line.

A magic becomes a call to an unknown function, which is given the variables and files that the magic names. So a fix
knows that something which it cannot follow reads them.
"""

import re
from keyword import iskeyword

LINE_MAGIC = "_line_magic("
CELL_MAGIC = "_cell_magic("

# The cell magics whose body is Python that runs in the notebook's own namespace.
_RUNS_BODY = re.compile(r"%%(?:capture|time|timeit|prun|debug)\b")
# Colab lets comments, such as a form's title, stand above a cell magic.
_OPENING_COMMENTS = re.compile(r"\A(?:\s|#.*+)*+")
# IPython takes these without their `%`.
_AUTOMAGIC = (
    r"(?:pip|conda|mamba|uv|cd|ls|cat|cp|mv|rm|mkdir|env|run|load_ext|matplotlib)[ \t]+(?!(?:in|is|if|and|or|not)\b)"
)
_MAGIC = re.compile(
    r"(?P<margin>[ \t]*)(?P<target>[\w.]+(?:[ \t]*,[ \t]*[\w.]+)*[ \t]*=[ \t]*(?=[!%]))?"
    rf"(?P<magic>(?:[!?]|%(?!%)|{_AUTOMAGIC}[-~./]*\w|[\w.*]+\?\??[ \t]*$)(?:.*\\\n)*.*)",
    re.M,
)
_TOKEN = re.compile(
    r"""\#.*|\\\n|[\n()\[\]{}]|("{3}|'{3})(?:\\[\s\S]|[\s\S])*?(?:\1|\Z)|(["'])(?:\\[\s\S]|[^\\\n])*?(?:\2|$)""", re.M
)
# These take Python, or the names of variables. Others read a variable only as `$name` or `{name}`.
_TAKES_NAMES = re.compile(r"%%?(?:time|timeit|prun|debug|store|R|memit|lprun)\b")
_EXPANDED = re.compile(r"\$\w+|\{[^{}]*\}")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]+\.[A-Za-z]\w*")


def as_python(cell: str) -> str:
    """The lines of Python keep their numbers and columns."""
    start = len(cell) - len(_OPENING_COMMENTS.sub("", cell, 1))
    if not cell.startswith("%%", start):
        return _without_line_magics(cell)
    first, ending, body = cell[start:].partition("\n")
    if not _RUNS_BODY.match(first):
        return as_foreign(cell[start:])
    above = cell[: cell.rfind("\n", 0, start) + 1]
    return above + _call(CELL_MAGIC, first, first) + ending + _without_line_magics(body)


def as_foreign(cell: str) -> str:
    """One line for a cell in another language."""
    return _call(CELL_MAGIC, cell.partition("\n")[0], cell)


def _without_line_magics(code: str) -> str:
    """A magic starts a statement, so a `%` or a `!` inside a string or brackets is none."""
    parts, done, position = [], 0, 0
    while position < len(code):
        if found := _MAGIC.match(code, position):
            magic = found["magic"]
            parts += [code[done : found.start("magic")], _call(LINE_MAGIC, magic, magic), "\n" * magic.count("\n")]
            done = position = found.end()
        position = _next_statement(code, position)
    return "".join(parts) + code[done:]


def _next_statement(code: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(code, start):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return len(code)


def _call(function: str, command: str, text: str) -> str:
    code = command if _TAKES_NAMES.match(command) else " ".join(_EXPANDED.findall(command))
    names = [name for name in _NAME.findall(code) if name.isidentifier() and not iskeyword(name)]
    arguments = dict.fromkeys([*names, *map(repr, _FILE_NAME.findall(text))])
    return f"{function}{', '.join(arguments)})"
