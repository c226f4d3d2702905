"""The statement index: where each statement is and which names it may write, without parsing any.

Strings and comments are blanked out, after which brackets and indentation alone delimit statements.
A block is only split when someone looks inside it. The index only chooses what libcst is shown.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, MutableMapping
from functools import cache, cached_property, lru_cache, wraps
from operator import itemgetter
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from promptlint.project.source import Source

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

MUTATORS = ("append", "extend", "insert", "update", "setdefault", "add", "pop", "remove", "clear", "sort")

# Each alternative starts with a fixed character, which lets the search skip ahead. A group marks a string left open.
_STRING_OR_COMMENT = re.compile(
    r"""(\#[^\n]*|\\\n"""
    r'''|"(?:""(?:[^"\\]++|\\.|"(?!""))*+"""|(?!"")(?:[^"\\\n]++|\\.)*+"|(.*))'''
    r"""|'(?:''(?:[^'\\]++|\\.|'(?!''))*+'''|(?!'')(?:[^'\\\n]++|\\.)*+'|(.*)))""",
    re.S,
)
_ROUND_BRACKETS = ("[(", "{(", "])", "})", "\f ")
_KEYWORD = re.compile(
    r"@|(?:async\s+)?(def|class|if|elif|else|for|while|try|except|finally|with|match|case"
    r"|return|raise|continue|break|import|from|del|global|nonlocal)\b"
)
_COMPOUND = frozenset({"def", "class", "if", "elif", "else", "for", "while", "try", "except", "finally", "with"})
_CLAUSES = _COMPOUND | {"match", "case"}
_SCOPES = ("def", "class", "module")
_CONTINUING = frozenset({"elif", "else", "except", "finally"})
_FIRST_CODE = re.compile(r"\S")
_BETWEEN_SEMICOLONS = re.compile(r"[^\s;](?:[^;]*[^\s;])?")
_COLON_OR_END = re.compile(r":(?!=)|\n")
_DEFINED_NAME = re.compile(r"(?:def|class)\s+(\w+)")
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)")
_NAME = re.compile(r"[^\W\d][\w.]*")
_WORD = re.compile(r"\w+")
_MUTATION = re.compile(rf"([\w.]+?)`*\.(?:{'|'.join(MUTATORS)})`")
# A lambda's own commas are passed over.
_SIGNATURE_MARK = re.compile(r"[(),=]|lambda\b(?<!\wlambda)[^:()]*:")
_PARAMETER = re.compile(r"\s*(\*{0,2})\s*(\w*)\s*(:?)")
_FROM = re.compile(r"from\s*(\.*)\s*([\w.]*?)\s*\bimport\b")
_IMPORTED = re.compile(r"([\w.]+)(?:\s+as\s+(\w+))?")


class IndexedParameter(NamedTuple):
    offset: int
    is_annotated: bool
    default: str
    """As blanked code. Empty if there is no default."""
    stars: str
    is_keyword_only: bool


class Imports(NamedTuple):
    level: int
    module: str | None
    """None for a plain `import`."""
    names: dict[str, str]
    """What is imported, by local name: `import numpy as np` gives `{"np": "numpy"}`."""


