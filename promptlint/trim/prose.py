"""Trims of any text, be it a prompt or a description. None rewords a line that is meant letter for letter."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from promptlint.model.fix import HOLE
from promptlint.text.markdown import LIST_ITEM, SENTENCE_END, indent_of, marked_lines
from promptlint.text.strings import with_same_ending
from promptlint.text.verbatim import verbatim_lines
from promptlint.trim.essentials import has_warning

_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)"
_IN_ASCII = {"—": "-", "–": "-", "→": "->", "’": "'"}
_EMOJI = "[\U0001f300-\U0001faff✨⭐⚡]\ufe0f?"

# In characters. Shorter lines recur for good reasons, as labels and as items of parallel lists.
SHORTEST_REPEAT = 80
# In spaces. No list or section is indented so far.
WIDE_MARGIN = 12


def tidy(text: str, *, hangs: bool = True) -> str:
    """Without the common margin, trailing spaces and runs of blank lines. Relative indentation stays.

    `hangs`: the first line may follow opening quotes, and so lack the margin that the others have.
    """
    first, *rest = text.split("\n")
    if not rest and first.strip():
        return first.strip(" \t")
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


def without_stray_margin(text: str) -> str:
    """Takes off a wide margin that most lines have, where a part that was put in between them has none."""
    lines = list(marked_lines(text))
    widths = [indent_of(line) for line, _ in lines if line.strip()]
    indented = [width for width in widths if width >= WIDE_MARGIN]
    if len(indented) * 2 <= len(widths) or any(is_code for _, is_code in lines):
        return text
    margin = min(indented)
    return "\n".join(line[margin:] if indent_of(line) >= margin else line for line, _ in lines)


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


def without_decoration(text: str) -> str:
    """Bold marks, rules and pictograms. A heading keeps its mark, which the trims of sections go by."""

    def change(line: str) -> str:
        if ("**" not in line and line.isascii()) or has_warning(line) or re.fullmatch(r"\s*\*\*[^*]+\*\*:?", line):
            return line
        line = unquoted(line, r"(?<![\w*/])\*\*(?=\w)([^*\n]+?)(?<![\s/])\*\*(?![\w*/])", lambda match: match[1])
        # Only before a title: elsewhere a pictogram may be the thing that is explained.
        is_title = re.fullmatch(r"\s*#.*|[^:]*:\W*", line)
        return re.sub(rf"^(\s*(?:#+ )?){_EMOJI} +", r"\1", line) if is_title else line

    return in_prose_lines(text, change)


def in_ascii(text: str) -> str:
    """Dashes, arrows and apostrophes as a keyboard has them."""
    if text.isascii():
        return text
    pattern = r"(?<= )[—–→](?= )|(?<=\w)[’–](?=\w)"
    return in_prose_lines(text, lambda line: unquoted(line, pattern, lambda match: _IN_ASCII[match[0]]))


def without_repeats(text: str) -> str:
    """Drops each paragraph, each line of whole sentences and each sentence that is long and has stood before."""
    if not (_ends_alike_twice(text) or _ends_alike_twice(" ".join(text.split()))):
        return text
    seen: set[str] = set()

    def is_repeat(passage: str) -> bool:
        key = " ".join(passage.split())
        if len(key) < SHORTEST_REPEAT or HOLE in key or not re.search(r"[.!?]\W{0,2}$", key):
            return False
        # A warning is said again on purpose, or beside another thing that it is about.
        was_seen = key in seen and not has_warning(key)
        seen.add(key)
        return was_seen

    kept: list[str] = []
    for paragraph, is_verbatim in _paragraphs(text):
        lines = paragraph.split("\n")
        # What follows a label or a heading is that section's content, which may well equal another's.
        line_before = "\n".join(kept[-2:]).rstrip().rpartition("\n")[2]
        is_introduced = re.search(r"(?:[:>]\**|^\s*#.*)$", line_before)
        if is_verbatim or not paragraph.strip():
            kept.append(paragraph)
        elif is_repeat(paragraph) and not is_introduced:
            kept[-1:] = [] if kept and not kept[-1].strip() else kept[-1:]
        elif len(lines) > 1 and not is_introduced and all(re.search(r"[.!?]$", line.rstrip()) for line in lines):
            kept += ["\n".join(new)] if (new := [line for line in lines if not is_repeat(line)]) else []
        else:
            kept.append(paragraph)
    return _without_repeated_sentences("\n".join(kept))


def _ends_alike_twice(text: str) -> bool:
    """Whether two sentences have the same long ending, which is far quicker to tell than whether one may go."""
    length = SHORTEST_REPEAT - 3
    endings = [text[stop.start() - length : stop.start()] for stop in re.compile("[.!?]").finditer(text, length)]
    return len(set(endings)) < len(endings)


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
            if not (is_prose and is_long and key in seen) or has_warning(key):
                first += gap + sentence
            seen.add(key)
        return first

    return in_prose_lines(text, change)


def _paragraphs(text: str) -> Iterator[tuple[str, bool]]:
    """Runs of verbatim lines, of blank lines and of prose lines, and whether each is verbatim."""

    def kind_of(marked: tuple[str, bool]) -> str:
        line, is_verbatim = marked
        if is_verbatim:
            return "verbatim"
        return "prose" if line.strip() else "blank"

    for kind, run in groupby(verbatim_lines(text), kind_of):
        yield "\n".join(line for line, _ in run), kind == "verbatim"


def in_prose_lines(text: str, change: Callable[[str], str]) -> str:
    """Changes each line that may be reworded. One that becomes empty goes."""
    changed = [(line, change(line)) for line in text.split("\n")]
    if all(old == new for old, new in changed):
        return text
    protected = (is_verbatim for _, is_verbatim in verbatim_lines(text))
    changed = [(old, old if is_verbatim else new) for (old, new), is_verbatim in zip(changed, protected, strict=True)]
    return "\n".join(new for old, new in changed if new.strip() or not old.strip())


def unquoted(line: str, pattern: str, change: Callable[[re.Match[str]], str]) -> str:
    """Substitutes outside quotation marks, inside which words are meant literally."""
    if not re.search(pattern, line):
        return line
    quoted = {index for match in re.finditer(_QUOTED, line) for index in range(match.start() + 1, match.end())}
    return re.sub(pattern, lambda match: match[0] if match.start() in quoted else change(match), line)
