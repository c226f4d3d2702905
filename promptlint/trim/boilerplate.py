"""Sentences that several tools' descriptions have in common."""

import re
from collections.abc import Collection, Iterator

from promptlint.model.fix import HOLE
from promptlint.text.markdown import LIST_ITEM
from promptlint.text.strings import with_same_ending
from promptlint.text.verbatim import verbatim_lines
from promptlint.trim.essentials import has_warning
from promptlint.trim.prose import tidy, within_margin

# In characters.
SHORTEST_SENTENCE = 40

_RESTRICTION = (
    r"(?i)\b(?:only|always|requires?|not|no|before|unless|may|might|approv\w+|confirm\w*|consent|delet\w+|overwrit\w+"
    r"|costs?|charge[sd]?|billed|notifie[sd]|anyone|strangers?|solo|siempre)\b"
)
# Words that no stop ends match too, as `rest`, or else each of them would start a search to the end.
_SENTENCE = r"(?s)\S.*?(?:[.!?](?<!e\.g\.)(?<!i\.e\.)(?=\s+[A-Z]|\s*$)|(?P<rest>\Z))"


def sentences(description: str) -> list[str]:
    """The sentences of its running text, except the first, which says what the tool is."""
    return list(dict.fromkeys(sentence for sentence, _, _ in _sentences_with_offsets(tidy(description))))


def without_sentences(description: str, dropped: Collection[str]) -> str:
    """A warning, a restriction or a side effect stays, since it has to stand with each tool that it is about."""
    return within_margin(description, lambda text: _without_sentences(text, dropped))


def _without_sentences(description: str, dropped: Collection[str]) -> str:
    text = description
    for sentence, start, end in reversed(list(_sentences_with_offsets(description))):
        if sentence in dropped and _stands_alone(description, start, end):
            before, after = text[:start].rstrip(), text[end:].lstrip()
            gaps = text[len(before) : start], text[end : len(text) - len(after)]
            text = before + max(reversed(gaps), key=lambda gap: gap.count("\n")) + after
    return with_same_ending(description, text) if text != description else text


def _stands_alone(description: str, start: int, end: int) -> bool:
    """It is no warning and no part of one, and the next sentence does not lean on it."""
    # From the start of its line, which may bear a label such as `WARNING:`, to the end of the next sentence.
    following = re.match(r"(?s)[ \t]*\n?[ \t]*(\S.*?(?:[.!?](?!\S)|\n\s*\n|\Z))?", description[end:])
    next_sentence = (following and following[1]) or ""
    around = description[description.rfind("\n", 0, start) + 1 : end] + " " + next_sentence
    is_referred_to = re.match(r"(?:It|They|That|Those|These|Otherwise|However|But|If so)\b", next_sentence)
    return not (has_warning(around) or is_referred_to or re.search(_RESTRICTION, description[start:end]))


def _sentences_with_offsets(description: str) -> Iterator[tuple[str, int, int]]:
    def is_running_text(line: str, is_code: bool) -> bool:
        return not (is_code or re.match(rf"\s|#|\||{LIST_ITEM}", line) or line.rstrip("* ").endswith(":"))

    masked = "\n".join(
        line if is_running_text(line, code) else "\n" * len(line) for line, code in verbatim_lines(description)
    )
    for paragraph in re.finditer(r"[^\n]+(?:\n[^\n]+)*", masked):
        # What a label or a heading introduces cannot go without it.
        line_before = description[: paragraph.start()].rstrip().rpartition("\n")[2]
        is_introduced = line_before.startswith("#") or line_before.rstrip("*").endswith(":")
        for index, match in enumerate(re.finditer(_SENTENCE, paragraph[0])):
            sentence = " ".join(match[0].split())
            is_first = not index and (is_introduced or not line_before)
            is_whole = match["rest"] is None and sentence[0].isupper()
            if is_whole and not is_first and len(sentence) >= SHORTEST_SENTENCE and HOLE not in sentence:
                yield sentence, paragraph.start() + match.start(), paragraph.start() + match.end()
