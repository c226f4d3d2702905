"""A prompt, tool, request or context file at two revisions."""

from typing import Literal

from msgspec import Struct

from promptlint.model.count import Cost, Count
from promptlint.model.request import Request
from promptlint.model.text import Span

Kind = Literal["request", "prompt", "tool", "context"]


class Weighed(Struct, frozen=True, kw_only=True):
    """A prompt, tool, request or context file at one revision, with what is needed to match it at another."""

    kind: Kind
    name: str
    span: Span
    text: str
    """What it sends, in a form fit to compare and to show."""
    count: Count
    model: str
    cost: Cost | None = None
    sure: bool = True
    """False for a prompt known only by its wording, and for what is loaded only on demand."""
    parts: tuple[tuple[Span, str], ...] = ()
    """The `key` of each prompt and tool of a request."""
    files: tuple[str, ...] = ()
    """Where its text is written, and where the requests that send it are."""
    request: Request | None = None
    """The request itself, so that two revisions can be priced on the same terms."""

    @property
    def key(self) -> tuple[Span, str]:
        return self.span, self.name


class Repricing(Struct, frozen=True, kw_only=True):
    """A request whose cost has changed for another reason than its text."""

    before: float
    after: float
    """Dollars for the input of 1,000 average requests in steady use, history included."""
    growth: float
    """0.2 is a fifth dearer than added text alone would have made it."""
    sure_growth: float
    """As much of that as holds whatever is unknown."""
    reason: str


class Difference(Struct, frozen=True):
    """One item before and after. At least one of the two is given."""

    before: Weighed | None
    after: Weighed | None
    repricing: Repricing | None = None

    @property
    def latest(self) -> Weighed:
        latest = self.after or self.before
        assert latest
        return latest

    @property
    def growth(self) -> Count:
        """The tokens gained. Estimates of similar texts are off alike, so it keeps their relative error."""
        before, after = (side.count if side else Count() for side in (self.before, self.after))
        share = max(count.error / max(count.tokens, 1) for count in (before, after))
        return Count(after.tokens - before.tokens).give_or_take(share)

    @property
    def status(self) -> Literal["added", "removed", "changed", "renamed", "moved", "same"]:
        if self.before is None or self.after is None:
            return "added" if self.after else "removed"
        if self.repricing:
            return "changed"
        if self.before.name != self.after.name and (self.before.text == self.after.text):
            return "renamed"
        if self.before.text != self.after.text or self.growth.tokens or self.before.model != self.after.model:
            return "changed"
        return "same" if self.before.span.path == self.after.span.path else "moved"
