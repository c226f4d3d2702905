"""Edits a YAML scalar that is plain, in single quotes, or spread over lines."""

import json
import re
import textwrap

from promptlint.languages.editor import StringLiteral
from promptlint.languages.splice import NotEditableError, Splice, line_start, margin_at, narrowed, spliced

_BLOCK_HEADER = re.compile(r"([|>])([-+]?[1-9]?[-+]?)((?:[ \t]+#.*)?[ \t]*\n)")


class YamlScalar(StringLiteral):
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
        self._first_margin = "" if self._header else " " * (start - text.rfind("\n", 0, start) - 1)
        self._width = max(map(len, (self._first_margin + self._written).split("\n")))

    def write(self, splices: list[Splice]) -> list[Splice]:
        value = spliced(self.value, splices)
        quoted = self._as_json(value) + (self._header[3].rstrip() if self._header else "")
        for written in (self._as_block(value) if self._header else self._as_flow(value), quoted):
            # To a reader of YAML 1.1, such as PyYAML, a bare `NO` is false and `12:30` is a number.
            if self._read(written) == value == self._read(written, "%YAML 1.1\n---\n"):
                return [narrowed(self._start, self._written, written)]
        raise NotEditableError

    def _read(self, written: str, directive: str = "") -> object:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        outer = self._outer if self._header else ""
        try:
            document = YAML(typ="safe", pure=True).load(f"{directive}{outer}key: {written}\n")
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
            lines = [as_written.get(line, self._indented(line)) for line in lines]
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
        return "\n".join(self._folded(written.split("\n"), self._first_margin)).lstrip() if self._margin else written

    def _as_json(self, value: str) -> str:
        return json.dumps(value, ensure_ascii=False)

    def _indented(self, line: str) -> str:
        return self._margin + line if line else ""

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
                folded.append(self._indented(line))
            last = line or last
        return folded
