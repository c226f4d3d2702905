"""Trims of a tool's descriptions, most of which drop what its schema or its names already say."""

import json
import re
from collections.abc import Callable

from msgspec.structs import replace

from promptlint.model import Json
from promptlint.model.fix import HOLE
from promptlint.schema.walk import (
    ROOT,
    Schema,
    Site,
    without,
)
from promptlint.text.markdown import SENTENCE_END
from promptlint.text.outline import ARGUMENTS, EXAMPLES, RETURNS, ProseOutline
from promptlint.trim import prose
from promptlint.trim.definition import ToolDefinition, TrimOptions, with_nodes
from promptlint.trim.prose import has_warning, keeps_essentials, words
from promptlint.trim.sections import without_sections

Reword = Callable[[str, Schema, Site], str]

_ARTICLES = frozenset({"a", "an", "the", "of", "el", "la", "los", "las", "un", "una", "de", "del"})
_GLUE = _ARTICLES | {"to", "for", "in", "on", "from", "this", "that", "is", "be", "as", "with", "by", "its", "value"}
_GLUE |= {"set", "use", "specify", "parameter", "optional", "required", "given", "specified", "provided"}
_TYPE_WORDS = {"array": {"list", "array"}, "string": {"string"}, "object": {"object"}, "integer": {"integer"}}
_DEFAULT = r"(?:the )?default(?:s to| value is| is| value:|s?:| =|=)? ?"
_IF_ABSENT = r"(?: (?:if|when) (?:not (?:specified|provided|given|set)|omitted|unspecified|unset))?"
_LISTING = (
    r"(?:(?:(?:must|can) be )?(?:one of|either)|can be|options(?: are)?|choices"
    r"|(?:valid|allowed|possible|supported|available|accepted) (?:values|options)(?: are)?)"
)
_CONDITION = r"(?:if|when|unless|for|in|on|with|but|and|or|by|only|except)"
_INJECTED = ("ctx", "context", "self", "tool_context", "run_context")
_ENTRY = r"(?s)\s*(?:[-*] )?[`*]*(\w+)[`*]*(?: ?\(([^()]*)\))?(?::| -) *(.*)"
_INLINE_EXAMPLE = r"(?i:e\.g\.|for example|for instance|examples?:|por ejemplo)"


