"""An expression that puts a text together, as one row of characters and values that can be cut and added to.

`f"Time: {now}\\n" + RULES` is the row `Time: ◻⏎◻`, in which each ◻ is a value.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from promptlint.languages.python.edits.draft import Draft
from promptlint.languages.python.edits.tree import Range, Tree, called_name, loads
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.quoted import PythonString
from promptlint.languages.splice import NotEditableError, Splice, spliced
from promptlint.model import HOLE, Hole, Piece, Span
from promptlint.model.stretch import Stretch

# How much of the text on either side of a stretch is compared, to tell it from its like.
CONTEXT = 30

_LITERAL = re.compile(r'[A-Za-z]{0,2}"~*"')
PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\w+)([!:][^{}]*)?\}")
_FIELD_SYNTAX = re.compile(r"""'[^']*'|"[^"]*"|!=|[][(){}!:]""")
_PROMPT_DECORATORS = from_all_frameworks(lambda framework: framework.prompt_decorators)
_JOINT = re.compile(r"[\s+\\]*")


class Field(NamedTuple):
    """A value in the text."""

    code: str
    suffix: str = ""
    """Its conversion and format, such as `:%H:%M`."""
    is_string: bool = False
    is_placeholder: bool = False
    """It is a name in a template, which is filled elsewhere."""


Segment = str | Field


class _Operand(NamedTuple):
    range: Range
    literal: PythonString | None


class Atom(NamedTuple):
    segment: Segment
    operand: int
    within: Range
    """In the value of the operand's literal."""


