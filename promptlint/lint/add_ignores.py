"""Adds a suppression comment for each finding, so that a project can adopt the linter at once."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from promptlint.discover.run import discover
from promptlint.errors import PromptlintError
from promptlint.fix.write import RewriteError, apply_edits, write_edits
from promptlint.lint.engine import Result
from promptlint.lint.suppress.layout import Layout, layout_of, suffix_of
from promptlint.model import Edit, Finding, Inventory, Span
from promptlint.project.source import Source

# Markdown and text files are missing on purpose: the model would be sent the comment.
COMMENT_MARKS = {".py": "#", ".yaml": "#", ".yml": "#", ".toml": "#", ".jsonc": "//"}
WOULD_BE_SENT = "a comment would change what is sent to the model"


class Added(Struct, kw_only=True):
    comments: dict[str, int] = {}
    """How many were added, by path."""
    left: dict[str, tuple[str, list[Finding]]] = {}
    """By path, why the file was left alone, and its findings."""


def add_ignores(result: Result, reason: str = "") -> Added:
    project = result.project
    findings: dict[str, list[Finding]] = defaultdict(list)
    for finding in result.shown:
        asked_about = [each for each in finding.places if project.reports_on(each.path)]
        if asked_about and not result.rules.installed[finding.rule].runs_last:
            place = _place(finding, asked_about)
            findings[place.path].append(finding)

    added = Added()
    edits: dict[str, list[Edit]] = {}
    for path, found in findings.items():
        try:
            edits[path] = _comments(project.source(path), found, reason)
        except PromptlintError as error:
            added.left[path] = (str(error), found)

    harmed = _harmed(result, edits)
    for path in edits:
        try:
            if path in harmed:
                raise RewriteError(WOULD_BE_SENT)
            write_edits(project.source(path), edits[path])
            added.comments[path] = len(edits[path])
        except PromptlintError as error:
            added.left[path] = (str(error), findings[path])
    return added


def ignore_edits(result: Result, finding: Finding, path: str) -> list[Edit]:
    """The comment that suppresses one finding from this file. Writes nothing. Raises `PromptlintError`."""
    edits = _comments(result.project.source(path), [finding], "")
    if _harmed(result, {path: edits}):
        raise RewriteError(WOULD_BE_SENT)
    return edits


def _harmed(result: Result, edits: dict[str, list[Edit]]) -> set[str]:
    """Code can read a whole YAML or Python file as a prompt, comments and all. Only discovery can tell."""
    project = result.project
    buffers = {path: apply_edits(project.source(path).text, edits[path]) for path in edits}
    before = _texts_by_path(result.inventory)
    after = _texts_by_path(discover(project.with_buffers({**project.buffers, **buffers}))) if buffers else before
    return {path for path in edits if before[path] != after[path]}


def _place(finding: Finding, candidates: list[Span]) -> Span:
    """Above a whole definition reads better than in the middle of it. Files that take comments come first."""
    return min(candidates, key=lambda place: (suffix_of(place.path) not in COMMENT_MARKS, place != finding.owner))


def _comments(source: Source, findings: Iterable[Finding], reason: str) -> list[Edit]:
    mark = COMMENT_MARKS.get(suffix_of(source.path))
    if mark is None:
        raise RewriteError("this kind of file cannot take a comment")
    layout = layout_of(source)
    if layout.broken:
        raise RewriteError("it has a syntax error")
    continued = _continued_lines(source, layout)
    rules: dict[int, set[str]] = defaultdict(set)
    for finding in findings:
        line = _place(finding, [each for each in finding.places if each.path == source.path]).line
        while line in continued:
            line -= 1
        # A shebang and an encoding declaration only work at the very top.
        while line <= 2 and line < len(source.lines) and source.lines[line - 1].startswith("#"):
            line += 1
        rules[line].add(finding.rule)

    edits = []
    for line, names in rules.items():
        code = source.lines[line - 1]
        indent = code[: len(code) - len(code.lstrip(" \t"))]
        comment = " ".join([mark, f"promptlint: ignore[{', '.join(sorted(names))}]", *reason.split()])
        # Stay above a mark such as `# promptlint: prompt`, which has to touch its string.
        while line > 1 and line - 1 not in continued and source.lines[line - 2].lstrip().startswith("# promptlint:"):
            line -= 1
        edits.append(Edit(Span(source.path, line, 1, line, 1), f"{indent}{comment}\n"))

    edited = Source(source.path, apply_edits(source.text, edits))
    edited_layout = layout_of(edited)
    if edited_layout.broken or _strings(edited, edited_layout) != _strings(source, layout):
        raise RewriteError("a comment would change one of its strings")
    return edits


def _continued_lines(source: Source, layout: Layout) -> set[int]:
    """The lines that start inside a string or a comment, or after a backslash. Nothing may go above them."""
    lines: set[int] = set()
    for start, end in (*layout.strings, *layout.comments):
        lines.update(range(source.position(start)[0] + 1, source.position(end - 1)[0] + 1))
    if suffix_of(source.path) == ".py":
        commented = {source.position(start)[0] for start, _ in layout.comments}
        lines.update(n + 1 for n, line in enumerate(source.lines, 1) if line.endswith("\\") and n not in commented)
    return lines


def _strings(source: Source, layout: Layout) -> list[str]:
    return [source.text[start:end] for start, end in layout.strings]


def _texts_by_path(inventory: Inventory) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = defaultdict(list)
    for text in (
        *(prompt.text for prompt in inventory.prompts),
        *(text for tool in inventory.tools for text in (tool.description, *tool.texts.values())),
        *(file.text for file in inventory.context),
    ):
        for piece in text.pieces:
            texts[piece.span.path].append(piece.text)
    return texts
