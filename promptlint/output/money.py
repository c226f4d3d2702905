"""Money in words and as JSON. A figure never goes without its rate."""

from promptlint.model import Cost, Count, Json, Rate
from promptlint.text.wording import dollars

RATE_WORDS: dict[Rate, str] = {
    "uncached": "uncached",
    "cache read": "read from cache",
    "cache write": "written to cache",
    "partly cached": "partly read from cache",
    "as logged": "with the logged cache hits",
    "batch": "at the Batch rate",
}


def describe_cost(cost: Cost, count: Count | None = None) -> str:
    """Such as `$4.24 per 1,000 requests, uncached, on claude-opus-4-5`. See `price_of_count` for `count`."""
    traffic = ""
    if cost.per_day is not None and cost.per_month is not None:
        traffic = f" ({dollars(cost.per_day)} a day, {dollars(cost.per_month)} a month)"
    amount = f"{price_of_count(cost.per_1000_requests, count)} per 1,000 requests{traffic}"
    return f"{amount}, {describe_rate(cost)}, on {model_of(cost)}"


def price_of_count(amount: float, count: Count | None, at_least: str = "at least") -> str:
    """A price is no surer than the count that it is of: `at least ~$4.24`."""
    price = f"~{dollars(amount)}" if count and count.estimated else dollars(amount)
    return f"{at_least} {price}" if count and count.at_least else price


def describe_rate(cost: Cost) -> str:
    """Such as "read from cache if `name` stays the same"."""
    return f"{RATE_WORDS[cost.rate]} {cost.condition}".rstrip()


def model_of(cost: Cost) -> str:
    return f"{cost.model} (assumed)" if cost.assumed_model else cost.model


def cost_json(cost: Cost | None) -> dict[str, Json] | None:
    if cost is None:
        return None
    amounts = {"per_1000_requests": cost.per_1000_requests, "per_day": cost.per_day, "per_month": cost.per_month}
    return {
        "model": cost.model,
        "assumed_model": cost.assumed_model,
        "rate": cost.rate,
        "condition": cost.condition or None,
        **{f"usd_{name}": None if amount is None else round(amount, 8) for name, amount in amounts.items()},
        "tokens_per_day": cost.tokens_per_day,
    }
