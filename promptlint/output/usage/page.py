"""A bill as sections of an HTML page. The charts are plain HTML and SVG."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from math import ceil, floor, log10

from promptlint.output.escape import for_html
from promptlint.output.page import page, tile_row
from promptlint.output.table import Table, html_section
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
WIDTH, HEIGHT, LEFT, BOTTOM, TOP = 1200, 280, 72, 26, 12
RATE_CLASSES = [kind.replace(" ", "-") for kind in KINDS]


def usage_page(bill: Bill) -> str:
    return page("Usage", summary(bill), usage_sections(bill), LEGEND)


def usage_sections(bill: Bill) -> list[str]:
    if not bill.total.requests:
        return []
    notes = "".join(f"<li>{for_html(line)}</li>" for line in (*observations(bill), *caveats(bill)))
    sections = [
        _tiles(bill),
        _section("Where the bill comes from", _split(bill.total) + f"<ul>{notes}</ul>", _rate_key()),
    ]
    if changes := change_lines(bill):
        items = "".join(f"<li><b>{for_html(saving)}</b> {for_html(advice)}</li>" for saving, advice in changes)
        sections.append(_section(CHANGES_TITLE, f'<p class="note">{CHANGES_NOTE}</p><ol>{items}</ol>', ""))
    if len(bill.days) > 1 and bill.total.cost:
        sections.append(_section(f"Cost by day, for up to {CHARTED_DAYS} days", _days(bill), _rate_key()))
    if len(bill.sessions) > 1 and bill.total.cost:
        top = bill.sessions[:CHARTED_SESSIONS]
        scale = top[0].tally.cost or 1
        bars = (
            _bar(short_name(session.name), session.tally.dollars, scale, priced(session.tally), True) for session in top
        )
        sections.append(_section("The most costly sessions", "".join(bars), _rate_key()))
    if curves := [session for session in bill.sessions if len(session.context) > 1][:CHARTED_CURVES]:
        key = _key((f"series-{index}", short_name(session.name)) for index, session in enumerate(curves))
        sections.append(
            _section("Context over a session, in tokens", _curves([session.context for session in curves]), key)
        )
    return sections + [html_section(_capped(table)) for table in usage_tables(bill)]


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


def _section(title: str, content: str, key: str) -> str:
    return f'<section><div class="bar"><h2>{title}</h2>{key}</div>{content}</section>'


def _key(entries: Iterable[tuple[str, str]]) -> str:
    shapes = "".join(f'<i class="{kind}"></i>{for_html(label)}' for kind, label in entries)
    return f'<span class="key">{shapes}</span>'


def _rate_key() -> str:
    return _key(zip(RATE_CLASSES, KINDS, strict=True))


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
    step = (WIDTH - LEFT) / len(days)
    width = min(0.8 * step, 90)
    shapes = []
    for index, day in enumerate(days):
        middle, reached = LEFT + (index + 0.5) * step, 0.0
        for name, kind, amount in zip(RATE_CLASSES, KINDS, bill.days.get(day, Tally()).dollars, strict=True):
            bottom, top = _y(reached, ticks), _y(reached := reached + amount, ticks)
            shapes.append(
                f'<rect class="{name}" x="{middle - width / 2:.1f}" y="{top:.1f}" width="{width:.1f}" '
                f'height="{bottom - top:.1f}"><title>{day}, {kind}: {dollars(amount)}</title></rect>'
            )
        if index % ceil(len(days) / 10) == 0:
            shapes.append(_label(middle, day))
    return _chart("Cost by day", ticks, [dollars(tick) for tick in ticks], shapes)


def _curves(curves: list[list[int]]) -> str:
    ticks, along = _ticks(max(map(max, curves))), _ticks(max(map(len, curves)))
    step = (WIDTH - LEFT - 40) / along[-1]
    shapes = [_label(LEFT + tick * step, f"{tick:,.0f}") for tick in along[1:] if tick == int(tick)]
    shapes.append(_label(LEFT, "request"))
    for number, curve in enumerate(curves):
        kept = range(0, len(curve), ceil(len(curve) / WIDTH))
        points = " ".join(f"{LEFT + (index + 1) * step:.1f},{_y(curve[index], ticks):.1f}" for index in kept)
        shapes.append(f'<polyline class="series-{number}" points="{points}"/>')
    return _chart("Input tokens of each request", ticks, [f"{tick:,.0f}" for tick in ticks], shapes)


def _chart(description: str, ticks: list[float], labels: list[str], shapes: list[str]) -> str:
    grid = "".join(
        f'<line x1="{LEFT}" x2="{WIDTH}" y1="{_y(tick, ticks):.1f}" y2="{_y(tick, ticks):.1f}"/>'
        f'<text x="{LEFT - 8}" y="{_y(tick, ticks) + 4:.1f}" text-anchor="end">{label}</text>'
        for tick, label in zip(ticks, labels, strict=True)
    )
    return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{description}">{grid}{"".join(shapes)}</svg>'


def _label(x: float, text: str) -> str:
    return f'<text x="{x:.1f}" y="{HEIGHT - 6}" text-anchor="middle">{text}</text>'


def _ticks(most: float) -> list[float]:
    """Round values from zero to just past the most."""
    most = most or 1
    power = 10.0 ** floor(log10(most / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= most / 5)
    return [step * index for index in range(ceil(most / step) + 1)]


def _y(value: float, ticks: list[float]) -> float:
    return HEIGHT - BOTTOM - (HEIGHT - BOTTOM - TOP) * value / ticks[-1]
