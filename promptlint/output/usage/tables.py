"""A bill as tables and sentences, which the terminal, Markdown and HTML all print."""

import os
import time

from promptlint.cost.traffic import DAYS_PER_MONTH
from promptlint.output.table import (
    NO_NUMBER,
    Number,
    Row,
    Table,
    money_cell,
    number_cell,
    place_cell,
    tokens_cell,
)
from promptlint.output.usage.causes import HAPPENED, describe_change, describe_miss, duration, source_line
from promptlint.text.wording import dollars, plural, shorten
from promptlint.usage.bill import KINDS, Bill, BilledSession, Tally
from promptlint.usage.breaks import HistoryBreak
from promptlint.usage.log import UsageLog
from promptlint.usage.misses import CacheMiss
from promptlint.usage.tools import ToolUse

LEGEND = "Money is at the list price of each request's model and date. Times are in UTC. ~ marks an estimate."
CHANGES_TITLE = "What would have saved most"
CHANGES_NOTE = "Each is priced alone, so they may overlap."
NO_MODEL = "(no model named)"


def summary(bill: Bill) -> str:
    total = bill.total
    if not total.requests:
        return "No billed requests."
    days = " to ".join(dict.fromkeys(moment(seconds)[:10] for seconds in (bill.start, bill.end) if seconds))
    counted = f"{plural(total.requests, 'request')} in {plural(len(bill.sessions), 'session')}"
    return f"{counted}{days and ', '}{days}: {billed(bill)}."


def billed(bill: Bill) -> str:
    cost = bill.total.cost
    return f"at least {dollars(cost)}" if cost is not None and bill.is_lower_bound else priced(bill.total)


def priced(tally: Tally) -> str:
    if tally.cost is None:
        return "no price"
    return f"at least {dollars(tally.cost)}" if tally.unpriced else dollars(tally.cost)


def observations(bill: Bill) -> list[str]:
    """What stands out, a sentence each."""
    total, found = bill.total, []
    if total.cost and total.input > total.tokens[0]:
        claimed = f"{dollars(total.at_full_rate)}, {total.at_full_rate / total.cost:.1f}× the bill"
        found.append(f"Counting all input at the full rate would have claimed {claimed}.")
    if bill.caches_nothing:
        found.append("Nothing was cached: the log shows no read from a cache, and no write.")
    if bill.misses:
        lost = sum(miss.cost or 0 for miss in bill.misses)
        cost = f", which cost {dollars(lost)}, {bill.share(lost):.0%} of the bill" if lost else ""
        found.append(f"{plural(len(bill.misses), 'request')} missed the cache{cost}.")
    if lost := sum(tool.results.cost or 0 for tool in bill.tools):
        found.append(
            f"The results of tools cost ~{dollars(lost)} with their rereads, {bill.share(lost):.0%} of the bill."
        )
    if bill.reread.requests and total.input:
        share = bill.share(bill.reread.cost)
        cost = "" if share is None else f": {priced(bill.reread)}, {share:.0%} of the bill"
        found.append(f"{bill.reread.input / total.input:.0%} of the input was context reread after a tool call{cost}.")
    longest = bill.longest
    if len(bill.sessions) > 1 and (share := bill.share(sum(session.tally.cost or 0 for session in longest))):
        which = "session" if len(longest) == 1 else f"{len(longest):,} sessions"
        found.append(f"The longest {which} of {len(bill.sessions):,} carried {share:.0%} of the bill.")
    for kind in ("compaction", "resumption"):
        if breaks := [event for event in bill.breaks if event.kind == kind and event.cost]:
            at_least = "at least " if any(event.is_lower_bound for event in breaks) else ""
            cost = at_least + dollars(sum(event.cost or 0 for event in breaks))
            cleared = dollars(sum(event.cost_if_cleared or 0 for event in breaks))
            cold = sum(not event.warm for event in breaks)
            found.append(
                f"{plural(len(breaks), kind)} ({cold:,} cold) cost {cost}; clearing would have cost {cleared}."
            )
    if idle := [tool for tool in bill.tools if tool.never_called]:
        amount = sum(tool.cost or 0 for tool in idle)
        at_least = "at least " if any(tool.cost is None for tool in idle) else ""
        cost = f", at a cost of {at_least}{dollars(amount)}" if amount else ""
        found.append(f"{plural(len(idle), 'tool')} went with requests but never got a call{cost}.")
    return found


