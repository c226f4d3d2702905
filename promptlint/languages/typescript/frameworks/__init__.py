"""The providers and frameworks that are recognised. To add one, copy a file here: each defines `FRAMEWORK`."""

import pkgutil
from functools import cache
from importlib import import_module

from promptlint.languages.typescript.framework import ScriptFramework


@cache
def built_in() -> tuple[ScriptFramework, ...]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return tuple(module.FRAMEWORK for module in modules)
