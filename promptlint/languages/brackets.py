"""Removes, replaces and adds the entries of objects, calls and lists that are written in brackets, with commas.

Discovery's parsers say where each value stands. Only its key and the commas beside it are looked for here, which
also proves that the value is written in that place, and is not a constant's or an anchor's.
"""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from promptlint.languages.editor import Editor
from promptlint.languages.splice import NotEditableError, Splice, line_start, margin_at
from promptlint.languages.style import ValueStyle
from promptlint.model import Json, Span

# How far from a value its key, or a sign of the style, is looked for. A minified file is one long line.
REACH = 400

_COMMA = re.compile(r"\s*,[ \t]*")
_JOINT = re.compile(r"\s*,?\s*")
_CLOSING = re.compile(r"\s*\)")
_STRING = re.compile(r"""(?s)"(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'""")


class BracketEditor(Editor):
    line_comment: ClassVar[str]
    """What starts a comment that runs to the end of its line."""

    def is_plain_data(self, written: str) -> bool:
        """Whether a value can be dropped or written anew, taking no comment, constant or anchor with it."""
        raise NotImplementedError

    def style_at(self, container: Span, entry: Splice) -> ValueStyle:
        """The layout of a container, judged by one of its entries. A language adds its own spelling."""
        text = self.source.text
        outer, inner = margin_at(text, self.source.offsets(container)[0]), margin_at(text, entry.start)
        return ValueStyle(
            is_expanded=not self.line_before(entry.start).strip(),
            step=(inner.removeprefix(outer) if inner.startswith(outer) else "") or "    ",
            is_tight=re.match(r'"[^"]*":\S', text[entry.start : entry.end]) is not None,
        )

    def entry_at(self, value: Span, key: str) -> Splice:
        """From the start of the key to the end of the value. Raises `NotEditableError`."""
        text = self.source.text
        start, end = self.source.offsets(value)
        name = re.escape(key)
        spelt = rf"""(?:"{name}"|'{name}'|(?<![\w$"'.-]){name})"""
        nearest = text.rfind(key, max(start - REACH, 0), start)
        found = nearest >= 0 and re.compile(rf"{spelt}\s*[:=]\s*(\(\s*)?\Z").search(text, nearest - 1, start)
        closing = found and found[1] and _CLOSING.match(text, end)
        if not found or (found[1] and not closing):
            raise NotEditableError
        # A null can be written as nothing, which the parser then places at whatever follows.
        end = _end_of_previous_token(text, end) if start == end else end
        return Splice(found.start(), closing.end() if closing else end)

    def edit_object(
        self, container: Span, values: Mapping[str, Span], dropped: Sequence[str], put: Mapping[str, Json]
    ) -> list[Splice]:
        def entry(key: str) -> Splice:
            if key not in values or not container.contains(values[key]):
                raise NotEditableError
            return self.entry_at(values[key], key)

        old = {key: entry(key) for key in (*dropped, *put) if key in values or key in dropped}
        if not values or not all(self.is_plain_data(self.source.slice(values[key])) for key in old):
            raise NotEditableError
        neighbour = next(iter(old.values()), None) or entry(max(values, key=values.__getitem__))
        style = self.style_at(container, neighbour)
        splices = [self._replaced(old[key], {key: put[key]}, style) for key in put if key in old]
        gone = [old[key] for key in dropped]
        if added := {key: value for key, value in put.items() if key not in old}:
            if gone:
                # They take the place of an entry without a comment, which would otherwise seem to be about them.
                gone.sort(key=self._has_comment)
                splices.append(self._replaced(gone.pop(0), added, style))
            else:
                splices.append(self._added_beside(neighbour, added, style))
        return splices + self.remove_entries(gone, style)

    def remove_items(self, items: Sequence[Span]) -> list[Splice]:
        entries = [Splice(*self.source.offsets(item)) for item in items]
        return [self._with_comments_kept(splice) for splice in self.remove_entries(entries, ValueStyle())]

    def _with_comments_kept(self, removal: Splice) -> Splice:
        """The comments inside what goes stay in its place, each on a line of its own."""
        text, (start, end, replacement) = self.source.text, removal
        pattern = rf"""(?s)\"\"\".*?\"\"\"|'''.*?'''|{_STRING.pattern[4:]}|({re.escape(self.line_comment)}[^\n]*)"""
        comments = [found[1] for found in re.finditer(pattern, text[start:end]) if found[1]]
        if not comments:
            return removal
        if start == line_start(text, start):
            margin = margin_at(text, end - len(text[start:end].lstrip()))
            return Splice(start, end, "".join(f"{margin}{comment}\n" for comment in comments) + replacement)
        line_break = f"\n{margin_at(text, start)}"
        return Splice(start, end, f" {line_break.join(comments)}{line_break}{replacement}")

    def remove_entries(self, entries: Sequence[Splice], style: ValueStyle) -> list[Splice]:
        """They are entries or items of one container, in which at least one other stays."""
        return [self._without_run(run) for run in self.adjacent_runs(entries)]

    def adjacent_runs(self, entries: Sequence[Splice]) -> list[Splice]:
        """Entries with only a comma or white space between them become one stretch."""
        runs: list[Splice] = []
        for start, end, _ in sorted(entries):
            is_adjacent = runs and _JOINT.fullmatch(self.source.text, runs[-1].end, start)
            runs.append(Splice(runs.pop().start if is_adjacent else start, end))
        return runs

    def margin_of(self, entry: Splice, style: ValueStyle) -> str:
        """The indentation that lines beside this entry get."""
        return margin_at(self.source.text, entry.start)

    def line_before(self, offset: int) -> str:
        return self.source.text[max(offset - REACH, 0) : offset].rpartition("\n")[2]

    def _has_comment(self, entry: Splice) -> bool:
        following = self.source.text[entry.end : entry.end + REACH]
        return following.removeprefix(",").lstrip(" \t").startswith(self.line_comment)

    def _replaced(self, entry: Splice, entries: Mapping[str, Json], style: ValueStyle) -> Splice:
        return Splice(entry.start, entry.end, style.render_entries(entries, self.margin_of(entry, style)))

    def _added_beside(self, entry: Splice, entries: Mapping[str, Json], style: ValueStyle) -> Splice:
        """After the entry, or before it if a comment follows that would then seem to be about the new ones."""
        margin = self.margin_of(entry, style)
        rendered, separator = style.render_entries(entries, margin), style.separator(margin)
        if self._has_comment(entry):
            return Splice(entry.start, entry.start, rendered + separator)
        return Splice(entry.end, entry.end, separator + rendered)

    def _without_run(self, run: Splice) -> Splice:
        text = self.source.text
        start, end, _ = run
        previous = _end_of_previous_token(text, start)
        if comma := _COMMA.match(text, end):
            end = comma.end()
            if not text.startswith(("\n", "}", "]", ")"), end):
                return Splice(start, end)
            is_alone = not self.line_before(start).strip() and text[end] == "\n"
            return Splice(line_start(text, start), end + 1) if is_alone else Splice(previous, end)
        # A comment before it may end in a comma too.
        if text[previous - 1] != "," or self.line_comment in without_strings(self.line_before(previous)):
            raise NotEditableError
        return Splice(previous - 1, end)


def without_strings(written: str) -> str:
    return _STRING.sub("_", written)


def _end_of_previous_token(text: str, offset: int) -> int:
    while offset and text[offset - 1].isspace():
        offset -= 1
    return offset
