"""Picks prompts and tools by `PATH`, `PATH:NAME`, `PATH:LINE` or `PATH:cell N:LINE`."""

import os
import re
from collections.abc import Sequence
from typing import Protocol, TypeVar

from promptlint.errors import PromptlintError
from promptlint.model import Span
from promptlint.project.config import nearest


class Placed(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def span(self) -> Span: ...


Item = TypeVar("Item", bound=Placed)


def split_address(address: str) -> tuple[str, str]:
    """The path, and the name or line after it, if any. Either can hold a colon."""
    for index, character in enumerate(address):
        if character == ":" and os.path.exists(address[:index]) and not os.path.exists(address):
            return address[:index], address[index + 1 :].removeprefix(":")
    return address, ""


def choose(items: Sequence[Item], address: str) -> list[Item]:
    """Raises `PromptlintError` rather than choose none."""
    path, which = split_address(address)
    folder = os.path.join(os.path.abspath(path), "")
    found = [item for item in items if os.path.join(item.span.path, "").startswith(folder)]
    if not found:
        raise PromptlintError(f"{path}: no prompt or tool is written there; `promptlint report` lists where they are")
    if place := re.fullmatch(r"(?:cell ?(\d+):)?(\d+)", which):
        chosen = [item for item in found if _is_on_line(item.span, int(place[1] or 0), int(place[2]))]
        if not chosen:
            raise PromptlintError(f"{path}: no prompt or tool is on line {which}")
        return chosen
    chosen = [item for item in found if which in ("", item.name)]
    if not chosen:
        raise PromptlintError(f"{path}: nothing is named `{which}`{nearest(which, list({i.name for i in found}))}")
    return chosen


def _is_on_line(span: Span, cell: int, line: int) -> bool:
    return span.cell == cell and span.line <= span.lines_above + line <= span.end_line
