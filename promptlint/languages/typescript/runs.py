"""Finds where an agent is run, and on what."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from promptlint.languages.typescript.callers import mentions_of
from promptlint.languages.typescript.evaluator import describe_call
from promptlint.languages.typescript.naming import name_given_by
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import CALLS, FUNCTIONS, child, function_around, holder_of
from promptlint.model import Request
from promptlint.recognize.arguments import first_given, given, place_of
from promptlint.recognize.collector import Collector
from promptlint.recognize.conventions import Run
from promptlint.recognize.framework import Sink
from promptlint.recognize.run_inputs import with_heaviest_input
from promptlint.recognize.turn import Turn
from promptlint.values.types import Call, options

MAX_RUNS = 20


class AgentRun(NamedTuple):
    site: Site
    call: Call
    entry: Run


def runs_of(agent: Site, sink: Sink) -> list[AgentRun]:
    found: dict[Node, AgentRun] = {}
    for use in _uses_of(agent) if sink.runs else ():
        site = use.at(holder_of(holder_of(use.node)))
        for entry in sink.runs if site.node.type in CALLS and len(found) < MAX_RUNS else ():
            if site.module.called(site.node) in entry.methods:
                call = describe_call(site)
                places = (getattr(way, "location", None) for way in options(first_given(call, entry.agent)))
                if any(isinstance(place, Site) and place.node == agent.node for place in places):
                    found[site.node] = AgentRun(site, call, entry)
    return list(found.values())


def _uses_of(made: Site, hops: int = 2) -> Iterator[Site]:
    """The expressions that may have its value: itself, its variable, and the calls of a function that returns it."""
    yield made
    holder = holder_of(made.node)
    if name := name_given_by(made.module, holder):
        for mention in mentions_of(name, made):
            outer = holder_of(mention.node)
            yield mention.at(outer) if child(outer, "property") == mention.node else mention
    elif hops and (holder.type == "return_statement" or holder.type in FUNCTIONS):
        for call in made.evaluator.callers(made.at(function_around(made.node))):
            yield from _uses_of(call, hops - 1)


def with_input(request: Request, runs: list[AgentRun], collector: Collector) -> Request:
    turns: list[Turn] = []

    def read_inputs() -> None:
        for _, call, entry in runs:
            for where, value in list(given(call, entry.messages))[:1]:
                turns.append(Turn(collector, call.location))
                turns[-1].read_input(value, place_of(call, where))

    # The parameters that reach the input must not make the function around the run a wrapper.
    collector.tracker.sent_by(read_inputs)
    return with_heaviest_input(request, turns, None)
