"""Picks the text files that may be prompts. Any prose has a prompt's words, so only the path can tell."""

import os
import re

from promptlint.recognize.prompt_paths import is_prompt_path

PROMPT_SUFFIXES = (".prompt", ".prompty")

_TEMPLATE_SUFFIXES = (".j2", ".jinja", ".jinja2")
_TEMPLATE_FOLDERS = frozenset({"agent", "agents", "templates"})
_DOCUMENT = re.compile(
    r"(?i)(?:readme|changelog|licen[sc]e|contributing|index|skill|claude|agents|gemini|requirements)\b"
)
_DOCUMENT_FOLDERS = frozenset({"doc", "docs", ".github", ".claude", ".cursor", "blog", "_posts"})


def may_be_prompt(path: str, root: str) -> bool:
    if path.lower().endswith(PROMPT_SUFFIXES):
        return True
    *folders, name = path.removeprefix(root).split(os.sep)
    is_template = name.lower().endswith(_TEMPLATE_SUFFIXES) or not _TEMPLATE_FOLDERS.isdisjoint(folders[-2:])
    is_document = _DOCUMENT.match(name) or not _DOCUMENT_FOLDERS.isdisjoint(folders)
    return (is_template or is_prompt_path(path, root, is_code=False)) and not is_document
