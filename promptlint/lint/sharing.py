"""Shares the slow steps of a run among cores. A run that reads no file has none, and loads nothing for them."""

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from promptlint.cost import counter, prices
from promptlint.cost.scale import Scale
from promptlint.fix.plan import Planner
from promptlint.languages.project_uses import ProjectUses
from promptlint.model import Finding, Inventory, Prompt, Tool
from promptlint.project.cache import Additions, Cache
from promptlint.project.project import Progress, Project
from promptlint.project.source import size_of
from promptlint.rule.trims import Trims

Shared = TypeVar("Shared")
Input = TypeVar("Input")
Output = TypeVar("Output")

# With this many files to read, OpenAI's vocabulary will be wanted, and is loaded while the workers read on.
MANY_FILES = 100
# In files. A larger one shares its counts among workers, which inherit the vocabulary only from this process.
SMALL_PROJECT = 300
# In bytes. Claude's vocabulary loads sooner than OpenAI's, so it pays to send fewer texts to another process.
TINY_PROJECT = 100_000
SECONDS_PER_CHANGE = 0.005


class Sharing:
    def __init__(self, project: Project, progress: Progress | None = None) -> None:
        self.progress = progress
        self._project = project
        self._has_read = False

    def after_scan(self, libraries: set[str]) -> None:
        """A small project's first run has a core to spare for a vocabulary. Estimates rest on OpenAI's too."""
        files = self._project.files
        if not libraries or len(files) >= SMALL_PROJECT or not self._is_first_run():
            return
        if not counter.has_ctok() or any("openai" in name or name == "agents" for name in libraries):
            counter.ASIDE.start(counter.load_usual_vocabulary)
        elif sum(map(size_of, files)) < TINY_PROJECT:
            counter.CLAUDE_ASIDE.start(counter.load_claude_vocabularies)

    def while_reading(self, done: int, total: int) -> None:
        """Discovery's `Progress`."""
        if not self._has_read:
            self._has_read = True
            prices.load_aside(self._project.cache)
        if total >= MANY_FILES and done >= total // 2:
            counter.load_usual_vocabulary()
        if self.progress:
            self.progress(done, total)

    def weigh_ahead(self, inventory: Inventory, scale: Scale) -> None:
        """Fills the cache with the counts and trims that the rules will ask for. Only a first run has many."""
        cache = self._project.cache
        if self._has_read and self._is_first_run():
            items: list[Tool | Prompt] = [*inventory.tools, *inventory.prompts]
            self._run(_weigh, Trims(scale, cache), {str(index): item for index, item in enumerate(items)})

    def with_fixes(
        self, findings: list[Finding], inventory: Inventory, scale: Scale, uses: ProjectUses
    ) -> list[Finding]:
        """The findings come in source order, and those of a file stay together, so that it is parsed once."""
        by_path: dict[str, list[Finding]] = {}
        for finding in findings:
            by_path.setdefault(finding.span.path, []).append(finding)
        expected = {path: SECONDS_PER_CHANGE * sum(len(one.changes) for one in own) for path, own in by_path.items()}
        planned = self._run(_plan, _Planning(self._project, inventory, scale, uses), by_path, expected)
        return [finding for own in planned for finding in own]

    def close(self) -> None:
        prices.ASIDE.close()
        counter.ASIDE.close()
        counter.CLAUDE_ASIDE.close()

    def _is_first_run(self) -> bool:
        return not self._project.cache.table("texts", int)

    def _run(
        self,
        job: Callable[[Shared, Input], Output],
        shared: Shared,
        inputs: Mapping[str, Input],
        expected: Mapping[str, float] | None = None,
    ) -> list[Output]:
        if not self._has_read:
            return [job(shared, one) for one in inputs.values()]
        from promptlint.discover.workers import Workers

        cache = self._project.cache
        with closing(Workers((shared, cache), len(inputs))) as workers:
            results = workers.run(partial(_with_additions, job), inputs, expected=expected).values()
        for _, additions in results:
            cache.take_in(additions)
        return [result for result, _ in results]


class _Planning:
    def __init__(self, project: Project, inventory: Inventory, scale: Scale, uses: ProjectUses | None = None) -> None:
        self._given = project, inventory, scale
        self.planner = Planner(project, inventory, scale, uses)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the syntax trees, which cannot be copied."""
        return _Planning, self._given


def _with_additions(
    job: Callable[[Shared, Input], Output], given: tuple[Shared, Cache], _key: str, one: Input
) -> tuple[Output, Additions]:
    shared, cache = given
    return cache.additions(lambda: job(shared, one))


def _plan(planning: _Planning, findings: list[Finding]) -> list[Finding]:
    return [planning.planner.with_fixes(finding) for finding in findings]


def _weigh(trims: Trims, item: Tool | Prompt) -> None:
    scale = trims.scale
    if isinstance(item, Prompt):
        scale.prompt(item)
        return
    scale.tool(item)
    scale.text(item.description, scale.target(item))
    trims.tool(item, "wording")
    if not item.has_guessed_schema:
        trims.tool(item, "schema")
