"""OpenAI: tools are TypeScript declarations in a namespace."""

from promptlint.cost.counter import Counter
from promptlint.model import Count
from promptlint.providers.payload import Definition, Payload, RequestWeight
from promptlint.providers.target import Target
from promptlint.schema.sanitize import Schema, inlined, literal

OPENING = "# Tools\n\n## functions\n\nnamespace functions {\n\n"
SEPARATOR = ";\n\n"
CLOSING = "} // namespace functions"

MESSAGE_FRAME = 4
NAMED_CHOICE = 7
PRO_REASONING = Count(1520, error=30)
# By style: the tokens that start the reply, and what the tool block adds to its own text on Chat and on Responses.
FRAMES = {"gpt-4": (3, 3, -3), "o": (2, 4, 2), "gpt-5": (2, 84, 2)}


def tool(definition: Definition, target: Target, count: Counter) -> Count:
    # The separator goes first because it merges with the `//` that follows it.
    return count(SEPARATOR + _declaration(definition))


def request(payload: Payload, target: Target, count: Counter) -> RequestWeight:
    reply_frame = FRAMES[target.facts.style][0]
    everything = payload.system + payload.messages
    frame = count.fixed(MESSAGE_FRAME * len(everything) + reply_frame) + count(*(each.name for each in everything))
    if payload.option("reasoning", "mode") == "pro":
        frame += PRO_REASONING
    tools = sum((tool(definition, target, count) for definition in payload.tools), Count())
    return RequestWeight(
        frame=frame,
        preamble=_tool_block(payload, target, count) - tools if payload.tools else Count(),
        tools=tools,
        system=count(*("".join(message.texts) for message in payload.system)),
        messages=count(*("".join(message.texts) for message in payload.messages)),
    )


def _tool_block(payload: Payload, target: Target, count: Counter) -> Count:
    """All that the tools add to the request."""
    facts, choice, chat = target.facts, payload.choice, target.api == "openai-chat"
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
    return block + Count(int(choice.mode == "none"))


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
