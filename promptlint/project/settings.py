"""The config keys. `promptlint.project.config` finds and reads the file that sets them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from promptlint.model import Api

Positive = Annotated[int, Meta(gt=0)]
Natural = Annotated[int, Meta(ge=0)]


class ConfigTable(Struct, frozen=True, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    """A table in the config file."""


class Budgets(ConfigTable, frozen=True, kw_only=True):
    """Tokens past which `over-budget` is an error."""

    prompt: Positive | None = None
    tool: Positive | None = None
    request: Positive | None = None
    project: Positive | None = None


class ModelOverride(ConfigTable, frozen=True, kw_only=True):
    """Corrects or adds a row in the table of model facts."""

    like: str | None = None
    """A known model that supplies the price and the facts not given here."""
    tokenizer: (
        Literal["claude-3", "claude-4.7", "claude-4.8", "cl100k_base", "o200k_base", "gemini", "unknown"] | None
    ) = None
    preamble: Natural | None = None
    forced_preamble: Natural | None = None
    cache_minimum: Natural | None = None


class CustomSink(ConfigTable, frozen=True, kw_only=True):
    """A function or class of the user's that sends a request. Arguments go by keyword or 0-based position."""

    call: str
    system: tuple[str | int, ...] = ()
    user: tuple[str | int, ...] = ()
    messages: tuple[str | int, ...] = ()
    tools: tuple[str | int, ...] = ()
    model: tuple[str | int, ...] = ()
    api: Api | None = None


class Discovery(ConfigTable, frozen=True, kw_only=True):
    """What to recognise besides the built-in frameworks."""

    sinks: tuple[CustomSink, ...] = ()
    tool_decorators: tuple[str, ...] = ()
    prompt_keys: tuple[str, ...] = ()
    prompt_files: tuple[str, ...] = ()


class Settings(ConfigTable, frozen=True, kw_only=True):
    """Globs follow .gitignore syntax and are relative to the project root."""

    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    extend_safe_fixes: tuple[str, ...] = ()
    """Rules whose unsafe fixes a plain `--fix` applies too."""
    extend_unsafe_fixes: tuple[str, ...] = ()
    """Rules whose safe fixes need `--unsafe-fixes`. It wins over `extend-safe-fixes`."""
    show_hints: bool = False
    per_file_ignores: dict[str, tuple[str, ...]] = {}
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    """Globs to walk although they are skipped by default, such as `tests/`."""
    limits: dict[str, Natural] = {}
    """Overrides the thresholds that rules declare in `Rule.limits`."""
    budgets: Budgets = field(default_factory=Budgets)
    model: str | None = None
    models: dict[str, ModelOverride] = {}
    calls_per_day: Positive | dict[str, Positive] | None = None
    """For the whole project, or by glob."""
    usage: tuple[str, ...] = ()
    """Logs to join to the source, relative to the project root."""
    discovery: Discovery = field(default_factory=Discovery)

    @property
    def globs(self) -> dict[str, tuple[str, ...]]:
        """Every glob, by the key that holds it."""
        return {
            "exclude": self.exclude,
            "include": self.include,
            "per-file-ignores": tuple(self.per_file_ignores),
            "calls-per-day": tuple(self.calls_per_day) if isinstance(self.calls_per_day, dict) else (),
            "discovery.prompt-files": self.discovery.prompt_files,
        }
