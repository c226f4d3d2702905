"""The script that a notebook's cells make."""

from collections.abc import Iterable
from functools import lru_cache

from promptlint.languages.cells import Cell
from promptlint.languages.python.notebook.magics import CELL_MAGIC, LINE_MAGIC, as_foreign, as_python
from promptlint.model import Edit
from promptlint.project.source import CELL_END, Source


def script_of(cells: Iterable[Cell]) -> str:
    parts = []
    for cell in cells:
        text = Source("", cell.text).text.replace(CELL_END, CELL_END.upper())
        code = as_python(text) if cell.language == "python" else as_foreign(text)
        parts += [code if code.endswith("\n") or not code else code + "\n", f"{CELL_END}{cell.number}\n"]
    return "".join(parts)


def is_script(text: str) -> bool:
    """A buffer may hold the script in place of the notebook."""
    return text.endswith("\n") and text.startswith(CELL_END, text.rfind("\n", 0, -1) + 1)


def why_not_edited(script: Source, edit: Edit) -> str:
    span, cell = edit.span, script.cell_at(edit.span.line)
    if cell is None or (span.end_line, span.end_column) > (cell.closing, 1):
        return "it would change more than one cell"
    # A cell magic works only on its cell's first line.
    is_above_magic = any(span.line <= line <= cell.closing for line in _lines_of_cell_magics(script))
    touched = script.lines[span.line - 1 : span.end_line - (span.end_column == 1)]
    return "it would change a magic" if is_above_magic or any(LINE_MAGIC in line for line in touched) else ""


@lru_cache(maxsize=1)
def _lines_of_cell_magics(script: Source) -> list[int]:
    return [number for number, line in enumerate(script.lines, 1) if CELL_MAGIC in line]
