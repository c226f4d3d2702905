"""Adds to each request what the project does with its tool calls. That can rest on any file, so it follows linking."""

from msgspec.structs import replace

from promptlint.languages.project_uses import ProjectUses
from promptlint.model import Inventory, Request


def with_dispatch(inventory: Inventory, uses: ProjectUses) -> Inventory:
    return replace(inventory, requests=tuple(_with_dispatch(request, uses) for request in inventory.requests))


def _with_dispatch(request: Request, uses: ProjectUses) -> Request:
    dispatch = uses.dispatch(request.reply_at) if request.reply_at else None
    if dispatch is None:
        return request
    # With branches for few of the tools, this is more likely special handling than the dispatcher.
    names = {tool.name for tool in request.tools}
    is_partial = dispatch.reads_calls and 2 * len(names.intersection(dispatch.handled)) < len(names)
    return request if is_partial else replace(request, dispatch=dispatch)
