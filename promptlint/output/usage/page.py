"""A bill as sections of an HTML page. The charts are plain HTML and SVG."""

from collections.abc import Sequence
from datetime import date, timedelta
from math import ceil, floor, log10

from promptlint.output.escape import for_html
from promptlint.output.html_table import html_place, html_table, table_section
from promptlint.output.page import PageSection, color_key, html_message, page, tile_row
from promptlint.output.table import Number, Row, Table, number_cell, place_cell
from promptlint.output.usage.causes import describe_change
from promptlint.output.usage.tables import (
    CHANGES_NOTE,
    CHANGES_TITLE,
    LEGEND,
    billed,
    caveats,
    change_lines,
    observations,
    priced,
    short_name,
    summary,
    usage_tables,
)
from promptlint.text.wording import dollars, plural
from promptlint.usage.bill import KINDS, Bill, Tally

CHARTED_SESSIONS = 10
CHARTED_CURVES = 5
CHARTED_DAYS = 120
TABLE_ROWS = 1000
DAYS_LABELLED = 6
CURVE_POINTS = 1200
RATE_CLASSES = [kind.replace(" ", "-") for kind in KINDS]


def usage_page(bill: Bill) -> str:
    return page("Usage", summary(bill), usage_sections(bill), LEGEND)


def usage_sections(bill: Bill) -> list[PageSection | str]:
    if not bill.total.requests:
        return []
    rate_key = color_key(zip(RATE_CLASSES, KINDS, strict=True))
    notes = "".join(f"<li>{html_message(line)}</li>" for line in (*observations(bill), *caveats(bill)))
    sections: list[PageSection | str] = [_tiles(bill)]
    if bill.changes:
        sections.append(PageSection(CHANGES_TITLE, _changes(bill), CHANGES_NOTE))
    sections.append(
        PageSection("Where the bill comes from", _split(bill.total) + f"<ul>{notes}</ul>", controls=rate_key)
    )
    if len(bill.days) > 1 and bill.total.cost:
        sections.append(PageSection("Cost by day", _days(bill), f"For up to {CHARTED_DAYS} days.", rate_key))
    if len(bill.sessions) > 1 and bill.total.cost:
        top = bill.sessions[:CHARTED_SESSIONS]
        scale = top[0].tally.cost or 1
        bars = (
            _bar(short_name(session.name), session.tally.dollars, scale, priced(session.tally), True) for session in top
        )
        sections.append(PageSection("The most costly sessions", "".join(bars), controls=rate_key))
    if curves := [session for session in bill.sessions if len(session.context) > 1][:CHARTED_CURVES]:
        key = color_key((f"series-{index}", short_name(session.name)) for index, session in enumerate(curves))
        chart = _curves([session.context for session in curves])
        sections.append(PageSection("Context over a session", chart, "Input tokens, by request.", key))
    return [*sections, *(table_section(_capped(table)) for table in usage_tables(bill))]


def _changes(bill: Bill) -> str:
    steps = []
    for change, (saving, _) in zip(bill.changes, change_lines(bill), strict=True):
        where = f" See {html_place(place_cell(change.source))}." if change.source else ""
        advice = html_message(describe_change(change)) + where
        steps.append(f'<li><div class="gain"><b>{for_html(saving)}</b></div><p class="step">{advice}</p></li>')
    return f'<ol class="plan">{"".join(steps)}</ol>'


def _capped(table: Table) -> Table:
    if len(table.rows) <= TABLE_ROWS:
        return table
    note = f"{table.note} The first {TABLE_ROWS:,} of {len(table.rows):,}; the JSON has them all."
    return Table(table.rows[:TABLE_ROWS], table.title, note)


def _tiles(bill: Bill) -> str:
    total = bill.total
    tiles = [("Billed", billed(bill), f"for {plural(total.requests, 'request')}")]
    if total.cost is not None:
        tiles.append(("At the full rate", dollars(total.at_full_rate), "if nothing had been cached"))
    if total.input:
        tiles.append(("Read from cache", f"{total.tokens[2] / total.input:.0%}", "of input tokens"))
        tiles.append(("Reread after tool calls", f"{bill.reread.input / total.input:.0%}", "of input tokens"))
    return tile_row(tiles)


