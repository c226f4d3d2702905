"""Signs of a prompt or a tool in YAML, JSON and TOML."""

from promptlint.languages.python.prompt_triggers import PERSONAS
from promptlint.languages.triggers import Trigger

# After a key: a block of text, a list, an anchor or alias, or a line of several words.
_TEXT_FOLLOWS = r"""\w*["']?[ \t]*[:=]\s*(?:[|>&*\[-]|"{3}|'{3}|(?:[^\s{:]{1,40} ){2}|["']?[\x80-\xff]{9})"""
DATA_TRIGGERS = (
    *(Trigger(word, _TEXT_FOLLOWS) for word in ("system", "prompt", "instruction", "backstory", "persona", "preamble")),
    Trigger("role", r"""["']?\s*[:=]\s*["']?(?:system|developer)\b"""),
    Trigger("input", r"""_?schema["']?\s*(?:[:=]\s*[{*&a-z]|\])"""),
    Trigger("parameters", r"""["']?\s*(?:[:=]\s*(?:\{|\n\s*\w|[*&])|(?<=\.parameters)\])"""),
    Trigger("prompt", r"lint: *(?:user-)?prompt"),
    *(Trigger(word, rest) for word, rest in PERSONAS.items()),
)
