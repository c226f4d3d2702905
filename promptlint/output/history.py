"""The versions of prompts and tools, for the terminal and as JSON."""

from collections.abc import Iterator, Sequence

from promptlint.git.history import Track, Version
from promptlint.model import Json
from promptlint.output.differences import difference_json, origin, signed
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.patch import colored, text_diff
from promptlint.output.style import Style
from promptlint.output.table import (
    Number,
    Row,
    Table,
    aligned,
    tokens_cell,
)
from promptlint.text.wording import shorten

SUBJECT_WIDTH = 50
SHALLOW = "This clone is shallow, so earlier versions may be missing: run `git fetch --unshallow`."


def history_lines(tracks: Sequence[Track], style: Style, patch: bool) -> Iterator[str]:
    for track in tracks:
        item = track.item
        if track is not tracks[0]:
            yield ""
        about = f"{item.kind} at {display_path(item.span.path)}:{item.span.where}, counted on {item.model}"
        yield f"{style(for_terminal(item.name), 'bold')}: {for_terminal(about)}"
        if not track.versions:
            yield "  git has no version of it: it is ignored, or in a submodule."
            continue
        header, *lines = aligned(Table([_row(version) for version in track.versions]))
        yield style(f"  {header}", "dim")
        for version, line in zip(track.versions, lines, strict=True):
            yield f"  {line}"
            if patch:
                before, after = version.difference.before, version.difference.latest
                diff = text_diff(before.text if before else "", after.text)
                yield from (f"    {diff_line}" for diff_line in colored(diff, style))
    if any(version.is_cut_off for track in tracks for version in track.versions):
        yield f"\n{SHALLOW}"


def history_json(tracks: Sequence[Track]) -> Json:
    return {
        "version": 1,
        "histories": [
            {
                "kind": track.item.kind,
                "name": track.item.name,
                "path": display_path(track.item.span.path),
                **track.item.span.line_json(),
                "model": track.item.model,
                "versions": [_version_json(version) for version in track.versions],
            }
            for track in tracks
        ],
    }


def _row(version: Version) -> Row:
    commit, difference = version.commit, version.difference
    subject = shorten(commit.subject, SUBJECT_WIDTH) if commit else "not committed yet"
    was = origin(difference)
    change = signed(difference.growth) if difference.before else "?" if version.is_cut_off else "new"
    return {
        "Commit": commit.id[:8] if commit else "–",
        "Date": commit.date if commit else "–",
        "Tokens": tokens_cell(difference.latest.count),
        "Change": Number(change),
        "Subject": f"{subject} ({was})" if was else subject,
    }


def _version_json(version: Version) -> Json:
    commit, latest = version.commit, version.difference.latest
    changed = difference_json(version.difference)
    return {
        "commit": commit and commit.id,
        "date": commit and commit.date,
        "author": commit and commit.author,
        "subject": commit and commit.subject,
        **{field: changed[field] for field in ("name", "path", "line", "status", "change")},
        **latest.count.as_json(),
        "text": latest.text,
        "cut_off": version.is_cut_off,
    }
