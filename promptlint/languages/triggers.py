"""What the byte scan looks for.

A trigger only chooses. It may match too much, but whatever all of them pass over is never seen.
Each is matched against lower-cased bytes and starts with a fixed word, which is what makes it quick.
"""

from collections.abc import Iterable
from typing import NamedTuple

# After a name: it is assigned, passed as a keyword, or used as a key.
GETS = r"""(?:["']\s*:|(?:["']\])?\s*(?::[^=\n]{0,80})?\+?=(?!=))"""


class Trigger(NamedTuple):
    word: str
    rest: str
    statement: str = ""
    """Must also match the text of the statement, in its own letter case."""
    function: str = ""
    """Must also match the text of the function, or module, around it."""
    is_secondary: bool = False
    """Too common to open a file for; it counts in a file that another trigger has opened."""
    beside: tuple[str, ...] = ()
    """One of these must stand somewhere in the file."""
    file: str = ""
    """Must also match the text of the whole file."""


def key_triggers(keys: Iterable[str]) -> list[Trigger]:
    """For the `prompt-keys` of the user's config."""
    return [Trigger(key.lower(), r"""["']?\s*[:=]""") for key in keys if key]
