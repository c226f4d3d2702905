"""The table of trims, and running some of them until nothing changes."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from promptlint.trim import arguments, defs, descriptions, keywords, unions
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
    Trim("unused definitions", defs.unused_definitions, needs_whole_schema=True),
    Trim("titles that repeat a name", keywords.generated_titles),
    Trim("`$schema`", keywords.dialect, needs_whole_schema=True),
    Trim("keywords without effect", keywords.no_effect, needs_whole_schema=True),
    Trim("needless unions", unions.needless_unions, needs_whole_schema=True),
    Trim("definitions used once", defs.single_use_definitions, needs_whole_schema=True),
    Trim("null for optional parameters", unions.null_branches, safe=False, needs_whole_schema=True),
    Trim("unions that a type list can say", unions.type_lists, needs_whole_schema=True),
    Trim("empty defaults", keywords.empty_defaults, safe=False, needs_whole_schema=True),
    Trim("`additionalProperties: false`", keywords.closed_objects, safe=False, needs_whole_schema=True),
    Trim("bounds of ±2^53", keywords.integer_range, safe=False),
    Trim("repeated subschemas", defs.repeated_subschemas, needs_whole_schema=True),
)
# Whitespace comes first, since sections are told by their indentation, and decoration after the sections that it marks.
WORDING = (
    Trim("indentation and blank lines", descriptions.whitespace),
    Trim("`Args` that the schema repeats", arguments.repeated_arguments),
    Trim("prose that repeats a keyword", descriptions.restated_keywords),
    Trim("descriptions that repeat the name", descriptions.echoes),
    Trim("a stray margin", descriptions.stray_margin, safe=False),
    Trim("examples", descriptions.example_sections, safe=False),
    Trim("`Args` that the schema covers", arguments.similar_arguments, safe=False),
    Trim("`Returns` and `Raises`", descriptions.result_sections, safe=False),
    Trim("later sentences that repeat a keyword", descriptions.distant_keywords, safe=False),
    Trim("descriptions that the names imply", descriptions.near_echoes, safe=False),
    Trim("repeats", descriptions.repeats, safe=False),
    Trim("filler", descriptions.filler, safe=False),
    Trim("decoration", descriptions.decoration, safe=False),
    Trim("punctuation that is billed as escapes", descriptions.typography, safe=False),
)


def trimmed(
    tool: ToolDefinition,
    trims: Sequence[Trim],
    options: TrimOptions,
    *,
    unsafe: bool,
    weigh: Callable[[ToolDefinition], int] | None = None,
) -> tuple[ToolDefinition, list[str]]:
    """The result, and the labels of the trims that made it. With `weigh`, a trim that saves nothing is passed over."""
    chosen = [trim for trim in trims if (trim.safe or unsafe) and not (trim.needs_whole_schema and options.partial)]
    if not options.is_docstring:
        return _until_stable(tool, chosen, options, weigh)
    labels: list[str] = []

    def change(description: str) -> str:
        nonlocal tool, labels
        tool, labels = _until_stable(replace(tool, description=description), chosen, options, weigh)
        return tool.description

    description = within_margin(tool.description, change)
    return replace(tool, description=description), labels


def _until_stable(
    tool: ToolDefinition, chosen: list[Trim], options: TrimOptions, weigh: Callable[[ToolDefinition], int] | None
) -> tuple[ToolDefinition, list[str]]:
    labels: dict[str, None] = {}
    idle = 0
    for trim in chosen * MAX_PASSES:
        new = trim.apply(tool, options)
        if new != tool and (weigh is None or weigh(new) < weigh(tool)):
            tool, labels[trim.label], idle = new, None, 0
        elif (idle := idle + 1) == len(chosen):
            break
    return tool, list(labels)
