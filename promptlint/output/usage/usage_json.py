"""A bill as JSON. Money is null where a model has no price."""

import time

from promptlint.model import Json
from promptlint.output.usage.tables import caveats, monthly
from promptlint.usage.bill import KINDS, Bill, Session, Tally
from promptlint.usage.breaks import Break
from promptlint.usage.tools import ToolUse


def usage_json(bill: Bill) -> dict[str, Json]:
    longest = bill.longest
    return {
        "totals": _tally(bill.total)
        | {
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
            "share_of_cost": _rounded(bill.share(sum(each.tally.cost or 0 for each in longest))),
        },
        "models": [{"model": name, **_tally(tally)} for name, tally in bill.models.items()],
        "unpriced_models": [name for name, tally in bill.models.items() if tally.unpriced],
        "days": [{"date": day, **_tally(tally)} for day, tally in bill.days.items()],
        "sessions": [_session(each) for each in bill.sessions],
        "events": [_break(each) for each in bill.breaks],
        "tools": [_tool(each, bill) for each in bill.tools],
        "files": bill.ledger.files,
        "skipped_lines": bill.ledger.skipped.total(),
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
        "output_tokens": output,
        "cost_usd": _rounded(tally.cost),
        "cost_usd_by_rate": by_rate if has_price else None,
        "full_rate_cost_usd": _rounded(tally.at_full_rate) if has_price else None,
        "unpriced_requests": tally.unpriced,
    }


def _session(session: Session) -> dict[str, Json]:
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


def _break(each: Break) -> dict[str, Json]:
    return {
        "kind": each.kind,
        "session": each.session,
        "time": _time(each.time),
        "trigger": each.trigger or None,
        "idle_seconds": round(each.idle),
        "context_before": each.context_before,
        "context_after": each.context_after,
        "warm": each.warm,
        "cost_usd": _rounded(each.cost),
        "cost_if_cleared_usd": _rounded(each.cost_if_cleared),
        "estimated": each.estimated,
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
    }


def _time(seconds: float | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)) if seconds else None


def _rounded(amount: float | None) -> float | None:
    return amount and round(amount, 8)
