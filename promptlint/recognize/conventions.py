"""The parts of a framework's entry that say what it makes of an agent's arguments, and what it adds to them.

Its own wording is not kept here, only its size in o200k tokens. tests/differential holds those to the real thing.
"""

from typing import Literal

from msgspec import Struct

from promptlint.recognize.schema_steps import Step

Arguments = tuple[str | int, ...]
"""Where to look in a call: keywords, 0-based positions, or paths into an argument such as `config.tools` or `0.tools`.

`self` is the object whose method is called, `self*` the `client` in `client.a.b.method()`, and `()` the object that is
itself called.
"""


class OutputStyle(Struct, frozen=True, kw_only=True):
    """How a type becomes the schema of the answer. The first style of a sink whose conditions all hold is taken."""

    when_model: str = ""
    """A regex that is found in the model's name."""
    when_given: tuple[str, str] | None = None
    """A keyword of the call, and its value."""
    when_keyword: str = ""
    """The keyword that gives the type."""
    when_inside: str = ""
    """The class that wraps the type, as in `AsTool(Answer)`."""

    sent_as: Literal["format", "tool", "text", "nothing"] = "format"
    name: str = ""
    """In place of the type's own."""
    finish: tuple[Step, ...] = ()
    """Applied in turn to the schema that pydantic would make."""
    choice: Literal["auto", "any", "named"] = "auto"
    """The tool choice that goes with it."""
    tokens: int = 0
    """The words that the framework puts around it."""
    restated: tuple[Step, ...] | None = None
    """It is also written into a message as indented JSON, after these steps."""


class OwnWords(Struct, frozen=True, kw_only=True):
    """Text that the framework adds."""

    system_tokens: int = 0
    user_tokens: int = 0
    when_model: str = ""
    """A regex that is found in the model's name."""
    when_given: Arguments = ()
    unless_given: Arguments = ()
    repeats: Arguments = ()
    """The arguments that it quotes."""
    unknown: str = ""
    """What else it adds, whose size depends on more than the source."""


class ToolListing(Struct, frozen=True, kw_only=True):
    """The framework writes the tools into its system prompt."""

    form: Literal["signature", "properties", "schema"]
    tokens_each: int
    """The words around each tool."""
    is_all: bool = True
    """It sends no tool definitions besides."""


class Handoffs(Struct, frozen=True, kw_only=True):
    """How the agents that an agent can pass the conversation to become tools."""

    arguments: Arguments
    tool_name: str
    """With `{}` for the other agent's name, each has a tool. Without, one tool takes the name in `parameter`."""
    parameter: str = ""
    description: Arguments = ("description",)
    """In the call that makes the other agent."""
    tool_tokens: int = 0
    """Its words in each tool's description."""
    system_tokens: int = 0
    system_tokens_each: int = 0
    wrapper: str = ""
    """A call that wraps the other agent. The next three are its arguments."""
    wrapped: Arguments = ()
    new_name: Arguments = ()
    new_description: Arguments = ()
    family: tuple[str, str] | None = None
    """A listed agent inherits its parent's model, and can pass to its parent and peers unless these two are set."""


class Run(Struct, frozen=True, kw_only=True):
    """A call that runs an agent on some input."""

    methods: tuple[str, ...]
    """The last name of the callee. With none, any name will do."""
    agent: Arguments = ("self",)
    messages: Arguments = (0,)
    settings: dict[str, Arguments] = {}
    """By keyword of the agent's own call, where a run gives it instead."""


def same_names(*keywords: str) -> dict[str, Arguments]:
    """For settings that go by the same keyword in both calls."""
    return {keyword: (keyword,) for keyword in keywords}
