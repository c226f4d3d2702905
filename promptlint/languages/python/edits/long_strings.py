"""Writes text of several lines so that it stays at the indentation of the code around it."""

import ast
import re
import textwrap

from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.imports import add_imports, import_of
from promptlint.languages.python.edits.tree import Tree, called_name
from promptlint.languages.python.quoted import PythonString
from promptlint.languages.splice import NotEditableError, Splice, margin_at
from promptlint.model import Span

WIDTH = 88
MAX_KEPT_LINE = 110
# Past this, a column of literals is harder to keep up than the triple quotes were.
MAX_JOINED_LINES = 16

_STAYS = "its text would have to move to column 0"


def moves_to_column_zero(old: PythonString, new: PythonString) -> bool:
    """Whether a string whose lines were all indented would now have one that is not."""
    before, after = ([line for line in string.written.split("\n")[1:] if line.strip()] for string in (old, new))
    has_text = any(line.strip() != old.quote for line in before)
    return has_text and all(line[0] in " \t" for line in before) and any(line[0] not in " \t" for line in after)


def indented_anyway(tree: Tree, span: Span, old: PythonString, new: PythonString) -> list[Splice]:
    """Puts an expression with the value of `new`, and the indentation of `old`, in the place of `old`."""
    node = tree.expression_at(span)
    parent = tree.parents[node]
    if isinstance(parent, ast.Expr):
        raise NotEditableError(_STAYS)
    start, end = tree.range(node)
    if "f" in new.prefix:
        # `dedent` would see the values too, and find no margin if one of them has several lines.
        is_bracketed = tree.range_with_parentheses(node) != (start, end)
        margin = margin_at(tree.text, start)
        literals = _literal_per_line(new)
        return [Splice(start, end, f"\n{margin}".join(literals) if is_bracketed else _column(literals, margin))]
    if isinstance(parent, ast.Call) and called_name(parent) == "dedent":
        return [Splice(start, end, _with_margin(old, new))]
    stripping = ""
    if new.value == new.value.strip() and old.written.rpartition("\n")[2].strip() == old.quote:
        # The closing quotes keep the line that they had to themselves.
        opening = new.written[: len(new.prefix + new.quote)]
        new, stripping = PythonString(f"{opening}\n{_body(new)}\n{new.quote}", 0), ".strip()"
    draft, call = Draft(tree), f"dedent({_with_margin(old, new)}){stripping}"
    if import_of(tree, "textwrap") and not import_of(tree, "dedent"):
        return [Splice(start, end, f"textwrap.{call}")]
    add_imports(draft, [("textwrap", "dedent")], node)
    return [*draft.finished(), Splice(start, end, call)]


def with_text_argument(tree: Tree, maker: Span, keyword: str, text: str) -> list[Splice]:
    """Gives a call, or a decorator that may be bare, one more keyword argument."""
    start, end = tree.source.offsets(maker)
    code = tree.code[start:end]
    start, end = end - len(code.lstrip("@ ")), start + len(code.rstrip())
    node = tree.expression_at(tree.source.span(start, end))
    draft = Draft(tree)
    margin = margin_at(tree.text, start)
    step = "\t" if "\n\t" in tree.code else "    "
    inner, short = margin + step, f"{keyword}={draft.render(text)}"
    if len(inner + short) < WIDTH and "\n" not in text:
        argument = short
    else:
        argument = f"{keyword}={_column([draft.render(part) for part in _wrapped(text, inner + step)], inner, step)}"
    if not isinstance(node, ast.Call):
        items, opening = [], "("
    elif any(given.arg in (None, keyword) for given in node.keywords):
        raise NotEditableError("its call may already be given a description")
    else:
        brackets = tree.brackets(node)
        if brackets.items and all(tree.starts_line(item.start) for item in brackets.items):
            draft.add_items(node, [argument])
            return draft.finished()
        if tree.text[slice(*brackets.inside)].count("\n"):
            raise NotEditableError
        items, opening = [tree.text[slice(*item)] for item in brackets.items], ""
        start = brackets.inside.start
    start = end if opening else start
    items.append(argument)
    on_one_line = f"{opening}{', '.join(items)})"
    if "\n" not in on_one_line and tree.source.position(start)[1] + len(on_one_line) <= WIDTH:
        return [Splice(start, end, on_one_line)]
    return [Splice(start, end, opening + "".join(f"\n{inner}{item}," for item in items) + f"\n{margin})")]


def _with_margin(old: PythonString, new: PythonString) -> str:
    """The literal that `dedent` turns into `new`."""
    *written, closing = old.written.split("\n")[1:]
    margins = [margin_at(line, len(line)) for line in (*written, closing) if line.strip() not in ("", old.quote)]
    margin = min(margins, key=len)
    first, *lines = _body(new).split("\n")
    # Words right after the quotes have no margin, and then `dedent` finds none in common.
    opening = f"\\\n{margin}{first}" if first else ""
    body = opening + "".join(f"\n{margin}{line}" if line else "\n" for line in lines)
    if body.endswith("\n"):
        body += margin_at(closing, len(closing))
    literal = new.written[: len(new.prefix + new.quote)] + body + new.quote
    if textwrap.dedent(PythonString(literal, 0).value) != new.value:
        raise NotEditableError(_STAYS)
    return literal


def _literal_per_line(string: PythonString) -> list[str]:
    *lines, last = _body(string).split("\n")
    if len(lines) > MAX_JOINED_LINES or string.is_raw:
        raise NotEditableError(f"{_STAYS}, since `dedent` cannot be trusted with an f-string")
    quote = "'" if '"' in _body(string) else '"'
    if any(quote in line or line.endswith("\\") or line.count("{") != line.count("}") for line in (*lines, last)):
        raise NotEditableError(_STAYS)
    parts: list[str] = []
    for part in filter(None, [*(line + "\\n" for line in lines), last]):
        # A blank line joins the one before it, and an opening one joins the next.
        is_joined = parts and (part == "\\n" or not parts[-1].replace("\\n", ""))
        parts.append(parts.pop() + part if is_joined else part)
    return [f"{'f' if re.search('[{}]', part) else ''}{quote}{part}{quote}" for part in parts]


def _wrapped(text: str, margin: str) -> list[str]:
    """Parts that add up to the text, each to be a literal on a line of its own."""
    room = max(WIDTH - len(margin.expandtabs(4)) - len('"\\n\\n"'), 40)
    parts = []
    for line in re.findall(r"\n*[^\n]+\n*", text):
        part = ""
        # The author's own lines stay whole, since breaking each again would leave a ragged edge.
        is_kept = "\n" in text.strip() and len(line) <= MAX_KEPT_LINE
        for word in [line] if is_kept else re.findall(r"\s*\S+\s*", line) or [line]:
            if part and len(part + word.rstrip()) > room:
                parts.append(part)
                part = ""
            part += word
        parts.append(part)
    return parts


def _column(literals: list[str], margin: str, step: str = "") -> str:
    step = step or ("\t" if "\t" in margin else "    ")
    return "(" + "".join(f"\n{margin}{step}{literal}" for literal in literals) + f"\n{margin})"


def _body(string: PythonString) -> str:
    return string.written[len(string.prefix + string.quote) : -len(string.quote)]
