"""Frameworks that keep their agents in data files."""

from promptlint.recognize.framework import Sink

AGENT_FORMATS = (
    # CrewAI's agents.yaml.
    Sink(calls=(), kind="agent", system=("backstory", "goal"), requires=("backstory", "goal")),
)
"""A table that has all the keys in `requires` is an agent, and those in `system` hold its system prompt."""
