"""Takes annotations apart, and reads what `Field` and its relatives say."""

from typing import NamedTuple

import libcst as cst

from promptlint.errors import UnreadableError
from promptlint.languages.python.classes import bases_of, class_attribute, lineage
from promptlint.languages.python.frames import Class, Context, Frame, Site
from promptlint.languages.python.syntax import parse_statement
from promptlint.model import Json
from promptlint.values.export import JsonExport, Worded, to_text
from promptlint.values.types import ABSENT, Call, Literal, Seq, Str, Unknown, Value, constant, is_none, known

MAX_WRAPPINGS = 32

FIELDS = ("Field", "field")
_CONSTRAINTS = {
    "ge": "minimum",
    "le": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "pattern": "pattern",
    "regex": "pattern",
}
_LENGTHS = {"array": "Items", "object": "Properties"}
# The marks of `annotated_types`, which take their one value by position.
MARKS = {"ge": "Ge", "le": "Le", "gt": "Gt", "lt": "Lt", "min_length": "MinLen", "max_length": "MaxLen"}
_CONSTRAINED = {"conint": "int", "confloat": "float", "constr": "str"}
_QUALIFIERS = ("Required", "NotRequired", "ReadOnly", "Final", "ClassVar", "InitVar", "SkipValidation")


class Annotation(NamedTuple):
    core: Value
    """The type, less `Annotated`, quotes, `NewType` and qualifiers."""
    marks: tuple[Value, ...]
    qualifiers: frozenset[str]

    @property
    def name(self) -> str:
        return name_of(self.core)


def name_of(value: Value) -> str:
    """The last name of something from outside the project, or of the call to it."""
    if isinstance(value, Call):
        value = value.callee()
    return value.dotted.rpartition(".")[2] if isinstance(value, Unknown) else ""


def arguments_of(value: Value) -> list[Value]:
    """What stands in the brackets."""
    index = value.index() if isinstance(value, Unknown) and value.index else None
    return [item.value for item in index.items] if isinstance(index, Seq) else [index] if index else []


def flattened(value: Value, name: str) -> list[Value]:
    """The members of a union of unions or a literal of literals, each once."""
    members, seen, pending = [], set(), [value]
    while pending:
        if (value := pending.pop()) not in seen:
            seen.add(value)
            if name_of(value) == name:
                pending += reversed(arguments_of(value))
            else:
                members.append(value)
    return members


def take_apart(annotation: Value, context: Context) -> Annotation:
    marks: list[Value] = []
    qualifiers = set()
    for _ in range(MAX_WRAPPINGS):
        annotation = known(annotation)
        name, given = name_of(annotation), arguments_of(annotation)
        if isinstance(annotation, Str):
            annotation = _unquoted(annotation, context)
        elif name == "Annotated" and given:
            annotation, marks = given[0], given[1:] + marks
        elif name in _QUALIFIERS:
            qualifiers.add(name)
            annotation = given[0] if given else ABSENT
        elif isinstance(annotation, Call) and name in ("NewType", "TypeAliasType"):
            annotation = annotation.argument(1)
        elif isinstance(annotation, Call) and name in _CONSTRAINED:
            annotation, marks = Unknown(annotation.location, _CONSTRAINED[name]), [annotation, *marks]
        elif isinstance(annotation, Call) and name == "conlist":
            marks = [annotation, *marks]
            annotation = Unknown(
                annotation.location, "list", index=annotation.arguments[0].value if annotation.arguments else None
            )
        else:
            break
    return Annotation(annotation, tuple(marks), frozenset(qualifiers))


def _unquoted(annotation: Str, context: Context) -> Value:
    """A quoted annotation, evaluated where it is written."""
    part, text = next(iter(annotation.parts), None), constant(annotation)
    if not (text and isinstance(part, Literal)):
        return ABSENT
    if not isinstance(part.location, Site):
        return Unknown(part.location)
    try:
        node = parse_statement(f"({text})", part.location.statement.outline).node
    except UnreadableError:
        node = None
    if not isinstance(node, cst.Expr):
        return Unknown(part.location)
    return Frame(context, part.location.statement, part.origin, inside=part.location).evaluate(node.value)


def is_ellipsis(value: Value) -> bool:
    return isinstance(value, Unknown) and value.dotted == "builtins.Ellipsis"


def outside_bases(of: Class) -> list[str]:
    """The last names of the classes from outside the project that it derives from."""
    bases = [base for ancestor in lineage(of) for base in bases_of(ancestor)]
    return [name_of(base) or "?" for base in bases if not isinstance(base, Class)]


def enum_members(of: Class) -> dict[str, Json]:
    """A member whose value is not known has `ABSENT`."""
    members: dict[str, Json] = {}
    counts_up, last = "StrEnum" not in outside_bases(of), 0
    for name in (name for child in of.statement.children if not child.keyword for name in child.written):
        value = ABSENT if name.startswith("_") else class_attribute(of, name, of)
        if isinstance(value, Call) and value.name == "auto":
            members[name] = last + 1 if counts_up else name.lower()
        elif value is not ABSENT:
            members[name] = JsonExport().convert(value)
        last = members[name] if isinstance(members.get(name), int) else last
    return members


class ValueExport(JsonExport):
    """For defaults and the members of a `Literal`, which may be an enum's automatic values."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context

    def convert_other(self, value: Value, path: str) -> Json:
        if isinstance(value, Call) and value.name == "auto" and isinstance(value.location, Site):
            statement = value.location.statement
            members = enum_members(Class(statement.scope, self._context))
            return next((members[name] for name in statement.written if name in members), ABSENT)
        return super().convert_other(value, path)


def setting(calls: list[Call], *keywords: str) -> Value:
    """What the last of these `Field`s to give one of the keywords gives."""
    return next((value for call in reversed(calls) if not is_none(value := call.argument(*keywords))), ABSENT)


def constraints(calls: list[Call], kind: Json, export: JsonExport) -> dict[str, Json]:
    """`kind` is the type that they apply to, on which the names of the lengths depend."""
    origin = _LENGTHS.get(str(kind), "Length")
    keys = _CONSTRAINTS | {"min_length": f"min{origin}", "max_length": f"max{origin}"}
    found = {}
    for call in calls:
        for keyword, key in (keys | {"min_items": "minItems", "max_items": "maxItems"}).items():
            value = call.argument(0 if call.name == MARKS.get(keyword) else keyword)
            if not is_none(value) and (exported := export.convert(value)) is not ABSENT:
                found[key] = exported
    return found


def worded(value: Value) -> Worded | None:
    return None if is_none(value) else Worded(to_text(value))
