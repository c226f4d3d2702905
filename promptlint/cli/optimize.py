"""`promptlint optimize`: cuts or rewrites a prompt, or tries unsafe fixes, checked on the user's own tasks."""

import argparse
import math
import sys
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from promptlint.cli.address import choose, split_address
from promptlint.cli.options import add_output_format, add_project_options, open_project
from promptlint.errors import PromptlintError
from promptlint.fix.verify import by_file
from promptlint.fix.write import write_edits
from promptlint.lint.apply_fixes import replace_text
from promptlint.lint.engine import Result, WeighedProject, lint, weigh_project
from promptlint.model import Edit, Prompt, Request, Tool
from promptlint.optimize.bodies import BodyBuilder
from promptlint.optimize.budget import Budget, OverBudgetError, StoppedError
from promptlint.optimize.client import Client
from promptlint.optimize.fix_check import FixCheck
from promptlint.optimize.routing import choose_route
from promptlint.optimize.runner import TaskRunner
from promptlint.optimize.search import Search
from promptlint.optimize.subject import Subject
from promptlint.optimize.tasks import Task, read_tasks
from promptlint.output import fix_check
from promptlint.output.escape import display_path, to_json
from promptlint.output.optimization import (
    Ending,
    plan_lines,
    problem_lines,
    render_result,
)
from promptlint.output.patch import diff_lines
from promptlint.output.progress import progress_bar
from promptlint.output.style import Style
from promptlint.project.project import Project

