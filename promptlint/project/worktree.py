"""The git working tree around a project, and how git is run: it writes nothing and runs nothing of the repository's."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from promptlint.errors import PromptlintError
from promptlint.project.config import upwards

if TYPE_CHECKING:
    from subprocess import CompletedProcess

GIT = ("git", "--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=false")
# The first keeps a partial clone from fetching. The second does so on a git that is too old for the first.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def top_of(folder: str) -> str | None:
    """The top of the working tree that holds a folder."""
    *_, top = upwards(folder)
    return top if os.path.exists(os.path.join(top, ".git")) else None


def index_file(top: str) -> str:
    return os.path.join(_git_folder(top), "index")


def exclude_file(top: str) -> str:
    """`info/exclude`, which linked worktrees share with the main one."""
    folder = _git_folder(top)
    return os.path.join(folder, _first_line(os.path.join(folder, "commondir")), "info", "exclude")


def tracked_though_ignored(top: str) -> list[str]:
    """The files that git tracks although an ignore pattern matches them."""
    return _tracked(top, "--ignored", "--exclude-standard")


def ignore_files(top: str) -> list[str]:
    return _tracked(top, "--", ":(glob)**/.gitignore")


def run_git(folder: str, *arguments: str, given: str = "") -> "CompletedProcess[bytes]":
    import subprocess

    try:
        command = [*GIT, *arguments]
        return subprocess.run(command, input=given.encode(), capture_output=True, cwd=folder, env=git_environment())
    except OSError as error:
        raise PromptlintError(f"cannot run git: {error.strerror}") from None


def git_environment() -> dict[str, str]:
    """A hook is told of its repository in terms of its own folder, which need not be the project's."""
    environment = {**os.environ, **OFFLINE}
    places = {name: environment.pop(name, "") for name in ("GIT_DIR", "GIT_WORK_TREE")}
    if all(places.values()):
        environment |= {name: os.path.abspath(place) for name, place in places.items()}
    environment.pop("GIT_INDEX_FILE", None)
    return environment


def _tracked(top: str, *filters: str) -> list[str]:
    """Empty before anything is added, and where git is not installed."""
    if not os.path.exists(index_file(top)):
        return []
    try:
        listed = run_git(top, "ls-files", "-z", "--cached", *filters).stdout
    except PromptlintError:
        return []
    return [os.path.normpath(os.path.join(top, os.fsdecode(name))) for name in listed.split(b"\0") if name]


def _git_folder(top: str) -> str:
    """In a linked worktree or a submodule, `.git` is a file that names the folder."""
    return os.path.join(top, _first_line(os.path.join(top, ".git")).removeprefix("gitdir: ") or ".git")


def _first_line(path: str) -> str:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as stream:
            return os.fsdecode(stream.readline(4096)).strip()
    return ""
