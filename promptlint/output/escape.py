"""Keeps users' text from acting as markup or control codes in what we print."""

import os
import re
from collections.abc import Iterable

from promptlint.project.worktree import top_of

# Control characters other than newline and tab, and the marks that reorder text.
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
# CI runners obey `::error::`, `##[error]` and `##vso[…]` in whatever a job prints.
_ACTIVE = re.compile(rf"{_CONTROL}|(?<!\w):(?=:[A-Za-z][\w-]{{0,30}}(?:::| ))|#(?=#(?:vso)?\[)")


def for_terminal(text: str) -> str:
    """One line, of the same length, so that carets still line up."""
    return _ACTIVE.sub("\ufffd", text).replace("\n", " ")


def for_markdown(text: str) -> str:
    """One line that renders as itself, in a table cell too, and mentions nobody."""
    text = re.sub(r"[<>|&@\[\]]|#(?=\w)|:(?=\S)", lambda match: f"&#{ord(match[0])};", for_terminal(text))
    # A backslash is easier to read unrendered, and an underscore inside a word is no emphasis.
    return re.sub(r"[\\`*~$]|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", text)


def for_html(text: str) -> str:
    """For an element's text or a quoted attribute."""
    from html import escape

    return escape(for_terminal(text))


def to_json(document: object, indent: int | None = 2) -> str:
    """Plain ASCII, so that it survives any terminal or pipe encoding."""
    import json

    import msgspec

    try:
        # Many times quicker than the standard library, which indents in pure Python.
        text = msgspec.json.format(json.dumps(document), indent=indent) if indent else json.dumps(document)
    except msgspec.DecodeError:
        # A lone surrogate, or a number that is not finite.
        text = json.dumps(document, indent=indent)
    return re.sub(r"#(?=#(?:vso)?\[)", r"\\u0023", text)


def display_path(path: str) -> str:
    """Relative to the working directory when inside it, else absolute."""
    return path.removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")


def repository_path(path: str) -> str:
    """From the top of the repository, which is how code hosts resolve a path."""
    top = top_of(os.path.dirname(path))
    return os.path.relpath(path, top).replace(os.sep, "/") if top else display_path(path)


def for_annotation(lines: Iterable[str]) -> str:
    """The message of a GitHub workflow command, which a raw line break would end."""
    return "%0A".join(for_terminal(line).replace("%", "%25") for line in lines)


def for_annotation_property(text: str) -> str:
    return for_annotation([text]).replace(":", "%3A").replace(",", "%2C")


def for_sarif(text: str) -> str:
    """One line of a SARIF message, where square brackets would make a link."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", for_terminal(text))
