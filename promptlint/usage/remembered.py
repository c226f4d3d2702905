"""The digest of a project's logs, kept until one of them changes."""

import os

from promptlint.cache import digest
from promptlint.project import Project
from promptlint.usage.digest import Digest
from promptlint.usage.files import log_files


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
