"""Bulk for the rules' examples, which have to be heavy to be flagged."""

import json
from textwrap import indent

from promptlint.model import Json


def prose(sentences: int, margin: int = 0) -> str:
    """About 20 tokens a sentence, one to a line."""
    lines = (
        f"Orders from region {number} ship within {number % 5 + 2} working days, unless the customer chose to collect."
        for number in range(1, sentences + 1)
    )
    return indent("\n".join(lines), " " * margin)


def tool(name: str, description: str = "Look up an order.", parameters: int = 1) -> Json:
    """About 20 tokens a parameter."""
    properties = {
        f"filter_{number}": {
            "type": "string",
            "description": f"Keep only the orders whose field {number} has this value",
        }
        for number in range(parameters)
    }
    return {"name": name, "description": description, "input_schema": {"type": "object", "properties": properties}}


def listed(tools: list[Json]) -> str:
    """Valid as both JSON and Python, since the samples hold only strings."""
    return "[\n" + "".join(f"    {json.dumps(definition)},\n" for definition in tools) + "]"


def call(arguments: str, before: str = "", after: str = "") -> str:
    """A Python file that makes one request."""
    return f"""\
import anthropic

{before}

reply = anthropic.Anthropic().messages.create(
    model="claude-sonnet-4-6",
    max_tokens=1024,
    messages=[{{"role": "user", "content": input()}}],
    {arguments},
)
{after}
"""
