"""Whether a value that a fix would change also serves other tools or other code."""

import os
import re
from collections import Counter
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from promptlint.cache import digest
from promptlint.discover.files import Files
from promptlint.errors import UnreadableError
from promptlint.fix.parts import Part
from promptlint.model import Inventory, Span, Tool
from promptlint.project import Project
from promptlint.source import read_bytes

_IMPORT = r"(?m)^[ \t]*(?:from[ \t]+\S+[ \t]+)?import[ \t]+(?:\([^)]*\)|.*)"
# A look-up such as `tool["input_schema"]["required"]`, which would fail without its key.
_LOOK_UP = r"""(?i)(?:\]|\b\w*(?:schema|prop|spec|field|tool|def)\w*)(?=(?:\[|\.get\(|\.pop\()["']([\w$]+)["'])"""


class Use(Struct, frozen=True):
    """What the project's code does with a constant, a function or a data file."""

    references: int = 0
    keys: frozenset[str] = frozenset()
    """The keys that files which mention it look up in what may be a schema."""


class Sharing:
    def __init__(self, project: Project, inventory: Inventory) -> None:
        self._project = project
        self._inventory = inventory
        self._table = project.cache.table("uses", Use)
        self._uses: dict[tuple[str, str], Use] = {}

    def is_shared(self, part: Part) -> bool:
        if part.is_anchored or any(self._users[place] > 1 for place in part.places):
            return True
        return any(self._use(*holder).references > 1 for holder in part.holders)

    def is_read(self, part: Part, tool: Tool) -> bool:
        """Whether code may look up a key that the part drops."""
        path = tool.span.path
        whole = part.owner or (None if path.lower().endswith(".py") else (path, os.path.basename(path)))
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
        """Saved files are remembered apart from buffers, so that a keystroke reads no file again."""
        buffers = {other: text for other, text in self._project.buffers.items() if other.lower().endswith(".py")}
        key = digest(self._state, path, name)
        saved = self._table.get(key)
        if saved is None:
            mentioning = {
                other: data.decode(errors="replace") for other, data in self._code.items() if name.encode() in data
            }
            saved = self._table.put(key, _find_use(path, name, mentioning))
        unsaved = _find_use(path, name, {other: text for other, text in buffers.items() if name in text})
        return Use(saved.references + unsaved.references, saved.keys | unsaved.keys)

    @cached_property
    def _saved_paths(self) -> list[str]:
        return [
            path for path in self._project.files if path.lower().endswith(".py") and path not in self._project.buffers
        ]

    @cached_property
    def _state(self) -> str:
        files = Files(self._project)
        return digest("\0".join([f"{path} {files.stamp(path)}" for path in self._saved_paths]))

    @cached_property
    def _code(self) -> dict[str, bytes]:
        code = {}
        for path in self._saved_paths:
            with suppress(UnreadableError):
                code[path] = read_bytes(path)
        return code


def _find_use(path: str, name: str, code: dict[str, str]) -> Use:
    word = rf"\b{re.escape(name)}\b"
    definition = rf"(?m)^[ \t]*(?:(?:async )?def {word}|(?:self\.)?{word}\s*(?::[^=\n]+)?=(?!=))"
    references, keys = 0, set[str]()
    for other, text in code.items():
        imports = "\n".join(re.findall(_IMPORT, text))
        # Another file reaches it by an import or as an attribute. Otherwise the name is that file's own.
        if other == path or not path.lower().endswith(".py") or re.search(rf"{word}|\*", imports):
            mentions = re.findall(rf"(?<![\"'`]){word}", re.sub(_IMPORT, "", text))
            references += max(len(mentions) - len(re.findall(definition, text)), 0)
            # Under another name it may be used any number of times.
            references += 2 * len(re.findall(rf"{word} as ", imports))
        elif found := len(re.findall(rf"\.{word}", text)):
            references += found
        else:
            continue
        keys.update(re.findall(_LOOK_UP, text))
    return Use(references, frozenset(keys))
