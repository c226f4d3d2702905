"""Signs of a tool in Python, besides the calls that the frameworks' entries name."""

from promptlint.languages.triggers import GETS, Trigger

_NAMES_A_TOOL = r"""name(?:["']\s*:|=)\s*(?:f?["']|_?[A-Z]|self\.|cls\.|name,)"""

_ABOUT_MODELS = ("llm", " agent", "openai", "anthropic", " tool", ".tool", "tool_", "_tool")

TOOL_TRIGGERS = (
    # A description that is translated is for people.
    Trigger(
        "@",
        r"[\w.]*(?:tool\b|_function\b|_callable\b|"
        r"""(?:function|action|register|skill|command|capability)\((?:[^@]{0,300}?desc\w*+(?!=(?:_|gettext\w*)\()|"""
        r"""\s*f?["']+\s*\w+ \w))""",
    ),
    Trigger("@", r"[\w.]*(?:register|action|command|skill|function|capability)\s*[(\n]", beside=_ABOUT_MODELS),
    Trigger("class ", r"\w*(?:tool\b|\([\w.,\s\[\]]*tool(?:base|def|definition|spec|mixin|interface|abc|with\w+)?\b)"),
    Trigger(".register(self.", "", beside=("tool",)),
    Trigger("tools=", r"\w+", r"super\(\)\.__init__", beside=("super().__init__(",)),
    Trigger("return [", r"\s*self\.\w+\s*[,\]]", function=r"\A(?:async )?def (?:get_)?tools\b"),
    Trigger("args_schema", GETS),
    Trigger(".from_function(", "", beside=("tool",)),
    # A tool's result, in a file that may write it as JSON.
    *(
        Trigger(word, r"""["'=]""", beside=("dump",))
        for word in ("tool_result", "tool_call_id", "function_call_output", "iserror")
    ),
    Trigger("textcontent(", "", beside=("dump",)),
    Trigger("parameters", r"""(?:: [^=\n]{1,40})? = \{\s*["']type"""),
    Trigger("tools=", r"""\[\s*[a-z_][\w.]*\s*[,\]]"""),
    Trigger(
        "tool",
        r"(?:_plain|spec|def|definition|schema|param|info|metadata|\.from_\w+)?\(\s*[\w\"']",
        r"""(?:\b|add_|register_|Function)[Tt]ool(?:_plain)?\(\s*(?:[\w.]+\s*[,)]|(?:fn|func|function)=)|Tool\.from_|desc(?:ription)?=|[Tt]ool\w*\(\s*["']""",
    ),
    Trigger("parameters", r"""(?:_json_schema)?(?:["']\s*:|=)""", _NAMES_A_TOOL),
    *(Trigger(word, r"""["']\s*:|=""", _NAMES_A_TOOL) for word in ("input_schema", "inputschema")),
    *(Trigger(f"function{quote}", r"""\s*[:,]\s*\{?\s*["']name["']\s*:\s*["']""", "description") for quote in "\"'"),
)
