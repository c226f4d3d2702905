"""One suppression comment, as it is kept in the cache."""

from msgspec import Struct

from promptlint.model import Finding, Span

ANY_RULE = "*"
# A mended typo must not bring an accepted finding back, so it may grow by a twentieth, within these bounds.
LEAST_SLACK, MOST_SLACK = 10, 100


class Suppression(Struct, frozen=True, kw_only=True):
    span: Span
    rules: tuple[str, ...] = ()
    """Empty if the comment is malformed."""
    sizes: dict[str, int] = {}
    """By rule, the tokens that `ignore[rule<=845]` accepted."""
    first_line: int = 0
    last_line: int = 0
    """The lines that it covers."""

    def is_outgrown(self, finding: Finding) -> bool:
        accepted = self.sizes.get(finding.rule)
        if accepted is None:
            return False
        return finding.count.exceeds(accepted + min(max(accepted // 20, LEAST_SLACK), MOST_SLACK))

    def covers(self, place: Span) -> bool:
        # A span that ends with a line break does not reach into the next line.
        end_line = max(place.line, place.end_line - (place.end_column == 1))
        return place.line <= self.last_line and self.first_line <= end_line
