"""Colour and line width for a stream, in plain ANSI codes."""

import os
from contextlib import suppress
from typing import TextIO

CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}
PIPE_WIDTH = 120
MIN_WIDTH = 60


class Style:
    """`color` is "always", "never" or "auto", which honours NO_COLOR and FORCE_COLOR."""

    def __init__(self, stream: TextIO, color: str = "auto") -> None:
        terminal = stream.isatty()
        if color != "auto":
            self.colored = color == "always"
        elif os.environ.get("NO_COLOR"):
            self.colored = False
        else:
            self.colored = bool(os.environ.get("FORCE_COLOR")) or (terminal and os.environ.get("TERM") != "dumb")
        columns = 0
        # A serial console, or NUL on Windows, is a terminal with no size.
        with suppress(OSError):
            columns = os.get_terminal_size(stream.fileno()).columns if terminal else 0
        self.width = max(columns or PIPE_WIDTH, MIN_WIDTH)

    def __call__(self, text: str, *looks: str) -> str:
        if not (self.colored and text and looks):
            return text
        return f"\x1b[{';'.join(str(CODES[look]) for look in looks)}m{text}\x1b[0m"
