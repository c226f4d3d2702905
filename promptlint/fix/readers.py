"""Who sees a value besides the model, and whether a change to it would matter to them."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from promptlint.fix.parts import SchemaPart, marked_schema
from promptlint.languages.project_uses import ProjectUses
from promptlint.languages.uses import FAR, NEAR, Subject, Use
from promptlint.model import Change, Edit, Inventory, Json, Request, Span, Tool, pointer
from promptlint.model.fix import (
    Action,
    Compact,
    MarkCache,
    MoveLast,
    Redefine,
    Reword,
    Unlist,
    marked,
    moved_to_turn,
    subject_of,
)
from promptlint.project.project import Project

# Whatever else a schema loses or gains can decide whether strict mode accepts it.
_ANNOTATIONS = frozenset({"title", "description", "$schema", "$comment", "examples"})


class Objection(NamedTuple):
    reason: str
    breaks: bool
    """Code depends on what would change, so that not even an unsafe fix may be made."""


class Judgement(NamedTuple):
    objection: Objection | None
    """The strongest. None if the part is shown to change only what the model is sent, or is to be reviewed anyway."""
    is_provisional: bool = False


class Readers:
    """Unless `thorough`, it searches only as far as it takes to list a fix, and a judgement may be provisional."""

    def __init__(self, project: Project, inventory: Inventory, uses: ProjectUses, *, thorough: bool) -> None:
        self._project = project
        self._inventory = inventory
        self._uses = uses
        self._is_thorough = thorough
        self._reach = FAR
        self._was_cut_short = False

    def judge(self, part: SchemaPart, change: Change) -> Judgement:
        self._reach, self._was_cut_short = FAR if change.safe else NEAR, False
        found = list(self._objections(part, change.action))
        if self._was_cut_short and change.safe:
            found.append(Objection("too much code may use it", breaks=False))
        strongest = max(found, key=lambda objection: objection.breaks, default=None)
        return Judgement(strongest, self._was_cut_short and not self._is_thorough)

    def _uses_of(self, subject: Subject) -> list[Use]:
        uses = self._uses.of(subject, self._reach)
        if not any(use.kind == "unfollowed" for use in uses):
            return uses
        self._was_cut_short = True
        return self._uses.of(subject) if self._is_thorough else uses

    def _objections(self, part: SchemaPart, action: Action) -> Iterator[Objection]:
        if isinstance(action, Redefine):
            if any(self._users[place] > 1 for place in part.places):
                yield Objection("other tools or prompts share it", breaks=False)
            yield from self._to_redefining(part, action.tool)
        elif isinstance(action, Reword):
            touched = [piece.span for piece in action.old.pieces if _is_edited(piece.span, part.edits)]
            yield from self._to_rewording(touched, marked(action.old), action.text)
        elif isinstance(action, Unlist):
            for name in action.names:
                for use in self._uses_of(Subject("item", action.request.listed_at[name], name)):
                    if use.kind == "looks up":
                        yield Objection(f"{self._place(use)} depends on what the list holds", breaks=True)
        elif isinstance(action, Compact):
            yield from self._to_compacting(action.dump.span)
        elif isinstance(request := subject_of(action), Request):
            if isinstance(action, MarkCache) and action.prefix:
                yield from self._to_making_blocks(action)
            is_stored = not isinstance(action, MoveLast) or action.is_stored
            if moved_to_turn(action) and is_stored and request.history and not request.run_input:
                yield from self._to_appending(request.history.asks or request.history.span)
            # Words that are moved or cut are no longer there for code that looks for them.
            texts = (*request.system, *(block for message in request.messages for block in message.blocks))
            for literal in dict.fromkeys(piece.span for text in texts for piece in text.pieces):
                old, new = self._before_and_after(literal, part.edits)
                found = self._to_rewording([literal], old, new, part.edits) if old != new else ()
                yield from (objection for objection in found if objection.breaks)

    def _to_making_blocks(self, action: MarkCache) -> Iterator[Objection]:
        """The string that is marked becomes a list."""
        last = action.last or next(iter(action.request.system[-1:]), None)
        if last and last.slot and last.slot.block is None:
            uses = self._uses_of(Subject("text", last.slot.span))
            is_taken = any(use.kind == "takes" for use in uses)
            for use in uses:
                if use.kind in ("needs text", "prints") or (use.kind == "escapes" and is_taken):
                    yield Objection(f"{self._place(use)} reads the text, and expects a string", breaks=True)

    def _to_appending(self, asks: Span) -> Iterator[Objection]:
        """Whoever is shown the user's message would be shown the new one too."""
        for use in self._uses_of(Subject("text", asks, "content")):
            if use.kind == "escapes":
                yield Objection(f"{self._place(use)} uses the history too", breaks=True)

    def _to_compacting(self, dump: Span) -> Iterator[Objection]:
        uses = self._uses_of(Subject("text", dump))
        # What code takes out of a list of messages may be any of them.
        is_itself = not any(use.kind == "takes" for use in uses)
        for use in uses:
            if use.kind == "prints" and is_itself:
                yield Objection(f"{self._place(use)} also prints this JSON", breaks=True)
            elif use.kind == "searches" and re.search(r'\n|": |, "|  ', use.detail):
                yield Objection(f"{self._place(use)} depends on the layout of this JSON", breaks=True)

    def _to_redefining(self, part: SchemaPart, tool: Tool) -> Iterator[Objection]:
        where = pointer(*part.path or ())
        if part.is_wording:
            text = tool.description if part.path is None else tool.texts[f"{where}/description"]
            yield from self._to_rewording(list(part.places), marked(text), part.put["description"])
            if tool.docstring and self._changes_doctest(part):
                yield Objection("it would change a doctest", breaks=True)
        elif where in tool.places and tool.has_plain_schema:
            yield from self._to_restructuring(part, tool, tool.places[where])
        else:
            # A generated schema loses a description, which code then finds to be None.
            for use in self._uses_of(Subject("text", part.places[0])):
                if use.kind == "takes":
                    yield Objection(f"{self._place(use)} reads the description", breaks=True)
                elif use.kind == "escapes":
                    yield self._escape(use)

    def _to_rewording(
        self, literals: list[Span], old: str, new: str, edits: tuple[Edit, ...] = ()
    ) -> Iterator[Objection]:
        for use in (use for literal in dict.fromkeys(literals) for use in self._uses_of(Subject("text", literal))):
            if use.kind == "looks up":
                yield Objection(f"{self._place(use)} depends on the exact text", breaks=True)
            elif use.kind == "searches" and _search_differs(use.detail, old, new) and not self._goes(use, edits):
                yield Objection(f"{self._place(use)} looks for {_shortened(use.detail)} in the text", breaks=True)
            elif use.kind == "escapes":
                yield self._escape(use)

    def _to_restructuring(self, part: SchemaPart, tool: Tool, container: Span) -> Iterator[Objection]:
        node: Json = marked_schema(tool)
        for step in part.path or ():
            node = node[step]
        for key in (*part.dropped, *part.put):
            for use in self._uses_of(Subject("key", container, key, json.dumps(node.get(key)))):
                if use.kind == "looks up" or (use.kind == "searches" and key in use.detail):
                    yield Objection(f"{self._place(use)} reads `{key}`", breaks=True)
                elif use.kind == "sets" and use.detail == "strict" and not tool.strict and key not in _ANNOTATIONS:
                    yield Objection(f"{self._place(use)} sets `strict`, which may need `{key}`", breaks=True)
                elif use.kind in ("escapes", "searches"):
                    yield self._escape(use)
        if part.is_linked and (properties := tool.places.get("/properties")):
            for use in self._uses_of(Subject("object", properties)):
                if use.kind == "replaces":
                    yield Objection(f"{self._place(use)} adds parameters, which may use the definitions", breaks=True)

    def _changes_doctest(self, part: SchemaPart) -> bool:
        """All of a docstring's examples may go, but those that stay must stay as they are."""
        versions = [self._before_and_after(literal, part.edits) for literal in part.places]
        return any(">>>" in before and _examples(after) not in ([], _examples(before)) for before, after in versions)

    def _goes(self, search: Use, edits: tuple[Edit, ...]) -> bool:
        """Whether the fix takes the search out too, as it does the `replace` that filled a placeholder."""
        source = self._project.source(search.span.path)
        before, after = self._before_and_after(source.span(0, len(source.text)), edits)
        return search.detail in before and search.detail not in after

    def _before_and_after(self, literal: Span, edits: tuple[Edit, ...]) -> tuple[str, str]:
        """The literal as it is written, and with the edits that lie inside it."""
        source = self._project.source(literal.path)
        done, end = source.offsets(literal)
        edited = []
        for edit in sorted((edit for edit in edits if literal.contains(edit.span)), key=lambda edit: edit.span):
            start, stop = source.offsets(edit.span)
            edited += [source.text[done:start], edit.replacement]
            done = stop
        return source.slice(literal), "".join([*edited, source.text[done:end]])

    def _escape(self, use: Use) -> Objection:
        return Objection(
            f"{use.detail if use.kind == 'escapes' and use.detail else self._place(use)} uses it too", False
        )

    def _place(self, use: Use) -> str:
        return f"{os.path.relpath(use.span.path, self._project.root)}:{use.span.where}"

    @cached_property
    def _users(self) -> Counter[Span]:
        users: Counter[Span] = Counter()
        for tool in self._inventory.tools:
            texts = [{piece.span for piece in text.pieces} for text in (tool.description, *tool.texts.values())]
            # One docstring describes both a tool and its parameters.
            docstring = {piece.span for piece in tool.docstring.pieces} if tool.docstring else set()
            users.update([*docstring, *(span for spans in texts for span in spans - docstring)])
            users.update(span for path, span in tool.places.items() if path not in tool.texts)
        for prompt in self._inventory.prompts:
            users.update({piece.span for piece in prompt.text.pieces})
        return users


def _is_edited(literal: Span, edits: tuple[Edit, ...]) -> bool:
    return any(literal.contains(edit.span) or edit.span.contains(literal) for edit in edits)


def _search_differs(needle: str, old: str, new: str) -> bool:
    """The text may be a part of the one that is searched, and so a part of the needle."""
    return old.count(needle) != new.count(needle) or old.strip() in needle


def _shortened(needle: str) -> str:
    return json.dumps(needle if len(needle) <= 40 else f"{needle[:39]}…", ensure_ascii=False)


def _examples(docstring: str) -> list[list[str]]:
    """Each runs from `>>>` to a blank line, and its output is compared with its margin taken off."""
    examples = []
    for paragraph in "\n".join(line.rstrip() for line in docstring.rstrip("\"' \n").split("\n")).split("\n\n"):
        lines = paragraph.split("\n")
        if first := next((line for line in lines if line.lstrip().startswith(">>>")), None):
            margin = first[: len(first) - len(first.lstrip())]
            examples.append([line.removeprefix(margin) for line in lines[lines.index(first) :]])
    return examples
