"""The settings in which a piece of code is read again: once for each caller, or for each turn of a loop."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptlint.languages.typescript.evaluator import describe_call
from promptlint.languages.typescript.sites import Binding, Function, Instance, Site
from promptlint.languages.typescript.syntax import FUNCTIONS, ancestors, callee_of, child, holder_of
from promptlint.values.types import Entry, Parameter, Seq, known, ready

MAX_DEPTH = 4
MAX_TURNS = 300


class Replay(NamedTuple):
    site: Site
    route: tuple[tuple[Site, Site], ...] = ()
    """Each function that is bound, with its call, from the innermost outwards."""

    @property
    def caller(self) -> Site | None:
        return self.route[-1][1] if self.route else None


def replays_of(replay: Replay, parameters: Sequence[Parameter]) -> Iterator[Replay]:
    """For each call of a function that has one of these parameters."""
    if len(replay.route) >= MAX_DEPTH:
        return
    outermost = replay.caller or replay.site
    module = outermost.module
    # Innermost first, since the call of a function that a factory made tells what the factory was given too.
    bound = set(replay.site.context.bound)
    for offset in sorted({parameter.offset for parameter in parameters if parameter.path == module.path}, reverse=True):
        start = module.node_at(offset, offset + 1)
        node = next((node for node in (start, *ancestors(start)) if node.type in FUNCTIONS), None)
        if node is None or node in bound:
            continue
        function = outermost.at(node)
        for call in function.evaluator.callers(function):
            route = (*replay.route, (function, call))
            site = _along(route, replay.site)
            bound.update(site.context.bound)
            yield Replay(site, route)


def _along(route: tuple[tuple[Site, Site], ...], site: Site) -> Site:
    context = site.evaluator.root
    for function, call in reversed(route):
        call = call.within(context)
        callee = callee_of(call.node)
        receiver = known(call.at(callee).part("object"))
        this = receiver if isinstance(receiver, Instance) else None
        if isinstance(made := known(call.at(callee).value()), Function):
            for factory, binding in made.location.context.bound.items():
                if factory.type in FUNCTIONS and factory not in context.bound:
                    context = context.binding(factory, binding)
        context = context.binding(function.node, Binding(describe_call(call).arguments, call, this))
    return site.within(context)


def turns_around(site: Site) -> list[Site]:
    """The site for each item of the nearest loop around it, if that goes through a list which is known."""
    for node in ancestors(site.node):
        taker = holder_of(holder_of(node)) if node.type in FUNCTIONS else node
        if node.type == "for_in_statement":
            listed = site.at(node).part("right")
        elif taker.type == "call_expression" and node != taker and site.module.called(taker) in ("forEach", "map"):
            listed = site.at(child(callee_of(taker), "object")).value()
        else:
            continue
        listed = known(listed)
        items = [item for item in listed.items if not item.spread] if isinstance(listed, Seq) else []
        bindings = [Binding((Entry(ready(item.value), item.location),), site) for item in items[:MAX_TURNS]]
        return [site.within(site.context.binding(node, binding)) for binding in bindings] or [site]
    return [site]
