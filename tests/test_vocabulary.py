import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptlint.cost.vocabulary import ctok_count

ctok = pytest.importorskip("ctok")

fragments = st.sampled_from([*"aZ1 \n\t.,'’\"_-é日\u0301:()", "the", "THE", "It", "'s", "\n\n", '": {"'])


@settings(max_examples=500)
@given(st.lists(fragments, min_size=1).map("".join), st.sampled_from(["3.0", "4.7", "4.8"]))
def test_counting_word_by_word_gives_what_ctok_does_for_the_whole(text, version):
    frame = ctok.token_count("a", version) - 1
    assert ctok_count(text, version) == ctok.token_count(text, version) - frame
