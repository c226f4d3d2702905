"""Discovery from end to end. When no file has changed, it loads nothing but the last result."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from promptlint.discover.agents.run import add_context
from promptlint.model import Inventory
from promptlint.project.cache import digest
from promptlint.project.files import Files
from promptlint.project.project import Progress, Project


class Discovered(msgspec.Struct):
    files: str
    """A digest of every walked file's path and stamp."""
    consulted: dict[str, str]
    inventory: Inventory


def discover(
    project: Project, progress: Progress | None = None, prepare: Callable[[], object] | None = None
) -> Inventory:
    """`prepare` loads what the caller needs next. On a long run it is called while other processes read."""
    files = Files(project)
    return add_context(_discover_in_source(files, progress, prepare), files)


def _discover_in_source(files: Files, progress: Progress | None, prepare: Callable[[], object] | None) -> Inventory:
    project = files.project
    settings_key = digest(msgspec.msgpack.encode(project.settings.discovery))
    state = digest(*sorted(project.named_files), "\0".join([f"{path} {files.stamp(path)}" for path in project.files]))
    table = project.cache.table("inventory", Discovered)
    last = table.get(settings_key)
    if last and last.files == state and files.agree(last.consulted):
        return last.inventory

    from promptlint.discover.link import link
    from promptlint.discover.worklist import Worklist

    rounds = Worklist(files, settings_key, progress, prepare)
    everything = rounds.run()
    inventory = link(everything)
    inventory = replace(
        inventory,
        unreadable=tuple(
            replace(each, named=each.span.path in project.named_files)
            for each in sorted(inventory.unreadable, key=lambda each: each.span)
        ),
        commented=tuple(path for path, survey in rounds.surveys.by_path.items() if survey.is_commented),
    )
    # Code can lead to files that the walk passed by, or that are not there yet.
    elsewhere = {
        question: stamp
        for each in everything
        for question, stamp in each.consulted.items()
        if question not in rounds.surveys.by_path and not question.startswith("*")
    }
    return table.put(settings_key, Discovered(state, elsewhere, inventory)).inventory
