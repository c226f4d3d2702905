"""Findings as JSON. The fields are a contract, so they are spelt out here and not taken from the model."""

from promptlint.lint.engine import Result
from promptlint.model import Count, Finding, Fix, Json, Request, Span
from promptlint.output.escape import display_path
from promptlint.output.findings import headline
from promptlint.output.found import summarize
from promptlint.output.money import cost_json
from promptlint.output.unresolved import unresolved_json
from promptlint.output.usage_match import match_json


def check_document(result: Result) -> Json:
    summary = summarize(result)
    return {
        "version": 1,
        "findings": [finding_json(finding) for finding in result.findings],
        "summary": {
            "files": summary.files,
            "suppressed": result.suppressed,
            "prompts": {"count": len(summary.prompts), **sum(summary.prompts, Count()).as_json()},
            "tools": {"count": len(summary.tools), **sum(summary.tools, Count()).as_json()},
            "requests": [_request_json(request, result) for request in summary.requests],
            "agents": [{"name": agent.agent, **agent.total.as_json()} for agent in summary.agents],
            "unmeasured_servers": [server.name for server in summary.unmeasured],
            "not_read": [{"path": display_path(file.path), "reason": file.reason} for file in summary.not_read],
            "logs": match_json(result.scale.usage_match),
        },
    }


def finding_json(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": headline(finding),
        **_span_json(finding.span),
        "subject": finding.subject,
        **finding.count.as_json(),
        "saving": finding.saving,
        "saving_usd_per_1000_requests": None if finding.saving_usd is None else round(finding.saving_usd, 8),
        "cost": cost_json(finding.cost),
        "notes": finding.notes,
        "help": finding.help,
        "fix": _fix_json(finding.fixes[0]) if finding.fixes else None,
        "fix_withheld": finding.withheld[0].reason if finding.withheld and not finding.fixes else None,
    }


def _request_json(request: Request, result: Result) -> Json:
    total = result.scale.request(request).total
    return {
        "name": request.name,
        "path": display_path(request.span.path),
        **request.span.line_json(),
        "model": result.scale.target(request).model,
        **total.as_json(),
        "unresolved": unresolved_json(request),
        "cost": cost_json(result.scale.cost(total.tokens, request)),
    }


def _fix_json(fix: Fix) -> Json:
    edits = [{**_span_json(edit.span), "replacement": edit.replacement} for edit in fix.edits]
    return {"title": fix.title, "safe": fix.safe, "keeps_words": fix.keeps_words, "saving": fix.saving, "edits": edits}


def _span_json(span: Span) -> Json:
    return {
        "path": display_path(span.path),
        **span.line_json(),
        "column": span.column,
        "end_line": span.end_line - span.lines_above,
        "end_column": span.end_column,
    }
