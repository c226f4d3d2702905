"""What frameworks do to the schema that their validation library gives them. Each step returns a new schema."""

from collections.abc import Callable

from promptlint.schema.references import inline, reachable
from promptlint.schema.walk import Schema, map_children, transform
from promptlint.values.export import MAX_JSON_DEPTH, MAX_JSON_VALUES
from promptlint.values.types import TooLargeError

Step = Callable[[Schema], Schema]

NULL = {"type": "null"}


def check_size(values: int, depth: int) -> None:
    if values > MAX_JSON_VALUES or depth > MAX_JSON_DEPTH:
        raise TooLargeError(f"a schema is past the limit of {MAX_JSON_VALUES:,} values or {MAX_JSON_DEPTH} levels")


def _children(schema: Schema, change: Step) -> Schema:
    return map_children(schema, lambda child, site: change(child))


def everywhere(step: Step) -> Step:
    """Applies a step to every schema inside too, the innermost first."""
    return lambda schema: transform(schema, lambda node, site: step(node))


def on_properties(step: Step) -> Step:
    def apply(schema: Schema) -> Schema:
        if not isinstance(schema.get("properties"), dict):
            return schema
        return schema | _children({"properties": schema["properties"]}, step)

    return apply


def without(*keys: str) -> Step:
    return lambda schema: {key: value for key, value in schema.items() if key not in keys}


def only(*keys: str) -> Step:
    return lambda schema: {key: value for key, value in schema.items() if key in keys}


def closed(schema: Schema) -> Schema:
    return {"additionalProperties": False} | schema


def closed_tuple(schema: Schema) -> Schema:
    return schema | {"unevaluatedItems": False} if "prefixItems" in schema else schema


def any_as_a_type(schema: Schema) -> Schema:
    return schema | {"additionalProperties": {"type": "any"}} if schema.get("additionalProperties") == {} else schema


def not_closed(schema: Schema) -> Schema:
    return without("additionalProperties")(schema) if schema.get("additionalProperties") is False else schema


def always_lists_required(schema: Schema) -> Schema:
    return schema | {"required": schema.get("required", [])}


def all_required(schema: Schema) -> Schema:
    """Every object is closed and needs all its properties, as strict tool calling demands."""
    if schema.get("type") != "object":
        return schema
    properties = schema.get("properties", {})
    return schema | {"additionalProperties": False, "properties": properties, "required": list(properties)}


def empty_if_no_properties(schema: Schema) -> Schema:
    return schema if schema.get("properties") else {}


def _target(schema: Schema) -> str:
    return str(schema.get("$ref", "")).removeprefix("#/$defs/")


def bare_reference(schema: Schema) -> Schema:
    """Resolving a reference in the standard way loses whatever stood beside it."""
    return only("$ref")(schema) or schema


def _with_used_definitions(schema: Schema, definitions: Schema) -> Schema:
    targets = {f"#/$defs/{name}": definition for name, definition in definitions.items()}
    used = {reference.removeprefix("#/$defs/"): targets[reference] for reference in reachable(schema, targets)}
    return {"$defs": dict(sorted(used.items()))} | schema if used else schema


def inlined(loop: Schema | None = None) -> Step:
    """Puts each definition where it is used. `loop` stands in for a model inside itself; None keeps the references."""

    def apply(schema: Schema) -> Schema:
        count, loops = 0, False

        def within_limits(node: Schema, depth: int) -> Schema:
            nonlocal count
            count += len(node) + len(node.get("enum", ())) + len(node.get("description", "")) // 40 + 1
            check_size(count, depth)
            return node

        def stand_in(node: Schema) -> Schema:
            nonlocal loops
            loops = True
            return within_limits((loop or {}) | without("$ref")(node), 0)

        expanded = inline(schema, prepare=within_limits, stand_in=stand_in)
        return schema if loops and loop is None else expanded

    return apply


def direct_references_inlined(schema: Schema) -> Schema:
    """Only a parameter whose whole type is one definition gets a copy of it."""
    definitions = schema.get("$defs", {})

    def expand(inner: Schema) -> Schema:
        name = _target(inner)
        if name not in definitions or name in _with_used_definitions(definitions[name], definitions).get("$defs", ()):
            return inner
        return {**definitions[name], **without("$ref")(inner)}

    return _with_used_definitions(on_properties(expand)(without("$defs")(schema)), definitions)


def lone_model_flattened(schema: Schema) -> Schema:
    """A function whose only parameter is a model takes that model's fields as its parameters."""
    definitions, properties = schema.get("$defs", {}), list(schema.get("properties", {}).values())
    model = definitions.get(_target(properties[0]), {}) if len(properties) == 1 else {}
    return _with_used_definitions(model, definitions) if "properties" in model else schema


