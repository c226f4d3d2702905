"""An open notebook. Its text is the script that its cells make, and each code cell is a part of that."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from lsprotocol import types
from pygls.workspace import PositionCodec

from promptlint.languages.cells import Cell, splices_in_cell
from promptlint.languages.registry import LANGUAGES
from promptlint.model import Edit
from promptlint.project.source import Source
from promptlint_lsp.document import Document, Part
from promptlint_lsp.positions import Positions


class Notebook(Document):
    def __init__(self, params: types.DidOpenNotebookDocumentParams, path: str, codec: PositionCodec) -> None:
        super().__init__(params.notebook_document.uri, path, "", 0, codec)
        self._order = list(params.notebook_document.cells)
        self._cells = {cell.uri: cell for cell in params.cell_text_documents}
        self._rebuild()

    def change(self, changes: types.NotebookDocumentCellChanges) -> None:
        if structure := changes.structure:
            array = structure.array
            self._order[array.start : array.start + array.delete_count] = array.cells or []
            for closed in structure.did_close or ():
                self._cells.pop(closed.uri, None)
            self._cells |= {cell.uri: cell for cell in structure.did_open or ()}
        for content in changes.text_content or ():
            if cell := self._cells.get(content.document.uri):
                cell.version = content.document.version
                for change in content.changes:
                    cell.text = self._changed(cell.text, change)
        if changes.structure or changes.text_content:
            self._rebuild()

    def edits_by_cell(self, edits: Iterable[Edit]) -> Iterator[types.TextDocumentEdit]:
        ordered = sorted(edits, key=lambda edit: edit.span)
        for part, own in groupby(ordered, lambda edit: self.part_at(edit.span.line - 1)):
            assert part, "a fix stays inside the cells"
            source = Source("", self._cells[part.uri].text)
            positions = Positions(source.text, self._codec)
            changes = [
                types.TextEdit(positions.range(source.span(start, end)), text)
                for start, end, text in splices_in_cell(source.text, part.lines.start, own)
            ]
            yield types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(part.uri, part.version), changes)

    def _changed(self, text: str, change: types.TextDocumentContentChangeEvent) -> str:
        """Cells come as partial changes, whatever the server asks for."""
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return change.text
        source = Source("", text)
        start, end = source.offsets(Positions(source.text, self._codec).span("", change.range))
        return source.text[:start] + change.text + source.text[end:]

    def _rebuild(self) -> None:
        code = {
            number: self._cells[cell.document]
            for number, cell in enumerate(self._order, 1)
            if cell.kind == types.NotebookCellKind.Code and cell.document in self._cells
        }
        cells = [Cell(number, cell.text, cell.language_id) for number, cell in code.items()]
        self.update(LANGUAGES.read_as(self.path).script_of(cells), self.version + 1)
        self.parts = [
            Part(code[number].uri, code[number].version, range(above, closing))
            for number, above, closing in Source(self.path, self.text).cells
        ]
