"""Adds a suppression comment for each finding, so that a project can adopt the linter at once."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from promptlint.discover.run import discover
from promptlint.errors import PromptlintError, UnreadableError
from promptlint.fix.editors import editor_for
from promptlint.fix.write import RewriteError, apply_edits, write_edits
from promptlint.languages.layout import Layout
from promptlint.languages.registry import LANGUAGES
from promptlint.lint.engine import Result
from promptlint.lint.suppress.comments import ACCEPTED_SIZE
from promptlint.model import Edit, Finding, Inventory, Span
from promptlint.project.ownership import Ownership
from promptlint.project.project import Project
from promptlint.project.source import Source

WOULD_BE_SENT = "a comment would change what is sent to the model"


class AddedIgnores(Struct, kw_only=True):
    comments: dict[str, int] = {}
    """How many were added, by path."""
    left: dict[str, tuple[str, list[Finding]]] = {}
    """By path, why the file was left alone, and its findings."""


def add_ignores(result: Result, reason: str = "") -> AddedIgnores:
    project = result.project
    findings: dict[str, list[Finding]] = defaultdict(list)
    for finding in result.shown:
        asked_about = [span for span in finding.places if project.reports_on(span.path)]
        if asked_about and not result.rules.installed[finding.rule].runs_last:
            commentable = [span for span in asked_about if takes_comments(project, span.path)]
            findings[_best_span(finding, commentable or asked_about).path].append(finding)

    added = AddedIgnores()
    edits: dict[str, list[Edit]] = {}
    for path, found in findings.items():
        try:
            edits[path] = _comments(result, project.source(path), found, reason)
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
    edits = _comments(result, result.project.source(path), [finding], "")
    if _harmed(result, {path: edits}):
        raise RewriteError(WOULD_BE_SENT)
    return edits


def takes_comments(project: Project, path: str) -> bool:
    try:
        return _comment_mark(project.source(path)) is not None and not Ownership(project).why_not_editable(path)
    except UnreadableError:
        return False


def _comment_mark(source: Source) -> str | None:
    editor = editor_for(source)
    return editor.comment_mark if editor else None


def _harmed(result: Result, edits: dict[str, list[Edit]]) -> set[str]:
    """Code can read a whole YAML or Python file as a prompt, comments and all. Only discovery can tell."""
    project = result.project
    buffers = {path: apply_edits(project.source(path).text, edits[path]) for path in edits}
    before = _texts_by_path(result.inventory)
    after = _texts_by_path(discover(project.with_buffers({**project.buffers, **buffers}))) if buffers else before
    return {path for path in edits if before[path] != after[path]}


def _best_span(finding: Finding, candidates: list[Span]) -> Span:
    """A comment reads better above a whole definition than in the middle of it."""
    return finding.owner if finding.owner and finding.owner in candidates else candidates[0]


def _comments(result: Result, source: Source, findings: Iterable[Finding], reason: str) -> list[Edit]:
    if refusal := Ownership(result.project).why_not_editable(source.path):
        raise RewriteError(refusal)
    mark = _comment_mark(source)
    if mark is None:
        raise RewriteError("this kind of file cannot take a comment")
    language = LANGUAGES.read_as(source.path)
    layout = language.layout(source)
    if layout.is_broken:
        raise RewriteError("it has a syntax error")
    continued = _continued_lines(source, layout)
    sizes: dict[int, dict[str, int]] = defaultdict(dict)
    for finding in findings:
        line = _best_span(finding, [span for span in finding.places if span.path == source.path]).line
        while line in continued:
            line -= 1
        # A shebang and an encoding declaration only work at the very top.
        while line <= 2 and line < len(source.lines) and source.lines[line - 1].startswith("#"):
            line += 1
        tokens = finding.count.tokens if result.rules.installed[finding.rule].is_about_size else 0
        sizes[line][finding.rule] = max(tokens, sizes[line].get(finding.rule, 0))

    edits = []
    directive = f"{mark} promptlint:"
    touching = (directive, *language.next_line_comments)
    for line, accepted in sizes.items():
        code = source.lines[line - 1]
        indent = code[: len(code) - len(code.lstrip(" \t"))]
        # Stay above a mark such as `# promptlint: prompt`, which has to touch its string.
        while line > 1 and line - 1 not in continued and source.lines[line - 2].lstrip().startswith(touching):
            line -= 1
            # A comment that was outgrown gets the new size, and keeps its reason.
            for old in ACCEPTED_SIZE.finditer(source.lines[line - 1].partition("]")[0]):
                if tokens := accepted.pop(old["rule"], 0):
                    start, end = old.span("tokens")
                    edits.append(Edit(Span(source.path, line, start + 1, line, end + 1), str(tokens)))
        if listed := [f"{rule}<={tokens}" if tokens else rule for rule, tokens in sorted(accepted.items())]:
            comment = " ".join([directive, f"ignore[{', '.join(listed)}]", *reason.split()])
            edits.append(Edit(Span(source.path, line, 1, line, 1), f"{indent}{comment}\n"))

    edited = Source(source.path, apply_edits(source.text, edits))
    edited_layout = language.layout(edited)
    if edited_layout.is_broken or _strings(edited, edited_layout) != _strings(source, layout):
        raise RewriteError("a comment would change one of its strings")
    return edits


def _continued_lines(source: Source, layout: Layout) -> set[int]:
    """The lines that start inside a string or a comment, or after a backslash. Nothing may go above them."""
    lines = set(layout.continuation_lines)
    for start, end in (*layout.strings, *layout.comments):
        lines.update(range(source.position(start)[0] + 1, source.position(end - 1)[0] + 1))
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
