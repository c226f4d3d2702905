"""The versions of prompts and tools, for the terminal and as JSON."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff

from promptlint.git.history import Track, Version
from promptlint.model import Json
from promptlint.output.differences import difference_json, origin, signed
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.style import Style
from promptlint.output.table import align
from promptlint.text.wording import shorten

SUBJECT_WIDTH = 50
SHALLOW = "This clone is shallow, so earlier versions may be missing: run `git fetch --unshallow`."


def history_lines(tracks: Sequence[Track], style: Style, patch: bool) -> Iterator[str]:
    for track in tracks:
        item = track.item
        if track is not tracks[0]:
            yield ""
        about = f"{item.kind} at {display_path(item.span.path)}:{item.span.line}, counted on {item.model}"
        yield f"{style(for_terminal(item.name), 'bold')}: {for_terminal(about)}"
        if not track.versions:
            yield "  git has no version of it: it is ignored, or in a submodule."
            continue
        rows = [("Commit", "Date", "Tokens", "Change", "Subject"), *map(_row, track.versions)]
        header, *lines = align(rows, "<<>><")
        yield style(f"  {header}", "dim")
        for version, line in zip(track.versions, lines, strict=True):
            yield f"  {line}"
            if patch:
                before, after = version.difference.before, version.difference.latest
                diff = text_diff(before.text if before else "", after.text)
                yield from (f"    {each}" for each in colored(diff, style))
    if any(version.is_cut_off for track in tracks for version in track.versions):
        yield f"\n{SHALLOW}"


def text_diff(before: str, after: str) -> list[str]:
    """Without the header, since it is of a text and not of a file."""
    return list(unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))[2:]


def colored(diff: list[str], style: Style) -> Iterator[str]:
    looks = {"+": ("green",), "-": ("red",), "@": ("cyan",)}
    return (style(for_terminal(line.removesuffix("\r")), *looks.get(line[0], ())) for line in diff)


def history_json(tracks: Sequence[Track]) -> Json:
    return {
        "version": 1,
        "histories": [
            {
                "kind": track.item.kind,
                "name": track.item.name,
                "path": display_path(track.item.span.path),
                "line": track.item.span.line,
                "model": track.item.model,
                "versions": [_version_json(version) for version in track.versions],
            }
            for track in tracks
        ],
    }


def _row(version: Version) -> tuple[str, ...]:
    commit, difference = version.commit, version.difference
    subject = shorten(commit.subject, SUBJECT_WIDTH) if commit else "not committed yet"
    was = origin(difference)
    change = signed(difference.growth) if difference.before else "?" if version.is_cut_off else "new"
    return (
        commit.id[:8] if commit else "–",
        commit.date if commit else "–",
        str(difference.latest.count),
        change,
        f"{subject} ({was})" if was else subject,
    )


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
