"""Prices a logged request at its own model, date and tier."""

import time

from msgspec.structs import replace

from promptlint.cost.prices import Price, Rates, price_of
from promptlint.project.cache import Cache
from promptlint.project.config import Config
from promptlint.providers.target import Target, resolve
from promptlint.usage.log import LoggedCall, Tokens

SECONDS_PER_DAY = 86_400
US_ONLY_SURCHARGE = 1.1


class Pricer:
    def __init__(self, config: Config, cache: Cache) -> None:
        self._config = config
        self._cache = cache
        self._prices: dict[object, Price | None] = {}

    def target(self, model: str) -> Target:
        return resolve(self._config.forced_model or model, None, self._config.settings.models)

    def rates(self, call: LoggedCall) -> Rates | None:
        """None if the model has no price. A request with no time is priced at today's rates."""
        key = call.model, call.time and call.time // SECONDS_PER_DAY, call.tier, call.us_only
        if key not in self._prices:
            self._prices[key] = self._price(call)
        price = self._prices[key]
        return price.at(call.tokens.input) if price else None

    def _price(self, call: LoggedCall) -> Price | None:
        day = time.strftime("%Y-%m-%d", time.gmtime(call.time))
        price = price_of(self.target(call.model), self._cache, day=day, context=dict(call.tier))
        if price is None or not call.us_only:
            return price
        return Price(tuple(_surcharged(rates) for rates in price.tiers))


def cost_of(tokens: Tokens, rates: Rates) -> float:
    return rates.dollars(
        uncached=tokens.uncached,
        cache_read=tokens.cache_read,
        cache_write=tokens.cache_write,
        cache_write_1h=tokens.cache_write_1h,
        output=tokens.output,
    )


def _surcharged(rates: Rates) -> Rates:
    return replace(rates, **{name: getattr(rates, name) * US_ONLY_SURCHARGE for name in Tokens.__struct_fields__})
