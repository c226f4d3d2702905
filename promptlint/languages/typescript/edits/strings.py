"""Strings and template literals: what they hold, and how to change that."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from promptlint.languages.quoted import QuotedString, without_escapes
from promptlint.languages.splice import NotEditableError, Splice
from promptlint.languages.typescript.syntax import ESCAPE, Module, child, unescape
from promptlint.project.source import Source

# In a template's value it stands for `${...}`, so that no words are looked for in the code there.
SUBSTITUTION = "\ufffc"

_OCTAL = re.compile(r"\\(?:[1-9]|0\d)")


class ScriptString(QuotedString):
    def _stretches(self, start: int, end: int) -> Iterator[tuple[str, int, int]]:
        written = self.written
        for escape in () if self.is_raw else ESCAPE.finditer(written, start, end):
            if _OCTAL.match(written, escape.start()):
                raise NotEditableError
            yield written[start : escape.start()], start, escape.start()
            yield unescape(escape[0]), escape.start(), escape.end()
            start = escape.end()
        yield written[start:end], start, end


class Template(ScriptString):
    def _stretches(self, start: int, end: int) -> Iterator[tuple[str, int, int]]:
        for first, last in _substitutions(self.written):
            yield from super()._stretches(start, first)
            yield SUBSTITUTION, first, last
            start = last
        yield from super()._stretches(start, end)

    def write(self, splices: list[Splice]) -> list[Splice]:
        if any(SUBSTITUTION in self.value[start:end] for start, end, _ in splices):
            raise NotEditableError
        return super().write(splices)

    def fits_in_quotes(self, body: str) -> bool:
        """A backtick may stand inside a substitution, so it takes the parser to tell."""
        return not without_escapes(body).endswith("\\") and _parsed(f"`{body}`") is not None

    def escaped(self, text: str) -> str:
        if self.is_raw:
            return text
        escaped = re.sub(r"\\|`|\$(?=\{)", r"\\\g<0>", text).replace("\r", "\\r")
        breaks_by_escape = "\\n" in self.written and "\n" not in self.written
        return escaped.replace("\n", "\\n") if breaks_by_escape else escaped


class RawTemplate(Template):
    """One that is tagged with `String.raw`."""

    @property
    def is_raw(self) -> bool:
        return True


class TaggedTemplate(Template):
    """Its tag may read it with or without its escapes resolved, so none is added."""

    def escaped(self, text: str) -> str:
        if super().escaped(text) != text:
            raise NotEditableError
        return text


def literal_of(module: Module, node: Node) -> ScriptString:
    written, parent = module.text(node), node.parent
    if node.type == "string":
        # An attribute in JSX has no escapes.
        if parent and parent.type == "jsx_attribute":
            raise NotEditableError
        return ScriptString(written, node.start_byte)
    if node.type != "template_string":
        raise NotEditableError
    tag = module.text(child(parent, "function")) if parent and parent.type == "call_expression" else ""
    kind = RawTemplate if tag == "String.raw" else TaggedTemplate if tag else Template
    return kind(written, node.start_byte)


def _parsed(written: str) -> Node | None:
    """None unless it is one whole template."""
    root = Module(Source("template.ts", written)).root
    node = root.named_descendant_for_byte_range(0, len(written))
    return node if node and node.type == "template_string" and not root.has_error else None


def _substitutions(written: str) -> list[tuple[int, int]]:
    if "${" not in written:
        return []
    template = _parsed(written)
    if template is None:
        raise NotEditableError
    return [node.byte_range for node in template.named_children if node.type == "template_substitution"]
