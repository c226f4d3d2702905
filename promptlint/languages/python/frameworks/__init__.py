"""The providers and frameworks that are recognised. To add one, copy a file here: each defines `FRAMEWORK`."""

import pkgutil
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import TypeVar

from promptlint.languages.python.framework import PythonFramework
from promptlint.languages.python.frameworks.home_made import HOME_MADE
from promptlint.project.settings import Discovery
from promptlint.recognize.framework import Sink, ToolMaker

CONFIGURED = "configured"

T = TypeVar("T")


@cache
def built_in() -> tuple[PythonFramework, ...]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return tuple(module.FRAMEWORK for module in modules if hasattr(module, "FRAMEWORK"))


def from_all_frameworks(field: Callable[[PythonFramework], Iterable[T]]) -> tuple[T, ...]:
    """The values that the built-in entries have in one field, each once."""
    return tuple(dict.fromkeys(value for framework in built_in() for value in field(framework)))


def frameworks(discovery: Discovery) -> tuple[PythonFramework, ...]:
    """The user's own sinks and decorators come first, as one more entry."""
    # A wrapper around an API is taken to run the tools that the API's usual call does.
    usual_calls = {
        sink.api: sink for framework in built_in() for sink in reversed(framework.sinks) if sink.kind == "call"
    }
    sinks = tuple(
        Sink(
            calls=(sink.call,),
            api=sink.api,
            system=sink.system,
            user=sink.user,
            messages=sink.messages,
            tools=sink.tools,
            model=sink.model,
            runs_tools=usual_calls[sink.api].runs_tools if sink.api in usual_calls else "none",
            requires=(),
        )
        for sink in discovery.sinks
    )
    makers = (ToolMaker(calls=discovery.tool_decorators),)
    return (PythonFramework(name=CONFIGURED, sinks=sinks, makers=makers, style=HOME_MADE.style), *built_in())
