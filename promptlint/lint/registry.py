"""Loads the rules, built-in and third-party alike, through the `promptlint.rules` entry point."""

import os
import sys
from contextlib import suppress
from importlib import import_module

from promptlint.errors import PromptlintError
from promptlint.rule import Rule

ENTRY_POINT = "promptlint.rules"


def load_rules() -> dict[str, Rule]:
    """Every installed rule, by name and in order of name."""
    rules: dict[str, Rule] = {}
    for reference in _references():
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


def _references() -> list[str]:
    """Read from the packages' own files, since importlib.metadata takes a third of a warm run to import."""
    folders: dict[str, str] = {}
    for place in sys.path:
        with suppress(OSError):
            for name in os.listdir(place or "."):
                if name.endswith((".dist-info", ".egg-info")):
                    # Of two copies of a package, the first is imported.
                    folders.setdefault(name.rpartition(".")[0].partition("-")[0].lower(), os.path.join(place, name))
    references = set()
    for folder in folders.values():
        with suppress(OSError), open(f"{folder}{os.sep}entry_points.txt", "rb", buffering=0) as stream:
            group = stream.read().partition(f"[{ENTRY_POINT}]".encode())[2].decode(errors="replace")
            lines = [line.strip() for line in group.partition("\n[")[0].splitlines()]
            references |= {line.partition("=")[2].strip() for line in lines if "=" in line and line[0] != "#"}
    return sorted(references)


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
