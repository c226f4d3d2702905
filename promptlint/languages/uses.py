"""What a language is asked about a value that a fix would change, and what it answers."""

import os
from math import inf
from typing import Literal

from msgspec import Struct

from promptlint.model import Dispatch, Span
from promptlint.project.corpus import Corpus

Steps = tuple[str | int, ...]

# How much of other files a search may parse, in characters.
NEAR = 200_000
"""For code that a fix would break, when the fix is only listed."""
FAR = 1_200_000
"""To show that a fix is safe."""
EVERYWHERE = inf
"""For code that a fix would break, before the fix is made."""


class Subject(Struct, frozen=True, array_like=True):
    """The part of a written value that is followed through the project."""

    kind: Literal["text", "key", "item", "object"]
    span: Span
    """The string, or any expression that gives one; the object that has the key; the item of a list; the object."""
    name: str = ""
    """The key, or the name of the tool that the item is. For a text, its key in the message that a call appends."""
    value: str = ""
    """What the key holds, as JSON."""


class Use(Struct, frozen=True, array_like=True):
    """Something that the project does with a subject, other than sending it to a model."""

    kind: Literal[
        "escapes", "looks up", "takes", "searches", "rewrites", "needs text", "prints", "sets", "replaces", "unfollowed"
    ]
    """
    - `escapes`: it is shown, stored or given to code that cannot be followed.
    - `looks up`: code asks for that very key or item, or depends on the exact text.
    - `takes`: code takes the text out of what holds it.
    - `searches`: code looks for `detail` in the text.
    - `rewrites`: code makes another text of it.
    - `needs text`: code does with it what only a string allows.
    - `prints`: code shows the text itself to people.
    - `sets`: code sets the key `detail` in an object around it.
    - `replaces`: code puts something else in its place.
    - `unfollowed`: the search used up its allowance, so there may be any other use.
    """
    span: Span
    detail: str = ""


class Follower:
    """Learns what the files of one language do with a subject. All that it reads must go through its corpus."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    def uses(self, subject: Subject) -> list[Use]:
        """For a subject that is written in one of these files. Until a language can tell, no fix of it is safe."""
        return [Use("escapes", subject.span)]

    def dispatch(self, call: Span) -> Dispatch | None:
        """What is done with the tool calls in the reply to this call. None unless all that sees it is understood."""
        return None

    def imports_a_framework(self) -> bool:
        return False

    def steps_to(self, subject: Subject) -> list[Steps]:
        """The keys that lead to a subject from the top of a data file, by each way that there is."""
        return [()]

    def names_of(self, path: str) -> set[str]:
        """What other files can call one of these files."""
        return {os.path.basename(path)}

    def uses_of_file(self, subject: Subject, steps: Steps, names: set[str]) -> list[Use]:
        """For a subject in a data file or a prompt file, which these files may load or refer to."""
        return [Use("escapes", Span(path)) for path in self.corpus.mentioning(os.path.basename(subject.span.path))]
