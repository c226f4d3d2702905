"""Rebuilds the JSON Schema that pydantic would make of an annotation, a class or a list of parameters."""

from collections.abc import Mapping

from promptlint.languages.python.annotations import (
    FIELDS,
    Annotation,
    ValueExport,
    arguments_of,
    constraints,
    enum_members,
    flattened,
    is_ellipsis,
    name_of,
    outside_bases,
    setting,
    take_apart,
    worded,
)
from promptlint.languages.python.classes import lineage
from promptlint.languages.python.docstrings import cleaned, written_docstring
from promptlint.languages.python.frames import Class, Context
from promptlint.languages.python.framework import SchemaStyle
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.languages.python.members import Member, fields_of_model, is_injected, model_setting
from promptlint.languages.python.outline import Statement
from promptlint.languages.python.signatures import has_decorator
from promptlint.model import Json, Text
from promptlint.recognize.schema_steps import NULL, check_size, generated_title
from promptlint.schema.walk import Schema
from promptlint.text.strings import camel_case
from promptlint.values.export import JsonExport, Worded
from promptlint.values.strings import shrink
from promptlint.values.types import ABSENT, Call, Str, Unknown, Value, constant, is_none, known, truth

# About how many JSON values one annotation comes to, with its title, type and default.
_VALUES_PER_TYPE = 4

_FORMATS = {
    "datetime": "date-time",
    "AwareDatetime": "date-time",
    "date": "date",
    "time": "time",
    "timedelta": "duration",
    "UUID": "uuid",
    "UUID4": "uuid4",
    "Path": "path",
    "FilePath": "file-path",
    "DirectoryPath": "directory-path",
    "bytes": "binary",
    "EmailStr": "email",
    "IPv4Address": "ipv4",
}
_TYPES: dict[str, Schema] = {
    **{name: {"format": format_name, "type": "string"} for name, format_name in _FORMATS.items()},
    **{name: {"type": "string"} for name in ("str", "StrictStr")},
    **{name: {"type": "integer"} for name in ("int", "StrictInt")},
    **{name: {"type": "number"} for name in ("float", "StrictFloat")},
    **{name: {"type": "boolean"} for name in ("bool", "StrictBool")},
    **{name: {"format": "uri", "minLength": 1, "type": "string"} for name in ("AnyUrl", "AnyHttpUrl")},
    **{name: {} for name in ("Any", "object", "JsonValue")},
    "HttpUrl": {"format": "uri", "maxLength": 2083, "minLength": 1, "type": "string"},
    "SecretStr": {"format": "password", "type": "string", "writeOnly": True},
    "PositiveInt": {"exclusiveMinimum": 0, "type": "integer"},
    "PositiveFloat": {"exclusiveMinimum": 0, "type": "number"},
    "NonNegativeInt": {"minimum": 0, "type": "integer"},
    "NonNegativeFloat": {"minimum": 0, "type": "number"},
    "Decimal": {"anyOf": [{"type": "number"}, {"type": "string"}]},
}
_LISTS = ("list", "List", "Sequence", "MutableSequence", "Iterable", "deque", "Deque")
_SETS = ("set", "Set", "frozenset", "FrozenSet", "AbstractSet")
_DICTS = ("dict", "Dict", "Mapping", "MutableMapping", "OrderedDict", "defaultdict")
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_EXTRA_TYPES: dict[str, type | tuple[()]] = {
    **dict.fromkeys(("properties", "anyOf", "oneOf", "allOf", "$defs", "$ref"), ()),
    "description": str,
    "type": str,
    "enum": list,
    "required": list,
}
_SCHEMA_CLASSES = from_all_frameworks(lambda framework: framework.schema_classes)
_TYPE_ENUMS = from_all_frameworks(lambda framework: framework.type_enums)
_BASES_WITHOUT_FIELDS = {"BaseModel", "RootModel", "SQLModel", "TypedDict", "NamedTuple", "Generic", "ABC", "object"}


