"""The table of trims, and running some of them until nothing changes."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from promptlint.trim import defs as definitions
from promptlint.trim import descriptions, keywords, unions
from promptlint.trim.definition import ToolDefinition, TrimOptions
from promptlint.trim.prose import within_margin

MAX_PASSES = 100


class Trim(Struct, frozen=True):
    label: str
    """What it takes out, in words that fit in a list."""
    apply: Callable[[ToolDefinition, TrimOptions], ToolDefinition]
    safe: bool = True
    """It keeps every fact, and the schema accepts the same arguments."""
    needs_whole_schema: bool = False


SCHEMA = (
    Trim("unused definitions", definitions.unused_definitions, needs_whole_schema=True),
    Trim("titles that repeat a name", keywords.generated_titles),
    Trim("`$schema`", keywords.dialect, needs_whole_schema=True),
    Trim("keywords without effect", keywords.no_effect, needs_whole_schema=True),
    Trim("needless unions", unions.needless_unions, needs_whole_schema=True),
    Trim("definitions used once", definitions.single_use_definitions, needs_whole_schema=True),
    Trim("null for optional parameters", unions.null_branches, safe=False, needs_whole_schema=True),
    Trim("unions that a type list can say", unions.type_lists, needs_whole_schema=True),
    Trim("empty defaults", keywords.empty_defaults, safe=False, needs_whole_schema=True),
    Trim("`additionalProperties: false`", keywords.closed_objects, safe=False, needs_whole_schema=True),
    Trim("bounds of ±2^53", keywords.integer_range, safe=False),
    Trim("repeated subschemas", definitions.repeated_subschemas, needs_whole_schema=True),
)
# Whitespace comes first, since sections are told by their indentation, and decoration after the sections that it marks.
WORDING = (
    Trim("indentation and blank lines", descriptions.whitespace),
    Trim("`Args` that the schema repeats", descriptions.repeated_arguments),
    Trim("prose that repeats a keyword", descriptions.restated_keywords),
    Trim("descriptions that repeat the name", descriptions.echoes),
    Trim("`Args` that the schema covers", descriptions.similar_arguments, safe=False),
    Trim("`Returns` and `Raises`", descriptions.result_sections, safe=False),
    Trim("descriptions that the names imply", descriptions.near_echoes, safe=False),
    Trim("repeats", descriptions.repeats, safe=False),
    Trim("filler", descriptions.filler, safe=False),
    Trim("decoration", descriptions.decoration, safe=False),
    Trim("punctuation that is billed as escapes", descriptions.typography, safe=False),
)
SHORTENING = (WORDING[0], Trim("examples", descriptions.example_sections, safe=False), *WORDING[1:])


def trimmed(
    draft: ToolDefinition,
    trims: Sequence[Trim],
    audience: TrimOptions,
    *,
    unsafe: bool,
    weigh: Callable[[ToolDefinition], int] | None = None,
) -> tuple[ToolDefinition, list[str]]:
    """The result, and the labels of the trims that made it. With `weigh`, a trim that saves nothing is passed over."""
    chosen = [trim for trim in trims if (trim.safe or unsafe) and not (trim.needs_whole_schema and audience.partial)]
    if not audience.is_docstring:
        return _settled(draft, chosen, audience, weigh)
    labels: list[str] = []

    def change(description: str) -> str:
        nonlocal draft, labels
        draft, labels = _settled(replace(draft, description=description), chosen, audience, weigh)
        return draft.description

    description = within_margin(draft.description, change)
    return replace(draft, description=description), labels


def _settled(
    draft: ToolDefinition, chosen: list[Trim], audience: TrimOptions, weigh: Callable[[ToolDefinition], int] | None
) -> tuple[ToolDefinition, list[str]]:
    labels: dict[str, None] = {}
    for _ in range(MAX_PASSES):
        before = draft
        for trim in chosen:
            new = trim.apply(draft, audience)
            if new != draft and (weigh is None or weigh(new) < weigh(draft)):
                draft, labels[trim.label] = new, None
        if draft is before:
            break
    return draft, list(labels)
