"""`promptlint simulate`: what a conversation costs under each history strategy."""

import argparse
import sys

from promptlint.cli.options import add_output_format, add_project_options, open_project
from promptlint.cost.conversation import Conversation, simulate
from promptlint.cost.forecast import as_written
from promptlint.cost.request_layout import prompt_cache
from promptlint.cost.scale import Scale
from promptlint.errors import PromptlintError
from promptlint.model import Count, Inventory, Request
from promptlint.output.escape import display_path, to_json
from promptlint.output.progress import progress_bar
from promptlint.output.simulation import Simulation, simulation_json, simulation_lines
from promptlint.output.style import Style
from promptlint.project.project import Project
from promptlint.providers.target import resolve

SIZES = {
    "turns": "turns in the conversation",
    "history": "tokens of history before the first turn",
    "user": "tokens in each user message",
    "reply": "tokens in each reply",
    "tool_calls": "tool calls in each turn; each resends the history",
    "call": "tokens in each tool call",
    "result": "tokens in each tool result",
    "window": "earlier turns that a window keeps",
    "step": "turns that a window drops at once",
    "summary": "tokens in the summary",
}
TTLS = {"5m": 5, "30m": 30, "1h": 60}
MAX_REQUESTS = 100_000
MAX_SIZE = 10**9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="where to look for a request (default: .)")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--request", metavar="NAME", help="a request's name or FILE:LINE (default: the heaviest)")
    source.add_argument("--fixed", type=_size, metavar="N", help="tokens of fixed overhead, instead of a request")
    for name, meaning in SIZES.items():
        default = getattr(Conversation(), name)
        flag = "--" + name.replace("_", "-")
        parser.add_argument(flag, type=_size, default=default, metavar="N", help=f"{meaning} (default: {default})")
    parser.add_argument("--summary-model", metavar="MODEL", help="the model that summarises (default: the same)")
    parser.add_argument("--pause", type=_size, default=0, metavar="MINUTES", help="between turns (default: 0)")
    parser.add_argument("--ttl", choices=TTLS, help="how long the cache lasts (default: the request's or the model's)")
    add_output_format(parser, ("text", "json"))
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    if not 0 < args.turns * (args.tool_calls + 1) <= MAX_REQUESTS:
        raise PromptlintError(f"--turns and --tool-calls must come to between 1 and {MAX_REQUESTS:,} requests")
    if not args.step:
        raise PromptlintError("--step must be at least 1")
    project = open_project(args, args.paths)
    request = None
    if args.fixed is None:
        scale, request = _find_request(project, args.request)
        target, fixed = scale.target(request), scale.request(request).total
        subject: str | None = f"{request.name} ({_place(request)})"
        marked = next((TTLS[marker.ttl] for marker in request.cache_markers if marker.ttl in TTLS), None)
    else:
        scale = Scale(project.config, project.cache, Inventory())
        target, fixed, subject, marked = scale.target_for(), Count(args.fixed), None, None
    price = scale.price(target)
    summariser = resolve(args.summary_model, None, project.settings.models) if args.summary_model else target
    if price and not scale.price(summariser):
        raise PromptlintError(f"--summary-model: no price is known for {args.summary_model}")
    offered = [name for name, minutes in TTLS.items() if minutes in target.cache.lifetimes]
    if args.ttl and args.ttl not in offered:
        raise PromptlintError(f"--ttl: the cache of {target.model} lasts {' or '.join(offered)}")
    conversation = Conversation(
        fixed=fixed.tokens,
        pause=args.pause,
        ttl=TTLS.get(args.ttl) or marked or target.cache.lifetimes[0],
        **{name: getattr(args, name) for name in SIZES},
    )
    simulation = Simulation(
        subject=subject,
        fixed=fixed,
        target=target,
        summariser=summariser,
        priced=price is not None,
        conversation=conversation,
        outcomes=simulate(conversation, price, prompt_cache(target), price and scale.price(summariser)),
        condition=scale.forecast(request).condition if request else "",
        as_written=as_written(scale.layout(request), conversation) if request and request.history else None,
    )
    project.cache.save()
    if args.output_format == "json":
        print(to_json(simulation_json(simulation)))
    else:
        print("\n".join(simulation_lines(simulation, Style(sys.stdout))))
    return 0


def _size(text: str) -> int:
    digits = text.replace(",", "").replace("_", "")
    if not digits.isdecimal() or int(digits) > MAX_SIZE:
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to {MAX_SIZE:,}, not {text!r}")
    return int(digits)


def _place(request: Request) -> str:
    return f"{display_path(request.span.path)}:{request.span.where}"


def _find_request(project: Project, wanted: str | None) -> tuple[Scale, Request]:
    from promptlint.discover.run import discover

    with progress_bar() as progress:
        inventory = discover(project, progress)
    scale = Scale(project.config, project.cache, inventory)
    found = [request for request in inventory.requests if project.reports_on(request.span.path)]
    if not found:
        raise PromptlintError("no request was found; give the size of your prompt and tools with --fixed N")
    found.sort(key=lambda request: -scale.request(request).total.tokens)
    matching = [
        request for request in found if wanted is None or wanted.removeprefix("./") in (request.name, _place(request))
    ]
    if not matching or (wanted and len(matching) > 1):
        known = ", ".join(f"{request.name} ({_place(request)})" for request in (matching or found)[:8])
        problem = "several requests match" if matching else "no request matches"
        raise PromptlintError(f"--request: {problem} `{wanted}`; give the FILE:LINE of one of {known}")
    return scale, matching[0]
