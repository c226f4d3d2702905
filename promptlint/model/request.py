"""What is sent together, and so what is paid for together."""

from typing import ClassVar, Literal

from msgspec import Struct

from promptlint.model.text import Span, Text
from promptlint.model.tool import Json, ProviderName, Tool

Api = Literal["anthropic", "openai-chat", "openai-responses", "gemini", "bedrock", "litellm"]

# A loop of at most this many turns bounds a history by itself.
FEW_TURNS = 10


class ToolChoice(Struct, frozen=True):
    mode: Literal["auto", "none", "any", "named", "unknown"] = "auto"
    names: tuple[str, ...] = ()
    """The only tools that may be called: the named one, or an allow-list. Empty allows all."""


class Message(Struct, frozen=True):
    """What follows the system text in the first turn. A question asked at run time is a block of one hole."""

    role: Literal["user", "assistant", "system", "tool"]
    blocks: tuple[Text, ...]
    span: Span
    is_history: bool = False
    """It stands for any number of messages that we cannot see, such as earlier turns. Its block is one hole."""


class OutputSchema(Struct, frozen=True, kw_only=True):
    """The shape that the answer must have."""

    name: str
    schema: dict[str, Json]
    span: Span
    description: str = ""
    sent_as: Literal["format", "tool", "text"] = "format"
    """As the API's own response format, as one more tool, or as JSON written into a message."""
    partial: bool = False
    """Some of it is only known at run time and is left out."""


class Additions(Struct, frozen=True, kw_only=True):
    """What a framework sends besides the application's own text and tools."""

    system_tokens: int = 0
    """The size of its own words in the system prompt, in o200k tokens."""
    user_tokens: int = 0
    """The same for the first user message."""
    tool_tokens: int = 0
    """The same for the descriptions of the tools that it makes."""
    tools: tuple[Tool, ...] = ()
    """The tools that it makes, such as one for each handoff."""
    texts: tuple[Text, ...] = ()
    """The application's words that it repeats in its own, such as the descriptions of other agents."""
    tool_listing: Literal["signature", "properties", "schema"] | None = None
    """How it writes each tool into its system prompt, if it does."""
    tokens_per_listed_tool: int = 0
    sends_tools: bool = True
    """False if that listing is all that the model gets of the tools."""


class Unresolved(Struct, frozen=True):
    """A part of a request that could not be read. It makes the count "at least"."""

    what: Literal["system", "messages", "input", "value", "tool", "tools", "output_schema", "framework", "arguments"]
    """An `input` is a whole message, such as the user's question. A `value` fills a hole in known text.
    `tool` is one tool, and `tools` any number of them."""
    name: str
    """The tool's name, or the expression as written."""
    span: Span

    VARYING_TEXT: ClassVar[str] = "text that varies"
    """The name of the hole that a choice among texts leaves, which has no expression of its own."""


class CacheMarker(Struct, frozen=True):
    """A `cache_control`, `cachePoint` or `prompt_cache_breakpoint`. All up to it is the cached prefix."""

    on: Literal["tools", "system", "messages", "request"]
    """`request` is the end of whatever is sent: a top-level marker, or one moved to the last message each turn."""
    index: int
    """Which of `Request.tools`, `Request.system` or `Request.messages` it ends."""
    span: Span
    ttl: str | None = None
    block: int | None = None
    """Which of that message's blocks it ends. None for the last."""
    is_ttl_known: bool = True
    """False if the marker or its `ttl` could not be read. Otherwise no `ttl` means the provider's default."""
    is_optional: bool = False
    """It is sent on some paths only."""
    switch: str | None = None
    """The framework's setting that sends it, or the framework's name if it does so unasked."""


GIVEN = "..."
"""In a switch's code, it stands for what the argument holds now."""


class Switch(Struct, frozen=True, kw_only=True):
    """How to turn a framework's caching or tool search on, for one request."""

    call: Span
    """The call that takes it: the agent's, or that of the agent's model."""
    argument: str
    code: str
    """What to write, as source."""
    code_for_conversation: str | None = None
    """What to write instead, if the request turns out to be sent as a conversation."""
    into: Literal["value", "list", "dict"] = "value"
    """`code` is the argument's whole value, an item of its list, or a `key: value` entry of its dict."""
    imports: tuple[tuple[str, str], ...] = ()
    """What `code` needs, as module and name."""
    needs: tuple[str, str] | None = None
    """The distribution and the first version of it that is known to have the switch."""
    marks_prefix: bool = True
    """False if it marks only the end of a conversation, so that the next one starts cold."""

    @property
    def is_search_tool(self) -> bool:
        """It only adds the search to the list of tools, and each tool says itself whether it is deferred."""
        return self.argument == "tools"

    @property
    def written(self) -> str:
        """As a keyword argument of its own, for advice."""
        opening, closing = {"value": ("", ""), "list": ("[", "]"), "dict": ("{", "}")}[self.into]
        return f"{self.argument}={opening}{self.code}{closing}"


