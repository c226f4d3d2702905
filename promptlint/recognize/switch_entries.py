"""The part of a framework's entry that says how caching and tool search are switched on, to read and to write."""

from typing import Literal

from msgspec import Struct

Place = Literal["tools", "system", "request"]
"""Where a framework puts a marker: after the last tool, after the system text, or after the last message."""

EVERYWHERE: tuple[Place, ...] = ("tools", "system", "request")


class Setting(Struct, frozen=True, kw_only=True):
    """One way to switch something on. It is looked for in the request's call, in its runs, and in its model's call."""

    path: str = ""
    """A keyword, or a way into one such as `model_settings.cache`. With none, it is on unasked."""
    made_by: str = ""
    """The value, or an item of it, has to be a call of this class."""
    calls: tuple[str, ...] = ()
    """It holds only for these of the sink's calls."""
    is_global: bool = False
    """`path` is a name that counts wherever the project sets it."""
    when_model: str = ""
    """A regex that is found in the model's name, if that is known."""


class CacheSetting(Setting, frozen=True, kw_only=True):
    marks: tuple[Place, ...] = EVERYWHERE
    ttl: tuple[str | int, ...] = ("ttl",)
    """Where the value holds a lifetime, unless it is one itself."""
    left_out_by: dict[str, Place] = {}
    """The value's own keywords that, set to false, take a marker away."""
    lists_points: bool = False
    """The value is a list of places, each with a `location`, a `role` or an `index`."""


class DeferSetting(Setting, frozen=True, kw_only=True):
    selection: str = ""
    """The value's keyword that lists the tools, or says `all`. With none, all are deferred."""


class Offer(Struct, frozen=True, kw_only=True):
    """What to write to switch it on. The first that fits the request is taken."""

    argument: str
    code: str
    """`{tools}` stands for the list of the tools' names, and `...` for what the argument holds now."""
    into: Literal["value", "list", "dict"] = "value"
    imports: tuple[tuple[str, str], ...] = ()
    needs: tuple[str, str] | None = None
    calls: tuple[str, ...] = ()
    """It goes into a call with one of these names, the request's or its model's. With none, into the request's."""
    when_class: tuple[str, ...] = ()
    """The model has to be made by one of these, unless it is given by its name."""
    when_model: str = ""
    receivers: tuple[str, ...] = ()
    """The object whose method is called has to be made by one of these."""
    code_for_batch: str = ""
    """In place of `code`, for calls that stand alone."""
    is_for_conversations: bool = False
    """On calls that stand alone, it would write the cache each time and never read it."""
    marks_prefix: bool = True
    """False if it marks only the last message."""


class Switches(Struct, frozen=True, kw_only=True):
    caching: tuple[CacheSetting, ...] = ()
    cache_offers: tuple[Offer, ...] = ()
    deferring: tuple[DeferSetting, ...] = ()
    not_deferring: tuple[Setting, ...] = ()
    """Set to false, one of these overrules `deferring`."""
    defer_offers: tuple[Offer, ...] = ()
