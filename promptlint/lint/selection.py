"""Works out which rules run, on which files and with what limits, from the config and the flags."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from promptlint.errors import PromptlintError
from promptlint.model import Finding
from promptlint.project.config import Config, nearest
from promptlint.project.globs import Globs
from promptlint.rule import Rule


class Selection(Struct, frozen=True, kw_only=True):
    """What the caller asks for on top of the config. Each entry is a rule name, a `prefix*` or `ALL`."""

    select: tuple[str, ...] | None = None
    """Replaces the configured `select`, `extend-select` and `ignore`."""
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    show_hints: bool = False
    since: str | None = None
    """A git revision. Findings that it already had, and that are no worse now, are left out."""
    plans_fixes: bool = True
    """An editor works out only the fixes that it shows."""


class RuleSet:
    """The rules of one run and their limits. Raises `PromptlintError` for a rule or a limit that does not exist."""

    def __init__(self, installed: Mapping[str, Rule], config: Config, selection: Selection) -> None:
        self.installed = installed
        self._config = config
        settings = config.settings
        names = self._configured("select", ("ALL",) if settings.select is None else settings.select)
        names |= self._configured("extend-select", settings.extend_select)
        names -= self._configured("ignore", settings.ignore)
        self.configured = frozenset(names)
        """The rules that run when no flag says otherwise."""
        asked = [*(settings.select or ()), *settings.extend_select]
        if selection.select is not None:
            names, asked = self._expand("--select", selection.select), list(selection.select)
        names |= self._expand("--extend-select", selection.extend_select)
        names -= self._expand("--ignore", selection.ignore)
        self.active = {name: rule for name, rule in installed.items() if name in names}

        asked = [entry for entry in (*asked, *selection.extend_select) if entry.upper() != "ALL"]
        self.shows_hints_of = names if selection.show_hints or settings.show_hints else self._expand("", asked)
        self.limits = self._limits()
        self._demoted = self._configured("extend-unsafe-fixes", settings.extend_unsafe_fixes)
        self._promoted = self._configured("extend-safe-fixes", settings.extend_safe_fixes) - self._demoted
        self._per_file = [
            (Globs(config.root, [glob]), self._configured(f"per-file-ignores.{glob}", ignored))
            for glob, ignored in settings.per_file_ignores.items()
        ]

    def is_ignored_in(self, rule: str, path: str) -> bool:
        return any(rule in names and globs.matches(path) for globs, names in self._per_file)

    def with_configured_safety(self, finding: Finding) -> Finding:
        """Its fixes count as safe, or as unsafe, if the config says so of its rule."""
        if finding.rule not in self._promoted and finding.rule not in self._demoted:
            return finding
        safe = finding.rule in self._promoted
        fixes = tuple(replace(fix, safe=safe, is_promoted=safe and not fix.safe) for fix in finding.fixes)
        return replace(finding, fixes=fixes, withheld=tuple(replace(left, safe=safe) for left in finding.withheld))

    def _configured(self, key: str, entries: Iterable[str]) -> set[str]:
        return self._expand(f"{self._config.file}: `{key}`", entries)

    def _expand(self, origin: str, entries: Iterable[str]) -> set[str]:
        names: set[str] = set()
        for entry in entries:
            if entry.upper() == "ALL":
                matched = set(self.installed)
            elif entry.endswith("*"):
                matched = {name for name in self.installed if name.startswith(entry[:-1])}
            else:
                matched = {entry} & self.installed.keys()
            if not matched:
                raise PromptlintError(f"{origin}: unknown rule `{entry}`{nearest(entry, list(self.installed))}")
            names |= matched
        return names

    def _limits(self) -> dict[str, int]:
        defaults = {key: limit for rule in self.installed.values() for key, limit in rule.limits.items()}
        for key in self._config.settings.limits:
            if key not in defaults:
                raise PromptlintError(f"{self._config.file}: unknown key `limits.{key}`{nearest(key, list(defaults))}")
        return defaults | self._config.settings.limits
