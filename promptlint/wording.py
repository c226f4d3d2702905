"""Small phrases that messages share."""

from collections.abc import Iterable


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def heaviest(weights: Iterable[tuple[str, int]], shown: int = 3) -> str:
    """`Examples 412, Edge cases 190, Format 96`."""
    ranked = sorted(weights, key=lambda weight: -weight[1])[:shown]
    return ", ".join(f"{shorten(name, 36)} {tokens:,}" for name, tokens in ranked)