class SchemaBuilder:
    """Builds one schema. Each class is read once, however often and however deep it is used."""

    def __init__(self, style: SchemaStyle, context: Context) -> None:
        self._style = style
        self._context = context
        self._export = ValueExport(context)
        self._names: dict[Statement, str] = {}
        self._taken: set[str] = set()
        self._pending: list[Class] = []
        self._around: list[Value] = []
        self._size = 0

    @property
    def is_partial(self) -> bool:
        return self._export.is_partial

    def of_parameters(self, parameters: list[Member], documented: Mapping[str, Text], title: str = "") -> Schema:
        schema = self._object(parameters, documented, self._style)
        return self._finished(schema | ({"title": title} if title else {}))

    def of_class(self, of: Class) -> Schema:
        return self._finished(self._definition(of, is_root=True))

    def _finished(self, schema: Schema) -> Schema:
        definitions = {}
        while self._pending:
            of = self._pending.pop()
            definitions[self._names[of.statement]] = self._definition(of)
        schema = _sorted(schema | ({"$defs": _sorted(definitions)} if definitions else {}))
        for step in self._style.finish:
            schema = step(schema)
        return schema

    def _unknown(self) -> Schema:
        self._export.is_partial = True
        return {}

    def _object(self, members: list[Member], documented: Mapping[str, Text], style: SchemaStyle) -> Schema:
        schema: Schema = {"properties": {}, "type": "object"}
        for member in members:
            if member.stars == "**" and style.variadics == "open":
                schema["additionalProperties"] = self._annotated(member.annotation) or True
                continue
            if member.stars == "**" and style.variadics == "collected":
                schema["additionalProperties"] = False
            name, inner, is_required = self._property(member, documented.get(member.name), style)
            schema["properties"][name] = inner
            if is_required:
                schema.setdefault("required", []).append(name)
        return schema

    def _property(self, member: Member, documented: Text | None, style: SchemaStyle) -> tuple[str, Schema, bool]:
        """Its name, its schema and whether it is required."""
        annotation, default = member.annotation, known(member.default)
        own = [default] if isinstance(default, Call) and default.name in FIELDS else []
        if own and style.field_as_default != "read":
            member = member._replace(default=ABSENT, may_be_left_out=True)
            own = own if style.field_as_default == "optional" else []
        fields = [*_fields_in(annotation), *own]
        marks = annotation.marks if style.annotated_constraints else ()
        schema = self._annotated(annotation._replace(marks=(*marks, *own)))
        schema.pop("description", None)
        if member.stars and style.variadics != "plain":
            schema = _list_of(schema) if member.stars == "*" else _dict_of(schema)
            schema |= {"default": None} if style.variadics == "null" else {}
        name = constant(setting(fields, "validation_alias", "alias")) or member.name
        if annotation.core is ABSENT and style.untyped_as_text:
            schema |= {"title": name, "type": "string"}
        if not _is_reference(schema):
            schema.setdefault("title", generated_title(name))
        if (description := _description(member, fields, documented, style)) is not None:
            schema["description"] = description

        given = [field.argument("default", 0) for field in fields] + ([] if own else [member.default])
        default = next((value for value in reversed(given) if value is not ABSENT and not is_ellipsis(value)), ABSENT)
        if default is not ABSENT and (exported := self._export.convert(default)) is not ABSENT:
            schema["default"] = exported
        is_optional = (
            default is not ABSENT
            or setting(fields, "default_factory") is not ABSENT
            or member.may_be_left_out
            or bool(member.stars and style.variadics in ("collected", "null"))
        )
        return name, _sorted(schema), not is_optional

    def _of(self, annotation: Value) -> Schema:
        if annotation in self._around:
            # An alias that names itself.
            return self._unknown()
        self._around.append(annotation)
        self._size += _VALUES_PER_TYPE
        check_size(self._size, len(self._around))
        schema = self._annotated(take_apart(annotation, self._context))
        self._around.pop()
        return _sorted(schema)

    def _annotated(self, annotation: Annotation) -> Schema:
        schema, fields = self._plain(annotation), _fields_in(annotation)
        if calls := [mark for mark in annotation.marks if isinstance(mark, Call)]:
            ways = schema.get("anyOf", ())
            target = ways[0] if len(ways) == 2 and ways[1] == NULL else schema
            target |= constraints(calls, target.get("type"), self._export)
        for key in ("title", "examples", "deprecated"):
            if (value := setting(fields, key)) is not ABSENT and (json := self._export.convert(value)) is not ABSENT:
                schema[key] = bool(json) if key == "deprecated" else json
        description = (
            worded(setting(fields, "description")) if self._style.uses_pydantic else _annotated_text(annotation)
        )
        if description is not None:
            schema["description"] = description
        if (key := constant(setting(fields, "discriminator")) or "") and "anyOf" in schema:
            schema = self._discriminated(schema, key, annotation)
        return schema | self._extras(setting(fields, "json_schema_extra"))

    def _extras(self, value: Value) -> Schema:
        extras = {} if value is ABSENT else self._export.convert(value)
        if not isinstance(extras, dict):
            return {}
        # The steps that follow rely on the schema's structure, so what would rearrange it is left out.
        usable = {key: json for key, json in extras.items() if isinstance(json, _EXTRA_TYPES.get(key, object))}
        self._export.is_partial |= len(usable) < len(extras)
        return usable

    def _plain(self, annotation: Annotation) -> Schema:
        core, name = annotation.core, annotation.name
        if is_none(core):
            return {} if core is ABSENT else dict(NULL)
        if isinstance(core, Class):
            return self._reference(core)
        given = arguments_of(core)
        if name in ("Union", "Optional"):
            ways = [self._of(way) for way in flattened(core, name)]
            return _union([*ways, dict(NULL)] if name == "Optional" else ways)
        if name == "Literal":
            values = [self._export.convert(member) for member in flattened(core, "Literal")]
            return self._enumeration(values, may_be_constant=True)
        if name in ("tuple", "Tuple") and given and not is_ellipsis(given[-1]):
            return _tuple_of([self._of(item) for item in given])
        if name in (*_LISTS, *_SETS, "tuple", "Tuple"):
            return _list_of(self._of(given[0]) if given else {}) | ({"uniqueItems": True} if name in _SETS else {})
        if name in _DICTS:
            inner = self._of(given[1]) if len(given) > 1 else {}
            # Pydantic writes `true` for values of any type.
            return _dict_of(inner) | (
                {"additionalProperties": inner} if given and not self._style.uses_pydantic else {}
            )
        return dict(_TYPES[name]) if name in _TYPES and isinstance(core, Unknown) else self._unknown()

    def _enumeration(self, members: list[Json], may_be_constant: bool = False) -> Schema:
        values = [member for member in members if member is not ABSENT]
        if len(values) < len(members):
            self._unknown()
        self._size += len(values)
        kinds = {_JSON_TYPES.get(type(value)) for value in values}
        schema: Schema = (
            {"const": values[0]} if may_be_constant and len(members) == len(values) == 1 else {"enum": values}
        )
        return schema | ({"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {})

    def _discriminated(self, schema: Schema, key: str, annotation: Annotation) -> Schema:
        mapping = {}
        for model in flattened(annotation.core, "Union"):
            for member in fields_of_model(model) if isinstance(model, Class) else ():
                for tag in flattened(member.annotation.core, "Literal") if member.name == key else ():
                    mapping[constant(tag) or ""] = self._of(model).get("$ref", "")
        ways = schema.pop("anyOf")
        tagged = {"discriminator": {"mapping": _sorted(mapping), "propertyName": key}}
        tagged_union = tagged | {"oneOf": [way for way in ways if way != NULL]}
        return schema | ({"anyOf": [tagged_union, NULL]} if NULL in ways else tagged_union)

    def _reference(self, of: Class) -> Schema:
        is_dataclass = any(has_decorator(ancestor.statement, "dataclass") for ancestor in lineage(of))
        if not is_dataclass and set(outside_bases(of)) <= {"ABC", "Generic", "Protocol", "object"}:
            return self._unknown()
        if of.statement not in self._names:
            name = of.statement.name
            self._names[of.statement] = f"{name}{len(self._names)}" if name in self._taken else name
            self._taken.add(name)
            self._pending.append(of)
        return {"$ref": f"#/$defs/{self._names[of.statement]}"}

    def _definition(self, of: Class, is_root: bool = False) -> Schema:
        bases = outside_bases(of)
        if any(base.endswith(("Enum", "Flag")) for base in bases):
            schema = self._enumeration(list(enum_members(of).values()))
        else:
            schema = self._model(of, bases, is_root)
        docstring = written_docstring(of)
        if docstring and self._style.uses_pydantic:
            schema["description"] = worded(shrink(docstring, cleaned))
        return _sorted(schema if "NamedTuple" in bases else {"title": of.statement.name} | schema)

    def _model(self, of: Class, bases: list[str], is_root: bool) -> Schema:
        members = fields_of_model(of)
        if is_root:
            frame = of.context.at(of.statement)
            members = [member for member in members if not is_injected(member, self._style, frame)]
        if not _BASES_WITHOUT_FIELDS.issuperset(bases):
            self._unknown()
        if "RootModel" in bases:
            return self._annotated(members[0].annotation) if members else self._unknown()
        reads_strings = truth(model_setting(of, "use_attribute_docstrings")) or (
            self._style.attribute_docstrings and "BaseModel" not in bases
        )
        if not reads_strings:
            members = [member._replace(docstring=ABSENT) for member in members]
        if name_of(model_setting(of, "alias_generator")) == "to_camel":
            members = [member._replace(name=camel_case(member.name)) for member in members]
        # A framework's own rules stop at the parameters, unless it does without pydantic altogether.
        schema = self._object(members, {}, SchemaStyle() if self._style.uses_pydantic else self._style)
        if "NamedTuple" in bases:
            return _tuple_of(list(schema["properties"].values()))
        if (extra := constant(model_setting(of, "extra"))) in ("allow", "forbid"):
            schema["additionalProperties"] = extra == "allow"
        if title := constant(model_setting(of, "title")):
            schema["title"] = title
        return schema | self._extras(model_setting(of, "json_schema_extra"))


class SchemaExport(JsonExport):
    """Also follows `Model.model_json_schema()` and SDKs' typed schema objects."""

    def convert_other(self, value: Value, path: str) -> Json:
        if isinstance(value, Call) and value.name in _SCHEMA_CLASSES:
            return self.convert(value.keywords, path)
        if isinstance(value, Unknown) and any(f".{name}." in value.dotted for name in _TYPE_ENUMS):
            return value.key.lower()
        if owner := schema_owner(value):
            builder = SchemaBuilder(SchemaStyle(), owner.context)
            schema = builder.of_class(owner)
            self.is_partial |= builder.is_partial
            return schema
        return super().convert_other(value, path)


def schema_owner(value: Value) -> Class | None:
    """The class in `Model.model_json_schema()`."""
    is_schema = isinstance(value, Call) and value.name in ("model_json_schema", "schema", "json_schema")
    callee = value.callee() if isinstance(value, Call) and is_schema else None
    return callee.owner if isinstance(callee, Unknown) and isinstance(callee.owner, Class) else None


def _description(member: Member, fields: list[Call], documented: Text | None, style: SchemaStyle) -> str | None:
    in_field = setting(fields, "description")
    sources = {
        "field": worded(shrink(member.docstring, cleaned) if in_field is ABSENT else in_field),
        "annotated": _annotated_text(member.annotation),
        "docstring": Worded(documented) if documented else None,
    }
    found = (sources[source] for source in style.descriptions if sources[source] is not None)
    return next(found, style.placeholder.format(member.name) or None)


def _annotated_text(annotation: Annotation) -> Worded | None:
    return next((worded(mark) for mark in annotation.marks if isinstance(mark, Str)), None)


def _fields_in(annotation: Annotation) -> list[Call]:
    return [mark for mark in annotation.marks if isinstance(mark, Call) and mark.name in FIELDS]


def _union(ways: list[Schema]) -> Schema:
    flat = [inner for way in ways for inner in (way["anyOf"] if set(way) == {"anyOf"} else [way])]
    distinct = sorted({repr(way): way for way in flat}.values(), key=lambda way: way == NULL)
    return distinct[0] if len(distinct) == 1 else {"anyOf": [dict(way) for way in distinct]}


def _list_of(items: Schema) -> Schema:
    return {"items": items, "type": "array"}


def _tuple_of(items: list[Schema]) -> Schema:
    return {"maxItems": len(items), "minItems": len(items), "prefixItems": items, "type": "array"}


def _dict_of(values: Schema) -> Schema:
    return {"additionalProperties": values or True, "type": "object"}


def _is_reference(schema: Schema) -> bool:
    ways = [way for way in schema.get("anyOf", [schema]) if way != NULL]
    return len(ways) == 1 and "$ref" in ways[0]


def _sorted(schema: Schema) -> Schema:
    return dict(sorted(schema.items()))
