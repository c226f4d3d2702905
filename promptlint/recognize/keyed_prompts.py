"""Prompts that show by the keyword or key under which they are handed to something that we do not know."""

from promptlint.recognize.classify import SYSTEM_NAME, USER_NAME
from promptlint.recognize.collector import Collector
from promptlint.recognize.messages import add_content
from promptlint.values.types import Map, options

_LOOSE_SYSTEM_KEYS: tuple[str, ...] = ("system", "instructions", "instruction")
_REQUEST_KEYS = frozenset(["model", "llm", "messages", "tools", "prompt", "user", "max_tokens", "temperature"])


def add_keyed_prompts(collector: Collector, fields: Map, system_keys: tuple[str, ...], is_agent: bool) -> None:
    """`system_keys` also take a system prompt. `is_agent`: what gets the fields is named like an agent."""
    names = fields.entries.keys()
    system = [name for name in names if SYSTEM_NAME.fullmatch(name) or name in system_keys]
    if is_agent or names & _REQUEST_KEYS:
        system = system or [name for name in _LOOSE_SYSTEM_KEYS if name in names][:1]
    user = [name for name in names if USER_NAME.fullmatch(name) or (system and name in ("user", "prompt"))]
    for name in (*system, *user):
        # In a tool's schema, a key like this names a parameter.
        if not any(isinstance(option, Map) for option in options(fields.get(name))):
            add_content(collector, fields.get(name), "system" if name in system else "user", f"passed as {name}")
