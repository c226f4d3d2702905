"""How long a run-time value in a request stays the same."""

import re
from collections.abc import Sequence

from promptlint.languages.typescript.routes import Step, step_at
from promptlint.languages.typescript.scopes import ASSIGNMENTS, declaration_of
from promptlint.languages.typescript.sites import Site, dotted_of, receiver_of
from promptlint.languages.typescript.syntax import CLASSES, ancestors, child, contains
from promptlint.model import Cause, Lifetime
from promptlint.values.export import UNTIMED, Timing
from promptlint.values.types import ABSENT, Call, Const, Map, Value, constant, known

_CLOCKS = re.compile(r":Date(?:\.now)?|:performance\.now|(?:dayjs|moment):(?:utc)?|luxon:DateTime\.(?:now|utc)")
_RANDOM = re.compile(r":Math\.random|(?:node:)?(?:crypto:|:crypto\.)randomUUID|uuid:v[147]|nanoid:nanoid|ai:generateId")
# What these give of a clock outlasts a cache entry.
_COARSE = (
    *("toDateString", "toLocaleDateString", "toISODate", "getFullYear", "getMonth", "getDate", "getDay", "getHours"),
    *("getUTCFullYear", "getUTCMonth", "getUTCDate", "getTimezoneOffset", "year", "month"),
)
_FINE = ("toISOString", "toISO", "toString", "toUTCString", "toJSON", "toTimeString", "toLocaleTimeString", "getTime")
_SHOWS_MINUTES = ("minute", "second", "timeStyle")
# The length of `2027-01-02T18`.
_COARSE_LENGTH = 13
_MAX_HOPS = 12


def timing_on(route: Sequence[Step], value: Value, is_resent: bool) -> Timing:
    """`is_resent`: the framework sends the request again by itself, with the same values."""
    found = _source_of(value, route)
    if found is None:
        return UNTIMED
    cause, site = found
    lifetime = "process" if cause == "setting" else _pace(site, route)
    return Timing("conversation" if is_resent and lifetime == "call" else lifetime, cause)


def _source_of(value: Value, route: Sequence[Step]) -> tuple[Cause, Site] | None:
    """Only methods are followed. What a function makes of a clock is not known."""
    methods: list[Call] = []
    for _ in range(_MAX_HOPS):
        site = getattr(value, "location", None)
        if not isinstance(site, Site):
            return None
        dotted = dotted_of(value)
        if dotted.startswith(":process.env"):
            return "setting", site
        if isinstance(value, Call) and _RANDOM.fullmatch(dotted):
            return "random", site
        if isinstance(value, Call) and _CLOCKS.fullmatch(dotted):
            cause = None if value.arguments else _clock_cause(methods[::-1])
            return (cause, site) if cause else None
        if _is_loop_item(site, route):
            return "item", site
        methods += [value] if isinstance(value, Call) else []
        owner = receiver_of(value) if isinstance(value, Call) else getattr(value, "owner", None)
        value = owner or ABSENT
    return None


def _is_loop_item(site: Site, route: Sequence[Step]) -> bool:
    return any(
        loop.type == "for_in_statement" and contains(child(loop, "left"), site.node)
        for step in route
        for loop in step.loops
        if step.site.module is site.module
    )


def _clock_cause(methods: list[Call]) -> Cause | None:
    """`methods` are called on the clock, in this order."""
    for method in methods:
        settings, end = known(method.argument(1)), method.argument(1)
        if method.name in _COARSE or (method.name == "split" and constant(method.argument(0)) == "T"):
            is_fine = isinstance(settings, Map) and not settings.entries.keys().isdisjoint(_SHOWS_MINUTES)
            return "clock" if is_fine else "date"
        if method.name in ("slice", "substring") and isinstance(end, Const) and (end.value or 99) <= _COARSE_LENGTH:
            return "date"
        if method.name == "toLocaleString" and isinstance(settings, Map):
            is_fine = settings.entries.keys() <= {"timeZone"} or not settings.entries.keys().isdisjoint(_SHOWS_MINUTES)
            return "clock" if is_fine else "date"
        if method.name in ("format", "toFormat") and (pattern := constant(method.argument(0))):
            return "clock" if re.search("mm|ss|LT|LLL", pattern) else "date"
        if method.name not in (*_FINE, "toLocaleString") or (method.name == "toLocaleString" and end is not ABSENT):
            return None
    return "clock"


def _pace(site: Site, route: Sequence[Step]) -> Lifetime:
    """How often the code there runs, against how often the request is sent."""
    for _ in range(_MAX_HOPS):
        function = step_at(site).function
        if _is_kept(site):
            return "unknown"
        position = next((index for index, step in enumerate(route) if _is_in_same_run(step, site)), None)
        if position is not None:
            between = [loop for step in route[:position] for loop in step.loops]
            between += [loop for loop in route[position].loops if not contains(loop, site.node)]
            if function is None and not any(contains(loop, site.node) for loop in route[position].loops):
                return "process"
            return "conversation" if between else "call"
        if function is None:
            return "unknown" if any(node.type in CLASSES for node in ancestors(site.node)) else "process"
        binding = site.context.bound.get(function)
        if binding is None:
            return "unknown"
        site = binding.caller
    return "unknown"


def _is_in_same_run(step: Step, site: Site) -> bool:
    return step.site.module.path == site.module.path and step.function == step_at(site).function


def _is_kept(site: Site) -> bool:
    """It is stored outside its function, and so may be worked out only once."""
    function = step_at(site).function
    for node in ancestors(site.node):
        target = child(node, "left") if node.type in ASSIGNMENTS and contains(function, node) else None
        if target:
            declaration = declaration_of(site.module, site.module.text(target), target)
            return declaration is None or not contains(function, declaration)
    return False
