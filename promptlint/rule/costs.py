"""What rules ask about the cost of caching and of coding agents' files."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost import agent_context, savings
from promptlint.cost.agent_context import AgentContext, SessionCost
from promptlint.cost.conversation import Conversation, Outcome, simulate
from promptlint.cost.request_layout import prompt_cache
from promptlint.cost.scale import Scale
from promptlint.cost.traffic import DAYS_PER_MONTH
from promptlint.model import ContextFile, Cost, Count, Inventory, Rate, Request


class Caching(Struct, frozen=True):
    """`context.caching`: what a provider's cache does for a request."""

    scale: Scale

    def stable_start(self, request: Request) -> Request:
        """The request cut down to the part that is the same on every call."""
        return savings.stable_start(request)

    def saving(self, request: Request, tokens: int, instead_of: Rate = "uncached") -> Cost | None:
        """What reading these tokens from a warm cache would save."""
        return savings.saved_by_caching(self.scale, request, tokens, instead_of)

    def simulate(self, request: Request) -> tuple[Conversation, list[Outcome]]:
        """A typical conversation on this request, and its outcome for each way of keeping the history."""
        target = self.scale.target(request)
        price = self.scale.price(target)
        conversation = Conversation(fixed=self.scale.request(request).total.tokens, ttl=target.cache.lifetimes[0])
        return conversation, simulate(conversation, price, prompt_cache(target))

    def saving_between(self, request: Request, before: Outcome, after: Outcome) -> Cost | None:
        """Its `per_month` is what going from one outcome to the other saves. None unless traffic is known."""
        cost, calls = self.scale.cost(1, request), self.scale.calls_per_day(request)
        per_turn = (before.total.dollars - after.total.dollars) / len(before.turns)
        return replace(cost, per_month=per_turn * calls * DAYS_PER_MONTH) if cost and calls else None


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
