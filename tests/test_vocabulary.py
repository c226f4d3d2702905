import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

ctok = pytest.importorskip("ctok")

from promptlint.cost.claude_vocabulary import ctok_count  # noqa: E402

words = ["the", "THE", "It", "'s", "camelCase", "unheardofword", "\n\n", '": {"', "    ", "-" * 40, "2024", "⟨bow⟩"]
fragments = st.sampled_from([*"aZs1 \n\t\r\0\x1b’“é日😀\u0301\u0338\ufdd0\ue000\xa0", *string.punctuation, *words * 3])


@settings(max_examples=1000)
@given(st.lists(fragments, min_size=1).map("".join), st.sampled_from(["3.0", "4.7", "4.8"]))
def test_a_count_is_what_ctok_gives_for_the_whole_text(text, version):
    frame = ctok.token_count("a", version) - 1
    assert ctok_count(text, version) == ctok.token_count(text, version) - frame


@pytest.mark.parametrize("version", ["3.0", "4.7"])
def test_no_token_crosses_the_edge_of_a_word(version):
    """Counting word by word rests on this."""
    inner = [piece.removesuffix("⟨eow⟩") for piece in ctok.pieces(version)]
    inner = [piece.removeprefix("⟨shift⟩").removeprefix("⟨caps⟩").removeprefix("⟨bow⟩") for piece in inner]
    assert len(inner) > 10_000
    assert [piece for piece in inner if "⟨bow⟩" in piece or "⟨eow⟩" in piece] == []