class Composition:
    def __init__(self, draft: Draft, node: ast.expr, *, is_template: bool = False) -> None:
        """`node` is any of its operands. With `is_template`, `{name}` in a plain string is a value too."""
        tree = draft.tree
        while _is_sum(parent := tree.parents[node]) and isinstance(parent, ast.BinOp):
            node = parent
        self.draft, self.node = draft, node
        self.is_template = is_template
        self._operands = list(_operands(tree, node))
        self._lay_out([atom for index, operand in enumerate(self._operands) for atom in self._atoms_of(index, operand)])

    def _lay_out(self, atoms: list[Atom]) -> None:
        self._atoms = atoms
        self._row = "".join([atom.segment if isinstance(atom.segment, str) else HOLE for atom in self._atoms])
        self._cut: set[int] = set()
        self._added: list[Segment] = []
        self._keeps_words = False
        """Words are left of the text, so a field that is left alone is a string and needs no formatting."""

    def find(self, stretch: Stretch) -> tuple[range, list[Segment]] | None:
        """Where the stretch stands in the row, and its words as they are sent, with the fields for all the rest."""
        before, inside, after = (self._runs(part) for part in (stretch.before, stretch.parts, stretch.after))
        opening = _pattern(before[-1][-CONTEXT:]) if before and before[-1] else "" if before else r"\A\s*?"
        closing = _pattern(after[0][:CONTEXT]) if after and after[0] else "" if after else r"\s*\Z"
        body = "".join(f"({HOLE}+?)" if run is None else _pattern(run) for run in inside)
        found = re.search(f"{opening}(?P<all>{body}){closing}", self._row) if inside else None
        if found is None or (found["all"].strip() == self._row.strip() and not self._is_one_part):
            return None
        rest = (*stretch.before, *stretch.after)
        self._keeps_words = any(isinstance(part, Piece) and part.text.strip() for part in rest)
        groups = iter(range(2, len(found.groups()) + 2))
        segments: list[Segment] = []
        for run in inside:
            segments += (
                [atom.segment for atom in self._atoms[slice(*found.span(next(groups)))]] if run is None else [run]
            )
        return range(*found.span("all")), segments

    def cut(self, found: range) -> None:
        self._cut.update(found)

    def append_paragraphs(self, paragraphs: Sequence[Sequence[Segment]]) -> None:
        """They get the margin of the other lines, and the white space that ends the text still ends it."""
        end = len(self._row.rstrip())
        margin = min(re.findall(r"\n([ \t]*)\S", self._row), key=len, default="")
        for segment in (segment for paragraph in paragraphs for segment in ("\n\n", *paragraph)):
            self._added.append(re.sub(r"\n(?!\n)", f"\n{margin}", segment) if isinstance(segment, str) else segment)
        self._added.append(self._row[end:])
        self.cut(range(end, len(self._row)))

    def goes_on_after(self, found: range) -> bool:
        return bool(self._row[found.stop :].strip())

    def uses(self, name: str) -> bool:
        """Whether a placeholder of that name is left."""
        return any(field.is_placeholder and field.code == name for field in self.fields_left)

    @property
    def fields_left(self) -> list[Field]:
        return [atom.segment for _, atom in self._kept() if isinstance(atom.segment, Field)]

    @property
    def fields_cut(self) -> list[Field]:
        return [
            segment for position in sorted(self._cut) if isinstance(segment := self._atoms[position].segment, Field)
        ]

    def write(self, *, is_no_longer_formatted: bool = False) -> None:
        """Makes the cuts and additions in the draft."""
        emptied = {atom.operand for atom in self._atoms} - {atom.operand for _, atom in self._kept()}
        left = [index for index in range(len(self._operands)) if index not in emptied]
        if not self._is_one_part and not left:
            raise NotEditableError
        if self._is_one_part and not "".join(self._row[position] for position, _ in self._kept()).strip():
            self._detach()
            return
        for is_emptied, run in groupby(range(len(self._operands)), emptied.__contains__):
            if is_emptied:
                self._remove_operands(list(run))
        for index in left:
            self._rewrite(
                index, self._added if index == left[-1] else [], is_no_longer_formatted, is_alone=len(left) == 1
            )

    @property
    def _is_one_part(self) -> bool:
        """Whether it is one of the parts that a list or several statements gather, and so can go altogether."""
        parent = self.draft.tree.parents[self.node]
        if isinstance(parent, ast.List):
            return len(parent.elts) > 1
        is_appended = isinstance(parent, ast.Call) and called_name(parent) == "append"
        is_added = isinstance(parent, ast.AugAssign) or self._next_addition is not None
        return is_appended or is_added or self._prompt_function is not None

    @property
    def _prompt_function(self) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        """The function, if all that it does is to return this to an agent that gathers its prompt from several."""
        tree = self.draft.tree
        function = tree.parents[tree.parents[self.node]] if isinstance(tree.parents[self.node], ast.Return) else None
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) or loads(tree.module, function.name):
            return None
        marks = [getattr(getattr(mark, "func", mark), "attr", "") for mark in function.decorator_list]
        is_alone = len(function.body) == 1 + bool(ast.get_docstring(function))
        return function if is_alone and len(marks) == 1 and marks[0] in _PROMPT_DECORATORS else None

    @property
    def _next_addition(self) -> ast.AugAssign | None:
        """The `text += …` that directly follows, if this is the value of `text = …`."""
        tree, parent = self.draft.tree, self.draft.tree.parents[self.node]
        if not isinstance(parent, ast.Assign):
            return None
        siblings = tree.siblings(parent)
        following = next(iter(siblings[siblings.index(parent) + 1 :]), None)
        is_added = isinstance(following, ast.AugAssign) and tree.written(following.target) == tree.written(
            parent.targets[0]
        )
        return following if is_added and isinstance(following, ast.AugAssign) else None

    def _detach(self) -> None:
        draft, parent = self.draft, self.draft.tree.parents[self.node]
        if isinstance(parent, ast.List):
            draft.remove_item(parent, self.node)
            return
        if function := self._prompt_function:
            draft.remove_function(function)
            return
        if following := self._next_addition:
            plus = draft.tree.code.index("+=", draft.tree.range(following.target).end)
            draft.replace(plus, plus + 1)
        draft.remove_statement(draft.tree.statement_of(self.node))

    def _kept(self) -> Iterator[tuple[int, Atom]]:
        return ((position, atom) for position, atom in enumerate(self._atoms) if position not in self._cut)

    def _runs(self, parts: Sequence[Piece | Hole]) -> list[str | None]:
        """The words that are written here, with None for each run of values and of words from elsewhere."""
        runs: list[str | None] = []
        for index, part in enumerate(parts):
            if isinstance(part, Piece) and self._holds(part.span):
                earlier = runs.pop() if runs and runs[-1] else None
                runs.append((earlier or "") + part.text)
            elif isinstance(part, Piece) and not part.text.strip() and index in (0, len(parts) - 1):
                continue
            elif not runs or runs[-1] is not None:
                runs.append(None)
        return runs

    def _holds(self, literal: Span) -> bool:
        source = self.draft.tree.source
        return any(source.span(*operand.range) == literal for operand in self._operands if operand.literal)

    def _atoms_of(self, index: int, operand: _Operand) -> Iterator[Atom]:
        if operand.literal is None:
            yield Atom(Field(self.draft.tree.text[slice(*operand.range)], is_string=True), index, Range(0, 0))
            return
        value, done = operand.literal.value, 0
        is_formatted = "f" in operand.literal.prefix
        special = _fields(value) if is_formatted else placeholders(value) if self.is_template else ()
        for segment, within in (*special, ("", Range(len(value), len(value)))):
            yield from (Atom(value[at], index, Range(at, at + 1)) for at in range(done, within.start))
            if segment:
                yield Atom(segment, index, within)
            done = within.end

    def _remove_operands(self, run: list[int]) -> None:
        first, last = self._operands[run[0]].range, self._operands[run[-1]].range
        if run[0]:
            joint = Range(self._operands[run[0] - 1].range.end, first.start)
            gone = Range(joint.start, last.end)
        else:
            joint = Range(last.end, self._operands[run[-1] + 1].range.start)
            gone = Range(first.start, joint.end)
        text = self.draft.tree.text
        if not _JOINT.fullmatch(text, *joint):
            raise NotEditableError
        # What is left on either side may need the plus that stood between them.
        is_inner = run[0] and run[-1] + 1 < len(self._operands)
        needs_plus = (
            is_inner
            and "+" in text[slice(*joint)]
            and "+" not in text[last.end : self._operands[run[-1] + 1].range.start]
        )
        self.draft.replace(*gone, " +" if needs_plus else "")

    def _rewrite(self, index: int, added: list[Segment], is_no_longer_formatted: bool, *, is_alone: bool) -> None:
        place, literal = self._operands[index]
        if literal is None:
            if added:
                self.draft.replace(place.end, place.end, f" + {render_text(added, self.draft.quote)}")
            return
        kept = [atom for _, atom in self._kept() if atom.operand == index]
        gone = [self._atoms[position].within for position in self._cut if self._atoms[position].operand == index]
        if not (gone or added):
            return
        segments = [*(atom.segment for atom in kept), *added]
        fields = [segment for segment in segments if isinstance(segment, Field)]
        if (
            is_alone
            and self._keeps_words
            and segments == fields[:1]
            and not fields[0].suffix
            and not fields[0].is_placeholder
        ):
            self.draft.replace(*place, fields[0].code)
            return
        was_formatted = "f" in literal.prefix
        is_formatted = any(not field.is_placeholder for field in fields)
        doubles_braces = is_formatted or (self.is_template and not was_formatted and not is_no_longer_formatted)
        splices = [Splice(*within) for within in gone]
        for atom in kept:
            if isinstance(atom.segment, str) and atom.segment in "{}":
                splices.append(Splice(*atom.within, atom.segment * 2 if doubles_braces else atom.segment))
        written = spliced(
            literal.written,
            [
                Splice(start - place.start, end - place.start, text)
                for start, end, text in literal.write(sorted(splices))
            ],
        )
        if added:
            written = _with_ending(written, literal, added, doubles_braces)
        opening = len(literal.prefix)
        prefix = re.sub("[fFuU]", "", written[:opening]) + ("f" if is_formatted else "")
        self.draft.replace(*place, written if is_formatted == was_formatted else prefix + written[opening:])


