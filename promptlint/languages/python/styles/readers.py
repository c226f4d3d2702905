"""The ways in which frameworks turn a docstring into a description of the tool and of each parameter."""

import re
import textwrap
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from promptlint.languages.python.styles.sections import Docstring, DocstringSection, dialect_of, entries

_STOCK_ASIDES = (
    *("attention", "caution", "danger", "error", "example", "hint", "important", "note", "notes"),
    *("raise", "references", "return", "see also", "tip", "todo", "warning", "yield"),
)


class Descriptions(NamedTuple):
    description: str
    parameters: dict[str, str]


Reader = Callable[[Docstring], Descriptions]


def nothing(docstring: Docstring) -> Descriptions:
    return Descriptions("", {})


def whole(docstring: Docstring) -> Descriptions:
    return Descriptions(docstring.text, {})


def dedented(docstring: Docstring) -> Descriptions:
    """Removes the margin that all lines share, which is none if the text starts right after the quotes."""
    return Descriptions(textwrap.dedent(docstring.text).strip(), {})


def whole_and_typed_parameters(docstring: Docstring) -> Descriptions:
    """All of it, and again the first line on each parameter written `name (type): …` or `:param name: …`."""
    found = re.findall(r"(?::param (\w+): |^[ \t]*(\w+) *\([^\n]*?\):\s*)(.+)", docstring.text, re.M)
    return Descriptions(docstring.text.rstrip(), {sphinx or google: words.strip() for sphinx, google, words in found})


def first_text(docstring: Docstring) -> Descriptions:
    """What stands before the first titled section of any kind."""
    sections = docstring.sections(needs_blank_line=False)
    return Descriptions(_first_text(sections), docstring.parameters(needs_blank_line=False))


def first_text_if_parameters(docstring: Docstring) -> Descriptions:
    parameters = docstring.parameters()
    return Descriptions(_first_text(docstring.sections()) if parameters else docstring.text, parameters)


def before_stock_sections(docstring: Docstring) -> Descriptions:
    """Stops at Args, Returns, Note and the like, but keeps sections whose titles are the author's own."""

    def is_prose(section: DocstringSection) -> bool:
        return section.kind in ("text", "aside") and section.title.partition(":")[0].lower() not in _STOCK_ASIDES

    sections = docstring.sections()
    kept = list(takewhile(is_prose, sections))
    if len(kept) == len(sections):
        return whole(docstring)
    parts = [f"{part.title}\n{re.sub(r'(?m)^(?=.)', '    ', part.body)}" if part.title else part.body for part in kept]
    return Descriptions("\n\n".join(parts), docstring.parameters())


def before_reference_sections(docstring: Docstring) -> Descriptions:
    """Stops at Args, Returns, Raises or Examples. The first line becomes a paragraph of its own."""
    titles = "Args|Arguments|Parameters|Params|Raises|Exceptions|Except|Attributes|Examples?|Returns|Yields"
    opening = re.split(rf"^(?:(?:{titles}): *$|:\w|\w[\w ]*\n---)", docstring.text, maxsplit=1, flags=re.M)[0]
    summary, _, rest = opening.partition("\n")
    return Descriptions(f"{summary}\n\n{rest.strip()}".strip(), docstring.parameters(needs_blank_line=False))


def before_args(docstring: Docstring) -> Descriptions:
    """Stops at `Args:`, `Returns:` or `Raises:`. Each parameter's lines are joined."""
    opening = re.split(r"\n *(?:Args|Returns|Raises):", docstring.text, maxsplit=1)[0]
    return Descriptions(opening.strip(), _on_one_line(docstring))


def paragraphs_before_args(docstring: Docstring) -> Descriptions:
    """Stops at a paragraph that opens with `Args:`, `Returns:` or `Example:`, and joins the others by spaces."""
    paragraphs = docstring.text.split("\n\n")
    opening = takewhile(lambda paragraph: not paragraph.startswith(("Args:", "Returns:", "Example:")), paragraphs)
    args = next((paragraph for paragraph in paragraphs if paragraph.startswith("Args:")), "")
    return Descriptions(" ".join(opening).strip(), _on_one_line(Docstring(args)))


def all_but_args(docstring: Docstring) -> Descriptions:
    """Leaves out the lines from `Args:` up to the next section with a stock title."""
    resuming = r"(?:returns?|yields?|raises?|except|exceptions|examples?|notes?|see ?also|references|ref):"
    kept, is_skipping = [], False
    for line in docstring.text.split("\n"):
        if re.match(r"\s*(?:args|arguments|parameters|params?):", line, re.I):
            is_skipping = True
        elif not is_skipping or re.match(r"\s*" + resuming, line, re.I):
            is_skipping = False
            kept.append(line)
    return Descriptions("\n".join(kept).strip(), docstring.parameters(needs_blank_line=False))


def prose_and_returns_as_xml(docstring: Docstring) -> Descriptions:
    sections = docstring.sections()
    kept = [section for section in sections if section.kind in ("text", "aside")]
    prose = [f"{section.title}\n{section.body}" if section.title else section.body for section in kept]
    return Descriptions(_with_returns("\n\n".join(prose), docstring), docstring.parameters())


def first_text_and_returns_as_xml(docstring: Docstring) -> Descriptions:
    return Descriptions(_with_returns(_first_text(docstring.sections()), docstring), docstring.parameters())


def _with_returns(summary: str, docstring: Docstring) -> str:
    sections = docstring.sections()
    words = next((section.body for section in sections if section.kind == "returns"), "")
    if not words:
        return summary
    kind = next((section.body for section in sections if section.title == "rtype"), "")
    dialect = docstring.dialect or dialect_of(docstring.text)
    if dialect == "numpy":
        first, words = entries(words)[0]
        kind = first.rpartition(":")[2].strip()
        if sections[-1].kind != "returns":
            words += "\n"
    elif dialect == "google" and not docstring.has_return_type and ":" in words.partition("\n")[0]:
        kind, words = (part.strip() for part in words.split(":", 1))
    type_line = f"<type>{kind}</type>\n" if kind else ""
    returns = f"<returns>\n{type_line}<description>{words}</description>\n</returns>"
    return f"<summary>{summary}</summary>\n{returns}" if summary else returns


def _first_text(sections: list[DocstringSection]) -> str:
    return next((section.body for section in sections if section.kind == "text"), "")


def _on_one_line(docstring: Docstring) -> dict[str, str]:
    parameters = docstring._replace(dialect="google").parameters(needs_blank_line=False)
    return {name: " ".join(filter(None, map(str.strip, words.split("\n")))) for name, words in parameters.items()}
