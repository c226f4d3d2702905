"""Whether a request's messages grow from one call to the next, and what each turn appends and drops."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst
from msgspec.structs import replace

from promptlint.languages.python.frames import Site, is_same, line_location
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime import cuts, graphs
from promptlint.languages.python.runtime.cuts import Cut
from promptlint.languages.python.runtime.function_uses import UseFinder
from promptlint.languages.python.runtime.repeats import embeds, is_system_text, is_user_message
from promptlint.languages.python.runtime.round_trips import saved_system_message
from promptlint.languages.python.runtime.route import Route
from promptlint.languages.python.runtime.sites import (
    SETUP_METHODS,
    blocks_around,
    guards_of,
    is_conditional,
    is_inside,
    last_name,
    loops_around,
    nodes_in,
    number_of,
    origin_of,
    sources_of,
    variable_name,
)
from promptlint.languages.python.runtime.trail import Trail, Way
from promptlint.languages.python.runtime.variables import KEPT_BETWEEN_RUNS, Change, Variable, as_parameter, changes_to
from promptlint.languages.python.syntax import node_of
from promptlint.model import History
from promptlint.values.types import Call, Seq

MAX_HELPER_DEPTH = 2

_UNREAD = -1
_HISTORY_RESULTS = frozenset(from_all_frameworks(lambda framework: framework.history_results))
_BUILTINS = frozenset(dir(sys.modules["builtins"]))


class Kept(NamedTuple):
    """A list that outlives a call and grows."""

    variable: Variable
    way: Way
    changes: list[Change]
    growths: list[Change]
    """Those made between one call and the next."""
    loops: list[Statement]
    """The loops whose turns it outlives. Empty if it outlives its function's calls as well."""

    @property
    def holders(self) -> tuple[Variable, ...]:
        return self.variable, *self.way.aliases