def openai_strict(schema: Schema) -> Schema:
    """Besides `all_required`: no null defaults, and no keywords beside a reference."""
    definitions = schema.get("$defs", {})

    def tidy(inner: Schema) -> Schema:
        if "default" in inner and inner["default"] is None:
            inner = without("default")(inner)
        if "oneOf" in inner:
            inner = without("oneOf")(inner) | {"anyOf": inner["oneOf"]}
        return all_required(inner)

    def expand(inner: Schema) -> Schema:
        if len(inner) == 1 or _target(inner) not in definitions:
            return inner
        model: Schema = everywhere(tidy)(definitions[_target(inner)])
        return without("$ref")(inner) | model | without("$ref")(inner)

    return everywhere(expand)(everywhere(tidy)(schema))


def _not_null(schema: Schema) -> list[Schema]:
    return [branch for branch in schema.get("anyOf", ()) if branch != NULL]


def null_dropped(schema: Schema) -> Schema:
    """`X | None` is plain `X`."""
    branches = _not_null(schema)
    if not branches:
        return schema
    return branches[0] | without("anyOf")(schema) if len(branches) == 1 else schema | {"anyOf": branches}


def null_dropped_if_optional(schema: Schema) -> Schema:
    properties = {
        name: null_dropped(child) if name not in schema.get("required", ()) and len(_not_null(child)) == 1 else child
        for name, child in schema.get("properties", {}).items()
    }
    return schema | {"properties": properties}


def null_default_as_nullable(schema: Schema) -> Schema:
    return without("default")(schema) | {"nullable": True} if schema.get("default", ...) is None else schema


def null_and_default_as_nullable(schema: Schema) -> Schema:
    """A union becomes a list of types, a constant a list of one, and whatever may be left out is `nullable`."""
    is_nullable = "default" in schema or NULL in schema.get("anyOf", ())
    schema = null_dropped(schema)
    if branches := _not_null(schema):
        schema = {"type": sorted(branch.get("type", "string") for branch in branches)} | schema
    if "const" in schema:
        schema = schema | {"enum": [schema["const"]]}
    return without("anyOf", "default", "const")(schema) | ({"nullable": True} if is_nullable else {})


def required_unless_nullable(schema: Schema) -> Schema:
    return schema | {
        "required": [name for name, child in schema.get("properties", {}).items() if not child.get("nullable")]
    }


def string_if_untyped(schema: Schema) -> Schema:
    return schema if schema.keys() & {"type", "$ref", "anyOf", "oneOf", "allOf"} else schema | {"type": "string"}


def without_open_items(schema: Schema) -> Schema:
    """Drops what says that a list or a dict may hold anything."""
    open_entries: list[tuple[str, object]] = [("items", {}), ("additionalProperties", True)]
    return {key: value for key, value in schema.items() if (key, value) not in open_entries}


def without_extensions(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if not key.startswith("x-")}


def without_uncommon_format(schema: Schema) -> Schema:
    return schema if schema.get("format") in ("date-time", "date", "time", "duration") else without("format")(schema)


def upper_case_type(schema: Schema) -> Schema:
    return schema | {"type": schema["type"].upper()} if isinstance(schema.get("type"), str) else schema


def generated_title(name: str) -> str:
    return name.title().replace("_", " ").strip()


def without_generated_titles(schema: Schema) -> Schema:
    """Of its properties, or of a named tuple's items. A title that the author gave to a property stays."""
    if "prefixItems" in schema:
        return _children(schema, without("title"))
    if "properties" not in schema:
        return schema
    properties = {
        name: without("title")(inner) if inner.get("title") in (name, generated_title(name)) else inner
        for name, inner in schema["properties"].items()
    }
    return schema | {"properties": properties}


def without_class_title(schema: Schema) -> Schema:
    return without("title")(schema) if schema.keys() & {"properties", "enum"} else schema


def titled_if_only_a_default(schema: Schema) -> Schema:
    """A schema with nothing else to show that it is one is taken for data, and keeps its title."""
    properties = {
        name: inner | {"title": generated_title(name)} if inner.keys() == {"default"} else inner
        for name, inner in schema.get("properties", {}).items()
    }
    return schema | {"properties": properties}


def without_titles_outside_unions(schema: Schema) -> Schema:
    lists = only("anyOf", "oneOf", "prefixItems")(schema)
    return without("title")(_children(schema, without_titles_outside_unions)) | lists


without_titles = everywhere(without("title"))
without_property_titles = everywhere(on_properties(without("title")))
objects_closed = everywhere(lambda schema: closed(schema) if "properties" in schema else schema)


def _as_gemini_object(schema: Schema) -> Schema:
    ordered = {"property_ordering": list(schema["properties"])} if len(schema.get("properties", ())) > 1 else {}
    nullable = {"nullable": True} if NULL in schema.get("anyOf", ()) else {}
    return upper_case_type(null_dropped(schema) | ordered | nullable)


# What Google's SDK makes of a `response_schema`.
GEMINI_RESPONSE = (inlined({}), everywhere(_as_gemini_object))
