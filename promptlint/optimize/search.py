"""Takes parts out, heaviest first, for as long as the tasks hold."""

import json
from collections.abc import Iterator, Sequence

from msgspec import Struct

from promptlint.model.fix import HOLE
from promptlint.optimize.budget import StoppedError
from promptlint.optimize.parts import Part, split_parts, without
from promptlint.optimize.rewrite import RejectedError, rewrite_body, rewritten
from promptlint.optimize.runner import Break, TaskRunner
from promptlint.optimize.tasks import Task

# What the estimate takes a reply to weigh, until the original's replies are in the cache.
ASSUMED_REPLY_TOKENS = 300
JUDGE_FRAME_TOKENS = 150
JUDGE_REPLY_TOKENS = 40


class Estimate(Struct, frozen=True):
    """For a run in which every part is tried on every task. Most stop at the first task that breaks."""

    parts: int
    calls: int
    dollars: float


class Search:
    def __init__(self, bench: TaskRunner, tasks: Sequence[Task], *, rewrite: bool) -> None:
        self.bench = bench
        self.subject = bench.subject
        self.tasks = tasks
        self.parts = split_parts(self.subject.original)
        self.unsteady: list[Break] = []
        self.best = self.subject.original
        """The shortest draft that has passed the final check."""
        self.rewrite_verdict: str | None = None
        self._wants_rewrite = rewrite
        self._removed: list[Part] = []

    def estimate(self) -> Estimate:
        subject, client = self.subject, self.bench.client
        parts = sum(HOLE not in self._text(part) for part in _all(self.parts))
        drafts = 2 + parts + bool(parts) + 2 * self._wants_rewrite
        calls, dollars = 0, 0.0
        for task in self.tasks:
            body = subject.body(subject.original, task)
            known = client.recall(body)
            output = subject.count(str(known)).tokens if known else min(ASSUMED_REPLY_TOKENS, body["max_tokens"])
            calls += drafts
            dollars += drafts * client.dollars(subject.weigh(body), output)
            if task.is_judged:
                shown = subject.count(json.dumps(body["messages"])).tokens + 2 * output + JUDGE_FRAME_TOKENS
                calls += drafts - 1
                dollars += (drafts - 1) * client.dollars(shown, JUDGE_REPLY_TOKENS)
        if self._wants_rewrite:
            tokens = subject.count(subject.original).tokens
            calls, dollars = calls + 1, dollars + client.dollars(tokens + JUDGE_FRAME_TOKENS, tokens)
        self.bench.expected_runs = (drafts - 1) * len(self.tasks)
        return Estimate(parts, calls, dollars)

    def run(self) -> None:
        """After a `StoppedError`, the verdicts so far stand and `best` is still safe to use."""
        self.unsteady = self.bench.calibrate(self.tasks)
        if not self.bench.tasks:
            raise StoppedError("the original holds to none of the tasks, so they can show nothing about a cut")
        pending = list(self.parts)
        while pending:
            part = max(pending, key=lambda each: self.subject.count(self._text(each)).tokens)
            pending.remove(part)
            if not self._remove(part):
                pending += part.inner
        self._check_as_a_whole()
        if self._wants_rewrite:
            self._rewrite()

    def _text(self, part: Part) -> str:
        return self.subject.original[part.start : part.end]

    def _remove(self, part: Part) -> bool:
        """It is tried without all that went before, so of two parts that say the same, the second stays."""
        draft = without(self.subject.original, [*self._removed, part])
        if HOLE in self._text(part):
            part.verdict, part.reason = "kept", "it holds a placeholder"
        elif found := self.bench.first_break(draft):
            _blame(part, found)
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
            if not (found := self.bench.first_break(draft, sample=1)):
                self.best = draft
                return
            _blame(self._removed.pop(), Break(found.task, f"in the final check, {found.reason}", is_conclusive=False))

    def _rewrite(self) -> None:
        reply = self.bench.client.ask(rewrite_body(self.subject, self.best))
        try:
            draft = rewritten(self.subject, self.best, reply)
        except RejectedError as error:
            self.rewrite_verdict = f"rejected: {error}"
            return
        if found := self.bench.first_break(draft) or self.bench.first_break(draft, sample=1):
            self.rewrite_verdict = f"rejected: {found.task} broke ({found.reason})"
        else:
            self.best, self.rewrite_verdict = draft, "kept"


def _blame(part: Part, found: Break) -> None:
    part.verdict = "needed" if found.is_conclusive else "inconclusive"
    part.task, part.reason = found.task, found.reason


def _all(parts: list[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        yield from _all(part.inner)
