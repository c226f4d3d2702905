"""Keeps one project's results up to date with the editor, skipping the versions that were overtaken."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar, TypeVarTuple

from promptlint.errors import PromptlintError
from promptlint_lsp.messages import Annotations, Findings, Snapshot
from promptlint_lsp.session import Session
from promptlint_lsp.shared_project import TooMuchError
from promptlint_lsp.worker import Worker, call_apart

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

# After a draft, the full check waits for a pause this long.
PAUSE_SECONDS = 1


class Listener(Protocol):
    def show_findings(self, snapshot: Snapshot, findings: dict[str, Findings]) -> None: ...
    def show_annotations(self, snapshot: Snapshot, annotations: dict[str, Annotations]) -> None: ...
    def show_failure(self, snapshot: Snapshot, message: str) -> None: ...


class Checker:
    def __init__(self, snapshot: Snapshot, listener: Listener, shared: Worker) -> None:
        self.snapshot = snapshot
        """The newest."""
        self.is_indexed = False
        """The first check, which reads the whole project, is over. Until then no reply may wait for the worker."""
        self.has_annotations = False
        self.is_shown = asyncio.Event()
        """A draft or a full check of the newest snapshot is over."""
        self._root = snapshot.config.root
        self._listener = listener
        self._shared = shared
        self._readable: dict[str, str] = {}
        """By path, the last text that parsed."""
        self._is_drafting = False
        self._is_confirmed = False
        """A full check of the newest text was shown, which a late draft must not replace."""
        self._is_checked = asyncio.Event()
        self._wants_draft = asyncio.Event()
        self._wants_check = asyncio.Event()
        self._pause: asyncio.TimerHandle | None = None
        self._wants_check.set()
        self._tasks = [asyncio.create_task(self._keep_drafting()), asyncio.create_task(self._keep_checking())]

    async def call(self, method: Callable[[Session, *Arguments], T], *arguments: *Arguments) -> T:
        """In the shared process, unless it is too much for that. Raises `PromptlintError`."""
        with suppress(TooMuchError):
            return await self._shared.call(self._root, method, *arguments)
        answer = await call_apart(self._root, method, *arguments)
        await self._shared.call(self._root, Session.reload)
        return answer

    def update(self, snapshot: Snapshot, *, even_if_same: bool) -> None:
        if even_if_same or snapshot != self.snapshot:
            if snapshot.config != self.snapshot.config:
                self.is_indexed = False
            is_typed = self.is_indexed and snapshot.buffers != self.snapshot.buffers
            self.snapshot = snapshot
            self.is_shown.clear()
            self._is_checked.clear()
            if is_typed:
                self._is_confirmed = False
                self._wants_draft.set()
            # A change on disk does not interrupt the typing either.
            elif not (self._pause or self._is_drafting):
                self._wants_check.set()

    async def catches_up(self, seconds: float, *, is_urgent: bool) -> bool:
        """Waits for the full check, which can take as long as indexing after a switch of branches."""
        if is_urgent and not self._is_checked.is_set():
            self._wants_check.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_checked.wait(), seconds)
        return self._is_checked.is_set()

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._shared.release(self._root)

    async def _keep_drafting(self) -> None:
        while await self._wants_draft.wait():
            self._wants_draft.clear()
            self._cancel_pause()
            self._is_drafting = True
            try:
                is_drafted = await self._draft(self.snapshot)
            except (PromptlintError, TooMuchError):
                # The full check fails too, and says why.
                is_drafted = False
            self._is_drafting = False
            if not is_drafted:
                self._wants_check.set()
            elif not self._is_checked.is_set():
                self._pause = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._end_pause)

    def _end_pause(self) -> None:
        self._pause = None
        self._wants_check.set()

    def _cancel_pause(self) -> None:
        if self._pause:
            self._pause.cancel()
            self._pause = None

    async def _draft(self, snapshot: Snapshot) -> bool:
        def is_news() -> bool:
            return snapshot.buffers == self.snapshot.buffers and not self._is_confirmed

        findings = await self._shared.call(self._root, Session.drafted_findings, snapshot, self._readable)
        if findings and is_news():
            self._show_findings(snapshot, findings)
            annotations = await self._shared.call(self._root, Session.drafted_annotations, snapshot)
            if annotations and is_news():
                self._listener.show_annotations(snapshot, annotations)
                self.is_shown.set()
        return findings is not None

    async def _keep_checking(self) -> None:
        try:
            while await self._wants_check.wait():
                self._wants_check.clear()
                snapshot = self.snapshot
                await self._check(snapshot)
                if self.is_indexed:
                    await self._prepare_drafts(snapshot)
        finally:
            self.is_shown.set()
            self._is_checked.set()

    async def _check(self, snapshot: Snapshot) -> None:
        """Findings go out first, since the breakdowns behind the hovers take longer."""
        try:
            findings = await self.call(Session.findings, snapshot, self._readable)
            self.is_indexed = snapshot.config == self.snapshot.config
            # A change on disk alone does not overtake a check, or a busy log file could starve all of them.
            if snapshot.buffers == self.snapshot.buffers:
                self._is_confirmed = True
                self._show_findings(snapshot, findings)
                annotations = await self.call(Session.annotations, snapshot)
                if snapshot.buffers == self.snapshot.buffers:
                    self._listener.show_annotations(snapshot, annotations)
                    self.has_annotations = True
        except PromptlintError as error:
            self.is_indexed = False
            self._listener.show_failure(snapshot, str(error))
        if snapshot is self.snapshot:
            self._cancel_pause()
            self.is_shown.set()
            self._is_checked.set()

    async def _prepare_drafts(self, snapshot: Snapshot) -> None:
        with suppress(PromptlintError, TooMuchError):
            await self._shared.call(self._root, Session.prepare_drafts, snapshot)
        # What was typed meanwhile may be drafted from that.
        if self._wants_check.is_set() and self.is_indexed and snapshot.buffers != self.snapshot.buffers:
            self._wants_check.clear()
            self._wants_draft.set()

    def _show_findings(self, snapshot: Snapshot, findings: dict[str, Findings]) -> None:
        self._readable = {path: found.text for path, found in findings.items() if found.is_readable}
        self._listener.show_findings(snapshot, findings)
