"""What a framework's entry is made of. The evaluator and the recognisers are shared by all of them."""

from typing import Any, Literal

from msgspec import Struct

from promptlint.model import Api, Json
from promptlint.recognize.styles import readers, steps
from promptlint.recognize.styles.sections import Dialect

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


class Option(Struct, frozen=True):
    """Where a tool is made with `keyword=value`, these fields of the style change."""

    keyword: str
    value: bool | str
    changes: dict[str, Any]


class SchemaStyle(Struct, frozen=True, kw_only=True):
    """How a function becomes a description and a schema. The defaults are plain pydantic's."""

    reader: readers.Reader = readers.whole
    dialect: Dialect | None = None
    raw_docstring: bool = False
    """It reads `__doc__` as it is, which keeps its indentation before Python 3.13."""
    shows_signature: bool = False
    """The function's signature stands before its docstring."""
    descriptions: tuple[Literal["field", "annotated", "docstring"], ...] = ("field",)
    """Where a parameter's description comes from, the strongest first. `annotated` is a plain string in `Annotated`."""
    placeholder: str = ""
    """A format for the name of a parameter that has no description."""
    annotated_constraints: bool = True
    """Whether it keeps more of a `Field` in a parameter's `Annotated` than the description."""
    field_as_default: Literal["read", "optional", "unread"] = "read"
    """For `x: int = Field(…)`. With the last two, it counts as a default, and so `x` is never required."""
    uses_pydantic: bool = True
    """If not, its own rules for descriptions hold inside classes too, and a class's docstring is not sent."""
    attribute_docstrings: bool = False
    """The string under a field of a dataclass or TypedDict describes it."""
    untyped_as_text: bool = False
    variadics: Literal["dropped", "plain", "collected", "null", "open"] = "dropped"
    """`*args` and `**kwargs`: plain parameters; an optional list and dict; the same, defaulting to null; a list
    and further keys."""
    injected_names: tuple[str, ...] = ()
    injected_types: tuple[str, ...] = ()
    """Annotations, marks in `Annotated` and defaults that show a parameter to be filled in by the framework."""
    injected_endings: tuple[str, ...] = ()
    """Any class whose name ends so, the project's own too, is filled in as well."""
    root_title: str = ""
    """A format for the tool's name."""
    finish: tuple[steps.Step, ...] = ()
    """Applied in turn to the schema that pydantic would make."""
    strict: bool | None = None
    snake_case_names: bool = False
    options: tuple[Option, ...] = ()


class Release(Struct, frozen=True):
    """In versions before this one, these fields of the style differ from the latest."""

    before: str
    changes: dict[str, Any]


class Framework(Struct, frozen=True, kw_only=True, eq=False):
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
    distributions: tuple[str, ...] = ()
    """Its names in a list of requirements. Only needed with `releases`."""
    releases: tuple[Release, ...] = ()
    """Oldest first."""
    versions_by_import: dict[str, str] = {}
    """Modules that only some versions have, with those versions. They overrule the requirements."""
