"""What an agent is sent with that its own call does not say: a model for the whole program, a prompt from a hook."""

import os

from msgspec.structs import replace

from promptlint.languages.python.frames import Frame, Function
from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.framework_values import stored_values
from promptlint.languages.python.signatures import has_decorator
from promptlint.recognize.arguments import given, with_keywords
from promptlint.recognize.framework import Sink
from promptlint.values.types import Call, Entry, choice, items_of, location_of, options, ready


def with_stored_model(call: Call, framework: PythonFramework, sink: Sink, frame: Frame) -> tuple[Call, Sink]:
    """Only a file in the call's folder, or above it, counts: a collection of samples has a setting for each."""
    if any(given(call, sink.model)):
        return call, sink
    for store, key in framework.model_stores:
        models = [
            model
            for model in options(stored_values(store, key, frame.context.evaluator.root))
            if (place := location_of(model))
            and call.location.source.path.startswith(os.path.dirname(place.source.path) + os.sep)
        ]
        own = [model for model in models if (place := location_of(model)) and place.source is call.location.source]
        if models:
            entry = Entry(ready(choice(own or models)), call.location)
            return with_keywords(call, {key: entry}), replace(sink, model=(key,))
    return call, sink


def with_hooked_prompt(call: Call, framework: PythonFramework, sink: Sink) -> tuple[Call, Sink]:
    """The last hook's text takes the place of the system prompt."""
    hooks = [
        (decorator, Entry(ready(item.value), item.location))
        for keyword, decorator in framework.prompt_hooks.items()
        for item in items_of(call.argument(keyword), call.location)
        if isinstance(item.value, Function) and not item.optional and has_decorator(item.value.statement, decorator)
    ]
    if not hooks:
        return call, sink
    name, entry = hooks[-1]
    return with_keywords(call, {name: entry}), replace(sink, system=(name,))
