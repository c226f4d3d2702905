"""Whether a value that a fix would change also serves other tools or other code."""

import os
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from msgspec import Struct

from promptlint.errors import UnreadableError
from promptlint.fix.editors import editor_for
from promptlint.fix.parts import SchemaPart
from promptlint.languages.editor import Use
from promptlint.languages.registry import LANGUAGES
from promptlint.model import Inventory, Span, Tool
from promptlint.project.cache import digest
from promptlint.project.project import Project
from promptlint.project.source import Source, read_bytes
from promptlint.project.stamps import FileStamps


class SavedUses(Struct, frozen=True):
    state: str
    """A digest of the saved files as they were when they were searched."""
    by_file: dict[str, Use]


class Sharing:
    def __init__(self, project: Project, inventory: Inventory) -> None:
        self._project = project
        self._inventory = inventory
        self._table = project.cache.table("uses", SavedUses)
        self._read: dict[str, bytes] = {}
        self._uses: dict[tuple[str, str], Use] = {}

    def is_shared(self, part: SchemaPart) -> bool:
        if part.is_aliased or any(self._users[place] > 1 for place in part.places):
            return True
        return any(self._use(*holder).references > 1 for holder in part.holders)

    def is_read(self, part: SchemaPart, tool: Tool) -> bool:
        """Whether code may look up a key that the part drops."""
        path = tool.span.path
        whole = part.owner or (None if _is_code(path) else (path, os.path.basename(path)))
        holders = filter(None, (whole, *part.holders)) if part.dropped else ()
        return any(not self._use(*holder).keys.isdisjoint(part.dropped) for holder in holders)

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

    def _use(self, path: str, name: str) -> Use:
        if (path, name) not in self._uses:
            self._uses[path, name] = self._look_up(path, name)
        return self._uses[path, name]

    def _look_up(self, path: str, name: str) -> Use:
        """Each file's answer is remembered, so that only buffers and newly saved files are read again."""
        state, earlier_state, changed = self._changes
        key = digest(path, name)
        saved = self._table.get(key)
        if saved is None or saved.state != state:
            known, stale = (saved.by_file, changed) if saved and saved.state == earlier_state else ({}, self._stamps)
            by_file = {other: use for other, use in known.items() if other in self._stamps and other not in stale}
            for other in stale:
                if name.encode() in (data := self._code(other)):
                    by_file[other] = _find_use(path, name, other, data.decode(errors="replace"))
            saved = self._table.put(key, SavedUses(state, by_file))
        buffers = self._project.buffers.items()
        uses = [_find_use(path, name, other, text) for other, text in buffers if _is_code(other) and name in text]
        uses += saved.by_file.values()
        return Use(sum(use.references for use in uses), frozenset(key for use in uses for key in use.keys))

    @cached_property
    def _stamps(self) -> dict[str, str]:
        files, buffers = FileStamps(self._project), self._project.buffers
        return {path: files.stamp(path) for path in self._project.files if _is_code(path) and path not in buffers}

    @cached_property
    def _changes(self) -> tuple[str, str, Collection[str]]:
        """The state of the saved files now and on the last run, and the files that differ between the two."""
        table = self._project.cache.table("use-stamps", dict[str, str])
        earlier, state = table.get("last") or {}, _state_of(self._stamps)
        if earlier == self._stamps:
            return state, state, ()
        table.put("last", self._stamps)
        return state, _state_of(earlier), {path for path, stamp in self._stamps.items() if earlier.get(path) != stamp}

    def _code(self, path: str) -> bytes:
        if path not in self._read:
            try:
                self._read[path] = read_bytes(path)
            except UnreadableError:
                self._read[path] = b""
        return self._read[path]


def _is_code(path: str) -> bool:
    return LANGUAGES.read_as(path).is_code


def _state_of(stamps: dict[str, str]) -> str:
    return digest("\0".join([*stamps, *stamps.values()]))


def _find_use(path: str, name: str, other: str, text: str) -> Use:
    """What the file `other`, which holds `text`, does with the name from `path`."""
    editor = editor_for(Source(other, text))
    if editor is None:
        # Code that we cannot read may use it any number of times.
        return Use(references=2)
    return editor.references(name, needs_import=other != path and _is_code(path))
