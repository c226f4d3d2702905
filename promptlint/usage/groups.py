"""Groups the requests of a log by what they sent, so that they can be matched with source."""

import os
from collections import Counter

from promptlint.model.usage import Conversations, RequestUsage, SessionShape
from promptlint.usage.formats.claude_code import AGENT as CLAUDE_CODE
from promptlint.usage.log import LoggedCall, UsageLog
from promptlint.usage.summary import RequestGroup, UsageSummary, days_between


def summarize(log: UsageLog, root: str) -> UsageSummary:
    threads = log.threads()
    own = [call for call in log.calls.values() if call.session not in log.agents]
    days = _days(own)
    called_in: dict[str, set[str]] = {}
    for call in own:
        called_in.setdefault(call.session, set()).update(name for _, name in call.tool_calls)
    groups: dict[tuple[tuple[str, ...] | None, str, frozenset[str]], list[LoggedCall]] = {}
    for call in own:
        tools = tuple(sorted(call.toolset.names)) if call.toolset else None
        called = frozenset(called_in[call.session] if tools is None else ())
        groups.setdefault((tools, call.prompt.fingerprint if call.prompt else "", called), []).append(call)
    inside = os.path.join(root, "")
    sessions = [
        calls
        for (session, thread), calls in threads.items()
        if not thread
        and log.agents.get(session) == CLAUDE_CODE
        and os.path.join(log.folders.get(session, ""), "").startswith(inside)
    ]
    return UsageSummary(
        requests=len(log.calls),
        skipped_lines=log.skipped.total(),
        groups=tuple(
            RequestGroup(tools, system, _request_usage(calls, tools, days))
            for (tools, system, _), calls in groups.items()
        ),
        session=_session_shape(sessions, log) if sessions else None,
    )


def _request_usage(calls: list[LoggedCall], tools: tuple[str, ...] | None, days: float | None) -> RequestUsage:
    called_in: dict[str, set[str]] = {}
    for call in calls:
        called_in.setdefault(call.session, set()).update(name for _, name in call.tool_calls)
    needs = Counter(tuple(sorted(names)) for names in called_in.values())
    return RequestUsage(
        requests=len(calls),
        days=days,
        model=_usual_model(calls),
        cache_reads=sum(call.tokens.cache_read > 0 for call in calls),
        cache_writes=sum(call.tokens.written > 0 and not call.tokens.cache_read for call in calls),
        with_tool_calls=sum(bool(call.tool_calls) for call in calls),
        sent=dict.fromkeys(tools or (), len(calls)),
        calls=dict(Counter(name for call in calls for _, name in call.tool_calls)),
        conversations=tuple(Conversations(*need) for need in needs.items()),
        hides_tool_calls=any(call.hides_tool_calls for call in calls),
        inferred=tools is None,
    )


def _session_shape(sessions: list[list[LoggedCall]], log: UsageLog) -> SessionShape:
    calls = [call for session in sessions for call in session]
    names = {session[0].session for session in sessions}
    days = _days(calls)
    # The project's files follow the agent's own prompt and tools, which other sessions keep in the cache. So they
    # were written again whenever less was read than the session's smallest request holds.
    cold = 0
    for session in sessions:
        floor = min(call.tokens.input - call.tokens.uncached for call in session)
        cold += 1 + sum(call.tokens.cache_read < floor for call in session[1:])
    hour = sum(call.tokens.cache_write_long for call in calls)
    return SessionShape(
        sessions=len(sessions),
        requests=len(calls) / len(sessions),
        cold_loads=cold / len(sessions),
        compactions=sum(not boundary.thread and boundary.session in names for boundary in log.boundaries)
        / len(sessions),
        long_lived=hour > sum(call.tokens.cache_write for call in calls),
        model=_usual_model(calls),
        per_day=days and len(sessions) / days,
    )


def _usual_model(calls: list[LoggedCall]) -> str:
    return Counter(call.model for call in calls).most_common(1)[0][0]


def _days(calls: list[LoggedCall]) -> float | None:
    """None unless every request has a time, since the others could be from any day."""
    times = [call.time for call in calls if call.time]
    return days_between(min(times), max(times)) if times and len(times) == len(calls) else None
