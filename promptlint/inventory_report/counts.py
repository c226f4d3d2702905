"""Counts the texts, tool lists and request bodies that `promptlint count` is given."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.errors import PromptlintError, UnreadableError
from promptlint.languages.registry import LANGUAGES
from promptlint.model import Cost, Count, Json
from promptlint.project.source import Source, read_bytes, read_limited
from promptlint.providers.target import Target
from promptlint.providers.wire import Body, read_body

JSON_FILES = (".json", ".jsonc")
JSON_LINES = (".jsonl", ".ndjson")


class Input(Struct, frozen=True):
    source: str
    content: Body | str


class Counted(Struct, kw_only=True):
    source: str
    content: Body | str
    kind: str
    target: Target
    counter: str
    count: Count
    cost: Cost | None
    parts: dict[str, Count] = {}
    tools: list[tuple[str, Count]] = []
    uncounted: tuple[str, ...] = ()
    api_tokens: int | None = None


def count_files(files: Iterable[str], scale: Scale, *, as_text: bool) -> list[Counted]:
    """`-` is standard input. A file of JSON Lines gives one count for each line."""
    counts = []
    for file in files:
        try:
            counts += [_count(item, scale) for item in _read(file, as_text)]
        except UnreadableError as error:
            raise PromptlintError(f"{file}: {error}") from None
        except RecursionError:
            raise PromptlintError(f"{file}: the JSON is nested too deeply") from None
    return counts


def with_api_counts(results: list[Counted], timeout: float) -> Iterator[Counted]:
    """Yields them one by one, so that the caller keeps those that came before a failure."""
    from promptlint.providers.anthropic_count import RemoteCounter

    if not timeout > 0:
        raise PromptlintError("--timeout must be more than 0")
    # Checked for all before any is sent, so that another provider's requests never reach Anthropic.
    for result in results:
        if result.target.provider.name != "anthropic":
            raise PromptlintError(f"{result.source}: --api counts Claude models only, not {result.target.model}")
        if (
            result.kind == "request"
            and isinstance(result.content, Body)
            and result.content.api not in (None, "anthropic")
        ):
            raise PromptlintError(f"{result.source}: --api needs a request body in Anthropic's format")
    remote = RemoteCounter(timeout)
    for result in results:
        yield replace(result, api_tokens=remote.count(result.content, result.target.model))


def _read(file: str, as_text: bool) -> Iterator[Input]:
    name, suffix = "stdin" if file == "-" else file, os.path.splitext(file)[1].lower()
    data = read_limited(sys.stdin.buffer) if file == "-" else read_bytes(file)
    text = Source(name, LANGUAGES.decode(name, data)).text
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
    result = Counted(
        source=item.source, content=body, kind="text", target=target, counter=counter.name, count=Count(), cost=None
    )
    if isinstance(body, str):
        result.count = counter(body)
    else:
        weight = target.weigh_request(body.payload, counter)
        result.kind, result.uncounted = body.kind, body.payload.uncounted
        result.parts = weight.parts if body.kind == "request" else {"preamble": weight.preamble, "tools": weight.tools}
        result.count = sum(result.parts.values(), Count()).or_more(bool(result.uncounted))
        result.tools = [(tool.name, target.weigh_tool(tool, counter)) for tool in body.payload.tools]
    result.cost = scale.cost_on(target, result.count.tokens)
    return result
