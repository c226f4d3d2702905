"""OpenAI's GPT and o-series. Tools are billed as TypeScript declarations in a namespace."""

from promptlint.model import Api, Count
from promptlint.providers.payload import Definition, Payload, RequestWeight
from promptlint.providers.provider import (
    CachePolicy,
    CountTokens,
    ExplicitMode,
    ModelFacts,
    Provider,
    RequestRenderer,
    SchemaTraits,
    ToolLimits,
    ToolSearch,
    Version,
    WireShape,
)
from promptlint.schema.sanitize import inlined, literal
from promptlint.schema.walk import Schema


def _older(style: str, searches_tools: bool = False) -> ModelFacts:
    return ModelFacts("o200k_base", style, 1024, searches_tools=searches_tools, has_older_cache=True)


FAMILIES: dict[str, dict[Version, ModelFacts]] = {
    "gpt": {
        (3, 5): ModelFacts("cl100k_base", "gpt-4", has_older_cache=True),
        (4, 0): ModelFacts("cl100k_base", "gpt-4", has_older_cache=True),
        (4, 1): _older("gpt-4"),
        (4, 5): _older("gpt-4"),
        **{(5, minor): _older("gpt-5", searches_tools=minor >= 4) for minor in range(6)},
        (5, 6): ModelFacts("o200k_base", "gpt-5", 1024, searches_tools=True),
    },
    "gpt-4o": {(4, 0): _older("gpt-4")},
    "o1-early": {(1, 0): _older("gpt-4")},
    "o": {(major, 0): _older("o") for major in (1, 3, 4)},
}

NAME_PATTERNS = (
    ("gpt-4o", r"(?:chat)?gpt-(?P<major>4)o"),
    ("gpt", r"gpt-(?P<major>3)\.?(?P<minor>5)"),
    ("gpt", r"gpt-(?P<major>\d+)(?:\.(?P<minor>\d+))?"),
    ("o1-early", r"o(?P<major>1)-(?:mini|preview)"),
    ("o", r"o(?P<major>\d)(?:-|$)"),
)

OPENING = "# Tools\n\n## functions\n\nnamespace functions {\n\n"
SEPARATOR = ";\n\n"
CLOSING = "} // namespace functions"

MESSAGE_FRAME = 4
NAMED_CHOICE = 7
PRO_REASONING = Count(1520, error=30)
# By style: the tokens that start the reply, and what the tool block adds to its own text on Chat and on Responses.
FRAMES = {"gpt-4": (3, 3, -3), "o": (2, 4, 2), "gpt-5": (2, 84, 2)}


def weigh_tool(definition: Definition, facts: ModelFacts, count: CountTokens) -> Count:
    # The separator goes first because it merges with the `//` that follows it.
    return count(SEPARATOR + _declaration(definition))


def weigh_request(payload: Payload, facts: ModelFacts, api: Api, count: CountTokens) -> RequestWeight:
    reply_frame = FRAMES[facts.style][0]
    messages = payload.system + payload.messages
    frame = count.fixed(MESSAGE_FRAME * len(messages) + reply_frame) + count(*(message.name for message in messages))
    if payload.option("reasoning", "mode") == "pro":
        frame += PRO_REASONING
    tools = sum((weigh_tool(definition, facts, count) for definition in payload.tools), Count())
    return RequestWeight(
        frame=frame,
        preamble=_tool_block(payload, facts, api, count) - tools if payload.tools else Count(),
        tools=tools,
        system=count(*("".join(message.texts) for message in payload.system)),
        messages=count(*("".join(message.texts) for message in payload.messages)),
    )


def _tool_block(payload: Payload, facts: ModelFacts, api: Api, count: CountTokens) -> Count:
    """All that the tools add to the request."""
    choice, chat = payload.choice, api == "openai-chat"
    declarations = "".join(_declaration(definition) + SEPARATOR for definition in payload.tools) + CLOSING
    hidden = facts.forced_preamble if choice.mode in ("any", "named") else facts.preamble
    block = count.fixed(hidden + FRAMES[facts.style][1 if chat else 2])
    if facts.style == "gpt-5":
        return block + count(OPENING, declarations)
    block += count(OPENING + declarations)
    if facts.style == "o":
        return block
    if chat and payload.system:
        # The block joins the system message after a blank line, and so needs no frame of its own.
        ending = "".join(payload.system[0].texts)[-40:]
        block += count(ending + "\n\n") - count(ending) + Count(-MESSAGE_FRAME)
    if choice.mode == "named":
        return block + Count(NAMED_CHOICE) + count(*choice.names[:1])
    if choice.mode == "any" and not chat and len(payload.tools) == 1:
        return block + Count(NAMED_CHOICE) + count(payload.tools[0].name)
    return block + Count(1 if choice.mode == "none" else 0)