def render_text(segments: Sequence[Segment], quote: str) -> str:
    """As one string literal. A long text of several lines gets triple quotes."""
    fields = [segment for segment in segments if isinstance(segment, Field)]
    if list(segments) == fields[:1] and fields[0].is_string:
        return fields[0].code
    words = "".join([segment for segment in segments if isinstance(segment, str)])
    quote = '"""' if len(words) > 80 and "\n" in words.strip() else quote
    prefix = "f" if any(not field.is_placeholder for field in fields) else ""
    empty = PythonString(prefix + quote * 2, 0)
    return _with_ending(empty.written, empty, segments, doubles_braces=bool(fields))


def trimmed(segments: Sequence[Segment]) -> list[Segment]:
    """Without white space at either end."""
    result = list(segments)
    for index, strip in ((0, str.lstrip), (-1, str.rstrip)):
        if isinstance(edge := result[index], str):
            result[index] = strip(edge)
    return [segment for segment in result if segment]


def _with_ending(written: str, literal: PythonString, segments: Sequence[Segment], doubles_braces: bool) -> str:
    """The written literal with the segments before its closing quotes."""
    quote, ending = literal.quote, ""
    for segment in segments:
        if isinstance(segment, Field):
            ending += "{" + _code_within(segment.code, quote) + segment.suffix + "}"
        else:
            ending += literal.escaped(re.sub(r"[{}]", r"\g<0>\g<0>", segment) if doubles_braces else segment)
    if len(quote) == 3 and ending.endswith(quote[0]):
        ending = f"{ending[:-1]}\\{ending[-1]}"
    return written.removesuffix(quote) + ending + quote


