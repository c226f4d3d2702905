"""Weighs what each coding agent loads, and prices that over a session."""

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.cost.traffic import DAYS_PER_MONTH
from promptlint.model import ContextFile, Cost, Count, Inventory, SessionShape
from promptlint.model.context import AGENTS
from promptlint.providers.registry import default_model
from promptlint.providers.target import Target

# Without logs, a session of this length is priced as an example, and is always named as one.
EXAMPLE_REQUESTS = 50


class SessionCost(Struct, frozen=True, kw_only=True):
    """US dollars for keeping some tokens in an agent's context."""

    load: float
    """Writing them to the cache: at the start, and whenever the file has changed or the cache has expired."""
    reread: float
    """Reading them from the cache: on each request, and on a compaction, clear or restart while it is warm."""
    session: float
    requests: float
    """How many requests that session has."""
    logged: SessionShape | None
    """Where that number comes from, unless it is the example."""

    @property
    def per_month(self) -> float | None:
        return self.session * self.logged.per_day * DAYS_PER_MONTH if self.logged and self.logged.per_day else None


class AgentContext(Struct, frozen=True, kw_only=True):
    agent: str
    target: Target
    always: list[tuple[ContextFile, Count]]
    """Heaviest first."""
    on_demand: list[ContextFile]

    @property
    def total(self) -> Count:
        return sum((count for _, count in self.always), Count())


def agent_contexts(inventory: Inventory, scale: Scale) -> list[AgentContext]:
    """One for each agent that loads anything, in the order of `AGENTS`."""
    contexts = []
    for agent in AGENTS:
        files = [file for file in inventory.context if any(load.agent == agent for load in file.loads)]
        if files:
            always = [(file, weigh_file(file, scale, agent)) for file in files if file.always_loaded_by(agent)]
            context = AgentContext(
                agent=agent,
                target=agent_target(agent, scale),
                always=sorted(always, key=lambda weighed: -weighed[1].tokens),
                on_demand=[file for file in files if not file.always_loaded_by(agent)],
            )
            contexts.append(context)
    return contexts


def agent_target(agent: str, scale: Scale) -> Target:
    """The logged model, else the configured one if the agent can run on it, else its maker's default."""
    if shape := _logged(agent, scale):
        return scale.target_for(shape.model)
    target = scale.target_for(provider=AGENTS[agent])
    if scale.config.forced_model or (not target.assumed and AGENTS[agent] in (None, target.provider.name)):
        return target
    return replace(scale.target_for(default_model(AGENTS[agent])), assumed=True)


def main_agent(file: ContextFile) -> str:
    """The first that always loads the file, else the first that loads it at all."""
    return min(file.loads, key=lambda load: bool(load.when)).agent


def weigh_file(file: ContextFile, scale: Scale, agent: str) -> Count:
    return scale.text(file.text_for(agent), agent_target(agent, scale)).or_more(file.at_least)


def request_cost(tokens: int, agent: str, scale: Scale) -> Cost | None:
    """Agents cache their context, so nearly every request reads it at the cache rate."""
    shape = _logged(agent, scale)
    calls_per_day = shape.requests * shape.per_day if shape and shape.per_day else None
    return scale.cost_on(agent_target(agent, scale), tokens, "cache read", calls_per_day)


def session_cost(tokens: int, agent: str, scale: Scale) -> SessionCost | None:
    """None if the model has no price."""
    price, shape = scale.price(agent_target(agent, scale)), _logged(agent, scale)
    if price is None:
        return None
    rates = price.at(tokens)
    load = rates.dollars(cache_write_1h=tokens) if shape and shape.long_lived else rates.dollars(cache_write=tokens)
    reread = rates.dollars(cache_read=tokens)
    # The request that writes a compaction's summary reads the context too.
    requests, loads = (shape.requests + shape.compactions, shape.cold_loads) if shape else (EXAMPLE_REQUESTS, 1.0)
    session = loads * load + (requests - loads) * reread
    return SessionCost(load=load, reread=reread, session=session, requests=requests, logged=shape)


def _logged(agent: str, scale: Scale) -> SessionShape | None:
    return scale.usage_match.session if scale.usage_match and agent == "Claude Code" else None
