"""Signs of a prompt or a tool in YAML, JSON and TOML."""

from promptlint.languages.data.frameworks import AGENT_FORMATS
from promptlint.languages.mentions import Mention, field_mention
from promptlint.languages.triggers import Trigger, key_triggers
from promptlint.project.settings import Discovery
from promptlint.recognize.facts import FieldFollowUp, FollowUp
from promptlint.recognize.personas import PERSONAS

# After a key: a block of text, a list, an anchor or alias, or a line of several words.
_TEXT_FOLLOWS = r"""\w*["']?[ \t]*[:=]\s*(?:[|>&*\[-]|"{3}|'{3}|(?:[^\s{:]{1,40} ){2}|["']?[\x80-\xff]{9})"""
_TRIGGERS = (
    *(Trigger(word, _TEXT_FOLLOWS) for word in ("system", "prompt", "instruction", "persona", "preamble")),
    *(Trigger(agent.requires[0], _TEXT_FOLLOWS) for agent in AGENT_FORMATS if agent.requires),
    Trigger("role", r"""["']?\s*[:=]\s*["']?(?:system|developer)\b"""),
    Trigger("input", r"""_?schema["']?\s*(?:[:=]\s*[{*&a-z]|\])"""),
    Trigger("parameters", r"""["']?\s*(?:[:=]\s*(?:\{|\n\s*\w|[*&])|(?<=\.parameters)\])"""),
    Trigger(
        "tools",
        r"""(?:["']?[ \t]*[:=]|\]\]|\.[\w-]+\])[\s\S]{0,400}?(?:description|docstring)["']?[ \t]*[:=]""",
        beside=("{{", "param", "arg", "inputs"),
    ),
    Trigger("prompt", r"lint: *(?:user-)?prompt"),
    *(Trigger(word, rest) for word, rest in PERSONAS.items()),
)


def data_triggers(discovery: Discovery) -> tuple[Trigger, ...]:
    return (*_TRIGGERS, *key_triggers(discovery.prompt_keys))


def mention_of(follow_up: FollowUp) -> Mention | None:
    """Data has keys, but no classes and no calls."""
    return field_mention(follow_up) if isinstance(follow_up, FieldFollowUp) and not follow_up.owner else None
