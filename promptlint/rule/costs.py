"""What rules ask about the cost of caching and of coding agents' files."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost import agent_context
from promptlint.cost.agent_context import AgentContext, SessionCost
from promptlint.cost.conversation import Conversation, Outcome, simulate
from promptlint.cost.forecast import Forecast, as_written, forecast
from promptlint.cost.layout import Layout
from promptlint.cost.request_layout import prompt_cache
from promptlint.cost.scale import Scale
from promptlint.cost.traffic import DAYS_PER_MONTH
from promptlint.model import ContextFile, Cost, Count, Inventory, Request
from promptlint.project.cache import Cache
from promptlint.providers.marking import marking_for
from promptlint.rule.memo import remember


class Caching(Struct, frozen=True):
    """`context.caching`: what a request would cost if it were sent in another way."""

    scale: Scale
    cache: Cache

    def forecast(self, layout: Layout) -> Forecast:
        """Prices `scale.layout(request)` after any of its changes, such as `marked()`."""
        return forecast(layout)

    def takes_markers(self, request: Request) -> bool:
        """Whether a fix can write a cache marker into the request's own blocks."""
        return marking_for(request, self.scale.target(request)) is not None

    def simulate(self, request: Request, **sizes: int) -> tuple[Conversation, list[Outcome]]:
        """What `promptlint simulate` gives for the request, with these of its options."""
        target = self.scale.target(request)
        own = self.scale.layout(request).conversation
        ttl = own.ttl if own else target.cache.lifetimes[0]
        conversation = Conversation(fixed=self.scale.request(request).total.tokens, ttl=ttl, **sizes)
        inputs = conversation, self.scale.price(target), prompt_cache(target)
        return conversation, remember(self.cache, "simulations", list[Outcome], inputs, lambda: simulate(*inputs))

    def as_written(self, request: Request, conversation: Conversation) -> Outcome:
        """The conversation with the request's own markers, run-time values and window."""
        return as_written(self.scale.layout(request), conversation)

    def with_traffic(self, request: Request, per_1000_requests: float | None) -> Cost | None:
        """An amount with what it comes to in a month. None unless the request's traffic is known."""
        calls = self.scale.calls_per_day(request)
        cost = self.scale.cost(1, request) if calls and per_1000_requests else None
        if not (cost and calls and per_1000_requests):
            return None
        daily = per_1000_requests / 1000 * calls
        return replace(cost, per_1000_requests=per_1000_requests, per_day=daily, per_month=daily * DAYS_PER_MONTH)


class Agents(Struct, frozen=True):
    """`context.agents`: what coding agents load, and what that costs them."""

    inventory: Inventory
    scale: Scale

    def loaded(self) -> list[AgentContext]:
        """One for each agent that loads anything."""
        return agent_context.agent_contexts(self.inventory, self.scale)

    def weigh(self, file: ContextFile) -> Count:
        """For the first agent that always loads the file, else the first that loads it at all."""
        return agent_context.weigh_file(file, self.scale, agent_context.main_agent(file))

    def request_cost(self, tokens: int, agent: str) -> Cost | None:
        return agent_context.request_cost(tokens, agent, self.scale)

    def session_cost(self, tokens: int, agent: str) -> SessionCost | None:
        return agent_context.session_cost(tokens, agent, self.scale)
