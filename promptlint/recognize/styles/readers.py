"""The ways in which frameworks turn a docstring into a description of the tool and of each parameter."""

import re
import textwrap
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from promptlint.recognize.styles.sections import Docstring, Section, dialect_of, entries

_STOCK_ASIDES = (
    *("attention", "caution", "danger", "error", "example", "hint", "important", "note", "notes"),
    *("raise", "references", "return", "see also", "tip", "todo", "warning", "yield"),
)


class ScanContext(NamedTuple):
    description: str
    parameters: dict[str, str]


Reader = Callable[[Docstring], ScanContext]


def nothing(docstring: Docstring) -> ScanContext:
    return ScanContext("", {})


def whole(docstring: Docstring) -> ScanContext:
    return ScanContext(docstring.text, {})


def dedented(docstring: Docstring) -> ScanContext:
    """Words on the opening line have no margin, so the lines after them keep theirs."""
    return ScanContext(textwrap.dedent(docstring.text).strip(), {})


def whole_and_typed_parameters(docstring: Docstring) -> ScanContext:
    """All of it, and again the first line on each parameter written `name (type): …` or `:param name: …`."""
    found = re.findall(r"(?::param (\w+): |^[ \t]*(\w+) *\([^\n]*?\):\s*)(.+)", docstring.text, re.M)
    return ScanContext(docstring.text.rstrip(), {sphinx or google: words.strip() for sphinx, google, words in found})


def first_text(docstring: Docstring) -> ScanContext:
    """What stands before the first titled section of any kind."""
    sections = docstring.sections(needs_blank_line=False)
    return ScanContext(_first_text(sections), docstring.parameters(needs_blank_line=False))


def first_text_if_parameters(docstring: Docstring) -> ScanContext:
    parameters = docstring.parameters()
    return ScanContext(_first_text(docstring.sections()) if parameters else docstring.text, parameters)


def before_stock_sections(docstring: Docstring) -> ScanContext:
    """Stops at Args, Returns, Note and the like, but keeps sections whose titles are the author's own."""

    def is_prose(section: Section) -> bool:
        return section.kind in ("text", "aside") and section.title.partition(":")[0].lower() not in _STOCK_ASIDES

    sections = docstring.sections()
    kept = list(takewhile(is_prose, sections))
    if len(kept) == len(sections):
        return whole(docstring)
    parts = [f"{s.title}\n{re.sub(r'(?m)^(?=.)', '    ', s.body)}" if s.title else s.body for s in kept]
    return ScanContext("\n\n".join(parts), docstring.parameters())


def before_reference_sections(docstring: Docstring) -> ScanContext:
    """Stops at Args, Returns, Raises or Examples. The first line becomes a paragraph of its own."""
    titles = "Args|Arguments|Parameters|Params|Raises|Exceptions|Except|Attributes|Examples?|Returns|Yields"
    opening = re.split(rf"^(?:(?:{titles}): *$|:\w|\w[\w ]*\n---)", docstring.text, maxsplit=1, flags=re.M)[0]
    summary, _, rest = opening.partition("\n")
    return ScanContext(f"{summary}\n\n{rest.strip()}".strip(), docstring.parameters(needs_blank_line=False))


def before_args(docstring: Docstring) -> ScanContext:
    """Stops at `Args:`, `Returns:` or `Raises:`. Each parameter's lines are joined."""
    opening = re.split(r"\n *(?:Args|Returns|Raises):", docstring.text, maxsplit=1)[0]
    return ScanContext(opening.strip(), _on_one_line(docstring))


def paragraphs_before_args(docstring: Docstring) -> ScanContext:
    """Stops at a paragraph that opens with `Args:`, `Returns:` or `Example:`, and joins the others by spaces."""
    paragraphs = docstring.text.split("\n\n")
    opening = takewhile(lambda paragraph: not paragraph.startswith(("Args:", "Returns:", "Example:")), paragraphs)
    args = next((paragraph for paragraph in paragraphs if paragraph.startswith("Args:")), "")
    return ScanContext(" ".join(opening).strip(), _on_one_line(Docstring(args)))


def all_but_args(docstring: Docstring) -> ScanContext:
    """Leaves out the lines from `Args:` up to the next section with a stock title."""
    resuming = r"(?:returns?|yields?|raises?|except|exceptions|examples?|notes?|see ?also|references|ref):"
    kept, is_skipping = [], False
    for line in docstring.text.split("\n"):
        if re.match(r"\s*(?:args|arguments|parameters|params?):", line, re.I):
            is_skipping = True
        elif not is_skipping or re.match(r"\s*" + resuming, line, re.I):
            is_skipping = False
            kept.append(line)
    return ScanContext("\n".join(kept).strip(), docstring.parameters(needs_blank_line=False))


def prose_and_returns_as_xml(docstring: Docstring) -> ScanContext:
    sections = docstring.sections()
    prose = [f"{s.title}\n{s.body}" if s.title else s.body for s in sections if s.kind in ("text", "aside")]
    return ScanContext(_with_returns("\n\n".join(prose), docstring), docstring.parameters())


def first_text_and_returns_as_xml(docstring: Docstring) -> ScanContext:
    return ScanContext(_with_returns(_first_text(docstring.sections()), docstring), docstring.parameters())


def _with_returns(summary: str, docstring: Docstring) -> str:
    sections = docstring.sections()
    words = next((section.body for section in sections if section.kind == "returns"), "")
    if not words:
        return summary
    kind = next((section.body for section in sections if section.title == "rtype"), "")
    dialect = docstring.dialect or dialect_of(docstring.text)
    if dialect == "numpy":
        first, words = entries(words)[0]
        kind, words = first.rpartition(":")[2].strip(), words + "\n" * (sections[-1].kind != "returns")
    elif dialect == "google" and not docstring.has_return_type and ":" in words.partition("\n")[0]:
        kind, words = (part.strip() for part in words.split(":", 1))
    returns = "<returns>\n" + f"<type>{kind}</type>\n" * bool(kind) + f"<description>{words}</description>\n</returns>"
    return f"<summary>{summary}</summary>\n{returns}" if summary else returns


def _first_text(sections: list[Section]) -> str:
    return next((section.body for section in sections if section.kind == "text"), "")


def _on_one_line(docstring: Docstring) -> dict[str, str]:
    parameters = docstring._replace(dialect="google").parameters(needs_blank_line=False)
    return {name: " ".join(filter(None, map(str.strip, words.split("\n")))) for name, words in parameters.items()}
