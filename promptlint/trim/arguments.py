"""Drops the entries of an `Args` section that the schema makes needless."""

import json
import re
from collections.abc import Callable

from promptlint.model.fix import HOLE
from promptlint.schema.walk import Schema, subschemas
from promptlint.text.outline import ARGUMENTS, ProseOutline
from promptlint.trim.definition import ToolDefinition, TrimOptions
from promptlint.trim.echoes import is_echo, stems
from promptlint.trim.essentials import has_warning, keeps_essentials, with_description, words

IsRepeat = Callable[[str, str, Schema | None], bool]
"""Judges a parameter's name and the words on it, given its schema if the model sees one."""

# The share of an entry's words that may be missing from a description which is taken to say the same.
OTHER_WORDS = 0.4

_ENTRY = r"(?s)\s*(?:[-*] )?[`*]*(\w+)[`*]*(?: ?\(([^()]*)\))?(?::| -) *(.*)"
_JSON_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array"}
_JSON_TYPES |= {"dict": "object", "none": "null"}
# A format, a value, a unit, an example or a condition, which other words cannot stand in for.
_PARTICULARS = (
    r"\w*\d\w*|\b[A-Z]{2,}\b|\([^()]*\)|`[^`]*`|\"[^\"]*\"|(?<!\w)'[^']*'|\w+(?:[-/_]\w+)+"
    r"|(?i:\b(?:not?|only|without|if|when|unless|except|(?:default|in|from|per|omit)\w* .*))\b"
)


def repeated_arguments(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Entries that the schema has word for word."""

    def is_repeat(name: str, text: str, node: Schema | None) -> bool:
        if node is None:
            return False
        described = " ".join(str(node.get("description", "")).split())
        opens_description = re.match(rf"{re.escape(text.rstrip('.'))}(?!\w)", described)
        return bool(opens_description) or is_echo(text, name, node)

    return _without_entries(tool, options, is_repeat)


def similar_arguments(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Entries that the schema has in other words, and those for a context that the model never sees."""

    def is_repeat(name: str, text: str, node: Schema | None) -> bool:
        if node is None:
            return not options.partial and "context" in words(f"{name} {text}")
        known = stems(f"{name} {tool.name} {json.dumps(node, ensure_ascii=False)}") | {"optional", "required"}
        said = stems(text)
        is_covered = len(said - known) <= len(said) * (OTHER_WORDS if node.get("description") else 0)
        return is_covered and stems(" ".join(re.findall(_PARTICULARS, text))) <= known

    return _without_entries(tool, options, is_repeat)


def _without_entries(tool: ToolDefinition, options: TrimOptions, is_repeat: IsRepeat) -> ToolDefinition:
    properties = tool.schema.get("properties", {})
    if options.documents_parameters or not isinstance(properties, dict):
        return tool

    def is_redundant(entry: str) -> bool:
        match = re.fullmatch(_ENTRY, entry)
        if not match or HOLE in entry or not isinstance(node := properties.get(match[1]), dict | None):
            return False
        if has_warning(entry) and not keeps_essentials(entry, str((node or {}).get("description"))):
            return False
        is_typed_alike = node is None or set(words(match[2] or "")) <= _type_words(match[1], node, tool.schema)
        return is_typed_alike and is_repeat(match[1], " ".join(match[3].split()), node)

    outline = ProseOutline(tool.description)
    dropped: set[int] = set()
    for section in outline.sections(ARGUMENTS):
        items = outline.items(section)
        redundant = [item for item in items if is_redundant(outline.text_of(item))]
        if not redundant or section.body == section.start:
            continue
        if redundant == items:
            dropped.update(range(section.start, section.end))
        # A docstring that lists only some of its parameters misleads people, and their linters refuse it.
        elif not options.is_docstring:
            dropped.update(*redundant)
    described = [str(node.get("description")) for node in properties.values() if isinstance(node, dict)]
    return with_description(tool, outline.without(dropped), elsewhere=" ".join(described))


def _type_words(name: str, node: Schema, schema: Schema) -> set[str]:
    """What may stand in the brackets of `limit (int, optional):` without saying more than the schema."""
    kinds = set(words(" ".join(str(inner.get("type", "")) for inner in subschemas(node))))
    is_required = isinstance(required := schema.get("required"), list) and name in required
    in_python = {word for word, kind in _JSON_TYPES.items() if kind in kinds}
    return {*kinds, *in_python, "required" if is_required else "optional"}