class Outline:
    def __init__(self, source: Source, text: str | None = None) -> None:
        """`text` replaces the source's text when that has f-strings which the blanking would misread."""
        self.source = source
        self.parsed_statements: MutableMapping[str, Any] = {}
        """Syntax trees by their text. A project's outlines share one mapping."""
        self.code, are_strings_closed = _blanked(text or source.text)
        """As long as the source. A string is `"~~~"`, a comment is spaces, and every bracket is round."""
        self.is_sound = are_strings_closed and self.depth(0, len(self.code)) == 0
        """False if a string or bracket is left open, so that statements cannot be told apart."""
        self.module = Statement(self, None, 0, 0, len(self.code), "module")

    @cached_property
    def star_imports(self) -> list["Statement"]:
        return list(filter(None, (self.statement_at(match.start()) for match in re.finditer(r"import \*", self.code))))

    @cached_property
    def rebound_globals(self) -> set[str]:
        return {name.strip() for names in re.findall(r"global ([\w, ]+)", self.code) for name in names.split(",")}

    def depth(self, start: int, end: int) -> int:
        return self.code.count("(", start, end) - self.code.count(")", start, end)

    def statement_at(self, offset: int) -> "Statement | None":
        statement = self.module
        while statement is self.module or offset >= statement.header_end:
            child = statement.child_at(offset)
            if child is None:
                return None
            statement = child
        return statement

    def mentions(self, name: str, start: int, end: int) -> Iterator[int]:
        """Offsets of the name as a whole word in code."""
        while (start := self.find(name, start, end)) >= 0:
            yield start
            start += len(name)

    def find(self, name: str, start: int, end: int) -> int:
        """The first of its `mentions`, or -1."""
        code, length = self.code, len(name)
        while length and (start := code.find(name, start, end)) >= 0:
            before, after = code[start - 1 : start], code[start + length : start + length + 1]
            if not (after.isalnum() or after == "_" or before.isalnum() or before == "_"):
                return start
            start += length
        return -1


