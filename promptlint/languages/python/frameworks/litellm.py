"""LiteLLM, which takes OpenAI's shapes for every provider."""

from promptlint.recognize.framework import Framework, Sink

FRAMEWORK = Framework(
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
