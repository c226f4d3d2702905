"""What reading one file shows, before files are linked. This is what the cache holds."""

from collections.abc import Hashable

from msgspec import Struct

from promptlint.model import JsonDump, Piece, Prompt, Request, Role, Span, Text, Tool, Unreadable

# In characters. Less than this, put into a wrapper's longer prompt, is an input rather than a prompt.
OWN_PROMPT = 150
FEW_WORDS = 10


class FieldFollowUp(Struct, frozen=True, tag=True):
    """An attribute or key of this name is read into a message, so text stored under it is a prompt."""

    name: str
    role: Role
    owner: str = ""
    """Set for a name too common to trust outside this class and its subclasses."""

    @property
    def kind(self) -> Hashable:
        return self


class Content(Struct, frozen=True, array_like=True):
    """How much a request holds: characters of fixed text, and tools."""

    system: int = 0
    user: int = 0
    tools: int = 0
    has_schema: bool = False
    opening: int = 0
    """The fixed text of the last message before its first hole."""

    @property
    def has_own_prompt(self) -> bool:
        """The user's message is a prompt that only takes inputs, rather than a few words around a caller's prompt."""
        return self.user > 400 or (self.user > 100 and self.opening > 30)

    def outweighs(self, own: "Content", words: int = 0) -> bool:
        """Whether a wrapper's caller says what to send, and does not just give the wrapper's `own` prompt its input.

        `words` is the length of the text that it passes.
        """
        # A prompt that goes through code which we cannot follow is still sent, though it is not counted.
        if words >= OWN_PROMPT and own.system + own.user < FEW_WORDS:
            return True
        if self.tools > own.tools or self.system - own.system >= max(FEW_WORDS, min(OWN_PROMPT, own.system // 2)):
            return True
        added = self.user - own.user
        # Instructions with a schema for the answer set one task, to which a caller can only give its input.
        sets_the_task = own.has_schema and own.system >= OWN_PROMPT
        return added >= max(FEW_WORDS, own.system + own.user) or (
            added >= max(OWN_PROMPT, own.user // 2) and not sets_the_task
        )

    @classmethod
    def of(cls, request: Request) -> "Content":
        last = [part for message in request.messages[-1:] for text in message.blocks for part in text.parts]
        return cls(
            opening=len(last[0].text) if last and isinstance(last[0], Piece) else 0,
            system=sum(len(text.literal) for text in request.system),
            user=sum(len(text.literal) for message in request.messages for text in message.blocks),
            tools=len(request.tools) + len(request.optional_tools),
            has_schema=request.output_schema is not None,
        )


class WrapperFollowUp(Struct, frozen=True, tag=True):
    """A function of the project passes these parameters on to a model, so its callers are worth reading."""

    name: str
    parameters: tuple[str, ...]
    path: str
    function: int
    statement: int
    """Offsets of the function and of the statement that passes them on."""
    method_of: str
    is_constructor: bool
    may_chain: bool
    """Whether callers that only pass their own parameter on are wrappers in turn."""
    is_sent: bool = False
    """It sends a request, rather than only building a body or a message."""
    own: Content | None = None
    """What it sends whoever calls it. None if it only builds a message."""
    covers: tuple[Span, ...] = ()
    """The requests, in it and in the wrappers below it, that a caller's request takes the place of."""
    inner: "WrapperFollowUp | None" = None
    """The wrapper which that statement calls, unless it builds the message or request itself."""

    @property
    def kind(self) -> Hashable:
        """Follow-ups of one kind find the same calls."""
        is_told_by_name = self.method_of and "_" in self.name.strip("_")
        if self.own is None:
            return self.name, self.parameters, "" if is_told_by_name else self.path
        return self.path, self.function, self.inner and self.inner.kind

    @property
    def depth(self) -> int:
        return 1 + (self.inner.depth if self.inner else 0)


FollowUp = FieldFollowUp | WrapperFollowUp


class Attachment(Struct, frozen=True):
    """Added to an agent or server after it was made, as `@agent.tool` does."""

    owner: Span
    tool: Tool | None = None
    prompts: tuple[Span, ...] = ()
    system: tuple[Text, ...] = ()
    is_optional: bool = False


class Mount(Struct, frozen=True):
    """A server that offers another's tools under a prefix."""

    server: Span
    prefix: str


class FileFacts(Struct, omit_defaults=True):
    prompts: list[Prompt] = []
    tools: list[Tool] = []
    requests: list[Request] = []
    superseded: list[Span] = []
    """Requests that another one covers: a dict that a call spreads, or a wrapper whose callers are known."""
    sent_as_written: list[Span] = []
    """Wrappers' requests that stay although they are superseded, since some caller only gives them its input."""
    guessed_names: list[Span] = []
    """Tools that a request names by the key under which it lists them. That name replaces the one found here."""
    runs: list[Span] = []
    """Where its agents are run."""
    attachments: list[Attachment] = []
    mounts: list[Mount] = []
    json_dumps: list[JsonDump] = []
    follow_ups: list[FollowUp] = []
    unreadable: list[Unreadable] = []
    consulted: dict[str, str] = {}
    """The facts hold for as long as `FileStamps.agree` accepts these answers."""
