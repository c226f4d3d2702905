"""Carries an edit to code into all that was found, from the part of the file that the edit can reach."""

import re
from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from promptlint.discover.unresolved import with_unresolved
from promptlint.languages.rereader import Reread, Rereader
from promptlint.model import Inventory, JsonDump, Prompt, Request, Tool
from promptlint.project.files import Files
from promptlint.project.project import Project
from promptlint.project.stamps import stem_of
from promptlint.recognize.facts import FileFacts
from promptlint_lsp.focus import items_in, own_sources_of, sources_of
from promptlint_lsp.moving import Moving, UnclearError
from promptlint_lsp.positions import changed_stretches, share_lines

Item = TypeVar("Item", Prompt, Tool, Request)

COMMENT_MARK = "promptlint:"


class Revising(Moving):
    """Raises `UnclearError` if the edit adds or removes an item, or may matter to what other files show."""

    def __init__(self, before: Files, after: Files, path: str, focus: Inventory, rereader: Rereader) -> None:
        old, new = before.source(path), after.source(path)
        changes = changed_stretches(old, new)
        super().__init__(old, new, changes)
        for start, end, new_start, new_end in changes:
            for source, first, last in ((old, start, end), (new, new_start, new_end)):
                # Such a comment is about its own line, or the next.
                lines = source.lines[max(source.position(first)[0] - 2, 0) : source.position(last)[0] + 1]
                if any(COMMENT_MARK in line for line in lines):
                    raise UnclearError
        items = items_in(focus)
        own = [item for item in items if item.span.path == path]
        dispatchers = [request.dispatch.span for request in focus.requests if request.dispatch]
        self._reread = rereader.reread(before, after, [item.span for item in own])
        if self._reread.after.unreadable or _is_used_elsewhere(self._reread, path, items, after.project):
            raise UnclearError
        found = {item.span for item in items_in(self._reread.before)}
        elsewhere = [span for item in items if item.span not in found for span in own_sources_of(item)]
        if self._reread.places and any(share_lines(place, span) for place in self._reread.places for span in elsewhere):
            raise UnclearError
        if any(share_lines(place, span) for place in (*self.places, *self._reread.places) for span in dispatchers):
            raise UnclearError

    def revised(self, focus: Inventory) -> Inventory:
        """`focus` has been moved. It gets what differs between the part as it was read before the edit, and after."""
        before, after = self(self._reread.before), self._reread.after
        if _links_of(before) != _links_of(after):
            raise UnclearError
        tools = _merged(focus.tools, before.tools, after.tools)
        by_key = {old.key: new for old, new in zip(focus.tools, tools, strict=True) if new is not old}
        requests = tuple(
            replace(
                request,
                tools=tuple(by_key.get(tool.key, tool) for tool in request.tools),
                optional_tools=tuple(by_key.get(tool.key, tool) for tool in request.optional_tools),
            )
            for request in _merged(
                focus.requests, *([*map(with_unresolved, facts.requests)] for facts in (before, after))
            )
        )
        return replace(
            focus,
            prompts=_merged(focus.prompts, before.prompts, after.prompts),
            tools=tools,
            requests=requests,
            json_dumps=_merged_dumps(focus.json_dumps, before.json_dumps, after.json_dumps),
        )


def _merged(linked: tuple[Item, ...], before: Sequence[Item], after: Sequence[Item]) -> tuple[Item, ...]:
    """Each field that the edit changes is taken over, unless linking had changed it too."""
    if len(before) != len(after):
        raise UnclearError
    merged = list(linked)
    for old, new in zip(before, after, strict=True):
        places = [index for index, item in enumerate(linked) if item.span == old.span]
        # A model that only the whole project shows could change unseen.
        if isinstance(old, Request) and any(getattr(linked[index], "model", None) != old.model for index in places):
            raise UnclearError
        changed = [name for name in old.__struct_fields__ if getattr(old, name) != getattr(new, name)]
        if not changed:
            continue
        # Requests refer to a prompt by its span.
        if len(places) != 1 or (isinstance(old, Prompt) and "span" in changed):
            raise UnclearError
        if any(getattr(linked[places[0]], name) != getattr(old, name) for name in changed):
            raise UnclearError
        merged[places[0]] = replace(merged[places[0]], **{name: getattr(new, name) for name in changed})
    return tuple(merged)


def _merged_dumps(linked: tuple[JsonDump, ...], before: list[JsonDump], after: list[JsonDump]) -> tuple[JsonDump, ...]:
    gone = {dump.span for dump in before if dump not in after}
    dumps = {dump.span: dump for dump in linked if dump.span not in gone}
    dumps |= {dump.span: dump for dump in after if dump not in before}
    return tuple(dumps[span] for span in sorted(dumps))


def _links_of(facts: FileFacts) -> object:
    """All that decides how its items are joined to others."""
    attached = [replace(attachment, tool=None) for attachment in facts.attachments]
    followed = [(follow_up.name, getattr(follow_up, "parameters", ())) for follow_up in facts.follow_ups]
    replaced = facts.superseded, facts.sent_as_written
    return attached, followed, replaced, facts.guessed_names, facts.runs, facts.mounts


def _is_used_elsewhere(reread: Reread, path: str, items: list[Prompt | Tool | Request], project: Project) -> bool:
    """Whether an item of another file may rest on the edited code."""
    others = {item.span.path for item in items} - {path}
    users = {item.span.path for item in items if others and any(span.path == path for span in sources_of(item))}
    for other in others:
        text = project.source(other).text
        if (other in users or stem_of(path) in text) and not reread.names.isdisjoint(re.findall(r"\w+", text)):
            return True
    return False
