"""What a request, a prompt or a tool opens to on the page. `details.js` shows one at a time."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby

from promptlint.cost.forecast import Forecast
from promptlint.cost.layout import Part
from promptlint.cost.prompt_cache import Split
from promptlint.cost.scale import Item
from promptlint.inventory_report.entries import AnyEntry, Report, ReportEntry, ReportPart
from promptlint.model import Count, Finding, Prompt, Request, Span, Tool
from promptlint.output.escape import for_html
from promptlint.output.findings import details
from promptlint.output.html_table import html_link, html_name, html_place
from promptlint.output.money import describe_cost, describe_rate
from promptlint.output.page import html_message
from promptlint.output.report.tables import cost_with_messages, describe_cache, details_id, own_forecast
from promptlint.output.table import NO_NUMBER, Link, place_cell
from promptlint.output.unresolved import name_unresolved
from promptlint.text.wording import dollars, plural

# Past this many, a request's findings are left to the details of its prompts and tools.
MOST_FINDINGS = 20
SECTION_NAMES = {"tools": "Tools", "system": "System prompt", "messages": "Messages"}
LIFETIMES = {
    "process": "the same each time",
    "conversation": "the same within a conversation",
    "call": "new on each call",
}
DIALOG = """<dialog id="dialog" aria-labelledby="dialog-title">
<div class="bar"><button class="link" id="back">Back</button><button class="link" id="close">Close</button></div>
<div id="shown"></div></dialog><div id="shelf" hidden>{articles}</div>"""


def details_dialog(report: Report) -> str:
    return DIALOG.format(articles="\n".join(_Articles(report).every()))


class _Articles:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._prompts = {entry.item.span: entry.item for entry in report.prompts}
        entries: list[AnyEntry] = [*report.requests, *report.prompts, *report.tools]
        self._ids = {details_id(entry.item) for entry in entries}

    def every(self) -> Iterator[str]:
        yield from map(self._request, self._report.requests)
        yield from map(self._prompt, self._report.prompts)
        yield from map(self._tool, self._report.tools)

    def _request(self, entry: ReportEntry[Request]) -> str:
        request, forecast = entry.item, own_forecast(entry)
        unresolved = [
            name_unresolved(part, lambda code: f"<code>{for_html(code)}</code>")
            + " "
            + _nearby_place(part.span, request.span)
            for part in request.unresolved
        ]
        prompts = [self._prompts[span] for span in request.prompts if span in self._prompts]
        blocks = [
            _cache(entry, forecast) if forecast and forecast.fixed.total else "",
            _list("Not counted", dict.fromkeys(unresolved)),
            self._parts("Parts", entry.part),
            _list("Prompts that it can send", map(self._named_with_place, prompts)),
            _list("Tools that it sends on some paths only", map(self._named_with_place, request.optional_tools)),
            _findings(entry.findings),
        ]
        return _article(entry, "tool server" if request.kind == "server" else "request", blocks)

    def _prompt(self, entry: ReportEntry[Prompt]) -> str:
        holes = [
            f"<code>{for_html(hole.source)}</code> {_nearby_place(hole.span, entry.item.span)}"
            for hole in entry.item.text.holes
        ]
        blocks = [
            self._parts("Sections", entry.part),
            _list("Not counted", dict.fromkeys(holes)),
            _findings(entry.findings),
            self._senders(entry.senders),
        ]
        return _article(entry, f"{entry.item.role} prompt", blocks)

    def _tool(self, entry: ReportEntry[Tool]) -> str:
        blocks = [self._parts("Parameters", entry.part), _findings(entry.findings), self._senders(entry.senders)]
        return _article(entry, "deferred tool" if entry.item.deferred else "tool", blocks)

    def _senders(self, requests: list[Request]) -> str:
        listed = _list("Sent by", map(self._named_with_place, requests))
        return listed or '<h3>Sent by</h3><p class="note">No request that could be read.</p>'

    def _named_with_place(self, item: Item) -> str:
        return f"{self._name(item.name, item)} {html_place(place_cell(item.span))}"

    def _name(self, name: str, item: Item | None) -> str:
        """An item outside the paths asked about has no details to open."""
        return html_link(Link(name, details_id(item))) if item and self._has_details(item) else html_name(name)

    def _has_details(self, item: Item) -> bool:
        return details_id(item) in self._ids

    def _parts(self, title: str, whole: ReportPart) -> str:
        if not whole.parts:
            return ""
        head = "<tr><th>Part</th><th>Where</th><th class=number>Tokens</th><th class=number>Share</th></tr>"
        rows = "".join(self._part_rows(whole, whole, 0))
        return f'<h3>{title}</h3><table class="parts"><thead>{head}</thead><tbody>{rows}</tbody></table>'

    def _part_rows(self, parent: ReportPart, whole: ReportPart, depth: int) -> Iterator[str]:
        for part in parent.parts:
            yield (
                f'<tr><td style="--depth:{depth}">{self._name(part.name, part.item)}</td>'
                f"<td>{_nearby_place(part.span, whole.span)}</td><td class=number>{part.count}</td>"
                f"<td class=number>{part.count.tokens / max(whole.count.tokens, 1):.0%}</td></tr>"
            )
            if not (part.item and self._has_details(part.item)):
                yield from self._part_rows(part, whole, depth + 1)


def _article(entry: AnyEntry, kind: str, blocks: list[str]) -> str:
    item, count = entry.item, entry.part.count
    price = describe_cost(entry.cost, count) if entry.cost else f"no price is known for {entry.target.label}"
    return (
        f'<article id="{details_id(item)}"><h2 tabindex="-1">{html_name(item.name)} <small>{kind}</small></h2>'
        f'<p class="note">{html_place(place_cell(item.span))}</p>'
        f"<p><b>{count} tokens</b>: {html_message(price)}</p>{''.join(blocks)}</article>"
    )


def _cache(entry: ReportEntry[Request], forecast: Forecast) -> str:
    fixed, count = forecast.fixed, entry.part.count
    shares = {"cache-read": fixed.read, "cache-write": fixed.written, "uncached": fixed.uncached}
    bar = "".join(f'<i class="{kind}" style="flex:{tokens}"></i>' for kind, tokens in shares.items() if tokens)
    lines = [f"Of its fixed tokens, in steady use: {describe_cache(fixed, count)}."]
    if entry.cost and entry.cost.condition:
        lines.append(f"It is {describe_rate(entry.cost)}.")
    minimum = forecast.layout.cache.minimum
    if minimum and not fixed.read and fixed.total < minimum:
        lines.append(f"This model caches a request only from {minimum:,} tokens, messages included.")
    if (whole := cost_with_messages(entry)) != NO_NUMBER:
        typical = f"conversation of {plural(forecast.turns, 'turn')}" if forecast.turns > 1 else "question"
        lines.append(f"With a typical {typical}, its input costs {whole.text} per 1,000 requests.")
    lines.append("In the order sent, with what the provider adds:")
    order = "".join(f"<li>{line}</li>" for line in _in_sent_order(forecast, count))
    return f'<h3>Cache</h3><div class="split">{bar}</div><p>{html_message(" ".join(lines))}</p><ol>{order}</ol>'


def _in_sent_order(forecast: Forecast, count: Count) -> Iterator[str]:
    """Each stretch of fixed text with how it is billed, and the run-time values between them."""

    def kind(placed: tuple[int, Part]) -> tuple[str, bool]:
        return placed[1].section, placed[1].hole is not None

    layout = forecast.layout
    for (section, are_values), stretch in groupby(layout.placed(), kind):
        if are_values:
            for hole, lifetime in [(part.hole, part.lifetime) for _, part in stretch if part.hole]:
                yield f"{html_message(hole.label)}, taken to be {LIFETIMES[lifetime]}"
        else:
            split = sum((forecast.reach.split(start, start + part.tokens) for start, part in stretch), Split())
            if split.total:
                yield f"<b>{SECTION_NAMES[section]}</b>: {describe_cache(split, count)}"
    if layout.conversation:
        turn = f", with {layout.turn_text:,} fixed tokens in each turn" if layout.turn_text else ""
        yield f"Later turns{turn}"
    if late := sum(part.tokens for part in layout.late if part.hole is None):
        yield f"<b>Instructions</b>, which this model puts last: {describe_cache(Split(uncached=late), count)}"


def _findings(findings: list[Finding]) -> str:
    if not findings:
        return '<h3>Findings</h3><p class="note">None.</p>'
    ranked = sorted(findings, key=lambda finding: (finding.severity != "error", -(finding.saving_usd or 0)))
    items = [_finding(finding) for finding in ranked[:MOST_FINDINGS]]
    if more := len(findings) - len(items):
        items.append(f"{more:,} more, which are listed with the prompts and tools that they are about.")
    return _list("Findings", items)


def _finding(finding: Finding) -> str:
    saves = [f"saves {dollars(finding.saving_usd)} per 1,000 requests"] if finding.saving_usd else []
    notes = [html_place(place_cell(finding.span)), *map(html_message, (*saves, *details(finding)))]
    return (
        f'<span class="tag {finding.severity}">{finding.severity}: {for_html(finding.rule)}</span> '
        f'{html_message(finding.message)}<p class="note">{"<br>".join(notes)}</p>'
    )


def _list(title: str, items: Iterable[str]) -> str:
    listed = "".join(f"<li>{item}</li>" for item in items)
    return f"<h3>{title}</h3><ul>{listed}</ul>" if listed else ""


def _nearby_place(span: Span | None, home: Span | None) -> str:
    if span is None:
        return ""
    place = place_cell(span)
    is_in_same_file = home is not None and span.path == home.path
    line = span.where if span.cell else f"line {span.line}"
    return html_place(place, line if is_in_same_file else f"{os.path.basename(span.path)}:{span.where}")
