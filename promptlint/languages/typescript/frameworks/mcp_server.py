"""The official MCP SDK, version 2."""

from msgspec.structs import replace

from promptlint.languages.typescript.framework import DRAFT_2020, Dialect
from promptlint.languages.typescript.frameworks import mcp

FRAMEWORK = replace(mcp.FRAMEWORK, modules=("@modelcontextprotocol/server",), zod4=Dialect(draft=DRAFT_2020))