def _code_within(code: str, quote: str) -> str:
    """Before Python 3.12, a field cannot hold its string's own quotes, a backslash or a line break."""
    if "\n" in code:
        code = ast.unparse(ast.parse(f"({code})", mode="eval"))
    other = "'" if quote[0] == '"' else '"'
    if quote in code and other not in code:
        code = code.replace(quote[0], other)
    if quote in code or "\\" in code or "#" in code:
        raise NotEditableError("the value's expression cannot stand in an f-string")
    return code


def _is_sum(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)


def _operands(tree: Tree, node: ast.expr) -> Iterator[_Operand]:
    if isinstance(node, ast.BinOp) and _is_sum(node):
        yield from _operands(tree, node.left)
        yield from _operands(tree, node.right)
    elif isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        start, end = tree.range(node)
        if _LITERAL.sub("", tree.code[start:end]).strip():
            raise NotEditableError("its f-string holds its own kind of quotes")
        for found in _LITERAL.finditer(tree.code, start, end):
            yield _Operand(Range(*found.span()), PythonString(tree.text[slice(*found.span())], found.start()))
    else:
        yield _Operand(tree.range_with_parentheses(node), None)


def _pattern(words: str) -> str:
    """A line may have a margin in the source that is gone when it is sent."""
    return r"\n[ \t]*?".join(map(re.escape, words.split("\n")))


def placeholders(value: str) -> Iterator[tuple[Segment, Range]]:
    for found in PLACEHOLDER.finditer(value):
        yield Field(found[1], found[2] or "", is_placeholder=True) if found[1] else found[0][0], Range(*found.span())


def _fields(value: str) -> Iterator[tuple[Segment, Range]]:
    """An f-string's fields, and its doubled braces."""
    position = 0
    while found := re.compile(r"\{\{|\}\}|\{").search(value, position):
        if len(found[0]) == 2:
            position = found.end()
            yield found[0][0], Range(*found.span())
            continue
        depth, code_end = 0, len(value)
        for token in _FIELD_SYNTAX.finditer(value, found.end()):
            if not depth and token[0] in ("!", ":", "}"):
                code_end = token.start()
                break
            depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        closing = re.compile(r"((?:[^{}]|\{[^{}]*\})*)\}").match(value, code_end)
        if closing is None:
            raise NotEditableError
        position = closing.end()
        yield Field(value[found.end() : code_end], closing[1]), Range(found.start(), position)
