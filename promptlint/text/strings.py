"""Small operations on strings that several packages need."""

from collections.abc import Iterator, Sequence


def camel_case(name: str) -> str:
    """`tool_choice` gives `toolChoice`."""
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def shared_length(*sequences: Sequence[object]) -> int:
    """The length of the prefix that they all have in common."""
    for index, column in enumerate(zip(*sequences, strict=False)):
        if column.count(column[0]) < len(column):
            return index
    return min(map(len, sequences))


def with_same_ending(old: str, new: str) -> str:
    """`new` without blank ends, but with a final line break if `old` has one as a file or a YAML block does."""
    ending = "\n" if old.endswith("\n") and not old.startswith(("\n", " ")) else ""
    return new.strip("\n").rstrip(" \t\n") + ending


def offsets_of(part: str, text: str) -> Iterator[int]:
    """Several times quicker than a regular expression's search."""
    start = -1
    while (start := text.find(part, start + 1)) >= 0:
        yield start
