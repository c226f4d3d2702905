from hypothesis import given
from hypothesis import strategies as st

from promptlint.project.source import Source
from promptlint_lsp.positions import Shift

texts = st.text("ab \n\r🙂", max_size=30)
other_texts = st.text("cd \n\r", max_size=30)


@given(texts, texts, other_texts, other_texts)
def test_a_span_follows_its_line_through_edits_on_both_sides(above, below, new_above, new_below):
    old, new = Source("", f"{above}\nx = PROMPT\n{below}"), Source("", f"{new_above}\nx = PROMPT\n{new_below}")
    start = old.text.index("PROMPT")
    moved = Shift(old.text, new.text)(old.span(start, start + len("PROMPT")))
    assert new.slice(moved) == "PROMPT"


@given(texts, texts)
def test_every_position_stays_in_the_text_and_in_order(old, new):
    before, after, shift = Source("", old), Source("", new), Shift(old, new)
    moved = [after.offsets(shift(before.span(offset, offset)))[0] for offset in range(len(before.text) + 1)]
    assert moved == sorted(moved)
    assert moved[-1] <= len(after.text)
