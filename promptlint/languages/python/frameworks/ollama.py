"""Ollama's own client."""

from promptlint.languages.python.framework import PythonFramework
from promptlint.recognize.framework import Sink

FRAMEWORK = PythonFramework(
    name="ollama",
    modules=("ollama",),
    sinks=(
        Sink(calls=("chat",), api="openai-chat", messages=("messages", 1), model=("model", 0), output=("format",)),
        Sink(
            calls=("generate",),
            api="openai-chat",
            system=("system",),
            user=("prompt", 1),
            model=("model", 0),
            output=("format",),
        ),
    ),
)
