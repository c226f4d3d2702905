"""All that the byte scan looks for in Python."""

import re
from collections.abc import Iterable, Iterator

from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.frameworks import frameworks
from promptlint.languages.python.prompt_triggers import PROMPT_TRIGGERS
from promptlint.languages.python.tool_triggers import TOOL_TRIGGERS
from promptlint.languages.triggers import GETS, Trigger, key_triggers
from promptlint.project.settings import Discovery
from promptlint.recognize.framework import Framework

_OF_MODELS = ("llm", "prompt", "chain.", "model.invoke", "model.ainvoke")


def python_triggers(discovery: Discovery) -> tuple[Trigger, ...]:
    decorators = [Trigger(name.rpartition(".")[2].lower() or "@", r"\b") for name in discovery.tool_decorators]
    own = [trigger for entry in frameworks(discovery) for trigger in _triggers_of(entry)]
    triggers = (*PROMPT_TRIGGERS, *TOOL_TRIGGERS, *key_triggers(discovery.prompt_keys), *decorators, *own)
    return (*dict.fromkeys(triggers), _partial_trigger(frameworks(discovery)))


def _partial_trigger(entries: Iterable[Framework]) -> Trigger:
    """For the call that completes a request which `functools.partial` began."""
    sinks = [sink for entry in entries for sink in entry.sinks if sink.kind == "call"]
    names = "|".join(sorted({re.escape(call.rpartition(".")[2]) for sink in sinks for call in sink.calls}))
    return Trigger("messages=", "", beside=("partial(",), file=rf"partial\(\s*[\w.()]*\b(?:{names})\s*,")


def _triggers_of(entry: PythonFramework) -> Iterator[Trigger]:
    yield from entry.triggers
    yield from _call_triggers(entry)
    yield from _chain_triggers(entry)
    for name in (*entry.system_keys, *entry.method_lists):
        yield Trigger(name.lower(), GETS)
    for name in (*entry.message_calls.chat_templates, *entry.message_calls.chat_template_methods):
        yield Trigger(f"{name.lower()}(", "")


def _imports_of(entry: Framework) -> tuple[str, ...]:
    return tuple({f"{verb} {name.partition('.')[0]}": None for name in entry.modules for verb in ("import", "from")})


def _chain_triggers(entry: PythonFramework) -> Iterator[Trigger]:
    if entry.chains is None:
        return
    for method in (*entry.chains.run_methods, *entry.chains.batch_methods):
        yield Trigger(f".{method}", "[(,]", beside=_imports_of(entry))
        if entry.chains.is_told_by_input:
            # A function may be handed a model without its file importing the framework.
            yield Trigger(f".{method}(", r"\s*[^\s)]", r"(?i)llm|model|chain|chat|prompt|messages", beside=_OF_MODELS)
    for name in entry.chains.joiners:
        yield Trigger(f"{name.lower()}(", "", beside=_imports_of(entry))


def _call_triggers(entry: Framework) -> Iterator[Trigger]:
    """A call is a framework's if its keywords say so, or if the file imports the framework."""
    imports = _imports_of(entry)
    calls = [(call, sink.requires) for sink in entry.sinks for call in sink.calls]
    for call, keywords in calls + [(call, None) for maker in entry.makers for call in maker.calls]:
        # A method may also be handed to something that calls it.
        word, ending = (call.lower(), "[(,]") if "." in call else (call.lower() + "(", "")
        is_a_call = rf"(?<!\w.{{{len(word)}}})(?<!def .{{{len(word)}}}){ending}"
        if imports:
            yield Trigger(word, is_a_call, beside=imports)
        if keywords is not None:
            yield Trigger(word, is_a_call, rf"\*\*|{keywords[0]}=" if keywords else "")
