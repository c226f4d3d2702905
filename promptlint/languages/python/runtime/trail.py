"""Follows a list that a request sends back to the variables that hold it, noting each cut on the way."""

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.frames import Function, Site
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.runtime.cuts import Cut, cut_by_call, cut_by_slice, keeps_newest
from promptlint.languages.python.runtime.function_uses import UseFinder, caller_of, passed_for, use_at
from promptlint.languages.python.runtime.route import Route
from promptlint.languages.python.runtime.sites import is_inside, last_name, origin_of, statements_with, variable_name
from promptlint.languages.python.runtime.variables import Variable, changes_to, variable_at
from promptlint.languages.python.signatures import bind
from promptlint.languages.python.syntax import node_of
from promptlint.providers.shapes import MESSAGES_KEYS
from promptlint.values.types import known

MAX_DEPTH = 30
MAX_VARIABLES = 24

_COPYING = ("builtins.list", "builtins.tuple", "builtins.reversed", "builtins.enumerate", "copy.copy", "typing.cast")
_CONVERTING = ("copy.deepcopy", "json.dumps", "json.loads")


class Way(NamedTuple):
    """What lies between a variable and the request."""

    cut: Cut | None = None
    aliases: tuple[Variable, ...] = ()
    """The variables nearer to the request that hold the very same list."""
    shares_items: bool = True
    """The messages that are sent are the variable's own, though the list may be a copy."""
    is_sorted: bool = False
    element: int | None = None
    """The list is this one of a tuple's elements."""
    depth: int = 0

    def copied(self, cut: Cut | None = None) -> "Way":
        """A cut that we can read tells more than one that we cannot."""
        cuts = sorted(filter(None, (self.cut, cut)), key=lambda cut: cut.drops == "unknown")
        return self._replace(cut=next(iter(cuts), None), aliases=())

    def rebuilt(self, cut: Cut | None = None) -> "Way":
        return self.copied(cut)._replace(shares_items=False)


DIRECT = Way()


