"""Names the parts of a request that could not be read."""

from collections.abc import Callable, Sequence

from promptlint.model import Json, Request, Unresolved
from promptlint.output.escape import display_path
from promptlint.text.wording import shorten

NAME_WIDTH = 40
_KINDS = {
    "system": "system text",
    "messages": "messages",
    "input": "input",
    "value": "value",
    "tool": "tool",
    "tools": "tools",
    "output_schema": "output schema",
    "framework": "framework's own",
    "arguments": "arguments",
}
# These usually hide the most fixed tokens, so they are named first when there is no room for all.
_WEIGHTIEST = ("system", "tools", "tool", "output_schema", "framework", "arguments")


def name_unresolved(part: Unresolved, as_code: Callable[[str], str]) -> str:
    return part.name if part.name == Unresolved.VARYING_TEXT else f"{_KINDS[part.what]} {as_code(part.name)}"


def describe_unresolved(part: Unresolved) -> str:
    """For example "tool `weather` (agent.py:5)". It holds the user's text, so escape it."""
    name = name_unresolved(part, lambda code: f"`{shorten(code, NAME_WIDTH)}`")
    return f"{name} ({display_path(part.span.path)}:{part.span.where})"


def weightiest_first(parts: Sequence[Unresolved]) -> list[Unresolved]:
    return sorted(parts, key=lambda part: part.what not in _WEIGHTIEST)


def list_unresolved(parts: Sequence[Unresolved], limit: int | None = None) -> list[str]:
    """Each part in words. Those past the limit are counted in one last entry."""
    described = list(dict.fromkeys(map(describe_unresolved, weightiest_first(parts))))
    if limit is None or len(described) <= limit:
        return described
    return [*described[:limit], f"{len(described) - limit:,} more"]


def unresolved_json(request: Request) -> list[Json]:
    return [
        {"what": part.what, "name": part.name, "path": display_path(part.span.path), **part.span.line_json()}
        for part in request.unresolved
    ]
