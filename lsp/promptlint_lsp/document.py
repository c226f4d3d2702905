"""An open file, and what is known about it, in the shapes of the protocol."""

from collections.abc import Iterator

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


class Document:
    def __init__(self, uri: str, path: str, text: str, version: int, codec: PositionCodec) -> None:
        self.uri = uri
        self.path = path
        self.annotations: Annotations | None = None
        """From the last check, so often of an older text."""
        self.published: tuple[int, list[types.Diagnostic]] | None = None
        """The version and diagnostics that the client has."""
        self._codec = codec
        self.update(text, version)

    def update(self, text: str, version: int) -> None:
        self.text = text
        self.version = version
        self.positions = Positions(text, self._codec)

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

    def inlay_hints(self, area: types.Range) -> list[types.InlayHint]:
        return [
            types.InlayHint(
                position=self.positions.outside_words(anchor),
                label=annotation.label,
                tooltip=_markdown(annotation.details),
                padding_left=True,
                padding_right=True,
            )
            for annotation, anchor in self._anchored("hint")
            if area.start.line < anchor.line <= area.end.line + 1
        ]

    def code_lenses(self) -> list[types.CodeLens]:
        # An empty command makes a lens plain text.
        return [
            types.CodeLens(self.positions.range(anchor), types.Command(annotation.label, ""))
            for annotation, anchor in self._anchored("lens")
        ]

    def hover(self, position: types.Position) -> types.Hover | None:
        if self.annotations is None:
            return None
        shift = Shift(self.annotations.text, self.text)
        point = self.positions.span(self.path, types.Range(position, position))
        areas = [(shift(area), annotation) for annotation in self.annotations.items for area in annotation.hover_areas]
        around = [(area, annotation) for area, annotation in areas if area.contains(point)]
        if not around:
            return None
        # Of nested areas, the one that starts last is the innermost.
        area, annotation = max(around, key=lambda pair: pair[0])
        return types.Hover(_markdown(annotation.details), self.positions.range(area))

    def _anchored(self, shown_as: str) -> Iterator[tuple[WeightAnnotation, Span]]:
        if self.annotations:
            shift = Shift(self.annotations.text, self.text)
            for annotation in self.annotations.items:
                if annotation.shown_as == shown_as:
                    yield annotation, shift(annotation.anchor)


def _link(page: str | None) -> types.CodeDescription | None:
    uri = page and from_fs_path(page)
    return types.CodeDescription(uri) if uri else None


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)
