"""Loads the rules, built-in and third-party alike, through the `promptlint.rules` entry point."""

import os
import sys
from contextlib import suppress
from importlib import import_module

from promptlint.errors import PromptlintError
from promptlint.project.cache import Cache, digest
from promptlint.rule import Rule

ENTRY_POINT = "promptlint.rules"


def load_rules(cache: Cache | None = None) -> dict[str, Rule]:
    """Every installed rule, by name and in order of name."""
    rules: dict[str, Rule] = {}
    for reference in _references(cache or Cache()):
        try:
            found = _rules_at(reference)
        except Exception as error:
            raise PromptlintError(f"cannot load the rules in `{reference}`: {error!r}") from error
        for rule in found:
            if rules.setdefault(rule.name, rule) is not rule:
                raise PromptlintError(f"`{reference}` defines a second rule named `{rule.name}`")
    if not rules:
        raise PromptlintError("no rules are installed; install promptlint instead of running it from a bare checkout")
    return dict(sorted(rules.items()))


def _references(cache: Cache) -> list[str]:
    """Remembered until a package is installed or removed, since importing importlib.metadata is slow."""
    table = cache.table("entry-points", list[str])
    key = digest(*_package_stamps())
    if (references := table.get(key)) is None:
        from importlib.metadata import entry_points

        references = table.put(key, sorted({point.value for point in entry_points(group=ENTRY_POINT)}))
    return references


def _package_stamps() -> list[str]:
    stamps = []
    for folder in sys.path:
        with suppress(OSError), os.scandir(folder or ".") as entries:
            packages = [entry for entry in entries if entry.name.endswith((".dist-info", ".egg-info"))]
            stamps += sorted(f"{entry.path} {entry.stat().st_mtime_ns}" for entry in packages)
    return stamps


def _rules_at(reference: str) -> list[Rule]:
    """A reference is `module:NAME`, a module that defines `RULE`, or a package of such modules."""
    name, _, attribute = reference.partition(":")
    module = import_module(name)
    if attribute or not hasattr(module, "__path__"):
        return [_checked(getattr(module, attribute or "RULE"))]
    files = sorted(file for folder in module.__path__ for file in os.listdir(folder))
    stems = [file.removesuffix(".py") for file in files if file.endswith(".py") and file[0].isalpha()]
    modules = [module, *(import_module(f"{name}.{stem}") for stem in stems)]
    return [_checked(member.RULE) for member in modules if hasattr(member, "RULE")]


def _checked(rule: object) -> Rule:
    if not isinstance(rule, Rule):
        raise TypeError(f"expected a Rule, got {type(rule).__name__}")
    return rule
