"""Keeps one project's results up to date with the editor, skipping the versions that were overtaken."""

import asyncio
from contextlib import suppress
from typing import Protocol

from promptlint.errors import PromptlintError
from promptlint_lsp.messages import Annotations, Findings, Snapshot
from promptlint_lsp.session import Session
from promptlint_lsp.worker import Worker


class Listener(Protocol):
    def show_findings(self, snapshot: Snapshot, findings: dict[str, Findings]) -> None: ...
    def show_annotations(self, snapshot: Snapshot, annotations: dict[str, Annotations]) -> None: ...
    def show_failure(self, snapshot: Snapshot, message: str) -> None: ...


class Checker:
    def __init__(self, snapshot: Snapshot, listener: Listener) -> None:
        self.snapshot = snapshot
        """The newest."""
        self.worker = Worker(snapshot.config.root)
        self.is_indexed = False
        """The first check, which reads the whole project, is over. Until then no reply may wait for the worker."""
        self.has_annotations = False
        self._listener = listener
        self._outdated = asyncio.Event()
        self.up_to_date = asyncio.Event()
        self._outdated.set()
        self._task = asyncio.create_task(self._run())

    def update(self, snapshot: Snapshot, *, even_if_same: bool) -> None:
        if even_if_same or snapshot != self.snapshot:
            if snapshot.config != self.snapshot.config:
                self.is_indexed = False
            self.snapshot = snapshot
            self.up_to_date.clear()
            self._outdated.set()

    async def catches_up(self, seconds: float) -> bool:
        """A check can take as long as indexing, after a switch of branches."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.up_to_date.wait(), seconds)
        return self.up_to_date.is_set()

    def stop(self) -> None:
        self._task.cancel()

    async def _run(self) -> None:
        try:
            while await self._outdated.wait():
                self._outdated.clear()
                await self._check(self.snapshot)
                if not self._outdated.is_set():
                    self.up_to_date.set()
        finally:
            self.up_to_date.set()
            await self.worker.stop()

    async def _check(self, snapshot: Snapshot) -> None:
        """Findings go out first, since the breakdowns behind the hovers take longer."""
        try:
            findings = await self.worker.call(Session.findings, snapshot)
            self.is_indexed = snapshot.config == self.snapshot.config
            # A change on disk alone does not overtake a check, or a busy log file could starve all of them.
            if snapshot.buffers == self.snapshot.buffers:
                self._listener.show_findings(snapshot, findings)
                self._listener.show_annotations(snapshot, await self.worker.call(Session.annotations, snapshot))
                self.has_annotations = True
        except PromptlintError as error:
            self.is_indexed = False
            self._listener.show_failure(snapshot, str(error))
