"""The hints and lenses of the open files, worded from the figures that `promptlint report` gives."""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from promptlint.inventory_report.build import build_report
from promptlint.inventory_report.context import ContextEntry
from promptlint.inventory_report.entries import Report, ReportEntry
from promptlint.lint.engine import Result
from promptlint.model import Count, Prompt, Request, Span, Tool
from promptlint.output.escape import for_terminal
from promptlint.output.money import describe_cost
from promptlint.output.unresolved import weightiest_first
from promptlint.project.project import Project
from promptlint.project.source import Source
from promptlint.text.wording import plural, shorten
from promptlint_lsp.hovers import Entry, Hovers, tokens_in_words
from promptlint_lsp.marks import underlined
from promptlint_lsp.messages import Annotations, WeightAnnotation
from promptlint_lsp.stale import Staleness

# Further right than this, a hint at the end of a line would be out of sight.
VISIBLE_COLUMNS = 100
UNRESOLVED_NAMED = 2
STALE = " (stale)"


def annotations_of(result: Result, path: str, staleness: Staleness, as_typed: Callable[[Span], Span]) -> Annotations:
    project = result.project
    # Narrowed to the one file, so that nothing else is broken down.
    narrowed = Project(project.config, project.file_types, [path], project.cache)
    report = build_report(replace(result, project=narrowed.with_buffers(project.buffers)), compare=())
    # It also lists the files that this one imports.
    report = replace(report, context=[entry for entry in report.context if entry.file.span.path == path])
    annotator = _Annotator(result, project.source(path), Hovers(result, report, path, as_typed), staleness)
    annotations = [
        *map(annotator.prompt, report.prompts),
        *annotator.tools(report.tools),
        *map(annotator.request, report.requests),
        *map(annotator.context, report.context),
    ]
    total, summary = _total(report, staleness)
    return Annotations(
        text=project.buffers[path],
        items=sorted(annotations, key=lambda annotation: annotation.anchor),
        total=total,
        summary=summary,
    )


class _Annotator:
    def __init__(self, result: Result, source: Source, hovers: Hovers, staleness: Staleness) -> None:
        self._scale = result.scale
        self._source = source
        self._hovers = hovers
        self._staleness = staleness

    def prompt(self, entry: ReportEntry[Prompt]) -> WeightAnnotation:
        prompt = entry.item
        return WeightAnnotation(
            shown_as="hint",
            anchor=self._point(prompt.span.line, prompt.span.column),
            label=self._weight(entry),
            details=self._details(entry, f"{prompt.role} prompt"),
            hover_areas=[prompt.span],
        )

    def tools(self, entries: list[ReportEntry[Tool]]) -> Iterator[WeightAnnotation]:
        names = [self._name_of(entry.item) for entry in entries]
        on_line = Counter(name.end_line for name in names)
        for entry, name in zip(entries, names, strict=True):
            tool, label = entry.item, self._weight(entry)
            width = len(self._source.lines[name.end_line - 1])
            is_alone = on_line[name.end_line] == 1
            column = width + 1 if is_alone and width <= VISIBLE_COLUMNS else name.end_column
            described = [piece.span for piece in tool.description.pieces if tool.span.contains(piece.span)]
            yield WeightAnnotation(
                shown_as="hint",
                anchor=self._point(name.end_line, column),
                label=label if is_alone else f"{shorten(for_terminal(tool.name), 30)}: {label}",
                details=self._details(entry, "tool"),
                hover_areas=[name, *described],
            )

    def request(self, entry: ReportEntry[Request]) -> WeightAnnotation:
        request = entry.item
        is_server = request.kind == "server"
        weight = self._served(request) if is_server else f"{tokens_in_words(entry.part.count)} on every request"
        facts = [
            weight + STALE if self._staleness.of_item(request) else weight,
            describe_cost(entry.cost, entry.part.count) if entry.cost else f"no price for {entry.target.model}",
            _not_counted(request),
        ]
        first_line = self._first_line(request.span)
        return WeightAnnotation(
            shown_as="lens",
            anchor=first_line,
            label=for_terminal(" · ".join(filter(None, facts))),
            details=self._details(entry, "tool server" if is_server else "request, fixed text and tools"),
            hover_areas=[first_line],
        )

    def context(self, entry: ContextEntry) -> WeightAnnotation:
        start = underlined(entry.file.span, self._source)
        return WeightAnnotation(
            shown_as="hint",
            anchor=self._point(start.end_line, start.end_column),
            label=f"{tokens_in_words(entry.count)} {'in every session' if entry.file.always_loaded else 'when loaded'}",
            details=self._hovers.of_context(entry),
            hover_areas=[start],
        )

    def _served(self, server: Request) -> str:
        weight = self._scale.request(server)
        instructions = [f"{tokens_in_words(weight.system)} of instructions"] if weight.system.tokens else []
        tools = [f"{tokens_in_words(weight.tools)} in {plural(len(server.tools), 'tool')}"] if server.tools else []
        return " + ".join(instructions + tools) or f"{tokens_in_words(weight.total)} served"

    def _weight(self, entry: Entry) -> str:
        return tokens_in_words(entry.part.count) + (STALE if self._staleness.of_item(entry.item) else "")

    def _details(self, entry: Entry, kind: str) -> str:
        return self._hovers.of_entry(entry, kind, is_stale=self._staleness.of_item(entry.item))

    def _name_of(self, tool: Tool) -> Span:
        """Its name can be a constant that is written elsewhere."""
        is_inside = tool.name_span and tool.span.contains(tool.name_span)
        return tool.name_span if tool.name_span and is_inside else self._first_line(tool.span)

    def _point(self, line: int, column: int) -> Span:
        return Span(self._source.path, line, column, line, column)

    def _first_line(self, span: Span) -> Span:
        if span.end_line == span.line:
            return span
        return Span(span.path, span.line, span.column, span.line, len(self._source.lines[span.line - 1]) + 1)


def _not_counted(request: Request) -> str:
    names = list(dict.fromkeys(shorten(part.name, 24) for part in weightiest_first(request.unresolved)))
    more = f" and {len(names) - UNRESOLVED_NAMED} more" if len(names) > UNRESOLVED_NAMED else ""
    return f"not counted: {', '.join(names[:UNRESOLVED_NAMED])}{more}" if names else ""


def _total(report: Report, staleness: Staleness) -> tuple[str, str]:
    """What is written in the file. A file that only sends what is written elsewhere shows its heaviest request."""
    groups = {
        "prompt": [entry.part.count for entry in report.prompts],
        "tool": [entry.part.count for entry in report.tools],
        "context item": [entry.count for entry in report.context],
    }
    sums = {noun: sum(counts, Count()) for noun, counts in groups.items() if counts}
    lines = [f"{tokens_in_words(count)} in {plural(len(groups[noun]), noun)}" for noun, count in sums.items()]
    if report.requests:
        lines.append(f"{tokens_in_words(report.requests[0].part.count)} in the heaviest request")
    if not lines:
        return "", ""
    total = sum(sums.values(), Count()) if sums else report.requests[0].part.count
    counted: list[Entry] = [*report.prompts, *report.tools] if sums else [report.requests[0]]
    is_stale = any(staleness.of_item(entry.item) for entry in counted)
    return tokens_in_words(total) + (STALE if is_stale else ""), "\n".join(lines)
