"""Google's Gemini. Tools are billed as bare strings up to 2.0 and on Vertex, Python stubs on 2.5, then declarations."""

from collections.abc import Iterator

from promptlint.model import Api, Count, Json
from promptlint.providers.payload import Definition, Payload, RequestWeight
from promptlint.providers.provider import (
    CachePolicy,
    CountTokens,
    ModelFacts,
    Provider,
    RequestRenderer,
    SchemaTraits,
    ToolLimits,
    Version,
    WireShape,
)
from promptlint.schema.sanitize import inlined, literal
from promptlint.schema.walk import Schema

FAMILIES: dict[str, dict[Version, ModelFacts]] = {
    "gemini": {
        (1, 5): ModelFacts("gemini", "strings"),
        (2, 0): ModelFacts("gemini", "strings"),
        (2, 5): ModelFacts("gemini", "python", 2048),
        **{(3, minor): ModelFacts("gemini", "declaration", 4096) for minor in (0, 1, 5, 6)},
    },
}

NAME_PATTERNS = (
    ("gemini", r"gemini-(?P<major>\d{1,2})(?:\.(?P<minor>\d+))?(?!\d)"),
    ("gemini", "gemini-"),
)

RECURSIVE_EXPANSIONS = 5
LATER_MESSAGE = 1
# Stands for the string delimiter of a declaration, which is a token of its own.
QUOTE = "\0"
PYTHON_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "object": "dict",
    "null": "None",
}


def weigh_tool(definition: Definition, facts: ModelFacts, count: CountTokens) -> Count:
    schema = {} if definition.deferred else inlined(definition.schema, RECURSIVE_EXPANSIONS)
    if facts.style == "strings":
        billed = _strings({} if definition.raw_schema else schema)
        return count(definition.name, definition.description, *billed, *_strings(inlined(definition.response)))
    if facts.style == "python":
        return count(_stub(definition, schema))
    pieces = _declaration(definition, schema).split(QUOTE)
    quotes = len(pieces) - 1
    return count(*pieces) + Count(quotes - 2)


def weigh_request(payload: Payload, facts: ModelFacts, api: Api, count: CountTokens) -> RequestWeight:
    frame = 0 if facts.style == "strings" else 1 + bool(payload.system) + LATER_MESSAGE * len(payload.messages[1:])
    preamble = facts.forced_preamble if payload.choice.mode in ("any", "named") else facts.preamble
    return RequestWeight(
        frame=count.fixed(frame),
        preamble=count.fixed(preamble if payload.tools else 0),
        tools=sum((weigh_tool(definition, facts, count) for definition in payload.tools), Count()),
        system=count(*(text for message in payload.system for text in message.texts)),
        messages=count(*(text for message in payload.messages for text in message.texts)),
    )


def _strings(schema: Schema) -> Iterator[str]:
    yield from (str(schema[key]) for key in ("description", "format", "default") if schema.get(key))
    yield from map(str, [*schema.get("enum", ()), *schema.get("required", ()), *schema.get("properties", ())])
    if "type" in schema:
        yield "type"
    for child in [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]:
        yield from _strings(child)
    if "items" in schema:
        yield from _strings(schema["items"])


def _stub(definition: Definition, schema: Schema) -> str:
    classes: list[str] = []
    fields = _fields(schema, _class_name(definition.name), classes)
    arguments = "".join(f"    {field},\n" for field in fields)
    docstring = _docstring(definition.description, "Args", schema)
    return f"{''.join(classes)}def {definition.name}(\n{arguments}) -> dict:\n{docstring}"


def _class_name(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def _docstring(summary: str, heading: str, schema: Schema) -> str:
    properties = schema.get("properties", {})
    entries = "".join(f"    {name}: {child.get('description', '')}\n" for name, child in properties.items())
    return f'  """{summary}\n\n  {heading}:\n{entries}  """\n'


def _fields(schema: Schema, owner: str, classes: list[str]) -> list[str]:
    """The annotated fields of an object. The classes that they need are appended to `classes`."""
    required = set(schema.get("required", ()))
    fields = []
    for name, child in schema.get("properties", {}).items():
        annotation = _annotation(child, owner + _class_name(name), classes)
        if name not in required:
            annotation += f" | None = {child.get('default')!r}"
        elif child.get("nullable"):
            annotation += " | None"
        fields.append(f"{name}: {annotation}")
    return fields


def _annotation(schema: Schema, name: str, classes: list[str]) -> str:
    if schema.get("enum"):
        return f"Literal{schema['enum']!r}"
    if "anyOf" in schema:
        return " | ".join(_annotation(branch, name, classes) for branch in schema["anyOf"])
    branches = []
    for kind in schema.get("type", [""]):
        if kind == "array":
            branches.append(f"list[{_annotation(schema.get('items', {}), name, classes)}]")
        elif kind == "object" and "properties" in schema:
            body = "".join(f"  {field}\n" for field in _fields(schema, name, classes))
            docstring = _docstring(schema.get("description", ""), "Attributes", schema)
            classes.append(f"@dataclasses.dataclass(kw_only=True)\nclass {name}:\n{docstring}{body}\n")
            branches.append(name)
        else:
            branches.append(PYTHON_TYPES.get(kind, "Any"))
    return " | ".join(branches)


def _declaration(definition: Definition, schema: Schema) -> str:
    members = {"description": definition.description, "parameters": _declared(schema)}
    shown = {key: value for key, value in members.items() if value}
    return f"declaration:default_api:{definition.name}{_compact(shown)}"


def _declared(schema: Schema) -> Schema:
    """The part of a schema that a declaration shows."""
    shown = {key: schema[key] for key in ("description", "enum", "nullable", "required", "title") if schema.get(key)}
    if "type" in schema:
        shown["type"] = schema["type"][0].upper()
        if "null" in schema["type"][1:]:
            shown["nullable"] = True
    if "properties" in schema:
        shown["properties"] = {name: _declared(child) for name, child in schema["properties"].items()}
    if schema.get("items"):
        shown["items"] = _declared(schema["items"])
    if "anyOf" in schema:
        shown["anyOf"] = [_declared(branch) for branch in schema["anyOf"]]
    return shown


def _compact(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_compact(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_compact, value)) + "]"
    return QUOTE + value + QUOTE if isinstance(value, str) else literal(value)


GENERATE_CONTENT = WireShape(
    api="gemini",
    provider="gemini",
    telling_key="contents",
    system_keys=("system_instruction", "systemInstruction"),
    messages_key="contents",
    tool_groups=("function_declarations", "functionDeclarations"),
    schema_key="parameters",
    raw_schema_keys=("parameters_json_schema", "parametersJsonSchema"),
)

PROVIDER = Provider(
    name="gemini",
    title="Gemini",
    brand="Gemini",
    price_id="google",
    default_model="gemini-3.5-flash",
    families=FAMILIES,
    name_patterns=NAME_PATTERNS,
    shapes=(GENERATE_CONTENT,),
    host_styles={"vertex": "strings"},
    renderer=RequestRenderer(tool=weigh_tool, request=weigh_request),
    cache=CachePolicy(automatic="best effort", step=1),
    tool_limits=ToolLimits(
        name_pattern=r"[A-Za-z_][\w.:-]{0,127}", root_union="refused when strict", arrays_need_items=True
    ),
    schemas=SchemaTraits(hides_constraints=True),
    has_structured_output=True,
)
