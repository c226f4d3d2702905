"""As much of some logs as linting needs. It is small, and is kept in the cache until a log changes."""

import os

from msgspec import Struct

from promptlint.cache import digest
from promptlint.model.logged import Logged, SessionShape
from promptlint.project import Project
from promptlint.usage.files import log_files

# A daily file falls a little short of a day.
SHORTEST_SPAN_IN_DAYS = 0.95


class Flow(Struct, frozen=True):
    """The logged requests that look alike."""

    tools: tuple[str, ...] | None
    """None if the log does not list them. Such requests are grouped by the tools that their conversation called."""
    system: str
    logged: Logged


class Digest(Struct, frozen=True, kw_only=True):
    requests: int
    skipped_lines: int
    flows: tuple[Flow, ...]
    session: SessionShape | None


def digest_logs(project: Project) -> Digest | None:
    """None if the project names no logs."""
    if not project.settings.usage:
        return None
    files = log_files(project.settings.usage, project.root)
    stamps = [(path, status.st_mtime_ns, status.st_size) for path in files for status in [os.stat(path)]]
    table, state = project.cache.table("usage", tuple[str, Digest]), digest(repr(stamps))
    key = digest(*project.settings.usage)
    known = table.get(key)
    # What comes through a pipe is new each time.
    if known and known[0] == state and all(map(os.path.isfile, files)):
        return known[1]

    from promptlint.usage.flows import condense
    from promptlint.usage.logs import read_logs

    return table.put(key, (state, condense(read_logs(files), project.root)))[1]


def days_between(start: float | None, end: float | None) -> float | None:
    """None if that is too short to say anything about a day."""
    days = (end - start) / 86_400 if start and end else 0
    return days if days >= SHORTEST_SPAN_IN_DAYS else None
