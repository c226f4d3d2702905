"""Finds the project around some paths, and reads its config file."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, get_args

import msgspec

from promptlint.errors import PromptlintError, UnreadableError
from promptlint.project.file_types import FileType, FileTypes
from promptlint.project.globs import is_glob
from promptlint.project.settings import Settings
from promptlint.project.source import Source, decode, lies_in, read_bytes

CONFIG_NAMES = ("promptlint.toml", "pyproject.toml")
ROOT_MARKERS = (*CONFIG_NAMES, ".git")


class Config(msgspec.Struct, frozen=True, kw_only=True):
    root: str
    """The project's folder. Nothing outside it is read."""
    is_project: bool = False
    """Whether a marker file shows that all of `root` belongs together, unlike a downloads folder."""
    file: str | None = None
    settings: Settings = msgspec.field(default_factory=Settings)
    forced_model: str | None = None
    """From `--model`, which overrides even the model at a call site."""
    inner: tuple["Config", ...] = ()
    """The configs further down, which decide the model and traffic of what lies under them."""

    def at(self, path: str) -> "Config":
        """The nearest one to a file."""
        below = (config for config in self.inner if path.startswith(os.path.join(config.root, "")))
        return next((config.at(path) for config in below), self)


def load_config(
    paths: Sequence[str],
    file_types: FileTypes[FileType],
    *,
    file: str | None = None,
    isolated: bool = False,
    model: str | None = None,
) -> Config:
    """The config for absolute `paths`: that of `file`, else the nearest one in or above their common folder."""
    start = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in paths])
    settings = None
    if file:
        file = os.path.abspath(file)
        settings = _read(file) or Settings()
    elif not isolated and (found := find_config(start)):
        file, settings = found
        return Config(root=os.path.dirname(file), is_project=True, file=file, settings=settings, forced_model=model)
    # The packages of one repository import each other, so the root must not depend on which of them are named.
    above, here = list(upwards(start)), os.getcwd()
    if here in above and os.path.exists(os.path.join(above[-1], ".git")):
        above = above[above.index(here) :]
    marked = next(filter(_has_marker, above), None)
    # Without a marker, a file inside a package can still import from the rest of that package.
    while is_package(start, file_types) and is_package(os.path.dirname(start), file_types):
        start = os.path.dirname(start)
    return Config(
        root=marked or start,
        is_project=marked is not None,
        file=file,
        settings=settings or Settings(),
        forced_model=model,
    )


def find_config(start: str) -> tuple[str, Settings] | None:
    """The nearest config file in or above a folder, and what it sets."""
    folders = list(upwards(start))
    in_repository = os.path.exists(os.path.join(folders[-1], ".git"))
    for candidate in filter(
        os.path.isfile, (os.path.join(folder, name) for folder in folders for name in CONFIG_NAMES)
    ):
        if in_repository and not lies_in(candidate, folders[-1]):
            raise PromptlintError(f"{candidate}: a link out of the repository; use --config to read it, or --isolated")
        if settings := _read(candidate):
            return candidate, settings
    return None


def config_in(folder: str) -> tuple[str, Settings] | None:
    """The config file of this very folder, and what it sets."""
    for name in CONFIG_NAMES:
        file = os.path.join(folder, name)
        if os.path.isfile(file) and lies_in(file, folder) and (settings := _read(file)):
            return file, settings
    return None


def upwards(folder: str) -> Iterator[str]:
    """The folder and its parents, as far as the top of its repository or its `site-packages`."""
    while True:
        yield folder
        parent = os.path.dirname(folder)
        at_top = os.path.exists(os.path.join(folder, ".git")) or os.path.basename(folder) == "site-packages"
        if at_top or parent == folder or os.path.basename(parent) == "site-packages":
            return
        folder = parent


def nearest(word: str, known: Sequence[str]) -> str:
    """A suggestion to append to an error about an unknown name."""
    from difflib import get_close_matches

    close = get_close_matches(word, known, 1)
    return f"; did you mean `{close[0]}`?" if close else f"; expected one of: {', '.join(sorted(known))}"


def is_package(folder: str, file_types: FileTypes[FileType]) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in file_types.package_files)


def _has_marker(folder: str) -> bool:
    # `npm install` in the wrong place leaves a package.json in many a home folder.
    markers = ROOT_MARKERS if folder == os.path.expanduser("~") else (*ROOT_MARKERS, "package.json")
    return any(os.path.exists(os.path.join(folder, name)) for name in markers)


def _read(file: str) -> Settings | None:
    """None for a pyproject.toml that has no table of ours."""
    shared = os.path.basename(file) == "pyproject.toml"
    try:
        text = Source(file, decode(read_bytes(file))).text
        if shared and "promptlint" not in text:
            return None
        from promptlint.project.toml import load_toml

        table = load_toml(text)
    except (UnreadableError, ValueError) as error:
        raise PromptlintError(f"{file}: {error}") from None
    if isinstance(table.get("tool"), dict) and "promptlint" in table["tool"]:
        table = table["tool"]["promptlint"]
    elif shared:
        return None
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError:
        raise PromptlintError(f"{file}: {_fault(table, Settings, '')}") from None
    for key, globs in settings.globs.items():
        for glob in globs:
            if not is_glob(glob):
                raise PromptlintError(f"{file}: `{key}`: `{glob}` is not a valid .gitignore pattern")
    for log in settings.usage:
        if os.path.isabs(log) or log.startswith("~") or os.pardir in re.split(r"[/\\]", log):
            raise PromptlintError(f"{file}: `usage`: `{log}` is not a path within the project; name it with --usage")
    return settings


def _fault(value: Any, kind: Any, key: str) -> str | None:
    """Names the innermost key at fault. msgspec's own message leaves out the keys of open tables."""
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        message = re.sub(r" - at `.*`$", "", str(error)).replace("object", "table").replace(" | null", "")
    else:
        return None
    inner: list[tuple[Any, Any, str]] = []
    prefix = f"{key}." if key else ""
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        known = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
        for name, item in value.items():
            if name not in known:
                return f"unknown key `{prefix}{name}`{nearest(name, list(known))}"
            inner.append((item, known[name], prefix + name))
    elif isinstance(value, dict) and getattr(kind, "__origin__", None) is dict:
        inner = [(item, kind.__args__[1], prefix + name) for name, item in value.items()]
    elif isinstance(value, list) and getattr(kind, "__origin__", None) is tuple:
        inner = [(item, kind.__args__[0], f"{key}[{index}]") for index, item in enumerate(value)]
    if "enum value" in message:
        message += nearest(str(value), [word for option in get_args(kind) for word in get_args(option)])
    own = f"`{key or 'tool.promptlint'}`: {message[0].lower()}{message[1:]}"
    return next(filter(None, (_fault(*child) for child in inner)), own)
