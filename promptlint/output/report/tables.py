"""The report as tables, which the terminal, Markdown and HTML all print."""

import os
from collections.abc import Sequence, Sized

from promptlint.cost.agent_context import EXAMPLE_REQUESTS
from promptlint.inventory_report.context import AgentEntry, ContextEntry, ServerEntry
from promptlint.inventory_report.entries import Report, ReportEntry, ReportPart
from promptlint.inventory_report.savings import Saving
from promptlint.model import Cost, Count, Prompt, Request, Span, Tool
from promptlint.output.escape import display_path
from promptlint.output.table import (
    NO_NUMBER,
    Number,
    Row,
    Table,
    money_cell,
    number_cell,
    tokens_cell,
)
from promptlint.output.usage_match import describe_match
from promptlint.text.wording import heaviest, plural

NOTHING_FOUND = (
    "No prompts or tools were found. If yours go through your own wrapper, decorator or keys, "
    "name those under [tool.promptlint.discovery]."
)
LEGEND = '~ marks an estimate. "At least" means that run-time values add to it. Costs are for input tokens.'


def summary(report: Report) -> str:
    found: dict[str, Sized] = {
        "request": report.requests,
        "prompt": report.prompts,
        "tool": report.tools,
        "context file": {entry.file.span.path for entry in report.context},
        "MCP server": report.servers,
    }
    counts = ", ".join(plural(len(entries), noun) for noun, entries in found.items() if entries)
    if not counts:
        return NOTHING_FOUND
    overhead = (
        f": {report.overhead.count} tokens of fixed overhead in all"
        if report.requests or report.prompts or report.tools
        else ""
    )
    return f"{counts}{overhead}.{f' {describe_match(report.usage_match)}' if report.usage_match else ''}"


def place(span: Span) -> str:
    return f"{display_path(span.path)}:{span.line}"


def tables(report: Report) -> list[Table]:
    models: list[Row] = [
        {
            "Model": comparison.model,
            "Tokens": tokens_cell(comparison.count),
            "Uncached": money_cell(comparison.uncached),
            "Cache write": money_cell(comparison.cache_write),
            "Cache read": money_cell(comparison.cache_read),
            "Batch": money_cell(comparison.batch),
        }
        for comparison in report.models
    ]
    not_read = [(place(file.span), file.reason) for file in report.unreadable]
    not_read += [(display_path(file.path), file.reason) for file in report.not_read]
    every = [
        Table(
            [_request(entry) for entry in report.requests], "Requests", "Fixed overhead. Money is per 1,000 requests."
        ),
        Table([_prompt(entry) for entry in report.prompts], "Prompts", "User prompts are not fixed overhead."),
        Table([_tool(entry) for entry in report.tools], "Tools", "What each adds to a request, without the preamble."),
        Table([_agent(entry) for entry in report.agents], "Coding agents", _session_note(report.agents)),
        Table([_context(entry) for entry in report.context], "Agent context"),
        Table(
            [_server(entry) for entry in report.servers],
            "MCP servers",
            "promptlint snapshot measures a server. Claude Code starts with the names of its tools.",
        ),
        Table(
            [_saving(saving) for saving in report.savings],
            "Possible savings",
            "Ranked by money. Caching saves no tokens. Run promptlint check --show-hints to see how.",
        ),
        Table(
            models,
            "On other models",
            "All the fixed overhead, per 1,000 of each request. A request too short to cache is priced uncached.",
        ),
        Table([{"Where": where, "Why": why} for where, why in not_read], "Not read"),
    ]
    return [_with_model_in_note(_with_advice_on_model(table)) for table in every if table.rows]


def _with_advice_on_model(table: Table) -> Table:
    is_assumed = any(str(row.get("Model", "")).endswith("(assumed)") and "Request" in row for row in table.rows)
    advice = "To replace an assumed model, set `model` in the config or pass --model."
    return Table(table.rows, table.title, f"{table.note} {advice}") if is_assumed else table


def _with_model_in_note(table: Table) -> Table:
    """A model that every row shares is said once."""
    models = {row.get("Model") for row in table.rows}
    if len(models) > 1 or "Where" not in table.rows[0] or (model := models.pop()) is None:
        return table
    return Table([row | {"Model": ""} for row in table.rows], table.title, f"{table.note} On {model}.")


