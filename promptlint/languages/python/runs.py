"""What the rest of the code does with an agent: runs it on some text, changes it, or makes it part of another."""

from typing import NamedTuple

import libcst as cst

from promptlint.languages.python.arguments import describe_call
from promptlint.languages.python.assignments import mutate
from promptlint.languages.python.frames import Frame
from promptlint.languages.python.outline import MUTATORS
from promptlint.languages.python.uses import Uses
from promptlint.model import Request
from promptlint.recognize.arguments import first_given, given, lookup, place_of, with_keywords
from promptlint.recognize.collector import Collector
from promptlint.recognize.conventions import Run
from promptlint.recognize.framework import Sink
from promptlint.recognize.run_inputs import with_heaviest_input
from promptlint.recognize.turn import Turn
from promptlint.values.containers import add
from promptlint.values.tracing import traced
from promptlint.values.types import (
    ABSENT,
    Call,
    Entry,
    Item,
    Location,
    Seq,
    Unknown,
    Value,
    choice,
    items_of,
    known,
    options,
    ready,
    truth,
)

_CONDITIONS = ("if", "elif", "else", "except", "case")


class AgentRun(NamedTuple):
    call: Call
    entry: Run
    node: cst.Call
    frame: Frame


class AgentUses:
    def __init__(self, call: Call, sink: Sink, frame: Frame) -> None:
        self.call = call
        """The agent's own call, with what later code sets on it as further keywords."""
        self.runs: list[AgentRun] = []
        self._sink = sink
        self._frame = frame
        self._uses = Uses(call, frame, sink.holders)
        self._settable = {where for where in sink.contents if isinstance(where, str)}
        parent = None
        # Each argument gets a budget of its own, so that a long way to the prompt does not cost the tools.
        for where in sink.contents:
            frame.context.evaluator.renew_budget()
            lookup(call, where)
        for node, inner in self._uses.nodes():
            if isinstance(node, cst.Call):
                use = describe_call(node, inner)
                self._read_run(use, node, inner)
                self._read_mutation(use, node, inner)
                parent = parent or self._as_parent(use)
            elif isinstance(node, cst.Assign | cst.AugAssign):
                self._read_assignment(node, inner)
        frame.context.evaluator.renew_budget()
        for name in dict.fromkeys(name for run in self.runs for name in run.entry.settings):
            self._take_from_runs(name)
        if parent:
            self._join_family(parent)

    @property
    def is_local(self) -> bool:
        """Whether it is only run by the function that makes it."""
        scope = self._frame.statement.scope
        return scope.keyword == "def" and all(run.frame.statement.scope is scope for run in self.runs)

    def _read_run(self, call: Call, node: cst.Call, frame: Frame) -> None:
        for entry in self._sink.runs:
            if (not entry.methods or call.name in entry.methods) and self._uses.is_it(first_given(call, entry.agent)):
                self.runs.append(AgentRun(call, entry, node, frame))
                return

    def _read_assignment(self, node: cst.Assign | cst.AugAssign, frame: Frame) -> None:
        target = node.targets[0].target if isinstance(node, cst.Assign) else node.target
        if name := self._attribute(target, frame):
            location, value = frame.location(node.value), frame.naming(node, name).evaluate(node.value)
            is_added = isinstance(node, cst.AugAssign)
            self._change(name, add(self._now(name), value, location) if is_added else value, location, frame)

    def _read_mutation(self, call: Call, node: cst.Call, frame: Frame) -> None:
        is_mutator = call.name in MUTATORS and isinstance(node.func, cst.Attribute)
        if is_mutator and isinstance(node.func, cst.Attribute) and (name := self._attribute(node.func.value, frame)):
            self._change(name, mutate(self._now(name), call), call.location, frame)

    def _attribute(self, node: cst.BaseExpression, frame: Frame) -> str | None:
        """The name of the agent's attribute that the node is, if that is part of the request."""
        if isinstance(node, cst.Attribute) and node.attr.value in self._settable:
            return node.attr.value if self._uses.is_it(frame.evaluate(node.value)) else None
        return None

    def _now(self, name: str) -> Value:
        value = self.call.argument(name)
        return Seq((), self.call.location) if value is ABSENT else value

    def _change(self, name: str, value: Value, location: Location, frame: Frame) -> None:
        own, statement = self._frame.statement, frame.statement
        blocks = set(statement.ancestors()) - set(own.ancestors())
        if any(block.keyword in (*_CONDITIONS, "def") and "__name__" not in block.code for block in blocks):
            value = choice((self.call.argument(name), value))
        self._set(name, value, location)

    def _set(self, name: str, value: Value, location: Location) -> None:
        self.call = with_keywords(self.call, {name: Entry(ready(value), location)})

    def _take_from_runs(self, name: str) -> None:
        entries = [
            Entry(ready(value), place_of(run.call, where))
            for run in self.runs
            for where, value in given(run.call, run.entry.settings.get(name, ()))
            # A path into an argument that we cannot see seldom leads anywhere.
            if "." not in str(where) or value not in options(lookup(run.call, str(where).partition(".")[0]))
        ]
        if not entries:
            return
        value = entries[0].value()
        if name in self._sink.system and self.call.argument(name) is not ABSENT:
            # A run's instructions come after the agent's.
            both = (Item(self.call.argument(name), entries[0].location), Item(value, entries[0].location))
            value = Seq(both, entries[0].location)
        self._set(name, value, entries[0].location)

    def _as_parent(self, call: Call) -> Call | None:
        handoffs = self._sink.handoffs
        if not (handoffs and handoffs.family and call.name in self._sink.calls):
            return None
        members = items_of(first_given(call, handoffs.arguments), call.location)
        return call if any(self._uses.is_it(member.value) for member in members) else None

    def _join_family(self, parent: Call) -> None:
        handoffs, place = self._sink.handoffs, parent.location
        if not (handoffs and handoffs.family):
            return
        to_parent, to_peers = (not truth(known(self.call.argument(name))) for name in handoffs.family)
        peers = items_of(first_given(parent, handoffs.arguments), place) if to_peers else ()
        targets = (
            *items_of(first_given(self.call, handoffs.arguments), place),
            *([Item(parent, place)] if to_parent else []),
            *(peer for peer in peers if not self._uses.is_it(peer.value)),
        )
        self._set(str(handoffs.arguments[0]), Seq(targets, place), place)
        if (
            not any(given(self.call, self._sink.model))
            and (model := first_given(parent, self._sink.model)) is not ABSENT
        ):
            self._set(str(self._sink.model[0]), model, place)


