"""The report as a JSON document."""

from promptlint.inventory_report.context import AgentEntry, ContextEntry, ServerEntry
from promptlint.inventory_report.entries import ModelComparison, Report, ReportEntry, ReportPart
from promptlint.inventory_report.savings import Saving
from promptlint.model import Count, Json, Prompt, Request, Span, Tool
from promptlint.output.escape import display_path
from promptlint.output.money import cost_json
from promptlint.output.unresolved import unresolved_json
from promptlint.output.usage.usage_json import usage_json
from promptlint.output.usage_match import match_json
from promptlint.schema.sanitize import plain

SPLIT = {
    "frame": "message frame",
    "preamble": "tool preamble",
    "tools": "tools",
    "system": "system prompt",
    "user": "messages",
    "output_schema": "output schema",
    "framework": "added by the framework",
}


def report_json(report: Report) -> dict[str, Json]:
    return {
        "version": 1,
        "total": report.overhead.count.as_json(),
        "prompts": [_prompt(entry) for entry in report.prompts],
        "tools": [_tool(entry) for entry in report.tools],
        "requests": [_request(entry) for entry in report.requests],
        "context": [_context(entry) for entry in report.context],
        "agents": [_agent(entry) for entry in report.agents],
        "servers": [_server(entry) for entry in report.servers],
        "logs": match_json(report.usage_match),
        "usage": usage_json(report.bill) if report.bill else None,
        "savings": [_saving(saving) for saving in report.savings],
        "models": [_comparison(comparison) for comparison in report.models],
        "not_read": [{"path": display_path(file.path), "reason": file.reason} for file in report.not_read],
        "unreadable": [{**_place(file.span), "reason": file.reason} for file in report.unreadable],
    }


def _place(span: Span) -> dict[str, Json]:
    return {"path": display_path(span.path), **span.line_json(), "end_line": span.end_line - span.lines_above}


def _common(entry: ReportEntry[Request] | ReportEntry[Prompt] | ReportEntry[Tool]) -> dict[str, Json]:
    return {
        "name": entry.item.name,
        **_place(entry.item.span),
        **entry.part.count.as_json(),
        "model": entry.target.model,
        "assumed_model": entry.target.assumed,
        "cost": cost_json(entry.cost),
        "saving": entry.saving,
    }


def _parts(part: ReportPart, kind: str) -> list[Json]:
    return [
        {"name": inner.name, **inner.count.as_json(), "path": display_path(inner.span.path), **inner.span.line_json()}
        for inner in part.parts
        if inner.kind == kind and inner.span
    ]


def _prompt(entry: ReportEntry[Prompt]) -> dict[str, Json]:
    prompt = entry.item
    return _common(entry) | {
        "role": prompt.role,
        "evidence": prompt.evidence,
        "reason": prompt.reason,
        "sections": _parts(entry.part, "section"),
    }


def _tool(entry: ReportEntry[Tool]) -> dict[str, Json]:
    tool = entry.item
    return _common(entry) | {
        "description": tool.description.literal,
        "input_schema": plain(tool.input_schema),
        "framework": tool.framework,
        "deferred": tool.deferred,
        "logged_calls": entry.logged_calls,
        "output_schema": entry.output_schema and entry.output_schema.as_json(),
        "parameters": _parts(entry.part, "parameter"),
    }


def _request(entry: ReportEntry[Request]) -> dict[str, Json]:
    request, fixed = entry.item, entry.forecast and entry.forecast.fixed
    found = {part.name: part for part in entry.part.parts}
    split = {key: found.get(name) or ReportPart(name, key, Count()) for key, name in SPLIT.items()}
    return _common(entry) | {
        "kind": request.kind,
        "logged_requests": entry.usage.requests if entry.usage else None,
        "api": request.api,
        "framework": request.framework,
        "split": {key: part.count.as_json() for key, part in split.items()},
        "cache": fixed and {"read": fixed.read, "written": fixed.written, "uncached": fixed.uncached},
        "sections": _parts(split["system"], "section"),
        "tools": _parts(split["tools"], "tools"),
        "deferred_tools": [tool.name for tool in request.tools if tool.deferred],
        "optional_tools": [tool.name for tool in request.optional_tools],
        "unresolved": unresolved_json(request),
    }


def _context(entry: ContextEntry) -> dict[str, Json]:
    file = entry.file
    loads = [
        {
            "agent": load.agent,
            "always_loaded": not load.when,
            "when": load.when or None,
            "imported_by": load.imported_by and display_path(load.imported_by),
        }
        for load in file.loads
    ]
    about = {"name": file.name, "kind": file.kind, **_place(file.span), **entry.count.as_json()}
    return about | {"always_loaded": file.always_loaded, "loads": loads, "notes": list(file.notes)}


def _agent(entry: AgentEntry) -> dict[str, Json]:
    loaded, cost = entry.loaded, entry.cost
    return {
        "name": loaded.agent,
        "model": loaded.target.model,
        "assumed_model": loaded.target.assumed,
        "always_loaded": loaded.total.as_json(),
        "on_demand": entry.on_demand.as_json(),
        "cost": cost
        and {
            "usd_per_load": round(cost.load, 8),
            "usd_per_reread": round(cost.reread, 8),
            "usd_per_session": round(cost.session, 8),
            "usd_per_month": cost.per_month and round(cost.per_month, 8),
            "requests_per_session": cost.requests,
            "logged_sessions": cost.logged.sessions if cost.logged else None,
        },
    }


def _server(entry: ServerEntry) -> dict[str, Json]:
    server = entry.server
    return {
        "name": server.name,
        **_place(server.span),
        "agent": server.agent,
        "measured": server.snapshot is not None,
        "snapshot": server.snapshot and display_path(server.snapshot),
        "deferred": server.deferred,
        "tools": entry.tools,
        **(entry.count.as_json() if entry.count else {}),
        "always_loaded": entry.up_front and entry.up_front.as_json(),
    }


def _saving(saving: Saving) -> dict[str, Json]:
    finding = saving.finding
    about = {"rule": finding.rule, "message": finding.message, "help": saving.advice, **_place(finding.span)}
    return about | {"saving": finding.saving, "cost": cost_json(saving.cost), "share": saving.share}


def _comparison(comparison: ModelComparison) -> dict[str, Json]:
    amounts = {rate: getattr(comparison, rate) for rate in ("uncached", "cache_write", "cache_read", "batch")}
    rounded = {rate: amount and round(amount, 8) for rate, amount in amounts.items()}
    about = {"model": comparison.model, **comparison.count.as_json()}
    return about | {"usd_per_1000_requests": rounded, "unpriced_models": comparison.unpriced}
