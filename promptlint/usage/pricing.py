"""Prices a logged request at its own model, date and tier."""

import time

from msgspec.structs import replace

from promptlint.cost.prices import Price, Rates, price_of
from promptlint.project.cache import Cache
from promptlint.project.config import Config
from promptlint.providers.target import Target, resolve
from promptlint.usage.log import HOUR, LoggedCall, Tokens

SECONDS_PER_DAY = 86_400
US_ONLY_SURCHARGE = 1.1
# What OpenAI's 12-hour write costs, in uncached tokens. The price table gives these only in its comments.
TWELVE_HOUR_WRITE = 2.0
DEARER_TWELVE_HOUR_WRITES = {"gpt-6.1-terra": 2.5}


class Pricer:
    def __init__(self, config: Config, cache: Cache) -> None:
        self._config = config
        self._cache = cache
        self._prices: dict[object, Price | None] = {}
        self._targets: dict[str, Target] = {}
        self._lifetimes: dict[str, int] = {}

    def target(self, model: str) -> Target:
        if model not in self._targets:
            self._targets[model] = resolve(self._config.forced_model or model, None, self._config.settings.models)
        return self._targets[model]

    def rates(self, call: LoggedCall) -> Rates | None:
        """None if the model has no price. A request with no time is priced at today's rates."""
        key = call.model, call.time and call.time // SECONDS_PER_DAY, call.tier, call.us_only, call.long_lifetime
        try:
            price = self._prices[key]
        except KeyError:
            price = self._prices[key] = self._price(call)
        if price is None:
            return None
        tiers = price.tiers
        return tiers[0] if len(tiers) == 1 or call.tokens.input <= tiers[1].above else price.at(call.tokens.input)

    def lifetime(self, call: LoggedCall) -> int:
        """For how many seconds the cache keeps what the request wrote."""
        if call.tokens.cache_write_long:
            return call.long_lifetime
        if call.model not in self._lifetimes:
            self._lifetimes[call.model] = 60 * self.target(call.model).cache.lifetimes[0]
        return self._lifetimes[call.model]

    def _price(self, call: LoggedCall) -> Price | None:
        day, target = time.strftime("%Y-%m-%d", time.gmtime(call.time)), self.target(call.model)
        price = price_of(target, self._cache, day=day, context=dict(call.tier))
        if price is None:
            return None
        tiers = price.tiers
        if call.long_lifetime > HOUR:
            dearer = (times for name, times in DEARER_TWELVE_HOUR_WRITES.items() if target.model.startswith(name))
            factor = next(dearer, TWELVE_HOUR_WRITE)
            tiers = tuple(replace(rates, cache_write_1h=factor * rates.uncached) for rates in tiers)
        return Price(tuple(map(_surcharged, tiers)) if call.us_only else tiers)


def cost_of(tokens: Tokens, rates: Rates) -> float:
    written = tokens.cache_write * rates.cache_write + tokens.cache_write_long * rates.cache_write_1h
    read = tokens.uncached * rates.uncached + tokens.cache_read * rates.cache_read
    return (read + written + tokens.output * rates.output) / 1e6


def cost_between(tokens: Tokens, start: int, end: int, rates: Rates) -> float:
    """Of a stretch of the input."""
    return (_cost_of_first(tokens, end, rates) - _cost_of_first(tokens, start, rates)) / 1e6


def _cost_of_first(tokens: Tokens, count: int, rates: Rates) -> float:
    """Per million, that of `tokens.first(count)`. It is asked several times for each request, so it builds nothing."""
    read, long, short = tokens.cache_read, tokens.cache_write_long, tokens.cache_write
    if count <= read:
        return count * rates.cache_read
    cost, count = read * rates.cache_read, count - read
    if count <= long:
        return cost + count * rates.cache_write_1h
    cost, count = cost + long * rates.cache_write_1h, count - long
    if count <= short:
        return cost + count * rates.cache_write
    return cost + short * rates.cache_write + min(count - short, tokens.uncached) * rates.uncached


def _surcharged(rates: Rates) -> Rates:
    names = ("uncached", "cache_read", "cache_write", "cache_write_1h", "output")
    return replace(rates, **{name: getattr(rates, name) * US_ONLY_SURCHARGE for name in names})
