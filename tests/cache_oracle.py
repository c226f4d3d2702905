"""Each provider's cache as its guide describes it, by content and with no knowledge of promptlint's model of it.

A request is a list of blocks. A block is a list of stretches, each an identity and a number of tokens.
"""

from itertools import accumulate
from typing import NamedTuple


class Block(NamedTuple):
    role: str
    stretches: tuple
    marker: str | None = None


class Billed(NamedTuple):
    read: int
    written_short: int
    written_long: int
    uncached: int


def size_of(blocks):
    return sum(tokens for block in blocks for _, tokens in block.stretches)


def prefixes(blocks):
    """For the end of each block, what has been sent so far and its size."""
    contents = list(accumulate(block.stretches for block in blocks))
    return [(content, sum(tokens for _, tokens in content)) for content in contents]


class Breakpoints:
    """Entries are written only at breakpoints, and found only at the places that a provider looks at."""

    def __init__(self, minimum):
        self.minimum, self.entries = minimum, set()

    def bill(self, blocks, writes, looks):
        ends = prefixes(blocks)
        read = max((ends[at][1] for at in looks if ends[at][0] in self.entries), default=0)
        writes = [at for at in writes if ends[at][1] >= self.minimum]
        self.entries.update(ends[at][0] for at in writes)
        long = max([read, *(ends[at][1] for at in writes if blocks[at].marker == "1h")])
        written = max([long, *(ends[at][1] for at in writes)])
        return Billed(read, written - long, long - read, size_of(blocks) - written)


class Claude(Breakpoints):
    """Nothing is cached unasked. From each marker it looks back over 20 blocks. Nova works alike."""

    def send(self, blocks):
        marks = [at for at, block in enumerate(blocks) if block.marker]
        return self.bill(blocks, marks, {at for mark in marks for at in range(max(mark - 19, 0), mark + 1)})


class Gpt(Breakpoints):
    """From GPT-5.6: four writes, of which one is at the end unless the mode is explicit."""

    def __init__(self, minimum, is_explicit=False):
        super().__init__(minimum)
        self.is_explicit = is_explicit

    def send(self, blocks):
        marks = [at for at, block in enumerate(blocks) if block.marker]
        if self.is_explicit:
            return self.bill(blocks, marks[-4:], marks)
        user_ends = [at for at, block in enumerate(blocks) if block.role == "user"]
        return self.bill(blocks, [*marks[-3:], user_ends[-1]], marks + user_ends)


class Automatic:
    """Earlier GPT models: the longest start that any request has had, in steps, with nothing to pay for writing."""

    def __init__(self, minimum, step):
        self.minimum, self.step, self.seen = minimum, step, []

    def send(self, blocks):
        content = [stretch for block in blocks for stretch in block.stretches]
        shared = max((common_start(content, earlier) for earlier in self.seen), default=0)
        self.seen.append(content)
        read = max(range(self.minimum, shared + 1, self.step), default=0)
        return Billed(read, 0, 0, size_of(blocks) - read)


def common_start(first, second):
    shared = 0
    for ours, theirs in zip(first, second, strict=False):
        if ours != theirs:
            break
        shared += ours[1]
    return shared