class Statement:
    """A simple statement, a decorator, or one clause of a compound statement with its block."""

    def __init__(self, outline: Outline, parent: "Statement | None", index: int, start: int, end: int, keyword: str):
        self.outline = outline
        self.parent = parent
        self.index = index
        self.start = start
        self.end = end
        self.keyword = keyword
        self.scope: Statement = self if parent is None else parent if parent.keyword in _SCOPES else parent.scope
        """The function, class or module that it stands in."""
        self.parsed: Any = None
        """What the parser made of it, once that was needed."""
        self.changers: dict[str, list[Statement]] = {}
        """By name, the answers of `changers.changers`, which is asked too often to afford `per_statement`."""
        self.answers: dict[Hashable, Any] = {}
        self._writers: dict[str, list[Statement]] = {}
        self._naming: dict[str, list[Statement]] = {}

    @cached_property
    def header_end(self) -> int:
        """Just past the colon of a clause; the end of any other statement."""
        if self.parent is None:
            return 0
        if self.keyword not in _CLAUSES:
            return self.end
        return _header_end(self.outline, self.start, self.end) or self.end

    @cached_property
    def code(self) -> str:
        return self.outline.code[self.start : self.header_end]

    @cached_property
    def text(self) -> str:
        return self.outline.source.text[self.start : self.header_end]

    @cached_property
    def name(self) -> str:
        """The name of a function or class; empty for any other statement."""
        match = self.keyword in ("def", "class") and _DEFINED_NAME.search(self.outline.code, self.start, self.end)
        return match[1] if match else ""

    @property
    def siblings(self) -> list["Statement"]:
        return self.parent.children if self.parent else [self]

    @property
    def is_bare_string(self) -> bool:
        return not self.code.lstrip("rRuU").strip('"~')

    @cached_property
    def decorators(self) -> list["Statement"]:
        first = self.index
        while first and self.siblings[first - 1].keyword == "@":
            first -= 1
        return self.siblings[first : self.index]

    @property
    def decorated(self) -> "Statement":
        return next((sibling for sibling in self.siblings[self.index :] if sibling.keyword != "@"), self)

    @cached_property
    def clauses(self) -> list["Statement"]:
        """The whole `if`/`elif`/`else` or `try`/`except` that it belongs to."""
        siblings, first, last = self.siblings, self.index, self.index
        while first and siblings[first].keyword in _CONTINUING:
            first -= 1
        while last + 1 < len(siblings) and siblings[last + 1].keyword in _CONTINUING:
            last += 1
        return siblings[first : last + 1]

    def ancestors(self) -> tuple["Statement", ...]:
        return self._ancestors

    @cached_property
    def _ancestors(self) -> tuple["Statement", ...]:
        return (self.parent, *self.parent._ancestors) if self.parent else ()

    def descendants(self) -> Iterator["Statement"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    @cached_property
    def children(self) -> list["Statement"]:
        outline, children = self.outline, list[Statement]()
        for start, end in _split(outline, self.header_end, self.end):
            keyword, code = _keyword(outline, start, end), outline.code[start:end]
            if keyword in _CLAUSES or ";" not in code:
                children.append(Statement(outline, self, len(children), start, start + len(code.rstrip()), keyword))
                continue
            for piece in _BETWEEN_SEMICOLONS.finditer(outline.code, start, end):
                keyword = _keyword(outline, piece.start(), end)
                children.append(Statement(outline, self, len(children), *piece.span(), keyword))
        return children

    @cached_property
    def _child_starts(self) -> list[int]:
        return [child.start for child in self.children]

    def child_at(self, offset: int) -> "Statement | None":
        index = bisect_right(self._child_starts, offset) - 1
        return self.children[index] if index >= 0 and offset < self.children[index].end else None

    def writers(self, name: str) -> list["Statement"]:
        """The children that may bind or change the name in this scope, themselves or inside their blocks."""
        if self.header_end == self.end:
            return []
        if name not in self._writers:
            self._writers[name] = [
                child
                for child in self.naming(name)
                if name in child.written or (not child.name and child.writers(name))
            ]
        return self._writers[name]

    def naming(self, name: str) -> list["Statement"]:
        """The children that may mention the name in this scope."""
        if self.keyword in ("module", "class"):
            return self._children_by_word.get(name.partition(".")[0], [])
        if name not in self._naming:
            found = self._naming[name] = []
            done = self.header_end
            while (offset := self.outline.find(name, done, self.end)) >= 0:
                child = self.child_at(offset)
                done = child.end if child else offset + 1
                found += [child] if child else []
        return self._naming[name]

    @cached_property
    def _children_by_word(self) -> dict[str, list["Statement"]]:
        """Nearly all of a module or class is the bodies of its functions, which a search would go through."""
        found = defaultdict[str, list[Statement]](list)
        for child in self.children:
            for word in (child.name,) if child.name else {*_WORD.findall(self.outline.code, child.start, child.end)}:
                found[word].append(child)
        return found

    @cached_property
    def parameters(self) -> dict[str, "IndexedParameter"]:
        """A function's parameters, in order."""
        found, is_keyword_only = {}, False
        for start, default in _parameter_list(self):
            if parameter := _PARAMETER.match(self.outline.code, start):
                stars, name, colon = parameter.groups()
                if name:
                    found[name] = IndexedParameter(parameter.start(2), bool(colon), default, stars, is_keyword_only)
                is_keyword_only |= bool(stars)
        return found

    @cached_property
    def imports(self) -> "Imports":
        source = _FROM.match(self.code)
        names = {}
        for full, alias in _IMPORTED.findall(self.code, source.end() if source else len("import")):
            # `import a.b` binds `a` itself.
            names[alias or full.partition(".")[0]] = full if alias else full.partition(".")[0]
        return Imports(len(source[1]), source[2], names) if source else Imports(0, None, names)

    @cached_property
    def written(self) -> frozenset[str]:
        """The names, dotted ones too, that its own line may bind or change. It errs towards too many."""
        if self.name:
            return frozenset([self.name])
        code = self.code
        if self.keyword in ("import", "from"):
            return frozenset(self.imports.names)
        if self.keyword == "del":
            return frozenset(_NAME.findall(code))
        if self.keyword == "for":
            return frozenset(_NAME.findall(re.split(r"\bin\b", code)[0]))
        if self.keyword == "with":
            return frozenset(re.findall(r"\bas\s+(\w+)", code))
        if self.keyword:
            return frozenset()
        if code.startswith("("):
            return frozenset(_NAME.findall(code.rpartition("=")[0]))
        for _ in range(200):
            code, count = _INNERMOST_BRACKETS.subn("`", code)
            if not count:
                break
        mutation = _MUTATION.match(code)
        return frozenset([mutation[1]] if mutation else _NAME.findall(code.rpartition("=")[0]))


def per_statement(
    question: Callable[Concatenate[Statement, Arguments], Answer],
) -> Callable[Concatenate[Statement, Arguments], Answer]:
    """Keeps the answers of a function that only reads the statement's own file, for as long as the outline lives."""

    @wraps(question)
    def ask(statement: Statement, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        key = question, arguments
        if key not in statement.answers:
            statement.answers[key] = question(statement, *arguments, **keywords)
        answer: Answer = statement.answers[key]
        return answer

    return ask


def _blanked(text: str) -> tuple[str, bool]:
    """Also tells whether every string ends where it seems to."""
    parts = _STRING_OR_COMMENT.split(text)
    between, found = parts[::4], parts[1::4]
    is_open = bool(found) and parts[-3:-1] != [None, None]
    is_misread = any(_ends_inside_a_field(between[index], part) for index, part in enumerate(found) if "{" in part)
    del parts[2::4], parts[2::3]
    parts[1::2] = map(_blank, map(itemgetter(0), found), map(len, found))
    code = "".join(parts)
    for pair in _ROUND_BRACKETS:
        code = code.replace(pair[0], pair[1])
    return code, not (is_open or is_misread)


@lru_cache(maxsize=1024)
def _blank(opening: str, length: int) -> str:
    if opening in "#\\":
        return " " * length
    return '"' + "~" * (length - 2) + '"' if length > 1 else '"'


def _ends_inside_a_field(before: str, string: str) -> bool:
    """Whether it is an f-string that seems to end at a quote which it reuses, as `f"{row["` does."""
    is_formatted = string[0] != "#" and before[-2:].lower().endswith(("f", "fr"))
    return is_formatted and "{" in string.rpartition("}")[2].replace("{{", "")


def _parameter_list(function: Statement) -> list[tuple[int, str]]:
    """Where each parameter starts, with its default."""
    code, found, depth = function.outline.code, [], 0
    start = default = function.start
    for mark in _SIGNATURE_MARK.finditer(code, function.start, function.header_end):
        if depth == 1 and mark[0] in ",)":
            found.append((start, code[default : mark.start()].strip() if default > start else ""))
        depth += (mark[0] == "(") - (mark[0] == ")")
        if depth == 1 and mark[0] in "(,":
            start = mark.end()
        elif depth == 1 and mark[0] == "=" and default <= start:
            default = mark.end()
        elif depth == 0:
            if code[mark.end() : function.header_end].lstrip()[:1] != "(":
                break
            # Those were type parameters.
            found = []
    return found


def _keyword(outline: Outline, start: int, end: int) -> str:
    match = _KEYWORD.match(outline.code, start, end)
    keyword = (match[1] or "@") if match else ""
    # These two are ordinary names unless a block follows.
    if keyword in ("match", "case") and not (
        match and outline.code[match.end() : end].lstrip()[:1] not in ":=.," and _header_end(outline, start, end)
    ):
        return ""
    return keyword


def _header_end(outline: Outline, start: int, end: int) -> int | None:
    depth = 0
    for mark in _COLON_OR_END.finditer(outline.code, start, end):
        depth += outline.depth(start, mark.start())
        start = mark.start()
        if depth == 0:
            return mark.end() if mark[0] == ":" else None
    return None


@cache
def _line_starts(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n{indent}(?=\S)")


def _split(outline: Outline, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The stretches that start at the block's own indentation, outside any bracket."""
    code = outline.code
    first = _FIRST_CODE.search(code, start, end)
    if not first:
        return
    start = counted = first.start()
    indent = code[code.rfind("\n", 0, start) + 1 : start]
    depth = 0
    if not indent.strip():
        for line in _line_starts(indent).finditer(code, start, end):
            depth += outline.depth(counted, line.end())
            counted = line.end()
            if depth <= 0:
                yield start, line.start()
                start, depth = counted, 0
    yield start, end