def caveats(bill: Bill) -> list[str]:
    """What the figures leave out or assume."""
    log, found = bill.log, []
    if bill.priced_as:
        found.append(f"The logged tokens are priced as if every request had gone to {bill.priced_as}.")
    if unpriced := {name: tally for name, tally in bill.models.items() if tally.unpriced}:
        listed = (f"{name or NO_MODEL} ({plural(tally.unpriced, 'request')})" for name, tally in unpriced.items())
        found.append(f"No price is known for {', '.join(listed)}; `models.NAME.like` in the config gives one.")
    if bill.total.unfinished:
        requests = plural(bill.total.unfinished, "request")
        found.append(f"The output of {requests} may have been counted before it had ended, so output is a lower bound.")
    if bill.results_include_replies:
        found.append(
            "Where the log has neither a result's text nor a final output count, the result includes its call."
        )
    if lacking := sum(event.lacks_summary for event in bill.breaks):
        found.append(f"The log lacks the request that wrote the summary for {plural(lacking, 'compaction')}.")
    if log.streams_without_usage:
        found.append(f"The log has no usage for {plural(log.streams_without_usage, 'streamed response')}.")
    if log.summaries_without_cache_counts:
        compactions = plural(log.summaries_without_cache_counts, "compaction")
        found.append(f"The input of {compactions} is priced as uncached, since spans do not say what was read.")
    if log.skipped:
        found.append(skipped(log))
    if log.exclusive_inputs:
        requests = plural(log.exclusive_inputs, "request")
        found.append(f"In {requests} the cached tokens exceed the input, which was therefore taken to exclude them.")
    if hidden := sum(call.hides_tool_calls for call in log.calls.values() if call.toolset and call.toolset.names):
        found.append(f"The log omits the tool calls of {plural(hidden, 'request')}, so calls are a lower bound.")
    return found


def skipped(log: UsageLog) -> str:
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in log.skipped.most_common())
    return f"Skipped {plural(log.skipped.total(), 'line')}: {reasons}."


def usage_tables(bill: Bill, most_sessions: int | None = None) -> list[Table]:
    if not bill.total.requests:
        return []
    idle = [tool for tool in bill.tools if tool.never_called]
    called = sorted((tool for tool in bill.tools if not tool.never_called), key=lambda tool: -(tool.results.cost or 0))
    sessions = bill.sessions[:most_sessions]
    breaks = sorted(bill.breaks, key=lambda event: -(event.cost or 0))
    *rates, total = _rates(bill)
    every = [
        Table(rates, "By rate", total=total),
        Table([_model(name, tally, bill) for name, tally in bill.models.items()], "By model"),
        Table(
            [_session(session, bill) for session in sessions],
            "Sessions",
            "Context is one request's input. Growth is what it gains with each.",
            left_out=len(bill.sessions) - len(sessions),
        ),
        Table(
            [_break(event) for event in breaks],
            "Compactions and resumptions",
            "Cost is the summary and the next input. Cold: the history had left the cache.",
        ),
        Table(_misses(bill.misses), "Cache misses", "Cost is what was paid over the price of reading."),
        Table(
            [_tool(tool, bill) for tool in called],
            "Tools called",
            "Results are in tokens, counted once. Their cost includes every later reread.",
        ),
        Table([_tool(tool, bill) for tool in idle], "Tools never called", "Cost is that of sending the definition."),
    ]
    return [table for table in every if table.rows]


def change_lines(bill: Bill) -> list[tuple[str, str]]:
    """The saving and the advice, best first."""
    return [
        (
            f"~{dollars(change.saving)} ({bill.share(change.saving):.0%})",
            f"{describe_change(change)} See {source_line(change.source)}."
            if change.source
            else describe_change(change),
        )
        for change in bill.changes
    ]


def moment(seconds: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds)) if seconds else ""


def short_name(session: str) -> str:
    """The start of an id that is a UUID or a trace's."""
    is_random = len(session) >= 32 and not session.strip("0123456789abcdef-") and not session.startswith("0000")
    return session[:8] if is_random else shorten(session, 36)


def monthly(tool: ToolUse, bill: Bill) -> float | None:
    days = bill.span_in_days
    return tool.cost * DAYS_PER_MONTH / days if tool.cost is not None and days else None