class HistoryReader:
    def __init__(self, route: Route, trail: Trail, uses: UseFinder) -> None:
        self._route = route
        self._trail = trail
        self._uses = uses
        found = filter(None, (self._as_kept(variable, way) for variable, way in trail.variables))
        self.kept = next(reversed(list(found)), None)
        """The one that lives longest, of which any others are copies."""

    def history(self) -> History | None:
        history = self._as_grown()
        if history and len(self._trail.starts) == 1:
            history = replace(history, argument=self._trail.starts[0].span)
        saved = next(filter(None, (saved_system_message(variable) for variable, _ in self._trail.variables)), None)
        return replace(history or History(saved.span, "unknown"), repeats_system=saved.span) if saved else history

    def _as_grown(self) -> History | None:
        kept = self.kept
        if kept is None:
            return self._graph_state()
        found = [*filter(None, (kept.way.cut, *(self._cut_by(change, kept) for change in kept.changes)))]
        # What an `except` drops is a last resort.
        found = [Cut("unknown", cut.location) if _is_fallback(cut) else cut for cut in found]
        cut = min(found, key=lambda cut: ("window", "summary", "steps", "unknown").index(cut.drops), default=None)
        is_given = any(variable.key == kept.variable.key for variable, _ in self._trail.given)
        if cut is None and ((is_given and not kept.loops) or kept.variable.is_held_elsewhere):
            # Whoever owns the list may cut it.
            cut = Cut("unknown", kept.variable.site)
        limits = [_turns_of(loop, kept.variable.site) for loop in kept.loops]
        if cut is None and len(limits) == 1 and limits[0] == _UNREAD:
            cut = Cut("unknown", line_location(kept.loops[0]))
        if (
            cut is None
            and kept.loops
            and kept.loops[-1].keyword == "for"
            and self._is_sent_on_some_turns(kept.loops[-1])
        ):
            cut = Cut("unknown", line_location(kept.loops[-1]))
        each_turn = [growth for growth in kept.growths if self._is_made_each_turn(growth, kept)]
        is_surely_kept = cut is None or cut.drops != "unknown"
        repeated = next((growth for growth in each_turn if is_surely_kept and is_system_text(growth)), None)
        embedding = next((growth for growth in kept.growths if embeds(growth, kept.holders)), None)
        return History(
            line_location(kept.growths[0].site.statement).span,
            drops=cut.drops if cut else "nothing",
            size=cut.size if cut else None,
            kept=cut.kept if cut else None,
            cut=cut.location.span if cut else None,
            max_turns=limits[0] if len(limits) == 1 and limits[0] != _UNREAD else None,
            asks=next((growth.site.span for growth in kept.growths if self._opens_turn(growth)), None),
            is_sent_itself=self._is_sent_itself(kept),
            repeats_system=repeated.site.span if repeated else None,
            embeds_itself=embedding.site.span if embedding else None,
        )

    def _is_sent_itself(self, kept: Kept) -> bool:
        first, way = self._trail.variables[0]
        is_same_list = any(first.key == holder.key for holder in kept.holders)
        return is_same_list and way.depth == 1

    def _opens_turn(self, growth: Change) -> bool:
        statement = growth.site.statement
        position = self._route.position_in(statement.scope)
        if position is None or not is_user_message(growth):
            return False
        sending = self._route.steps[position].site.statement
        return statement.start < sending.start and statement.parent in [*sending.ancestors()]

    def _graph_state(self) -> History | None:
        """A node that sends a list from its graph's state, to which the graph adds what each node returns."""
        repeater = self._route.first_repeater
        states = [(variable, way) for variable, way in self._trail.given if "." in variable.name]
        if not (states and repeater and repeater.kind in ("cycle", "memory") and isinstance(repeater.location, Site)):
            return None
        variable, way = states[0]
        span = line_location(variable.site.statement).span
        if cut := way.cut:
            return History(span, cut.drops, cut.size, cut.kept, cut.location.span)
        return History(span, "nothing" if graphs.never_drops(repeater.location) else "unknown")

    def _is_sent_on_some_turns(self, loop: Statement) -> bool:
        sending = [step.site.statement for step in self._route.steps if is_inside(step.site.statement, loop)]
        return any(is_conditional(statement, loop) for statement in sending)

    def _as_kept(self, variable: Variable, way: Way) -> Kept | None:
        own = changes_to(variable)
        changes = self._with_helpers([*own, *(change for alias in way.aliases for change in changes_to(alias))], way)
        growths = [change for change in changes if change.kind == "grow" or self._takes_result(change)]
        if not growths:
            return None
        fresh = [change for change in own if self._is_fresh(change, variable)]
        if variable.is_local:
            scope: Statement | None = variable.home
        else:
            # What a function on the way starts afresh lives no longer than one of its local variables.
            resets = (change.site.statement for change in fresh if not is_conditional(change.site.statement))
            on_route = (reset.scope for reset in resets if self._route.position_in(reset.scope) is not None)
            scope = next((scope for scope in on_route if scope.keyword == "def"), None)
        if scope is None:
            later = [growth for growth in growths if _is_after_setup(growth.site.statement)]
            return Kept(variable, way, changes, later, []) if later and not _is_undone(later, changes) else None
        position = self._route.position_in(scope)
        reading = variable.site.statement if position is None else self._route.steps[position].site.statement
        loops = _loops_outlived(reading, variable, fresh) if position is not None else []
        if loops:
            growths = [growth for growth in growths if _is_made_within(growth, loops[-1])]
        elif not self._outlives_function(variable, position) or all(
            growth.site.statement.start < reading.start for growth in growths
        ):
            return None
        return Kept(variable, way, changes, growths, loops) if growths and not _is_undone(growths, changes) else None

    def _outlives_function(self, variable: Variable, position: int | None) -> bool:
        """Whether it is a parameter that unseen callers may pass again, or that the function passes to itself."""
        repeaters = self._route.steps[position].repeaters if position is not None else ()
        is_passed_again = variable.is_parameter and any(repeater.kind == "recursion" for repeater in repeaters)
        return is_passed_again or any(variable.key == given.key for given, _ in self._trail.given)

    def _with_helpers(self, changes: list[Change], way: Way, depth: int = 0) -> list[Change]:
        """With what the project's functions do to the list when they are handed it."""
        found = list(changes)
        for change in changes if depth < MAX_HELPER_DEPTH else ():
            inner = as_parameter(change) if change.kind == "hand" else None
            if (
                inner
                and self._route.position_in(inner.home) is None
                and all(inner.key != alias.key for alias in way.aliases)
            ):
                # To rebind its parameter changes nothing for the caller, but to assign to a slice of it does.
                made = [made for made in changes_to(inner) if made.kind != "assign" or _assigns_slice(made)]
                found += self._with_helpers(made, way, depth + 1)
        return found

    def _takes_result(self, change: Change) -> bool:
        """Whether it assigns what a framework's run returns, which is the history and the new turn."""
        if change.kind != "assign" or change.value is None:
            return False
        request = self._route.steps[0].site
        parts = (getattr(node, "raw_value", None) or last_name(node) for node in nodes_in(change.value.node))
        if _HISTORY_RESULTS.isdisjoint(parts):
            return False
        if not is_same(change.site.statement.scope, request.statement.scope):
            return False
        names = [node.value for node in nodes_in(change.value.node) if isinstance(node, cst.Name)]
        made_by = [change.site, *(source for name in names for source in sources_of(name, change.site.frame))]
        return change.site.statement.start >= request.statement.start and any(
            is_same(site.statement, request.statement) for site in made_by
        )

    def _is_fresh(self, change: Change, variable: Variable) -> bool:
        if change.kind == "drop":
            return last_name(change.site.node) == "clear"
        if change.kind != "assign" or change.value is None or self._takes_result(change):
            return False
        trail = Trail(self._route, self._uses)
        trail.follow(change.value, Way(element=change.element))
        return all(found.key != variable.key for found, _ in trail.variables)

    def _cut_by(self, change: Change, kept: Kept) -> Cut | None:
        site = change.site
        if change.kind == "drop":
            return cuts.cut_in_place(site)
        if change.kind == "hand":
            return Cut("unknown", site) if self._may_be_cut_elsewhere(change) else None
        if change.kind != "assign" or change.value is None or self._takes_result(change):
            return None
        if container := cuts.cut_by_container(change.value):
            return container
        if (
            kept.loops
            and site.statement.scope is kept.loops[-1].scope
            and not is_inside(site.statement, kept.loops[-1])
        ):
            return None
        trail = Trail(self._route, self._uses)
        trail.follow(change.value, Way(element=change.element))
        keys = {variable.key for variable in (kept.variable, *kept.way.aliases)}
        target = next(iter(_targets(site.node)), None)
        names = (
            {variable_name(target.value if isinstance(target, cst.Subscript) else target), variable_name(target)}
            if target
            else set()
        )
        back = [
            (variable, way)
            for variable, way in trail.variables
            if variable.key in keys or (variable.name in names and variable.home is site.statement.scope)
        ]
        if not back:
            return _replaced(change)
        variable, way = back[0]
        if (
            variable.key != kept.variable.key
            and any(is_same(site.statement.scope, alias.home) for alias in kept.way.aliases)
            and not _assigns_slice(change)
        ):
            # This only names the list, or cuts it for one request, which the way there has noted.
            return None
        if way.cut:
            cut = cuts.stored(way.cut, site)
            is_summary = cut.drops == "steps" and isinstance(cut.location, Site) and _adds_text(cut.location)
            return cut._replace(drops="summary") if is_summary else cut
        if dropped := _opening_dropped(change.value):
            return cuts.dropping(site, dropped)
        is_filtered = (bool(trail.helpers) and not way.shares_items) or any(
            isinstance(node, cst.CompIf) for node in nodes_in(change.value.node)
        )
        return Cut("unknown", site) if is_filtered else None

    def _may_be_cut_elsewhere(self, change: Change) -> bool:
        """Whether it is handed, just for the effect, to a function that we cannot read."""
        node, statement = change.site.node, change.site.statement
        if not isinstance(node, cst.Call) or not isinstance(node_of(statement), cst.Expr) or as_parameter(change):
            return False
        if any(is_same(statement, step.site.statement) for step in self._route.steps) or isinstance(
            node.func, cst.Attribute
        ):
            return False
        package, _, name = origin_of(node.func, change.site.frame).partition(".")
        return name not in _BUILTINS if package == "builtins" else package not in (*sys.stdlib_module_names, "rich")

    def _is_made_each_turn(self, growth: Change, kept: Kept) -> bool:
        statement = growth.site.statement
        within = kept.loops[-1] if kept.loops and is_inside(statement, kept.loops[-1]) else None
        is_in_turn = within is not None or self._route.position_in(statement.scope) is not None
        names = {holder.name for holder in kept.holders}
        is_guarded = any(variable_name(node) in names for _, test in guards_of(statement) for node in nodes_in(test))
        return is_in_turn and not is_guarded and not is_conditional(statement, within)


