"""A bill as JSON. Money is null where a model has no price."""

import time

from promptlint.model import Json, Span
from promptlint.output.escape import display_path
from promptlint.output.usage.causes import describe_change, describe_miss, prompt_position
from promptlint.output.usage.tables import caveats, monthly
from promptlint.usage.bill import KINDS, Bill, BilledSession, Tally
from promptlint.usage.breaks import HistoryBreak
from promptlint.usage.changes import Change
from promptlint.usage.misses import CacheMiss
from promptlint.usage.tools import ToolUse


def usage_json(bill: Bill) -> dict[str, Json]:
    longest = bill.longest
    return {
        "totals": _tally(bill.total)
        | {
            "at_least": bill.is_lower_bound,
            "tool_calls": sum(tool.calls for tool in bill.tools),
            "compactions": sum(session.compactions for session in bill.sessions),
            "start": _time(bill.start),
            "end": _time(bill.end),
        },
        "reread": {
            "requests": bill.reread.requests,
            "input_tokens": bill.reread.input,
            "cost_usd": _rounded(bill.reread.cost),
        },
        "longest_sessions": {
            "sessions": len(longest),
            "share_of_cost": _rounded(bill.share(sum(session.tally.cost or 0 for session in longest))),
        },
        "models": [{"model": name, **_tally(tally)} for name, tally in bill.models.items()],
        "unpriced_models": [name for name, tally in bill.models.items() if tally.unpriced],
        "days": [{"date": day, **_tally(tally)} for day, tally in bill.days.items()],
        "sessions": [_session(session) for session in bill.sessions],
        "events": [_break(event) for event in bill.breaks],
        "tools": [_tool(tool, bill) for tool in bill.tools],
        "cache_misses": [_miss(miss) for miss in bill.misses],
        "nothing_cached": bill.caches_nothing,
        "changes": [_change(change) for change in bill.changes],
        "files": bill.log.files,
        "skipped_lines": bill.log.skipped.total(),
        "notes": caveats(bill),
    }


def _tally(tally: Tally) -> dict[str, Json]:
    uncached, written, read, output = tally.tokens
    by_rate = {kind.replace(" ", "_"): _rounded(cost) for kind, cost in zip(KINDS, tally.dollars, strict=True)}
    has_price = tally.cost is not None
    return {
        "requests": tally.requests,
        "uncached_input_tokens": uncached,
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        "cache_write_1h_tokens": tally.written_1h,
        "cache_write_12h_tokens": tally.written_12h,
        "output_tokens": output,
        "cost_usd": _rounded(tally.cost),
        "cost_usd_by_rate": by_rate if has_price else None,
        "full_rate_cost_usd": _rounded(tally.at_full_rate) if has_price else None,
        "unpriced_requests": tally.unpriced,
    }


def _session(session: BilledSession) -> dict[str, Json]:
    return {
        "id": session.name,
        "folder": session.folder or None,
        "start": _time(session.start),
        "end": _time(session.end),
        **_tally(session.tally),
        "tool_calls": session.tool_calls,
        "compactions": session.compactions,
        "context_tokens": session.context,
        "growth_per_request": session.growth,
    }


def _break(event: HistoryBreak) -> dict[str, Json]:
    return {
        "kind": event.kind,
        "session": event.session,
        "time": _time(event.time),
        "trigger": event.trigger or None,
        "idle_seconds": round(event.idle),
        "context_before": event.context_before,
        "context_after": event.context_after,
        "warm": event.warm,
        "cost_usd": _rounded(event.cost),
        "cost_if_cleared_usd": _rounded(event.cost_if_cleared),
        "estimated": event.lacks_summary,
        "at_least": event.is_lower_bound,
    }


def _tool(tool: ToolUse, bill: Bill) -> dict[str, Json]:
    return {
        "name": tool.name,
        "calls": tool.calls,
        "sent": tool.sent or None,
        "never_called": tool.never_called,
        **(tool.count.as_json() if tool.count else {}),
        "cost_usd": _rounded(tool.cost),
        "usd_per_month": _rounded(monthly(tool, bill)),
        "result_tokens": tool.results.tokens,
        "result_cost_usd": _rounded(tool.results.cost) if tool.results.tokens else 0.0,
    }


def _miss(miss: CacheMiss) -> dict[str, Json]:
    position = prompt_position(miss.call, miss.difference)
    return {
        "session": miss.call.session,
        "time": _time(miss.call.time),
        "model": miss.call.model,
        "cause": miss.cause,
        "message": describe_miss(miss),
        "tokens": miss.tokens,
        "cost_usd": _rounded(miss.cost),
        "idle_seconds": None if miss.idle is None else round(miss.idle),
        "system_prompt": position and {"line": position[0], "column": position[1]},
        **_source(miss.source),
    }


def _change(change: Change) -> dict[str, Json]:
    about = {"kind": change.kind, "message": describe_change(change), "saving_usd": _rounded(change.saving)}
    return about | {"tools": list(change.tools)} | _source(change.source)


def _source(span: Span | None) -> dict[str, Json]:
    return {"path": display_path(span.path) if span else None, **(span.line_json() if span else {"line": None})}


def _time(seconds: float | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)) if seconds else None


def _rounded(amount: float | None) -> float | None:
    return amount and round(amount, 8)
