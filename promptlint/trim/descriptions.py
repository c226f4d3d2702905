"""Trims of a tool's descriptions, most of which drop what its schema or its names already say."""

import re
from collections.abc import Callable

from promptlint.schema.walk import ROOT, Schema, Site, without
from promptlint.text.markdown import SENTENCE_END
from promptlint.text.outline import EXAMPLES, RETURNS
from promptlint.trim import prose
from promptlint.trim.definition import ToolDefinition, TrimOptions, with_nodes
from promptlint.trim.echoes import is_echo, is_implied, stems
from promptlint.trim.essentials import keeps_essentials, with_description
from promptlint.trim.filler import without_filler
from promptlint.trim.restatements import without_restatements
from promptlint.trim.sections import has_summary, without_sections

Reword = Callable[[str, Schema, Site], str]

_INLINE_EXAMPLE = r"(?i:e\.g\.|for example|for instance|examples?:|por ejemplo)"


def whitespace(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    if options.documents_parameters:
        # There the indentation tells one parameter's lines from the next's.
        return with_description(tool, prose.tidy(tool.description))
    # Where a margin has to stay, the first line would otherwise keep its own behind the opening quotes.
    return _everywhere(tool, lambda text: prose.tidy(text).lstrip(" \t"))


def stray_margin(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    return tool if options.is_docstring else with_description(tool, prose.without_stray_margin(tool.description))


def restated_keywords(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """Prose that repeats the parameter's `default`, bounds, `enum` or being optional."""
    return _in_parameters(
        tool, lambda text, node, site: text if site == ROOT else without_restatements(text, node, site, options)
    )


def distant_keywords(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """The same in a later sentence, which is only likely to be about the parameter."""

    def change(text: str, node: Schema, site: Site) -> str:
        return text if site == ROOT else without_restatements(text, node, site, options, anywhere=True)

    return _in_parameters(tool, change)


def echoes(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """A description that is the parameter's own name again."""
    if options.needs_descriptions:
        return tool
    return _in_parameters(tool, lambda text, node, site: "" if is_echo(text, site.name, node) else text)


def near_echoes(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """A description made only of words from the parameter's name, the tool's name and its first sentence."""
    if options.needs_descriptions or options.is_generated:
        return tool
    summary = re.split(r"[.\n]", tool.description.strip(), maxsplit=1)[0]

    def change(text: str, node: Schema, site: Site) -> str:
        context = f"{tool.name} {summary} {'optional' if site.optional else 'required'}"
        # It has to share a word with the name, or it is what tells `source` from `target`.
        is_needless = is_implied(text, site.name, node, context) and stems(text) & stems(site.name)
        return "" if is_needless else text

    return _in_parameters(tool, change)


def result_sections(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    """The model sees what a tool returns or raises when it calls it."""
    # With no summary, what the tool returns is all that says what it does.
    if not has_summary(tool.description):
        return tool
    # Pydantic AI puts the rest in tags only to set it apart from what is returned.
    if tagged := re.fullmatch(r"(?s)<summary>(.*)</summary>\n(<returns>.*)", tool.description):
        is_dropped = without_sections(f"Summary\n{tagged[2]}", RETURNS) == "Summary"
        return with_description(tool, tagged[1]) if is_dropped else tool
    return with_description(tool, without_sections(tool.description, RETURNS))


def example_sections(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    if tool.description.startswith("<summary>"):
        return tool
    return with_description(tool, without_sections(tool.description, EXAMPLES))


def filler(tool: ToolDefinition, options: TrimOptions) -> ToolDefinition:
    return _everywhere(tool, lambda text: without_filler(text, of_tool=True))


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
    return _in_parameters(with_description(tool, change(tool.description)), lambda text, node, site: change(text))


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
