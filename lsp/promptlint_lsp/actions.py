"""Code actions. Their edits are worked out here from the server's own text, never from ranges that a client echoes."""

import os
from collections.abc import Sequence

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path

from promptlint.errors import PromptlintError
from promptlint.fix.write import LINE_ENDING
from promptlint.project.source import is_notebook
from promptlint_lsp.checker import Checker
from promptlint_lsp.editor_state import EditorState
from promptlint_lsp.messages import PendingAction, Rewrite, Snapshot
from promptlint_lsp.notebook import Notebook
from promptlint_lsp.positions import Positions, as_read
from promptlint_lsp.session import Session

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = "source.fixAll.promptlint"
# How long a request waits for the check of the current text, before it is answered with no actions.
WAIT_SECONDS = 5


class Actions:
    def __init__(self, server: LanguageServer, editor: EditorState) -> None:
        self._server = server
        self._editor = editor

    async def available(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        document = self._editor.document(params.text_document.uri)
        checker = document and self._editor.checker_of(document)
        if not (document and checker and checker.is_indexed):
            return []
        version = document.version
        # Clients also ask by themselves, at each keystroke.
        is_urgent = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic or bool(params.context.only)
        if not await checker.catches_up(WAIT_SECONDS, is_urgent=is_urgent):
            return []
        if document.version != version:
            raise JsonRpcContentModified()
        snapshot, only = checker.snapshot, params.context.only
        actions = []
        if only is None or _includes(only, QUICK_FIX):
            part = document.part(params.text_document.uri)
            place = document.positions.span(document.path, part.from_client(params.range))
            for pending, finding in await checker.call(Session.pending_actions, snapshot, place):
                diagnostics = (
                    [document.diagnostic(finding, finding.span, {})] if finding.span.path == document.path else []
                )
                action = types.CodeAction(
                    pending.title, QUICK_FIX, part.own(diagnostics), is_preferred=pending.preferred
                )
                actions.append((pending, action))
        # Asked for by name only, as on save: clients ask for everything else at each move of the cursor.
        if only and _includes(only, FIX_ALL):
            pending = PendingAction(kind="fix-all", title="Apply all safe promptlint fixes", path=document.path)
            actions.append((pending, types.CodeAction(pending.title, FIX_ALL)))

        for pending, action in actions:
            if pending.refusal:
                action.disabled = types.CodeActionDisabled(pending.refusal) if self._shows_disabled else None
            elif self._resolves_edits and pending.kind != "fix-all":
                action.data = {"uri": document.uri, "version": version, "pending": msgspec.to_builtins(pending)}
            else:
                try:
                    action.edit = await self._edit(checker, snapshot, pending)
                except PromptlintError:
                    continue
        return [action for _, action in actions if action.edit or action.data or action.disabled]

    async def resolved(self, action: types.CodeAction) -> types.CodeAction:
        """Proving an edit takes another pass over the project, so it waits until the user has chosen."""
        if not action.data:
            return action
        document = self._editor.document(action.data["uri"])
        checker = document and self._editor.checker_of(document)
        if not (document and checker and document.version == action.data["version"]):
            raise JsonRpcContentModified()
        try:
            action.edit = await self._edit(
                checker, checker.snapshot, msgspec.convert(action.data["pending"], PendingAction)
            )
        except PromptlintError as error:
            self._editor.complain(f"nothing was changed: {error}")
        return action

    async def _edit(self, checker: Checker, snapshot: Snapshot, pending: PendingAction) -> types.WorkspaceEdit | None:
        rewrites = await checker.call(Session.rewrites, snapshot, pending)
        changes = [change for rewrite in rewrites if rewrite.edits for change in self._changes(rewrite)]
        if not changes:
            return None
        workspace = self._server.client_capabilities.workspace
        if workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes:
            return types.WorkspaceEdit(document_changes=changes)
        return types.WorkspaceEdit(changes={change.text_document.uri: _plain(change) for change in changes})

    def _changes(self, rewrite: Rewrite) -> list[types.TextDocumentEdit]:
        document = self._editor.documents.get(rewrite.path)
        if document and as_read(document.text) != as_read(rewrite.text):
            raise JsonRpcContentModified()
        if isinstance(document, Notebook):
            return list(document.edits_by_cell(rewrite.edits))
        if is_notebook(rewrite.path):
            raise PromptlintError(f"it edits {os.path.basename(rewrite.path)}; open that notebook first")
        positions = document.positions if document else Positions(rewrite.text, self._server.workspace.position_codec)
        ending = LINE_ENDING.search(positions.text)
        edits = [
            types.TextEdit(positions.range(edit.span), edit.replacement.replace("\n", ending[0] if ending else "\n"))
            for edit in sorted(rewrite.edits, key=lambda edit: edit.span)
        ]
        uri = document.uri if document else from_fs_path(rewrite.path)
        identifier = types.OptionalVersionedTextDocumentIdentifier(uri, document.version if document else None)
        return [types.TextDocumentEdit(identifier, edits)]

    @property
    def _abilities(self) -> types.CodeActionClientCapabilities | None:
        text_document = self._server.client_capabilities.text_document
        return text_document.code_action if text_document else None

    @property
    def _shows_disabled(self) -> bool:
        return bool(self._abilities and self._abilities.disabled_support)

    @property
    def _resolves_edits(self) -> bool:
        abilities = self._abilities
        return bool(
            abilities
            and abilities.data_support
            and abilities.resolve_support
            and "edit" in abilities.resolve_support.properties
        )


def _includes(kinds: Sequence[str], kind: str) -> bool:
    """Kinds are a hierarchy: `source` includes `source.fixAll`."""
    return any(kind == parent or kind.startswith(parent + ".") for parent in kinds)


def _plain(change: types.TextDocumentEdit) -> list[types.TextEdit]:
    return [edit for edit in change.edits if isinstance(edit, types.TextEdit)]
