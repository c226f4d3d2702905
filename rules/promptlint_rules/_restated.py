"""Finds where a text says again what a request's tools or its output schema already say."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptlint.model import HOLE, Json, OutputSchema, Text, Tool, marked
from promptlint_rules._movable import offsets_of

# An entry restates a tool if it adds no word, and has this share of the words of the description's first sentence.
COVERED = 0.7
LEAST_WORDS = 4
# Words that only lay an entry out.
_LAYOUT = frozenset(
    {
        "tool",
        "function",
        "name",
        "description",
        "args",
        "arguments",
        "parameters",
        "params",
        "input",
        "str",
        "int",
        "float",
        "bool",
        "dict",
        "list",
        "optional",
        "required",
        "none",
    }
)
_WORD = r"[^\W\d_]+"
_NEW_ENTRY = r"[ \t]*(?:[-*•]|\d+[.)]|#+) "
_JSON_START = r'\[\s*\{\s*"|\{\s*"'
_OPENER = r"(?:```\w*|<[\w-]+>)\s*\Z"
_CLOSER = r"\s*(?:```|</[\w-]+>)"
_HEADING = r"(?m)^[ \t]*(?:#{1,6} [^\n]*|\*\*[^\n*]+\*\*|[A-Z][A-Z ]+)\s*\Z"
_LEAD_IN = r"(?:(?<=[.!?] )|(?<=\n)|\A)(?:(?![.!?] )[^\n])*:\**\s*\Z"
_NAMES_THEM = r"(?i)tool|function|schema|json|format|structure|shape|action|capabilit|available|access to"
_INSTRUCTS = r"(?i)\b(?:never|only|must|not|don't|always|before|after|first|when|if|order|you are)\b"


class Restated(NamedTuple):
    start: int
    end: int
    tools: int
    """How many tools it restates. None but the output schema, if zero."""
    hidden: str = ""
    """What a run-time value in it is known to come to."""


def restated_in(text: Text, tools: Sequence[Tool], schema: OutputSchema | None) -> list[Restated]:
    """In order. Those with only white space between them are one."""
    written = marked(text)
    named = [tool for tool in tools if tool.name in written]
    found = [*_as_json(written, named, schema), *_as_values(text, schema)]
    found += [
        entry
        for entry in _as_entries(written, named)
        if not any(other.start < entry.end and entry.start < other.end for other in found)
    ]
    joined: list[Restated] = []
    for entry in sorted(found):
        if joined and not written[joined[-1].end : entry.start].strip():
            last = joined.pop()
            entry = Restated(last.start, max(last.end, entry.end), last.tools + entry.tools, last.hidden + entry.hidden)
        joined.append(entry)
    return joined


def with_lead_in(written: str, restated: Restated) -> tuple[int, int] | None:
    """It with its fences, its heading and the words that announce it. None if those words say more than that."""
    start, end = restated.start, restated.end
    while (opener := re.compile(_OPENER).search(written, max(start - 80, 0), start)) and (
        closer := re.compile(_CLOSER).match(written, end)
    ):
        start, end = opener.start(), closer.end()
    following = written[end:].lstrip(" \t")
    if (
        re.match(_NEW_ENTRY, following.lstrip("\n"))
        and not following.startswith("\n\n")
        and not following.lstrip().startswith("#")
    ):
        return start, end
    if lead_in := re.compile(_LEAD_IN).search(written, max(start - 200, 0), start):
        if re.search(_INSTRUCTS, lead_in[0]) or HOLE in lead_in[0] or not re.search(_NAMES_THEM, lead_in[0]):
            return None
        start = lead_in.start()
    elif written[written.rfind("\n", 0, start) + 1 : start].strip():
        # It stands in the middle of a sentence.
        return None
    heading = re.compile(_HEADING).search(written, max(start - 120, 0), start)
    ends_section = (
        not following.strip()
        or following.lstrip().startswith("#")
        or re.match(_HEADING, following.lstrip().partition("\n")[0])
    )
    return heading.start() if heading and ends_section and re.search(_NAMES_THEM, heading[0]) else start, end


def _as_json(written: str, tools: Sequence[Tool], schema: OutputSchema | None) -> Iterator[Restated]:
    position = 0
    while (tools or schema) and (opening := re.compile(_JSON_START).search(written, position)):
        try:
            value, position = json.JSONDecoder().raw_decode(written, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
            continue
        listed = value if isinstance(value, list) else value.get("tools", [value])
        if isinstance(listed, list) and listed and all(any(_defines(item, tool) for tool in tools) for item in listed):
            yield Restated(opening.start(), position, len(listed))
        elif schema and _is_schema(value, schema):
            yield Restated(opening.start(), position, 0)


def _defines(value: Json, tool: Tool) -> bool:
    definition = value.get("function", value.get("toolSpec", value)) if isinstance(value, dict) else None
    if not isinstance(definition, dict) or definition.get("name") != tool.name:
        return False
    return _words(str(definition.get("description", ""))) <= _words_of(tool) and "description" in definition


def _is_schema(value: Json, schema: OutputSchema) -> bool:
    while isinstance(value, dict) and (inner := value.get("json_schema", value.get("schema"))):
        value = inner
    properties = value.get("properties") if isinstance(value, dict) else None
    if not isinstance(properties, dict) or properties.keys() != schema.schema.get("properties", {}).keys():
        return False
    return _words(" ".join(_descriptions(value))) <= _words(
        f"{schema.description} {' '.join(_descriptions(schema.schema))}"
    )


def _descriptions(value: Json) -> Iterator[str]:
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield from [child] if key == "description" and isinstance(child, str) else _descriptions(child)


def _as_values(text: Text, schema: OutputSchema | None) -> Iterator[Restated]:
    """The schema that a class generates is not known as text, but the class is."""
    for offset, hole in offsets_of(text) if schema else ():
        if schema and re.search(
            rf"\b{re.escape(schema.name)}\.(?:model_json_schema|schema_json|schema)\(", hole.source
        ):
            yield Restated(offset, offset + 1, 0, json.dumps(schema.schema))


def _as_entries(written: str, tools: Sequence[Tool]) -> Iterator[Restated]:
    for tool in tools:
        own, summary = _words_of(tool), _words(re.split(r"(?<=[.!?])\s|\n\n", tool.description.literal.strip())[0])
        for line in re.finditer(rf"(?m)^[^\w\n]*(?:\d+[.)]\W*)?(?:\w+: )?{re.escape(tool.name)}\b.*", written):
            end = _end_of_entry(written, line, tool, tools)
            entry = written[line.start() : end]
            words = _words(entry)
            if HOLE not in entry and words <= own and len(words & summary) >= max(COVERED * len(summary), LEAST_WORDS):
                yield Restated(line.start(), end, 1)


def _end_of_entry(written: str, first: re.Match[str], tool: Tool, tools: Sequence[Tool]) -> int:
    """It takes in the whole description if that follows, and then each line that hangs from the first."""
    end, description = first.end(), tool.description.literal.strip()
    if description and 0 <= (at := written.find(description, first.start())) <= end + 2:
        end = max(end, at + len(description))
    margin = len(first[0]) - len(first[0].lstrip())
    for line in re.compile(r".*(?:\n|\Z)").finditer(
        written, min(written.find("\n", end) + 1 or len(written), len(written))
    ):
        is_indented = len(line[0]) - len(line[0].lstrip()) > margin
        is_next = re.match(_NEW_ENTRY, line[0]) or any(
            re.match(rf"\W*{re.escape(other.name)}\b", line[0]) for other in tools
        )
        if not line[0].strip() or (not is_indented and (is_next or not _words(line[0]) <= _words_of(tool))):
            break
        end = line.start() + len(line[0].rstrip())
    return end + len(written[end:].partition("\n")[0])


def _words(text: str) -> set[str]:
    return set(re.findall(_WORD, text.lower()))


def _words_of(tool: Tool) -> set[str]:
    return (
        _words(f"{tool.name} {tool.description.literal} {json.dumps(tool.input_schema, ensure_ascii=False)}") | _LAYOUT
    )