def with_input(request: Request, uses: AgentUses, collector: Collector) -> Request:
    runs, turns = uses.runs, list[Turn]()

    def read() -> None:
        turns.extend(turn for run in runs for turn in _inputs(run, collector))

    # An agent with a prompt or tools is one request whoever runs it. A blank one only makes its function a wrapper.
    if uses.is_local and not (request.tools or request.optional_tools or any(text.pieces for text in request.system)):
        read()
    else:
        collector.tracker.sent_by(read)
    inputs = [place_of(run.call, where) for run in runs for where, _ in list(given(run.call, run.entry.messages))[:1]]
    return with_heaviest_input(request, turns, inputs[0].span if inputs and len(runs) == 1 else None)


def _inputs(run: AgentRun, collector: Collector) -> list[Turn]:
    turns = []
    run.frame.context.evaluator.renew_budget()
    for where, value in list(given(run.call, run.entry.messages))[:1]:
        # A decorated function, such as a tool or a route, is called by a framework and not by the callers that we see.
        is_passed_on = not run.frame.statement.scope.decorators and any(
            isinstance(option, Unknown) and option.parameter for option in options(value)
        )
        for way in (value, *options(traced(value))) if is_passed_on else (value,):
            turns.append(turn := Turn(collector, run.call.location))
            turn.read_input(way, place_of(run.call, where))
    return turns
