"""Splits a Google, NumPy or Sphinx docstring into its sections."""

import re
from typing import Literal, NamedTuple

Dialect = Literal["google", "numpy", "sphinx"]
Kind = Literal["text", "parameters", "returns", "aside", "reference"]

_PARAMETER_TITLES = ("args", "arguments", "params", "parameters", "keyword args", "keyword arguments")
_REFERENCE_TITLES = (
    *("raises", "exceptions", "yields", "receives", "examples", "attributes", "warns"),
    *("functions", "methods", "classes", "modules", "other parameters", "type parameters"),
)
_SPHINX_FIELD = r":(param|parameter|arg|argument|key|keyword|type|returns?|rtype|raises?|var|ivar)\b([^:\n]*):"


class DocstringSection(NamedTuple):
    kind: Kind
    """An `aside` has a title of the author's own, such as "Note"; a `reference` is Raises, Examples and the like."""
    title: str
    body: str


class Docstring(NamedTuple):
    text: str
    dialect: Dialect | None = None
    """None if it is to be told from the text."""
    has_return_type: bool = False

    def sections(self, needs_blank_line: bool = True) -> list[DocstringSection]:
        """`needs_blank_line`: a Google title right under a line of text is only more text."""
        dialect = self.dialect or dialect_of(self.text)
        if dialect == "google":
            return _google(self.text.split("\n"), needs_blank_line)
        return _numpy(self.text) if dialect == "numpy" else _sphinx(self.text)

    def parameters(self, needs_blank_line: bool = True) -> dict[str, str]:
        is_numpy = (self.dialect or dialect_of(self.text)) == "numpy"
        found: dict[str, str] = {}
        for section in self.sections(needs_blank_line):
            for first, rest in entries(section.body) if section.kind == "parameters" else ():
                match = re.match(r"\**(\w+)[^:]*:?()" if is_numpy else r"\**(\w+) *(?:\(.*?\))? *:(.*)", first)
                if match and (words := f"{match[2]}\n{rest}".strip()):
                    found.setdefault(match[1], words)
        return found


def dialect_of(text: str) -> Dialect:
    if re.search("^" + _SPHINX_FIELD, text, re.M):
        return "sphinx"
    return "numpy" if re.search(r"^(?:Parameters|Returns|Yields|Raises) *\n *---", text, re.M) else "google"


def entries(body: str) -> list[tuple[str, str]]:
    """Each line at the margin, with the indented lines that continue it."""
    found: list[list[str]] = []
    for line in body.split("\n"):
        if found and not line[:1].strip():
            found[-1].append(line.removeprefix("    ") if line.startswith("    ") else line.lstrip())
        else:
            found.append([line])
    return [(first, "\n".join(rest).rstrip()) for first, *rest in found]


def _titled(title: str, body: str) -> DocstringSection:
    name = title.partition(":")[0].lower()
    if name in _PARAMETER_TITLES:
        return DocstringSection("parameters", title, body)
    if name == "returns":
        return DocstringSection("returns", title, body)
    return DocstringSection("reference" if name in _REFERENCE_TITLES else "aside", title, body)


def _text(lines: list[str]) -> list[DocstringSection]:
    body = "\n".join(lines).strip("\n")
    return [DocstringSection("text", "", body)] if body.strip() else []


def _google(lines: list[str], needs_blank_line: bool) -> list[DocstringSection]:
    sections: list[DocstringSection] = []
    start = index = 0
    is_code = False
    while index < len(lines):
        line, below = lines[index], "".join(lines[index + 1 : index + 2])
        is_code ^= line.lstrip().startswith("```")
        is_title = not is_code and below[:1] == " " and below.strip() and re.match(r"\w[\w -]*:(?: |$)", line)
        is_apart = index == 0 or not lines[index - 1].strip()
        if is_title and (is_apart or (not needs_blank_line and line.rstrip(": ").lower() in _PARAMETER_TITLES)):
            margin, end = len(below) - len(below.lstrip()), index + 1
            while end < len(lines) and not lines[end][:margin].strip():
                end += 1
            body = "\n".join(indented[margin:] for indented in lines[index + 1 : end]).rstrip()
            sections += [*_text(lines[start:index]), _titled(line.rstrip(), body)]
            start = index = end
        else:
            index += 1
    return sections + _text(lines[start:])


def _numpy(text: str) -> list[DocstringSection]:
    opening, *rest = re.split(r"^(\w[\w ]*)\n *-{3,} *$", text, flags=re.M)
    titled = [_titled(f"{title}:", body.strip("\n")) for title, body in zip(rest[::2], rest[1::2], strict=True)]
    return _text([opening]) + titled


def _sphinx(text: str) -> list[DocstringSection]:
    opening, *rest = re.split("^" + _SPHINX_FIELD, text, flags=re.M)
    sections = _text([opening])
    for field, subject, words in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if field.startswith(("param", "arg", "key")):
            sections.append(
                DocstringSection("parameters", "", f"{subject.strip().rpartition(' ')[2]}:{words.rstrip()}")
            )
        else:
            sections.append(
                DocstringSection("returns" if field.startswith("return") else "reference", field, words.strip())
            )
    return sections
