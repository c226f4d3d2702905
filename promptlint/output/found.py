"""What a run found in the paths that were asked about, and what it weighs."""

from msgspec import Struct

from promptlint.cost.agent_context import AgentContext, agent_contexts
from promptlint.lint.engine import Result
from promptlint.model import ConfiguredServer, Count, NotRead, Request


class Summary(Struct, frozen=True, kw_only=True):
    files: int
    prompts: list[Count]
    tools: list[Count]
    requests: list[Request]
    """Heaviest first."""
    context_files: int
    agents: list[AgentContext]
    """Those that always load one of the context files."""
    unmeasured: list[ConfiguredServer]
    not_read: list[NotRead]


def summarize(result: Result) -> Summary:
    inventory, scale, asked = result.inventory, result.scale, result.project.reports_on
    requests = [request for request in inventory.requests if asked(request.span.path)]
    context = {file.span.path for file in inventory.context if asked(file.span.path)}
    agents = agent_contexts(inventory, scale) if context else []
    return Summary(
        files=sum(map(asked, result.project.files)),
        prompts=[scale.prompt(prompt) for prompt in inventory.prompts if asked(prompt.span.path)],
        tools=[scale.tool(tool) for tool in inventory.tools if asked(tool.span.path)],
        requests=sorted(requests, key=lambda request: -scale.request(request).total.tokens),
        context_files=len(context),
        agents=[agent for agent in agents if any(file.span.path in context for file, _ in agent.always)],
        unmeasured=[server for server in inventory.servers if not server.snapshot and asked(server.span.path)],
        not_read=[file for file in inventory.not_read if asked(file.path)],
    )
