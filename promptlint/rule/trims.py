"""Runs the trims for the rules that offer them as fixes, and remembers the results.

The trims themselves are imported only when a result is not remembered, so that a warm run never loads them.
"""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from promptlint.cost.scale import Scale
from promptlint.fix.parts import SchemaPart, marked_schema, redefined, with_parts
from promptlint.languages.registry import LANGUAGES
from promptlint.model import (
    HOLE,
    Change,
    Json,
    Prompt,
    Redefine,
    Reword,
    Span,
    Text,
    Tool,
    marked,
    pointer_steps,
)
from promptlint.project.cache import Cache, key_of
from promptlint.providers.registry import schema_traits
from promptlint.providers.shapes import may_be_strict
from promptlint.rule.memo import remember
from promptlint.trim.definition import ToolDefinition, TrimOptions

ToolTrims = Literal["schema", "wording"]
PromptTrim = Literal["whitespace", "filler", "repeats"]

# In tokens. A smaller saving is not worth a line in anyone's diff.
LEAST_SAVING = 3
# A description beside the docstring is a second text to maintain, so it has to be well shorter.
MOST_LEFT_BESIDE_DOCSTRING = 0.75
# Nobody misses fewer words than this from a docstring.
FEW_WORDS = 15


class Trimmed(Struct, frozen=True):
    """A tool's description and schema after some trims."""

    safe: bool
    description: str
    schema: dict[str, Json]
    labels: list[str]
    """What the trims took out."""
    saving: int
    keeps_docstring: bool = False

    def as_change(self, tool: Tool, title: str) -> Change:
        action = Redefine(tool, self.description, self.schema, self.keeps_docstring)
        return Change(title=title, safe=self.safe, action=action, saving=self.saving)


class Trims(Struct, frozen=True):
    """`context.trims`: lighter versions of tools and prompts."""

    scale: Scale
    cache: Cache

    def tool(self, tool: Tool, group: ToolTrims) -> list[Trimmed]:
        """The tool after the group's safe trims, then after its unsafe ones too. Each is listed if it saves more."""
        scale, target = self.scale, self.scale.target(tool)
        original = ToolDefinition(tool.name, marked(tool.description), marked_schema(tool))
        options = _options(tool, scale)

        def weigh(definition: ToolDefinition) -> int:
            return scale.tool(redefined(tool, definition.description, definition.schema), target).tokens

        def compute() -> list[Trimmed]:
            from promptlint.trim.pipeline import SCHEMA, WORDING, trimmed

            trims = {"schema": SCHEMA, "wording": WORDING}[group]
            # Where every keyword is billed, each trim need not be weighed by itself.
            weighs_each_trim = group == "schema" and not target.provider.schemas.billed_as_written
            results: list[Trimmed] = []
            current, labels, best = original, list[str](), 0
            for is_safe in (True, False):
                before = current
                current, more = trimmed(
                    current, trims, options, unsafe=not is_safe, weigh=weigh if weighs_each_trim else None
                )
                keeps_docstring = False
                if tool.description_slot and not is_safe:
                    current, keeps_docstring = _sparing_docstring(before, current)
                labels = list(dict.fromkeys([*labels, *more]))
                if more and (saving := weigh(original) - weigh(current)) >= best + LEAST_SAVING:
                    results.append(
                        Trimmed(is_safe, current.description, current.schema, labels, saving, keeps_docstring)
                    )
                    best = saving
            return results

        is_beside = bool(tool.description_slot)
        key = key_of(group, original, options, is_beside, target.provider.name, target.facts, target.api)
        return remember(self.cache, "trims", list[Trimmed], key, compute)

    def repeated_subschema(self, schema: dict[str, Json]) -> tuple[str, list[str]]:
        """The JSON of the property whose copies take the most room, and the name of each copy."""

        def compute() -> tuple[str, list[str]]:
            from promptlint.trim.defs import heaviest_repeat

            return heaviest_repeat(schema)

        return remember(self.cache, "repeated-subschemas", tuple[str, list[str]], key_of(schema), compute)

    def prompt(self, prompt: Prompt, trim: PromptTrim, title: str, *, least: int = 1) -> Change | None:
        """None unless it saves `least` tokens. Repeats are looked for across the whole of a composed prompt."""
        action = Reword(prompt, "", trim == "repeats" and prompt.whole is not None)
        old, target = marked(action.old), self.scale.target(prompt)
        is_in_code = LANGUAGES.read_as(prompt.span.path).is_code
        key = (trim, is_in_code, old)
        new = remember(self.cache, "prompt-trims", str, key, partial(_trimmed_prompt, *key))
        # Counting is slow, and no trim saves more tokens than characters.
        least = max(least, LEAST_SAVING)
        if not new.strip() or len(old) - len(new) < least:
            return None
        saving = self.scale.text(action.old, target).tokens - self.scale.text(new.replace(HOLE, ""), target).tokens
        if saving < least:
            return None
        return Change(title=title, safe=False, action=Reword(prompt, new, action.whole), saving=saving)

    def examples(self, text: Text) -> str:
        """The sections of a text that are headed as examples."""

        def compute() -> str:
            from promptlint.text.outline import EXAMPLES, ProseOutline
            from promptlint.trim.prose import tidy

            outline = ProseOutline(tidy(text.literal))
            return "\n".join(
                outline.text_of(range(section.start, section.end)) for section in outline.sections(EXAMPLES)
            )

        return remember(self.cache, "examples", str, text.literal, compute)

    def without_examples(self, tool: Tool, pointers: Iterable[str], title: str) -> Change | None:
        """Drops the examples from these of `tool.texts`."""

        def compute(text: str) -> str:
            from promptlint.trim.descriptions import without_examples

            return without_examples(text)

        parts = []
        for path in pointers:
            old = marked(tool.texts[path])
            if (new := remember(self.cache, "parameter-trims", str, old, partial(compute, old))) != old:
                parts.append(SchemaPart(path=_path_of_parent(tool.input_schema, path), put={"description": new}))
        return self._unsafe_change(with_parts(tool, parts), title) if parts else None

    def sentences(self, tool: Tool) -> list[str]:
        """The long sentences in the running text of its description, except the first."""
        text = marked(tool.description)

        def compute() -> list[str]:
            from promptlint.trim.boilerplate import sentences

            return sentences(text)

        return remember(self.cache, "sentences", list[str], text, compute)

    def without_sentences(self, tool: Tool, sentences: Collection[str], title: str) -> Change | None:
        """Drops these of its `sentences`, except warnings and restrictions."""
        old = marked(tool.description)

        def compute() -> str:
            from promptlint.trim.boilerplate import without_sentences

            return without_sentences(old, sentences)

        # A docstring that people read has to stand by itself.
        if tool.description_slot:
            return None
        if not sentences or (new := remember(self.cache, "boilerplate", str, (old, sorted(sentences)), compute)) == old:
            return None
        return self._unsafe_change(Redefine(tool, new, marked_schema(tool)), title)

    def _unsafe_change(self, action: Redefine, title: str) -> Change | None:
        tool = action.tool
        left = self.scale.tool(redefined(tool, action.description, action.schema), self.scale.target(tool))
        saving = self.scale.tool(tool).tokens - left.tokens
        return Change(title=title, safe=False, action=action, saving=saving) if saving >= LEAST_SAVING else None


