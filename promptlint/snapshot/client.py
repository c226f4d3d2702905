"""Lists a server's tools through the official `mcp` SDK."""

import logging
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TextIO

import anyio
import httpx2
from mcp import Client, MCPError, Tool
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from promptlint.discover.agents.tool_loading import ALWAYS_LOAD
from promptlint.errors import PromptlintError
from promptlint.model import Json
from promptlint.snapshot.launch import Launch

MAX_TOOLS = 10_000
ERROR_TAIL_BYTES = 2**16
KEPT_FIELDS = {"name", "description", "input_schema", "output_schema"}


def ask_server(launch: Launch, timeout: float) -> dict[str, Json]:
    """Its version, instructions and tools. Raises `PromptlintError`, whose message may hold secrets."""
    # The SDK logs what a server sends, and Python prints records that no handler takes.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    logging.getLogger("client").addHandler(logging.NullHandler())
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            return anyio.run(_ask, launch, timeout, errors)
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            reason = f"no answer within {timeout:g} s" if isinstance(cause, TimeoutError) else str(cause) or repr(cause)
            errors.seek(max(errors.seek(0, 2) - ERROR_TAIL_BYTES, 0))
            said = errors.read().strip().rpartition("\n")[2]
            raise PromptlintError(f"{reason}; its last words: {said}" if said else reason) from None


async def _ask(launch: Launch, timeout: float, errors: TextIO) -> dict[str, Json]:
    with anyio.fail_after(timeout):
        async with _connect(launch, errors) as client:
            tools = await _list_tools(client) if client.server_capabilities.tools is not None else []
            version = client.server_info.version if client.server_info else None
            return {"serverVersion": version or None, "serverInstructions": client.instructions, "tools": tools}


async def _list_tools(client: Client) -> list[Json]:
    tools: dict[str, Json] = {}
    cursor: str | None = None
    asked = set()
    # An empty cursor is a cursor too. But some servers end their list with one, and then start again or refuse it.
    while cursor not in asked:
        asked.add(cursor)
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError:
            if cursor != "":
                raise
            break
        tools |= {tool.name: _kept(tool) for tool in page.tools}
        if len(tools) > MAX_TOOLS:
            raise PromptlintError(f"it lists more than the limit of {MAX_TOOLS:,} tools")
        cursor = page.next_cursor
    return list(tools.values())


def _kept(tool: Tool) -> Json:
    kept = tool.model_dump(mode="json", by_alias=True, include=KEPT_FIELDS, exclude_none=True)
    return kept | {"_meta": {ALWAYS_LOAD: True}} if (tool.meta or {}).get(ALWAYS_LOAD) is True else kept


@asynccontextmanager
async def _connect(launch: Launch, errors: TextIO) -> AsyncIterator[Client]:
    if launch.transport == "stdio":
        command, *arguments = launch.command
        server = StdioServerParameters(command=command, args=arguments, env=launch.environment, cwd=launch.folder)
        async with Client(stdio_client(server, errors)) as client:
            yield client
    elif launch.transport == "sse":
        async with Client(sse_client(launch.url, launch.headers), mode="legacy") as client:
            yield client
    else:
        async with (
            httpx2.AsyncClient(headers=launch.headers, timeout=None, event_hooks={"response": [_check_access]}) as http,
            Client(streamable_http_client(launch.url, http_client=http)) as client,
        ):
            yield client


async def _check_access(response: httpx2.Response) -> None:
    if response.status_code in (401, 403) and response.request.method == "POST":
        raise PromptlintError(f"access refused (HTTP {response.status_code}); put a token in its `headers`")
