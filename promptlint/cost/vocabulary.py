"""Loads OpenAI's tokenizers, from files on this machine only."""

import gzip
import os
import re
from binascii import a2b_base64
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

# How each vocabulary cuts text before merging. The patterns are part of its definition.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_PREFIX, _SUFFIX = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PATTERNS = {
    "o200k_base": (
        rf"{_PREFIX}{_UPPER}*{_LOWER}+{_SUFFIX}|{_PREFIX}{_UPPER}+{_LOWER}*{_SUFFIX}"
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    "cl100k_base": (
        rf"'(?i:[sdmt]|ll|ve|re)|{_PREFIX}+\p{{L}}++"
        r"|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
    ),
}

# On a longer unbroken run, the pattern overflows its stack or merging takes quadratic time.
LONGEST_RUN = 4096


def encode(text: str, vocabulary: str) -> list[int]:
    """Special tokens such as `<|endoftext|>` count as the ordinary text that a provider takes them for."""
    return [rank for chunk in chunks(text) for rank in load(vocabulary).encode_ordinary(chunk)]


def spelling(rank: int, vocabulary: str) -> bytes:
    return load(vocabulary).decode_single_token_bytes(rank)


@cache
def load(name: str) -> "Encoding":
    from tiktoken import Encoding

    with gzip.open(os.path.join(os.path.dirname(__file__), "vocab", f"{name}.tiktoken.gz")) as stream:
        fields = stream.read().split()
    # Each line is a token and its rank, and the ranks count up from zero.
    ranks = dict(zip(map(a2b_base64, fields[::2]), count()))
    encoding = Encoding(name, pat_str=PATTERNS[name], mergeable_ranks=ranks, special_tokens={})
    # tiktoken counts with a copy of its own, and would keep these 28 MB only to pickle itself.
    ranks.clear()
    return encoding


def chunks(text: str) -> Iterator[str]:
    """The text, cut only inside very long runs with no space, or of nothing but space."""
    start = 0
    for end in range(LONGEST_RUN, len(text), LONGEST_RUN):
        if re.fullmatch(r"\S+|\s+", text[end - LONGEST_RUN : end]):
            yield text[start:end]
            start = end
    yield text[start:]
