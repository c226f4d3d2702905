"""A worker process: it answers the server's questions, from a `Session` for each project."""

import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

from promptlint.errors import PromptlintError
from promptlint_lsp.messages import APART, LENGTH, Question
from promptlint_lsp.session import Session
from promptlint_lsp.shared_project import TooMuchError
from promptlint_lsp.turns import cutting_in, in_turn

URGENT = (Session.drafted_findings, Session.drafted_annotations)
# As much as the main thread has on Linux. Evaluation recurses deeply.
STACK_BYTES = 8 * 2**20


class _Shared:
    def __init__(self, answers: BinaryIO) -> None:
        self._answers = answers
        self._waiting = SimpleQueue[Question | None]()
        self._sessions: dict[str, Session] = {}
        self._warm: set[str] = set()

    def serve(self) -> None:
        threading.stack_size(STACK_BYTES)
        threading.Thread(target=self._listen, daemon=True).start()
        with suppress(BrokenPipeError, KeyboardInterrupt):
            while question := self._waiting.get():
                with in_turn():
                    self._answer(question)
                    self._tidy_up(question)
        with in_turn():
            for session in self._sessions.values():
                session.close()

    def _listen(self) -> None:
        try:
            with suppress(EOFError, BrokenPipeError):
                while question := pickle.load(sys.stdin.buffer):
                    if question.method in URGENT:
                        with cutting_in():
                            self._answer(question)
                    else:
                        self._waiting.put(question)
        finally:
            self._waiting.put(None)

    def _answer(self, question: Question) -> None:
        if question.root not in self._sessions:
            self._sessions[question.root] = Session(question.root, is_shared=True)
        _send(self._answers, question, _answer(question, self._sessions[question.root]))

    def _tidy_up(self, question: Question) -> None:
        if question.method is Session.close:
            del self._sessions[question.root]
            self._warm.discard(question.root)
            gc.unfreeze()
        elif question.method is Session.prepare_drafts:
            self._sessions[question.root].rest()
            gc.collect()
            if question.root not in self._warm:
                self._warm.add(question.root)
                gc.freeze()


def _serve_apart(answers: BinaryIO) -> None:
    question: Question = pickle.load(sys.stdin.buffer)
    session = Session(question.root, is_shared=False)
    answer = _answer(question, session)
    session.close()
    _send(answers, question, answer)


def _answer(question: Question, session: Session) -> object:
    try:
        return question.method(session, *question.arguments)
    except TooMuchError:
        return TooMuchError()
    except PromptlintError as error:
        return PromptlintError(str(error))
    except Exception as error:
        traceback.print_exc()
        return PromptlintError(f"internal error ({type(error).__name__}); please report it with the server's log")


def _send(answers: BinaryIO, question: Question, answer: object) -> None:
    message = pickle.dumps((question.number, answer))
    answers.write(LENGTH.pack(len(message)) + message)
    answers.flush()


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # What a third party's rule prints goes to the log.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Collecting among parse trees and vocabularies is slow, so it is kept for when nobody waits.
    gc.set_threshold(200_000, 50, 100)
    if APART in sys.argv:
        # Unwinding lets discovery end the processes that it forked.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
            _serve_apart(answers)
    else:
        _Shared(answers).serve()
    # Freeing every syntax tree would take seconds.
    os._exit(0)


if __name__ == "__main__":
    main()
