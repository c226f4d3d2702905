"""Tries the pending unsafe fixes of one request against the tasks."""

from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from promptlint.fix.successors import successors
from promptlint.lint.apply_fixes import FixOutcome, fix_all
from promptlint.lint.engine import Result
from promptlint.model import Fix, Prompt, Request, Tool
from promptlint.model.fix import Redefine, subject_of
from promptlint.optimize.bodies import Body, BodyBuilder, definition, filled, name_of, task_messages
from promptlint.optimize.budget import StoppedError
from promptlint.optimize.client import Client
from promptlint.optimize.estimate import Estimate, estimate_runs
from promptlint.optimize.runner import TaskFailure, TaskRunner
from promptlint.optimize.tasks import Task
from promptlint.project.project import Progress

FixKey = tuple[str, str, str]
"""A fix by its rule, and the file and name of what it changes. These stay while other fixes move its lines."""


class PendingFix(Struct):
    key: FixKey
    title: str
    tool: str | None
    """The tool that it rewords, if that is what it does."""
    verdict: Literal["held", "broke", "inconclusive", "untested"] = "untested"
    task: str = ""
    reason: str = ""


class WholeRequest:
    """What a call site sends for a task. A draft of it is the request as some fixes leave it."""

    def __init__(self, original: Request, builder: BodyBuilder) -> None:
        self.original = original
        self._builder = builder

    def body(self, draft: Request, task: Task) -> Body:
        system = [filled(text, task) for text in draft.system]
        return self._builder.build(draft, system, _messages(draft, task), [definition(tool) for tool in draft.tools])


class FixCheck:
    def __init__(self, result: Result, request: Request, builder: BodyBuilder, tasks: Sequence[Task]) -> None:
        self.result = result
        self.subject = WholeRequest(request, builder)
        self.tasks = tasks
        self.unsteady: list[TaskFailure] = []
        self.steady = 0
        self.outcome: FixOutcome | None = None
        """With the fixes that held, and the safe ones of this request. None if none held."""
        self._outcomes: dict[frozenset[FixKey], tuple[FixOutcome, Request]] = {}
        self.pending = self._pending()

    def estimate(self, client: Client) -> Estimate:
        """The original twice, all the fixes together, each alone if that fails, and a final check."""
        scale, request = self.result.scale, self.subject.original
        drafts = 4 + (len(self.pending) if len(self.pending) > 1 else 0)
        bodies = [(task, self.subject.body(request, task)) for task in self.tasks]
        return estimate_runs(len(self.pending), drafts, bodies, client, scale.target(request), scale)

    def run(self, client: Client, concurrency: int, progress: Progress | None) -> None:
        """After a `StoppedError`, the verdicts so far stand."""
        runner = TaskRunner(self.subject, client, concurrency, progress, compares_calls=True)
        runner.expected_runs = 3 * len(self.tasks)
        self.unsteady = runner.calibrate(self.tasks)
        self.steady = len(runner.tasks)
        if not runner.tasks:
            raise StoppedError("the original holds to none of the tasks, so they can show nothing about a fix")
        called = runner.called_tools()
        candidates = [fix for fix in self.pending if self._can_be_tested(fix, called)]
        if candidates and (failure := runner.first_failure(self._draft(candidates))):
            candidates = self._one_by_one(candidates, runner, failure)
        # With fresh replies, since a fix can pass once by luck. The latest are undone until the rest hold.
        while candidates and (failure := runner.first_failure(self._draft(candidates), sample=1)):
            _blame(candidates.pop(), TaskFailure(failure.task, f"in the final check, {failure.reason}", False))
        for fix in candidates:
            fix.verdict = "held"
        self.outcome = self._fixed({fix.key for fix in candidates})[0] if candidates else None

    def _pending(self) -> list[PendingFix]:
        found: dict[FixKey, PendingFix] = {}
        for applied in fix_all(self.result, unsafe=True, only=lambda _, fix: self._is_own(fix)).applied:
            fix, action = applied.fix, applied.fix.actions[0]
            if not fix.safe:
                key = _key(applied.rule, fix)
                tool = action.tool.name if isinstance(action, Redefine) else None
                found.setdefault(key, PendingFix(key, fix.title, tool))
        return list(found.values())

    def _can_be_tested(self, fix: PendingFix, called: set[str]) -> bool:
        before, after = self._draft([]), self._draft([fix])
        if fix.tool and fix.tool not in called:
            fix.reason = "no task calls this tool"
        elif all(self.subject.body(before, task) == self.subject.body(after, task) for task in self.tasks):
            fix.reason = "it changes nothing that these runs send"
        return not fix.reason

    def _one_by_one(
        self, candidates: list[PendingFix], runner: TaskRunner[Request], of_all: TaskFailure
    ) -> list[PendingFix]:
        """Each is tried on top of those that have held."""
        held: list[PendingFix] = []
        for fix in candidates:
            trial = [*held, fix]
            if failure := of_all if trial == candidates else runner.first_failure(self._draft(trial)):
                _blame(fix, failure)
            else:
                held = trial
        return held

    def _draft(self, fixes: list[PendingFix]) -> Request:
        return self._fixed({fix.key for fix in fixes})[1]

    def _fixed(self, keys: Collection[FixKey]) -> tuple[FixOutcome, Request]:
        def is_chosen(rule: str, fix: Fix) -> bool:
            return self._is_own(fix) and (fix.safe or _key(rule, fix) in keys)

        chosen = frozenset(keys)
        if chosen not in self._outcomes:
            outcome, before = fix_all(self.result, unsafe=True, only=is_chosen), self.result.inventory.requests
            after = successors(before, outcome.result.inventory.requests)[before.index(self.subject.original)]
            if after is None:
                raise StoppedError("the request was not found again after its fixes")
            self._outcomes[chosen] = outcome, after
        return self._outcomes[chosen]

    def _is_own(self, fix: Fix) -> bool:
        """Whether it is about the request under test, or about one of its prompts or tools."""
        request, subject = self.subject.original, subject_of(fix.actions[0])
        prompts = (prompt for prompt in self.result.inventory.prompts if prompt.span in request.prompts)
        own: list[Request | Tool | Prompt] = [request, *request.tools, *prompts]
        return any((item.span.path, item.name) == (subject.span.path, subject.name) for item in own)


def _key(rule: str, fix: Fix) -> FixKey:
    subject = subject_of(fix.actions[0])
    return rule, subject.span.path, subject.name


def _blame(fix: PendingFix, failure: TaskFailure) -> None:
    fix.verdict = "broke" if failure.is_conclusive else "inconclusive"
    fix.task, fix.reason = failure.task, failure.reason


def _messages(request: Request, task: Task) -> list[Body]:
    """The request's own templates. The task's input fills their one open placeholder, or else follows them."""
    templates = [
        message
        for message in request.messages
        if message.role in ("user", "assistant") and any(block.literal.strip() for block in message.blocks)
    ]
    holes = (hole for message in templates for block in message.blocks for hole in block.holes)
    unfilled = {name_of(hole) for hole in holes if hole.source != "…"} - task.values.keys()
    if len(unfilled) == 1 and task.input and isinstance(task.input, str):
        task = replace(task, input="", values=task.values | {unfilled.pop(): task.input})
    messages = [
        {"role": message.role, "content": "\n\n".join(filled(block, task) for block in message.blocks)}
        for message in templates
    ]
    return messages + (task_messages(task) if task.input or not messages else [])
