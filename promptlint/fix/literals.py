"""Strings as they are written in each syntax: what they hold, and how to change that in the same style."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Protocol

from promptlint.fix.splice import NotEditableError, Splice, line_start, margin_at, narrowed, spliced, syntax_of
from promptlint.model import Span
from promptlint.project.source import Source

_OPENING = re.compile(r"""([A-Za-z]{0,2})(\"\"\"|'''|"|')""")
_ESCAPE = re.compile(
    r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|\n[ \t\n]*|.)", re.S
)
_NAMED_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", '"': '"', "'": "'"}
_YAML_PROPERTIES = re.compile(r"(?:[&!]\S+\s+)*")
_BLOCK_HEADER = re.compile(r"([|>])([-+]?[1-9]?[-+]?)((?:[ \t]+#.*)?[ \t]*\n)")


class Literal(Protocol):
    value: str
    """Escapes are resolved. The braces and expressions of an f-string stand as written."""

    def write(self, splices: list[Splice]) -> list[Splice]:
        """From splices of the value to splices of the file. Raises `NotEditableError`."""


def literal_at(source: Source, span: Span) -> Literal:
    """Raises `NotEditableError`."""
    start, end = source.offsets(span)
    syntax = syntax_of(source.path)
    if syntax == "text":
        return Bare(source.text, start, end)
    if syntax == "yaml":
        properties = _YAML_PROPERTIES.match(source.text, start, end)
        start = properties.end() if properties else start
        if not source.text.startswith('"', start) or "\n" in source.text[start:end]:
            return YamlScalar(source.text, start, end)
    return Quoted(source.text[start:end], start, syntax)


class Bare:
    """The text of a prompt file."""

    def __init__(self, text: str, start: int, end: int) -> None:
        rest = text[end:]
        self.value = text[start : end + len(rest) - len(rest.lstrip())]
        self._start = start

    def write(self, splices: list[Splice]) -> list[Splice]:
        return [Splice(self._start + start, self._start + end, text) for start, end, text in splices]


class Quoted:
    """A string of Python, JSON or TOML, or a one-line string of YAML in double quotes."""

    def __init__(self, written: str, start: int, syntax: str) -> None:
        opening = _OPENING.match(written)
        if opening is None:
            raise NotEditableError
        self._written, self._start, self._syntax = written, start, syntax
        self._prefix, self._quote = opening[1].lower(), opening[2]
        self._is_raw = "r" in self._prefix or (syntax == "toml" and self._quote[0] == "'")
        self._body = opening.end()
        stretches = list(self._stretches(self._body, len(written) - len(self._quote)))
        self.value = "".join([text for text, _, _ in stretches])
        # Where each character of the value is written. An escape is one character, and longer than that.
        self._starts: list[int] = []
        self._ends: list[int] = []
        for text, first, last in stretches:
            self._starts += range(first, first + len(text))
            self._ends += range(last - len(text) + 1, last + 1)

    def write(self, splices: list[Splice]) -> list[Splice]:
        inside = []
        for start, end, text in splices:
            first = self._starts[start] if start < end else self._ends[start - 1] if start else self._body
            inside.append(Splice(first, self._ends[end - 1] if start < end else first, self._escaped(text)))
        new = spliced(self._written, inside)
        # What is left may end in a quote or a backslash, and so run into the closing quotes.
        body = new[self._body : -len(self._quote)]
        is_verbatim = self._is_raw and self._syntax == "toml"
        bare = body if is_verbatim else re.sub(r"(?s)\\.", "_", body)
        ends_early = self._quote in bare + self._quote[1:] and "f" not in self._prefix
        if ends_early or bare.endswith(self._quote[0] if is_verbatim else ("\\", self._quote[0])):
            raise NotEditableError
        if Quoted(new, 0, self._syntax).value != spliced(self.value, splices):
            raise NotEditableError
        return [Splice(self._start + start, self._start + end, text) for start, end, text in inside]

    def _stretches(self, start: int, end: int) -> Iterator[tuple[str, int, int]]:
        written = self._written
        for escape in () if self._is_raw else _ESCAPE.finditer(written, start, end):
            yield written[start : escape.start()], start, escape.start()
            start, code = escape.end(), escape[0][1:]
            if code[0] == "\n":
                # TOML drops the indentation of the next line too.
                start = escape.end() if self._syntax == "toml" else escape.start() + 2
            elif len(code) > 1:
                meant = json.loads(f'"{escape[0]}"') if code[0] == "u" else chr(min(int(code[1:], 16), 0x10FFFF))
                yield meant, escape.start(), start
            elif code in _NAMED_ESCAPES or self._syntax != "python":
                yield _NAMED_ESCAPES.get(code, code), escape.start(), start
            else:
                start = escape.start()
        yield written[start:end], start, end

    def _escaped(self, text: str) -> str:
        is_long = len(self._quote) == 3
        if self._is_raw:
            if "\n" in text and not is_long:
                raise NotEditableError
            return text
        is_ascii = self._syntax == "json" and "\\u" in self._written
        lines = [json.dumps(line, ensure_ascii=is_ascii)[1:-1] for line in text.split("\n")]
        escaped = ("\n" if is_long else "\\n").join(lines)
        if self._quote == '"' or '"""' in text:
            return escaped
        escaped = escaped.replace('\\"', '"')
        return escaped.replace("'", "\\'") if self._quote == "'" or "'''" in text else escaped


