"""Recognises agents and servers that are the project's own classes, by their names and keywords."""

from promptlint.languages.python.classes import origins
from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.frameworks.home_made import AGNO_AGENT, ANY_AGENT, HOME_MADE
from promptlint.recognize.framework import Sink
from promptlint.values.types import Call


def home_made_agent(call: Call) -> tuple[PythonFramework, Sink] | None:
    keywords = call.keywords.entries.keys()
    is_agent = call.name.lower().endswith(("agent", "assistant")) and keywords & set(ANY_AGENT.system)
    if call.name in ("Agent", "Team") and any(name.startswith(("agno.", "phi.")) for name in origins(call.callee())):
        return HOME_MADE, AGNO_AGENT
    return (HOME_MADE, ANY_AGENT) if is_agent and keywords & {*ANY_AGENT.model, "kernel", "tools"} else None


def may_be_renamed_sink(call: Call) -> bool:
    """A subclass or an alias of a framework's agent or server has another name, but takes the same keywords."""
    has_agent_keywords = not call.keywords.entries.keys().isdisjoint(("tools", "instructions", "system_prompt"))
    return call.name[:1].isupper() and (call.name.endswith(("Agent", "MCP", "Server")) or has_agent_keywords)
