"""An open file, and what is known about it, in the shapes of the protocol."""

import sys
from collections.abc import Iterator
from copy import copy
from functools import cache
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from promptlint.model import Finding, Span
from promptlint.output.escape import for_terminal
from promptlint.output.findings import details, headline
from promptlint_lsp.messages import Annotations, Findings, WeightAnnotation
from promptlint_lsp.positions import Positions, Shift

SOURCE = "promptlint"
SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "hint": types.DiagnosticSeverity.Hint,
}


class Part(NamedTuple):
    """What the client takes for one document: a whole file, or a cell of a notebook."""

    uri: str
    version: int
    lines: range
    """The indexes of its lines in the text that is linted."""

    def from_client(self, area: types.Range) -> types.Range:
        return _moved(area, self.lines.start)

    def for_client(self, area: types.Range) -> types.Range:
        return _moved(area, -self.lines.start)

    def own(self, diagnostics: list[types.Diagnostic]) -> list[types.Diagnostic]:
        inside = [diagnostic for diagnostic in diagnostics if diagnostic.range.start.line in self.lines]
        return list(map(self._placed, inside)) if self.lines.start else inside

    def _placed(self, diagnostic: types.Diagnostic) -> types.Diagnostic:
        placed = copy(diagnostic)
        placed.range = self.for_client(diagnostic.range)
        return placed


class Document:
    def __init__(self, uri: str, path: str, text: str, version: int, codec: PositionCodec) -> None:
        self.uri = uri
        self.path = path
        self.annotations: Annotations | None = None
        """From the last check, so often of an older text."""
        self.published: tuple[int, list[types.Diagnostic]] | None = None
        """The version and diagnostics that the client has."""
        self.marked: set[str] = set()
        """The parts, by URI, that were among those."""
        self._codec = codec
        self.update(text, version)

    def update(self, text: str, version: int) -> None:
        self.text = text
        self.version = version
        self.is_owed_a_check = True
        self.positions = Positions(text, self._codec)
        self.parts = [Part(self.uri, version, range(sys.maxsize))]

    def part(self, uri: str) -> Part:
        return next((part for part in self.parts if part.uri == uri), Part(uri, self.version, range(sys.maxsize)))

    def part_at(self, line: int) -> Part | None:
        return next((part for part in self.parts if line in part.lines), None)

    def diagnostics(self, found: Findings) -> list[types.Diagnostic]:
        shift = Shift(found.text, self.text)
        diagnostics = [self.diagnostic(finding, finding.span, found.rule_pages) for finding in found.unreadable]
        for finding in found.findings:
            diagnostics.append(self.diagnostic(finding, shift(finding.span), found.rule_pages))
        for rule, span in found.removable:
            faded = types.Diagnostic(
                range=self.positions.range(shift(span)),
                message="This can be removed.",
                severity=types.DiagnosticSeverity.Hint,
                code=rule,
                code_description=_link(found.rule_pages.get(rule)),
                source=SOURCE,
                tags=[types.DiagnosticTag.Unnecessary],
            )
            diagnostics.append(faded)
        return diagnostics

    def diagnostic(self, finding: Finding, span: Span, rule_pages: dict[str, str]) -> types.Diagnostic:
        return types.Diagnostic(
            range=self.positions.range(span),
            message="\n".join(map(for_terminal, [headline(finding), *details(finding)])),
            severity=SEVERITIES[finding.severity],
            code=finding.rule,
            code_description=_link(rule_pages.get(finding.rule)),
            source=SOURCE,
        )

    def inlay_hints(self, uri: str, area: types.Range) -> list[types.InlayHint]:
        part, hints = self.part(uri), []
        for annotation, anchor in self._anchored("hint", part):
            position = self.positions.outside_words(anchor)
            position.line -= part.lines.start
            if area.start.line <= position.line <= area.end.line:
                tooltip = _markdown(annotation.details)
                hints.append(
                    types.InlayHint(position, annotation.label, tooltip=tooltip, padding_left=True, padding_right=True)
                )
        return hints

    def code_lenses(self, uri: str) -> list[types.CodeLens]:
        part = self.part(uri)
        # An empty command makes a lens plain text.
        return [
            types.CodeLens(part.for_client(self.positions.range(anchor)), types.Command(annotation.label, ""))
            for annotation, anchor in self._anchored("lens", part)
        ]

    def hover(self, uri: str, position: types.Position) -> types.Hover | None:
        if self.annotations is None:
            return None
        shift = Shift(self.annotations.text, self.text)
        part = self.part(uri)
        point = self.positions.span(self.path, part.from_client(types.Range(position, position)))
        areas = [(shift(area), annotation) for annotation in self.annotations.items for area in annotation.hover_areas]
        around = [(area, annotation) for area, annotation in areas if area.contains(point)]
        if not around:
            return None
        # Of nested areas, the one that starts last is the innermost.
        area, annotation = max(around, key=lambda pair: pair[0])
        return types.Hover(_markdown(annotation.details), part.for_client(self.positions.range(area)))

    def _anchored(self, shown_as: str, part: Part) -> Iterator[tuple[WeightAnnotation, Span]]:
        if self.annotations:
            shift = Shift(self.annotations.text, self.text)
            for annotation in self.annotations.items:
                if annotation.shown_as == shown_as and (anchor := shift(annotation.anchor)).line - 1 in part.lines:
                    yield annotation, anchor


def _moved(area: types.Range, lines: int) -> types.Range:
    return types.Range(*(types.Position(max(end.line + lines, 0), end.character) for end in (area.start, area.end)))


@cache
def _link(page: str | None) -> types.CodeDescription | None:
    uri = page and from_fs_path(page)
    return types.CodeDescription(uri) if uri else None


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)