def _sparing_docstring(old: ToolDefinition, new: ToolDefinition) -> tuple[ToolDefinition, bool]:
    """What to send if people read the docstring too, and whether that is written beside it."""
    import inspect

    before, after = len(old.description.split()), len(new.description.split())
    is_doctest_kept = old.description.count(">>>") == new.description.count(">>>")
    # What the framework has put into tags cannot be cut in the docstring.
    if before - after < FEW_WORDS and is_doctest_kept and not old.description.startswith("<"):
        return new, False
    if after > before * MOST_LEFT_BESIDE_DOCSTRING or HOLE in new.description:
        return replace(new, description=old.description), False
    return replace(new, description=inspect.cleandoc(new.description).rstrip()), True


def _trimmed_prompt(trim: PromptTrim, is_in_code: bool, old: str) -> str:
    """Empty if nothing changes, or if something essential would be lost."""
    from promptlint.trim import prose
    from promptlint.trim.essentials import keeps_essentials
    from promptlint.trim.filler import without_filler

    if trim == "whitespace":
        new = prose.tidy_between_ends(old, hangs=is_in_code)
    elif trim == "filler":
        new = without_filler(old)
    else:
        new = prose.without_repeats(old)
    return new if new != old and keeps_essentials(old, new) else ""


def _path_of_parent(node: Json, path: str) -> tuple[str | int, ...]:
    """The keys and list indexes that lead to the object which holds the value at a JSON Pointer."""
    steps: list[str | int] = []
    for step in pointer_steps(path)[:-1]:
        steps.append(int(step) if isinstance(node, list) else step)
        node = node[steps[-1]]
    return tuple(steps)


def _options(tool: Tool, scale: Scale) -> TrimOptions:
    requests = scale.requests_of(tool)
    targets = [scale.target(request) for request in requests] or [scale.target(tool)]
    providers = [target.provider.name if target.provider_known else None for target in targets]
    documented = {piece.span for piece in tool.docstring.pieces} if tool.docstring else set[Span]()
    is_documented = any(piece.span in documented for text in tool.texts.values() for piece in text.pieces)
    schemas = schema_traits(providers, tool.provider)
    if tool.served:
        # The model only prices it. Any client may read it, so it gets nothing that one of them refuses.
        schemas = replace(schemas, takes_type_lists=False, open_by_default=False)
    return TrimOptions(
        schemas=schemas,
        served=tool.served,
        strict=may_be_strict(tool, requests),
        partial=tool.partial or tool.has_guessed_schema,
        needs_descriptions=is_documented or tool.has_guessed_schema,
        is_generated=not tool.is_written_as_data,
        is_docstring=any(piece.span in documented for piece in tool.description.pieces),
        documents_parameters=is_documented,
    )
