"""Runs a project's `Session` in a process of its own.

A process, not a thread: indexing one project then holds up neither a reply nor another project, the engine's
caches are never shared, and discovery may fork its own workers.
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
    """The server's end. The process starts with the first call, and again after it has died."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def call(self, method: Callable[[Session, *Arguments], T], *arguments: *Arguments) -> T:
        """Raises `PromptlintError`."""
        await self._turn.acquire()
        # A caller that is cancelled from here on must not leave its answer for the next one to read.
        exchange = asyncio.create_task(self._exchange((method, arguments)))
        exchange.add_done_callback(lambda _: self._turn.release())
        answer: T | PromptlintError = await asyncio.shield(exchange)
        if isinstance(answer, PromptlintError):
            raise answer
        return answer

    async def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()

    async def _exchange(self, question: object) -> Any:
        if self._process is None or self._process.returncode is not None:
            # -P keeps the working directory, which is the user's project, off the import path.
            command = [sys.executable, "-P", "-m", "promptlint_lsp.worker", self._root]
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps(question))
            await process.stdin.drain()
            (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
            return pickle.loads(await process.stdout.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            return PromptlintError(f"the process for {self._root} ended with code {await process.wait()}")


def serve(root: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # What a third party's rule prints goes to the log.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Unwinding lets discovery end the processes that it forked.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # Collecting among parse trees and vocabularies is slow, so it is kept for when nobody waits.
    gc.set_threshold(200_000, 50, 100)
    session = Session(root)
    is_warm = False
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            answer = pickle.dumps(_answer(method, session, arguments))
            answers.write(LENGTH.pack(len(answer)) + answer)
            answers.flush()
            if method is Session.annotations:
                session.rest()
                gc.collect()
                if not is_warm:
                    is_warm = True
                    gc.freeze()


def _answer(method: Callable[..., object], session: Session, arguments: tuple[object, ...]) -> object:
    try:
        return method(session, *arguments)
    except PromptlintError as error:
        return PromptlintError(str(error))
    except Exception as error:
        traceback.print_exc()
        return PromptlintError(f"internal error ({type(error).__name__}); please report it with the server's log")


if __name__ == "__main__":
    serve(sys.argv[1])
