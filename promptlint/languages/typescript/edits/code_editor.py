"""Changes what TypeScript and JavaScript send."""

import re
from collections.abc import Iterator, Mapping, Sequence

from promptlint.languages.code_editor import BlockEdit, CodeEditor
from promptlint.languages.splice import NotEditableError
from promptlint.languages.style import Code
from promptlint.languages.typescript.edits import cuts, histories, versions
from promptlint.languages.typescript.edits.blocks import mark_block
from promptlint.languages.typescript.edits.draft import KEPT, Draft, entry_around, is_posted, require_open_type
from promptlint.languages.typescript.edits.templates import move_last
from promptlint.languages.typescript.scopes import references_to
from promptlint.languages.typescript.sites import Site
from promptlint.languages.typescript.syntax import (
    CALLS,
    WRAPPERS,
    ancestors,
    arguments_of,
    child,
    children,
    holder_of,
    walk,
)
from promptlint.model import Edit, Json, Slot, Span, Stretch
from promptlint.project.files import Files

_FOR_PEOPLE = re.compile(r"\Aconsole\.|(?:\A|\.)(?:write\w*|appendFile\w*|split)\Z")
_PASSING = WRAPPERS | {
    "template_substitution",
    "template_string",
    "binary_expression",
    "arguments",
    "member_expression",
}


class ScriptCodeEditor(CodeEditor):
    def __init__(self, files: Files) -> None:
        self._draft = Draft(files)

    def edits(self) -> list[Edit]:
        return self._draft.edits()

    def may_have(self, path: str, distribution: str, version: str) -> bool:
        """A Python distribution has no bearing here. Each edit checks the npm package that it needs."""
        return True

    def add_arguments(self, beside: Span, added: Mapping[str, Json]) -> None:
        entry = entry_around(self._draft.site_at(beside))
        for key in () if is_posted(self._draft.taker_of(entry)) else added:
            versions.require(entry, key, versions.IN_A_REQUEST)
        self._draft.add_entries(entry.at(entry.node.parent), added)

    def add_to_definition(self, definition: Span, added: Mapping[str, Json]) -> None:
        site = self._draft.site_at(definition)
        # Every request that sends a deferred tool is known, so its list may be exported.
        is_deferring = "defer_loading" in added
        if is_deferring:
            require_open_type(site)
        for key in () if not is_deferring and is_posted(self._draft.taker_of(site)) else added:
            versions.require(site, key, versions.IN_A_BLOCK)
        self._draft.add_entries(site, added)

    def add_item(self, items: Span, item: Json, *, first: bool = False) -> None:
        site = self._draft.site_at(items)
        if holder_of(holder_of(holder_of(entry_around(site).node))) != self._draft.taker_of(site).node:
            raise NotEditableError("its tools are not passed in the call that sends them")
        listed = children(site.node) if site.node.type == "array" else []
        if listed and first:
            self._draft.add_before(site.at(listed[0]), [self._draft.render(site.at(listed[0]), item)])
        else:
            self._draft.set_value(site, [item, Code(f"...{KEPT}")] if first else [Code(f"...{KEPT}"), item])

    def cut(self, stretches: Sequence[Stretch]) -> None:
        for stretch in stretches:
            cuts.cut(self._draft, stretch)

    def append_once(self, appended: Span) -> None:
        histories.append_once(self._draft, self._draft.site_at(appended))

    def remove_marker(self, marker: Span) -> None:
        entry = entry_around(self._draft.site_at(marker))
        self._draft.taker_of(entry)
        self._draft.remove_entry(entry)

    def mark_block(self, edit: BlockEdit) -> None:
        mark_block(self._draft, edit)

    def move_last(self, changing: Sequence[Stretch], slot: Slot | None) -> None:
        if slot is None:
            raise NotEditableError
        move_last(self._draft, self._draft.site_at(slot.span), changing)

    def compact_json(self, call: Span, *, unindent: bool, unescape: bool) -> None:
        """`JSON.stringify` escapes no letters, so only its indent can go, with a replacer that is only a filler."""
        site = self._draft.site_at(call)
        arguments = arguments_of(site.node)
        if len(arguments) != 3 or arguments[2].type not in ("number", "string", "identifier"):
            raise NotEditableError
        if any(node.type == "comment" for node in walk(site.node)):
            raise NotEditableError
        for reader in _calls_given(site):
            if _FOR_PEOPLE.search(site.module.dotted(reader.node)):
                raise NotEditableError(f"line {reader.span.line} also prints, saves or splits this JSON")
        has_replacer = site.at(arguments[1]).text not in ("null", "undefined")
        self._draft.replace(site, arguments[1 if has_replacer else 0].end_byte, arguments[2].end_byte)


def _calls_given(text: Site) -> Iterator[Site]:
    """The calls in its file that get a text, as an argument or as their object, through any variables."""
    pending, seen = [text.node], {text.node}
    while pending:
        holder = next((node for node in ancestors(pending.pop()) if node.type not in _PASSING), text.module.root)
        if holder.type in CALLS:
            yield text.at(holder)
        elif holder.type == "variable_declarator" and (name := child(holder, "name")):
            pending += [node for node in references_to(text.module, name) if node not in seen]
            seen.update(pending)
