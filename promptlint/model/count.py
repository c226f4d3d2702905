"""Tokens and money, each with how far it can be trusted."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Rate = Literal["uncached", "cache write", "cache read", "partly cached", "as logged", "batch"]


class Count(Struct, frozen=True):
    tokens: int = 0
    error: float = 0.0
    """How many tokens an estimate may be off by. Zero for an exact count."""
    at_least: bool = False
    """Run-time values add to it."""

    @property
    def estimated(self) -> bool:
        return self.error > 0

    def exceeds(self, limit: int) -> bool:
        """Whether it is over the limit by more than its own error."""
        return self.tokens - self.error > limit

    def __add__(self, other: "Count") -> "Count":
        return Count(self.tokens + other.tokens, self.error + other.error, self.at_least or other.at_least)

    def __sub__(self, other: "Count") -> "Count":
        """The difference. An estimate keeps its relative error."""
        tokens = self.tokens - other.tokens
        return Count(tokens, self.error * abs(tokens) / max(self.tokens, 1), self.at_least)

    def part(self, tokens: int) -> "Count":
        """So many of these tokens, with the same relative error."""
        return self - Count(self.tokens - tokens)

    def give_or_take(self, share: float) -> "Count":
        """The same count, as an estimate whose error is at least this share of it."""
        return Count(self.tokens, max(self.error, share * abs(self.tokens)), self.at_least)

    def or_more(self, open_ended: bool = True) -> "Count":
        return Count(self.tokens, self.error, self.at_least or open_ended)

    def as_json(self) -> dict[str, int | bool]:
        return {"tokens": self.tokens, "estimated": self.estimated, "at_least": self.at_least}

    def __str__(self) -> str:
        number = f"~{self.tokens:,}" if self.estimated else f"{self.tokens:,}"
        return f"at least {number}" if self.at_least else number


class Cost(Struct, frozen=True, kw_only=True):
    """US dollars for sending some tokens. Day and month exist only where traffic is configured or logged."""

    model: str
    rate: Rate
    per_1000_requests: float
    per_day: float | None = None
    per_month: float | None = None
    tokens_per_day: int | None = None
    assumed_model: bool = False
    """Neither the code nor the config names a model, so this is the price on a default one."""
    condition: str = ""
    """What the rate rests on, such as "if `name` stays the same". It is shown wherever the figure is."""

    def scaled(self, share: float) -> "Cost":
        """The cost of this share of the tokens."""
        return replace(
            self,
            per_1000_requests=share * self.per_1000_requests,
            per_day=self.per_day and share * self.per_day,
            per_month=self.per_month and share * self.per_month,
            tokens_per_day=self.tokens_per_day and round(share * self.tokens_per_day),
        )
