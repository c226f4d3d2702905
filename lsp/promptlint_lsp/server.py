"""`promptlint-lsp`: the protocol's messages, each handed to the part that deals with it."""

import argparse
from concurrent.futures import Future
from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from promptlint.errors import PromptlintError
from promptlint.project.source import is_notebook
from promptlint.version import __version__
from promptlint_lsp.actions import FIX_ALL, QUICK_FIX, Actions
from promptlint_lsp.document import Document
from promptlint_lsp.editor_state import EditorState, Options, path_of
from promptlint_lsp.notebook import Notebook
from promptlint_lsp.session import Session
from promptlint_lsp.worker import call_apart

REPORT = "promptlint/report"
RULE = "promptlint/rule"
# With cells of every kind, since all count towards a cell's number.
NOTEBOOKS = types.NotebookDocumentFilterPattern(pattern="**/*.ipynb", scheme="file")


class TidyProtocol(LanguageServerProtocol):
    def _check_handler_result(self, future: Future[Any]) -> None:
        """pygls 3.0 keeps the future of each notification for ever, which is one for each keystroke."""
        super()._check_handler_result(future)
        for key in [key for key, pending in self._request_futures.items() if pending is future]:
            del self._request_futures[key]


# Whole texts are sent, since pygls misplaces partial changes in a file with a form feed or a Unicode line separator.
server = LanguageServer(
    "promptlint",
    __version__,
    types.TextDocumentSyncKind.Full,
    types.NotebookDocumentSyncOptions([types.NotebookDocumentFilterWithNotebook(NOTEBOOKS)]),
    protocol_cls=TidyProtocol,
)
editor = EditorState(server)
actions = Actions(server, editor)


def main() -> None:
    parser = argparse.ArgumentParser(prog="promptlint-lsp", description="promptlint's language server, on stdio.")
    parser.add_argument("-V", "--version", action="version", version=f"promptlint-lsp {__version__}")
    parser.add_argument("--stdio", action="store_true", help="the only transport; some clients always pass it")
    parser.parse_args()
    server.start_io()


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    if params.root_uri and not params.workspace_folders:
        server.workspace.add_folder(types.WorkspaceFolder(params.root_uri, "root"))
    _configure(params.initialization_options)


@server.feature(types.INITIALIZED)
def initialized(params: types.InitializedParams) -> None:
    workspace = server.client_capabilities.workspace
    if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
        # Code can load a prompt from a file of any name, and a folder that is moved is one event.
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))
        editor.is_watching = True
    editor.poll()


@server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def did_change_configuration(params: types.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict):
        _configure(params.settings.get("promptlint"))
        editor.refresh()


def _configure(settings: object) -> None:
    try:
        editor.options = msgspec.convert(settings, Options) if settings else editor.options
    except msgspec.ValidationError as error:
        editor.complain(f"editor settings: {error}")


@server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def did_change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
    editor.sync()


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def did_change_files(params: types.DidChangeWatchedFilesParams) -> None:
    editor.disk_changed(path for change in params.changes if (path := path_of(change.uri)))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    # Findings have no place in the JSON of a notebook that is opened as text.
    if (path := path_of(item.uri)) and not is_notebook(path):
        editor.documents[path] = Document(item.uri, path, item.text, item.version, server.workspace.position_codec)
        editor.sync()


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: types.DidChangeTextDocumentParams) -> None:
    document = editor.document(params.text_document.uri)
    if document and not isinstance(document, Notebook) and params.content_changes:
        document.update(params.content_changes[-1].text, params.text_document.version)
        editor.sync_soon()


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    if document := editor.document(params.text_document.uri):
        editor.disk_changed([document.path])


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    document = editor.document(params.text_document.uri)
    if document and not isinstance(document, Notebook):
        editor.close(document)


@server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)
def did_open_notebook(params: types.DidOpenNotebookDocumentParams) -> None:
    if path := path_of(params.notebook_document.uri):
        editor.documents[path] = Notebook(params, path, server.workspace.position_codec)
        editor.sync()


@server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
def did_change_notebook(params: types.DidChangeNotebookDocumentParams) -> None:
    notebook = editor.document(params.notebook_document.uri)
    if isinstance(notebook, Notebook) and params.change.cells:
        notebook.change(params.change.cells)
        editor.sync_soon()


@server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
def did_close_notebook(params: types.DidCloseNotebookDocumentParams) -> None:
    if notebook := editor.document(params.notebook_document.uri):
        editor.close(notebook)


@server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
    uri = params.text_document.uri
    document = await editor.settled_document(uri)
    return document.inlay_hints(uri, params.range) if document and editor.options.inlay_hints else []


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
async def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
    document = await editor.settled_document(params.text_document.uri)
    return document.code_lenses(params.text_document.uri) if document and editor.options.code_lens else []


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    document = editor.document(params.text_document.uri)
    return document.hover(params.text_document.uri, params.position) if document else None


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([QUICK_FIX, FIX_ALL], resolve_provider=True))
async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    try:
        return await actions.available(params)
    except PromptlintError:
        # The check of the same text fails too, and says why.
        return []


@server.feature(types.CODE_ACTION_RESOLVE)
async def resolve_code_action(action: types.CodeAction) -> types.CodeAction:
    return await actions.resolved(action)


@server.feature(REPORT)
async def report(params: Any) -> str:
    """The HTML report on the project of an open file, or on a folder."""
    try:
        if not (path := path_of(params.uri)):
            raise PromptlintError(f"{params.uri} is not a file")
        snapshot = editor.checker_at(path).snapshot
        return await call_apart(snapshot.config.root, Session.report, snapshot)
    except PromptlintError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None


@server.feature(RULE)
async def rule(params: Any) -> str:
    """A rule's page, as Markdown."""
    try:
        return await editor.any_checker().call(Session.rule_page, params.name)
    except PromptlintError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
