"""The hints, lenses and hovers of the open files, worded from the figures that `promptlint report` gives."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from promptlint.cost.agent_context import agent_target, main_agent
from promptlint.cost.scale import Scale
from promptlint.inventory_report.build import build_report
from promptlint.inventory_report.context import ContextEntry
from promptlint.inventory_report.entries import Report, ReportEntry, ReportPart
from promptlint.lint.engine import Result
from promptlint.model import Cost, Count, Prompt, Request, Span, Tool
from promptlint.output.escape import for_markdown, for_terminal
from promptlint.output.money import describe_cost
from promptlint.output.table import (
    Row,
    Table,
    markdown_rows,
    money_cell,
    tokens_cell,
)
from promptlint.output.unresolved import list_unresolved
from promptlint.project.project import Project
from promptlint.project.source import Source
from promptlint.text.wording import plural, shorten
from promptlint_lsp.messages import Annotations, WeightAnnotation

MAX_ROWS = 10
MAX_NESTED_ROWS = 5
MAX_UNRESOLVED = 8
# Further right than this, a hint at the end of a line would be out of sight.
VISIBLE_COLUMNS = 100
# Without the colon, a hover centres the header of the first column.
HOVER_DIVIDERS = (" :-- ", " --: ")


def annotations_of(result: Result, path: str) -> Annotations:
    project, scale = result.project, result.scale
    # Narrowed to the one file, so that nothing else is broken down.
    narrowed = Project(project.config, project.file_types, [path], project.cache)
    report = build_report(replace(result, project=narrowed), compare=())
    # It also lists the files that this one imports.
    report = replace(report, context=[entry for entry in report.context if entry.file.span.path == path])
    source = project.source(path)
    annotations = [
        *(_for_prompt(entry, scale) for entry in report.prompts),
        *_for_tools(report.tools, source, scale),
        *(_for_request(entry, source, scale) for entry in report.requests),
        *(_for_context(entry, source, scale) for entry in report.context),
    ]
    total, summary = _total(report)
    return Annotations(
        text=project.buffers[path],
        items=sorted(annotations, key=lambda annotation: annotation.anchor),
        total=total,
        summary=summary,
    )


def _for_prompt(entry: ReportEntry[Prompt], scale: Scale) -> WeightAnnotation:
    prompt = entry.item
    return WeightAnnotation(
        shown_as="hint",
        anchor=_point(prompt.span.path, prompt.span.line, prompt.span.column),
        label=_tokens(entry.part.count),
        details=_details(entry, f"{prompt.role} prompt", scale),
        hover_areas=[prompt.span],
    )


def _for_tools(entries: list[ReportEntry[Tool]], source: Source, scale: Scale) -> Iterator[WeightAnnotation]:
    names = [_name_of(entry.item, source) for entry in entries]
    on_line = Counter(name.end_line for name in names)
    for entry, name in zip(entries, names, strict=True):
        tool, label = entry.item, _tokens(entry.part.count)
        width = len(source.lines[name.end_line - 1])
        is_alone = on_line[name.end_line] == 1
        column = width + 1 if is_alone and width <= VISIBLE_COLUMNS else name.end_column
        described = [piece.span for piece in tool.description.pieces if tool.span.contains(piece.span)]
        yield WeightAnnotation(
            shown_as="hint",
            anchor=_point(source.path, name.end_line, column),
            label=label if is_alone else f"{shorten(for_terminal(tool.name), 30)}: {label}",
            details=_details(entry, "tool", scale),
            hover_areas=[name, *described],
        )


def _name_of(tool: Tool, source: Source) -> Span:
    """Its name can be a constant that is written elsewhere."""
    return tool.name_span if tool.name_span and tool.span.contains(tool.name_span) else _first_line(tool.span, source)


def _for_request(entry: ReportEntry[Request], source: Source, scale: Scale) -> WeightAnnotation:
    request = entry.item
    subject = "on every request"
    if request.kind == "server":
        subject = f"in {plural(len(request.tools), 'tool')}" if request.tools else "served"
    price = describe_cost(entry.cost) if entry.cost else f"no price for {entry.target.model}"
    return WeightAnnotation(
        shown_as="lens",
        anchor=_first_line(request.span, source),
        label=for_terminal(f"{_tokens(entry.part.count)} {subject} · {price}"),
        details=_details(entry, "tool server" if request.kind == "server" else "request, fixed text and tools", scale),
        hover_areas=[_first_line(request.span, source)],
    )


def _for_context(entry: ContextEntry, source: Source, scale: Scale) -> WeightAnnotation:
    file, agent = entry.file, main_agent(entry.file)
    target = agent_target(agent, scale)
    sections = [
        ReportPart(section.title, "section", section.count) for section in scale.sections(file.text_for(agent), target)
    ]
    part = ReportPart(file.name, file.kind, entry.count, sorted(sections, key=lambda section: -section.count.tokens))
    loads = [f"{load.agent} loads it {load.when or 'in every session'}." for load in file.loads]
    tokens = entry.count.tokens
    table = _table(part, scale.cost_on(target, tokens), scale.cost_on(target, tokens, "cache read"))
    first_line = _first_line(file.span, source)
    return WeightAnnotation(
        shown_as="hint",
        anchor=_point(source.path, first_line.line, min(first_line.end_column, VISIBLE_COLUMNS)),
        label=f"{_tokens(entry.count)} {'in every session' if file.always_loaded else 'when loaded'}",
        details=_paragraphs([_heading(part, file.kind), table, *map(for_markdown, [*loads, *file.notes])]),
        hover_areas=[first_line],
    )


def _details(entry: ReportEntry[Prompt] | ReportEntry[Tool] | ReportEntry[Request], kind: str, scale: Scale) -> str:
    item, tokens = entry.item, entry.part.count.tokens
    notes = []
    if isinstance(item, Request) and item.unresolved:
        notes.append(f"Not counted: {', '.join(list_unresolved(item.unresolved, MAX_UNRESOLVED))}.")
    if entry.cost is None:
        notes.append(f"There is no price for {entry.target.model}.")
    elif entry.cost.rate != "uncached" or entry.cost.condition or entry.cost.per_day is not None:
        notes.append(f"As sent: {describe_cost(entry.cost)}.")
    minimum = entry.target.facts.cache_minimum
    largest = max((scale.request(request).total.tokens for request in scale.requests_of(item)), default=tokens)
    if minimum and largest < minimum:
        notes.append(f"This model caches a request only from {minimum:,} tokens, messages included.")
    if entry.saving:
        notes.append(f"Its findings would save {plural(entry.saving, 'token')}.")
    table = _table(entry.part, scale.cost(tokens, item, "uncached"), scale.cost(tokens, item, "cache read"))
    return _paragraphs([_heading(entry.part, kind), table, *map(for_markdown, notes)])


def _heading(part: ReportPart, kind: str) -> str:
    return f"**{for_markdown(part.name)}** ({kind}): {_tokens(part.count)}"


def _table(whole: ReportPart, uncached: Cost | None, cached: Cost | None) -> str:
    prices = {name: cost for name, cost in (("Uncached", uncached), ("Cached", cached)) if cost}

    def row(title: str, count: Count) -> Row:
        share = count.tokens / max(whole.count.tokens, 1)
        money = {name: money_cell(share * cost.per_1000_requests) for name, cost in prices.items()}
        return {"Part": title, "Tokens": tokens_cell(count), **money}

    rows = []
    for part in _heaviest(whole.parts, MAX_ROWS):
        rows.append(row(_title(part), part.count))
        rows += [row(f"↳ {_title(inner)}", inner.count) for inner in _heaviest(part.parts, MAX_NESTED_ROWS)]
    rows.append(row("**Total**", whole.count))
    lines = list(markdown_rows(Table(rows), HOVER_DIVIDERS, escape=False))
    if uncached:
        assumed = " (assumed)" if uncached.assumed_model else ""
        lines += ["", f"Prices are per 1,000 requests on {for_markdown(uncached.model)}{assumed}."]
    return "\n".join(lines)


def _heaviest(ranked: list[ReportPart], limit: int) -> list[ReportPart]:
    if len(ranked) <= limit:
        return ranked
    rest = ranked[limit - 1 :]
    return [*ranked[: limit - 1], ReportPart(f"{len(rest)} more", "rest", sum((part.count for part in rest), Count()))]


def _total(report: Report) -> tuple[str, str]:
    """What is written in the file. A file that only sends what is written elsewhere shows its heaviest request."""
    groups = {
        "prompt": [entry.part.count for entry in report.prompts],
        "tool": [entry.part.count for entry in report.tools],
        "context item": [entry.count for entry in report.context],
    }
    sums = {noun: sum(counts, Count()) for noun, counts in groups.items() if counts}
    lines = [f"{_tokens(count)} in {plural(len(groups[noun]), noun)}" for noun, count in sums.items()]
    total = sum(sums.values(), Count()) if sums else None
    if report.requests:
        total = total or report.requests[0].part.count
        lines.append(f"{_tokens(report.requests[0].part.count)} in the heaviest request")
    return _tokens(total) if total else "", "\n".join(lines)


def _tokens(count: Count) -> str:
    return f"{count} token{'s' if count.tokens != 1 else ''}"


def _title(part: ReportPart) -> str:
    return for_markdown(shorten(part.name, 40))


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(texts)


def _point(path: str, line: int, column: int) -> Span:
    return Span(path, line, column, line, column)


def _first_line(span: Span, source: Source) -> Span:
    if span.end_line == span.line:
        return span
    return Span(span.path, span.line, span.column, span.line, len(source.lines[span.line - 1]) + 1)
