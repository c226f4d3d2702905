"""Placeholders, conditions and includes in Jinja-like templates. Nothing is rendered."""

import re
from collections.abc import Iterator

from promptlint.errors import UnreadableError
from promptlint.project.files import Files
from promptlint.values.strings import Fill, Placeholder, rewrite, substitute
from promptlint.values.types import EMPTY, Literal, Range, Str, TextOrigin, Unknown, Value, choice, concat, literal

MAX_INCLUDE_DEPTH = 8
MAX_BLOCK_DEPTH = 50

_TAG = re.compile(r"\{#(?:(?!\{#).){0,4000}?#\}|\{%[-+]?\s*+(\w++)([^%]{0,1000}+)%\}", re.S)
_VARIABLE = re.compile(r"\{\{-?\s*([A-Za-z_#/$][^{}\n]{0,300}?)\s{0,80}+-?\}\}")
_BRACES = re.compile(r"(?<!\{)\$?\{[A-Za-z_][\w.]*\}(?!\})")
_QUOTED = re.compile(r"""["']([^"']+)["']""")
_FRONT_MATTER = re.compile(r"---\n(?:[\w-]+:.*\n)(?:.*\n)*?---\n")


def file_text(files: Files, path: str) -> Str:
    """A whole file as one literal, less any front matter. Raises `UnreadableError`."""
    source = files.source(path)
    matter = _FRONT_MATTER.match(source.text)
    start = matter.end() if matter else 0
    place = Range(source, start, max(start, len(source.text.rstrip())))
    return literal(
        source.text[start:], place, TextOrigin(path.replace("\\", "/").rpartition("/")[2], path, is_template=True)
    )


def with_holes(value: Value, files: Files) -> Value:
    """For a template that code we cannot see will fill in, in whichever syntax."""
    return substitute(render(value, files, lambda name: None), _BRACES, lambda match: None)


def render(template: Value, files: Files, fill: Fill) -> Value:
    expanded = _Expander(files).expand(template, ())
    return substitute(expanded, _VARIABLE, lambda match: fill(match[1].partition("|")[0].strip()))


class _Expander:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._included: dict[str, Value] = {}

    def expand(self, template: Value, parents: tuple[str, ...]) -> Value:
        return rewrite(template, lambda part: self._blocks(part, parents) if "{" in part.text else (part,))

    def _blocks(self, part: Literal, parents: tuple[str, ...]) -> Iterator[Value]:
        # One frame for each open block: its finished branches, the branch being read, and whether it has an else.
        branches: list[list[Value]] = [[]]
        current: list[list[Value]] = [[]]
        exhaustive = [True]
        done = 0
        for tag in _TAG.finditer(part.text):
            text = part.text[done : tag.start()]
            current[-1].append(Literal(text.rstrip() if tag[0][2] == "-" else text, part.place, part.unit))
            done, word = tag.end(), tag[1]
            if word in ("if", "for", "macro"):
                if len(current) > MAX_BLOCK_DEPTH:
                    raise UnreadableError(f"a template is nested past the limit of {MAX_BLOCK_DEPTH} blocks")
                branches.append([])
                current.append([])
                exhaustive.append(False)
            elif word in ("elif", "else") and len(current) > 1:
                branches[-1].append(concat(current[-1]))
                current[-1], exhaustive[-1] = [], word == "else"
            elif word in ("endif", "endfor", "endmacro") and len(current) > 1:
                ways = [*branches.pop(), concat(current.pop()), *([] if exhaustive.pop() else [EMPTY])]
                current[-1].append(choice(ways))
            elif word in ("include", "extends"):
                current[-1].append(self._include(tag, part, parents))
        current[-1].append(Literal(part.text[done:], part.place, part.unit) if done else part)
        for finished, unfinished in zip(branches, current, strict=True):
            yield from (*finished, *unfinished)

    def _include(self, tag: re.Match[str], inside: Literal, parents: tuple[str, ...]) -> Value:
        name = _QUOTED.search(tag[2])
        path = name and self._files.find(name[1], near=inside.place.source.path)
        if path and path not in (*parents, inside.place.source.path) and len(parents) < MAX_INCLUDE_DEPTH:
            if path not in self._included:
                try:
                    text = file_text(self._files, path)
                except UnreadableError:
                    return Unknown(Placeholder(tag[0], inside.place))
                self._included[path] = self.expand(text, (*parents, inside.place.source.path))
            return self._included[path]
        return Unknown(Placeholder(tag[0], inside.place))
