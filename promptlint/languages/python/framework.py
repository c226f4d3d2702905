"""What a Python framework's entry has, beyond the fields in `recognize.framework`."""

from typing import Any, Literal

from msgspec import Struct, field

from promptlint.languages.python.styles import readers
from promptlint.languages.python.styles.sections import Dialect
from promptlint.languages.triggers import Trigger
from promptlint.recognize import schema_steps as steps
from promptlint.recognize.framework import Arguments, Framework, Sink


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
    title_cure: str = ""
    """Advice on how to be rid of the titles that it generates."""
    strict: bool | None = None
    snake_case_names: bool = False
    options: tuple[Option, ...] = ()


class Release(Struct, frozen=True):
    """In versions before this one, these fields of the style differ from the latest."""

    before: str
    changes: dict[str, Any]


class DescriptionArgument(Struct, frozen=True):
    """The keyword by which its makers take a description to send in place of the docstring."""

    keyword: str = "description"
    since: str = ""
    """A version from which all of them do, if older ones do not."""


class ToolsetMaker(Struct, frozen=True):
    """A call that makes a group of tools, and where it takes their list."""

    call: str
    tools: Arguments


class Chains(Struct, frozen=True, kw_only=True):
    """A model is an object, which gathers its tools, schema and template, and has methods that send them."""

    models: str
    """A regex that is found in the imported names of the models' classes and factories."""
    sink: Sink
    """Reads the request: its messages are at position 0, the object at `llm`, and each setting at its name."""
    run_methods: tuple[str, ...]
    batch_methods: tuple[str, ...] = ()
    """Those that take a list of inputs."""
    input: Arguments = (0,)
    typed_methods: tuple[str, ...] = ()
    """Those of `run_methods` whose first argument is the type of the answer, with the input after it."""
    run_settings: dict[str, Arguments] = {}
    """By name, the settings that a sending call may give."""
    binders: dict[str, dict[str, Arguments]] = {}
    """The methods that return the same model, each with the settings that it gives."""
    joiners: dict[str, tuple[Arguments, ...]] = {}
    """The calls that do what `|` does, each with where its steps are."""
    covers_model: bool = False
    """The model's own call is a sink too, which stands only where no sending call is found."""
    is_told_by_input: bool = False
    """An object that cannot be traced is taken for a model if it is given messages or instructions."""


class FormInput(Struct, frozen=True):
    """Where an input of a web form takes its default: a value, or a position among its options."""

    default: Arguments
    options: Arguments = ()


class PythonFramework(Framework, frozen=True, kw_only=True, eq=False):
    # How its tools are built.
    style: SchemaStyle = SchemaStyle()
    description_argument: DescriptionArgument | None = None
    distributions: tuple[str, ...] = ()
    """Its names in a list of requirements. Only needed where versions differ."""
    releases: tuple[Release, ...] = ()
    """Oldest first."""
    versions_by_import: dict[str, str] = field(default_factory=dict)
    """Modules that only some versions have, with those versions. They overrule the requirements."""

    chains: Chains | None = None
    model_stores: tuple[tuple[str, str], ...] = ()
    """Each a global object and its key, in which the project may set the model of all agents that are given none."""
    prompt_hooks: dict[str, str] = field(default_factory=dict)
    """By an agent's keyword that lists functions, the decorator of those whose result is its system prompt."""

    # The rest are names that count wherever they stand, whether or not they can be traced to its import.
    prompt_decorators: tuple[str, ...] = ()
    """Methods of an agent that add a function's result to its system prompt."""
    system_keys: tuple[str, ...] = ()
    """Keywords and keys that always hold a system prompt."""
    run_methods: tuple[str, ...] = ()
    """Methods of a model or an agent whose first argument is the user's message."""
    runner_classes: tuple[str, ...] = ()
    """Classes whose `run_methods` take the agent first, and the user's message second."""
    user_templates: tuple[str, ...] = ()
    """Template classes whose text is sent as the user's message when they are chained to a model."""
    toolsets: tuple[ToolsetMaker, ...] = ()
    method_lists: tuple[str, ...] = ()
    """Class attributes that list, by name, the methods which become tools."""
    mount_methods: tuple[str, ...] = ()
    """Methods by which a server offers another server's tools under a prefix."""
    description_paths: tuple[str, ...] = ()
    """Where code can overwrite a finished tool's description, besides `tool.description`."""
    tool_results: tuple[str, ...] = ()
    """Calls that take a tool's name only to label its result."""
    schema_classes: tuple[str, ...] = ()
    """Classes whose keywords are those of a JSON Schema."""
    type_enums: tuple[str, ...] = ()
    """Enums whose members are JSON Schema's types in capitals."""
    kept_between_runs: tuple[str, ...] = ()
    """Objects that keep their values while the script is run again for each message."""
    stores: tuple[str, ...] = ()
    """Global objects whose attributes and keys hold whatever any part of the project assigns to them."""
    form_inputs: dict[str, FormInput] = field(default_factory=dict)
    """By package and method. The method may be called on any part of a page."""
    message_converters: tuple[str, ...] = ()
    """Functions that return the messages which they are given, in another form."""
    prompt_prefixers: tuple[str, ...] = ()
    """Functions that return their argument after some text of the framework's."""
    typed_attributes: dict[str, str] = field(default_factory=dict)
    """By generic class, the attribute that holds its type argument, as `deps` does in `RunContext[Deps]`."""
    history_results: tuple[str, ...] = ()
    """Methods and keys of a run's result that give the whole history, with the new turn."""
    rerunning_calls: tuple[str, ...] = ()
    """The full names of the calls that show a script to be run again for each message."""

    triggers: tuple[Trigger, ...] = ()
    """More signs for the byte scan. Sinks, makers, `system_keys`, `method_lists` and chat templates make their own."""
