"""The JSON of a notebook: its code cells, and where in the file each character of their sources is written."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

import msgspec

from promptlint.errors import UnreadableError
from promptlint.languages.cells import Cell, splices_in_cell
from promptlint.languages.python.notebook.script import script_of
from promptlint.languages.splice import Splice, as_edits
from promptlint.model import Edit
from promptlint.project.source import TOO_DEEP, Source

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")
_CHARACTER = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\.|.")


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Kernel(msgspec.Struct):
    language: str | None = None


class _LanguageInfo(msgspec.Struct):
    name: str | None = None


class _Metadata(msgspec.Struct):
    kernelspec: _Kernel | None = None
    language_info: _LanguageInfo | None = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def code_cells(text: str) -> list[Cell]:
    """Raises `UnreadableError`."""
    if not text.strip():
        return []
    try:
        notebook = msgspec.convert(json.loads(text), _Notebook)
    except json.JSONDecodeError as error:
        raise UnreadableError(f"not a notebook: invalid JSON: {error.msg}", error.lineno, error.colno) from None
    except ValueError as error:
        raise UnreadableError(f"not a notebook of format 4: {error}") from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    kernel, info = notebook.metadata.kernelspec, notebook.metadata.language_info
    language = (kernel and kernel.language) or (info and info.name) or "python"
    return [
        Cell(number, "".join(cell.source), "python" if "python" in language.lower() else language)
        for number, cell in enumerate(notebook.cells, 1)
        if cell.cell_type == "code"
    ]


def edits_in_file(file: Source, edits: Iterable[Edit]) -> list[Edit]:
    """Edits of the script, each inside one cell, as edits of the JSON that leave every other byte as it is."""
    cells, script, sources = _layout(file.path, file.text)
    splices: list[Splice] = []
    ordered = sorted(edits, key=lambda edit: edit.span)
    for lines, own in groupby(ordered, lambda edit: script.cell_at(edit.span.line)):
        if lines and (written := _WrittenSource(file.text, sources[lines.number - 1])).offsets:
            splices += map(written.splice, splices_in_cell(cells[lines.number].text, lines.above, own))
    return as_edits(file, splices)


@lru_cache(maxsize=1)
def _layout(path: str, text: str) -> tuple[dict[int, Cell], Source, list[int | None]]:
    """Kept, since each finding of a notebook asks for its place in turn."""
    cells = {cell.number: cell for cell in code_cells(text)}
    return cells, Source(path, script_of(cells.values())), list(_sources(text))


class _WrittenSource:
    """A cell's source as JSON: one string, or a list of them with one line in each."""

    def __init__(self, text: str, start: int | None) -> None:
        self._is_ascii = text.isascii()
        self._line_break = ""
        """What ends one string of the list and starts the next."""
        self.offsets: list[int] = []
        """Where in the file each character is, and then where the last ends."""
        if start is None:
            return
        strings = [start]
        if text[start] == "[":
            strings = list(_values(text, start))
            self._line_break = f'",{text[start + 1 : strings[0]]}"' if strings else ""
        for string in strings:
            end = _DECODER.raw_decode(text, string)[1] - 1
            self.offsets += [character.start() for character in _CHARACTER.finditer(text, string + 1, end)]
        if strings:
            self.offsets.append(end)

    def splice(self, splice: Splice) -> Splice:
        lines = re.split(r"(?<=\n)", splice.text)
        escaped = (json.dumps(line, ensure_ascii=self._is_ascii)[1:-1] for line in lines)
        return Splice(self.offsets[splice.start], self.offsets[splice.end], self._line_break.join(escaped))


def _sources(text: str) -> Iterator[int | None]:
    """Where the source of each cell starts."""
    cells = _member(text, len(text) - len(text.lstrip()), "cells")
    for cell in _values(text, cells) if cells else ():
        yield _member(text, cell, "source")


def _member(text: str, start: int, name: str) -> int | None:
    """Of two with one name, a parser takes the last."""
    starts = list(_values(text, start))
    pairs = zip(starts[::2], starts[1::2], strict=True)
    return {_DECODER.raw_decode(text, key)[0]: value for key, value in pairs}.get(name)


def _values(text: str, opening: int) -> Iterator[int]:
    """Where each item of an array starts, or each key and each value of an object."""
    position = opening + 1
    while (gap := _BETWEEN.match(text, position)) and text[gap.end()] not in "]}":
        yield gap.end()
        position = _DECODER.raw_decode(text, gap.end())[1]