class YamlScalar:
    """Folding ties each line to the next, so the scalar is written anew, in its own style and width if it can be."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._header = _BLOCK_HEADER.match(text, start, end)
        # A block's indentation indicator counts from its key.
        self._outer = " " * len(re.split(r"[^ -]", text[line_start(text, start) : start], maxsplit=1)[0])
        later = [line for line in text[start:end].split("\n")[1:] if line.strip()]
        self._margin = min((margin_at(line, len(line)) for line in later), key=len, default="")
        if self._header:
            if steps := self._header[2].strip("+-"):
                self._margin = self._outer + " " * int(steps)
            # The span stops at the last word, but spaces and lines after that can be content.
            ending = r"[ \t]*(?:\s*(?=\n))?" if "+" in self._header[2] else rf"[ \t]*(?:\s*\n{self._margin}[ \t]+$)?"
            rest = re.compile(ending, re.M).match(text, end)
            end = rest.end() if rest else end
        self._written, self._start = text[start:end], start
        value = self._read(self._written)
        if not isinstance(value, str) or (self._written[0] in "|>" and not self._header):
            raise NotEditableError
        self.value = value
        self._lead = "" if self._header else " " * (start - text.rfind("\n", 0, start) - 1)
        self._width = max(map(len, (self._lead + self._written).split("\n")))

    def write(self, splices: list[Splice]) -> list[Splice]:
        value = spliced(self.value, splices)
        quoted = self._as_json(value) + (self._header[3].rstrip() if self._header else "")
        for written in (self._as_block(value) if self._header else self._as_flow(value), quoted):
            if self._read(written) == value:
                return [narrowed(self._start, self._written, written)]
        raise NotEditableError

    def _read(self, written: str) -> object:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        outer = self._outer if self._header else ""
        try:
            document = YAML(typ="safe", pure=True).load(f"{outer}key: {written}\n")
        except (YAMLError, ValueError, OverflowError):
            return None
        return document["key"] if len(document) == 1 else None

    def _as_block(self, value: str) -> str:
        assert self._header
        lines = value.removesuffix("\n").split("\n")
        if self._header[1] == ">":
            lines = self._folded(lines, self._margin)
        else:
            as_written = {line[len(self._margin) :]: line for line in self._written.split("\n")[1:]}
            lines = [as_written.get(line, line and self._margin + line) for line in lines]
        steps = str(len(self._margin) - len(self._outer)) if value.lstrip("\n").startswith(" ") else ""
        chomping = "+" if value.endswith("\n\n") else "" if value.endswith("\n") else "-"
        return self._header[1] + steps + chomping + self._header[3] + "\n".join(lines)

    def _as_flow(self, value: str) -> str:
        if self._written[0] == "'":
            written = "'" + value.replace("'", "''") + "'"
        elif self._written[0] == '"' or (set(value) - set(self.value)) & set(",[]{}"):
            written = self._as_json(value)
        else:
            written = value
        return "\n".join(self._folded(written.split("\n"), self._lead)).lstrip() if self._margin else written

    def _as_json(self, value: str) -> str:
        return json.dumps(value, ensure_ascii=False)

    def _folded(self, lines: list[str], first_margin: str) -> list[str]:
        folded: list[str] = []
        last = ""
        for line in lines:
            # A line break between two lines of prose is written as a blank line.
            if line[:1].strip() and last[:1].strip():
                folded.append("")
            if line[:1].strip():
                folded += textwrap.wrap(
                    line,
                    self._width,
                    initial_indent=self._margin if folded else first_margin,
                    subsequent_indent=self._margin,
                    expand_tabs=False,
                    replace_whitespace=False,
                    break_long_words=False,
                    break_on_hyphens=False,
                )
            else:
                folded.append(line and self._margin + line)
            last = line or last
        return folded


def is_plain_yaml(text: str) -> bool:
    """Whether it is read as this very string without quotes, by YAML 1.1 too, in a block or in brackets."""
    is_simple = re.fullmatch(r"[A-Za-z$_][\w$./()' -]*(?<! )", text)
    return bool(is_simple) and text.lower() not in ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
