"""Signs of an LLM in the bytes of a TypeScript or JavaScript file."""

import re

from promptlint.languages.triggers import Trigger, key_triggers
from promptlint.languages.typescript.frameworks import built_in
from promptlint.project.settings import Discovery
from promptlint.recognize.personas import PERSONAS

# These have no entry, so only what has a known shape is found.
_OTHERS = ("@aws-sdk/client-bedrock-runtime", "llamaindex", "ollama", "@mistralai/", "cohere-ai", "genkit")
_PACKAGES = (*(module for entry in built_in() for module in entry.modules), *_OTHERS)
_KEY = r"""["']?\s*[:=(]"""
_SHAPES = (
    Trigger("role", rf"""{_KEY}\s*(?:["'`]|[\w.]+\.)(?:system|developer)\b"""),
    Trigger("system", r"_?(?:prompt|message|instruction|role|template)"),
    Trigger("system", _KEY, beside=("model", "messages")),
    Trigger("sys", "_?prompt"),
    Trigger("instructions", _KEY, beside=("model", "agent", "tools")),
    Trigger("prompt", r"""\w*\s*(?::[^=\n]{0,40})?[:=]\s*\w*["'`][^"'`]{100}"""),
    Trigger("prompt", r"lint: *(?:user-)?prompt\b"),
    Trigger("input", "_?schema", beside=("description",)),
    Trigger("parametersjsonschema", _KEY),
    Trigger(
        "description",
        rf"(?:{_KEY}|,\s*\w*(?:schema|param))",
        beside=("tool'", 'tool"', "tools", "tool ", "tool(", "tool<", "tool.", "tool:", "tooldef"),
    ),
    Trigger("schema", r"\s*[:=]\s*z\.object", beside=("description:",)),
    Trigger("parameters", rf"{_KEY}(?!\s*\*)", beside=("'function'", '"function"', "functiondeclaration")),
    *(Trigger(word, r"[(<]") for word in (".tool", "registertool", ".addtool")),
    *(Trigger(word, r"\.(?:create|stream|parse)\(", beside=("model",)) for word in ("completions", "messages")),
    *(Trigger(word, r"\w*\(", beside=("model",)) for word in ("responses.create", "generatecontent")),
    *(Trigger(f"{quote}{word}", rest) for word, rest in PERSONAS.items() for quote in ("`", '"', "'", "\n")),
)
_CALL = re.compile(
    rb"(?:completions|responses|messages|chats)\.(?:create|parse|stream)\(|\.(?:invoke|generateContent\w*|chat)\("
    rb"|(?:generate|stream)(?:Text|Object)\(|Agent\(|\bquery\(\{|(?:Converse|InvokeModel)\w*Command\("
)
_IMPORT = re.compile(rb"""(?:from |require\(|import\()["']((?:@[\w-]+/)?[\w-]+)["'/]""")
# No one writes so much on a line.
_MINIFIED_LINE = 500
_MINIFIED_BLOCKS = 1000
_BROWSERIFY = b":[function(require,module,exports)"


def script_triggers(discovery: Discovery) -> tuple[Trigger, ...]:
    imports = (
        Trigger(f"{quote}{package}", "" if package.endswith("/") else r"""["'/@]""", beside=("import", "require"))
        for package in _PACKAGES
        for quote in ("from '", 'from "', "('", '("', "npm:")
    )
    own = (Trigger(sink.call.rpartition(".")[2].lower(), r"[(<]") for sink in discovery.sinks)
    return (*imports, *_SHAPES, *own, *key_triggers(discovery.prompt_keys))


def is_minified(data: bytes) -> bool:
    """Also for a bundle that Browserify has made, which holds a copy of each library."""
    if _BROWSERIFY in data or _is_mostly_minified(data):
        return True
    return len(data) > _MINIFIED_LINE * (data.count(b"\n") + 10) and data.count(b";") > len(data) // 500


def _is_mostly_minified(data: bytes) -> bool:
    """A minifier keeps the line breaks in templates, which can bring the average line down to an ordinary length."""
    if data.count(b"){") < _MINIFIED_BLOCKS:
        return False
    long_lines = b"".join(line for line in data.split(b"\n") if len(line) > _MINIFIED_LINE)
    return 2 * len(long_lines) > len(data) and long_lines.count(b"){") >= _MINIFIED_BLOCKS


def library_called(data: bytes) -> str:
    """The library's name, or an empty string. Importing its types, or only making a client, does not count."""
    for package in (match[1].decode() for match in _IMPORT.finditer(data)):
        if any(package.startswith(name) if name.endswith("/") else package == name for name in _PACKAGES):
            return package if _CALL.search(data) and not is_minified(data) else ""
    return ""
