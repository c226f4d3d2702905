"""The model that a request goes to, where its framework has a say: a default, or a short name for one."""

from promptlint.model.tool import ProviderName
from promptlint.recognize.arguments import given
from promptlint.recognize.framework import Framework, Sink
from promptlint.recognize.model_names import model_name
from promptlint.values.tracing import traced
from promptlint.values.types import Call, Unknown, Value, known, options

_PROVIDER_WORDS: dict[str, ProviderName] = {
    "OpenAI": "openai",
    "Anthropic": "anthropic",
    "Gemini": "gemini",
    "Google": "gemini",
}


def model_of(call: Call, framework: Framework, sink: Sink, may_trace: bool) -> str | None:
    model = next((model for _, model in given(call, sink.model)), None)
    if model is None:
        return None if call.keywords.rest else sink.default_model
    name = model_name(model, may_trace, framework.model_aliases) or _default_of_class(model, framework)
    # A size of context window may follow in brackets, as in `sonnet[1m]`.
    return framework.model_aliases.get(name.partition("[")[0], name) if name else None


def provider_of(model: Value) -> ProviderName | None:
    """By the library's class for the model, such as `ChatOpenAI`, for when its name is not known."""
    classes = [
        callee.dotted.rpartition(".")[2]
        for way in options(model if isinstance(known(model), Call) else traced(model))
        if isinstance(way, Call) and isinstance(callee := way.callee(), Unknown)
    ]
    found = {next((name for word, name in _PROVIDER_WORDS.items() if word in made), None) for made in classes}
    return found.pop() if len(found) == 1 else None


def _default_of_class(model: Value, framework: Framework) -> str | None:
    made = known(model)
    if not isinstance(made, Call) or made.arguments or made.keywords.rest:
        return None
    names_one = any("model" in keyword or "deployment" in keyword for keyword in made.keywords.entries)
    return None if names_one else framework.default_models.get(made.name)
