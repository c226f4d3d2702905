"""Tells files that are named for prompts, whose text needs less evidence."""

import os
import re
from functools import lru_cache

_PROMPT_FILE = re.compile(r"(?i)prompt|persona(?!l)|instruction")
_SYSTEM_FILE = re.compile(r"(?i)(?<![a-z])system\.")
_PROMPT_FOLDER = re.compile(r"(?i)(?:\w+[_-])?(?:prompts?|personas?|instructions)(?:[_-]\w+)?")


def is_prompt_path(path: str, root: str, *, is_code: bool) -> bool:
    """Whether the file or one of the two folders above it is named for prompts.

    `system.md` is, but a module named `system` is about something else.
    """
    folder, _, name = path.rpartition(os.sep)
    if _PROMPT_FILE.search(name) or (not is_code and _SYSTEM_FILE.search(name)):
        return True
    return _is_prompt_folder(folder, root)


@lru_cache(maxsize=64)
def _is_prompt_folder(folder: str, root: str) -> bool:
    names = folder.removeprefix(os.path.dirname(root)).split(os.sep)
    return any(_PROMPT_FOLDER.fullmatch(name) for name in names[-2:])
