"""Small phrases that messages share."""

from collections.abc import Iterable


def plural(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def heaviest(weights: Iterable[tuple[str, int]], shown: int = 3) -> str:
    """The heaviest few with their tokens, as in `Examples 412, Edge cases 190, Format 96`."""
    ranked = sorted(weights, key=lambda weight: -weight[1])[:shown]
    return ", ".join(f"{shorten(name, 36)} {tokens:,}" for name, tokens in ranked)


def dollars(amount: float) -> str:
    """In cents, or with two significant digits below ten cents."""
    if amount < 0:
        return "−" + dollars(-amount)
    if amount == 0 or amount >= 0.0995:
        return f"${amount:,.2f}"
    exponent = int(f"{amount:.1e}".partition("e")[2])
    return f"${amount:.{1 - exponent}f}"
