"""Puts other cores to the slow work that the rules will ask for. It only fills the cache, so it changes no result."""

from contextlib import closing

from promptlint.cost import prices
from promptlint.cost.scale import Scale
from promptlint.model import Inventory, Prompt, Tool
from promptlint.project.cache import Additions
from promptlint.project.project import Progress, Project
from promptlint.rule.trims import Trims

# With this many files to read, OpenAI's vocabulary will be wanted, and is loaded while the workers read on.
MANY_FILES = 100


class HeadStart:
    def __init__(self, project: Project, progress: Progress | None) -> None:
        self.progress = progress
        self._project = project
        self._has_read = False

    def while_reading(self, done: int, total: int) -> None:
        """Discovery's `Progress`."""
        if not self._has_read:
            self._has_read = True
            prices.load_aside(self._project.cache)
        if total >= MANY_FILES and done >= total // 2:
            from promptlint.cost.vocabulary import load

            load("o200k_base")
        if self.progress:
            self.progress(done, total)

    def weigh(self, inventory: Inventory, scale: Scale) -> None:
        """Shares out the counts and trims of a first run. Later ones have few to make."""
        cache = self._project.cache
        if not self._has_read or cache.table("texts", int):
            return
        from promptlint.discover.workers import Workers

        items: list[Tool | Prompt] = [*inventory.tools, *inventory.prompts]
        trims = Trims(Scale(scale.config, cache, inventory, scale.usage_match), cache)
        with closing(Workers(trims, len(items))) as workers:
            for additions in workers.run(_weigh, {str(index): item for index, item in enumerate(items)}).values():
                cache.take_in(additions)

    def close(self) -> None:
        prices.ASIDE.close()


def _weigh(trims: Trims, _key: str, item: Tool | Prompt) -> Additions:
    def work() -> None:
        if isinstance(item, Tool):
            trims.scale.tool(item)
            trims.tool(item, "wording")
            if not item.has_guessed_schema:
                trims.tool(item, "schema")
        else:
            trims.scale.prompt(item)

    return trims.cache.additions(work)
