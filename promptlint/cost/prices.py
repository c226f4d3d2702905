"""What a model's tokens cost. Every figure comes from genai-prices, which is loaded only on a cache miss."""

import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from promptlint.project.aside import Aside
from promptlint.project.cache import Cache, digest
from promptlint.providers.target import Target

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

BATCH = {"processing": "batch"}
ASIDE = Aside()

Names = list[tuple[str, str | None]]
"""A model's names, each with the provider to look under, best first."""


class Rates(Struct, frozen=True, kw_only=True):
    """US dollars per million tokens. A rate that the model does not list equals the one that applies instead."""

    uncached: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    output: float
    above: int = 0
    """These apply to the whole of a request with more input tokens than this."""

    def dollars(
        self, *, uncached: int = 0, cache_read: int = 0, cache_write: int = 0, cache_write_1h: int = 0, output: int = 0
    ) -> float:
        """No token is in two of the arguments."""
        written = cache_write * self.cache_write + cache_write_1h * self.cache_write_1h
        return (uncached * self.uncached + cache_read * self.cache_read + written + output * self.output) / 1e6


class Price(Struct, frozen=True):
    tiers: tuple[Rates, ...]

    def at(self, input_tokens: int = 0) -> Rates:
        """The rates for one request with this much input, cached or not."""
        for rates in reversed(self.tiers):
            if input_tokens > rates.above:
                return rates
        return self.tiers[0]


def price_of(
    target: Target, cache: Cache, *, day: str | None = None, context: Mapping[str, str] | None = None
) -> Price | None:
    """None for an unknown model. `day` is an ISO date, today by default; `context` is `BATCH`, say."""
    day = day or _today()
    table = cache.table("prices", Price)
    key = digest(target.host, *target.price_names, day, repr(context))
    price = table.get(key)
    if price is None:
        # The host's own entry if it has one, else the maker's.
        host = "google" if target.host == "vertex" else target.host or None
        names = [
            (name, provider) for provider in (host, target.provider.price_id or host) for name in target.price_names
        ]
        price = table.put(key, ASIDE.call(_look_up, names, day, dict(context or {})))
        # Once something was priced for a day, little or nothing is left to look up.
        table.put(day, Price(()))
    return price if price.tiers else None


def load_aside(cache: Cache) -> None:
    """Has another process load the table, while this one reads files."""
    if "genai_prices" not in sys.modules and _today() not in cache.table("prices", Price):
        ASIDE.start(load_table)


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


def _look_up(names: Names, day: str, context: dict[str, str]) -> Price:
    from datetime import datetime

    model = _find_model(names)
    if model is None:
        return Price(())
    listed: Any = model.get_prices(datetime.fromisoformat(f"{day}T12:00+00:00"), context)
    if listed.input_mtok is None:
        return Price(())
    writes = listed.cache_write_mtok or listed.input_mtok
    prices = {
        "uncached": listed.input_mtok,
        "cache_read": listed.input_mtok if listed.cache_read_mtok is None else listed.cache_read_mtok,
        "cache_write": writes,
        "cache_write_1h": listed.cache_write_1h_mtok or writes,
        "output": listed.output_mtok or 0,
    }
    starts = sorted({0, *(tier.start for price in prices.values() for tier in getattr(price, "tiers", ()))})
    tiers = [Rates(above=start, **{name: _rate(price, start) for name, price in prices.items()}) for start in starts]
    return Price(tuple(tiers))


def _rate(price: Any, above: int) -> float:
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
    return float(reached[-1] if reached else getattr(price, "base", price))


def _find_model(names: Names) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    for name, provider in names:
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, provider, None)[1]
    return None


def load_table() -> None:
    from genai_prices.data_snapshot import get_snapshot

    get_snapshot()
