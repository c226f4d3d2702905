"""Splits a composed text into one prompt for each place where a part of it is written."""

import re

from msgspec.structs import replace

from promptlint.model import Evidence, Prompt, Role, Text
from promptlint.recognize.classify import count_imperatives, is_prose
from promptlint.values.export import Timer, to_text
from promptlint.values.types import Choice, Literal, Range, Str, TextOrigin, Value, concat, leaves

# A shorter part of a composed prompt counts towards the whole, but is not listed. Nor is a shorter user message.
SHORTEST_PART = 100
MOST_PARTS = 40

# Text that opens with a blank line or a bracket is written to follow some other text.
_CONTINUES = re.compile(r"\n\n| \(")


def prompts_in(value: Value, role: Role, evidence: Evidence, reason: str, timer: Timer | None = None) -> list[Prompt]:
    origins: dict[TextOrigin, list[Literal]] = {}
    # A template that is used twice is still written once.
    distinct = {(leaf.origin, leaf.text): leaf for leaf in leaves(value) if isinstance(leaf, Literal) and leaf.text}
    for leaf in distinct.values():
        origins.setdefault(leaf.origin, []).append(leaf)
    lengths = {origin: sum(len(part.text) for part in parts) for origin, parts in origins.items()}
    heaviest = max(lengths, key=lengths.__getitem__, default=None)
    prompts = []
    for origin, parts in origins.items():
        is_whole = role == "system" and not _CONTINUES.match(parts[0].text)
        may_be_short = origin == heaviest and (is_whole or evidence == "declared")
        if lengths[origin] < SHORTEST_PART and not (
            may_be_short and (evidence == "declared" or is_prose(" ".join(part.text for part in parts), 3))
        ):
            continue
        # A table of many entries that is formatted into a prompt is data, and counts towards the whole.
        if (
            len(origins) > MOST_PARTS
            and origin != heaviest
            and count_imperatives(" ".join(part.text for part in parts)) < 2
        ):
            continue
        places = [
            leaf.location.offsets for leaf in leaves(value) if isinstance(leaf, Literal) and leaf.origin == origin
        ]
        span = Range(parts[0].location.source, min(places)[0], max(end for _, end in places)).span
        text = to_text(_around(value, origin), only=origin, timer=timer)
        if len(text.literal) < lengths[origin] / 3:
            # Nearly all of it is conditional, so it is weighed as it is when it is sent.
            text = to_text(_around(value, origin), only=origin, pick=max, timer=timer)
        prompts.append(Prompt(name=origin.name, role=role, text=text, span=span, evidence=evidence, reason=reason))
    if len(origins) == 1 or not prompts:
        return prompts
    # Parts that are not always sent are judged on their own, the rest by their sum.
    whole = to_text(value, timer=timer)
    always = [prompt for prompt in prompts if any(prompt.span.contains(piece.span) for piece in whole.pieces)]
    main = max(always, key=lambda prompt: len(prompt.text.literal), default=None)
    return [
        replace(prompt, whole=_if_larger(whole, prompt)) if prompt is main else replace(prompt, minor=prompt in always)
        for prompt in prompts
    ]


def _if_larger(whole: Text, prompt: Prompt) -> Text | None:
    return whole if len(whole.literal) > len(prompt.text.literal) else None


def _around(value: Value, origin: TextOrigin) -> Value:
    """The text from one origin, with the holes inside it and without what was added around it."""
    inner = value.parts if isinstance(value, Str) else value.options if isinstance(value, Choice) else ()
    holding = [
        index
        for index, part in enumerate(inner)
        if any(isinstance(leaf, Literal) and leaf.origin == origin for leaf in leaves(part))
    ]
    if not holding:
        return value
    if isinstance(value, Choice) or (len(holding) == 1 and not isinstance(inner[holding[0]], Literal)):
        return _around(inner[holding[0]], origin)
    return concat(inner[holding[0] : holding[-1] + 1])