def whitespace(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    if options.documents_parameters:
        # There the indentation tells one parameter's lines from the next's.
        return _in_description(tool, prose.tidy)
    return _everywhere(tool, prose.tidy)


def restated_keywords(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Prose that repeats the parameter's `default`, bounds, `enum` or being optional."""

    def change(text: str, node: Schema, site: Site) -> str:
        for clause in _restatements(text, node, site, options):
            text = _without_clause(text, clause)
        if site.optional and not options.partial:
            text = re.sub(r"^(?:\(Optional\):?|\[Optional\]|Optional[:.]) +(?=\S)", "", text)
            # Not in "Optional if …", and not before a plural, as in "Optional dependencies to install".
            text = re.sub(rf"^Optional (?!{_CONDITION}\b|[a-z]+s\b)(\w+)", lambda match: prose.capital(match[1]), text)
        return text

    return _in_parameters(tool, change)


def echoes(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """A description that is the parameter's own name again."""
    if options.needs_descriptions:
        return tool
    return _in_parameters(tool, lambda text, node, site: "" if _is_echo(text, site.name, node) else text)


def near_echoes(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """A description made only of words from the parameter's name, the tool's name and its first sentence."""
    if options.needs_descriptions:
        return tool
    summary = re.split(r"[.\n]", tool.description.strip(), maxsplit=1)[0]
    known = _GLUE | _stems(f"{tool.name} {summary}")
    return _in_parameters(tool, lambda text, node, site: "" if _is_echo(text, site.name, node, known) else text)


def repeated_arguments(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Entries of an `Args` section that the schema has word for word."""

    def is_repeat(name: str, text: str, node: Schema | None) -> bool:
        if node is None:
            return False
        described = " ".join(str(node.get("description", "")).split())
        opens_sentence = re.search(rf"(?:^|\. ){re.escape(text.rstrip('.'))}(?!\w)", described)
        return bool(opens_sentence) or _is_echo(text, name, node)

    return _without_arguments(tool, options, is_repeat)


def similar_arguments(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Entries that the schema has in other words, and those for parameters that the model never sees."""

    def is_repeat(name: str, text: str, node: Schema | None) -> bool:
        if node is None:
            return name in _INJECTED
        known = _GLUE | _stems(f"{name} {tool.name} {json.dumps(node, ensure_ascii=False)}")
        said = _stems(text) - _GLUE
        is_covered = len(said - known) <= len(said) * (0.4 if node.get("description") else 0)
        return is_covered and not any(word.isdigit() for word in said - known)

    return _without_arguments(tool, options, is_repeat)


def result_sections(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """The model sees what a tool returns or raises when it calls it."""
    return _in_description(tool, lambda text: without_sections(text, RETURNS))


def example_sections(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    return _in_description(tool, lambda text: without_sections(text, EXAMPLES))


def filler(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    return _everywhere(tool, lambda text: prose.without_filler(text, of_tool=True))


def decoration(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    return _everywhere(tool, prose.without_decoration)


def typography(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Claude is billed for a tool's `—` as for `\\u2014`."""
    return _everywhere(tool, prose.in_ascii) if options.schemas.billed_as_escapes else tool


def repeats(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    return _everywhere(tool, prose.without_repeats)


def without_examples(text: str) -> str:
    """For a parameter: its example sections, and the examples within its sentences."""
    new = without_sections(text, EXAMPLES)
    # A short one shows the form of a value better than words could.
    new = re.sub(rf" ?\({_INLINE_EXAMPLE}[^()\n]{{40,}}\)", "", new)
    sentences = re.split(f"({SENTENCE_END})", new)
    if len(sentences) > 1 and re.match(_INLINE_EXAMPLE, sentences[-1]) and "\n" not in sentences[-1].rstrip():
        new = "".join(sentences[:-2])
    return new if new.strip() and keeps_essentials(text, new) else text


def _everywhere(tool: ToolDefinition, change: Callable[[str], str]) -> ToolDefinition:
    return _in_parameters(_in_description(tool, change), lambda text, node, site: change(text))


def _in_description(tool: ToolDefinition, change: Callable[[str], str], elsewhere: str = "") -> ToolDefinition:
    new = change(tool.description)
    is_sound = new != tool.description and new.strip() and keeps_essentials(tool.description, new, elsewhere)
    return replace(tool, description=new) if is_sound else tool


def _in_parameters(tool: ToolDefinition, reword: Reword) -> ToolDefinition:
    def change(node: Schema, site: Site) -> Schema:
        old = node.get("description")
        if not isinstance(old, str) or (new := reword(old, node, site)) == old or not keeps_essentials(old, new):
            return node
        # Where both come from one docstring, neither can change without the other.
        if site.name in tool.description and f": {old.strip()[:60]}" in tool.description:
            return node
        return node | {"description": new} if new.strip() else without(node, "description")

    return with_nodes(tool, change)


def _without_arguments(
    tool: ToolDefinition, options: TrimOptions, is_repeat: Callable[[str, str, Schema | None], bool]
) -> ToolDefinition:
    properties = tool.schema.get("properties", {})
    if options.documents_parameters or not isinstance(properties, dict):
        return tool

    def is_redundant(entry: str) -> bool:
        match = re.fullmatch(_ENTRY, entry)
        if not match or HOLE in entry or not isinstance(node := properties.get(match[1]), dict | None):
            return False
        # The brackets mostly hold a type, but may hold a unit or a default.
        typed = set(words(match[2] or "")) <= {"str", "int", "float", "bool", "list", "dict", "optional", "required"}
        is_warning_kept = not has_warning(entry) or keeps_essentials(entry, str((node or {}).get("description")))
        return typed and is_warning_kept and is_repeat(match[1], " ".join(match[3].split()), node)

    def change(text: str) -> str:
        outline = ProseOutline(text)
        dropped: set[int] = set()
        for section in outline.sections(ARGUMENTS):
            items = outline.items(section)
            redundant = [item for item in items if is_redundant(outline.text_of(item))]
            if redundant and section.body > section.start:
                dropped.update(*([range(section.start, section.end)] if redundant == items else redundant))
        return outline.without(dropped)

    described = [str(node.get("description")) for node in properties.values() if isinstance(node, dict)]
    return _in_description(tool, change, " ".join(described))


def _restatements(text: str, node: Schema, site: Site, options: TrimOptions) -> list[str]:
    """Patterns for the clauses that would add nothing to this schema."""
    clauses = ["optional"] if site.optional and not options.partial else []
    if site.required and not options.strict:
        clauses.append("required")
    if not options.schemas.hides_constraints:
        if "default" in node and not isinstance(node["default"], dict | list) and node["default"] not in (None, ""):
            clauses.append(_DEFAULT + _spelling(node["default"]) + _IF_ABSENT)
        low, high = (_spelling(node[key]) if key in node else "(?!)" for key in ("minimum", "maximum"))
        if "minimum" in node or "maximum" in node:
            clauses.append(
                rf"(?:range:? )?{low} ?(?:-|–|to) ?{high}|between {low} and {high}"
                rf"|min(?:imum)?(?: is|:)? {low}|max(?:imum)?(?: is|:)? {high}"
            )
    values = node.get("enum")
    if isinstance(values, list) and 1 < len(values) <= 30 and site != ROOT:
        orders = (values, sorted(values, key=lambda value: text.rfind(str(value))))
        listed = "|".join(r"(?:,? or |,? and |, ?| ?[|/] ?)".join(map(_spelling, order)) for order in orders)
        clauses.append(rf"(?:{_LISTING}:? )?(?:{listed})")
    # Dropping one clause can leave another standing apart, so each is tried twice.
    return clauses * 2 if len(clauses) > 1 else clauses


def _spelling(value: Json) -> str:
    if isinstance(value, str):
        # The letter case of a value matters, unlike that of the words around it.
        return rf"['\"`]?(?-i:{re.escape(value)})['\"`]?"
    return rf"`?{re.escape(json.dumps(value))}`?"


def _without_clause(text: str, clause: str) -> str:
    """Only where it stands apart: in brackets, as a sentence, or as the last clause of one."""
    lowered = text.lower()
    hints = [word for word in ("default", "optional", "required") if clause.startswith(("(?:the )?" + word, word))]
    # Most descriptions have no such clause, and compiling a pattern costs far more than this test.
    if not (
        any(word in lowered for word in hints) if hints else re.search(r"[(:]|\d|one of| are |can be|either", lowered)
    ):
        return text
    clause = f"(?:{clause})"
    apart = (
        rf" ?\({clause}\.?\)|(?<=\(){clause}[,;] |[,;] {clause}(?=\))"
        rf"|(?<=[.!?])(?<!e\.g\.)\s+{clause}(?:\.(?=\s|$)|$)|^{clause}\.(?: +|$)"
    )
    # After a comma, a list or a number may be the end of a longer one, unless words introduce it.
    separator = "[,;] " if hints else rf"(?:: |[,;] (?={_LISTING}))"
    trailing = rf"|{separator}{clause}(?=\.?$|\. )"
    return re.sub(apart + trailing, "", text, flags=re.IGNORECASE)


def _is_echo(text: str, name: str, node: Schema, known: frozenset[str] = frozenset()) -> bool:
    if not name or not re.fullmatch(r"[\w\s-]+\.?\s*", text):
        return False
    return _stems(text) <= _stems(name) | _ARTICLES | _TYPE_WORDS.get(str(node.get("type")), set()) | known


def _stems(text: str) -> set[str]:
    """Lower-case words, with `camelCase` taken apart and plurals made singular."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|[A-Z]{2}|[A-Z]\b)", " ", text)
    return {word if word in _GLUE or len(word) < 4 else word.removesuffix("s") for word in words(parted)}
