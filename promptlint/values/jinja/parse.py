"""Parses a template into jinja2's syntax tree, and keeps track of the literal that each stretch of text is from."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate

from jinja2 import Environment, TemplateSyntaxError, nodes

from promptlint.errors import UnreadableError
from promptlint.values.strings import Placeholder
from promptlint.values.types import Literal, Str, TagMark, Unknown, Value

MAX_BLOCK_DEPTH = 50
TOO_DEEP = f"a template is nested past the limit of {MAX_BLOCK_DEPTH} blocks"

_EXTENSIONS = ("jinja2.ext.do", "jinja2.ext.loopcontrols")
_HOLE = "\ufffc"
_NEWLINE = re.compile(r"\r\n?")
_INSIDE_OPENING = re.compile(r"(?<=\{)(?=[{%#])")
_MUTATORS = ("append", "extend", "insert", "update", "setdefault", "pop", "remove", "clear", "sort", "reverse")


class Template:
    """A text, perhaps of several literals and holes, with its tree. Raises `TemplateSyntaxError`."""

    def __init__(self, text: Str, whitespace: Mapping[str, bool]) -> None:
        self._parts = [
            Literal(_NEWLINE.sub("\n", part.text), part.location, part.origin) if isinstance(part, Literal) else part
            for part in text.parts
        ]
        texts = [part.text if isinstance(part, Literal) else _HOLE for part in self._parts]
        self._starts = [0, *accumulate(map(len, texts))]
        self._source = "".join(texts)
        self.first = next(part for part in self._parts if isinstance(part, Literal))
        """The literal that stands for the template where no position is known."""
        environment = Environment(
            extensions=_EXTENSIONS,
            trim_blocks=whitespace.get("trim_blocks", False),
            lstrip_blocks=whitespace.get("lstrip_blocks", False),
            keep_trailing_newline=whitespace.get("keep_trailing_newline", False),
        )
        try:
            self.tree = environment.parse("".join(_with_offsets(self._source, environment)))
            calls = [call.node for call in self.tree.find_all(nodes.Call)]
        except RecursionError:
            raise UnreadableError(TOO_DEEP) from None
        except ValueError as error:
            raise TemplateSyntaxError(str(error), 1) from None
        methods = [call for call in calls if isinstance(call, nodes.Getattr) and call.attr in _MUTATORS]
        self.mutated = {name.name for method in methods for name in method.find_all(nodes.Name)}
        """The variables that a call such as `rules.append(…)` may change."""

    def parts_between(self, start: int, end: int) -> Iterator[Value]:
        for index in range(bisect_right(self._starts, start) - 1, len(self._parts)):
            part, offset = self._parts[index], self._starts[index]
            if offset >= end:
                return
            if isinstance(part, Literal):
                yield TagMark("", part.location, part.origin)
                # A `{{` in a raw block is cut in two, so that nothing later takes it for a placeholder.
                for piece in _INSIDE_OPENING.split(part.text[max(0, start - offset) : end - offset]):
                    yield Literal(piece, part.location, part.origin)
            else:
                yield part

    def hole(self, start: int, end: int) -> Unknown:
        """For the `{{ … }}` between these offsets."""
        part = self._parts[bisect_right(self._starts, start) - 1]
        inside = part if isinstance(part, Literal) else self.first
        return Unknown(Placeholder(self._source[start:end].rstrip(), inside.location))


def _with_offsets(source: str, environment: Environment) -> Iterator[str]:
    """The template, rewritten so that its tree carries offsets, which jinja2's nodes lack.

    `Hi {{ name }}` becomes `{{ (0, 3) }}{{ (3, 13, (name)) }}`. The lexer has applied whitespace control by then,
    and comments and the tags of raw blocks are left out.
    """
    end = expression_start = 0
    expression: list[str] | None = None
    for _, kind, text in environment.lex(source):
        # The lexer skips nothing but whitespace.
        start = source.index(text, end)
        end = start + len(text)
        if kind == "data":
            yield f"{{{{ ({start}, {end}) }}}}"
        elif kind == "variable_begin":
            expression_start, expression = start, []
        elif kind == "variable_end":
            yield f"{{{{ ({expression_start}, {end}, ({''.join(expression or ())})) }}}}"
            expression = None
        elif expression is not None:
            expression.append(text)
        elif not kind.startswith(("comment", "raw")):
            yield {"block_begin": "{% ", "block_end": " %}"}.get(kind, text)
    if expression is not None:
        raise TemplateSyntaxError("a placeholder is left open", 1)
