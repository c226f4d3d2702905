"""Signs of a tool in Python, besides the calls that the frameworks' entries name."""

from promptlint.discover.triggers import GETS, Trigger

_NAMES_A_TOOL = r"""name(?:["']\s*:|=)\s*(?:f?["']|_?[A-Z]|self\.|cls\.)"""

TOOL_TRIGGERS = (
    Trigger(
        "@",
        r"[\w.]*(?:tool\b|tool_plain|system_prompt|instructions\b|(?:function|action|register|skill|command|capability)\([^@]{0,300}?desc)",
    ),
    Trigger("class ", r"\w*(?:tool\b|\([\w.,\s\[\]]*tool\b)"),
    Trigger("args_schema", GETS),
    Trigger("tool", r"""s=\[\s*[a-z_][\w.]*\s*[,\]]"""),
    Trigger(
        "tool",
        r"(?:_plain|spec|def|definition|schema|param|info|metadata|\.from_\w+)?\(\s*[\w\"']",
        r"""(?:\b|add_|register_)[Tt]ool(?:_plain)?\((?:[\w.]+\)|(?:fn|func|function)=)|Tool\.from_|description=|[Tt]ool\w*\(\s*["']""",
    ),
    Trigger("parameters", r"""(?:_json_schema)?(?:["']\s*:|=)""", _NAMES_A_TOOL),
    Trigger("input", r"""_?schema(?:["']\s*:|=)""", _NAMES_A_TOOL),
    Trigger("function", r"""["']\s*[:,]\s*\{?\s*["']name["']\s*:\s*["']""", "description"),
    Trigger("mount(", "", "(?i)mcp|server"),
)
