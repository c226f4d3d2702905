"""Decides which project an open file belongs to."""

import os
from collections.abc import Iterable

from promptlint.languages.registry import LANGUAGES
from promptlint.project.config import Config, load_config


def scope_of(path: str, folders: Iterable[str]) -> tuple[Config, str]:
    """The config, and the path that the command line would be given. Raises `PromptlintError` for a bad config."""
    config = load_config([path], LANGUAGES)
    folder = max((folder for folder in folders if is_inside(path, folder)), key=len, default=None)
    if folder is None:
        return config, path
    if config.file and is_inside(config.file, folder):
        return config, config.root
    return load_config([folder], LANGUAGES), folder


def is_inside(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
