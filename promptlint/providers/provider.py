"""What promptlint needs to know about a provider. Each module in `makers/` fills in one `Provider`."""

from collections.abc import Callable
from typing import Literal, Protocol

from msgspec import Struct

from promptlint.model import Api, Count, Json, Request
from promptlint.model.tool import ProviderName
from promptlint.providers.payload import Definition, Payload, RequestWeight

Version = tuple[int, int]


class ModelFacts(Struct, frozen=True):
    """One row of a provider's table of models. docs/counting.md says how far each has been checked."""

    tokenizer: str
    style: str
    """Which of its provider's ways of laying out a request the model has."""
    cache_minimum: int | None = None
    """The shortest prefix that is cached. None if the model has no cache that we know of."""
    preamble: int = 0
    """Hidden tokens that a request with tools pays once, besides any syntax that the renderer writes out."""
    forced_preamble: int = 0
    """The same when a tool call is required."""
    confirmed: bool = True
    """False if some of these facts are carried over from another model, which makes every count an estimate."""
    binds_history: bool = False
    """Thinking blocks are rejected when they are sent back after what came before them has changed."""
    searches_tools: bool = False
    """It supports its provider's `ToolSearch`."""
    refuses_forced_tool: bool = False
    """A `tool_choice` that requires a call is refused."""
    most_strict_tools: int | None = None
    """A request with more strict tools is refused."""
    top_level_marker_refused_on: str | None = None
    """The host that refuses a cache marker on the request as a whole."""
    has_older_cache: bool = False
    """Its cache follows its provider's `older_cache`."""


class WireShape(Struct, frozen=True, kw_only=True):
    """How one API spells a request body and a tool. `shapes.py` reads every API's by these."""

    api: Api | None
    provider: ProviderName | None
    telling_key: str | None = None
    """A key that shows a body to be for this API."""
    model_key: str = "model"
    system_keys: tuple[str, ...] = ()
    messages_key: str = "messages"
    tool_type: str | None = None
    """The `type` of a tool."""
    tool_wrapper: str | None = None
    """The key under which a tool's name, description and schema stand, if not in the tool itself."""
    tool_groups: tuple[str, ...] = ()
    """The keys under which one item of the tool list holds several tools."""
    schema_key: str
    schema_wrapper: str | None = None
    """A further key between `schema_key` and the schema."""
    raw_schema_keys: tuple[str, ...] = ()
    """Keys for a schema that is passed on without being converted."""
    strict_by_default: bool = False
    """It tries strict mode for a tool that does not say."""


class CountTokens(Protocol):
    """Counts in one model's vocabulary."""

    def __call__(self, *texts: str) -> Count:
        """The sum for texts that are tokenized apart."""

    def fixed(self, tokens: int) -> Count:
        """A known number of hidden tokens."""


class RequestRenderer(Struct, frozen=True, kw_only=True):
    """Reproduces the billed counts, though not necessarily the provider's bytes."""

    tool: Callable[[Definition, ModelFacts, CountTokens], Count]
    """What one more tool adds to a request that has tools."""
    request: Callable[[Payload, ModelFacts, Api, CountTokens], RequestWeight]
    tool_block_tokens: int = 6
    """The framing of one tool call or result in the history. No recorded request has any, so it is a round figure."""


class ExplicitMode(Struct, frozen=True, kw_only=True):
    """A setting that turns automatic caching off, so that only marked prefixes are cached."""

    argument: str
    key: str
    value: str


