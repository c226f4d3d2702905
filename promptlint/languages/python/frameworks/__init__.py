"""The providers and frameworks that are recognised. To add one, copy a file here: each defines `FRAMEWORK`."""

import pkgutil
from functools import cache
from importlib import import_module

from promptlint.languages.python.frameworks.home_made import HOME_MADE
from promptlint.project.settings import Discovery
from promptlint.recognize.framework import Framework, Sink, ToolMaker

CONFIGURED = "configured"


@cache
def built_in() -> tuple[Framework, ...]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return tuple(module.FRAMEWORK for module in modules if hasattr(module, "FRAMEWORK"))


def frameworks(discovery: Discovery) -> tuple[Framework, ...]:
    """The user's own sinks and decorators come first, as one more entry."""
    sinks = tuple(
        Sink(
            calls=(sink.call,),
            api=sink.api,
            system=sink.system,
            user=sink.user,
            messages=sink.messages,
            tools=sink.tools,
            model=sink.model,
            requires=(),
        )
        for sink in discovery.sinks
    )
    makers = (ToolMaker(calls=discovery.tool_decorators),)
    return (Framework(name=CONFIGURED, sinks=sinks, makers=makers, style=HOME_MADE.style), *built_in())