def _declaration(definition: Definition) -> str:
    # A deferred function still shows its name and description.
    schema = {} if definition.deferred else inlined(definition.schema)
    argument = f"_: {_heading(schema)}{_object(schema)}" if "properties" in schema else ""
    return f"{_comment(definition.description)}type {definition.name} = ({argument}) => any"


def _comment(text: str) -> str:
    return "".join(f"// {line}\n" for line in map(str.strip, text.split("\n")) if line)


def _heading(schema: Schema) -> str:
    comments = [_comment(schema.get(key, "")) for key in ("title", "description")]
    return "//\n".join(comment for comment in comments if comment)


def _type(schema: Schema) -> str:
    if "const" in schema:
        return literal(schema["const"])
    if "enum" in schema:
        return " | ".join(map(literal, schema["enum"]))
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    kinds = schema.get("type") or ["object" if "properties" in schema else "any"]
    if len(kinds) > 1 and schema.get("description"):
        return "\n | ".join(_heading(schema) + _single_type(schema, kind) for kind in kinds[:7])
    return " | ".join(_single_type(schema, kind) for kind in kinds)


def _single_type(schema: Schema, kind: str) -> str:
    if kind == "string" and schema.get("format"):
        return f'string // format: "{schema["format"]}"\n'
    if kind in ("integer", "number"):
        bounds = ", ".join(f"{key}: {schema[key]}" for key in ("minimum", "maximum") if key in schema)
        return f"number, // {bounds}\n" if bounds else "number"
    if kind == "array":
        items = schema.get("items", {})
        element = _heading(items) + _type(items)
        return f"Array<{element}>" if "{" in element or "|" in element else f"{element}[]"
    return _object(schema) if kind == "object" and "properties" in schema else kind


def _object(schema: Schema) -> str:
    required = set(schema.get("required", ()))
    fields, lines = [], []
    for name, child in schema["properties"].items():
        fields.append(f"{name}{'' if name in required else '?'}: {_type(child)}")
        default = f" // default: {literal(child['default'])}" if "default" in child else ""
        lines.append(f"{_heading(child)}{fields[-1]},{default}\n")
    commented = any(line != f"{field},\n" or "\n" in field for field, line in zip(fields, lines, strict=True))
    return "{\n" + "".join(lines) + "}" if commented else "{ " + ", ".join(fields) + " }"


CHAT = WireShape(
    api="openai-chat", provider="openai", tool_type="function", tool_wrapper="function", schema_key="parameters"
)
RESPONSES = WireShape(
    api="openai-responses",
    provider="openai",
    telling_key="input",
    system_keys=("instructions",),
    messages_key="input",
    tool_type="function",
    schema_key="parameters",
    strict_by_default=True,
)

PROVIDER = Provider(
    name="openai",
    title="OpenAI",
    brand="GPT",
    price_id="openai",
    default_model="gpt-5.4",
    families=FAMILIES,
    name_patterns=NAME_PATTERNS,
    shapes=(CHAT, RESPONSES),
    shares_apis=True,
    renderer=RequestRenderer(tool=weigh_tool, request=weigh_request),
    cache=CachePolicy(
        automatic="always",
        explicit_mode=ExplicitMode(argument="prompt_cache_options", key="mode", value="explicit"),
        marker_names={"openai-chat": "prompt_cache_breakpoint", "openai-responses": "prompt_cache_breakpoint"},
        most_writes=4,
        late_instructions=("gpt-6.2-sol", "gpt-6.2-astra", "gpt-6.3-astra"),
        lifetimes=(30,),
    ),
    older_cache=CachePolicy(
        automatic="always",
        step=128,
        left_out=r"^chatgpt-4o|^gpt-4o-2024-05-13|-pro\b|^gpt-4o(?:-mini)?-(?:audio|search|transcribe|tts)",
    ),
    tool_limits=ToolLimits(
        name_pattern=r"[\w-]{1,64}",
        root_union="refused when strict",
        strict_refuses=("allOf", "not", "if", "dependentRequired", "dependentSchemas"),
        arrays_need_items=True,
        strict_closes_objects=True,
        strict_requires_all=True,
    ),
    schemas=SchemaTraits(takes_type_lists=True),
    tool_search=ToolSearch(api="openai-responses", how="a deferred namespace and `tool_search`"),
    has_structured_output=True,
)