class CachePolicy(Struct, frozen=True, kw_only=True):
    """When a provider caches the start of a request. The defaults describe a provider with no cache."""

    automatic: Literal["never", "best effort", "always"] = "never"
    """Whether it caches without being asked. Prices count only on `always`."""
    step: int = 0
    """Unasked, it keeps every prefix in steps of this many tokens. If zero, it puts one breakpoint at the end."""
    explicit_mode: ExplicitMode | None = None
    most_writes: int | None = None
    """Of more breakpoints than this, only the last are written."""
    late_instructions: tuple[str, ...] = ()
    """The starts of the names of the models that put top-level `instructions` last, and never cache them."""
    left_out: str | None = None
    """A pattern for the names of the models that get no cache discount, although the rest of their family does."""
    marker_names: dict[Api, str] = {}
    """What a cache marker is called in each API that passes one on to this provider."""
    max_markers: int | None = None
    """A request with more is refused."""
    longest_lifetime_first: bool = False
    """A one-hour marker after a five-minute one is refused."""
    refuses_deferred_marker: bool = False
    """A marker on a deferred tool is refused."""
    lifetimes: tuple[int, ...] = (5,)
    """The minutes for which an entry can be kept, the default first."""

    def is_explicit(self, request: Request) -> bool:
        """Whether the request turns automatic caching off."""
        if self.explicit_mode is None:
            return False
        options = request.options.get(self.explicit_mode.argument)
        return isinstance(options, dict) and options.get(self.explicit_mode.key) == self.explicit_mode.value


class ToolLimits(Struct, frozen=True, kw_only=True):
    """The tool definitions that a provider is documented to refuse."""

    name_pattern: str | None = None
    """What a whole name must match, in ASCII."""
    root_union: Literal["allowed", "refused when strict", "refused"] = "allowed"
    """An `anyOf`, `oneOf` or `allOf` at the root of a schema."""
    needs_root_type: bool = False
    """A schema must say `"type": "object"`."""
    arrays_need_items: bool = False
    strict_min_items: int | None = None
    """The largest `minItems` that strict mode takes."""
    strict_refuses: tuple[str, ...] = ()
    """The keywords that strict mode does not take."""
    strict_closes_objects: bool = False
    """Strict mode needs `additionalProperties: false` on every object."""
    strict_requires_all: bool = False
    """Strict mode needs every property to be in `required`."""


class SchemaTraits(Struct, frozen=True, kw_only=True):
    """How a provider reads and bills a tool's schema. The defaults are for a tool that may go to any provider."""

    billed_as_written: bool = False
    """Every keyword is billed, and a `$ref` is not expanded."""
    billed_as_escapes: bool = False
    """A character outside ASCII is billed as its JSON escape."""
    takes_type_lists: bool = False
    """It accepts `"type": ["string", "null"]`."""
    open_by_default: bool = False
    """An object that does not mention `additionalProperties` stays open."""
    hides_constraints: bool = False
    """The model is not shown all of `default`, `minimum`, `maximum` and their like."""


class ToolSearch(Struct, frozen=True, kw_only=True):
    """Loading tools on demand."""

    api: Api
    """The API that has it."""
    how: str
    """Completes "load the rarely used ones on demand with …"."""
    search_tool: dict[str, Json] | None = None
    """The tool that a fix adds to the list. None if no fix defers tools."""


class Provider(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    title: str
    """What messages call the company: `Anthropic`."""
    brand: str
    """What messages call its models: `Claude`."""
    price_id: str | None
    """Its id in genai-prices."""
    default_model: str
    """What is assumed for code that uses its API and names no model."""
    families: dict[str, dict[Version, ModelFacts]]
    name_patterns: tuple[tuple[str | None, str], ...]
    """Pairs of a family and a regex for the start of its models' names, of which the first match wins.

    The groups `major` and `minor` give the version, and `family` the family where that is None.
    """
    shapes: tuple[WireShape, ...]
    """The APIs whose layout the renderer knows. A request through any other is counted as through the first."""
    shares_apis: bool = False
    """Other makers' models are served through these APIs too, so using one does not tell the provider."""
    host_styles: dict[str, str] = {}
    """The hosts that lay out every model's request in one style."""
    renderer: RequestRenderer
    cache: CachePolicy = CachePolicy()
    older_cache: CachePolicy = CachePolicy()
    tool_limits: ToolLimits = ToolLimits()
    schemas: SchemaTraits = SchemaTraits()
    tool_search: ToolSearch | None = None
    has_structured_output: bool = False
    """It can enforce a schema on the reply."""

    @property
    def apis(self) -> list[Api]:
        return [shape.api for shape in self.shapes if shape.api]

    def __repr__(self) -> str:
        # Cache keys are made from this, so it must be the same in every process.
        return f"Provider({self.name!r})"
