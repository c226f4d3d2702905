"""Matches paths against patterns in .gitignore syntax."""

import os
from collections.abc import Iterable


class Globs:
    def __init__(self, root: str, patterns: Iterable[str]) -> None:
        self._prefix = os.path.join(root, "")
        self._spec = None
        if lines := list(patterns):
            from pathspec import GitIgnoreSpec

            self._spec = GitIgnoreSpec.from_lines(lines, backend="simple")

    def verdict(self, path: str) -> bool | None:
        """For an absolute path (a folder's ends in a slash): matched, matched by a `!` pattern, or neither."""
        if self._spec is None or not path.startswith(self._prefix):
            return None
        return self._spec.check_file(path[len(self._prefix) :]).include

    def matches(self, path: str) -> bool:
        return bool(self.verdict(path))