def _split(total: Tally) -> str:
    tokens = _bar("Tokens", total.tokens, sum(total.tokens) or 1, f"{sum(total.tokens):,}", False)
    return tokens + (_bar("Money", total.dollars, total.cost, priced(total), True) if total.cost else "")


def _bar(label: str, amounts: Sequence[float], scale: float, figure: str, is_money: bool) -> str:
    parts = "".join(
        f'<i class="{name}" style="width:{amount / scale:.3%}" '
        f'title="{kind}: {dollars(amount) if is_money else format(amount, ",")}"></i>'
        for name, kind, amount in zip(RATE_CLASSES, KINDS, amounts, strict=True)
    )
    return f'<div class="stack"><span>{for_html(label)}</span><div>{parts}</div><b>{for_html(figure)}</b></div>'


def _days(bill: Bill) -> str:
    first, last = date.fromisoformat(min(bill.days)), date.fromisoformat(max(bill.days))
    days = [str(last - timedelta(back)) for back in reversed(range(min((last - first).days + 1, CHARTED_DAYS)))]
    ticks = _ticks(max(bill.days[day].cost or 0 for day in days if day in bill.days))
    step = 100 / len(days)
    width = min(0.8 * step, 16)
    shapes = []
    for index, day in enumerate(days):
        middle, reached = (index + 0.5) * step, 0.0
        for name, kind, amount in zip(RATE_CLASSES, KINDS, bill.days.get(day, Tally()).dollars, strict=True):
            bottom, top = _y(reached, ticks), _y(reached := reached + amount, ticks)
            shapes.append(
                f'<rect class="{name}" x="{middle - width / 2:.2f}" y="{top:.2f}" width="{width:.2f}" '
                f'height="{bottom - top:.2f}"><title>{day}, {kind}: {dollars(amount)}</title></rect>'
            )
    every = ceil(len(days) / DAYS_LABELLED)
    along = {(index + 0.5) * step: days[index][5:] for index in range(every // 2, len(days), every)}
    chart = _chart("Cost by day", {tick: dollars(tick) for tick in ticks}, along, shapes)
    rows = [_day(day, bill.days[day]) for day in reversed(days) if day in bill.days]
    return f"{chart}<details><summary>As a table</summary>{html_table(Table(rows))}</details>"


def _day(day: str, tally: Tally) -> Row:
    return {"Day": day, "Requests": number_cell(tally.requests), "Cost": Number(priced(tally), tally.cost or 0)}


def _curves(curves: list[list[int]]) -> str:
    ticks, requests = _ticks(max(map(max, curves))), _ticks(max(map(len, curves)))
    step = 100 / requests[-1]
    shapes = []
    for number, curve in enumerate(curves):
        kept = range(0, len(curve), ceil(len(curve) / CURVE_POINTS))
        points = " ".join(f"{(index + 1) * step:.2f},{_y(curve[index], ticks):.2f}" for index in kept)
        shapes.append(f'<polyline class="series-{number}" points="{points}"/>')
    along = {tick * step: f"{tick:,.0f}" for tick in requests[1:] if tick == int(tick)}
    return _chart("Input tokens of each request", {tick: f"{tick:,.0f}" for tick in ticks}, along, shapes)


def _chart(description: str, ticks: dict[float, str], along: dict[float, str], shapes: list[str]) -> str:
    """Shapes and `along` are in percent, and stretch with the page. Labels are HTML, so that they keep their size."""
    heights = [_y(tick, list(ticks)) for tick in ticks]
    grid = "".join(f'<line x1="0" x2="100" y1="{height:.2f}" y2="{height:.2f}"/>' for height in heights)
    left = "".join(f"<span>{label}</span>" for label in ticks.values())
    below = "".join(f'<span style="left:{position:.2f}%">{label}</span>' for position, label in along.items())
    return (
        f'<div class="chart"><div class="y-axis">{left}</div>'
        f'<svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="{description}">'
        f'{grid}{"".join(shapes)}</svg><div class="x-axis">{below}</div></div>'
    )


def _ticks(most: float) -> list[float]:
    """Round values from zero to just past the most."""
    most = most or 1
    power = 10.0 ** floor(log10(most / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= most / 5)
    return [step * index for index in range(ceil(most / step) + 1)]


def _y(value: float, ticks: list[float]) -> float:
    return 100 - 100 * value / ticks[-1]
