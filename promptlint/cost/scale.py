"""Weighs and prices what was found in a project. Every command and rule goes through this."""

from collections import Counter
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.counter import TokenCounter
from promptlint.cost.forecast import Forecast, forecast
from promptlint.cost.layout import Assumption, Layout
from promptlint.cost.prices import BATCH, Price, price_of
from promptlint.cost.request_layout import lay_out
from promptlint.cost.request_weight import definition_of, qualified, weigh_request
from promptlint.cost.traffic import DAYS_PER_MONTH, Traffic
from promptlint.errors import PromptlintError
from promptlint.model import (
    Api,
    Cost,
    Count,
    Inventory,
    Prompt,
    Rate,
    Request,
    RequestUsage,
    Span,
    Text,
    Tool,
    UsageMatch,
)
from promptlint.project.cache import Cache, key_of
from promptlint.project.config import Config
from promptlint.providers.payload import Definition, Payload, RequestWeight
from promptlint.providers.target import Target, choose_target, resolve

Item = Request | Prompt | Tool


class Section(Struct, frozen=True):
    title: str
    count: Count
    start: int
    """An offset into `Text.literal`."""
    end: int


class ParameterWeight(Struct, frozen=True):
    name: str
    count: Count


class Scale:
    def __init__(
        self, config: Config, cache: Cache, inventory: Inventory, usage_match: UsageMatch | None = None
    ) -> None:
        self.config = config
        self.usage_match = usage_match
        """The logs that were named, which give the real traffic, cache hits and model of a request."""
        self._cache = cache
        self._inventory = inventory
        self._targets: dict[tuple[str | None, Api | None, str | None, str], Target] = {}
        self._prices: dict[object, Price | None] = {}
        # By `id`, as a request is not hashable. Holding the request keeps its `id` from being used again.
        self._targets_by_item: dict[int, tuple[Item, Target]] = {}
        self._weights: dict[int, tuple[Request, RequestWeight]] = {}
        self._layouts: dict[int, tuple[Request, Layout]] = {}
        self._forecasts: dict[int, tuple[Request, Forecast]] = {}
        self._check_overrides()

    def __reduce__(self) -> tuple[type["Scale"], tuple[object, ...]]:
        """Without what it remembers by `id`, which means nothing in a copy."""
        return Scale, (self.config, self._cache, self._inventory, self.usage_match)

    def on_model(self, model: str) -> "Scale":
        """The same project, as if every request named this model."""
        return Scale(replace(self.config, forced_model=model), self._cache, self._inventory, self.usage_match)

    def target(self, item: Item) -> Target:
        """What the item is weighed for. A prompt or tool takes the target of the first request that it reaches."""
        if id(item) not in self._targets_by_item:
            self._targets_by_item[id(item)] = item, self._target(item)
        return self._targets_by_item[id(item)][1]

    def _target(self, item: Item) -> Target:
        requests = self.requests_of(item)
        tools = requests[0].tools if requests else [item] if isinstance(item, Tool) else []
        shape = next((tool.provider for tool in tools if tool.provider), None)
        if requests:
            first, logged = requests[0], self.logged(requests[0])
            model = first.model or (logged and logged.model) or None
            return self.target_for(model, first.api, first.provider or shape, first.span.path)
        return self.target_for(None, None, shape, item.span.path)

    def _check_overrides(self) -> None:
        for name, override in self.config.settings.models.items():
            if override.like is not None and self.price(resolve(override.like)) is None:
                raise PromptlintError(f"{self.config.file}: `models.{name}.like`: `{override.like}` is no known model")

    def target_for(
        self, model: str | None = None, api: Api | None = None, provider: str | None = None, path: str = ""
    ) -> Target:
        """The target for a model as written. With no arguments, the project's default."""
        config = self.config.at(path) if self.config.inner else self.config
        key = model, api, provider, config.root
        if key not in self._targets:
            forced = replace(config, forced_model=self.config.forced_model)
            usual = () if model else self._usual_models(config)
            self._targets[key] = choose_target(forced, model, api, provider, usual)
        return self._targets[key]

    def _usual_models(self, config: Config) -> list[str]:
        """The models that the project's requests name, the most used first."""
        requests = (request for request in self._inventory.requests if request.span.path.startswith(config.root))
        named = Counter(request.model for request in requests if request.model and not _is_ping(request))
        return [model for model, _ in named.most_common()]

    def requests_of(self, item: Item) -> list[Request]:
        """The requests that can send the item, in source order."""
        if isinstance(item, Request):
            return [item]
        return self._senders.get(item.key if isinstance(item, Tool) else item.span, [])

    def logged(self, item: Item) -> RequestUsage | None:
        """What the logs show of the busiest request that sends the item."""
        if self.usage_match is None:
            return None
        found = [self.usage_match.by_request.get((request.span, request.name)) for request in self.requests_of(item)]
        return max(filter(None, found), key=lambda logged: logged.requests, default=None)

    def counter(self, target: Target) -> TokenCounter:
        return TokenCounter(target.facts, self._cache)

    def text(self, text: Text | str, target: Target) -> Count:
        if isinstance(text, str):
            return self.counter(target)(text)
        return self.counter(target)(text.literal).or_more(bool(text.holes))

    def prompt(self, prompt: Prompt) -> Count:
        """Its own text. For a composed prompt, weigh `Prompt.whole` with `text`."""
        return self.text(prompt.text, self.target(prompt))

    def tool(self, tool: Tool, target: Target | None = None) -> Count:
        """What the tool adds to a request once it is loaded, without the preamble."""
        count = self.definition(replace(definition_of(tool), deferred=False), target or self.target(tool))
        return qualified(count, [tool])

    def tool_up_front(self, tool: Tool, target: Target | None = None) -> Count:
        """What the tool adds to every request: less than `tool`, or nothing, if it is deferred."""
        return qualified(self.definition(definition_of(tool), target or self.target(tool)), [tool])

    def definition(self, definition: Definition, target: Target) -> Count:
        table = self._cache.table("tools", Count)
        key = self._key(target, definition)
        return table.get(key) or table.put(key, target.weigh_tool(definition, self.counter(target)))

    def request(self, request: Request) -> RequestWeight:
        """All that is fixed in its first turn. A server has no frame or preamble: those are its client's."""
        if id(request) not in self._weights:
            self._weights[id(request)] = request, self._weigh(request)
        return self._weights[id(request)][1]

    def sections(self, text: Text | str, target: Target) -> list[Section]:
        """In the order written."""
        from promptlint.text.sections import split_sections

        literal, count = text if isinstance(text, str) else text.literal, self.counter(target)
        return [Section(title, count(literal[start:end]), start, end) for title, start, end in split_sections(literal)]

    def parameters(self, tool: Tool, target: Target | None = None) -> list[ParameterWeight]:
        """What each top-level parameter adds to the tool, in the order written."""
        chosen = target or self.target(tool)

        def weigh_parameters() -> list[ParameterWeight]:
            from promptlint.schema.parameters import BASE, split_parameters

            base = self.definition(Definition("_", "", BASE), chosen)
            parts = split_parameters(tool.input_schema, share_definitions=chosen.provider.schemas.billed_as_written)
            weighed = []
            # Expanded references can grow without limit, so stop once the parts far outweigh the whole tool.
            room = 2 * self.tool(tool, chosen).tokens + 1000
            for name, part in parts:
                weighed.append(ParameterWeight(name, self.definition(Definition("_", "", part), chosen) - base))
                if (room := room - weighed[-1].count.tokens) < 0:
                    break
            return weighed

        table = self._cache.table("parameters", list[ParameterWeight])
        key = self._key(chosen, tool.input_schema)
        known = table.get(key)
        return table.put(key, weigh_parameters()) if known is None else known

    def layout(self, request: Request) -> Layout:
        """The request as its provider's cache sees it."""
        if id(request) not in self._layouts:
            target = self.target(request)
            layout = lay_out(
                request,
                target,
                self.price(target),
                self.request(request),
                lambda text: self.text(text, target).tokens,
                lambda tool: self.tool_up_front(tool, target).tokens,
            )
            self._layouts[id(request)] = request, layout
        return self._layouts[id(request)][1]

    def forecast(self, request: Request, *, unknown: Assumption | None = None, turns: int | None = None) -> Forecast:
        """What the request reads, writes and costs in steady use. To price a change, pass the changed request.

        To compare two requests, take values of `unknown` lifetime alike, and give both as many `turns`.
        """
        if unknown or turns:
            layout = self.layout(request)
            return forecast(layout.lasting(turns) if turns else layout, unknown)
        if id(request) not in self._forecasts:
            self._forecasts[id(request)] = request, self._qualified(request, forecast(self.layout(request)))
        return self._forecasts[id(request)][1]

    def is_cached(self, item: Item) -> bool:
        """Whether a request reads from its cache, or most of a prompt or tool is read wherever it is sent."""
        if isinstance(item, Request):
            return self.forecast(item).reach.read_to > 0
        splits = [self.forecast(request).split_of(item) for request in self.requests_of(item)]
        return bool(splits) and all(2 * split.read > split.total for split in splits)

    def price(self, target: Target, *, batch: bool = False) -> Price | None:
        key = target.provider.name, target.host, target.price_names, batch
        if key not in self._prices:
            self._prices[key] = price_of(target, self._cache, context=BATCH if batch else None)
        return self._prices[key]

    def cost(self, tokens: int, item: Item, rate: Rate | None = None) -> Cost | None:
        """What this many of the item's tokens cost, at `rate` or else the rate that it is really paid at."""
        requests = self.requests_of(item)
        if rate is None and (logged := self.logged(item)):
            return self._logged_cost(tokens, item, logged)
        size = self.request(requests[0]).total.tokens if requests else tokens
        if rate or not requests:
            return self.cost_on(self.target(item), tokens, rate or "uncached", self.calls_per_day(item), size)
        return self._forecast_cost(tokens, item, size)

    def cost_on(
        self,
        target: Target,
        tokens: int,
        rate: Rate = "uncached",
        calls_per_day: float | None = None,
        request_size: int | None = None,
    ) -> Cost | None:
        """None if the model has no such price."""
        price = self.price(target, batch=rate == "batch")
        if price is None or (rate == "batch" and price == self.price(target)):
            return None
        rates = price.at(tokens if request_size is None else request_size)
        read = tokens if rate == "cache read" else 0
        written = tokens if rate == "cache write" else 0
        per_request = rates.dollars(uncached=tokens - read - written, cache_read=read, cache_write=written)
        return _cost(per_request, tokens, target, rate, calls_per_day)

    def calls_per_day(self, item: Item) -> float | None:
        """The traffic of the busiest request that sends the item, else of the file where the item is written.

        The config comes before logs, which may be only a sample.
        """
        paths = [request.span.path for request in self.requests_of(item)]
        known = [calls for path in paths if (calls := self._traffic.calls_per_day(path))]
        configured = max(known) if known else self._traffic.calls_per_day(item.span.path)
        logged = self.logged(item)
        return configured or (logged.per_day(logged.requests) if logged else None)

    def _qualified(self, request: Request, steady: Forecast) -> Forecast:
        """Adds the conditions that lie in how the request is sent, and not in what it holds."""
        cache, markers = steady.layout.cache, request.cache_markers
        needs_markers = not (cache.step or cache.marks_end)
        if not steady.fixed.read:
            may_be_marked = request.more_markers and cache.minimum and steady.fixed.total >= cache.minimum
            condition = "unless code that cannot be read marks it" if may_be_marked and not cache.step else ""
            return replace(steady, condition=steady.condition or condition)
        conditions = [steady.condition.removeprefix("if ")] if steady.condition.startswith("if ") else []
        if needs_markers and all(marker.is_optional for marker in markers):
            conditions.append("its marker is sent")
        if request.repetition.kind == "once":
            conditions.append(f"it is sent again within {self.target(request).cache.lifetimes[0]} minutes")
        return replace(steady, condition="if " + " and ".join(conditions)) if conditions else steady

    def _forecast_cost(self, tokens: int, item: Item, size: int) -> Cost | None:
        """A prompt or tool is priced as in the request that reads the least of it from the cache."""
        target, forecasts = self.target(item), map(self.forecast, self.requests_of(item))
        price = self.price(target)
        if price is None:
            return None
        billed = [
            (steady, steady.fixed if isinstance(item, Request) else steady.split_of(item)) for steady in forecasts
        ]
        steady, split = min(billed, key=lambda pair: pair[1].read / max(pair[1].total, 1))
        rate, rates = steady.rate_of(split), price.at(size)
        each_token = split.dollars(rates) / split.total if split.total else rates.dollars(uncached=1)
        cost = _cost(tokens * each_token, tokens, target, rate, self.calls_per_day(item))
        # "If" qualifies what is read, and "unless" what is not.
        applies = bool(split.read) if steady.condition.startswith("if ") else rate != "cache read"
        return replace(cost, condition=steady.condition) if applies else cost

    def _logged_cost(self, tokens: int, item: Item, logged: RequestUsage) -> Cost | None:
        """At the mix of rates at which the start of the logged requests was billed."""
        target = self.target(item)
        price = self.price(target)
        if price is None:
            return None
        reads, writes = logged.cache_reads, logged.cache_writes
        rates = price.at(self.request(self.requests_of(item)[0]).total.tokens)
        one_token_each_request = rates.dollars(
            uncached=logged.requests - reads - writes, cache_read=reads, cache_write=writes
        )
        rate: Rate = "cache read" if reads == logged.requests else "as logged" if reads or writes else "uncached"
        return _cost(tokens * one_token_each_request / logged.requests, tokens, target, rate, self.calls_per_day(item))

    @cached_property
    def _traffic(self) -> Traffic:
        return Traffic(self.config)

    @cached_property
    def _senders(self) -> dict[Span | tuple[Span, str], list[Request]]:
        senders: dict[Span | tuple[Span, str], list[Request]] = {}
        for request in self._inventory.requests:
            for span in set(request.prompts):
                senders.setdefault(span, []).append(request)
            for key in {tool.key for tool in request.tools + request.optional_tools}:
                senders.setdefault(key, []).append(request)
        return senders

    def _weigh(self, request: Request) -> RequestWeight:
        target = self.target(request)
        count, table = self.counter(target), self._cache.table("requests", RequestWeight)

        def weigh_payload(payload: Payload) -> RequestWeight:
            key = self._key(target, payload)
            return table.get(key) or table.put(key, target.weigh_request(payload, count))

        return weigh_request(request, weigh_payload, lambda definition: self.definition(definition, target), count)

    def _key(self, target: Target, content: object) -> str:
        return key_of(target.provider.name, target.facts, target.api, self.counter(target).name, content)


def _is_ping(request: Request) -> bool:
    """A call that only tests a key or a connection says nothing of the model that does the work."""
    limit = request.options.get("max_tokens")
    return isinstance(limit, int) and limit <= 16 and not (request.system or request.tools or request.prompts)


def _cost(per_request: float, tokens: int, target: Target, rate: Rate, calls_per_day: float | None) -> Cost:
    cost = Cost(model=target.model, rate=rate, per_1000_requests=1000 * per_request, assumed_model=target.assumed)
    if calls_per_day is None:
        return cost
    daily = per_request * calls_per_day
    return replace(cost, per_day=daily, per_month=daily * DAYS_PER_MONTH, tokens_per_day=round(tokens * calls_per_day))
