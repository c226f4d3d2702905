"""What a framework's entry is made of, in any language. A language may subclass `Framework` to add fields."""

from typing import Any, Literal

from msgspec import Struct

from promptlint.model import Api, Json, Role
from promptlint.model.tool import ProviderName
from promptlint.recognize.conventions import Arguments as Arguments
from promptlint.recognize.conventions import Handoffs, OutputStyle, OwnWords, Run, ToolListing
from promptlint.recognize.switch_entries import Switches


class Configuration(Struct, frozen=True):
    """A call takes further arguments from a table."""

    argument: str
    files: dict[str, str] = {}
    """The class attributes that the framework fills from a data file, each with the path that it has by default."""
    part: str = ""
    """An argument that is configured alike, and whose own arguments are part of the request."""


class Starts(Struct, frozen=True):
    """The methods that start a group of such calls, with the values for their placeholders."""

    methods: tuple[str, ...]
    inputs: Arguments
    members: Arguments
    """In the call that makes the group."""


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
    takes_first_tools: bool = False
    """Only the first of `tools` that holds any is sent."""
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
    output_styles: tuple[OutputStyle, ...] = ()
    default_model: str | None = None
    placeholders: bool = False
    """The framework fills `{name}` in the system and user text at run time."""
    templated_by: Arguments = ()
    """Arguments with which it takes its texts for templates."""
    starts: Starts | None = None
    own_words: tuple[OwnWords, ...] = ()
    own_tools: tuple[tuple[str, dict[str, Json]], ...] = ()
    """The name and schema of each tool that the framework always adds."""
    tool_listing: ToolListing | None = None
    handoffs: Handoffs | None = None
    configuration: Configuration | None = None
    runs: tuple[Run, ...] = ()
    holders: tuple[str, ...] = ()
    """Calls whose result is run in place of the agent that they are given, or whose method they are."""
    runs_tools: Literal["none", "functions", "all"] = "none"
    """Which tools the SDK runs by itself, so that the calling code needs no dispatcher for them."""
    has_tool_loop: bool = True
    """As an agent, or if it runs its tools, it calls the model again with their results."""
    memory: Arguments = ()
    """Arguments, of the call or of a run, with which the earlier turns are kept and sent again."""
    remembering: tuple[str, ...] = ()
    """Those of `calls` whose object keeps the earlier turns unasked."""
    sends_instructions: bool = False
    """Its system text goes as the Responses API's top-level `instructions`."""
    switches: Switches = Switches()
    requires: tuple[str, ...] | None = None
    """Keywords that identify the call when its import cannot be traced. None if nothing else does."""

    @property
    def loops_itself(self) -> bool:
        return self.has_tool_loop and (self.kind == "agent" or self.runs_tools == "all")

    @property
    def contents(self) -> Arguments:
        """The arguments that say what is sent."""
        handoffs = self.handoffs.arguments if self.handoffs else ()
        return (*self.system, *self.tools, *self.toolsets, *self.more_tools, *self.model, *self.output, *handoffs)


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
    owner: Arguments = ()
    """Where it names the agent that gets the tool, unless it is that agent's method."""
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
    placeholders: tuple[str, ...] = ()
    """Classes that stand in such a list for the messages in a variable."""
    partial_methods: tuple[str, ...] = ()
    """Methods of a template that fill some of its variables."""
    filling_methods: tuple[str, ...] = ()
    """Methods of a template that give its messages."""

    def role_of(self, name: str) -> Role | None:
        return "system" if name in self.system else "user" if name in self.user else None


class Framework(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    modules: tuple[str, ...] = ()
    """What its imports start with. `name_` stands for all the packages whose names start so."""
    provider: ProviderName | None = None
    serves: bool = False
    """Its tools are served to others."""
    sinks: tuple[Sink, ...] = ()
    makers: tuple[ToolMaker, ...] = ()
    message_calls: MessageCalls = MessageCalls()
    template_makers: tuple[str, ...] = ()
    """Calls that make a template object from a text, which is their first argument or `template=`."""
    library_tools: dict[str, str] = {}
    """By class, the names of the ready-made tools that it ships. Their definitions are not in the project."""
    default_models: dict[str, str] = {}
    """By the name of a model's class, the model that it has if it is given none."""
    model_aliases: dict[str, str | None] = {}
    """Short names that it takes for a model. None for one that leaves the choice to something else."""
    own_format: bool = False
    """Its tools' parameters are written in a format that is not JSON Schema, so schema advice does not apply."""
