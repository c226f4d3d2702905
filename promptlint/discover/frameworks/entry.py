"""What a framework's entry is made of. The evaluator and the recognisers are shared by all of them."""

from typing import Literal

from msgspec import Struct

from promptlint.model import Api

Arguments = tuple[str | int, ...]
"""Where to look in a call: keywords, 0-based positions, or paths into an argument such as `config.tools`."""


class Sink(Struct, frozen=True, kw_only=True):
    """A call that sends a request, or makes an agent or a server."""

    calls: tuple[str, ...]
    """How the dotted name of the callee ends."""
    kind: Literal["call", "agent", "server"] = "call"
    api: Api | None = None
    system: Arguments = ()
    user: Arguments = ()
    messages: Arguments = ()
    tools: Arguments = ("tools",)
    more_tools: Arguments = ()
    """Arguments that add tools which we cannot list."""
    model: Arguments = ("model",)
    """`self` is the object whose method is called."""
    tool_choice: Arguments = ("tool_choice",)
    output: Arguments = ()
    """Arguments that ask for structured output."""
    requires: tuple[str, ...] | None = None
    """Keywords that identify the call when its import cannot be traced. None if nothing else does."""


class ToolMaker(Struct, frozen=True, kw_only=True):
    """A decorator or call that makes a tool. A string in the function's position is the tool's name."""

    calls: tuple[str, ...]
    function: Arguments = (0,)
    name: Arguments = ("name",)
    description: Arguments = ("description",)
    schema: Arguments = ()
    """A JSON Schema or a class to use in place of the function's signature."""


class SchemaStyle(Struct, frozen=True, kw_only=True):
    """How a function becomes a description and a schema."""

    description: Literal["whole", "summary"] = "whole"
    """The whole docstring, or what stands before its sections."""
    documented_parameters: Literal["ignored", "fallback", "preferred"] = "ignored"
    """Whether the docstring's words on a parameter become its description, and whether they beat a `Field`'s."""
    annotated_text: bool = False
    """A plain string in `Annotated` is the description."""
    titles: Literal["all", "models", "none"] = "all"
    root_title: str = ""
    """A format for the function's name."""
    closed: bool = False
    """Adds `additionalProperties: false`."""
    inline_references: bool = False
    injected_names: tuple[str, ...] = ()
    """Parameters that the framework fills in itself, besides those whose type says so."""


class Framework(Struct, frozen=True, kw_only=True):
    name: str
    modules: tuple[str, ...] = ()
    """What its imports start with."""
    provider: Literal["anthropic", "openai", "gemini", "bedrock"] | None = None
    serves: bool = False
    """Its tools are served to others."""
    sinks: tuple[Sink, ...] = ()
    makers: tuple[ToolMaker, ...] = ()
    prompt_decorators: tuple[str, ...] = ()
    """Methods of an agent that add a function's result to its system prompt."""
    style: SchemaStyle = SchemaStyle()
