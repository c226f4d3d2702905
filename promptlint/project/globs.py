"""Matches paths against patterns in .gitignore syntax."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Each `**` multiplies the ways in which a path can be tried.
MAX_DOUBLE_STARS = 4
# In the regular expression for a glob: a `*` and what follows it, up to the next. Its first fit is as good as any,
# and trying the others takes exponential time for `*a*a*a*b`.
_STAR_BEFORE_STAR = r"(?<!\\)\[\^/\]\*((?:\\.|\[\^?\]?(?:[^\]\\]|\\.)*\]|[^\\\[(])*?)(?=\[\^/\]\*)"


class Globs:
    """A malformed pattern matches nothing, as in git."""

    def __init__(self, root: str, patterns: Iterable[str]) -> None:
        self._prefix = os.path.join(root, "")
        # People write `./vendor` for what git spells `/vendor`.
        self.patterns = tuple(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)

    @cached_property
    def _spec(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec

        spec = GitIgnoreSpec.from_lines(filter(is_glob, self.patterns), backend="simple")
        for pattern in spec.patterns:
            if pattern.regex and pattern.regex.pattern.count("[^/]*") > 2:
                pattern.regex = re.compile(re.sub(_STAR_BEFORE_STAR, r"(?>[^/]*?\1)", pattern.regex.pattern))
        return spec

    def verdict(self, path: str) -> bool | None:
        """For an absolute path (a folder's ends in a slash): matched, matched by a `!` pattern, or neither."""
        if not self.patterns or not path.startswith(self._prefix):
            return None
        return self._spec.check_file(path[len(self._prefix) :]).include

    def matches(self, path: str) -> bool:
        return bool(self.verdict(path))


def is_glob(pattern: str) -> bool:
    if pattern.count("**/") > MAX_DOUBLE_STARS:
        return False
    # Only these can make a pattern malformed, and most configs can be checked without loading pathspec.
    if not any(mark in pattern for mark in "\\[!"):
        return True
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern], backend="simple")
    except (ValueError, re.error):
        return False
    return True


def glob_for(root: str, path: str) -> str:
    """The pattern that matches just this file."""
    return "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", os.path.relpath(path, root).replace(os.sep, "/"))