def _is_fallback(cut: Cut) -> bool:
    blocks = blocks_around(cut.location.statement) if isinstance(cut.location, Site) else ()
    return any(block.keyword == "except" for block in blocks)


def _loops_outlived(reading: Statement, variable: Variable, fresh: list[Change]) -> list[Statement]:
    """The loops around the reading, from the innermost, that do not start the list afresh on each turn."""
    loops = []
    for loop in loops_around(reading):
        inside = [change.site.statement for change in fresh if is_inside(change.site.statement, loop)]
        is_made_outside = len(inside) < len(fresh) or variable.is_parameter or not fresh
        if not is_made_outside or any(not is_conditional(statement, loop) for statement in inside):
            break
        if loop.keyword == "for" and variable.name.partition(".")[0] in loop.written:
            break
        loops.append(loop)
    return loops


def _is_made_within(growth: Change, loop: Statement) -> bool:
    """In the loop's body, or in a function that it calls."""
    statement, frame = growth.site.statement, growth.site.frame
    if not is_same(statement.scope, loop.scope):
        caller = frame.context.caller
        is_called_here = caller is not None and is_same(caller.statement.scope, loop.scope)
        return is_inside(caller.statement, loop) if caller and is_called_here else _is_after_setup(statement)
    return is_inside(statement, loop)


