"""LiteLLM, which takes OpenAI's shapes for every provider."""

from promptlint.languages.python.framework import PythonFramework
from promptlint.recognize.framework import Sink
from promptlint.recognize.switch_entries import CacheSetting, Offer, Switches

# The frameworks that call a model through LiteLLM pass these on.
INJECTION_POINTS = CacheSetting(
    path="cache_control_injection_points", lists_points=True, when_model="claude|nova|gemini"
)
INJECTING = Offer(
    argument="cache_control_injection_points",
    code='[{"location": "message", "role": "system"}, {"location": "message", "index": -1}]',
    code_for_batch='[{"location": "message", "role": "system"}]',
    when_model="claude",
)

_SWITCHES = Switches(
    caching=(
        INJECTION_POINTS,
        CacheSetting(path="enable_prompt_caching", marks=("system", "request"), when_model="claude"),
        CacheSetting(
            path="enable_anthropic_prompt_caching", is_global=True, marks=("system", "request"), when_model="claude"
        ),
    ),
    cache_offers=(INJECTING,),
)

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
            switches=_SWITCHES,
            requires=("model", "messages"),
        ),
        Sink(
            calls=("responses", "aresponses"),
            api="litellm",
            system=("instructions",),
            messages=("input",),
            memory=("previous_response_id",),
            sends_instructions=True,
            output=("text_format", "text.format"),
        ),
    ),
)
