"""Hugging Face's client for hosted models."""

from promptlint.languages.python.framework import PythonFramework
from promptlint.recognize.framework import Sink

FRAMEWORK = PythonFramework(
    name="huggingface",
    modules=("huggingface_hub",),
    sinks=(
        Sink(
            calls=("chat_completion", "chat.completions.create"),
            api="openai-chat",
            messages=("messages", 0),
            model=("model", "self*"),
            output=("response_format",),
        ),
    ),
)
