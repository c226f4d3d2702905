"""Breaks the lines that an edit made too long, as a formatter would: outermost brackets first, one item to a line."""

import ast
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from promptlint.languages.python.edits.tree import Brackets, Container, Function, Range, Tree, first_line, last_line
from promptlint.languages.splice import Rewriting, Splice, line_start, margin_at
from promptlint.project.source import Source

USUAL_WIDTHS = (88, 100, 120)
# No edit nests deeper, so this only guards against a line that never gets short enough.
MAX_ROUNDS = 20
SMALL_ADDITION = 30


def with_lines_wrapped(splices: list[Splice], original: Tree, width: int | None) -> list[Splice]:
    """Without a width, the file's own lines tell it. Only the statements that are edited are parsed again."""
    width, step = width or _width_of(original), original.step
    wrapped = []
    for (start, end), inside in _by_excerpt(splices, original):
        # A method stands in a block, so that it can be parsed with its own margin.
        opening = "class _:\n" if start and original.text[start] in " \t" else ""
        shift = start - len(opening)
        rewriting = Rewriting(opening + original.text[start:end])
        rewriting.apply(Splice(first - shift, last - shift, text) for first, last, text in inside)
        _wrap_new_lines(rewriting, original.source.path, width, step)
        wrapped += [Splice(first + shift, last + shift, text) for first, last, text in rewriting.net_splices()]
    return wrapped


def _by_excerpt(splices: list[Splice], tree: Tree) -> Iterator[tuple[Range, list[Splice]]]:
    """Stretches of the file that do not overlap, each with its splices."""
    ordered = sorted(splices, key=lambda splice: splice.start)
    merged: list[Range] = []
    for start, end in sorted({_excerpt_around(splice, tree) for splice in splices}):
        if merged and start < merged[-1].end:
            merged[-1] = Range(merged[-1].start, max(end, merged[-1].end))
        else:
            merged.append(Range(start, end))
    edges = [bisect_left(ordered, excerpt.start, key=lambda splice: splice.start) for excerpt in merged]
    for excerpt, (first, last) in zip(merged, pairwise([*edges, len(ordered)]), strict=True):
        yield excerpt, ordered[first:last]


def _excerpt_around(splice: Splice, tree: Tree) -> Range:
    """The lines of the top-level statement or the method that the splice lies inside, or else the whole file."""
    excerpt, block = Range(0, len(tree.text)), tree.module.body
    line = tree.source.position(splice.start)[0]
    while (index := bisect_left(block, line, key=last_line)) < len(block):
        statement = block[index]
        start, end = tree.source.offset(first_line(statement), 1), tree.range(statement).end
        if block is tree.module.body:
            has_own_lines = statement.col_offset == 0 and (index + 1 == len(block) or block[index + 1].col_offset == 0)
        else:
            has_own_lines = isinstance(statement, Function)
        if not (has_own_lines and start < splice.start and splice.end <= end):
            break
        excerpt = Range(start, tree.text.find("\n", end) + 1 or len(tree.text))
        block = statement.body if isinstance(statement, ast.ClassDef) else []
    return excerpt


def _wrap_new_lines(rewriting: Rewriting, path: str, width: int, step: str) -> None:
    for _ in range(MAX_ROUNDS):
        tree = Tree(Source(path, rewriting.text))
        outermost: list[Brackets] = []
        for brackets in sorted(_crowded(tree, rewriting, width)):
            if not outermost or outermost[-1].inside.end < line_start(tree.text, brackets.inside.start):
                outermost.append(brackets)
        if not outermost:
            return
        rewriting.apply([splice for brackets in outermost for splice in _one_item_a_line(tree, brackets, step)])


def _width_of(tree: Tree) -> int:
    """The narrowest usual width that the file's code keeps to."""
    return next((width for width in USUAL_WIDTHS if tree.longest_line <= width), USUAL_WIDTHS[-1])


def _crowded(tree: Tree, rewriting: Rewriting, width: int) -> Iterator[Brackets]:
    text, new = tree.text, sorted(rewriting.new_offsets())
    added = Counter(tree.source.position(offset)[0] for offset in new)
    lengths = {line: len(tree.source.lines[line - 1].expandtabs(4)) for line in added}
    # A line that its author left too long, such as a row of a table, is not broken for a small addition.
    long_lines = {
        line
        for line, length in lengths.items()
        if length > width and (length - added[line] <= width or added[line] > SMALL_ADDITION)
    }
    # Only a container on a long line, or one that is new, can be crowded.
    opening_lines = {tree.source.position(offset)[0] for offset in new if tree.code[offset] == "("}
    for node in _containers(tree.module, long_lines | opening_lines):
        brackets = tree.brackets(node)
        (start, end), items = brackets.inside, brackets.items
        if not items or all(tree.starts_line(item.start) for item in items) or _has_comment(tree, brackets):
            continue
        inside = new[bisect_left(new, start - 1) : bisect_left(new, end)]
        is_new_and_tall = inside[:1] == [start - 1] and "\n" in text[start:end]
        lines = {tree.source.position(item.start)[0] for item in items} & long_lines
        if is_new_and_tall or any(tree.source.position(offset)[0] in lines for offset in inside):
            yield brackets


def _containers(node: ast.AST, lines: set[int]) -> Iterator[Container]:
    """Those that touch one of the lines and may end in a comma."""
    if isinstance(node, ast.expr):
        if isinstance(node, ast.JoinedStr) or lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1)):
            return
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, Container) and not any(
            isinstance(child, ast.GeneratorExp | ast.Lambda) for child in children
        ):
            yield node
    for child in ast.iter_child_nodes(node):
        yield from _containers(child, lines)


def _gaps(brackets: Brackets) -> list[tuple[int, int]]:
    starts = [brackets.inside.start, *(item.end for item in brackets.items)]
    ends = [*(item.start for item in brackets.items), brackets.inside.end]
    return list(zip(starts, ends, strict=True))


def _has_comment(tree: Tree, brackets: Brackets) -> bool:
    return any("#" in tree.text[start:end] for start, end in _gaps(brackets))


def _one_item_a_line(tree: Tree, brackets: Brackets, step: str) -> Iterator[Splice]:
    # In the blanked code, a line that a long string runs into still has the margin on which the string began.
    outer = margin_at(tree.code, brackets.inside.start)
    inner = outer + step
    first, *between, last = _gaps(brackets)
    yield Splice(*first, f"\n{inner}")
    yield from (Splice(*gap, f",\n{inner}") for gap in between)
    yield Splice(*last, f",\n{outer}")
    for item in brackets.items:
        old = margin_at(tree.code, item.start)
        for margin in re.compile(rf"(?<=\n){re.escape(old)}(?=.)").finditer(tree.code, *item):
            if old != inner:
                yield Splice(*margin.span(), inner)
