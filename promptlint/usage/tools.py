"""How often each tool was sent and called, and what sending it cost."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct, field

from promptlint.cost.scale import Scale
from promptlint.model import Count
from promptlint.usage.log import LoggedCall, LoggedToolset
from promptlint.usage.pricing import Pricer, cost_of
from promptlint.usage.results import ToolResults


class ToolUse(Struct):
    name: str
    calls: int = 0
    sent: int = 0
    """On how many requests, of those whose tools the log lists."""
    count: Count | None = None
    """The weight of its definition, if the log has that."""
    cost: float | None = None
    """Of sending the definition on those requests."""
    unsure: bool = False
    """Some of those requests called tools that the log does not name."""
    results: ToolResults = field(default_factory=ToolResults)

    @property
    def never_called(self) -> bool:
        return self.sent > 0 and not self.calls and not self.unsure


class _Sending(Struct):
    requests: int = 0
    input_tokens: int = 0
    dollars_per_token: float | None = 0.0
    """Summed over the requests."""
    hides_tool_calls: bool = False


def tool_uses(
    calls: Iterable[LoggedCall], results: dict[str, ToolResults], pricer: Pricer, scale: Scale
) -> list[ToolUse]:
    """The most called first, then the most costly."""
    called: Counter[str] = Counter()
    sendings: dict[tuple[LoggedToolset, str], _Sending] = {}
    for call in calls:
        for _, name in call.tool_calls:
            called[name] += 1
        if call.toolset and call.toolset.names:
            sending = sendings.setdefault((call.toolset, call.model), _Sending())
            sending.requests += 1
            sending.input_tokens += call.tokens.input
            sending.hides_tool_calls |= call.hides_tool_calls
            # Tools come first in a request, so they are billed as its first token is.
            rates, so_far = pricer.rates(call), sending.dollars_per_token
            sending.dollars_per_token = (
                None if rates is None or so_far is None else so_far + cost_of(call.tokens.first(1), rates)
            )

    uses = {name: ToolUse(name, number, results=results.get(name) or ToolResults()) for name, number in called.items()}
    for (toolset, model), sending in sendings.items():
        target = pricer.target(model)
        counts = {name: scale.definition(definition, target) for name, definition in toolset.definitions.items()}
        # Our count can be an estimate, and the tools cannot have cost more than all that was billed.
        billed_share = min(1, sending.input_tokens / (sending.requests * sum(n.tokens for n in counts.values()) or 1))
        for name in toolset.names:
            use = uses.setdefault(name, ToolUse(name))
            use.sent += sending.requests
            use.unsure |= sending.hides_tool_calls
            if name in counts:
                use.count = counts[name]
                if sending.dollars_per_token is not None:
                    use.cost = (use.cost or 0) + billed_share * use.count.tokens * sending.dollars_per_token
    return sorted(uses.values(), key=lambda use: (-use.calls, -(use.cost or 0), use.name))
