"""Gathers what the recognisers find in one file."""

import re

from msgspec.structs import replace

from promptlint.model import Evidence, Prompt, Role, Span, Text, Tool
from promptlint.project.files import Files
from promptlint.recognize.classify import COMMON_NAMES, count_imperatives, is_prose
from promptlint.recognize.facts import FieldFollowUp, FileFacts
from promptlint.recognize.framework import Framework
from promptlint.values.export import JsonExport, to_text
from promptlint.values.strings import rewrite
from promptlint.values.templates import with_holes
from promptlint.values.types import (
    Call,
    Choice,
    Literal,
    Location,
    Parameter,
    Range,
    Str,
    TextOrigin,
    Unknown,
    Value,
    concat,
    leaves,
    options,
)

# A shorter part of a composed prompt counts towards the whole, but is not listed. Nor is a shorter user message.
SHORTEST_PART = 100
MOST_PARTS = 40

_PROMPT_LIKE = re.compile(r"prompt|template|instruction|_messages?$|_prefix|_reply", re.I)


class Collector:
    """Each language's reader is one of these."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.facts = FileFacts()
        self.parameters: dict[Parameter, bool] = {}
        """The unbound parameters that reached a model since this was last cleared; True for a system prompt's."""
        self._tools: set[tuple[Span, str]] = set()

    def tool_of(self, value: Value, framework: Framework) -> Tool | None:
        """The tool that an item of a `tools` list stands for."""
        raise NotImplementedError

    def members_of(self, toolsets: Value, place: Location) -> Value:
        """The tools in a list of toolsets."""
        return toolsets

    def result_of(self, value: Value) -> Value:
        """What a function gives, where the language has functions."""
        return value

    def class_name_of(self, value: Value) -> str:
        return ""

    def exporter(self) -> JsonExport:
        return JsonExport()

    def add_tool(self, tool: Tool) -> Tool:
        if tool.key not in self._tools:
            self._tools.add(tool.key)
            self.facts.tools.append(tool)
        return tool

    def add_prompt(self, value: Value, role: Role, evidence: Evidence, reason: str) -> list[Span]:
        """Records each separately written part of a text, and returns where they are."""
        if evidence == "flow":
            self.follow_unknowns(value, role)
        value = self.filled(value) if evidence == "flow" else with_holes(value, self.files)
        prompts = [prompt for way in options(value) for prompt in _parts(way, role, evidence, reason)]
        self.facts.prompts += prompts
        return [prompt.span for prompt in prompts]

    def filled(self, value: Value) -> Value:
        """Placeholders still standing in text from a data file will be filled by code that we did not see."""
        return rewrite(value, lambda part: (with_holes(concat([part]), self.files) if part.unit.is_template else part,))

    def follow_unknowns(self, value: Value, role: Role | None) -> None:
        """Notes where else to look for what fills the holes in a message."""
        for leaf in leaves(value):
            if isinstance(leaf, Unknown) and leaf.parameter:
                self.parameters[leaf.parameter] = self.parameters.get(leaf.parameter) or role == "system"
            elif role and isinstance(leaf, Literal) and leaf.unit.owner:
                self._add_field(leaf.unit.name, role, leaf.unit.owner)
            elif role and isinstance(leaf, Unknown) and leaf.key and leaf.owner is not None:
                self._add_field(leaf.key, role, self.class_name_of(leaf.owner))
            elif role and isinstance(leaf, Call) and "prompt" in leaf.name.lower():
                self._add_field(leaf.name, role, "")

    def _add_field(self, name: str, role: Role, owner: str) -> None:
        is_telling = name.strip("_").lower() not in COMMON_NAMES and ("_" in name.strip("_") or len(name) > 8)
        # What reaches a user's message is mostly data. It matters only where it could pass for a prompt.
        if name.isidentifier() and (is_telling or owner) and (role == "system" or _PROMPT_LIKE.search(name)):
            follow_up = FieldFollowUp(name, role, "" if is_telling else owner)
            if follow_up not in self.facts.follow_ups:
                self.facts.follow_ups.append(follow_up)


def _parts(value: Value, role: Role, evidence: Evidence, reason: str) -> list[Prompt]:
    units: dict[TextOrigin, list[Literal]] = {}
    # A template that is used twice is still written once.
    distinct = {(leaf.unit, leaf.text): leaf for leaf in leaves(value) if isinstance(leaf, Literal) and leaf.text}
    for leaf in distinct.values():
        units.setdefault(leaf.unit, []).append(leaf)
    lengths = {unit: sum(len(part.text) for part in parts) for unit, parts in units.items()}
    heaviest = max(lengths, key=lengths.__getitem__, default=None)
    prompts = []
    for unit, parts in units.items():
        may_be_short = unit == heaviest and (role == "system" or evidence == "declared")
        if lengths[unit] < SHORTEST_PART and not (
            may_be_short and (evidence == "declared" or is_prose(" ".join(p.text for p in parts), 3))
        ):
            continue
        # A table of many entries that is formatted into a prompt is data, and counts towards the whole.
        if len(units) > MOST_PARTS and unit != heaviest and count_imperatives(" ".join(p.text for p in parts)) < 2:
            continue
        places = [leaf.place.offsets for leaf in leaves(value) if isinstance(leaf, Literal) and leaf.unit == unit]
        span = Range(parts[0].place.source, min(places)[0], max(end for _, end in places)).span
        text = to_text(_around(value, unit), only=unit)
        if len(text.literal) < lengths[unit] / 3:
            # Nearly all of it is conditional, so it is weighed as it is when it is sent.
            text = to_text(_around(value, unit), only=unit, pick=max)
        prompts.append(Prompt(name=unit.name, role=role, text=text, span=span, evidence=evidence, reason=reason))
    if len(units) == 1 or not prompts:
        return prompts
    # Parts that are not always sent are judged on their own, the rest by their sum.
    whole = to_text(value)
    always = [prompt for prompt in prompts if any(prompt.span.contains(piece.span) for piece in whole.pieces)]
    main = max(always, key=lambda prompt: len(prompt.text.literal), default=None)
    return [
        replace(prompt, whole=_if_larger(whole, prompt)) if prompt is main else replace(prompt, minor=prompt in always)
        for prompt in prompts
    ]


def _if_larger(whole: Text, prompt: Prompt) -> Text | None:
    return whole if len(whole.literal) > len(prompt.text.literal) else None


def _around(value: Value, unit: TextOrigin) -> Value:
    """The unit as written, with the holes inside it and without what was added around it."""
    inner = value.parts if isinstance(value, Str) else value.options if isinstance(value, Choice) else ()
    holding = [
        index
        for index, part in enumerate(inner)
        if any(isinstance(leaf, Literal) and leaf.unit == unit for leaf in leaves(part))
    ]
    if not holding:
        return value
    if isinstance(value, Choice) or (len(holding) == 1 and not isinstance(inner[holding[0]], Literal)):
        return _around(inner[holding[0]], unit)
    return concat(inner[holding[0] : holding[-1] + 1])
