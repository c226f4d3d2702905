"""Shortens paths that are shown together, and keeps what tells them apart."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

NAME_WIDTH = 24


def short_paths(paths: Iterable[str], width: int) -> dict[str, str]:
    """A path past `width` keeps the folders that not all files of its name have: `…/billing/…/agent.py`."""
    namesakes: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for path in paths:
        *folders, name = path.split("/")
        namesakes[name][path] = folders
    short = {}
    for name, folders_of in namesakes.items():
        shared = set.intersection(*map(set, folders_of.values()))
        for path, folders in folders_of.items():
            short[path] = path if len(path) <= width else _shortened(folders, name, shared, width)
    return short


def _shortened(folders: list[str], name: str, shared: set[str], width: int) -> str:
    if len(name) > NAME_WIDTH:
        name = f"{name[: NAME_WIDTH // 2]}…{name[1 - NAME_WIDTH // 2 :]}"
    # The outermost folder that differs says most. After it, the nearest ones do.
    telling = [index for index, folder in enumerate(folders) if folder not in shared]
    kept = set(telling[:1])
    for index in [*reversed(telling[1:]), *reversed(range(len(folders)))]:
        if len(_joined(folders, kept | {index}, name)) > width:
            break
        kept.add(index)
    return _joined(folders, kept, name)


def _joined(folders: list[str], kept: set[int], name: str) -> str:
    runs = groupby(range(len(folders)), kept.__contains__)
    parts = ["/".join(folders[index] for index in run) if is_kept else "…" for is_kept, run in runs]
    return "/".join([*parts, name])
