"""Rebuilds the JSON Schema that pydantic would make of an annotation, a class or a function."""

from typing import NamedTuple

from promptlint.discover.export import JsonExport, Worded, to_text
from promptlint.discover.frameworks.entry import SchemaStyle
from promptlint.discover.python.classes import class_attribute, fields_of_class, origins
from promptlint.discover.python.docstrings import read_docstring
from promptlint.discover.python.frames import Class, Function
from promptlint.discover.python.signatures import docstring_of, is_method, signature_of
from promptlint.discover.python.syntax import NodePlace
from promptlint.discover.values import ABSENT, Call, Literal, Seq, Str, Unknown, Value, is_none, known
from promptlint.model import Json, Text

_TYPES: dict[str, Json] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "Any": {},
    "object": {},
    "datetime": {"format": "date-time", "type": "string"},
    "date": {"format": "date", "type": "string"},
    "UUID": {"format": "uuid", "type": "string"},
    "Path": {"format": "path", "type": "string"},
}
_ARRAYS = ("list", "List", "Sequence", "Iterable", "set", "Set", "tuple", "Tuple")
_OBJECTS = ("dict", "Dict", "Mapping")
_CONSTRAINTS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_CONSTRAINTS |= {"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern", "examples": "examples"}
_INJECTED_TYPES = ("Context", "ContextWrapper", "RunnableConfig", "ToolRuntime", "Injected", "CancellationToken")


class Member(NamedTuple):
    """A parameter or a field."""

    name: str
    annotation: Value
    default: Value


class SchemaBuilder:
    def __init__(self, style: SchemaStyle) -> None:
        self._style = style
        self._definitions: dict[str, Json] = {}
        self._building: list[str] = []
        self.is_partial = False

    def of_function(self, function: Function, documented: dict[str, Text]) -> Json:
        statement = function.statement
        frame = function.context.at(statement)
        members = [
            Member(
                parameter.name.value,
                frame.evaluate(parameter.annotation.annotation) if parameter.annotation else ABSENT,
                frame.evaluate(parameter.default) if parameter.default else ABSENT,
            )
            for parameter in signature_of(statement).named[is_method(statement) :]
            if parameter.name.value not in self._style.injected_names
            and not (parameter.annotation and _is_injected(frame.place(parameter.annotation.annotation).text))
        ]
        schema = self._object(members, documented)
        if self._style.root_title:
            schema["title"] = self._style.root_title.format(statement.name)
        return self._finished(schema)

    def of_class(self, of: Class) -> Json:
        return self._finished(self._model(of))

    def _finished(self, schema: Json) -> Json:
        if self._style.closed:
            schema["additionalProperties"] = False
        return {"$defs": self._definitions, **schema} if self._definitions else schema

    def _object(self, members: list[Member], documented: dict[str, Text]) -> Json:
        properties, required = {}, []
        for name, annotation, default in members:
            schema = self._type(annotation)
            if isinstance(default, Call) and default.name == "Field":
                schema |= self._field(default)
                is_required = default.argument("default_factory") is ABSENT
                default = default.argument("default", 0)
            else:
                is_required = True
            if default is not ABSENT and getattr(default, "dotted", "") != "builtins.Ellipsis":
                if (exported := JsonExport().convert(default)) is not ABSENT:
                    schema["default"] = exported
            elif is_required:
                required.append(name)
            use = self._style.documented_parameters
            if name in documented and (use == "preferred" or (use == "fallback" and "description" not in schema)):
                schema["description"] = Worded(documented[name])
            if self._style.titles == "all" and "$ref" not in schema:
                schema["title"] = name.title().replace("_", " ").strip()
            properties[name] = schema
        return {"properties": properties, **({"required": required} if required else {}), "type": "object"}

    def _field(self, call: Call) -> Json:
        schema = {}
        for keyword, key in {"description": "description", **_CONSTRAINTS}.items():
            if (exported := JsonExport().convert(call.argument(keyword), f"/{key}")) is not ABSENT:
                schema[key] = exported
        return schema

    def _type(self, annotation: Value) -> Json:
        annotation = _unquoted(known(annotation))
        if annotation is ABSENT:
            return {}
        if is_none(annotation):
            return {"type": "null"}
        if isinstance(annotation, Class):
            return self._reference(annotation)
        name = annotation.dotted.rpartition(".")[2] if isinstance(annotation, Unknown) else ""
        index = annotation.index() if isinstance(annotation, Unknown) and annotation.index else None
        given = [item.value for item in index.items] if isinstance(index, Seq) else [index] if index else []
        if name == "Annotated" and given:
            schema = self._type(given[0])
            for extra in given[1:]:
                if isinstance(extra, Call) and extra.name == "Field":
                    schema |= self._field(extra)
                elif isinstance(extra, Str) and self._style.annotated_text:
                    schema["description"] = Worded(to_text(extra))
            return schema
        if name in ("Union", "Optional"):
            ways = [self._type(way) for way in given] + [{"type": "null"}] * (name == "Optional")
            return {"anyOf": [inner for way in ways for inner in (way["anyOf"] if set(way) == {"anyOf"} else [way])]}
        if name == "Literal":
            return _enumeration(given)
        if name in _ARRAYS:
            return {"items": self._type(given[0]) if given else {}, "type": "array"}
        if name in _OBJECTS:
            return {"additionalProperties": (given[1:] and self._type(given[1])) or True, "type": "object"}
        self.is_partial |= name not in _TYPES
        return dict(_TYPES.get(name, {}))

    def _reference(self, of: Class) -> Json:
        name = of.statement.name
        if name not in self._building and name not in self._definitions:
            self._building.append(name)
            schema = self._model(of)
            self._building.pop()
            if self._style.inline_references:
                return schema
            self._definitions[name] = schema
        return {"$ref": f"#/$defs/{name}"}

    def _model(self, of: Class) -> Json:
        if any(origin.endswith("Enum") for origin in origins(of)):
            names = [name for child in of.statement.children if not child.keyword for name in child.written]
            schema = _enumeration([class_attribute(of, name, of) for name in names])
        else:
            members = [
                Member(
                    name,
                    frame.evaluate(node.annotation.annotation),
                    frame.evaluate(node.value) if node.value else ABSENT,
                )
                for name, node, frame in fields_of_class(of)
                if not name.startswith("_") and name != "model_config"
            ]
            schema = self._object(members, {})
        description = read_docstring(docstring_of(of.statement, of.context), SchemaStyle()).description
        if description.parts:
            schema["description"] = Worded(description)
        if self._style.titles != "none":
            schema["title"] = of.statement.name
        return schema


def _is_injected(annotation: str) -> bool:
    return any(name in annotation.partition("Field(")[0].partition('"')[0] for name in _INJECTED_TYPES)


def _enumeration(members: list[Value]) -> Json:
    values = [exported for member in members if (exported := JsonExport().convert(member)) is not ABSENT]
    kinds = {{str: "string", int: "integer", bool: "boolean"}.get(type(value)) for value in values}
    return {"enum": values, **({"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {})}


def _unquoted(annotation: Value) -> Value:
    """A quoted annotation, evaluated where it is written."""
    part = annotation.parts[0] if isinstance(annotation, Str) and annotation.parts else None
    if not isinstance(part, Literal) or not isinstance(part.place, NodePlace):
        return annotation
    return annotation
