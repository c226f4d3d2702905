"""What `promptlint snapshot` says about each server."""

from promptlint.model import ConfiguredServer
from promptlint.output.escape import display_path, for_terminal
from promptlint.output.style import Style
from promptlint.text.wording import plural, shorten

MESSAGE_WIDTH = 400


def server_heading(server: ConfiguredServer, style: Style) -> str:
    return f"{style(for_terminal(server.name), 'bold')} ({for_terminal(display_path(server.span.path))})"


def detail(text: str) -> str:
    """A line under the heading."""
    return f"  {for_terminal(text)}"


def recorded(tools: int, path: str) -> str:
    return f"recorded {plural(tools, 'tool')} in {display_path(path)}"


def not_recorded(reason: str) -> str:
    return f"not recorded: {shorten(reason, MESSAGE_WIDTH)}"
