"""Tells from a Python file's bytes that it calls a model through some library."""

import re

from promptlint.languages.python.frameworks import built_in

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
_MODULES = "|".join(
    re.escape(module) + (r"\w+" if module.endswith("_") else r"\b")
    for module in (*(module for entry in _SENDING for module in entry.modules), *_OTHERS)
)
# Each starts with a fixed word, which makes the search quick.
_IMPORTS = [
    re.compile(rf"from (?<![^\n ]from )({_MODULES})[\w.]* import".encode()),
    re.compile(rf"import (?:(?<=\nimport )|(?<=  import )|(?<=\Aimport ))({_MODULES})".encode()),
    re.compile(rb"from (google) import genai"),
]
_METHOD_CALL = re.compile(
    rb"\.(?:(?:(?<=completions\.)|(?<=responses\.)|(?<=messages\.)|(?<=chats\.)|(?<=Completion\.))(?:a?create|parse)"
    rb"|(?<!images\.)(?:a?(?:invoke|stream|predict|complete|completion|chat|generate)|converse)\w*"
    rb"|run(?<!asyncio\.run)(?<!uvicorn\.run)(?<!subprocess\.run)(?<!app\.run)(?<!mcp\.run)(?:_sync|_stream\w*|_async)?"
    rb")\("
)
_CALLS = (b"Agent(", b"completion(", b"Predict(", b"ChainOfThought(", b"ReAct(")


def library_called(data: bytes) -> str:
    """The library's name, or an empty string. Importing its types, or only making a client, does not count."""
    for name in (match[1].decode() for pattern in _IMPORTS for match in pattern.finditer(data)):
        if re.search(_SIGNS.get(name, b""), data):
            return name if any(call in data for call in _CALLS) or _METHOD_CALL.search(data) else ""
    return ""
