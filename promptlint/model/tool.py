"""A tool definition, in one shape whichever provider, framework or syntax it was written for."""

from typing import Any, Literal

from msgspec import Struct

from promptlint.model.text import Span, Text

Json = Any


def pointer(*steps: str | int) -> str:
    """The JSON Pointer for a path of keys: `pointer("properties", "city")` is `/properties/city`."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def pointer_steps(path: str) -> list[str]:
    """The keys of a JSON Pointer: `/properties/city` gives `["properties", "city"]`."""
    return [step.replace("~1", "/").replace("~0", "~") for step in path.split("/")[1:]]


class Tool(Struct, frozen=True, kw_only=True):
    name: str
    description: Text
    input_schema: dict[str, Json]
    span: Span
    """The whole definition: the dict, the call, the class, or the function with its decorators."""
    name_span: Span | None = None
    """Where the name is written, which is the short place to point at."""
    framework: str | None = None
    """What builds the definition. None if it is written out as data."""
    provider: Literal["anthropic", "openai", "gemini", "bedrock"] | None = None
    """Whose shape it has or whose framework builds it, if that tells."""
    served: bool = False
    """It belongs to an MCP server or catalog, so others send and call it."""
    strict: bool | None = None
    deferred: bool = False
    output_schema: dict[str, Json] | None = None
    """Whether this reaches the model depends on the host, so it is never part of the weight."""
    partial: bool = False
    """Some of the schema is only known at run time and is left out, so the weight is "at least"."""
    estimated: bool = False
    """The schema is rebuilt by rules that may not be those of the code that runs."""
    snapshot: bool = False
    """Recorded from someone else's server: it gets advice, but no fixes."""
    texts: dict[str, Text] = {}
    """Each description inside `input_schema`, by JSON Pointer, with the place of its words."""
    places: dict[str, Span] = {}
    """Each value of `input_schema` that is written out as data, by JSON Pointer ("" is the root).
    What a framework generates has no place."""
    docstring: Text | None = None
    """The whole docstring, if descriptions are taken from one."""

    @property
    def key(self) -> tuple[Span, str]:
        """Identifies the tool: a loop can build several in one place."""
        return self.span, self.name

    @property
    def at_least(self) -> bool:
        return self.partial or bool(self.description.holes) or any(t.holes for t in self.texts.values())
