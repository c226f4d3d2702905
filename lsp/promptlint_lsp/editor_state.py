"""The state of the editor: its open files, the projects that they belong to, and what it has been told."""

import asyncio
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from promptlint.errors import PromptlintError
from promptlint.output.escape import for_terminal
from promptlint.project.config import Config
from promptlint.project.walk import FOREIGN_FOLDERS
from promptlint_lsp.checker import Checker
from promptlint_lsp.document import Document
from promptlint_lsp.messages import Annotations, Findings, Snapshot
from promptlint_lsp.problems import Problems
from promptlint_lsp.scopes import is_inside, scope_of
from promptlint_lsp.worker import Worker

TOTAL = "promptlint/total"

# For files that the client does not watch: all of them if it cannot, and those outside its folders.
POLL_SECONDS = 3
# A project is kept after its last file is closed, for this long, as the next is usually opened soon.
LINGER_SECONDS = 300
# After this long, hints and lenses are answered from the last check.
WAIT_SECONDS = 1


class Options(msgspec.Struct, frozen=True, rename="camel"):
    inlay_hints: bool = True
    code_lens: bool = True
    debounce: int = 150
    """Milliseconds."""


class EditorState:
    def __init__(self, server: LanguageServer) -> None:
        self.options = Options()
        self.documents: dict[str, Document] = {}
        """By path."""
        self.is_watching = False
        self._server = server
        self._worker = Worker()
        self._checkers: dict[str, Checker] = {}
        """By root."""
        self._root_of: dict[str, str] = {}
        self._generations = Counter[str]()
        self._idle_since: dict[str, float] = {}
        self._config_errors: set[str] = set()
        self._failures: dict[str, str] = {}
        """By root, why its last check failed."""
        self._problems = Problems(server)
        self._timer: asyncio.TimerHandle | None = None
        self._synced = asyncio.Event()

    @property
    def folders(self) -> list[str]:
        uris = [folder.uri for folder in self._server.workspace.folders.values()]
        return [path for uri in uris if (path := path_of(uri))]

    def document(self, uri: str) -> Document | None:
        """That of a file, or the notebook that has this cell."""
        if path := path_of(uri):
            return self.documents.get(path)
        return next((found for found in self.documents.values() if any(part.uri == uri for part in found.parts)), None)

    async def settled_document(self, uri: str) -> Document | None:
        """Waits briefly for the check of what was just typed, since not every client asks again when told to."""
        document = self.document(uri)
        if document is None or (document.annotations and document.annotations.text == document.text):
            return document
        checker = self._checkers.get(self._root_of.get(document.path, ""))
        if checker and checker.is_indexed and checker.has_annotations:
            with suppress(TimeoutError):
                async with asyncio.timeout(WAIT_SECONDS):
                    await self._synced.wait()
                    await checker.is_shown.wait()
        return document

    def checker_of(self, document: Document) -> Checker | None:
        """Brought up to date with what was typed, without waiting for the debounce."""
        if self._timer:
            self.sync()
        return self._checkers.get(self._root_of.get(document.path, ""))

    def checker_at(self, path: str) -> Checker:
        """For a file or a workspace folder, in which nothing need be open. Raises `PromptlintError`."""
        self.sync()
        config, target = scope_of(path, self.folders)
        if config.root in self._root_of.values():
            return self._checkers[config.root]
        return self._update(config, [target])

    def any_checker(self) -> Checker:
        """For a question that no project has a part in. Raises `PromptlintError`."""
        if not self._checkers:
            raise PromptlintError("no project is open")
        return max(self._checkers.values(), key=lambda checker: checker.is_indexed)

    def close(self, document: Document) -> None:
        del self.documents[document.path]
        for uri in document.marked:
            self._publish_closed(document.path, uri)
        self.sync_soon()

    def disk_changed(self, paths: Iterable[str]) -> None:
        for path in paths:
            for root in self._checkers:
                if FOREIGN_FOLDERS.isdisjoint(path.removeprefix(root).split(os.sep)) and is_inside(path, root):
                    self._generations[root] += 1
        # Unlike typing, this does not put off a check that is already due.
        if not self._timer:
            self.sync_soon()

    def poll(self) -> None:
        folders = self.folders
        for root in set(self._root_of.values()):
            if not (self.is_watching and any(is_inside(root, folder) for folder in folders)):
                self._generations[root] += 1
        if not self._timer:
            self.sync()
        asyncio.get_running_loop().call_later(POLL_SECONDS, self.poll)

    def sync_soon(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._synced.clear()
        self._timer = asyncio.get_running_loop().call_later(self.options.debounce / 1000, self.sync)

    def sync(self) -> None:
        """Hands each project its open files. Those that have changed are checked again."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._synced.set()
        scopes: dict[str, tuple[Config, set[str]]] = {}
        folders, errors = self.folders, set[str]()
        self._root_of = {}
        for document in self.documents.values():
            try:
                config, target = scope_of(document.path, folders)
            except PromptlintError as error:
                errors.add(str(error))
                self._clear(document)
            else:
                scopes.setdefault(config.root, (config, set()))[1].add(target)
                self._root_of[document.path] = config.root
        self._config_errors = errors
        self._failures = {root: message for root, message in self._failures.items() if root in scopes}
        self._show_problems()
        for config, targets in scopes.values():
            self._update(config, targets)
        self._retire(self._checkers.keys() - scopes.keys())

    def _update(self, config: Config, targets: Iterable[str]) -> Checker:
        root = config.root
        documents = [document for path, document in self.documents.items() if is_inside(path, root)]
        snapshot = Snapshot(
            config=config,
            targets=tuple(sorted(targets)),
            buffers={document.path: document.text for document in documents},
            generation=self._generations[root],
        )
        if root not in self._checkers:
            self._checkers[root] = Checker(snapshot, self, self._worker)
        # Text that was typed and undone, or closed and opened, is the same as before but still needs its results.
        own = self._documents_of(snapshot)
        is_owed = any(document.is_owed_a_check for document in own)
        for document in own:
            document.is_owed_a_check = False
        self._checkers[root].update(snapshot, even_if_same=is_owed)
        self._idle_since.pop(root, None)
        return self._checkers[root]

    def _retire(self, idle: Iterable[str]) -> None:
        now = asyncio.get_running_loop().time()
        for root in idle:
            # Nothing polls an idle project, so its last result may not be used again.
            self._generations[root] += 1
            if now - self._idle_since.setdefault(root, now) > LINGER_SECONDS:
                self._checkers.pop(root).stop()
                del self._idle_since[root]

    def show_findings(self, snapshot: Snapshot, findings: dict[str, Findings]) -> None:
        if self._failures.pop(snapshot.config.root, None):
            self._show_problems()
        for document in self._documents_of(snapshot):
            if document.text == snapshot.buffers[document.path]:
                self._publish(document, document.diagnostics(findings[document.path]))

    def show_annotations(self, snapshot: Snapshot, annotations: dict[str, Annotations]) -> None:
        changed = [
            self._set_annotations(document, annotations[document.path]) for document in self._documents_of(snapshot)
        ]
        if any(changed):
            self.refresh()

    def show_failure(self, snapshot: Snapshot, message: str) -> None:
        self._failures[snapshot.config.root] = message
        self._show_problems()
        for document in self._documents_of(snapshot):
            self._clear(document)

    def _show_problems(self) -> None:
        new_errors, config_files = self._problems.update({*self._config_errors, *self._failures.values()})
        for error in new_errors:
            self.complain(error)
        for path in config_files:
            if path in self.documents:
                self._publish(self.documents[path], [])
            elif uri := from_fs_path(path):
                self._publish_closed(path, uri)

    def complain(self, message: str) -> None:
        params = types.ShowMessageParams(types.MessageType.Error, f"promptlint: {for_terminal(message)}")
        self._server.window_show_message(params)

    def _can_refresh(self, feature: str) -> bool:
        abilities = getattr(self._server.client_capabilities.workspace, feature, None)
        return bool(abilities and abilities.refresh_support)

    def refresh(self) -> None:
        if self._can_refresh("inlay_hint"):
            self._server.workspace_inlay_hint_refresh(None)
        if self._can_refresh("code_lens"):
            self._server.workspace_code_lens_refresh(None)

    def _documents_of(self, snapshot: Snapshot) -> list[Document]:
        """A file of a nested project is among the buffers too, but that project reports on it."""
        paths = [path for path in snapshot.buffers if self._root_of.get(path) == snapshot.config.root]
        return [self.documents[path] for path in paths if path in self.documents]

    def _clear(self, document: Document) -> None:
        self._publish(document, [])
        if self._set_annotations(document, Annotations(text="", items=[], total="", summary="")):
            self.refresh()

    def _publish_closed(self, path: str, uri: str) -> None:
        diagnostics = self._problems.diagnostics(path, None)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))

    def _publish(self, document: Document, diagnostics: list[types.Diagnostic]) -> None:
        diagnostics = diagnostics + self._problems.diagnostics(document.path, document.positions)
        if document.published != (document.version, diagnostics):
            document.published = document.version, diagnostics
            for part in document.parts:
                params = types.PublishDiagnosticsParams(part.uri, part.own(diagnostics), part.version)
                self._server.text_document_publish_diagnostics(params)
            earlier, document.marked = document.marked, {part.uri for part in document.parts}
            for uri in earlier - document.marked:
                self._publish_closed(document.path, uri)

    def _set_annotations(self, document: Document, annotations: Annotations) -> bool:
        """Whether the client has to ask for them again."""
        old, document.annotations = document.annotations, annotations
        if old is None or (old.total, old.summary) != (annotations.total, annotations.summary):
            self._server.protocol.notify(
                TOTAL, {"uri": document.uri, "total": annotations.total, "summary": annotations.summary}
            )
        return (old.items if old else []) != annotations.items


def path_of(uri: str) -> str | None:
    """None for what is not a file."""
    path = to_fs_path(uri)
    return os.path.abspath(path) if path else None
