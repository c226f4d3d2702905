from hypothesis import given, settings
from hypothesis import strategies as st

from promptlint.languages.word_search import WordSearch

texts = st.lists(st.sampled_from(["a", "b", "ab", "A", "é", "\0", "b" * 300]), max_size=4).map("".join)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(texts.map("a{}".format), max_size=4), st.lists(texts, max_size=4))
def test_every_place_of_every_word_is_found(words, between):
    data = "".join(between + words + between).encode()
    expected = [
        (index, start, start + len(word))
        for index, word in enumerate(word.encode() for word in words)
        for start in range(len(data))
        if data.startswith(word, start)
    ]
    assert sorted(WordSearch(words).find(data)) == expected
