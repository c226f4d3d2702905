"""Tells the lines of a text that are meant letter for letter, which no trim may reword."""

import re
from collections.abc import Iterator
from functools import lru_cache

from promptlint.text.markdown import OPENING_TAG, marked_lines
from promptlint.text.outline import EXAMPLES, SPEAKER, ProseOutline

# Patterns, not compiled, since a warm run never needs them.
_EXACTLY = (
    r"\b(?:exact(?:ly)?|verbatim|literal(?:ly)?|word[- ]for[- ]word|unchanged|precisely|as written"
    r"|exactamente|literalmente|textualmente|tal cual)\b"
)
# The colon after one of these introduces the very words.
_SAYING = (
    r"\b(?:says?|saying|repl(?:y|ies)|respond|answer|tell|ask|greet|writes?|prints?|outputs?|send|append|translate"
    r"|(?:begin|start|open|end|close|finish)\b.{0,60} with|sign|template|script|message|phrases?|sentences?|lines?"
    r"|wording|text|greeting|disclaimer|footer|signature|format|examples?|e\.g"
    r"|di|responde|contesta|escribe|saluda|mensaje|frase|plantilla)\b[^.:]{0,120}(?:\.?:|,$)"
)
_SYNTAX = (
    r"\b(?:markup|syntax|mrkdwn|bold|italics?|emphasis|asterisks?|formatting|delimiters?|separators?|separated?"
    r"|dash(?:es)?|emojis?|legend|sintaxis|negrita)\b"
    r"|\b(?:supports?|accepts?|allows?) markdown"
    r"|\bmarkdown(?: (?:is )?(?:supported|allowed)|,? (?:such as|like|e\.g)|:| \()"
    r"|(?<!\w)(?:__|~~)\w"
)
_QUOTING_TAG = r"example|sample|template|script|message|reply|response|answer|output|quote|text|document|greeting"


def verbatim_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is code, a doctest, a quotation, an example, documented syntax or words to be said."""
    examples = {
        index for section in ProseOutline(text).sections(EXAMPLES) for index in range(section.start, section.end)
    }
    # `in_passage` lasts to the end of a paragraph. A colon at the end of one carries it over to the next.
    in_passage, is_announced, in_quotes, closing_tag = False, False, False, ""
    for index, (line, is_code) in enumerate(marked_lines(text)):
        stripped = line.strip()
        if is_code:
            in_passage, is_announced = False, False
            yield line, True
            continue
        if not stripped:
            in_passage, in_quotes = is_announced, False
            yield line, False
            continue
        in_passage = in_passage or _opens_passage(stripped)
        is_announced = in_passage and stripped.rstrip("*").endswith(":")
        tag = None if closing_tag else re.match(OPENING_TAG, stripped)
        if tag and re.search(_QUOTING_TAG, tag[1], re.IGNORECASE):
            closing_tag = f"</{tag[1]}>"
        has_open_quote = sum(map(line.count, '"“”')) % 2 == 1
        is_quoted = in_quotes or has_open_quote or bool(closing_tag) or stripped.startswith((">", "|"))
        yield line, in_passage or is_quoted or index in examples
        in_quotes = in_quotes != has_open_quote
        if closing_tag in line:
            closing_tag = ""


@lru_cache(maxsize=4096)
def _opens_passage(line: str) -> bool:
    return (
        line.startswith(">>>")
        or line.endswith("::")
        or re.search(rf"(?i){_EXACTLY}|{_SAYING}|{_SYNTAX}|^\W*(?:{SPEAKER})\W{{0,2}}:", line) is not None
    )