def _is_after_setup(statement: Statement) -> bool:
    scope = statement.scope
    if scope.keyword == "def":
        return scope.name not in SETUP_METHODS
    return any(store in statement.code for store in KEPT_BETWEEN_RUNS) or bool(loops_around(statement))


def _is_undone(growths: list[Change], changes: list[Change]) -> bool:
    """Whether each message that is added for a call is taken back after it."""
    pops = [
        change
        for change in changes
        if last_name(change.site.node) == "pop"
        and not getattr(change.site.node, "args", True)
        and not is_conditional(change.site.statement)
    ]
    return len(pops) >= len(growths)


def _targets(node: cst.CSTNode) -> Iterator[cst.BaseExpression]:
    if isinstance(node, cst.Assign):
        yield from (part.target for part in node.targets)
    elif isinstance(node, cst.AnnAssign):
        yield node.target


def _assigns_slice(change: Change) -> bool:
    return any(
        isinstance(target, cst.Subscript) and isinstance(target.slice[0].slice, cst.Slice)
        for target in _targets(change.site.node)
    )


def _replaced(change: Change) -> Cut | None:
    """For a history that is given other contents. Only if its size decides that is it a bound."""
    cut = cuts.emptied(change.site)
    return cut._replace(drops="summary", kept=None) if cut and _adds_text(change.site) else cut


def _adds_text(site: Site) -> bool:
    """Whether the statement lists a message that is written at run time, as a summary is."""
    lists = (node for node in nodes_in(node_of(site.statement)) if isinstance(node, cst.List))
    items = [item for listed in lists for item in listed.elements if isinstance(item, cst.Element)]
    return any(
        isinstance(node, cst.FormattedStringExpression | cst.Call)
        or (isinstance(node, cst.DictElement) and any(sources_of(variable_name(node.value), site.frame)))
        for item in items
        for node in nodes_in(item)
    )


def _opening_dropped(value: Site) -> int | None:
    """For `history[4:]` or `history[:1] + history[5:]`, four."""
    slices = [node for node in nodes_in(value.node) if isinstance(node, cst.Slice)]
    start = next((number_of(cut.lower, value.frame) for cut in slices if cut.lower and not cut.upper), None)
    head = next((number_of(cut.upper, value.frame) for cut in slices if cut.upper and not cut.lower), None)
    return start - (head or 0) if start and start > 1 else None


def _turns_of(loop: Statement, site: Site) -> int | None:
    """The loop's bound: None if it has none, and `_UNREAD` if it has one that we cannot read."""
    node, frame = node_of(loop), site.frame.context.at(loop)
    limits: list[cst.BaseExpression] = []
    if isinstance(node, cst.While):
        targets = [part for part in nodes_in(node.test) if isinstance(part, cst.ComparisonTarget)]
        limits = [part.comparator for part in targets if isinstance(part.operator, cst.LessThan | cst.LessThanEqual)]
    elif isinstance(node, cst.For):
        turns = frame.evaluate(node.iter)
        if isinstance(turns, Seq) and turns.is_exact:
            return len(turns.items)
        if isinstance(turns, Call) and turns.name == "range" and isinstance(node.iter, cst.Call):
            limits = [argument.value for argument in node.iter.args[:2][-1:]]
    numbers = [number_of(limit, frame) for limit in limits]
    return min((_UNREAD if number is None else number for number in numbers), default=None)
