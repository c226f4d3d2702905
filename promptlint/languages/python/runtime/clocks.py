"""Whether a clock is still one after it is formatted or cut, or has become a date."""

import libcst as cst

from promptlint.languages.python.frames import Site
from promptlint.languages.python.runtime import sources
from promptlint.languages.python.runtime.sites import (
    number_of,
    parents_of,
)
from promptlint.values.export import UNTIMED, Timing
from promptlint.values.types import (
    Call,
    constant,
    options,
)


def formatted(clock: Timing, call: Call) -> Timing:
    """What a method makes of a clock."""
    if call.name in sources.COARSE_PARTS and (call.name != "replace" or "minute" in call.keywords.entries):
        return Timing("process", "date")
    if call.name == "isoformat" and constant(call.argument("timespec")) == "hours":
        return Timing("process", "date")
    if call.name in ("split", "partition"):
        return UNTIMED
    if call.name not in sources.FORMATTERS or not (call.arguments or call.keywords.entries):
        return clock
    formats = [constant(option) for option in options(call.argument(0, "format", "fmt"))]
    shown = {sources.shows_time(written) for written in formats if written is not None}
    if shown == {False} and None not in formats:
        return Timing("process", "date")
    return clock if shown == {True} else UNTIMED


def is_shown_coarsely(site: Site) -> bool:
    """For a clock in an f-string, as in `{now:%Y-%m-%d}`."""
    field = next(iter(parents_of(site)), None) if ":" in site.statement.text else None
    if not isinstance(field, cst.FormattedStringExpression) or not field.format_spec:
        return False
    written = "".join([getattr(part, "value", "") for part in field.format_spec])
    return "%" in written and not sources.shows_time(written)


def is_cut_to_date(site: Site) -> bool:
    """As in `now.isoformat()[:10]`."""
    cut = site.node.slice[0].slice if isinstance(site.node, cst.Subscript) else None
    end = number_of(cut.upper, site.frame) if isinstance(cut, cst.Slice) and cut.upper else None
    return end is not None and 0 < end <= sources.COARSE_LENGTH
