"""Reads the `promptlint:` comments of a file, and works out the lines that each covers."""

import re
from bisect import bisect_right

from promptlint.languages.layout import Layout
from promptlint.languages.registry import LANGUAGES
from promptlint.lint.suppress.suppression import ANY_RULE, Suppression
from promptlint.project.source import Source

# It may follow another tool's pragma in the same comment.
DIRECTIVE = re.compile(r"(?:#-?|//|/\*|<!--)\s*promptlint:[ \t]*(?P<verb>(?:-?\w)*)[ \t]*(?P<rules>[\[(=][^\]\n]*\]?)?")
ACCEPTED_SIZE = re.compile(r"(?<![\w-])(?P<rule>[\w-]+)[ \t]*<=[ \t]*(?P<tokens>[0-9]{1,9})\b")
SUPPRESSING_VERBS = ("ignore", "file-ignore")
# Any other word is a mark for discovery, or just a remark about promptlint.
MISTAKEN_VERB = re.compile(r"(?i)ign|disable|noqa|skip")


def suppressions_in(source: Source) -> list[Suppression]:
    layout = LANGUAGES.read_as(source.path).layout(source)
    coverage = _Coverage(source, layout)
    suppressions = []
    for start, end in layout.comments:
        for match in DIRECTIVE.finditer(source.text, start, end):
            verb, listed = match["verb"], match["rules"]
            span = source.span(match.start(), match.end("rules" if listed else "verb"))
            rules = _rule_names(listed and ACCEPTED_SIZE.sub(r"\g<rule>", listed))
            sizes = {size["rule"]: int(size["tokens"]) for size in ACCEPTED_SIZE.finditer(listed or "")}
            if verb in SUPPRESSING_VERBS and rules:
                first, last = (1, len(source.lines)) if verb == "file-ignore" else coverage.lines(start, end)
                suppressions.append(Suppression(span=span, rules=rules, sizes=sizes, first_line=first, last_line=last))
            elif listed or MISTAKEN_VERB.match(verb):
                suppressions.append(Suppression(span=span))
    return suppressions


def _rule_names(listed: str | None) -> tuple[str, ...]:
    if listed is None:
        return (ANY_RULE,)
    if listed.startswith("[") and listed.endswith("]"):
        return tuple(listed[1:-1].replace(",", " ").split())
    return ()


class _Coverage:
    """A comment on a line of its own covers what starts below it; after code, what starts or ends there."""

    def __init__(self, source: Source, layout: Layout) -> None:
        self._source = source
        self._block_ends: dict[int, int] = {}
        self._block_starts: dict[int, int] = {}
        for first, last in layout.blocks:
            self._block_ends[first] = max(last, self._block_ends.get(first, first))
            # In YAML the last entry also ends every block around it, which a comment there does not mean.
            if source.lines[last - 1].lstrip().startswith((")", "]", "}")):
                self._block_starts[last] = min(first, self._block_starts.get(last, last))
        self._margins = [len(line) - len(line.lstrip()) for line in source.lines]
        comment_lines = {source.position(start)[0] for start, _ in layout.comments if self._is_alone(start)}
        code_lines = [
            number for number, line in enumerate(source.lines, 1) if line.strip() and number not in comment_lines
        ]
        self._code_lines = [*code_lines, len(source.lines) + 1]

    def lines(self, start: int, end: int) -> tuple[int, int]:
        own_line = self._source.position(start)[0]
        if not self._is_alone(start):
            return self._block_starts.get(own_line, own_line), self._block_ends.get(own_line, own_line)
        line = self._code_lines[bisect_right(self._code_lines, self._source.position(end)[0])]
        return own_line, self._block_ends.get(line, line)

    def _is_alone(self, offset: int) -> bool:
        line, column = self._source.position(offset)
        return column - 1 <= self._margins[line - 1]
