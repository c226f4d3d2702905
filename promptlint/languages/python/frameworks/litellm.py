"""LiteLLM, which takes OpenAI's shapes for every provider."""

from promptlint.languages.python.framework import PythonFramework
from promptlint.recognize.framework import Sink

FRAMEWORK = PythonFramework(
    name="litellm",
    modules=("litellm",),
    sinks=(
        Sink(
            calls=("completion", "acompletion"),
            api="litellm",
            messages=("messages", 1),
            model=("model", 0),
            tools=("tools", "functions"),
            output=("response_format",),
            requires=("model", "messages"),
        ),
        Sink(
            calls=("responses", "aresponses"),
            api="litellm",
            system=("instructions",),
            messages=("input",),
            output=("text_format", "text.format"),
        ),
    ),
)
