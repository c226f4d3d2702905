"""The part of `repeated-text` that looks at what a coding agent always loads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from promptlint.model import ContextFile, Count, Finding, Piece, Span
from promptlint.rule import AgentContext, Context, marked_lines, plural
from promptlint_rules._shared import file_and_line, grade

# In characters. Shorter lines recur for good reasons, as labels and as items of parallel lists.
SHORTEST_REPEAT = 80


class Passage(NamedTuple):
    text: str
    span: Span


class Repeat(NamedTuple):
    copy: Passage
    first: Span


def context_repeats(context: Context) -> Iterator[Finding]:
    """One finding for each file that brings a second copy, whichever agents load it."""
    scale, reported = context.scale, set()
    for loaded in context.agents.loaded():
        for file, count, repeats in _repeats(loaded):
            if not repeats or file.span in reported:
                continue
            reported.add(file.span)
            saving = scale.text("\n".join(repeat.copy.text for repeat in repeats), loaded.target)
            longest = max(repeats, key=lambda repeat: len(repeat.copy.text))
            more = f"; {plural(len(repeats), 'passage')} in all" if len(repeats) > 1 else ""
            yield context.finding(
                file,
                grade(saving, context.limits["worthwhile-saving"] - 1),
                f"`{file.name}` spends {saving} tokens on text that {loaded.agent} has already loaded",
                span=longest.copy.span,
                count=saving,
                saving=min(saving.tokens, count.tokens),
                cost=context.agents.request_cost(saving.tokens, loaded.agent),
                notes=(f"the first copy is at {file_and_line(longest.first)}{more}",),
                help="keep one copy",
                removable=tuple(repeat.copy.span for repeat in repeats),
            )


def _repeats(loaded: AgentContext) -> Iterator[tuple[ContextFile, Count, list[Repeat]]]:
    seen: dict[str, Span] = {}

    def repeat(passage: Passage) -> Repeat | None:
        key = " ".join(passage.text.split())
        first = seen.setdefault(key, passage.span) if len(key) >= SHORTEST_REPEAT else passage.span
        return None if first == passage.span else Repeat(passage, first)

    # A file that several agents share is the place to keep the text.
    for file, count in sorted(loaded.always, key=lambda weighed: (-len(weighed[0].loads), -weighed[1].tokens)):
        found: list[Repeat] = []
        for piece in file.text_for(loaded.agent).pieces if file.kind != "description" else ():
            for lines in _paragraphs(piece):
                start, end = lines[0].span, lines[-1].span
                span = Span(start.path, start.line, start.column, end.end_line, end.end_column)
                whole = repeat(Passage("\n".join(line.text for line in lines), span))
                # Within a paragraph, only an item or a sentence stands alone.
                alone = (line for line in lines if re.match(r"\s*(?:[-*+]|\d+\.) |[A-Z].*[.!?]$", line.text))
                found += [whole] if whole else filter(None, map(repeat, alone))
        yield file, count, found


def _paragraphs(piece: Piece) -> Iterator[list[Passage]]:
    """Runs of lines outside code. A heading is left out, as the same text may stand under another."""
    lines: list[Passage] = []
    for index, (line, is_code) in enumerate([*marked_lines(piece.text), ("", False)]):
        if line.strip() and not is_code and not line.startswith("#"):
            number, column = piece.span.line + index, 1 if index else piece.span.column
            lines.append(Passage(line, Span(piece.span.path, number, column, number, column + len(line))))
        elif lines:
            yield lines
            lines = []
