"""Reads a file again after an edit, but only the statements that the edit can reach."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from promptlint.languages.python.json_dumps import statements_with_messages
from promptlint.languages.python.modules import outline_of
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.reach import Key, Needed, Version, differences, key_of, names_of, within
from promptlint.languages.python.read_file import Part, read_statements
from promptlint.languages.python.selection import triggered_statements
from promptlint.languages.rereader import Reread
from promptlint.languages.trigger_search import TriggerSearch
from promptlint.model import Span
from promptlint.project.files import Files
from promptlint.recognize.facts import FileFacts
from promptlint.recognize.prompt_paths import is_prompt_path


class _Starts(NamedTuple):
    """Where the reading of one version of the file starts."""

    triggered: list[Statement]
    messages: list[Statement]

    def among(self, keys: set[Key]) -> "_Starts":
        return _Starts(*([statement for statement in group if key_of(statement) in keys] for group in self))


class PythonRereader:
    def __init__(self, files: Files, path: str, triggers: TriggerSearch) -> None:
        self._path = path
        self._triggers = triggers
        self._needed = Needed()
        self._tool_names: set[str] = set()
        self._latest: tuple[_Starts, FileFacts] | None = None
        self._versions: list[tuple[Version, _Starts]] = []
        ((whole, starts),) = self._versions = [self._version(files)]
        self._tool_names = {tool.name for tool in self._read(files, starts, [whole.outline.module]).tools}

    def reread(self, before: Files, after: Files, places: Collection[Span]) -> Reread:
        (old, old_starts), (new, new_starts) = self._versions = [self._version(before), self._version(after)]
        removed, added = differences(old.outline.module, new.outline.module)
        source = old.outline.source
        self._needed.add(filter(None, (old.outline.statement_at(source.offsets(place)[0]) for place in places)))
        edited = [*filter(old.counts, removed), *filter(new.counts, added)]
        exposed = {name for statement in (*removed, *added) for name in names_of(statement)}
        if not edited:
            return Reread(FileFacts(), FileFacts(), [], exposed)
        old_units, new_units = old.reached(edited), new.reached(edited)
        chosen = {*map(key_of, old.roots_for(old_units, edited)), *map(key_of, new.roots_for(new_units, edited))}
        return Reread(
            before=self._read(before, old_starts.among(chosen), ()),
            after=self._read(after, new_starts.among(chosen), new_units),
            places=[source.span(unit.start, unit.end) for unit in old_units],
            names=exposed | {name for unit in old_units | new_units for name in names_of(unit)},
        )

    def _version(self, files: Files) -> tuple[Version, _Starts]:
        outline = outline_of(files, self._path)
        if known := next((pair for pair in self._versions if pair[0].outline is outline), None):
            return known
        in_prompt_place = is_prompt_path(self._path, files.project.root, is_code=True)
        triggered = triggered_statements(outline, self._triggers, in_prompt_place)
        starts = _Starts(triggered, statements_with_messages(outline))
        return Version(outline, [*triggered, *starts.messages], self._needed), starts

    def _read(self, files: Files, starts: _Starts, units: Iterable[Statement]) -> FileFacts:
        """Typing goes on in one place, so what was read after the last edit is often what is wanted before this one."""
        if not any(starts):
            return FileFacts()
        if not (self._latest and self._latest[0] == starts):
            part = Part(starts.messages, self._tool_names)
            self._latest = starts, read_statements(files, self._path, starts.triggered, part=part)
        self._needed.add(statement for unit in units for statement in within(unit) if statement.parsed is not None)
        return self._latest[1]