def _request(entry: ReportEntry[Request]) -> Row:
    return _row("Request", entry, {"Model": entry.target.label}) | {
        "Logged": number_cell(entry.usage.requests if entry.usage else None)
    }


def _prompt(entry: ReportEntry[Prompt]) -> Row:
    sections = entry.part.parts if len(entry.part.parts) > 1 else []
    return _row("Prompt", entry, {"Role": entry.item.role, "Model": entry.target.label}) | _heaviest(sections)


def _tool(entry: ReportEntry[Tool]) -> Row:
    extras: Row = {"Model": entry.target.label, "Loaded": "deferred" if entry.item.deferred else ""}
    output = tokens_cell(entry.output_schema) if entry.output_schema else NO_NUMBER
    parts = [part for part in entry.part.parts if part.kind != "syntax"]
    row = _row("Tool", entry, extras) | {"Logged calls": number_cell(entry.logged_calls)}
    return row | {"Output schema (if sent)": output} | _heaviest(parts)


def _agent(entry: AgentEntry) -> Row:
    cost = entry.cost
    return {
        "Agent": entry.loaded.agent,
        "Model": entry.loaded.target.label,
        "Always": tokens_cell(entry.loaded.total),
        "On demand": tokens_cell(entry.on_demand) if entry.on_demand.tokens else NO_NUMBER,
        "Load": money_cell(cost.load if cost else None),
        "Reread": money_cell(cost.reread if cost else None),
        "A session": money_cell(cost.session if cost else None),
        "A month": money_cell(cost.per_month if cost else None),
    }


def _session_note(agents: list[AgentEntry]) -> str:
    logged = next((entry.cost.logged for entry in agents if entry.cost and entry.cost.logged), None)
    note = (
        "Load is paid at the start, and again when a file has changed or the cache has expired. Reread is paid on "
        "each request, and on each compaction, clear or restart while the cache is warm. A session is an example of "
        f"{EXAMPLE_REQUESTS} requests"
    )
    if logged is None:
        return f"{note}."
    return (
        f"{note}; for Claude Code, the average of {logged.sessions:,} logged: {logged.requests:,.0f} requests, "
        f"{logged.cold_loads:.1f} loads and {logged.compactions:.1f} compactions."
    )


def _context(entry: ContextEntry) -> Row:
    file = entry.file
    first = min(file.loads, key=lambda load: bool(load.when))
    imported = [f"imported by {os.path.basename(first.imported_by)}"] if first.imported_by else []
    return {
        "Where": display_path(file.span.path),
        "Part": file.kind,
        "Loaded": first.when or "always",
        "By": ", ".join(load.agent for load in file.loads if bool(load.when) == bool(first.when)),
        "Tokens": tokens_cell(entry.count),
        "Notes": "; ".join([*imported, *file.notes]),
    }


def _server(entry: ServerEntry) -> Row:
    return {
        "Server": entry.server.name,
        "Where": place(entry.server.span),
        "Agent": entry.server.agent,
        "Tools": number_cell(entry.tools),
        "Tokens": tokens_cell(entry.count) if entry.count else Number("not measured", -1),
        "Always loaded": tokens_cell(entry.up_front) if entry.up_front else NO_NUMBER,
    }


def _saving(saving: Saving) -> Row:
    finding = saving.finding
    row: Row = {"Rule": finding.rule, "About": finding.subject, "Where": place(finding.span)}
    return row | {"Saves": tokens_cell(Count(finding.saving)) if finding.saving else NO_NUMBER} | _cost(saving.cost)


def _row(kind: str, entry: ReportEntry[Request] | ReportEntry[Prompt] | ReportEntry[Tool], extras: Row) -> Row:
    row: Row = {kind: entry.item.name, "Where": place(entry.item.span), **extras}
    row["Tokens"] = tokens_cell(entry.part.count)
    row["Could save"] = tokens_cell(Count(entry.saving)) if entry.saving else NO_NUMBER
    return row | _cost(entry.cost)


def _heaviest(parts: Sequence[ReportPart]) -> Row:
    return {"Heaviest parts": heaviest((part.name, part.count.tokens) for part in parts)}


def _cost(cost: Cost | None) -> Row:
    return {
        "Per 1,000": money_cell(cost.per_1000_requests if cost else None),
        "A day": money_cell(cost.per_day if cost else None),
        "A month": money_cell(cost.per_month if cost else None),
        "Rate": f"{cost.rate} {cost.condition}".rstrip() if cost else "no price",
    }
