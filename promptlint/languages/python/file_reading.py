"""Paths, and the text and data that code reads from the project's files."""

import os

from promptlint.errors import UnreadableError
from promptlint.languages.data.documents import read_document
from promptlint.languages.data.suffixes import DATA_SUFFIXES
from promptlint.languages.python.frames import Frame
from promptlint.values import strings, templates
from promptlint.values.types import (
    Call,
    Const,
    Entry,
    Item,
    Literal,
    Location,
    Str,
    Unknown,
    Value,
    choice,
    concat,
    constant,
    known,
    literal,
    map_options,
    options,
    ready,
)


def read_file(
    name: Value, call: Call, frame: Frame, *, bare_name: bool = False, skip: tuple[str, ...] = ()
) -> Value | None:
    """The text of a project file. Only the end of its path need be known. With `bare_name`, it needs no suffix."""
    files, near = frame.context.evaluator.files, frame.statement.outline.source.path
    texts: list[Value] = []
    for option in options(name):
        parts = option.parts if isinstance(option, Str) else ()
        known_from = max((index + 1 for index, part in enumerate(parts) if not isinstance(part, Literal)), default=0)
        ending = constant(concat(parts[known_from:])) or ""
        if known_from:
            path = files.find_ending(ending.partition("/")[2], near) if "." in ending.partition("/")[2] else None
        else:
            path = files.find(ending, near) if bare_name or "." in os.path.basename(ending) else None
        try:
            texts += [templates.file_text(files, path)] if path and not path.lower().endswith((".py", *skip)) else []
        except UnreadableError:
            continue
    if not texts:
        return None
    return choice(texts if len(texts) == len(options(name)) else [*texts, Unknown(call.location)])


def exists(receiver: Value, call: Call, frame: Frame) -> Value | None:
    """A file of the project's is there. Any other may be by the time that the program runs."""
    return Const(True) if isinstance(receiver, Str) and isinstance(read_file(receiver, call, frame), Str) else None


def read(receiver: Value, call: Call, frame: Frame) -> Value | None:
    if call.name != "read":
        return read_file(receiver, call, frame)
    return read_file(receiver.argument(0, "file"), call, frame) if isinstance(receiver, Call) else None


def open_path(receiver: Value, call: Call, frame: Frame) -> Value | None:
    if not isinstance(receiver, Str):
        return None
    return Call("open", call.callee, (Entry(ready(receiver), call.location),), call.keywords, call.location)


def join_path(steps: list[Value], frame: Frame, location: Location) -> Value:
    slash = literal("/", location, frame.origin)
    steps = [known(step) for step in steps]
    return (
        strings.join(slash, [Item(step, location) for step in steps]) if steps else literal(".", location, frame.origin)
    )


def parent_path(path: Value, frame: Frame, location: Location) -> Value:
    text = constant(path)
    return Unknown(location) if text is None else literal(os.path.dirname(text) or ".", location, frame.origin)


def load(call: Call, frame: Frame) -> Value | None:
    """`json.load`, `yaml.safe_load` and the like, of a file or of its text."""
    given = call.argument(0, "stream")
    text = map_options(given, lambda option: (isinstance(option, Call) and _read_opened(option, frame)) or option)

    def parse(option: Value) -> Value:
        part = option.parts[0] if isinstance(option, Str) and len(option.parts) == 1 else None
        if isinstance(part, Literal) and part.location.source.path.lower().endswith(DATA_SUFFIXES):
            try:
                files = frame.context.evaluator.files
                return read_document(files.source(part.location.source.path), files.project.cache)[0]
            except (UnreadableError, IndexError):
                pass
        return Unknown(call.location)

    return map_options(text, parse)


def load_path(call: Call, frame: Frame) -> Value | None:
    """`OmegaConf.load` takes a path as well as a file."""
    text = read_file(call.argument(0), call, frame)
    return load(
        Call(call.name, call.callee, (Entry(ready(text), call.location),), call.keywords, call.location)
        if text
        else call,
        frame,
    )


def _read_opened(opened: Call, frame: Frame) -> Value | None:
    return read_file(opened.argument(0, "file"), opened, frame) if opened.name == "open" else None
