"""Findings as SARIF 2.1.0, for code scanning services."""

import os
from pathlib import Path
from urllib.parse import quote

from promptlint.lint.engine import Result
from promptlint.model import Finding, Json
from promptlint.output.escape import for_sarif, repository_path
from promptlint.output.findings import details, headline, span_in_file
from promptlint.project.project import Project
from promptlint.rule import Rule
from promptlint.version import __version__

LEVELS = {"error": "error", "warning": "warning", "hint": "note"}


def sarif(result: Result) -> Json:
    # A config further down can select rules that this one does not.
    rules = list(dict.fromkeys([*result.rules.active, *(finding.rule for finding in result.shown)]))
    described = [_rule(result.rules.installed[name]) for name in rules]
    driver = {"name": "promptlint", "version": __version__, "rules": described}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, rules.index(finding.rule), result.project) for finding in result.shown],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> Json:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(rule.explanation.strip().partition("\n\n")[0].split())},
        "help": {"text": rule.explanation.strip(), "markdown": rule.explanation.strip()},
    }


def _result(finding: Finding, rule_index: int, project: Project) -> Json:
    span, count = span_in_file(finding.span, project), finding.count
    cell = [f"in {finding.span.where}"] if finding.span.cell else []
    path = repository_path(span.path)
    place = {
        "artifactLocation": {"uri": Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))},
        "region": {
            "startLine": span.line,
            "startColumn": span.column,
            "endLine": span.end_line,
            "endColumn": span.end_column,
        },
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": LEVELS[finding.severity],
        "message": {"text": "\n".join(map(for_sarif, [headline(finding), *cell, *details(finding)]))},
        "locations": [{"physicalLocation": place}],
        "properties": {
            "tokens": count.tokens,
            "estimated": count.estimated,
            "at_least": count.at_least,
            "saving": finding.saving,
        },
    }
