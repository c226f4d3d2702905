"""The part of a report that is about coding agents: what each loads, and its MCP servers."""

from msgspec import Struct

from promptlint.cost.agent_context import (
    AgentContext,
    SessionCost,
    agent_contexts,
    agent_target,
    main_agent,
    session_cost,
    weigh_file,
)
from promptlint.lint.engine import Result
from promptlint.model import ConfiguredServer, ContextFile, Count


class ContextEntry(Struct, frozen=True):
    file: ContextFile
    count: Count


class AgentEntry(Struct, frozen=True):
    loaded: AgentContext
    on_demand: Count
    cost: SessionCost | None


class ServerEntry(Struct, frozen=True):
    """The figures are None if the server has no snapshot."""

    server: ConfiguredServer
    tools: int | None = None
    count: Count | None = None
    up_front: Count | None = None
    """What every request holds: only the tools' names, if the agent defers them."""


def context_entries(result: Result) -> list[ContextEntry]:
    """The files in the paths asked about, with what they import and with auto memory, which has no place there."""
    asked, scale = result.project.reports_on, result.scale
    entries = [
        ContextEntry(file, weigh_file(file, scale, main_agent(file)))
        for file in result.inventory.context
        if asked(file.span.path)
        or any(load.imported_by and asked(load.imported_by) for load in file.loads)
        or (file.kind == "memory" and asked(result.project.root + "/"))
    ]
    return sorted(entries, key=lambda entry: (not entry.file.always_loaded, -entry.count.tokens))


def agent_entries(result: Result, files: list[ContextEntry]) -> list[AgentEntry]:
    """All that each agent loads, for the agents that load any of these files."""
    scale, agents = result.scale, {load.agent for entry in files for load in entry.file.loads}
    return [
        AgentEntry(
            loaded,
            sum((weigh_file(file, scale, loaded.agent) for file in loaded.on_demand), Count()),
            session_cost(loaded.total.tokens, loaded.agent, scale),
        )
        for loaded in agent_contexts(result.inventory, scale)
        if loaded.agent in agents
    ]


def server_entries(result: Result) -> list[ServerEntry]:
    servers = [server for server in result.inventory.servers if result.project.reports_on(server.span.path)]
    return [_server(server, result) if server.snapshot else ServerEntry(server) for server in servers]


def _server(server: ConfiguredServer, result: Result) -> ServerEntry:
    scale, target = result.scale, agent_target(server.agent, result.scale)
    taken, up_front = set(server.tools), set(server.up_front)
    tools = [tool for tool in result.inventory.tools if tool.span.path == server.snapshot and tool.name in taken]
    count = sum((scale.tool(tool, target) for tool in tools), Count())
    loaded = sum((scale.tool(tool, target) for tool in tools if tool.name in up_front), Count())
    names = "".join(f"mcp__{server.name}__{tool.name}\n" for tool in tools if tool.name not in up_front)
    # A server's instructions are loaded with the names.
    return ServerEntry(server, len(tools), count, loaded + scale.text(names, target).or_more(server.deferred))
