"""`promptlint snapshot`: record the tools of the configured MCP servers."""

import argparse
import sys
from importlib.util import find_spec

from promptlint.cli.options import add_project_options, open_project
from promptlint.discover.agents.listing import list_agent_files
from promptlint.discover.agents.loader import Loader
from promptlint.discover.agents.servers import CONFIGS, Server, configured_servers, snapshot_path
from promptlint.errors import PromptlintError
from promptlint.output.escape import display_path
from promptlint.output.snapshot import detail, not_recorded, recorded, server_heading
from promptlint.output.style import Style
from promptlint.project.config import nearest
from promptlint.project.files import Files
from promptlint.project.project import Project
from promptlint.snapshot.launch import expanded, launch_of, secrets_of, without
from promptlint.snapshot.store import save_snapshot


class _NobodyToAskError(Exception):
    pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="SERVER", help="record only these (default: all)")
    parser.add_argument("-y", "--yes", action="store_true", help="start or contact each server without asking")
    parser.add_argument("--timeout", type=float, default=60, metavar="SECONDS", help="for each server (default: 60)")
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.timeout > 0:
        raise PromptlintError("--timeout must be more than zero")
    project = open_project(args)
    files = Files(project)
    loader = Loader(files, list_agent_files(files))
    servers = _chosen(loader, args.names)
    if find_spec("mcp") is None:
        raise PromptlintError('this needs the MCP SDK: pip install "mcp>=2.4,<3"')
    style, failures = Style(sys.stdout), 0
    for server in servers:
        print(server_heading(server.model, style))
        try:
            outcome = _record(server, project, loader.listing.base, args)
        except _NobodyToAskError:
            raise PromptlintError("nobody answered; to start servers without asking, pass --yes") from None
        except PromptlintError as error:
            failures += 1
            outcome = not_recorded(str(error))
        print(detail(outcome), flush=True)
    return int(failures > 0)


def _chosen(loader: Loader, names: list[str]) -> list[Server]:
    """Agents that give a server the same name share its snapshot."""
    servers: dict[str, Server] = {}
    for server in configured_servers(loader):
        servers.setdefault(server.model.name, server)
    for relative in CONFIGS:
        if fault := loader.unreadable.get(loader.path(relative)):
            raise PromptlintError(f"{display_path(fault.span.path)}:{fault.span.where}: {fault.reason}")
    if not servers:
        raise PromptlintError(f"no MCP servers are configured in {', '.join(CONFIGS)}")
    for name in names:
        if name not in servers:
            raise PromptlintError(f"no server is named `{name}`{nearest(name, list(servers))}")
    return [server for name, server in servers.items() if name in names or not names]


def _record(server: Server, project: Project, base: str, args: argparse.Namespace) -> str:
    path = snapshot_path(base, server.model.name)
    if not project.holds(path):
        raise PromptlintError(f"{display_path(path)} leads outside the project")
    written = launch_of(server)
    launch = expanded(written, base)
    secrets = secrets_of(written, launch)
    # Whoever is asked has to see all that would run. Output that may be kept, as CI's is, hides the secrets.
    is_watched = sys.stdout.isatty() and not args.yes
    for line in written.describe():
        print(detail(line if is_watched else without(secrets, line)), flush=True)
    if not (args.yes or _agrees("Start it?" if launch.command else "Connect?")):
        return "skipped"

    from promptlint.snapshot.client import ask_server

    try:
        answer = ask_server(launch, args.timeout)
    except PromptlintError as error:
        raise PromptlintError(without(secrets, str(error))) from None
    save_snapshot(path, server.model.name, without(secrets, answer))
    return recorded(len(answer["tools"]), path)


def _agrees(question: str) -> bool:
    try:
        return input(f"  {question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        raise _NobodyToAskError from None
