"""How far the logs matched the source, in words and as JSON."""

from promptlint.model import Json, UsageMatch
from promptlint.text.wording import plural


def describe_match(usage_match: UsageMatch) -> str:
    line = f"Matched {usage_match.matched:,} of {plural(usage_match.requests, 'logged request')} with the source"
    if usage_match.session:
        line += f", and found {plural(usage_match.session.sessions, 'Claude Code session')} in this project"
    return line + (f"; skipped {plural(usage_match.skipped_lines, 'line')}." if usage_match.skipped_lines else ".")


def match_json(usage_match: UsageMatch | None) -> Json:
    return usage_match and {
        "requests": usage_match.requests,
        "matched": usage_match.matched,
        "skipped_lines": usage_match.skipped_lines,
    }
