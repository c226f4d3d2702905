"""What a framework's entry is made of, in any language. A language may subclass `Framework` to add fields."""

from typing import Any, Literal

from msgspec import Struct

from promptlint.model import Api, Json, Role
from promptlint.model.tool import ProviderName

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
    toolsets: Arguments = ()
    """Arguments that list groups of tools, such as servers made in the same process."""
    style_changes: dict[str, Any] | None = None
    """Fields of the style that differ for plain functions listed here."""
    more_tools: Arguments = ()
    """Arguments that add tools which we cannot list."""
    model: Arguments = ("model",)
    """`self` is the object whose method is called."""
    tool_choice: Arguments = ("tool_choice",)
    output: Arguments = ()
    """Arguments that ask for structured output."""
    runs_tools: Literal["none", "functions", "all"] = "none"
    """Which tools the SDK runs by itself, so that the calling code needs no dispatcher for them."""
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
    fixed_schema: dict[str, Json] | None = None
    """What it sends, whatever the function, unless it is given a schema."""
    hidden: Arguments = ()
    """Arguments that name parameters which the model does not see."""
    takes_context: bool = False
    """The function's first parameter is the framework's, whatever its annotation."""
    wraps_owner: bool = False
    """As a method, it turns its object into a tool, and does not add a tool to that object."""


class MessageCalls(Struct, frozen=True, kw_only=True):
    """The last names of the classes and functions that make messages."""

    system: tuple[str, ...] = ()
    user: tuple[str, ...] = ()
    assistant: tuple[str, ...] = ()
    template_methods: tuple[str, ...] = ()
    """Methods of those classes that take a template in place of the text: `SystemClass.method("Hi {name}")`."""
    chat_templates: tuple[str, ...] = ()
    """Classes whose first argument is a list of messages."""
    chat_template_methods: tuple[str, ...] = ()
    """Methods that make one of those from a list of messages."""

    def role_of(self, name: str) -> Role | None:
        return "system" if name in self.system else "user" if name in self.user else None


class Framework(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    modules: tuple[str, ...] = ()
    """What its imports start with."""
    provider: ProviderName | None = None
    serves: bool = False
    """Its tools are served to others."""
    sinks: tuple[Sink, ...] = ()
    makers: tuple[ToolMaker, ...] = ()
    message_calls: MessageCalls = MessageCalls()
    template_makers: tuple[str, ...] = ()
    """Calls that make a template object from a text, which is their first argument or `template=`."""
    own_format: bool = False
    """Its tools' parameters are written in a format that is not JSON Schema, so schema advice does not apply."""