class Repetition(Struct, frozen=True):
    """How often a request is sent."""

    kind: Literal["once", "batch", "conversation", "unknown"] = "unknown"
    """A `batch` is of independent calls, as from a loop over inputs or a web route. A `conversation` grows."""
    span: Span | None = None
    """The loop, route or list of tools that shows it."""


class Dispatch(Struct, frozen=True):
    """What the code does with the model's tool calls, when all of that code could be read."""

    span: Span
    """The dispatcher, or the call whose tool calls nothing reads."""
    reads_calls: bool
    handled: tuple[str, ...] = ()


class History(Struct, frozen=True):
    """A message list that grows between calls and is sent again."""

    span: Span
    """Where it is appended to."""
    drops: Literal["nothing", "window", "steps", "summary", "unknown"] = "nothing"
    """A `window` slides on every turn once it is full. `steps` cuts much at a time, so most turns keep their prefix."""
    size: int | None = None
    """The most messages that a window or a cut in steps lets it hold, if that is known."""
    kept: int | None = None
    """The messages that a cut in steps leaves, if that is known."""
    cut: Span | None = None
    """Where messages are dropped."""
    max_turns: int | None = None
    """The bound of the loop within which it lives, if that is known."""
    asks: Span | None = None
    """Where the user's message is appended, if that surely happens before each turn's first call."""
    argument: Span | None = None
    """Where the request is given its messages."""
    is_sent_itself: bool = False
    """That argument is the very list that grows, and no copy."""
    repeats_system: Span | None = None
    """Where each turn appends the same system text again."""
    embeds_itself: Span | None = None
    """Where each turn appends a message that holds the earlier ones."""
    piles_markers: Span | None = None
    """A cache marker that each turn adds and nothing removes."""

    @property
    def bounded(self) -> bool:
        """There is a window, summary, compaction or small loop bound, or we cannot rule one out."""
        return self.drops != "nothing" or (self.max_turns is not None and self.max_turns <= FEW_TURNS)


class Request(Struct, frozen=True, kw_only=True):
    """A call to a model, an agent that makes such calls, or a server whose tools its clients send."""

    kind: Literal["call", "agent", "server"]
    name: str
    span: Span
    sent_at: Span | None = None
    """The call to the SDK or framework, if `span` is a call to the project's own wrapper of that."""
    callees: tuple[str, ...] = ()
    """The full names that the SDK's method may have, which tell its client's class."""
    api: Api | None = None
    framework: str | None = None
    model: str | None = None
    """As written at the call site."""
    provider: ProviderName | None = None
    """Whose model it is, if only the class of a framework's object for it tells."""
    other_models: tuple[str, ...] = ()
    """What some callers pass in its place."""
    system: tuple[Text, ...] = ()
    """The system blocks or messages that are always sent, composed and in order."""
    messages: tuple[Message, ...] = ()
    """The rest of the first turn, in order."""
    prompts: tuple[Span, ...] = ()
    """The `Prompt`s, by span, that can be part of it."""
    tools: tuple[Tool, ...] = ()
    """The tools that are always sent, in order."""
    optional_tools: tuple[Tool, ...] = ()
    """The tools that are sent on some paths only."""
    more_tools: bool = False
    """It may send further tools that we cannot see, or that the provider hosts."""
    listed_at: dict[str, Span] = {}
    """By tool name, the list element that puts the tool in this request."""
    unordered_tools: Span | None = None
    """The set, or the tasks taken as they complete, that give the tools an order which can change."""
    tool_choice: ToolChoice = ToolChoice()
    cache_markers: tuple[CacheMarker, ...] = ()
    more_markers: bool = False
    """Code or settings that we cannot read may add cache markers."""
    cache_switch: Switch | None = None
    """What would turn its framework's caching on. None if it is on, or if the framework has no switch."""
    defer_switch: Switch | None = None
    """The same for deferring its tools."""
    defers_all: bool = False
    """Its framework defers every tool, those that we cannot see too."""
    run_input: Span | None = None
    """Where an agent is given its input, if it is run in one place only."""
    input_start: int = 0
    """The first of the messages that come from that input. Those before it are given in another argument."""
    has_instructions: bool = False
    """`system[0]` is sent as the Responses API's top-level `instructions`, and not as a message."""
    repetition: Repetition = Repetition()
    structured_output: bool = False
    output_schema: OutputSchema | None = None
    """None if there is none, or if it could not be read."""
    additions: Additions = Additions()
    unresolved: tuple[Unresolved, ...] = ()
    reply_at: Span | None = None
    """The call that gives the reply, if running the tools is left to the code that gets it."""
    dispatch: Dispatch | None = None
    """None when dispatch is dynamic, unresolved or a framework's job."""
    history: History | None = None
    arguments: dict[str, Span] = {}
    """Where the value of each keyword argument (or key of a request body) is written."""
    options: dict[str, Json] = {}
    """The other arguments that affect billing and are known, such as `thinking`."""
    more_arguments: bool = False
    """An unresolved `**kwargs` may add anything."""
