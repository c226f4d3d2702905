"""The summary of a project's logs, kept until one of them changes."""

import os

from promptlint.project.cache import digest
from promptlint.project.project import Project
from promptlint.usage.files import log_files
from promptlint.usage.summary import UsageSummary


def summarize_logs(project: Project) -> UsageSummary | None:
    """None if the project names no logs."""
    if not project.settings.usage:
        return None
    files = log_files(project.settings.usage, project.root)
    stamps = [(path, status.st_mtime_ns, status.st_size) for path in files for status in [os.stat(path)]]
    table, state = project.cache.table("usage", tuple[str, UsageSummary]), digest(repr(stamps))
    key = digest(*project.settings.usage)
    known = table.get(key)
    # What comes through a pipe is new each time.
    if known and known[0] == state and all(map(os.path.isfile, files)):
        return known[1]

    from promptlint.usage.groups import summarize
    from promptlint.usage.reader import read_logs

    return table.put(key, (state, summarize(read_logs(files), project.root)))[1]
