"""The standard library's clocks and random sources, whose results differ on every call."""

from promptlint.values.types import Call, Literal, Unknown, leaves

_SOURCES = (
    *("datetime.datetime.now", "datetime.datetime.utcnow", "datetime.datetime.today"),
    *("time.time", "time.ctime", "time.asctime", "time.strftime", "uuid.uuid1", "uuid.uuid4", "random.", "secrets."),
)
_CLOCK_FIELDS = ("%M", "%S", "%T", "%X", "%c", "%f", "%s", "%R", "%r")
_COARSE_FIELDS = frozenset({"date", "year", "month", "day", "hour", "weekday", "isoweekday", "tzinfo", "tzname"})


def is_clock_or_random(dotted: str) -> bool:
    return dotted.startswith(_SOURCES)


def is_volatile_name(dotted: str) -> bool:
    """`datetime.now().minute` is volatile. `datetime.now().day` is not: it outlasts a cache entry."""
    return is_clock_or_random(dotted) and _COARSE_FIELDS.isdisjoint(dotted.split("."))


def is_volatile_call(call: Call) -> bool:
    callee = call.callee()
    if not isinstance(callee, Unknown) or not is_clock_or_random(callee.dotted):
        return False
    if call.name == "strftime":
        return any(shows_time(leaf.text) for leaf in leaves(call.argument(0, "format")) if isinstance(leaf, Literal))
    return is_volatile_name(callee.dotted)


def shows_time(date_format: str) -> bool:
    """Whether a `strftime` format shows minutes or anything finer."""
    return any(field in date_format for field in _CLOCK_FIELDS)
