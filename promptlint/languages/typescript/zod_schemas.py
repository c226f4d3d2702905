"""The JSON Schema that a zod type becomes: by `zod-to-json-schema` in zod 3, and by `toJSONSchema` in zod 4."""

import re
from collections import Counter

from promptlint.languages.typescript import zod_formats
from promptlint.languages.typescript.framework import DRAFT_7, DRAFT_2020, Dialect
from promptlint.languages.typescript.sites import Function, Site, dotted_of
from promptlint.languages.typescript.zod import ZodReader, ZodType, is_zod
from promptlint.model import Json
from promptlint.recognize.schema_steps import check_size
from promptlint.schema.walk import Schema
from promptlint.values.export import JsonExport, Worded, to_text
from promptlint.values.types import (
    ABSENT,
    Call,
    Choice,
    Const,
    Map,
    Unknown,
    Value,
    constant,
    field,
    is_none,
    items_of,
    known,
    options,
)

_SAFE_INTEGER = 2**53 - 1
_PRIMITIVES = ("string", "number", "boolean", "null")
_BOUNDS: dict[str, dict[str, tuple[str, ...]]] = {
    "string": {"min": ("minLength",), "max": ("maxLength",), "length": ("minLength", "maxLength")},
    "array": {"min": ("minItems",), "max": ("maxItems",), "length": ("minItems", "maxItems")},
    "number": {
        "min": ("minimum",),
        "gte": ("minimum",),
        "gt": ("exclusiveMinimum",),
        "max": ("maximum",),
        "lte": ("maximum",),
        "lt": ("exclusiveMaximum",),
        "multipleOf": ("multipleOf",),
        "step": ("multipleOf",),
    },
}
_SHORTHANDS = {
    "positive": ("gt", 0),
    "negative": ("lt", 0),
    "nonnegative": ("gte", 0),
    "nonpositive": ("lte", 0),
    "nonempty": ("min", 1),
}
_JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null"}
_TRANSPARENT = ("readonly", "transform", "pipe", "preprocess", "nonoptional", "catch")


def major_of(found: ZodType) -> int | None:
    """Which zod builds it, by its import or else by the project's package.json."""
    package = dotted_of(found.root).partition(":")[0]
    if named := re.match(r"zod/(?:v(\d)|mini)", package):
        return int(named[1] or 4)
    site = found.root.location
    return site.evaluator.packages.major_version("zod", site.source.path) if isinstance(site, Site) else None


