"""A request in one shape for every provider, and its weight."""

from msgspec import Struct

from promptlint.model import Count, Json, ToolChoice


class Definition(Struct, frozen=True):
    """The parts of a tool that are sent to the model."""

    name: str
    description: str
    schema: dict[str, Json]
    deferred: bool = False
    raw_schema: bool = False
    """Sent as Gemini's `parametersJsonSchema`."""
    response: dict[str, Json] = {}
    """Gemini's `response` schema."""


class PayloadMessage(Struct, frozen=True):
    role: str
    texts: tuple[str, ...] = ()
    """Its text blocks, with the names and arguments of tool calls and the content of results."""
    name: str = ""
    tool_blocks: int = 0
    """How many tool calls and results it holds."""


class Payload(Struct, frozen=True, kw_only=True):
    system: tuple[PayloadMessage, ...] = ()
    messages: tuple[PayloadMessage, ...] = (PayloadMessage("user"),)
    tools: tuple[Definition, ...] = ()
    choice: ToolChoice = ToolChoice()
    options: dict[str, Json] = {}
    """Other arguments, under their own names, such as `thinking`."""
    uncounted: tuple[str, ...] = ()
    """What is billed but cannot be counted offline, such as an image."""

    def option(self, *path: str) -> Json:
        value: Json = self.options
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value


class RequestWeight(Struct, frozen=True, kw_only=True):
    frame: Count = Count()
    """Role markers and the other hidden tokens that a request without tools has too."""
    preamble: Count = Count()
    """Paid once for having any tools."""
    tools: Count = Count()
    system: Count = Count()
    messages: Count = Count()
    """In source, the fixed text of the first turn's messages."""
    output_schema: Count = Count()
    framework: Count = Count()
    """The words and tools that a framework adds by itself."""

    @property
    def total(self) -> Count:
        return self.before_messages + self.messages

    @property
    def before_messages(self) -> Count:
        return self.frame + self.preamble + self.tools + self.system + self.output_schema + self.framework

    @property
    def parts(self) -> dict[str, Count]:
        return {name: getattr(self, name) for name in self.__struct_fields__}
