"""Discovery from end to end. When no file has changed, it loads nothing but the last result."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from promptlint.discover.agents.run import add_context
from promptlint.model import Inventory, Span, Unreadable
from promptlint.project.cache import digest
from promptlint.project.project import Progress, Project
from promptlint.project.stamps import NAMESAKES, FileStamps

OnLibraries = Callable[[set[str]], None]
"""Told which LLM libraries the project calls, before any file is parsed."""


class _CachedInventory(msgspec.Struct):
    files: str
    """A digest of every walked file's path and stamp."""
    consulted: dict[str, str]
    inventory: Inventory


def discover(project: Project, progress: Progress | None = None, on_libraries: OnLibraries | None = None) -> Inventory:
    """`progress` is told as a round of reading starts, and of each file that this process has read."""
    stamps = FileStamps(project)
    inventory = add_context(_discover_in_source(stamps, progress, on_libraries), stamps)
    folders = [
        Unreadable(Span(folder), reason, named=folder in project.targets, is_folder=True)
        for folder, reason in project.unreadable_folders.items()
    ]
    return replace(inventory, unreadable=(*inventory.unreadable, *folders)) if folders else inventory


def _discover_in_source(stamps: FileStamps, progress: Progress | None, on_libraries: OnLibraries | None) -> Inventory:
    project = stamps.project
    settings_key = digest(msgspec.msgpack.encode(project.settings.discovery))
    paths = project.files
    state = digest(*sorted(project.named_files), "\0".join([f"{path} {stamps.stamp(path)}" for path in paths]))
    table = project.cache.table("inventory", _CachedInventory)
    last = table.get(settings_key)
    if last and last.files == state and stamps.agree(last.consulted):
        return last.inventory

    from promptlint.discover.generator_templates import is_template
    from promptlint.discover.link import link
    from promptlint.discover.not_read import not_read
    from promptlint.discover.worklist import Worklist

    all_facts, scans = Worklist(stamps, settings_key, progress).run(on_libraries)
    inventory = link(all_facts)
    inventory = replace(
        inventory,
        unreadable=tuple(
            replace(file, named=file.span.path in project.named_files, is_template=is_template(project, file.span))
            for file in sorted(inventory.unreadable, key=lambda file: file.span)
        ),
        not_read=not_read(inventory, all_facts, scans),
        commented=tuple(path for path, scan in scans.items() if scan.is_commented),
    )
    # Code can refer to files that the walk passed by, or that are not there yet.
    elsewhere = {
        question: stamp
        for facts in all_facts
        for question, stamp in facts.consulted.items()
        if question not in scans and not question.startswith(NAMESAKES)
    }
    return table.put(settings_key, _CachedInventory(state, elsewhere, inventory)).inventory
