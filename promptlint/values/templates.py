"""The text that a template sends, in Jinja or in another engine that has `{{ name }}` placeholders."""

import re
from collections.abc import Mapping

from promptlint.errors import UnreadableError
from promptlint.project.files import Files
from promptlint.text.front_matter import body_start
from promptlint.values.strings import Fill, Placeholder, shrink, substitute
from promptlint.values.types import (
    Choice,
    Literal,
    Range,
    Str,
    TextOrigin,
    Unknown,
    Value,
    concat,
    literal,
    map_options,
    wording,
)

WHITESPACE_OPTIONS = ("trim_blocks", "lstrip_blocks", "keep_trailing_newline")

_TAG = re.compile(r"\{#(?:(?!\{#).){0,4000}?#\}|\{%[-+]?\s*+\w++[^%]{0,1000}+%\}", re.S)
_VARIABLE = re.compile(r"\{\{-?\s*([A-Za-z_#/$][^{}\n]{0,300}?)\s{0,80}+-?\}\}")
_BRACES = re.compile(r"(?<!\{)\$?\{[A-Za-z_][\w.]*\}(?!\})")
_JINJA_ONLY = re.compile(r"(?<!\{)\{[%#]|\{\{-|-\}\}")
_OPENING = re.compile(r"\{[{%#]")
_PLAIN_NAME = re.compile(r"\{\{ *[A-Za-z_]\w* *\}\}")
# Home Assistant and Ansible give their templates these.
_CLOCKS = ("now()", "utcnow()", "now().isoformat()", "utcnow().isoformat()")


def file_text(files: Files, path: str) -> Str:
    """A whole file as one literal, less any front matter. Raises `UnreadableError`."""
    source = files.source(path)
    start = body_start(source.text)
    location = Range(source, start, max(start, len(source.text.rstrip())))
    return literal(
        source.text[start:], location, TextOrigin(path.replace("\\", "/").rpartition("/")[2], path, is_template=True)
    )


def with_holes(value: Value, files: Files) -> Value:
    """For a template that code we cannot see will fill in, in whichever syntax."""
    if _JINJA_ONLY.search(wording(value)):
        value = _render_jinja(value, files, lambda name: None, {"keep_trailing_newline": True})
    else:
        value = _fill_placeholders(value, lambda name: None)
    return substitute(value, _BRACES, lambda match: None)


def with_holes_in_files(value: Value, files: Files, sent_from: str = "") -> Value:
    """Turns the placeholders left in the text of data and prompt files into holes: code that we did not see fills them.

    `sent_from` is the file whose code sends the value as it is. What it took from another file, on a way that is known
    throughout, keeps its braces.
    """
    if isinstance(value, Choice):
        is_known = all(isinstance(option, Str) for option in value.options)
        return map_options(value, lambda option: with_holes_in_files(option, files, sent_from if is_known else ""))
    if isinstance(value, Str):
        return concat(with_holes_in_files(part, files, sent_from) for part in value.parts)
    if isinstance(value, Literal) and value.origin.is_template and sent_from in ("", value.location.source.path):
        return with_holes(concat([value]), files)
    return value


def is_template_clock(value: Value) -> bool:
    """Whether the hole is a clock that the template reads by itself, each time that it is rendered."""
    location = value.location if isinstance(value, Unknown) else None
    return isinstance(location, Placeholder) and location.text.strip("{}- ") in _CLOCKS


def render(template: Value, files: Files, fill: Fill, whitespace: Mapping[str, bool]) -> Value:
    """What Jinja's `render` returns. `whitespace` has those of `WHITESPACE_OPTIONS` that the program sets."""
    if _OPENING.search(_PLAIN_NAME.sub("", wording(template))):
        return _render_jinja(template, files, fill, whitespace)
    # Importing jinja2 takes longer than reading most files, and nothing here needs it.
    if not whitespace.get("keep_trailing_newline"):
        template = shrink(template, lambda text: text.removesuffix("\n"))
    return _fill_placeholders(template, fill)


def _render_jinja(template: Value, files: Files, fill: Fill, whitespace: Mapping[str, bool]) -> Value:
    from promptlint.values.jinja.render import Renderer

    def load(name: str, near: str) -> Str | None:
        path = files.find(name, near)
        try:
            return file_text(files, path) if path else None
        except UnreadableError:
            return None

    return Renderer(load, _render_other_engine, whitespace).render(template, fill)


def _render_other_engine(template: Value, fill: Fill) -> Value:
    """Handlebars, Liquid, Django and Jinja with unknown tags: comments are dropped, and each tag is a hole."""
    return _fill_placeholders(substitute(template, _TAG, lambda match: "" if match[0].startswith("{#") else None), fill)


def _fill_placeholders(template: Value, fill: Fill) -> Value:
    return substitute(template, _VARIABLE, lambda match: fill(match[1].partition("|")[0].strip()))