class Trail:
    def __init__(self, route: Route, uses: UseFinder) -> None:
        self._route = route
        self._uses = uses
        self.starts: list[Site] = []
        self.variables: list[tuple[Variable, Way]] = []
        """From the request outwards."""
        self.helpers: list[Statement] = []
        """The project's functions whose results it passes through."""
        self.loops: list[tuple[Site, Way]] = []
        """What the loops that build it go over."""
        self.given: list[tuple[Variable, Way]] = []
        """The parameters whose arguments we cannot see."""
        self._rebound: dict[tuple[str, int, str], Way] = {}

    def follow(self, site: Site, way: Way = DIRECT) -> None:
        if way is DIRECT:
            self.starts.append(site)
        if way.depth < MAX_DEPTH and len(self.variables) < MAX_VARIABLES:
            for inner, onward in self._parts(site, way._replace(depth=way.depth + 1)):
                self.follow(inner, onward)

    def _parts(self, site: Site, way: Way) -> Iterator[tuple[Site, Way]]:
        node, frame = site.node, site.frame
        if variable_name(node):
            yield from self._behind_variable(site, way)
        elif isinstance(node, cst.Await):
            yield Site(frame, node.expression), way
        elif isinstance(node, cst.IfExp):
            yield from ((Site(frame, branch), way) for branch in sorted((node.body, node.orelse), key=_is_uncut))
        elif isinstance(node, cst.BooleanOperation):
            yield from ((Site(frame, side), way) for side in (node.left, node.right))
        elif isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add):
            yield from ((Site(frame, side), way.copied()) for side in (node.left, node.right))
        elif isinstance(node, cst.Tuple) and way.element is not None:
            for element in node.elements[way.element :][:1]:
                yield Site(frame, element.value), way._replace(element=None)
        elif isinstance(node, cst.List | cst.Tuple):
            spread = [element.value for element in node.elements if isinstance(element, cst.StarredElement)]
            yield from ((Site(frame, part), way.copied()) for part in spread)
        elif isinstance(node, cst.Dict):
            # An agent's state, or a template's variables.
            entries = [entry for entry in node.elements if isinstance(entry, cst.DictElement)]
            named = [entry for entry in entries if getattr(entry.key, "raw_value", "") in MESSAGES_KEYS]
            yield from ((Site(frame, entry.value), way) for entry in named or entries)
        elif isinstance(node, cst.ListComp | cst.GeneratorExp):
            self.loops.append((Site(frame, node.for_in.iter), way))
            yield Site(frame, node.for_in.iter), way.copied() if isinstance(node.elt, cst.Name) else way.rebuilt()
        elif isinstance(node, cst.Subscript) and isinstance(cut := node.slice[0].slice, cst.Slice):
            if keeps_newest(cut):
                yield Site(frame, node.value), way.copied(cut_by_slice(site, cut))
        elif isinstance(node, cst.Call):
            yield from self._behind_call(site, node, way)

    def _behind_call(self, site: Site, node: cst.Call, way: Way) -> Iterator[tuple[Site, Way]]:
        site.frame.context.evaluator.renew_budget()
        frame, call = site.frame, describe_call(node, site.frame)
        arguments = [Site(frame, argument.value) for argument in node.args]
        if isinstance(function := known(call.callee()), Function):
            if self.helpers.count(function.statement) < 2:
                self.helpers.append(function.statement)
                yield from ((result, way) for result in results_of(function, site))
        elif last_name(node) in ("copy", "values") and isinstance(node.func, cst.Attribute) and not node.args:
            yield Site(frame, node.func.value), way.copied()
        elif (origin := origin_of(node.func, frame)) in (*_COPYING, *_CONVERTING, "builtins.sorted"):
            onward = way.rebuilt() if origin in _CONVERTING else way.copied()
            onward = onward._replace(is_sorted=way.is_sorted or origin == "builtins.sorted")
            yield from ((argument, onward) for argument in arguments[origin == "typing.cast" :][:1])
        else:
            yield from ((argument, way.rebuilt(cut_by_call(site))) for argument in arguments[:2])

    def _behind_variable(self, site: Site, way: Way) -> Iterator[tuple[Site, Way]]:
        variable = variable_at(site)
        if variable is None:
            return
        if any(variable.key == seen.key for seen, _ in self.variables):
            self._rebound.setdefault(variable.key, way)
            return
        self.variables.append((variable, way))
        same = way._replace(aliases=(*way.aliases, variable))
        if getter := variable.getter:
            yield from ((result, same) for result in results_of(getter, site))
        if variable.is_local or variable.is_parameter:
            for change in changes_to(variable):
                if change.kind == "assign" and change.value:
                    yield change.value, same._replace(element=change.element)
                elif change.kind == "grow" and change.value and change.is_spread:
                    yield change.value, way.copied()
                if change.kind == "grow":
                    yield from self._looped_over(change.site, variable, way)
        if variable.is_parameter:
            passed = self._passed(variable)
            if not passed:
                self.given.append((variable, way))
            # After `messages = messages[-9:]`, the caller's list is only where the parameter's came from.
            onward = self._rebound.get(variable.key, same)
            yield from ((argument, onward) for argument in passed)

    def _looped_over(self, growth: Site, variable: Variable, way: Way) -> Iterator[tuple[Site, Way]]:
        """For `for old in source: copy.append(…)`, the source. A loop that sends the request copies nothing."""
        sending = [step.site.statement for step in self._route.steps]
        for block in growth.statement.ancestors():
            if block is variable.home or any(is_inside(statement, block) for statement in sending):
                return
            if block.keyword == "for" and isinstance(loop := node_of(block), cst.For):
                source = Site(growth.frame.context.at(block), loop.iter)
                self.loops.append((source, way))
                # A loop that can end early may stop at a budget.
                may_stop = Cut("unknown", source) if statements_with("break", block) else None
                yield source, way.rebuilt(may_stop)

    def _passed(self, variable: Variable) -> list[Site]:
        function, position = variable.home, self._route.position_in(variable.home)
        caller = caller_of(variable.site.frame)
        if caller is None and position is not None and position + 1 < len(self._route.steps):
            caller = self._route.steps[position + 1].site
        uses = [use_at(caller, function)] if caller else self._uses.of(function).found[:2]
        name, _, attribute = variable.name.partition(".")
        passed = [passed_for(use, name) for use in uses if use and not attribute]
        return [site for site in passed if site]


def results_of(function: Function, site: Site) -> Iterator[Site]:
    """What the function returns to that call, or to that reading of a property."""
    statement, node = function.statement, site.node
    bound = bind(function, describe_call(node, site.frame)) if isinstance(node, cst.Call) else {}
    context = function.context.binding(statement, bound, site.frame)
    returns = [(inner, node_of(inner)) for inner in statements_with("return", statement) if inner.scope is statement]
    results = [
        Site(context.at(inner), node.value) for inner, node in returns if isinstance(node, cst.Return) and node.value
    ]
    # The first way to a variable is the one that is kept, and an early return of the whole list hides the cut.
    yield from sorted(results, key=lambda result: _is_uncut(result.node))


def _is_uncut(node: cst.CSTNode) -> bool:
    return bool(variable_name(node)) or (isinstance(node, cst.Call) and last_name(node) in ("list", "copy"))
