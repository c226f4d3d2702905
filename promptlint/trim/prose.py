"""Trims of any text, be it a prompt or a description. None looks inside a code block."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from promptlint.model.fix import HOLE
from promptlint.text.markdown import LIST_ITEM, SENTENCE_END, indent_of, marked_lines
from promptlint.text.strings import with_same_ending

# Patterns, not compiled, since a warm run never needs them.
WARNING = (
    r"(?i)\b(?:warnings?(?=\W{0,3}[:!])|caution|danger\w*|beware|careful|important(?=\W{0,3}[:!])|critical(?=\W{0,3}[:!])"
    r"|never|must|do\s+not|don['’]t|should\s+not|shouldn['’]t|cannot|can['’]t|avoid|forbidden|prohibited|not\s+allowed"
    r"|irreversibl\w+|permanent(?:ly)?|destructive"
    r"|advertencia|cuidado|nunca|jamás|prohibid[oa]|no\s+(?:debes?|se\s+puede|uses|hagas))\b|⚠"
)


_OPENERS = (
    r"(?:please )?(?:note|be aware|keep in mind|bear in mind|remember) that"
    r"|it(?: is|'s) (?:important|worth|useful) (?:to (?:note|remember|mention)|noting|mentioning) that"
    r"|it should be noted that|i(?: would|'d) like you to|i (?:want|need) you to|please(?: kindly)?,?|kindly"
    r"|basically,|essentially,|needless to say,|as a matter of fact,"
    r"|por favor,?|ten en cuenta que|cabe (?:destacar|mencionar|señalar) que|básicamente,"
    r"|es importante (?:tener en cuenta|destacar|mencionar|señalar|recordar) que"
)
_TOOL_OPENERS = (
    r"this (?:tool|function|method|endpoint) (?:allows you to|enables you to|lets you|(?:can be|is) used to)"
    r"|use this (?:tool|function) to|(?:a )?tool (?:to|that)"
    r"|this (?:tool|function|method|endpoint)(?= (?!is |has |was |does )[a-z]+s )"
    r"|esta (?:herramienta|función) (?:te permite|permite|sirve para)"
)
_PLEASANTRIES = (
    r"thank you(?: very much| so much)?(?: in advance)?(?: for your help)?|thanks(?: in advance)?|good luck"
    r"|do your best|you can do (?:it|this)|(?:muchas )?gracias(?: de antemano| por tu ayuda)?|buena suerte"
)
_WORDY = {
    "in order to": "to",
    "due to the fact that": "because",
    "in the event that": "if",
    "at this point in time": "now",
    "for the purpose of": "for",
    "with regard to": "about",
    "each and every": "every",
    "has the ability to": "can",
    "have the ability to": "can",
    "a large number of": "many",
    "con el fin de": "para",
    "con el objetivo de": "para",
    "debido al hecho de que": "porque",
    "en el caso de que": "si",
}
_SENTENCE_START = r"(^\s*(?:[-*•]\s+|\d+[.)]\s+)?|(?<=[.!?] ))"
_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)"
_IN_ASCII = {"—": "-", "–": "-", "→": "->", "’": "'"}
_EMOJI = "[\U0001f300-\U0001faff✨⭐⚡]\ufe0f?"

# In characters. Shorter lines recur for good reasons, as labels and as items of parallel lists.
SHORTEST_REPEAT = 80


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def has_warning(text: str) -> bool:
    return re.search(WARNING, text) is not None


def keeps_essentials(old: str, new: str, elsewhere: str = "") -> bool:
    """Whether every run-time value is still there, and every warning or prohibition is there or `elsewhere`."""
    if old.count(HOLE) != new.count(HOLE):
        return False
    said = " ".join(words(f"{new} {elsewhere}"))
    for match in re.finditer(WARNING, old):
        rest = re.split(r"[.!\n]", old[match.end() : match.end() + 200], maxsplit=1)[0]
        if " ".join([*words(match[0]), *words(rest)[:4]]) not in said:
            return False
    return True


def tidy(text: str, *, hangs: bool = True) -> str:
    """Without the common margin, trailing spaces and runs of blank lines. Relative indentation stays.

    `hangs`: the first line may follow opening quotes, and so lack the margin that the others have.
    """
    first, *rest = text.split("\n")
    indented = [line for line in rest if line.strip()]
    if first.strip() and (indent_of(first) or not hangs):
        indented.append(first)
    margin = min(map(indent_of, indented), default=0)
    # What is indented under an opening `Args:` or list item is indented on purpose.
    is_nested = first.rstrip().endswith(":") or re.match(LIST_ITEM, first)
    if is_nested and not indent_of(first) and margin <= 4:
        margin = 0
    lines: list[str] = []
    for line, is_code in marked_lines("\n".join([first.lstrip(" \t"), *(line[margin:] for line in rest)])):
        if is_code or line.strip() or (lines and lines[-1]):
            lines.append(line if is_code and line.strip() else line.rstrip(" \t"))
    return with_same_ending(text, "\n".join(lines))


def tidy_between_ends(text: str, *, hangs: bool) -> str:
    """Like `tidy`, but the line breaks at either end stay, since they may part it from the text around it."""
    body = text.strip()
    start, end = text[: text.index(body)], text[text.index(body) + len(body) :]
    opening, closing = ("\n" * min(edge.count("\n"), 2) for edge in (start, end))
    return (opening or start[:1]) + tidy(text, hangs=hangs).strip("\n") + (closing or end[:1])


def within_margin(docstring: str, change: Callable[[str], str]) -> str:
    """Changes a docstring as if it had no margin, which the code around it needs and which is put back."""
    body = docstring.strip()
    later = [line for line in body.split("\n")[1:] if line.strip()]
    head, tail = docstring[: docstring.index(body)], docstring[docstring.index(body) + len(body) :]
    # The line of the closing quotes, or of the first words, shows the margin even if all others are nested.
    edges = [edge.rpartition("\n")[2] for edge in (head, tail) if "\n" in edge and not edge.endswith("\n")]
    margin = min([*edges, *(line[: indent_of(line)] for line in later)], key=len, default="")
    bare = body.replace("\n" + margin, "\n")
    new = change(bare)
    if new == bare:
        return docstring
    return head + re.sub(r"\n(?!\n)", "\n" + margin, new) + (tail if head or "\n" in new else "")


def without_filler(text: str, *, of_tool: bool = False) -> str:
    openers = f"{_OPENERS}|{_TOOL_OPENERS}" if of_tool else _OPENERS

    def shorter(match: re.Match[str]) -> str:
        plain = _WORDY[match[0].lower()]
        return plain.capitalize() if match[0][0].isupper() else plain

    def change(line: str) -> str:
        # The capital tells the start of a sentence from the start of a wrapped line.
        line = _unquoted(
            line, rf"{_SENTENCE_START}(?=[A-Z])(?i:{openers}) (\w+)", lambda match: match[1] + capital(match[2])
        )
        line = _unquoted(line, r"(?<=\w), (?:please|por favor)(?=[.!](?: |$))", lambda match: "")
        line = _unquoted(line, rf"(?:^|(?<=[.!?]) )(?=[A-Z¡])¡?(?i:{_PLEASANTRIES})[.!]+$", lambda match: "")
        return _unquoted(line, rf"(?i)\b(?:{'|'.join(_WORDY)})\b", shorter)

    return _in_prose_lines(text, change)


def without_decoration(text: str) -> str:
    """Bold marks, rules and pictograms. A heading keeps its mark, which the trims of sections go by."""

    def change(line: str) -> str:
        if has_warning(line) or re.fullmatch(r"\s*\*\*[^*]+\*\*:?", line):
            return line
        line = _unquoted(line, r"(?<![\w*/])\*\*(?=\w)([^*\n]+?)(?<![\s/])\*\*(?![\w*/])", lambda match: match[1])
        return _unquoted(line, rf"^(\s*(?:[-*#]+ )?){_EMOJI} +", lambda match: match[1])

    return _in_prose_lines(text, change)


def in_ascii(text: str) -> str:
    """Dashes, arrows and apostrophes as a keyboard has them."""
    pattern = r"(?<= )[—–→](?= )|(?<=\w)[’–](?=\w)"
    return _in_prose_lines(text, lambda line: _unquoted(line, pattern, lambda match: _IN_ASCII[match[0]]))


def without_repeats(text: str) -> str:
    """Drops each paragraph, each line of whole sentences and each sentence that is long and has stood before."""
    seen: set[str] = set()

    def is_repeat(passage: str) -> bool:
        key = " ".join(passage.split())
        if len(key) < SHORTEST_REPEAT or HOLE in key or not re.search(r"[.!?]\W{0,2}$", key):
            return False
        was_seen = key in seen
        seen.add(key)
        return was_seen

    kept: list[str] = []
    for paragraph, is_code in _paragraphs(text):
        lines = paragraph.split("\n")
        # What follows a label or a heading is that section's content, which may well equal another's.
        line_before = "\n".join(kept[-2:]).rstrip().rpartition("\n")[2]
        is_introduced = re.search(r"(?:[:>]\**|^\s*#.*)$", line_before)
        if is_code or not paragraph.strip():
            kept.append(paragraph)
        elif is_repeat(paragraph) and not is_introduced:
            kept[-1:] = [] if kept and not kept[-1].strip() else kept[-1:]
        elif len(lines) > 1 and not is_introduced and all(re.search(r"[.!?]$", line.rstrip()) for line in lines):
            kept += ["\n".join(new)] if (new := [line for line in lines if not is_repeat(line)]) else []
        else:
            kept.append(paragraph)
    return _without_repeated_sentences("\n".join(kept))


def _without_repeated_sentences(text: str) -> str:
    """Only from running prose: in a list item, a quotation or a labelled line, a sentence is about that one thing."""
    seen: set[str] = set()

    def change(line: str) -> str:
        is_prose = not re.match(rf"{LIST_ITEM}|\s*[|>#<]|[^.!?]*:|.*[\"“]", line)
        first, *rest = re.split(f"({SENTENCE_END})", line)
        seen.add(re.sub(rf"^{LIST_ITEM}", "", first).strip())
        for gap, sentence in zip(rest[::2], rest[1::2], strict=True):
            key = sentence.strip()
            is_long = len(key) >= SHORTEST_REPEAT and HOLE not in key and key.endswith((".", "!"))
            if not (is_prose and is_long and key in seen):
                first += gap + sentence
            seen.add(key)
        return first

    return _in_prose_lines(text, change)


def _paragraphs(text: str) -> Iterator[tuple[str, bool]]:
    """Runs of code lines, of blank lines and of prose lines."""

    def kind_of(marked: tuple[str, bool]) -> str:
        line, is_code = marked
        if is_code:
            return "code"
        return "prose" if line.strip() else "blank"

    for kind, run in groupby(marked_lines(text), kind_of):
        yield "\n".join(line for line, _ in run), kind == "code"


def _in_prose_lines(text: str, change: Callable[[str], str]) -> str:
    changed = [(line, line if is_code else change(line)) for line, is_code in marked_lines(text)]
    return "\n".join(new for old, new in changed if new.strip() or not old.strip())


def _unquoted(line: str, pattern: str, change: Callable[[re.Match[str]], str]) -> str:
    """Substitutes outside quotation marks, inside which words are meant literally."""
    if not re.search(pattern, line):
        return line
    quoted = {index for match in re.finditer(_QUOTED, line) for index in range(match.start() + 1, match.end())}
    return re.sub(pattern, lambda match: match[0] if match.start() in quoted else change(match), line)


def capital(word: str) -> str:
    """The word with a capital, unless it looks like an identifier."""
    return word.capitalize() if word.isalpha() and word.islower() else word
