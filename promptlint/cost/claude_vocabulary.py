"""Counts as ctok does, with its vocabulary and its way of marking up a text, but without its half second of loading.

ctok indexes every piece before its first count. Texts are counted word by word, and for a word a plain set will do.
"""

import os
import re
from collections import Counter
from functools import cache, lru_cache
from typing import Any

import ctok
import msgspec
from ctok import constants, engine, main, notation
from ctok.normalize import nfc, raw_head_space, stream_norm

from promptlint.cost.vocabulary import LONGEST_RUN, chunks

# Up to the end of a word that a space, a digit or punctuation follows. An apostrophe may be part of the word.
_STRETCH = re.compile(r"(?s)(?:[^A-Za-z]*+[A-Za-z]++(?![\n -&(-~]))*+[^A-Za-z]*+[A-Za-z]*+")
_GAP_AND_WORD = re.compile(r"(?s)(.*[\n -&(-@\[-`{-~])([A-Za-z]{1,99})")


class _VocabularyFile(msgspec.Struct):
    meta: dict[str, Any]
    tokens: dict[str, dict[str, msgspec.Raw]]
    """By group, each piece with the evidence for it, which is left undecoded."""


class _Pieces:
    def __init__(self, name: str) -> None:
        with open(os.path.join(os.path.dirname(ctok.__file__), "data", name), "rb") as stream:
            file = msgspec.json.decode(stream.read(), type=_VocabularyFile)
        self.meta = file.meta
        byte_pieces = file.tokens.pop("bytes_fallback")
        # ctok reads a zero as a space, so no piece holds one.
        written = "\0".join(["\0".join(group) for group in file.tokens.values()])
        for atom, glyph in constants.ATOM_TO_GLYPH.items():
            written = written.replace(atom, glyph)
        pieces = [notation.parse_marked(piece) if constants.L in piece else piece for piece in written.split("\0")]
        self._pieces: frozenset[str] = engine.build_vocab(pieces, file.tokens)
        characters = {piece for piece in pieces if len(piece) == 1} - constants.MARKER_GLYPHS
        self._bytes = engine.ByteFloor(byte_pieces, characters)
        self._longest_from = {piece[:2]: len(piece) for piece in sorted(self._pieces, key=len)}

    def fewest(self, marked: str) -> int:
        """The fewest pieces that spell a marked-up text. A character that is no piece is spelt in bytes."""
        pieces = self._pieces
        if marked in pieces:
            return 1
        after = [0] * (len(marked) + 1)
        for start in reversed(range(len(marked))):
            character = marked[start]
            fewest = after[start + 1] + (1 if character in pieces else self._spelt_in_bytes(character))
            reach = min(start + self._longest_from.get(marked[start : start + 2], 0), len(marked))
            for end in range(start + 2, reach + 1):
                if after[end] < fewest and marked[start:end] in pieces:
                    fewest = after[end] + 1
            after[start] = fewest
        return after[0]

    def _spelt_in_bytes(self, character: str) -> int:
        return int(self._bytes.cost_char(constants.ESCAPED_MARKER_LITERALS.get(character, character)))


class _Family:
    """One generation of the tokenizer. ctok reads these attributes when it marks a text up."""

    def __init__(self, version: str) -> None:
        family = main.FAMILIES[f"v{version.removesuffix('.0')}"]
        self._pieces = _pieces(family.pieces)
        meta = self._pieces.meta | dict(family.meta)
        self.fold_quotes = meta["fold_quotes"]
        self.allcaps_min = meta["allcaps_min"]
        self.frame_bow = meta.get("frame_bow", True)
        self.first_word = lru_cache(maxsize=1000)(self.count)
        self.after_word = lru_cache(maxsize=100_000)(self._after_word)
        # ctok counts a whole message, of which `a` is one token.
        self._frame = self._in_message("a") - 1

    def count(self, text: str) -> int:
        if len(text) <= LONGEST_RUN:
            return self._in_message(text) - self._frame
        return sum((self._in_message(chunk) - self._frame) * times for chunk, times in Counter(chunks(text)).items())

    def _after_word(self, stretch: str) -> int:
        if parts := _GAP_AND_WORD.fullmatch(stretch):
            gap, word = parts.groups()
            if gap == " " and word.islower():
                return self._pieces.fewest(constants.BOW_G + word + constants.EOW_G)
            if gap == " " and word.istitle():
                return self._pieces.fewest(constants.SHIFT_G + constants.BOW_G + word.lower() + constants.EOW_G)
            # Nor does a token start before a word and run into it.
            if gap != " " and word != "a":
                return self.after_word(f"{gap}a") - 1 + self.after_word(f" {word}")
        return self.count(f"a{stretch}") - 1

    def _in_message(self, text: str) -> int:
        normal = nfc(text, fold_quotes=self.fold_quotes)
        tokens = self._pieces.fewest(stream_norm(normal, self, raw_head_space=raw_head_space(text)))
        # The message ends in two line breaks, whose token can take in the text's own.
        if breaks := len(normal) - len(normal.rstrip("\n")):
            tokens += self._pieces.fewest("\n" * (breaks + 2)) - 1
        return tokens


_pieces = cache(_Pieces)
_family = cache(_Family)


def ctok_count(text: str, version: str) -> int:
    """Texts repeat themselves, and no token runs on past the end of a word, so each word is counted once."""
    first, *rest = _STRETCH.findall(text.encode(errors="replace").decode())
    family = _family(version)
    return family.first_word(first) + sum(map(family.after_word, rest[:-1]))
