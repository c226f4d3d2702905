"""What reading one file shows, before files are linked. This is what the cache holds."""

from msgspec import Struct

from promptlint.model import Prompt, Request, Role, Span, Tool, Unreadable


class FieldLead(Struct, frozen=True, tag=True):
    """An attribute or key of this name is read into a message, so text stored under it is a prompt."""

    name: str
    role: Role
    owner: str = ""
    """Set for a name too common to trust outside this class and its subclasses."""


class WrapperLead(Struct, frozen=True, tag=True):
    """A function of the project passes these parameters on to a model, so its callers are worth reading."""

    name: str
    parameters: tuple[str, ...]
    path: str
    function: int
    statement: int
    """Offsets of the function and of the statement that passes them on."""
    inner: "WrapperLead | None" = None
    """The wrapper which that statement calls, unless it builds the message or request itself."""

    @property
    def depth(self) -> int:
        return 1 + (self.inner.depth if self.inner else 0)


Lead = FieldLead | WrapperLead


class Attachment(Struct, frozen=True):
    """Added to an agent or server after it was made, as `@agent.tool` does."""

    owner: Span
    tool: Tool | None = None
    prompts: tuple[Span, ...] = ()


class Mount(Struct, frozen=True):
    """A server that offers another's tools under a prefix."""

    server: Span
    prefix: str


class Sightings(Struct, omit_defaults=True):
    prompts: list[Prompt] = []
    tools: list[Tool] = []
    requests: list[Request] = []
    superseded: list[Span] = []
    """Requests that another one covers: a dict that a call spreads, or a wrapper whose callers are known."""
    attachments: list[Attachment] = []
    mounts: list[Mount] = []
    leads: list[Lead] = []
    unreadable: list[Unreadable] = []
    consulted: dict[str, str] = {}
    """It holds for as long as `Files.stamp` gives these answers."""
