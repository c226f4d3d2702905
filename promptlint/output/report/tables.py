"""The report as tables, which the terminal, Markdown and HTML all print."""

import os
from collections.abc import Sequence, Sized

from promptlint.cost.agent_context import EXAMPLE_REQUESTS
from promptlint.cost.forecast import Forecast
from promptlint.cost.prompt_cache import Split
from promptlint.cost.scale import Item
from promptlint.inventory_report.context import AgentEntry, ContextEntry, ServerEntry
from promptlint.inventory_report.entries import AnyEntry, ModelComparison, Report, ReportEntry, ReportPart
from promptlint.model import Cost, Count, Prompt, Request, Tool
from promptlint.output.escape import display_path
from promptlint.output.table import (
    NO_NUMBER,
    Link,
    Number,
    Place,
    Row,
    Table,
    money_cell,
    number_cell,
    place_cell,
    tokens_cell,
)
from promptlint.output.unresolved import list_unresolved
from promptlint.output.usage_match import describe_match
from promptlint.project.cache import digest
from promptlint.text.wording import dollars, heaviest, plural

NOTHING_FOUND = (
    "No prompts or tools were found. If yours go through your own wrapper, decorator or keys, "
    "name those under [tool.promptlint.discovery]."
)
LEGEND = '~ marks an estimate. "At least" and ≥ mean that what is not known adds to it. Costs are for input tokens.'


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


def details_id(item: Item) -> str:
    """Names the details of an item on the page."""
    place = f"{place_cell(item.span).text}:{item.span.column}"
    return f"details-{digest(type(item).__name__, place, item.name)[:12]}"


def own_forecast(entry: ReportEntry[Request]) -> Forecast | None:
    """None where logs say what happened, and for a server, whose clients decide what is cached."""
    return None if entry.usage or entry.item.kind == "server" else entry.forecast


def cost_with_messages(entry: ReportEntry[Request]) -> Number:
    """All the input of 1,000 requests, with typical sizes for what is only known at run time."""
    forecast = own_forecast(entry)
    if forecast is None or forecast.dollars is None:
        return NO_NUMBER
    return Number(f"~{dollars(1000 * forecast.dollars)}", 1000 * forecast.dollars)


def describe_cache(fixed: Split, whole: Count) -> str:
    """Such as "2,100 read from the cache, 115 paid in full"."""
    shares = {"read from the cache": fixed.read, "written to the cache": fixed.written, "paid in full": fixed.uncached}
    return ", ".join(f"{_share_of(whole, tokens)} {how}" for how, tokens in shares.items() if tokens)


def _share_of(whole: Count, tokens: int) -> Count:
    """As much an estimate as the whole is. What is not known is no part of it."""
    return Count(tokens, whole.part(tokens).error)


def tables(report: Report) -> list[Table]:
    not_read = [(place_cell(file.span), file.reason) for file in report.unreadable]
    not_read += [(Place(display_path(file.path)), file.reason) for file in report.not_read]
    every = [
        Table([_request(entry) for entry in report.requests], "Requests", _requests_note(report.requests)),
        Table(
            [_prompt(entry) for entry in report.prompts],
            "Prompts",
            "Each as written. A user prompt is in the overhead only if a request is known to send it.",
        ),
        Table([_tool(entry) for entry in report.tools], "Tools", "What each adds to a request, without the preamble."),
        Table([_agent(entry) for entry in report.agents], "Coding agents", _session_note(report.agents)),
        Table([_context(entry) for entry in report.context], "Agent context"),
        Table(
            [_server(entry) for entry in report.servers],
            "MCP servers",
            "promptlint snapshot measures a server. Claude Code starts with the names of its tools.",
        ),
        Table(
            [_comparison(comparison) for comparison in report.models],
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
    forecast = own_forecast(entry)
    read = forecast.fixed.read if forecast else 0
    return _row("Request", entry, {"Model": entry.target.label}) | {
        "From cache": tokens_cell(_share_of(entry.part.count, read)) if read else NO_NUMBER,
        "With messages": cost_with_messages(entry),
        "Unresolved": number_cell(len(list_unresolved(entry.item.unresolved)) or None),
        "Logged": number_cell(entry.usage.requests if entry.usage else None),
    }


def _requests_note(requests: list[ReportEntry[Request]]) -> str:
    note = "Fixed tokens, and what they cost on 1,000 requests."
    if all(cost_with_messages(entry) == NO_NUMBER for entry in requests):
        return note
    return f'{note} "With messages" adds a typical question or conversation.'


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
    cost, count = entry.cost, entry.loaded.total
    return {
        "Agent": entry.loaded.agent,
        "Model": entry.loaded.target.label,
        "Always": tokens_cell(entry.loaded.total),
        "On demand": tokens_cell(entry.on_demand) if entry.on_demand.tokens else NO_NUMBER,
        "Load": money_cell(cost.load if cost else None, count),
        "Reread": money_cell(cost.reread if cost else None, count),
        "A session": money_cell(cost.session if cost else None, count),
        "A month": money_cell(cost.per_month if cost else None, count),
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
        "Where": Place(display_path(file.span.path)),
        "Part": file.kind,
        "Loaded": first.when or "always",
        "By": ", ".join(load.agent for load in file.loads if bool(load.when) == bool(first.when)),
        "Tokens": tokens_cell(entry.count),
        "Notes": "; ".join([*imported, *file.notes]),
    }


def _server(entry: ServerEntry) -> Row:
    return {
        "Server": entry.server.name,
        "Where": place_cell(entry.server.span),
        "Agent": entry.server.agent,
        "Tools": number_cell(entry.tools),
        "Tokens": tokens_cell(entry.count) if entry.count else Number("not measured", -1),
        "Always loaded": tokens_cell(entry.up_front) if entry.up_front else NO_NUMBER,
    }


def _comparison(comparison: ModelComparison) -> Row:
    priced = comparison.count.or_more(bool(comparison.unpriced))
    return {
        "Model": comparison.model,
        "Tokens": tokens_cell(comparison.count),
        "Uncached": money_cell(comparison.uncached, priced),
        "Cache write": money_cell(comparison.cache_write, priced),
        "Cache read": money_cell(comparison.cache_read, priced),
        "Batch": money_cell(comparison.batch, priced),
        "No price for": ", ".join(comparison.unpriced),
    }


def _row(kind: str, entry: AnyEntry, extras: Row) -> Row:
    """`extras` describe the item, and stand before its figures."""
    row: Row = {kind: Link(entry.item.name, details_id(entry.item)), "Where": place_cell(entry.item.span), **extras}
    row["Tokens"] = tokens_cell(entry.part.count)
    row["Could cut"] = tokens_cell(Count(entry.saving)) if entry.saving else NO_NUMBER
    return row | _cost(entry.cost, entry.part.count)


def _heaviest(parts: Sequence[ReportPart]) -> Row:
    return {"Heaviest parts": heaviest((part.name, part.count.tokens) for part in parts)}


def _cost(cost: Cost | None, count: Count) -> Row:
    return {
        "Per 1,000": money_cell(cost.per_1000_requests if cost else None, count),
        "A day": money_cell(cost.per_day if cost else None, count),
        "A month": money_cell(cost.per_month if cost else None, count),
        "Rate": cost.rate if cost else "no price",
        "Condition": cost.condition if cost else "",
    }
