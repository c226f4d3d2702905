"""What `promptlint check` prints, in the format asked for."""

from collections.abc import Iterator

import msgspec

from promptlint.lint.engine import Result
from promptlint.lint.selection import RuleSet
from promptlint.model import Json
from promptlint.output import findings
from promptlint.output.escape import to_json
from promptlint.output.style import Style
from promptlint.project.project import Project


def check_lines(result: Result, output_format: str, style: Style, *, statistics: bool, quiet: bool) -> Iterator[str]:
    if output_format == "json":
        from promptlint.output.check_json import check_document

        yield to_json(check_document(result))
    elif output_format == "sarif":
        from promptlint.output.sarif import sarif

        yield to_json(sarif(result))
    elif output_format == "github":
        from promptlint.output.github import annotations

        yield from annotations(result.shown, result.project)
    else:
        from promptlint.output.summary import summary_lines

        if statistics:
            lines = list(findings.statistics(result.findings, style))
        elif output_format == "concise":
            lines = list(findings.concise(result.shown, style))
        else:
            lines = [line for finding in result.shown for line in (*findings.full(finding, result.project, style), "")][
                :-1
            ]
        yield from lines
        if not quiet:
            if lines:
                yield ""
            yield from summary_lines(result, style)


def settings_json(project: Project, rules: RuleSet) -> Json:
    settings = msgspec.to_builtins(project.settings) | {"limits": rules.limits}
    return {"root": project.root, "file": project.config.file, "rules": [*rules.active], "settings": settings}
