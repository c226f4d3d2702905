"""Findings as GitHub Actions workflow commands, which show as annotations on a pull request."""

from collections.abc import Iterable, Iterator

from promptlint.model import Finding
from promptlint.output.escape import for_annotation, for_annotation_property, repository_path
from promptlint.output.findings import details, headline, location, span_in_file
from promptlint.project.project import Project

LEVELS = {"error": "error", "warning": "warning", "hint": "notice"}


def annotations(findings: Iterable[Finding], project: Project) -> Iterator[str]:
    for finding in findings:
        span = span_in_file(finding.span, project)
        properties: dict[str, str | int] = {
            "title": f"promptlint ({finding.rule})",
            "file": repository_path(span.path),
            **span.line_json(),
            "endLine": span.end_line,
        }
        # GitHub takes columns only for an annotation on one line.
        if span.line == span.end_line:
            properties |= {"col": span.column, "endColumn": span.end_column}
        listed = ",".join(f"{key}={for_annotation_property(str(value))}" for key, value in properties.items())
        # The log shows only the message, so it repeats the place.
        message = for_annotation([f"{location(finding.span)}: {headline(finding)}", *details(finding)])
        yield f"::{LEVELS[finding.severity]} {listed}::{message}"
