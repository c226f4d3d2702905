"""Tells from a Python file's bytes that it calls a model through some library."""

import re

from promptlint.languages.python.frameworks import built_in
from promptlint.languages.trigger_search import compiled
from promptlint.languages.word_search import WordSearch

# These have no entry, so nothing that they send is found.
_OTHERS = (
    "agno",
    "cohere",
    "dspy",
    "groq",
    "haystack",
    "instructor",
    "mistralai",
    "ollama",
    "semantic_kernel",
    "together",
)
# A name that projects also give to packages of their own, or a library with other uses, needs more than its import.
_SIGNS = {
    "agents": rb"from agents import [^\n]*(?:\(|Agent\b|Runner\b)",
    "boto3": rb"bedrock-runtime",
    "aioboto3": rb"bedrock-runtime",
}

_SENDING = [entry for entry in built_in() if any(sink.kind != "server" for sink in entry.sinks)]
_NAMES = (*(module for entry in _SENDING for module in entry.modules), *_OTHERS)
_MODULES = "|".join(re.escape(module) + (r"\w+" if module.endswith("_") else r"\b") for module in _NAMES)
_IMPORT_WORDS = WordSearch(["from google ", *(f"{verb} {name}" for name in _NAMES for verb in ("from", "import"))])
_IMPORTS = [
    rf"from (?<![^\n ]from )({_MODULES})[\w.]* import",
    rf"import (?:(?<=\nimport )|(?<=  import )|(?<=\Aimport ))({_MODULES})",
    r"from (google) import genai",
]
_METHOD_CALL = (
    r"\.(?:(?:(?<=completions\.)|(?<=responses\.)|(?<=messages\.)|(?<=chats\.)|(?<=Completion\.))(?:a?create|parse)"
    r"|(?<!images\.)(?:a?(?:invoke|stream|predict|complete|completion|chat|generate)|converse)\w*"
    r"|run(?<!asyncio\.run)(?<!uvicorn\.run)(?<!subprocess\.run)(?<!app\.run)(?<!mcp\.run)(?:_sync|_stream\w*|_async)?"
    r")\("
)
_CALLS = (b"Agent(", b"completion(", b"Predict(", b"ChainOfThought(", b"ReAct(")


def library_called(data: bytes) -> str:
    """The library's name, or an empty string. Importing its types, or only making a client, does not count."""
    starts = sorted({start for _, start, _ in _IMPORT_WORDS.find(data)})
    imports = (compiled(pattern).match(data, start) for pattern in _IMPORTS for start in starts)
    for name in (match[1].decode() for match in imports if match):
        if re.search(_SIGNS.get(name, b""), data):
            return name if any(call in data for call in _CALLS) or compiled(_METHOD_CALL).search(data) else ""
    return ""