def _rates(bill: Bill) -> list[Row]:
    total = bill.total
    costs = total.dollars if total.cost is not None else [None] * len(KINDS)
    parts = [*zip(KINDS, total.tokens, costs, strict=True), ("total", sum(total.tokens), total.cost)]
    return [
        {
            "Rate": kind,
            "Tokens": number_cell(tokens),
            "Of tokens": _share(tokens / (sum(total.tokens) or 1)),
            "Cost": money_cell(cost),
            "Of cost": _share(bill.share(cost)),
        }
        for kind, tokens, cost in parts
    ]


def _model(name: str, tally: Tally, bill: Bill) -> Row:
    tokens = {kind.capitalize(): number_cell(number) for kind, number in zip(KINDS, tally.tokens, strict=True)}
    return {"Model": name or NO_MODEL, "Requests": number_cell(tally.requests), **tokens, **_cost(tally, bill)}


def _session(session: BilledSession, bill: Bill) -> Row:
    return {
        "Session": short_name(session.name),
        "Folder": shorten(os.path.basename(session.folder), 24),
        "Started": moment(session.start),
        "Requests": number_cell(session.tally.requests),
        "Tool calls": number_cell(session.tool_calls),
        "First context": number_cell(session.context[0] if session.context else None),
        "Peak": number_cell(max(session.context, default=None)),
        "Growth": number_cell(session.growth or None),
        **_cost(session.tally, bill),
    }


def _break(event: HistoryBreak) -> Row:
    cost = money_cell(event.cost)
    return {
        "Event": f"{event.trigger} {event.kind}".strip(),
        "Session": short_name(event.session),
        "When": moment(event.time),
        "Idle": Number(duration(event.idle), event.idle),
        "Before": number_cell(event.context_before),
        "After": number_cell(event.context_after),
        "Cache": "warm" if event.warm else "cold",
        "Cost": Number(f"at least {cost.text}", cost.value) if event.is_lower_bound and event.cost else cost,
        "If cleared": money_cell(event.cost_if_cleared),
    }


def _misses(misses: list[CacheMiss]) -> list[Row]:
    """A row for each cause and place, the most costly first."""
    groups: dict[object, list[CacheMiss]] = {}
    for miss in misses:
        family = miss.call.prompt.family if miss.call.prompt and miss.cause == "system" else None
        groups.setdefault((miss.difference.reason, family, miss.source), []).append(miss)
    ranked = sorted(groups.values(), key=lambda group: -sum(miss.cost or 0 for miss in group))
    return [
        {
            "Cause": group[0].cause,
            "Requests": number_cell(len(group)),
            "Tokens": number_cell(sum(miss.tokens for miss in group)),
            "Cost": money_cell(sum(miss.cost or 0 for miss in group) or None),
            "Why": _why(group),
            "Where": place_cell(group[0].source) if group[0].source else "",
        }
        for group in ranked
    ]


def _why(group: list[CacheMiss]) -> str:
    """The details, if the misses share them. A clock differs in a new column each time, so there the first counts."""
    if group[0].cause == "system":
        return describe_miss(min(group, key=lambda miss: (miss.difference.offset is None, miss.difference.offset)))
    described = set(map(describe_miss, group))
    return described.pop() if len(described) == 1 else HAPPENED[group[0].difference.reason]


def _tool(tool: ToolUse, bill: Bill) -> Row:
    return {
        "Tool": tool.name,
        "Calls": NO_NUMBER if tool.never_called else number_cell(tool.calls),
        "Results": Number(f"~{tool.results.tokens:,}", tool.results.tokens) if tool.results.tokens else NO_NUMBER,
        "Their cost": money_cell(tool.results.cost),
        "Sent on": number_cell(tool.sent or None),
        "Tokens": tokens_cell(tool.count) if tool.count else NO_NUMBER,
        "Cost": money_cell(tool.cost),
        "A month": money_cell(monthly(tool, bill)),
    }


def _cost(tally: Tally, bill: Bill) -> Row:
    return {"Cost": Number(priced(tally), tally.cost or 0), "Share": _share(bill.share(tally.cost))}


def _share(share: float | None) -> Number:
    return NO_NUMBER if share is None else Number(f"{share:.1%}", share)