class Conversion:
    """Of one schema."""

    def __init__(self, zod3: Dialect, zod4: Dialect) -> None:
        self._dialects = zod3, zod4
        self._dialect = zod4
        self._is_old = False
        self._reader = ZodReader()
        self._seen: dict[ZodType, str] = {}
        self._entered: list[ZodType] = []
        self._met: Counter[ZodType] | None = None
        """How often each type is met, while that is being counted."""
        self._names: dict[ZodType, str] = {}
        self._definitions: dict[str, Schema] = {}
        self._size = 0
        self.is_partial = False
        self.is_estimated = False

    def convert(self, value: Value) -> Schema | None:
        """For a zod type, or an object of them. None for anything else."""
        value = known(value)
        found = self._reader.read(value)
        if found is None and isinstance(value, Map):
            first = next(filter(None, (self._reader.read(entry.value()) for entry in value.entries.values())), None)
            found = first and ZodType("object", first.root, first.root, shape=value)
        if found is None:
            return None
        major = major_of(found)
        self.is_estimated, self._is_old = major is None, major is not None and major < 4
        self._dialect = self._dialects[0 if self._is_old else 1]
        self.is_estimated |= self._dialect.is_rewritten
        if self._dialect.defines and not self._is_old:
            self._name_definitions(found)
        schema = self._schema(found, "#") | ({"$defs": self._definitions} if self._definitions else {})
        self.is_partial |= self._reader.has_chosen
        for step in self._dialect.finish:
            schema = step(schema)
        return schema | {"$schema": self._dialect.draft}

    def _name_definitions(self, root: ZodType) -> None:
        met = self._met = Counter[ZodType]()
        self._schema(root, "#")
        repeated = [found for found, count in met.items() if count > 1 and found is not root]
        self._met, self._names = None, {found: f"__schema{index}" for index, found in enumerate(repeated)}

    def _of(self, value: Value, path: str) -> Schema:
        return self._schema(self._reader.read(value), path)

    def _schema(self, found: ZodType | None, path: str) -> Schema:
        self._size += 1
        check_size(self._size, len(self._entered) // 2)
        if found is None or found in self._entered:
            self.is_partial = True
            return {}
        if self._met is not None:
            self._met[found] += 1
            if self._met[found] == 1:
                self._inline(found, path)
                if found.parent:
                    self._schema(found.parent, path)
            return {}
        if self._is_old and found in self._seen:
            if self._dialect.refers:
                return {"$ref": self._seen[found]}
            self.is_partial |= self._dialect.is_heavier_if_reused
        self._seen[found] = path
        return self._reference(found) if found in self._names else self._beside_parent(found, path)

    def _inline(self, found: ZodType, path: str) -> Schema:
        self._entered.append(found)
        schema = self._described(self._of_kind(found, path), found)
        self._entered.pop()
        return schema

    def _reference(self, found: ZodType) -> Schema:
        name = self._names[found]
        if name not in self._definitions:
            self._definitions[name] = self._beside_parent(found, f"#/$defs/{name}")
        return {"$ref": f"#/$defs/{name}"}

    def _beside_parent(self, found: ZodType, path: str) -> Schema:
        """The copy of a type that is in `$defs` refers to that, and adds what differs."""
        schema, parent = self._inline(found, path), found.parent
        while parent and parent not in self._names:
            parent = parent.parent
        if parent is None:
            return schema
        reference = self._reference(parent)
        defined = self._definitions[self._names[parent]]
        return reference | {key: value for key, value in schema.items() if defined.get(key) != value and key != "$ref"}

    def _described(self, schema: Schema, found: ZodType) -> Schema:
        if isinstance(metadata := self._json(given := found.metadata), dict):
            # `undefined` takes a generated keyword out.
            unset = [
                key for key in schema if isinstance(given, Map) and key in given.entries and given.get(key) is ABSENT
            ]
            schema = {key: value for key, value in (schema | metadata).items() if key not in unset}
        description = found.description
        if is_none(description) and self._is_old:
            description = found.wrapper_description
        return schema if is_none(description) else schema | {"description": Worded(to_text(description))}

    def _json(self, value: Value) -> Json:
        export = JsonExport()
        converted = export.convert(value)
        self.is_partial |= export.is_partial
        return converted

    def _of_kind(self, found: ZodType, path: str) -> Schema:
        kind, call = found.kind, found.call
        if kind == "object":
            return self._object(found, path)
        if kind in ("string", *zod_formats.NAMES):
            return self._string(found)
        if kind in ("number", "int"):
            return self._number(found)
        if kind in ("boolean", "null"):
            return {"type": kind}
        if kind == "array":
            items = self._schema(found.inner, f"{path}/items")
            is_any = self._is_old and found.inner is not None and found.inner.kind == "any"
            is_any = is_any and not self._dialect.has_nullable_keyword
            return {"type": "array", **({} if is_any else {"items": items}), **self._bounds(found, "array")}
        if kind == "optional":
            if self._is_old and not re.search(r"/properties/[^/]*\Z", path):
                return {"anyOf": [{"not": {}}, self._schema(found.inner, f"{path}/anyOf/1")]}
            return self._schema(found.inner, path)
        if kind == "readonly" and not self._is_old:
            return self._schema(found.inner, path) | {"readOnly": True}
        if kind in _TRANSPARENT:
            return self._schema(found.inner, path)
        if kind in ("default", "prefault"):
            default = self._json(_returned(call.argument(0)))
            return self._schema(found.inner, path) | ({} if default is ABSENT else {"default": default})
        if kind == "nullable":
            is_plain = found.inner is not None and found.inner.kind in _PRIMITIVES and not found.inner.checks
            if found.inner and is_plain and self._dialect.has_nullable_keyword:
                return {"type": found.inner.kind, "nullable": True}
            return self._union([found.inner, ZodType("null", call, call)], path, is_nullable=True)
        if kind in ("enum", "nativeEnum", "literal"):
            return self._constants(found)
        if kind in ("union", "discriminatedUnion", "or"):
            return self._alternatives(found, path)
        if kind in ("intersection", "and"):
            sides = [found.inner] if kind == "and" else [self._reader.read(call.argument(1))]
            sides.insert(1 if kind == "and" else 0, self._reader.read(call.argument(0)))
            parts = [self._schema(side, f"{path}/allOf/{index}") for index, side in enumerate(sides)]
            return {"allOf": [_opened(part) if self._is_old else part for part in parts]}
        if kind == "record":
            return self._record(call, path)
        if kind == "tuple":
            return self._tuple(call, path)
        if kind == "lazy":
            return self._of(_returned(call.argument(0)), path)
        self.is_partial |= kind not in ("any", "unknown")
        return {}

    def _object(self, found: ZodType, path: str) -> Schema:
        shape = found.shape or Map({}, found.call.location)
        self.is_partial |= bool(shape.rest)
        properties, required = {}, []
        for key, entry in shape.entries.items():
            if ABSENT in options(entry.value()):
                self.is_partial |= entry.value() is not ABSENT
                continue
            inner = self._reader.read(entry.value())
            properties[key] = self._schema(inner, f"{path}/properties/{key}")
            required += [key] if inner and not self._may_be_missing(inner) else []
        schema: Schema = {"type": "object", "properties": properties, **({"required": required} if required else {})}
        if found.catchall is not ABSENT:
            schema["additionalProperties"] = self._of(found.catchall, f"{path}/additionalProperties")
        elif found.openness == "loose":
            schema["additionalProperties"] = True if self._is_old else {}
        elif found.openness == "strict" or self._is_old or self._dialect.side == "output":
            schema["additionalProperties"] = False
        return schema

    def _may_be_missing(self, found: ZodType) -> bool:
        if found.kind in ("default", "prefault", "catch"):
            return self._is_old or self._dialect.side == "input"
        if found.kind in ("nullable", "readonly", "transform", "pipe", "preprocess") and found.inner:
            return self._may_be_missing(found.inner)
        # `z.coerce.boolean()` and `z.coerce.string()` make a value even of `undefined`.
        is_coerced = found.kind in ("boolean", "string") and dotted_of(found.root).endswith(f"coerce.{found.kind}")
        return found.kind == "optional" or (self._is_old and (is_coerced or found.kind in ("any", "unknown")))

    def _bounds(self, found: ZodType, kind: str) -> Schema:
        schema: Schema = {}
        for check in found.checks:
            name, bound = _SHORTHANDS.get(check.name, (check.name, None))
            for key in _BOUNDS[kind].get(name, ()):
                given = known(check.argument(0)) if bound is None else Const(bound)
                if isinstance(given, Const) and given.value is not None:
                    tighter = max if key.lower().startswith(("min", "exclusivemin")) else min
                    schema[key] = tighter(schema.get(key, given.value), given.value)
                else:
                    self.is_partial = True
        return schema

    def _string(self, found: ZodType) -> Schema:
        schema: Schema = {"type": "string", **self._bounds(found, "string")}
        for check in (found.call, *found.checks):
            schema |= zod_formats.keywords_of(check.name, self._is_old)
            pattern = known(check.argument(0))
            if check.name == "regex" and isinstance(pattern, Unknown) and pattern.location.text.startswith("/"):
                schema["pattern"] = pattern.location.text[1:].rpartition("/")[0]
            elif check.name in ("regex", "startsWith", "endsWith", "includes"):
                self.is_partial = True
        self.is_partial |= not self._is_old and schema.get("format") in zod_formats.WITH_UNKNOWN_PATTERN
        return schema

    def _number(self, found: ZodType) -> Schema:
        is_integer = found.kind == "int" or any(check.name == "int" for check in found.checks)
        schema: Schema = {"type": "integer" if is_integer else "number", **self._bounds(found, "number")}
        for key, sign in (("Minimum", -1), ("Maximum", 1)) if is_integer and not self._is_old else ():
            if f"exclusive{key}" not in schema:
                schema.setdefault(key.lower(), sign * _SAFE_INTEGER)
        return schema

    def _values(self, found: ZodType) -> list[Json]:
        given = known(found.call.argument(0))
        if isinstance(given, Choice):
            given, self.is_partial = min(given.options, key=lambda way: len(items_of(way, found.call.location))), True
        converted = self._json(given)
        values = list(converted.values()) if isinstance(converted, dict) else converted
        return [] if values is ABSENT else values if isinstance(values, list) else [values]

    def _constants(self, found: ZodType) -> Schema:
        values = self._values(found)
        if not values:
            return {"type": "string"}
        is_one = found.kind == "literal" and len(values) == 1
        return _typed_as(values) | ({"const": values[0]} if is_one else {"enum": values})

    def _alternatives(self, found: ZodType, path: str) -> Schema:
        call = found.call
        if found.kind == "or":
            return self._union([found.inner, self._reader.read(call.argument(0))], path)
        listed = items_of(call.argument(0 if found.kind == "union" else 1), call.location)
        schema = self._union([self._reader.read(item.value) for item in listed], path)
        is_exclusive = found.kind == "discriminatedUnion" and not self._is_old and "anyOf" in schema
        return {"oneOf": schema["anyOf"]} if is_exclusive else schema

    def _union(self, ways: list[ZodType | None], path: str, is_nullable: bool = False) -> Schema:
        read = [way for way in ways if way]
        kinds = {way.kind for way in read} if len(read) == len(ways) else {""}
        if self._is_old and kinds <= {*_PRIMITIVES} and not any(way.checks for way in read):
            types = list(dict.fromkeys(way.kind for way in read))
            return {"type": types if len(types) > 1 else types[0]} if types else {}
        if self._is_old and not is_nullable and kinds in ({"literal"}, {"enum"}):
            values = [value for way in read for value in self._values(way)]
            return _typed_as(values) | {
                "enum": [value for index, value in enumerate(values) if value not in values[:index]]
            }
        schemas = [self._schema(way, f"{path}/anyOf/{index}") for index, way in enumerate(ways)]
        if not self._is_old and all(schema.keys() == {"type"} for schema in schemas):
            listed = [schema["type"] for schema in schemas]
            flat = [name for names in listed for name in (names if isinstance(names, list) else [names])]
            return {"type": list(dict.fromkeys(flat))}
        return {"anyOf": schemas}

    def _record(self, call: Call, path: str) -> Schema:
        has_keys = is_zod(call.argument(1))
        values = self._of(call.argument(1 if has_keys else 0), f"{path}/additionalProperties")
        keys = self._of(call.argument(0), f"{path}/propertyNames") if has_keys else {"type": "string"}
        schema: Schema = {"type": "object", "additionalProperties": values}
        if self._is_old:
            keys = {key: value for key, value in keys.items() if key not in ("type", "description")}
        elif "enum" in keys:
            schema["required"] = keys["enum"]
        return schema | {"propertyNames": keys} if keys else schema

    def _tuple(self, call: Call, path: str) -> Schema:
        listed = items_of(call.argument(0), call.location)
        items = [self._of(item.value, f"{path}/items/{index}") for index, item in enumerate(listed)]
        sized: Schema = {"type": "array", "minItems": len(items), "maxItems": len(items)}
        if self._is_old:
            return sized | {"items": items}
        if self._dialect.draft == DRAFT_2020:
            return sized | {"prefixItems": items, "items": False}
        return sized | {"items": items, "additionalItems": False}


def _returned(value: Value) -> Value:
    return value.location.evaluator.invoke(value, (), value.location) if isinstance(value, Function) else value


def _opened(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if (key, value) != ("additionalProperties", False)}


def _typed_as(values: list[Json]) -> Schema:
    types = list(dict.fromkeys(_JSON_TYPES.get(type(value), "object") for value in values))
    return {"type": types[0] if len(types) == 1 else types}


class SchemaExport(JsonExport):
    """Also follows the calls with which a program converts a zod type itself."""

    def convert_other(self, value: Value, path: str) -> Json:
        if isinstance(value, Call) and value.name == "jsonSchema":
            return self.convert(value.argument(0), path)
        if not isinstance(value, Call) or not (is_converter(value) or is_zod(value)):
            return super().convert_other(value, path)
        settings = value.argument(1) if is_converter(value) else ABSENT
        is_inlined = constant(field(settings, "$refStrategy")) == "none"
        is_input = constant(field(settings, "io")) == "input"
        draft = DRAFT_7 if "7" in (constant(field(settings, "target")) or "") else DRAFT_2020
        conversion = Conversion(
            Dialect(refers=not is_inlined), Dialect(draft=draft, side="input" if is_input else "output")
        )
        schema = conversion.convert(value.argument(0) if is_converter(value) else value)
        self.is_partial |= conversion.is_partial
        return super().convert_other(value, path) if schema is None else schema


def is_converter(call: Call) -> bool:
    return call.name.lower() in ("zodtojsonschema", "tojsonschema")
