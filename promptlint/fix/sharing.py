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
        key = digest(self._state, path, name)
        return self._table.get(key) or self._table.put(key, self._find_use(path, name))

    def _find_use(self, path: str, name: str) -> Use:
        word, needle = rf"\b{re.escape(name)}\b", name.encode()
        references, keys = 0, set[str]()
        for other, data in self._code.items():
            if needle not in data:
                continue
            text = data.decode(errors="replace")
            definitions = len(
                re.findall(rf"(?m)^[ \t]*(?:(?:async )?def {word}|(?:self\.)?{word}\s*(?::[^=\n]+)?=(?!=))", text)
            )
            imports = "\n".join(re.findall(_IMPORT, text))
            # Another file reaches it by an import or as an attribute. Otherwise the name is that file's own.
            if other == path or not path.lower().endswith(".py") or re.search(rf"{word}|\*", imports):
                found = len(re.findall(rf"(?<![\"'`]){word}", re.sub(_IMPORT, "", text))) - definitions
                references += max(found, 0) + 2 * len(re.findall(rf"{word} as ", imports))
            elif found := len(re.findall(rf"\.{word}", text)):
                references += found
            else:
                continue
            keys.update(re.findall(_LOOK_UP, text))
        return Use(references, frozenset(keys))

    @cached_property
    def _paths(self) -> list[str]:
        return [path for path in self._project.files if path.lower().endswith(".py")]

    @cached_property
    def _state(self) -> str:
        files = Files(self._project)
        return digest("\0".join([f"{path} {files.stamp(path)}" for path in self._paths]))

    @cached_property
    def _code(self) -> dict[str, bytes]:
        code, buffers = {}, self._project.buffers
        for path in self._paths:
            with suppress(UnreadableError):
                code[path] = buffers[path].encode(errors="replace") if path in buffers else read_bytes(path)
        return code
