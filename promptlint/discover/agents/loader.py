"""Collects what each agent loads, so that a file which several read is one entry."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from promptlint.discover.agents.listing import AgentFiles
from promptlint.discover.agents.markdown import Markdown
from promptlint.discover.agents.settings import flag, merged, plain_data
from promptlint.errors import UnreadableError
from promptlint.languages.data.documents import read_document
from promptlint.model import ContextFile, Json, Load, Piece, Text, Unreadable
from promptlint.model.context import ContextKind
from promptlint.project.files import Files
from promptlint.project.source import unreadable_file
from promptlint.project.stamps import stem_of
from promptlint.values.types import Value


class PathMatch(NamedTuple):
    path: str
    folder: str
    """The subfolder of the project that it applies to, ending in a slash. Empty for the whole project."""

    @property
    def when(self) -> str:
        return f"for files in {self.folder}" if self.folder else ""


class Skill(NamedTuple):
    name: str
    document: Markdown
    when: str
    """What makes the agent list it. Empty if it always does."""

    @property
    def is_for_users_only(self) -> bool:
        return flag(self.document.value("disable-model-invocation")) is True


class Loader:
    def __init__(self, files: Files, listing: AgentFiles) -> None:
        self.files = files
        self.listing = listing
        self.unreadable: dict[str, Unreadable] = {}
        self.commented: list[str] = []
        self._entries: dict[tuple[str, bool], ContextFile] = {}
        self._markdown: dict[str, Markdown | None] = {}
        self._real_base = os.path.realpath(listing.base)

    def matches(self, pattern: str, *, nested: bool = True) -> list[PathMatch]:
        """The files whose path ends in this pattern, those for the whole project first."""
        whole = re.compile(f"(|(?!\\.).*?/){pattern}" if nested else f"(){pattern}")
        found = [
            PathMatch(self.path(relative), match[1])
            for relative in self.listing.paths
            if (match := whole.fullmatch(relative))
        ]
        return sorted(found, key=lambda match: match.folder)

    def named(self, name: str) -> list[PathMatch]:
        """The files with a name that an agent's settings give, in any folder."""
        if "\0" in name:
            return []
        prefix = os.path.join(self.listing.base, "")
        found = {match.folder: match for match in self.matches(re.escape(name))}
        for path in (self.path(name), *self.files.named(stem_of(name))):
            relative = path.removeprefix(prefix).replace(os.sep, "/")
            if f"/{relative}".endswith(f"/{name}") and path.startswith(prefix) and self.files.exists(path):
                found.setdefault(relative.removesuffix(name), PathMatch(path, relative.removesuffix(name)))
        if not found and self.files.exists(self.path(name)):
            return [PathMatch(self.path(name), "")]
        return sorted(found.values(), key=lambda match: match.folder)

    def has_any(self, *starts: str) -> bool:
        return any(relative.startswith(starts) for relative in self.listing.paths)

    def path(self, relative: str) -> str:
        return os.path.normpath(os.path.join(self.listing.base, relative))

    def documents(self, path: str) -> list[Value]:
        """A parsed data file. Raises `UnreadableError`."""
        return read_document(self.files.source(path), self.files.project.cache)

    def settings(self, relative: str) -> dict[str, Json]:
        if relative not in self.listing.paths:
            return {}
        try:
            return plain_data(self.documents(self.path(relative)))
        except UnreadableError as error:
            self.note_unreadable(self.path(relative), error)
            return {}

    def claude_settings(self) -> dict[str, Json]:
        return merged(self.settings(".claude/settings.json"), self.settings(".claude/settings.local.json"))

    def side_settings(self, path: str) -> dict[str, Json]:
        """From a file that is mostly about other things, so a fault in it is not ours to report."""
        try:
            return plain_data(self.documents(path)) if self.files.exists(path) else {}
        except UnreadableError:
            return {}

    def note_unreadable(self, path: str, error: UnreadableError) -> None:
        self.unreadable[path] = unreadable_file(path, error)

    def read(self, path: str) -> Markdown | None:
        """A link is read as the file that it leads to, which makes the two one entry."""
        self.files.exists(path)
        real = os.path.realpath(path)
        if real.startswith(os.path.join(self._real_base, "")):
            path = self.listing.base + real.removeprefix(self._real_base)
        if path not in self._markdown:
            try:
                self._markdown[path] = document = Markdown(self.files.source(path))
                if "promptlint:" in document.source.text:
                    self.commented.append(path)
            except UnreadableError as error:
                self._markdown[path] = None
                self.note_unreadable(path, error)
        return self._markdown[path]

    def add(
        self, load: Load, document: Markdown, kind: ContextKind, text: Text, *, name: str = "", cut: str = ""
    ) -> None:
        """`cut` says where the agent stops reading, if it does."""
        path, pieces = document.source.path, text.pieces
        if not pieces:
            return
        whole = document.source.span(0, len(document.source.text.rstrip()))
        span = pieces[0].span if kind == "description" else whole
        key = path, kind == "description"
        entry = self._entries.get(key) or ContextFile(
            name=name or os.path.basename(path), kind=kind, span=span, text=text, loads=()
        )
        same_agent = [other for other in entry.loads if other.agent == load.agent]
        if same_agent and (load.when or not same_agent[0].when):
            return
        loads = (*(other for other in entry.loads if other.agent != load.agent), replace(load, text=text))
        self._entries[key] = replace(entry, loads=loads, is_cut=entry.is_cut or bool(cut))
        if cut:
            self._note(key, f"{load.agent} reads only its first {cut}")

    def add_with_imports(
        self, load: Load, path: str, kind: ContextKind, text_of: Callable[[Markdown], Text], hops: int
    ) -> None:
        """Imports load with the file that names them. One that leaves the project is noted, not read."""
        level, seen = [(path, load)], {path}
        for hop in range(hops + 1):
            documents = [(document, how) for file, how in level if (document := self.read(file))]
            level = []
            for document, how in documents:
                self.add(how, document, "instructions" if hop else kind, text_of(document))
                importer = document.source.path
                for imported in self._imports(document):
                    if hop == hops and imported not in seen:
                        name = os.path.basename(imported)
                        self._note(
                            (importer, False), f"{load.agent} stops after {hops} imports in a row, before {name}"
                        )
                    elif imported not in seen:
                        seen.add(imported)
                        level.append((imported, replace(load, imported_by=importer)))

    def add_listed(
        self, load: Load, document: Markdown, kind: ContextKind, name: str, fields: tuple[str, ...], limit: int = 0
    ) -> None:
        """The line by which the agent learns that the file exists, cut at `limit` characters."""
        given = [field for key in fields if (field := document.field(key)) and isinstance(field.value, str)]
        words = " ".join(field.value.strip() for field in given)
        if words.strip():
            cut = f"{limit:,} characters, of {len(words):,}" if 0 < limit < len(words) else ""
            line = Piece(f"- {name}: {words[: limit or None]}\n", given[0].span)
            self.add(load, document, "description", Text((line,)), name=f"{kind} {name}", cut=cut)

    def skills(self, folders: str) -> list[Skill]:
        """Of two with one name, that in the folder listed first."""
        found: dict[tuple[str, str], Skill] = {}
        for folder in folders.split():
            for match in self.matches(rf"{re.escape(folder)}/skills/[^/]+/SKILL\.md"):
                if skill := self.skill(match, os.path.basename(os.path.dirname(match.path))):
                    found.setdefault((match.folder, skill.name), skill)
        return list(found.values())

    def skill(self, match: PathMatch, default_name: str) -> Skill | None:
        document = self.read(match.path)
        return Skill(str(document.value("name") or default_name), document, match.when) if document else None

    def add_skill(self, agent: str, skill: Skill, *, is_listed: bool, limit: int = 0) -> None:
        if is_listed:
            fields = ("description", "when_to_use")
            self.add_listed(Load(agent=agent, when=skill.when), skill.document, "skill", skill.name, fields, limit)
        load = Load(agent=agent, when="when it is used")
        self.add(load, skill.document, "skill", skill.document.body(), name=f"skill {skill.name}")

    def entries(self) -> tuple[ContextFile, ...]:
        found = []
        for entry in self._entries.values():
            text = max((load.text for load in entry.loads if load.text), key=lambda text: len(text.literal))
            loads = tuple(replace(load, text=None) if load.text == text else load for load in entry.loads)
            found.append(replace(entry, text=text, loads=loads))
        return tuple(sorted(found, key=lambda entry: entry.span))

    def _imports(self, document: Markdown) -> Iterator[str]:
        importer = document.source.path
        for written in document.imports():
            path = os.path.normpath(os.path.join(os.path.dirname(importer), written.replace("\0", "")))
            if not written.startswith("~") and self.files.project.holds(path):
                if self.files.exists(path):
                    yield path
            # An alias such as @/components is no file.
            elif written.startswith("~/") or os.path.splitext(written)[1]:
                self._note(
                    (importer, False),
                    f"imports {written.rstrip(',;')}, which is outside the project and was not read",
                    at_least=True,
                )

    def _note(self, key: tuple[str, bool], note: str, at_least: bool = False) -> None:
        if (entry := self._entries.get(key)) and note not in entry.notes:
            self._entries[key] = replace(entry, notes=(*entry.notes, note), at_least=entry.at_least or at_least)
