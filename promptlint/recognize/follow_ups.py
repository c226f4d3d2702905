"""Notes where else to look for the text that fills the holes in a message."""

import re
from collections.abc import Callable

from msgspec import Struct

from promptlint.model import Role
from promptlint.recognize.classify import is_distinctive, may_name_a_prompt
from promptlint.recognize.facts import Content, FieldFollowUp, FollowUp
from promptlint.recognize.hooks import LanguageHooks
from promptlint.values.strings import Placeholder
from promptlint.values.tracing import parameters_in
from promptlint.values.types import Call, Literal, Parameter, Unknown, Value, leaves

_GIVES_A_PROMPT = re.compile("prompt|instruction", re.I)
_INSTRUCTIONS = re.compile(r"\b\w+_instructions?\b")


class Sent(Struct):
    """What some work on one statement saw go to a model."""

    parameters: dict[Parameter, set[Role | None]] = {}
    """The unbound ones, with the roles of the messages that they go into. None is a list of messages or tools."""
    content: Content | None = None
    """What the request holds without them. None if only a message was built."""


class FollowUpTracker:
    def __init__(self, follow_ups: list[FollowUp], hooks: LanguageHooks) -> None:
        """It appends to `follow_ups`."""
        self._follow_ups = follow_ups
        self._hooks = hooks
        self._recordings: list[Sent] = []

    def sent_by(self, work: Callable[[], None]) -> Sent:
        """Runs `work`. A nested call keeps what it sees to itself."""
        self._recordings.append(Sent())
        try:
            work()
            return self._recordings[-1]
        finally:
            self._recordings.pop()

    def follow_unknowns(self, value: Value, role: Role | None) -> None:
        """Without a role, only parameters are followed."""
        for parameter in parameters_in(value):
            self._add_parameter(parameter, role)
        for leaf in leaves(value):
            if role and isinstance(leaf, Literal) and leaf.origin.owner:
                self._add_field(leaf.origin.name, role, leaf.origin.owner)
            elif role and isinstance(leaf, Unknown) and leaf.key and leaf.owner is not None:
                self._add_field(leaf.key, role, self._hooks.class_name_of(leaf.owner))
            elif role and isinstance(leaf, Call) and _GIVES_A_PROMPT.search(leaf.name):
                self._add_field(leaf.name, role, "")

    def follow_placeholders(self, template: Value) -> None:
        """A system prompt that has a place for further instructions, as in `{{ toolset.extra_instructions }}`."""
        for leaf in leaves(template):
            place = leaf.location if isinstance(leaf, Unknown) else None
            if isinstance(place, Placeholder) and (match := _INSTRUCTIONS.search(place.text)):
                self._add_field(match[0], "system", "")

    def _add_parameter(self, parameter: Parameter, role: Role | None) -> None:
        if self._recordings:
            self._recordings[-1].parameters.setdefault(parameter, set()).add(role)

    def note_request(self, content: Content) -> None:
        if self._recordings:
            self._recordings[-1].content = content

    def _add_field(self, name: str, role: Role, owner: str) -> None:
        # What reaches a user's message is mostly data. It matters only where it could pass for a prompt.
        if name.isidentifier() and (is_distinctive(name) or owner) and (role == "system" or may_name_a_prompt(name)):
            follow_up = FieldFollowUp(name, role, "" if is_distinctive(name) else owner)
            if follow_up not in self._follow_ups:
                self._follow_ups.append(follow_up)
