"""How far the logs matched the source, in words and as JSON."""

from promptlint.model import Json, UsageMatch
from promptlint.text.wording import plural


def describe_join(joined: UsageMatch) -> str:
    line = f"Matched {joined.matched:,} of {plural(joined.requests, 'logged request')} with the source"
    if joined.session:
        line += f", and found {plural(joined.session.sessions, 'Claude Code session')} in this project"
    return line + (f"; skipped {plural(joined.skipped_lines, 'line')}." if joined.skipped_lines else ".")


def join_json(joined: UsageMatch | None) -> Json:
    return joined and {"requests": joined.requests, "matched": joined.matched, "skipped_lines": joined.skipped_lines}
