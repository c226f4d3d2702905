"""Takes parts out, heaviest first, for as long as the tasks hold."""

from collections.abc import Iterator, Sequence

from promptlint.model.fix import HOLE
from promptlint.optimize.budget import StoppedError
from promptlint.optimize.estimate import JUDGE_FRAME_TOKENS, Estimate, estimate_runs
from promptlint.optimize.parts import PromptPart, split_parts, without
from promptlint.optimize.rewrite import RejectedError, rewrite_body, rewritten
from promptlint.optimize.runner import TaskFailure, TaskRunner
from promptlint.optimize.subject import Subject
from promptlint.optimize.tasks import Task


class Search:
    def __init__(self, subject: Subject, runner: TaskRunner[str], tasks: Sequence[Task], *, rewrite: bool) -> None:
        self.runner = runner
        self.subject = subject
        self.tasks = tasks
        self.parts = split_parts(self.subject.original)
        self.unsteady: list[TaskFailure] = []
        self.best = self.subject.original
        """The shortest draft that has passed the final check."""
        self.rewrite_verdict: str | None = None
        self._wants_rewrite = rewrite
        self._removed: list[PromptPart] = []

    def estimate(self) -> Estimate:
        subject, client = self.subject, self.runner.client
        parts = sum(HOLE not in self._text(part) for part in _all(self.parts))
        drafts = 2 + parts + bool(parts) + 2 * self._wants_rewrite
        bodies = ((task, subject.body(subject.original, task)) for task in self.tasks)
        runs = estimate_runs(parts, drafts, bodies, client, subject.target, subject.scale)
        calls, dollars = runs.calls, runs.dollars
        if self._wants_rewrite:
            tokens = subject.count(subject.original).tokens
            calls, dollars = calls + 1, dollars + client.dollars(tokens + JUDGE_FRAME_TOKENS, tokens)
        self.runner.expected_runs = (drafts - 1) * len(self.tasks)
        return Estimate(parts, calls, dollars)

    def run(self) -> None:
        """After a `StoppedError`, the verdicts so far stand and `best` is still safe to use."""
        self.unsteady = self.runner.calibrate(self.tasks)
        if not self.runner.tasks:
            raise StoppedError("the original holds to none of the tasks, so they can show nothing about a cut")
        pending = list(self.parts)
        while pending:
            part = max(pending, key=lambda candidate: self.subject.count(self._text(candidate)).tokens)
            pending.remove(part)
            if not self._remove(part):
                pending += part.inner
        self._check_as_a_whole()
        if self._wants_rewrite:
            self._rewrite()

    def _text(self, part: PromptPart) -> str:
        return self.subject.original[part.start : part.end]

    def _remove(self, part: PromptPart) -> bool:
        """Earlier cuts stay out while it is tried, so of two parts that say the same, the second is kept."""
        draft = without(self.subject.original, [*self._removed, part])
        if HOLE in self._text(part):
            part.verdict, part.reason = "kept", "it holds a placeholder"
        elif failure := self.runner.first_failure(draft):
            _blame(part, failure)
        elif not draft.strip():
            part.verdict, part.reason = "kept", "the tasks hold with no text at all, so they test too little"
        else:
            part.verdict = "removed"
            self._removed.append(part)
        return part.verdict == "removed"

    def _check_as_a_whole(self) -> None:
        """With fresh replies, since a cut can pass once by luck. The latest cuts are undone until it holds."""
        while self._removed:
            draft = without(self.subject.original, self._removed)
            if not (failure := self.runner.first_failure(draft, sample=1)):
                self.best = draft
                return
            _blame(
                self._removed.pop(),
                TaskFailure(failure.task, f"in the final check, {failure.reason}", is_conclusive=False),
            )

    def _rewrite(self) -> None:
        reply = self.runner.client.ask(rewrite_body(self.subject, self.best))
        try:
            draft = rewritten(self.subject, self.best, reply)
        except RejectedError as error:
            self.rewrite_verdict = f"rejected: {error}"
            return
        if failure := self.runner.first_failure(draft) or self.runner.first_failure(draft, sample=1):
            self.rewrite_verdict = f"rejected: {failure.task} broke ({failure.reason})"
        else:
            self.best, self.rewrite_verdict = draft, "kept"


def _blame(part: PromptPart, failure: TaskFailure) -> None:
    part.verdict = "needed" if failure.is_conclusive else "inconclusive"
    part.task, part.reason = failure.task, failure.reason


def _all(parts: list[PromptPart]) -> Iterator[PromptPart]:
    for part in parts:
        yield part
        yield from _all(part.inner)
