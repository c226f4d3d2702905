"""Signs of a prompt, a message or a request body in Python."""

from promptlint.languages.triggers import GETS, Trigger
from promptlint.recognize.personas import PERSONAS

# The value starts with a string of some length, perhaps inside a few calls, brackets or fallbacks.
_GETS_TEXT = (
    rf"""\w*{GETS}[\s(\[]*+(?:[^\n"']{{0,60}}?|[^\n]{{0,60}}(?:\.join\(| or |["'],))[\s(\[]*+"""
    r"""[rfu]{0,2}(?:"{3}|'{3}|"[^"\n]{20}|'[^'\n]{20}|["'][^\n]*["'],?\n\s*f?["'])"""
)
_ROLE_IS = r"""["']?\s*[:=]\s*(?:["']|[\w.]+\.)"""
_SOME_TEXT = r"""(?:"{3}|'{3}|"[^"\n]{40}|'[^'\n]{40})"""
PROMPT_OR_TEXT = rf"(?i)prompt|template|instruction|{_SOME_TEXT}"
_NOT_PASSED_ON = r"(?!\s*(?:none|system|instructions?)\s*[,)}\n])"


def sending_triggers(*methods: str) -> tuple[Trigger, ...]:
    """For calls that pass a text to something named like a model. Each is how a method's name ends, in lower case."""
    passes_text = r"""\s*(?:\w+,\s*)?(?:\w+=)?(?:[\w.]*(?:prompt|template|instruction)|[rf]*["'])"""
    names_a_model = r"(?i)llm|model|agent|chain|chat|runner|template"
    return tuple(Trigger(f"{method}(", passes_text, names_a_model) for method in methods)


PROMPT_TRIGGERS = (
    # Messages.
    Trigger("role", rf"""(?:{_ROLE_IS}(?:system|developer)\b|["']?\s*[:=]\s*[\w.]*sys\w*,|{_ROLE_IS}\w+["'] if )"""),
    Trigger(
        "role",
        rf"""{_ROLE_IS}(?:user|human)["']?,\s*["']?content["']?\s*[:=]\s*[^\n]{{0,60}}?(?:prompt|template|instruction|{_SOME_TEXT})""",
    ),
    Trigger("role", rf"{_ROLE_IS}(?:user|human)\b", PROMPT_OR_TEXT, is_secondary=True),
    Trigger(
        "role", rf"{_ROLE_IS}(?:user|human)\b", function=r"""(?i)role\W+(?:\w+\.)?system\b|system=""", is_secondary=True
    ),
    Trigger(
        "system",
        r"""["'],(?<=[( ]["']system["'],)\s*(?:\w*(?:prompt|system|instr)|[rf]*["'][^\n"']* |["']{3})""",
        r"""\(\s*["']system["'],""",
    ),
    Trigger("system", r"\s*,(?<=role\.system,)"),
    Trigger("human", r"""["']\s*,"""),
    Trigger("user_prompt=", "", PROMPT_OR_TEXT),
    *(Trigger(word, r"\s*\w*(?:prompt|template)") for word in ('user",', "user',")),
    # Keywords and keys that take a prompt, and names that are given some text.
    Trigger(
        "sys",
        r"""(?<!supports_sys)(?<!skip_sys)(?:tem)?_?(?:prompt|message|msg|instruction|template|content)s?(?:_template|_suffix|_prefix|_additions?|_sections?|_fragments?)?(?:=|["']\s*:)(?!\s*(?:none|true|false))""",
    ),
    Trigger(
        "sys",
        r"(?:tem)?_?(?:prompt|instruction)s?\w*\s*(?::[^=\n]{0,80})?\+?=\s*\(?\s*[\w.]*(?:prompt|template|load|read|path)",
    ),
    Trigger("sys", rf"(?:tem|_){_GETS_TEXT}", _SOME_TEXT + r"""|["'],?\n\s*f?["']"""),
    Trigger(
        "system",
        rf"""(?:=(?<![\w.]system=)|["']\s*:){_NOT_PASSED_ON}""",
        r"(?i)model|llm|messages|tools|prompt|user|agent|chat",
    ),
    Trigger("prompt", _GETS_TEXT, r"""["'][^"'\n]+ [^"'\n]+ [^"'\n]+ |"{3}|'{3}"""),
    Trigger("prompt", r"lint: *(?:user-)?prompt\b"),
    Trigger("instruction", rf"""s?(?:=|["']\s*:){_NOT_PASSED_ON}""", r"(?i)model|llm|tools|agent|assistant|mcp|chat"),
    Trigger("instruction", _GETS_TEXT),
    # A subclass of a framework's agent, in a file that imports only that.
    Trigger("agent(", "", r"(?s)\wAgent\(.*\b(?:instructions?|system_\w+)=(?!(?:instructions?|system_\w+|None)\b)"),
    Trigger(
        "sys",
        r"(?:tem)?_?(?:prompt|message|instruction)s?(?:_additions?|_sections?|_fragments?)?\((?:self|cls|\))",
        r"\A(?:async )?def ",
    ),
    Trigger("sys", r"(?:tem)?_?prompt\(", r"\A(?:async )?def "),
    *(Trigger(word, rf"""\s*=[\s(]*f?{_SOME_TEXT}""") for word in ("role", "persona", "preamble")),
    *(Trigger(word, rest) for word, rest in PERSONAS.items()),
    # Text that is added to a system prompt.
    Trigger("system_", r"""(?:prompt|message|instruction)s?(?:["']\])?(?: or ["']{2}\))?(?:\s*\+|\}\\n)"""),
    Trigger(
        "system_", r"(?:prompts|instructions|(?:prompt_)?(?:parts|blocks|sections|lines))\.(?:append|extend|insert)\("
    ),
    Trigger("system", r"""["']\]\s*\+""", beside=("messages",)),
    Trigger(
        "content", r"""(?:["']\])?\s*\+""", function=r"""==\s*["']system["']""", beside=('== "system"', "== 'system'")
    ),
    Trigger(
        "_system_",
        r"(?:prompt|instruction|message)s?\(",
        r"(?:pend|add|extend|set|update|with)_(?:to_system|system_[pi])",
    ),
    Trigger("append_instructions(", ""),
    # Request bodies, and calls that take the same keywords.
    Trigger("messages=", "", r"\bmodel=", r"""role["']?\s*[:=]\s*["']system|tools=[\[A-Z]""", is_secondary=True),
    Trigger("contents", r"""["']\s*:""", r"""["']parts["']"""),
    Trigger("prompt", r"""["']\s*:""", r"""(?s)\A(?=.*["']model["']).*["'](?:stream|system|options)["']"""),
    Trigger("messages", r"""["']\s*:""", "model|anthropic_version", r"""["'](?:system|tools)["']""", is_secondary=True),
    Trigger("tool", r"""s["']\s*:\s*(?:\[\s*\w|\w+_tools|tools\b|tool_)""", r"""["']model["']"""),
)
