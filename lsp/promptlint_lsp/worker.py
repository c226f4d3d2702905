"""Runs the `Session` of each project in another process.

A process, not a thread: a check then holds up no reply, its memory can be given back, and discovery may start workers.
"""

import asyncio
import gc
import os
import pickle
import signal
import struct
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple

from promptlint.errors import PromptlintError
from promptlint_lsp.session import Session

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

LENGTH = struct.Struct("!Q")


class Worker:
    """The server's end. The process starts with the first call, and again after it has ended."""

    def __init__(self, idle_seconds: float | None = None) -> None:
        """With `idle_seconds`, the process ends when it has had no call for that long."""
        self._idle_seconds = idle_seconds
        self._idle: asyncio.TimerHandle | None = None
        self._process: asyncio.subprocess.Process | None = None
        self._watchers: list[asyncio.Task[None]] = []
        self._turn = asyncio.Lock()
        self._roots: set[str] = set()
        self._released: list[str] = []
        """The projects that the process is yet to be told to forget."""

    async def call(self, root: str, method: Callable[[Session, *Arguments], T], *arguments: *Arguments) -> T:
        """Raises `PromptlintError`."""
        await self._turn.acquire()
        if self._idle:
            self._idle.cancel()
        self._roots.add(root)
        released, self._released = self._released, []
        # A caller that is cancelled from here on must not leave its answer for the next one to read.
        exchange = asyncio.create_task(self._exchange(root, (released, root, method, arguments)))
        exchange.add_done_callback(lambda _: self._end_turn())
        answer: T | PromptlintError = await asyncio.shield(exchange)
        if isinstance(answer, PromptlintError):
            raise answer
        return answer

    def release(self, root: str) -> None:
        """The process forgets the project, and ends with its last."""
        self._roots.discard(root)
        self._released.append(root)
        if not self._roots:
            self._dismiss()

    def _end_turn(self) -> None:
        self._turn.release()
        if self._idle_seconds:
            self._idle = asyncio.get_running_loop().call_later(self._idle_seconds, self._dismiss)

    def _dismiss(self) -> None:
        """At the end of its input, the process saves its caches and exits."""
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()

    async def _watch(self, process: asyncio.subprocess.Process) -> None:
        """Cancelled when the server ends, which no process may outlive."""
        try:
            await process.wait()
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()

    async def _exchange(self, root: str, question: object) -> Any:
        if self._process is None or self._process.returncode is not None:
            # -P keeps the working directory, which is the user's project, off the import path.
            command = [sys.executable, "-P", "-m", "promptlint_lsp.worker"]
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
            self._watchers = [task for task in self._watchers if not task.done()]
            self._watchers.append(asyncio.create_task(self._watch(self._process)))
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps(question))
            await process.stdin.drain()
            (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
            return pickle.loads(await process.stdout.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            return PromptlintError(f"the process for {root} ended with code {await process.wait()}")


def serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # What a third party's rule prints goes to the log.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Unwinding lets discovery end the processes that it forked.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # Collecting among parse trees and vocabularies is slow, so it is kept for when nobody waits.
    gc.set_threshold(200_000, 50, 100)
    sessions: dict[str, Session] = {}
    warm: set[str] = set()
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            released, root, method, arguments = pickle.load(sys.stdin.buffer)
            for forgotten in sessions.keys() & released:
                sessions.pop(forgotten).close()
                warm.discard(forgotten)
                gc.unfreeze()
            if root not in sessions:
                sessions[root] = Session(root)
            answer = pickle.dumps(_answer(method, sessions[root], arguments))
            answers.write(LENGTH.pack(len(answer)) + answer)
            answers.flush()
            if method in (Session.basis, Session.drafted_annotations):
                sessions[root].rest()
            if method is Session.basis:
                gc.collect()
                if root not in warm:
                    warm.add(root)
                    gc.freeze()
    for session in sessions.values():
        session.close()
    # Freeing every syntax tree would take seconds.
    os._exit(0)


def _answer(method: Callable[..., object], session: Session, arguments: tuple[object, ...]) -> object:
    try:
        return method(session, *arguments)
    except PromptlintError as error:
        return PromptlintError(str(error))
    except Exception as error:
        traceback.print_exc()
        return PromptlintError(f"internal error ({type(error).__name__}); please report it with the server's log")


if __name__ == "__main__":
    serve()
