"""`promptlint optimize`: cuts or rewrites a prompt, checked on the user's own tasks."""

import argparse
import math
import sys

from msgspec.structs import replace

from promptlint.cli.address import choose, split_address
from promptlint.cli.options import add_output_format, add_project_options, open_project
from promptlint.cost.prices import price_of
from promptlint.errors import PromptlintError
from promptlint.fix.verify import by_file
from promptlint.fix.write import write_edits
from promptlint.lint.apply_fixes import replace_text
from promptlint.lint.engine import WeighedProject, weigh_project
from promptlint.model import Prompt, Tool
from promptlint.optimize.budget import Budget, OverBudgetError, StoppedError
from promptlint.optimize.client import Client
from promptlint.optimize.runner import TaskRunner
from promptlint.optimize.search import Search
from promptlint.optimize.subject import Subject
from promptlint.optimize.tasks import Task, read_tasks
from promptlint.output.escape import display_path
from promptlint.output.optimization import (
    Ending,
    plan_lines,
    problem_lines,
    render_result,
)
from promptlint.output.patch import diff_lines
from promptlint.output.progress import progress_bar
from promptlint.output.style import Style
from promptlint.providers.anthropic_errors import require_key
from promptlint.providers.target import resolve

MAX_CONCURRENCY = 32
CHOICES_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("address", metavar="PROMPT", help="a prompt or tool, as PATH, PATH:NAME or PATH:LINE")
    parser.add_argument("--tasks", required=True, metavar="FILE", help="JSON Lines or YAML; see docs/optimize.md")
    parser.add_argument(
        "--value", action="append", default=[], metavar="NAME=TEXT", help="fill a placeholder, unless a task does"
    )
    parser.add_argument("--rewrite", action="store_true", help="also ask the model for a concise version")
    acting = parser.add_mutually_exclusive_group()
    acting.add_argument("--apply", action="store_true", help="write the result to the source")
    acting.add_argument("--dry-run", action="store_true", help="show the sections and the estimate, and send nothing")
    parser.add_argument("--max-cost", type=float, default=1.0, metavar="USD", help="the most to spend (default: 1)")
    parser.add_argument("--max-tokens", type=int, default=1024, metavar="N", help="for each reply (default: 1024)")
    parser.add_argument("--concurrency", type=int, default=4, metavar="N", help="calls at a time (default: 4)")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each call (default: 120)")
    add_output_format(parser, ("text", "json"))
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    _refuse_bad_numbers(args)
    tasks = _tasks(args)
    project = open_project(args, [split_address(args.address)[0]])
    with progress_bar() as progress:
        weighed = weigh_project(project, progress)
    subject = Subject(_chosen(weighed, args.address), weighed.scale, args.max_tokens)
    client = _client(subject, weighed, args)

    with progress_bar("Running tasks") as progress:
        search = Search(TaskRunner(subject, client, args.concurrency, progress), tasks, rewrite=args.rewrite)
        if not (search.parts or args.rewrite):
            raise PromptlintError(f"`{subject.item.name}` has no sections or paragraphs to take out; try --rewrite")
        estimate = search.estimate()
        project.cache.save()
        print("\n".join(plan_lines(search, estimate)), file=sys.stderr)
        ending = Ending() if args.dry_run else _search(search)

    if not ending.stopped and search.best != subject.original:
        ending = _edit(weighed, search, write=args.apply)
    style = Style(sys.stdout)
    print(render_result(search, estimate, ending, weighed.scale, args.output_format, style, dry_run=args.dry_run))
    for line in problem_lines(ending):
        print(line, file=sys.stderr)
    return ending.code


def _refuse_bad_numbers(args: argparse.Namespace) -> None:
    if not 0 <= args.max_cost < math.inf:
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
    listed = [f"{display_path(item.span.path)}:{item.span.line} ({item.name})" for item in main or chosen]
    more = f" and {len(listed) - CHOICES_SHOWN} more" if len(listed) > CHOICES_SHOWN else ""
    raise PromptlintError(f"say which one, as PATH:NAME or PATH:LINE: {', '.join(listed[:CHOICES_SHOWN])}{more}")


def _client(subject: Subject, weighed: WeighedProject, args: argparse.Namespace) -> Client:
    model = subject.target.model
    # So that another provider's prompt reaches Anthropic only when that is asked for.
    if subject.target.provider.name != "anthropic":
        raise PromptlintError(f"optimize runs Claude models only, and this is for {model}; name one with --model")
    # Whichever host the code uses, these calls go to Anthropic.
    price = price_of(resolve(model, overrides=weighed.project.settings.models), weighed.project.cache)
    if price is None or not price.at().output:
        raise PromptlintError(f"no price is known for {model}, so --max-cost could not be kept to; see `models.like`")
    return Client(price, Budget(args.max_cost), args.timeout, use_cache=not args.no_cache)


def _search(search: Search) -> Ending:
    require_key("optimize")
    try:
        search.run()
    except KeyboardInterrupt:
        return Ending(stopped="interrupted", code=130)
    except StoppedError as error:
        return Ending(stopped=str(error), code=1 if isinstance(error, OverBudgetError) else 2)
    return Ending()


def _edit(weighed: WeighedProject, search: Search, *, write: bool) -> Ending:
    """The edit is worked out either way, so that the diff is of the source, and a refusal is known early."""
    item = search.subject.item
    diff: list[str] = []
    written: list[str] = []
    try:
        fix = replace_text(weighed, item, search.best, whole=isinstance(item, Prompt) and item.whole is not None)
        edits = by_file([fix])
        diff += diff_lines(weighed.project, edits)
        for path in edits if write else ():
            try:
                write_edits(weighed.project.source(path), edits[path])
            except PromptlintError as error:
                raise PromptlintError(f"{display_path(path)} was left as it is: {error}") from None
            written.append(path)
    except PromptlintError as error:
        return Ending(refusal=str(error), code=2 * write, diff=diff, written=written)
    return Ending(diff=diff, written=written)