MAX_CONCURRENCY = 32
CHOICES_SHOWN = 8
DEFAULT_MAX_COST = 1.0
DEFAULT_MAX_CALLS = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("address", metavar="PROMPT", help="a prompt or tool, as PATH, PATH:NAME or PATH:LINE")
    parser.add_argument("--tasks", required=True, metavar="FILE", help="JSON Lines or YAML; see docs/optimize.md")
    parser.add_argument(
        "--value", action="append", default=[], metavar="NAME=TEXT", help="fill a placeholder, unless a task does"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--rewrite", action="store_true", help="also ask the model for a concise version")
    mode.add_argument("--unsafe-fixes", action="store_true", help="check the request's unsafe fixes, in place of cuts")
    acting = parser.add_mutually_exclusive_group()
    acting.add_argument("--apply", action="store_true", help="write the result to the source")
    acting.add_argument("--dry-run", action="store_true", help="show the sections and the estimate, and send nothing")
    parser.add_argument("--max-cost", type=float, metavar="USD", help="the most to spend (default: 1)")
    parser.add_argument(
        "--max-calls", type=int, metavar="N", help="the most calls (default: 500 for a model with no price)"
    )
    parser.add_argument("--base-url", metavar="URL", help="send the calls to this OpenAI-compatible server")
    parser.add_argument("--api-key-env", metavar="NAME", help="the environment variable that holds that server's key")
    parser.add_argument("--max-tokens", type=int, default=1024, metavar="N", help="for each reply (default: 1024)")
    parser.add_argument("--concurrency", type=int, default=4, metavar="N", help="calls at a time (default: 4)")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each call (default: 120)")
    add_output_format(parser, ("text", "json"))
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    _refuse_bad_numbers(args)
    tasks = _tasks(args)
    project = open_project(args, [split_address(args.address)[0]])
    ending = _check_fixes(project, tasks, args) if args.unsafe_fixes else _cut(project, tasks, args)
    for line in problem_lines(ending):
        print(line, file=sys.stderr)
    return ending.code


def _cut(project: Project, tasks: list[Task], args: argparse.Namespace) -> Ending:
    with progress_bar() as progress:
        weighed = weigh_project(project, progress)
    item = _chosen(weighed, args.address)
    client, builder = _connection(weighed, item, args)
    subject = Subject(item, weighed.scale, builder)

    with progress_bar("Running tasks") as progress:
        search = Search(subject, TaskRunner(subject, client, args.concurrency, progress), tasks, rewrite=args.rewrite)
        if not (search.parts or args.rewrite):
            raise PromptlintError(f"`{subject.item.name}` has no sections or paragraphs to take out; try --rewrite")
        estimate = search.estimate()
        project.cache.save()
        print("\n".join(plan_lines(search, estimate)), file=sys.stderr)
        ending = Ending() if args.dry_run else _carry_out(client, search.run)

    if not ending.stopped and search.best != subject.original:
        ending = _edit(weighed, search, write=args.apply)
    style = Style(sys.stdout)
    print(render_result(search, estimate, ending, weighed.scale, args.output_format, style, dry_run=args.dry_run))
    return ending


def _check_fixes(project: Project, tasks: list[Task], args: argparse.Namespace) -> Ending:
    # A request's prompts and tools may be written in any file.
    with progress_bar() as progress:
        result = lint(open_project(args, [project.root]), progress=progress)
    request = _chosen_request(result, args.address)
    client, builder = _connection(result, request, args)
    check = FixCheck(result, request, builder, tasks)
    estimate, ending = check.estimate(client), Ending()
    result.project.cache.save()
    if check.pending:
        print("\n".join(fix_check.plan_lines(check, estimate, client, builder.notes(request))), file=sys.stderr)
    if check.pending and not args.dry_run:
        with progress_bar("Running tasks") as progress:
            ending = _carry_out(client, lambda: check.run(client, args.concurrency, progress))
    if check.outcome:
        ending = _write(result.project, check.outcome.edits, write=args.apply)
    if args.output_format == "json":
        print(to_json(fix_check.check_json(check, estimate, client, ending)))
    else:
        print("\n".join(fix_check.check_lines(check, client, ending, Style(sys.stdout), dry_run=args.dry_run)))
    return ending


def _refuse_bad_numbers(args: argparse.Namespace) -> None:
    if args.max_calls is not None and args.max_calls < 0:
        raise PromptlintError("--max-calls must be 0 or more")
    if args.max_cost is not None and not 0 <= args.max_cost < math.inf:
        raise PromptlintError("--max-cost must be a number of dollars, 0 or more")
    if not 1 <= args.concurrency <= MAX_CONCURRENCY:
        raise PromptlintError(f"--concurrency must be from 1 to {MAX_CONCURRENCY}")
    if not (args.max_tokens > 0 and 0 < args.timeout < math.inf):
        raise PromptlintError("--max-tokens and --timeout must be more than 0")


def _tasks(args: argparse.Namespace) -> list[Task]:
    if malformed := [assignment for assignment in args.value if "=" not in assignment]:
        raise PromptlintError(f"--value {malformed[0]}: expected NAME=TEXT")
    values = dict(assignment.split("=", 1) for assignment in args.value)
    return [replace(task, values=values | task.values) for task in read_tasks(args.tasks)]


def _chosen(weighed: WeighedProject, address: str) -> Prompt | Tool:
    items: list[Prompt | Tool] = [*weighed.inventory.prompts, *weighed.inventory.tools]
    chosen = choose(items, address)
    main = [item for item in chosen if isinstance(item, Prompt) and item.role == "system" and not item.minor]
    if len(chosen) == 1 or len(main) == 1:
        return (main or chosen)[0]
    raise _which_one(main or chosen)


def _chosen_request(result: Result, address: str) -> Request:
    """The one at the address, else the one that sends what is written there."""
    inventory = result.inventory
    items: list[Request | Prompt | Tool] = [*inventory.requests, *inventory.prompts, *inventory.tools]
    chosen = choose(items, address)
    senders = {id(request): request for item in chosen for request in result.scale.requests_of(item)}
    requests = [item for item in chosen if isinstance(item, Request)] or list(senders.values())
    if not requests:
        raise PromptlintError(f"{address}: no request that sends this was found")
    if len(requests) > 1:
        raise _which_one(requests)
    return requests[0]


def _which_one(items: Sequence[Request | Prompt | Tool]) -> PromptlintError:
    listed = [f"{display_path(item.span.path)}:{item.span.where} ({item.name})" for item in items]
    more = f" and {len(listed) - CHOICES_SHOWN} more" if len(listed) > CHOICES_SHOWN else ""
    return PromptlintError(f"say which one, as PATH:NAME or PATH:LINE: {', '.join(listed[:CHOICES_SHOWN])}{more}")


def _connection(
    weighed: WeighedProject, item: Request | Prompt | Tool, args: argparse.Namespace
) -> tuple[Client, BodyBuilder]:
    target = weighed.scale.target(item)
    request = item if isinstance(item, Request) else next(iter(weighed.scale.requests_of(item)), None)
    route = choose_route(weighed.project, target, request, args.base_url, args.api_key_env, args.timeout)
    if route.price:
        budget = Budget(DEFAULT_MAX_COST if args.max_cost is None else args.max_cost, args.max_calls)
    elif args.max_cost is None:
        budget = Budget(None, DEFAULT_MAX_CALLS if args.max_calls is None else args.max_calls)
    else:
        raise PromptlintError(
            f"no price is known for {target.model}, so --max-cost could not be kept to; use --max-calls"
        )
    return Client(route, budget, use_cache=not args.no_cache), BodyBuilder(route, args.max_tokens)


def _carry_out(client: Client, work: Callable[[], None]) -> Ending:
    client.endpoint.connect()
    try:
        work()
    except KeyboardInterrupt:
        return Ending(stopped="interrupted", code=130)
    except StoppedError as error:
        return Ending(stopped=str(error), code=1 if isinstance(error, OverBudgetError) else 2)
    return Ending()


def _edit(weighed: WeighedProject, search: Search, *, write: bool) -> Ending:
    """The edit is worked out either way, so that the diff is of the source, and a refusal is known early."""
    item = search.subject.item
    try:
        fix = replace_text(weighed, item, search.best, whole=isinstance(item, Prompt) and item.whole is not None)
    except PromptlintError as error:
        return Ending(refusal=str(error), code=2 if write else 0)
    return _write(weighed.project, by_file([fix]), write=write)


def _write(project: Project, edits: dict[str, list[Edit]], *, write: bool) -> Ending:
    diff, written = list(diff_lines(project, edits)), list[str]()
    for path in edits if write else ():
        try:
            write_edits(project.source(path), edits[path])
        except PromptlintError as error:
            return Ending(
                refusal=f"{display_path(path)} was left as it is: {error}", code=2, diff=diff, written=written
            )
        written.append(path)
    return Ending(diff=diff, written=written)
