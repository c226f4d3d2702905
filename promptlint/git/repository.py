"""Reads commits, trees and blobs through git's plumbing, which writes nothing and runs nothing of the repository's."""

import os
import subprocess
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from promptlint.errors import PromptlintError
from promptlint.project.source import MAX_FILE_BYTES
from promptlint.project.worktree import GIT, git_environment, run_git

FILE_MODES = ("100644", "100755")
SUBMODULE_MODE = "160000"
COMMITS_AT_A_TIME = 500

Tree = dict[str, str]
"""By absolute path, each file's blob id. A submodule's path ends in a separator. Links are left out."""


class Commit(Struct, frozen=True):
    id: str
    tree: str
    parent: str
    """The first one. Empty for the oldest commit that the clone has."""
    date: str
    author: str
    subject: str


class Repository:
    """The part of a repository that lies under `root`. Use it in a `with` block."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._readers: dict[int, subprocess.Popen[bytes]] = {}
        asked = self._run("rev-parse", "--is-inside-work-tree", "--is-shallow-repository")
        if asked.returncode and b"not a git repository" not in asked.stderr:
            raise _failure(asked)
        if not asked.stdout.startswith(b"true"):
            raise PromptlintError(f"{root} is not in a git repository, so there is no earlier version to compare with")
        self.is_shallow = asked.stdout.split()[1] == b"true"

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_readers": {}}

    def __enter__(self) -> "Repository":
        return self

    def __exit__(self, *_: object) -> None:
        for reader in self._readers.values():
            # A forked worker may still hold its input open.
            with reader:
                reader.kill()

    def commit(self, revision: str) -> Commit | None:
        """None for the HEAD of a branch that has no commits yet. `main...` is where HEAD left main."""
        if revision.endswith("..."):
            base = self._run("merge-base", self._known(revision.removesuffix("...")), self._known("HEAD"))
            if base.returncode:
                raise PromptlintError(f"`{revision[:-3]}` and HEAD have no commit in common{self._shallow_advice}")
            revision = base.stdout.decode().strip()
        if revision == "HEAD" and not self.resolve(revision):
            return None
        return self._commits(self._known(revision), 1)[0]

    def resolve(self, revision: str) -> str | None:
        """The only place where a user's words reach git. Everything else is given the id."""
        if not revision or revision.startswith(("-", "^")):
            return None
        # In two steps, since a suffix would become part of the pattern in `:/words`.
        named = self._run("rev-parse", "--verify", "--quiet", revision)
        if named.returncode:
            return None
        peeled = self._run("rev-parse", "--verify", "--quiet", named.stdout.decode().strip() + "^{commit}")
        return peeled.stdout.decode().strip() or None

    def tree(self, commit: Commit | None) -> Tree:
        tree: Tree = {}
        for entry in self._fields("ls-tree", "-r", "-z", commit.id) if commit else ():
            about, _, name = entry.partition("\t")
            mode, _, blob = about.split()
            if path := self._path(name, mode):
                tree[path] = blob
        return tree

    def walk_back(self, commit: Commit) -> Iterator[tuple[Commit, Tree]]:
        """Along first parents, each commit with the entries that undo it. An empty id undoes an addition."""
        start = commit.id
        while start:
            commits = self._commits(start, COMMITS_AT_A_TIME)
            undo: dict[str, Tree] = {step.id: {} for step in commits}
            pairs = "".join(f"{step.id} {step.parent}".strip() + "\n" for step in commits)
            options = ("--stdin", "--root", "-r", "-z", "--raw", "--relative", "--no-renames", "--no-ext-diff")
            fields = iter(self._fields("diff-tree", *options, given=pairs))
            current: Tree = {}
            for field in fields:
                if not field.startswith(":"):
                    current = undo[field]
                    continue
                old_mode, new_mode, old_blob, *_ = field[1:].split()
                name = next(fields)
                for mode, blob in ((new_mode, ""), (old_mode, old_blob)):
                    if path := self._path(name, mode):
                        current[path] = blob
            yield from ((step, undo[step.id]) for step in commits)
            start = commits[-1].parent

    def count(self, commit: Commit) -> int:
        return int(self._output("rev-list", "--first-parent", "--count", commit.id))

    def read(self, blob: str, path: str) -> bytes:
        """Empty for a file over the size limit, in which nothing would be found."""
        # Discovery forks, and a worker cannot share its parent's pipes.
        if os.getpid() not in self._readers:
            self._readers[os.getpid()] = subprocess.Popen(
                [*GIT, "cat-file", "--batch"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=self.root,
                env=git_environment(),
            )
        reader = self._readers[os.getpid()]
        assert reader.stdin and reader.stdout
        os.write(reader.stdin.fileno(), f"{blob}\n".encode())
        header = reader.stdout.readline().split()
        if len(header) != 3:
            raise PromptlintError(
                f"this clone lacks an earlier version of {os.path.relpath(path, self.root)}, and promptlint "
                "never fetches; if it is a partial clone, clone it again without --filter"
            )
        size = int(header[2])
        if size <= MAX_FILE_BYTES:
            return reader.stdout.read(size + 1)[:-1]
        for done in range(0, size + 1, MAX_FILE_BYTES):
            reader.stdout.read(min(MAX_FILE_BYTES, size + 1 - done))
        return b""

    def ignores(self, path: str) -> bool:
        return path in self._ignored or path.startswith(self._ignored_folders)

    @cached_property
    def _ignored(self) -> set[str]:
        names = self._fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return {os.path.join(self.root, name.replace("/", os.sep)) for name in names}

    @cached_property
    def _ignored_folders(self) -> tuple[str, ...]:
        return tuple(path for path in self._ignored if path.endswith(os.sep))

    @property
    def _shallow_advice(self) -> str:
        advice = "; this clone is shallow: run `git fetch --unshallow`, or set `fetch-depth: 0` in GitHub Actions"
        return advice if self.is_shallow else ""

    def _known(self, revision: str) -> str:
        if found := self.resolve(revision):
            return found
        if not self.resolve("HEAD"):
            raise PromptlintError(f"unknown revision `{revision}`; this branch has no commits yet")
        raise PromptlintError(f"unknown revision `{revision}`{self._shallow_advice}")

    def _commits(self, start: str, most: int) -> list[Commit]:
        layout = "--format=%x00%H%x00%T%x00%P%x00%cs%x00%an%x00%s"
        listed = self._output("rev-list", "--first-parent", f"--max-count={most}", "--encoding=UTF-8", layout, start)
        rows = [line.split("\0")[1:7] for line in listed.decode(errors="replace").split("\n") if line.startswith("\0")]
        return [Commit(name, tree, parents.partition(" ")[0], *rest) for name, tree, parents, *rest in rows]

    def _path(self, name: str, mode: str) -> str | None:
        """None for what is no file or submodule, and for a name that git itself would not check out."""
        steps = name.split("/")
        if mode not in (*FILE_MODES, SUBMODULE_MODE) or not {"", ".", "..", ".git"}.isdisjoint(steps):
            return None
        return self.root.rstrip(os.sep) + os.sep + os.sep.join(steps) + (os.sep if mode == SUBMODULE_MODE else "")

    def _fields(self, *arguments: str, given: str = "") -> list[str]:
        return os.fsdecode(self._output(*arguments, given=given)).split("\0")[:-1]

    def _output(self, *arguments: str, given: str = "") -> bytes:
        done = self._run(*arguments, given=given)
        if done.returncode:
            raise _failure(done)
        return done.stdout

    def _run(self, *arguments: str, given: str = "") -> "subprocess.CompletedProcess[bytes]":
        return run_git(self.root, *arguments, given=given)


def _failure(done: "subprocess.CompletedProcess[bytes]") -> PromptlintError:
    lines = done.stderr.decode(errors="replace").strip().splitlines() or [f"exit code {done.returncode}"]
    reason = next((line for line in lines if line.startswith("fatal: ")), lines[0])
    return PromptlintError(f"git: {reason.removeprefix('fatal: ')}")
