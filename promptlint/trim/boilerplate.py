"""Sentences that several tools' descriptions have in common."""

import re
from collections.abc import Collection, Iterator

from promptlint.model.fix import HOLE
from promptlint.text.markdown import LIST_ITEM, marked_lines
from promptlint.text.strings import with_same_ending
from promptlint.trim.prose import has_warning, tidy, within_margin

# In characters.
SHORTEST_SENTENCE = 40

_SENTENCE = r"(?s)\S.*?[.!?](?<!e\.g\.)(?<!i\.e\.)(?=\s+[A-Z]|\s*$)"


def sentences(description: str) -> list[str]:
    """The sentences of its running text, except the first, which says what the tool is."""
    return list(dict.fromkeys(sentence for sentence, _, _ in _sentences_with_offsets(tidy(description))))


def is_droppable(sentence: str) -> bool:
    """A warning or a restriction has to stand with each tool that it is about."""
    return not has_warning(sentence) and not re.search(
        r"(?i)\b(?:only|always|requires?|not|no|solo|siempre)\b", sentence
    )


def without_sentences(description: str, dropped: Collection[str]) -> str:
    return within_margin(description, lambda text: _without_sentences(text, dropped))


def _without_sentences(description: str, dropped: Collection[str]) -> str:
    text = description
    for sentence, start, end in reversed(list(_sentences_with_offsets(description))):
        if sentence in dropped:
            before, after = text[:start].rstrip(), text[end:].lstrip()
            gaps = text[len(before) : start], text[end : len(text) - len(after)]
            text = before + max(reversed(gaps), key=lambda gap: gap.count("\n")) + after
    return with_same_ending(description, text) if text != description else text


def _sentences_with_offsets(description: str) -> Iterator[tuple[str, int, int]]:
    def is_running_text(line: str, is_code: bool) -> bool:
        return not (is_code or re.match(rf"\s|#|\||{LIST_ITEM}", line) or line.rstrip("* ").endswith(":"))

    masked = "\n".join(
        line if is_running_text(line, code) else "\n" * len(line) for line, code in marked_lines(description)
    )
    for paragraph in re.finditer(r"[^\n]+(?:\n[^\n]+)*", masked):
        # What a label or a heading introduces cannot go without it.
        line_before = description[: paragraph.start()].rstrip().rpartition("\n")[2]
        is_introduced = line_before.startswith("#") or line_before.rstrip("*").endswith(":")
        for index, match in enumerate(re.finditer(_SENTENCE, paragraph[0])):
            sentence = " ".join(match[0].split())
            is_first = not index and (is_introduced or not line_before)
            if not is_first and len(sentence) >= SHORTEST_SENTENCE and HOLE not in sentence and sentence[0].isupper():
                yield sentence, paragraph.start() + match.start(), paragraph.start() + match.end()
