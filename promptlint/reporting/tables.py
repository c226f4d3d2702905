"""The report as tables, which the terminal, Markdown and HTML all print."""

from collections.abc import Sequence, Sized

from msgspec import Struct

from promptlint.model import Cost, Count, Prompt, Request, Span, Tool
from promptlint.output.escape import display_path
from promptlint.output.money import dollars
from promptlint.reporting.entries import Entry, Part, Report, Saving
from promptlint.wording import heaviest, plural

NOTHING_FOUND = (
    "No prompts or tools were found. If yours go through your own wrapper, decorator or keys, "
    "name those under [tool.promptlint.discovery]."
)
LEGEND = '~ marks an estimate. "At least" means that run-time values add to it. Costs are for input tokens.'


class Number(Struct, frozen=True):
    text: str
    value: float


Cell = str | Number
NO_NUMBER = Number("–", -1)


class Table(Struct, frozen=True):
    title: str
    rows: list[dict[str, Cell]]
    note: str = ""

    @property
    def columns(self) -> list[str]:
        """Those that say something in some row."""
        return [name for name in self.rows[0] if any(row[name] not in ("", NO_NUMBER) for row in self.rows)]

    def is_numeric(self, column: str) -> bool:
        return isinstance(self.rows[0][column], Number)


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def summary(report: Report) -> str:
    found: dict[str, Sized] = {
        "request": report.requests,
        "prompt": report.prompts,
        "tool": report.tools,
        "context file": report.context,
    }
    counts = ", ".join(plural(len(entries), noun) for noun, entries in found.items() if entries)
    return f"{counts}: {report.overhead.count} tokens of fixed overhead in all." if counts else NOTHING_FOUND


def place(span: Span) -> str:
    return f"{display_path(span.path)}:{span.line}"


def tables(report: Report) -> list[Table]:
    models: list[dict[str, Cell]] = [
        {
            "Model": each.model,
            "Tokens": _tokens(each.count),
            "Uncached": _money(each.uncached),
            "Cache write": _money(each.cache_write),
            "Cache read": _money(each.cache_read),
            "Batch": _money(each.batch),
        }
        for each in report.models
    ]
    context: list[dict[str, Cell]] = [
        {
            "File": display_path(each.file.span.path),
            "Loaded": "always" if each.file.always_loaded else "on demand",
            "Tokens": _tokens(each.count),
        }
        for each in report.context
    ]
    every = [
        Table("Requests", [_request(each) for each in report.requests], "Fixed overhead. Money is per 1,000 requests."),
        Table("Prompts", [_prompt(each) for each in report.prompts], "User prompts are not fixed overhead."),
        Table("Tools", [_tool(each) for each in report.tools], "What each adds to a request, without the preamble."),
        Table("Agent context", context),
        Table(
            "Possible savings",
            [_saving(each) for each in report.savings],
            "Tokens on each request. Run promptlint check --show-hints to see how.",
        ),
        Table(
            "On other models",
            models,
            "All the fixed overhead, per 1,000 of each request. A request too short to cache is priced uncached.",
        ),
        Table("Not read", [{"Where": place(each.span), "Why": each.reason} for each in report.unreadable]),
    ]
    return [_with_model_in_note(table) for table in every if table.rows]


def _with_model_in_note(table: Table) -> Table:
    """A model that every row shares is said once."""
    models = {row.get("Model") for row in table.rows}
    if len(models) > 1 or "Where" not in table.rows[0] or (model := models.pop()) is None:
        return table
    return Table(table.title, [row | {"Model": ""} for row in table.rows], f"{table.note} On {model}.")


def _request(entry: Entry[Request]) -> dict[str, Cell]:
    return _row("Request", entry, {"Model": entry.target.label})


def _prompt(entry: Entry[Prompt]) -> dict[str, Cell]:
    sections = entry.part.parts if len(entry.part.parts) > 1 else []
    return _row("Prompt", entry, {"Role": entry.item.role, "Model": entry.target.label}) | _heaviest(sections)


def _tool(entry: Entry[Tool]) -> dict[str, Cell]:
    extras: dict[str, Cell] = {"Model": entry.target.label, "Loaded": "deferred" * entry.item.deferred}
    output = _tokens(entry.output_schema) if entry.output_schema else NO_NUMBER
    parts = [part for part in entry.part.parts if part.kind != "syntax"]
    return _row("Tool", entry, extras) | {"Output schema (if sent)": output} | _heaviest(parts)


def _saving(saving: Saving) -> dict[str, Cell]:
    finding = saving.finding
    row: dict[str, Cell] = {"Rule": finding.rule, "About": finding.subject, "Where": place(finding.span)}
    return row | {"Saves": _tokens(Count(finding.saving))} | _cost(saving.cost)


def _row(kind: str, entry: Entry[Request] | Entry[Prompt] | Entry[Tool], extras: dict[str, Cell]) -> dict[str, Cell]:
    row: dict[str, Cell] = {kind: entry.item.name, "Where": place(entry.item.span), **extras}
    row["Tokens"] = _tokens(entry.part.count)
    row["Could save"] = _tokens(Count(entry.saving)) if entry.saving else NO_NUMBER
    return row | _cost(entry.cost)


def _heaviest(parts: Sequence[Part]) -> dict[str, Cell]:
    return {"Heaviest parts": heaviest((part.name, part.count.tokens) for part in parts)}


def _cost(cost: Cost | None) -> dict[str, Cell]:
    return {
        "Per 1,000": _money(cost.per_1000_requests if cost else None),
        "A day": _money(cost.per_day if cost else None),
        "A month": _money(cost.per_month if cost else None),
        "Rate": cost.rate if cost else "no price",
    }


def _tokens(count: Count) -> Number:
    return Number(str(count), count.tokens)


def _money(amount: float | None) -> Number:
    return NO_NUMBER if amount is None else Number(dollars(amount), amount)
