"""Follows prompts and tools back through the commits, looking only at those that touch their files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from promptlint.cost.scale import Scale
from promptlint.discover.run import discover
from promptlint.git.match import compare
from promptlint.git.past_project import Archive, OldFiles, PastProject
from promptlint.git.repository import Commit, Repository, Tree
from promptlint.git.weigh import weigh_all
from promptlint.model import Inventory
from promptlint.model.difference import Difference, Weighed
from promptlint.project.cache import digest
from promptlint.project.project import Progress, Project


class Version(Struct, frozen=True):
    commit: Commit | None
    """None for what is not committed yet."""
    difference: Difference
    is_cut_off: bool = False
    """A shallow clone ends here, so it may be older."""


class Track(Struct):
    item: Weighed
    earliest: Weighed | None
    """As far back as it has been followed. None once the commit that added it is found."""
    versions: list[Version] = []
    """Newest first."""


class View(Struct, frozen=True):
    items: list[Weighed]
    watched: frozenset[str] = frozenset()
    """The paths that the items depend on, including those that were looked for and not found."""
    unreadable: frozenset[str] = frozenset()


class Moment(Struct, frozen=True):
    tree: Tree | None
    """None for the working tree."""
    name: str
    """Identifies the tree in cache keys."""


def trace(
    project: Project, inventory: Inventory, chosen: Sequence[Weighed], most: int | None, progress: Progress | None
) -> list[Track]:
    """Every version is weighed on the item's present model, so that only a change of text shows."""
    tracks = [Track(item, item) for item in chosen]
    with Repository(project.root) as repository:
        archive = Archive(project, repository)
        for model in dict.fromkeys(item.model for item in chosen):
            _HistoryWalker(archive, inventory, [track for track in tracks if track.item.model == model], most).run(
                progress
            )
    return tracks


class _HistoryWalker:
    def __init__(self, archive: Archive, today: Inventory, tracks: list[Track], most: int | None) -> None:
        self._archive = archive
        self._model = tracks[0].item.model
        self._open = tracks
        self._most = most
        self._today = self._weigh(today)
        self._head = archive.repository.commit("HEAD")
        self._tree = archive.repository.tree(self._head)
        self._conditions = archive.conditions(self._tree, self._files()) + self._model
        self._views = archive.project.cache.table("history", View)
        # Discovery remembers one list of files, so narrow and whole views would undo each other's work.
        self._narrow_cache, self._whole_cache = archive.spare_cache(), archive.spare_cache()

    def run(self, progress: Progress | None) -> None:
        view = View(self._today)
        later, blamed = Moment(None, ""), None
        is_waiting = False
        changed: set[str] = set()
        for commit, undo in self._steps(progress):
            if commit and view.watched.isdisjoint(undo):
                _apply(undo, self._tree)
                continue
            if commit and not is_waiting:
                later, blamed, changed = Moment(dict(self._tree), commit.tree), commit, set()
            _apply(undo, self._tree)
            changed.update(undo)
            earlier = Moment(self._tree, commit.parent if commit else self._head.id if self._head else "")
            before = self._narrow(earlier)
            # What a syntax error hides has not been removed, so wait for a commit in which it can be read.
            if is_waiting := bool(before.unreadable & self._files() - view.unreadable):
                view = View(view.items, view.watched | before.watched, view.unreadable)
                continue
            differences = self._compare(before.items, view.items)
            if any(difference.before is None for _, difference in self._follow(differences)):
                # It is new, or it moved here, or it was a prompt because of another file.
                near = changed | self._files() | set(OldFiles(self._archive, self._tree) if later.tree is None else ())
                differences = compare(self._whole(earlier, near), self._whole(later, near))
            is_cut_off = bool(commit and self._archive.repository.is_shallow and not commit.parent)
            self._advance(blamed, differences, is_cut_off)
            if not self._open:
                return
            view = self._narrow(earlier)

    def _steps(self, progress: Progress | None) -> Iterator[tuple[Commit | None, Tree]]:
        """First from the working tree to HEAD, and then back through each commit."""
        yield None, {}
        if self._head:
            total = self._archive.repository.count(self._head) if progress else 0
            for done, step in enumerate(self._archive.repository.walk_back(self._head)):
                if progress:
                    progress(done, total)
                yield step

    def _files(self) -> frozenset[str]:
        return frozenset(path for track in self._open if track.earliest for path in track.earliest.files)

    def _compare(self, before: list[Weighed], after: list[Weighed]) -> list[Difference]:
        files = self._files()
        return compare(*([item for item in side if item.span.path in files] for side in (before, after)))

    def _follow(self, differences: Iterable[Difference]) -> Iterator[tuple[Track, Difference]]:
        by_key = {
            (difference.after.kind, difference.after.key): difference for difference in differences if difference.after
        }
        for track in self._open:
            assert track.earliest
            yield track, by_key.get((track.earliest.kind, track.earliest.key), Difference(None, track.earliest))

    def _advance(self, commit: Commit | None, differences: list[Difference], is_cut_off: bool) -> None:
        for track, difference in self._follow(differences):
            if difference.status != "same":
                track.versions.append(Version(commit, difference, is_cut_off))
            track.earliest = difference.before
        self._open = [track for track in self._open if track.earliest and len(track.versions) != self._most]

    def _narrow(self, moment: Moment) -> View:
        """Discovers in the files of the open tracks only, which is quick however large the project is."""
        assert moment.tree is not None
        only = self._files()
        key = digest(self._conditions, "narrow", moment.name, *sorted(only))
        if view := self._views.get(key):
            return view
        while True:
            past = PastProject(self._archive, moment.tree, self._narrow_cache, only)
            discover(past)
            # The second time only checks what the first rests on, and so tells us what its workers looked for.
            inventory = discover(past)
            if not (more := _namesakes(past.old.asked, moment.tree, past.root) - only):
                break
            only |= more
        unreadable = frozenset(file.span.path for file in inventory.unreadable)
        return self._views.put(key, View(self._weigh(inventory), only | past.old.asked, unreadable))

    def _whole(self, moment: Moment, near: set[str]) -> list[Weighed]:
        """What lies in these files, by discovering in all of them."""
        if moment.tree is None:
            return [item for item in self._today if item.span.path in near]
        key = digest(self._conditions, "whole", moment.name, *sorted(near))
        if view := self._views.get(key):
            return view.items
        items = self._weigh(discover(PastProject(self._archive, moment.tree, self._whole_cache)))
        return self._views.put(key, View([item for item in items if item.span.path in near])).items

    def _weigh(self, inventory: Inventory) -> list[Weighed]:
        project = self._archive.project
        return weigh_all(inventory, Scale(project.config, project.cache, inventory).on_model(self._model))


def _apply(undo: Tree, tree: Tree) -> None:
    for path, blob in undo.items():
        if blob:
            tree[path] = blob
        else:
            tree.pop(path, None)


def _namesakes(asked: set[str], tree: Tree, root: str) -> set[str]:
    """A module or template that is not where it was looked for is then sought by name, among the walked files."""
    endings = defaultdict(list)
    for path in asked - tree.keys():
        ending = os.path.splitext(path.removeprefix(root))[0]
        if ending != os.sep + "__init__":
            endings[os.path.basename(ending)].append(ending)
    stems = ((path, path.rpartition(".")[0]) for path in tree) if endings else ()
    return {path for path, stem in stems if stem.endswith(tuple(endings.get(stem.rpartition(os.sep)[2], ())))}
