"""`promptlint count`: the tokens of a text, a tool list or request bodies."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from promptlint.cli.options import add_output_format, add_project_options, open_project
from promptlint.cost.scale import Scale
from promptlint.errors import PromptlintError, UnreadableError
from promptlint.model import Cost, Count, Inventory, Json
from promptlint.output.escape import for_terminal, to_json
from promptlint.output.money import cost_json, describe_cost
from promptlint.output.table import align
from promptlint.project.source import Source, decode, read_bytes, read_limited
from promptlint.providers.registry import renderer, weigh
from promptlint.providers.target import Target
from promptlint.providers.wire import Body, read_body

JSON_FILES = (".json", ".jsonc")
JSON_LINES = (".jsonl", ".ndjson")


class Input(Struct, frozen=True):
    source: str
    content: Body | str


class Counted(Struct, kw_only=True):
    source: str
    kind: str
    target: Target
    counter: str
    count: Count
    cost: Cost | None
    parts: dict[str, Count] = {}
    tools: list[tuple[str, Count]] = []
    uncounted: tuple[str, ...] = ()
    api_tokens: int | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="text, or any provider's tool list or request body as JSON or JSON Lines; - or none for stdin",
    )
    parser.add_argument("--as-text", action="store_true", help="count the characters as they are, even if JSON")
    parser.add_argument("--api", action="store_true", help="also send the input to Anthropic's count_tokens")
    parser.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="for --api (default: 30)")
    add_output_format(parser, ("text", "json"))
    add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.files and sys.stdin.isatty():
        raise PromptlintError("name a file to count, or pipe text in")
    project = open_project(args)
    scale = Scale(project.config, project.cache, Inventory())
    inputs: list[Input] = []
    results: list[Counted] = []
    for file in args.files or ["-"]:
        try:
            found = list(_read(file, args.as_text))
            results += [_count(each, scale) for each in found]
        except UnreadableError as error:
            raise PromptlintError(f"{file}: {error}") from None
        except RecursionError:
            raise PromptlintError(f"{file}: the JSON is nested too deeply") from None
        inputs += found
    project.cache.save()
    try:
        if args.api:
            _ask_api(inputs, results, args.timeout)
    finally:
        # The offline counts are still worth having when the API fails.
        if args.output_format == "json":
            print(to_json({"version": 1, "counts": [_as_json(each) for each in results]}))
        else:
            print("\n".join(_in_detail(results[0]) if len(results) == 1 else _as_table(results)))
    return 0


def _read(file: str, as_text: bool) -> Iterator[Input]:
    name, suffix = "stdin" if file == "-" else file, os.path.splitext(file)[1].lower()
    data = read_limited(sys.stdin.buffer) if file == "-" else read_bytes(file)
    text = Source(name, decode(name, data)).text
    if as_text or not (suffix in (*JSON_FILES, *JSON_LINES) or text.lstrip().startswith(("{", "["))):
        yield Input(name, text)
        return
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if suffix in JSON_LINES or (len(lines) > 1 and _is_request(lines[0][1])):
        for number, line in lines:
            if (body := read_body(_parse(line, name, number))) is None:
                raise PromptlintError(f"{name}:{number}: not a request body or a tool list")
            yield Input(f"{name}:{number}", body)
        return
    try:
        yield Input(name, read_body(_parse(text, name, 1)) or text)
    except PromptlintError:
        if suffix in JSON_FILES or (file == "-" and text.lstrip("[{ \n\t").startswith('"')):
            raise
        yield Input(name, text)


def _parse(text: str, name: str, first_line: int) -> Json:
    with suppress(ValueError):
        return json.loads(text)
    from promptlint.languages.data.json_values import without_comments

    try:
        return json.loads(without_comments(text))
    except ValueError as error:
        line, reason = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        raise PromptlintError(f"{name}:{line}: not valid JSON ({reason}); --as-text counts it as text") from None


def _is_request(line: str) -> bool:
    try:
        return read_body(json.loads(line)) is not None
    except ValueError:
        return False


def _count(item: Input, scale: Scale) -> Counted:
    body = item.content
    target = scale.target_for() if isinstance(body, str) else scale.target_for(body.model, body.api)
    counter = scale.counter(target)
    result = Counted(source=item.source, kind="text", target=target, counter=counter.name, count=Count(), cost=None)
    if isinstance(body, str):
        result.count = counter(body)
    else:
        weight = weigh(body.payload, target, counter)
        result.kind, result.uncounted = body.kind, body.payload.uncounted
        result.parts = weight.parts if body.kind == "request" else {"preamble": weight.preamble, "tools": weight.tools}
        result.count = sum(result.parts.values(), Count()).or_more(bool(result.uncounted))
        result.tools = [(tool.name, renderer(target).tool(tool, target, counter)) for tool in body.payload.tools]
    result.cost = scale.cost_on(target, result.count.tokens)
    return result


def _ask_api(inputs: list[Input], results: list[Counted], timeout: float) -> None:
    from promptlint.providers.count_api import RemoteCounter

    if not timeout > 0:
        raise PromptlintError("--timeout must be more than 0")
    # Checked for all before any is sent, so that another provider's requests never reach Anthropic.
    for item, result in zip(inputs, results, strict=True):
        if result.target.provider != "anthropic":
            raise PromptlintError(f"{item.source}: --api counts Claude models only, not {result.target.model}")
        if result.kind == "request" and isinstance(item.content, Body) and item.content.api:
            raise PromptlintError(f"{item.source}: --api needs a request body in Anthropic's format")
    remote = RemoteCounter(timeout)
    for item, result in zip(inputs, results, strict=True):
        result.api_tokens = remote.count(item.content, result.target.model)


def _as_json(result: Counted) -> dict[str, Json]:
    return {
        "source": result.source,
        "kind": result.kind,
        **result.count.as_json(),
        "counter": result.counter,
        "model": result.target.model,
        "assumed_model": result.target.assumed,
        "split": {name: count.as_json() for name, count in result.parts.items()},
        "tools": [{"name": name, **count.as_json()} for name, count in result.tools],
        "uncounted": result.uncounted,
        "cost": cost_json(result.cost),
        "api_tokens": result.api_tokens,
    }


def _in_detail(result: Counted) -> Iterator[str]:
    yield for_terminal(f"{result.count} tokens in {result.source}, on {result.target.label} [{result.counter}]")
    if result.api_tokens is not None:
        yield f"{result.api_tokens:,} tokens by Anthropic's API (ours: {result.count.tokens - result.api_tokens:+,})"
    rows = []
    for part, count in result.parts.items():
        if count.tokens:
            rows.append((f"  {part}", str(count)))
        if part == "tools":
            rows += [(f"    {name}", str(each)) for name, each in sorted(result.tools, key=lambda t: -t[1].tokens)]
    yield from align(rows, "<>")
    if result.uncounted:
        yield f"Not counted: {'; '.join(result.uncounted)}."
    yield for_terminal(describe_cost(result.cost) if result.cost else f"No price is known for {result.target.model}.")


def _as_table(results: list[Counted]) -> list[str]:
    def by_api(tokens: int | None) -> str:
        return "" if tokens is None else f"{tokens:,}"

    asked = any(each.api_tokens is not None for each in results)
    rows = [("Source", "Kind", "Model", "Counter", "Tokens", "API" * asked)]
    rows += [(r.source, r.kind, r.target.label, r.counter, str(r.count), by_api(r.api_tokens)) for r in results]
    rows.append(("Total", "", "", "", str(sum((each.count for each in results), Count())), ""))
    return align(rows, "<<<<>>")
