"""Turns a server's entry in an agent's settings into how to reach it, and finds the secrets in that."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Literal
from urllib.parse import parse_qsl, unquote

from msgspec import Struct
from msgspec.structs import replace

from promptlint.discover.agents.servers import Server
from promptlint.discover.agents.settings import strings, table
from promptlint.errors import PromptlintError
from promptlint.model import Json

HIDDEN = "[hidden]"
# Hiding a shorter value would also hit ordinary words.
SHORTEST_SECRET = 6

_VARIABLE = re.compile(r"\$\{(?:(env|input):)?([^}:]+)(?::-([^}]*))?\}")
_BARE_VARIABLE = re.compile(r"\$([A-Za-z_]\w*)")
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth|credential|cookie|bearer|signature|(?<![a-z])pat\b", re.I)
# Twenty or more characters of mixed letters and digits, as keys have and words and versions do not.
_RANDOM = re.compile(r"[\w-]{20,}")
_URL = re.compile(r"\w+://(?:([^/\s]*)@)?[^?\s]*(?:\?(\S*))?")


class Launch(Struct, frozen=True, kw_only=True):
    transport: Literal["stdio", "http", "sse"]
    command: tuple[str, ...] = ()
    folder: str = ""
    environment: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}

    def describe(self) -> Iterator[str]:
        yield f"runs: {shlex.join(self.command)}" if self.command else f"connects to: {self.url}"
        if self.folder:
            yield f"in: {self.folder}"
        yield from (f"with: {name}={value}" for name, value in self.environment.items())
        yield from (f"sends: {name}: {value}" for name, value in self.headers.items())


def launch_of(server: Server) -> Launch:
    """With its variables as written."""
    entry = server.entry
    if commands := strings(entry.get("command")):
        arguments = entry.get("args")
        passed_on = {name: f"${{{name}:-}}" for name in strings(entry.get("env_vars"))}
        launch = Launch(
            transport="stdio",
            command=(*commands, *map(_text, arguments if isinstance(arguments, list) else strings(arguments))),
            folder=_text(entry.get("cwd") or ""),
            environment=passed_on | _texts(entry.get("env")),
        )
    elif urls := strings(entry.get("httpUrl") or entry.get("url")):
        headers = _texts(entry.get("headers")) | _texts(entry.get("http_headers"))
        headers |= {name: f"${{{variable}}}" for name, variable in _texts(entry.get("env_http_headers")).items()}
        if token_variable := entry.get("bearer_token_env_var"):
            headers["Authorization"] = f"Bearer ${{{token_variable}}}"
        kind = entry.get("type") or ("sse" if urls[0].partition("?")[0].rstrip("/").endswith("/sse") else "http")
        if kind not in ("sse", "http", "streamable-http", "streamableHttp"):
            raise PromptlintError(f"the transport `{kind}` is not supported")
        launch = Launch(transport="sse" if kind == "sse" else "http", url=urls[0], headers=headers)
    else:
        raise PromptlintError("it has neither a `command` nor a `url`")
    if server.model.agent == "Gemini CLI":
        return _with_texts(launch, lambda text: _BARE_VARIABLE.sub(r"${\1}", text))
    return launch


def expanded(launch: Launch, base: str) -> Launch:
    """With the values of its variables. Raises `PromptlintError` if one has none."""
    own = {"workspaceFolder": base, "CLAUDE_PROJECT_DIR": base, "userHome": os.path.expanduser("~")}

    def value(match: re.Match[str]) -> str:
        kind, name, default = match.groups()
        if kind == "input":
            raise PromptlintError(f"it needs {match[0]}, which only the editor can ask for")
        found: str | None = own.get(name) or os.environ.get(name) or default
        if found is None and name not in os.environ:
            raise PromptlintError(f"the environment variable {name} is not set")
        return found or ""

    filled = _with_texts(launch, lambda text: _VARIABLE.sub(value, text))
    return replace(filled, folder=os.path.join(base, filled.folder))


def secrets_of(written: Launch, filled: Launch) -> set[str]:
    """Every value that may be a credential."""
    variables = [match[2] for line in written.describe() for match in _VARIABLE.finditer(line)]
    named = [
        *filled.environment.items(),
        *filled.headers.items(),
        *((name, os.environ.get(name, "")) for name in variables),
    ]
    for before, argument in zip(("", *filled.command), filled.command, strict=False):
        named += [(before, argument)] if before.startswith("-") and "=" not in before else []
        named += re.findall(r"([\w-]+)(?:=|: ?)(?!//)(.+)", argument)
    found: set[str] = set()
    for text in (filled.url, *filled.command[1:], *filled.environment.values(), *filled.headers.values()):
        found.update(word for word in _RANDOM.findall(text) if len(re.findall(r"\d[A-Za-z]", word)) > 1)
        for login, query in _URL.findall(text):
            named += [("password", login.rpartition(":")[2]), *parse_qsl(query)]
    for name, value in named:
        if _SECRET_NAME.search(name):
            # The last word is the token in `Bearer TOKEN`.
            found.update([value, unquote(value), *value.split()[-1:]])
    return {secret for secret in found if len(secret) >= SHORTEST_SECRET}


def without(secrets: set[str], value: Json) -> Json:
    """A text, or any JSON, with the secrets hidden."""
    if isinstance(value, str):
        for secret in sorted(secrets, key=len, reverse=True):
            value = value.replace(secret, HIDDEN)
    elif isinstance(value, dict):
        return {key: without(secrets, item) for key, item in value.items()}
    elif isinstance(value, list):
        return [without(secrets, item) for item in value]
    return value


def _with_texts(launch: Launch, change: Callable[[str], str]) -> Launch:
    return replace(
        launch,
        command=tuple(map(change, launch.command)),
        folder=change(launch.folder),
        environment={name: change(value) for name, value in launch.environment.items()},
        url=change(launch.url),
        headers={name: change(value) for name, value in launch.headers.items()},
    )


def _text(value: Json) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _texts(value: Json) -> dict[str, str]:
    return {name: _text(item) for name, item in table(value).items() if item is not None}
